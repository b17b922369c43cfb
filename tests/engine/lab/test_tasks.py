"""The three tasks, at lengths and budgets that take a moment. `make bench` has them at full size."""

import numpy as np
import pytest
import torch

from engine.base.progress import Cancelled
from engine.base.settings import specs
from engine.lab.tasks import experiment
from engine.lab.tasks.definitions import TASKS, TaskSettings
from engine.lab.tasks.experiment import tasks
from engine.lab.tasks.models import model_of_each_kind
from engine.training.batches import PAD


@pytest.fixture(autouse=True)
def briefly(monkeypatch):
    monkeypatch.setattr(experiment, "STEPS", 25)
    monkeypatch.setattr(experiment, "TIMED_LENGTHS", (2, 4))


def examples(name, length):
    """Each as its inputs in writing, and its answers with a dot where none is due."""
    task = TASKS[name]
    for inputs, answers in zip(*task.make(np.random.default_rng(0), 200, length), strict=True):
        written = "".join(task.symbols[each] for each in inputs)
        yield written, "".join("." if each == PAD else task.symbols[each] for each in answers)


def test_recall_asks_for_the_key_after_a_gap_of_half_the_length_to_the_whole():
    gaps = set()
    for inputs, answers in examples("recall", 10):
        asked_at = inputs.index("?")
        assert answers == "." * asked_at + inputs[0] + "." * (11 - asked_at)
        assert inputs[1:].replace("?", "").islower()
        gaps.add(asked_at - 1)
    assert gaps == set(range(5, 11))


def test_copy_asks_for_each_letter_before_it_is_shown_again():
    for inputs, answers in examples("copy", 5):
        assert inputs == f"{inputs[:5]}|{inputs[:4]}"
        assert answers == f".....{inputs[:5]}"


def test_parity_asks_after_every_bit():
    for inputs, answers in examples("parity", 7):
        assert answers == "".join(str(inputs[: n + 1].count("1") % 2) for n in range(7))


@pytest.mark.parametrize("name", TASKS)
def test_the_models_are_of_like_size(name):
    sizes = {kind: model.parameters for kind, model in model_of_each_kind(TASKS[name], seed=0).items()}
    assert 20_000 < sizes.pop("ngram") <= 80_000
    assert list(sizes) == ["feedforward", "rnn", "gru", "lstm", "transformer"]
    assert all(38_000 < size < 42_000 for size in sizes.values())


def test_the_result_is_measured_so_a_fixed_context_solves_what_fits_in_it(monkeypatch):
    monkeypatch.setattr(experiment, "STEPS", 75)
    [short], [long] = (tasks(TaskSettings("recall", length)) for length in (1, 18))
    assert min(row.accuracy for row in short.rows) > 0.95
    assert max(row.steps for row in short.rows) < 75
    assert "Solved by ngram, feedforward, rnn, gru, lstm, transformer." in str(short.conclusion)
    for row in long.rows[:2]:
        assert row.accuracy == pytest.approx(row.chance, abs=0.05)
        assert row.steps == row.budget == 75
    assert "At chance: ngram, feedforward" in str(long.conclusion)
    assert all(row.said == row.answer == row.question[0] for row in short.rows)


def test_a_seed_gives_the_same_curves_which_are_shown_as_they_grow():
    threads, shown = torch.get_num_threads(), []
    [first] = tasks(TaskSettings("parity", 4), watch=shown.append)
    [again], [other] = (tasks(TaskSettings("parity", 4, seed)) for seed in (0, 1))
    assert [row.curve for row in first.rows] == [row.curve for row in again.rows]
    assert [row.curve for row in first.rows] != [row.curve for row in other.rows]
    assert [[len(row.curve) for row in result.rows] for result in (*shown, first)] == [[1] * 6, [2] * 6]
    assert [list(row.step_seconds or ()) for row in first.rows] == [[]] + [[2, 4]] * 5
    assert torch.get_num_threads() == threads


def test_it_can_be_cancelled():
    def cancel_in_training(share, stage):
        if "training" in stage:
            raise Cancelled

    with pytest.raises(Cancelled):
        tasks(TaskSettings(), cancel_in_training)


def test_the_command_gives_a_line_for_each_task_and_model(cli):
    rows = cli("lab", "tasks", "--length", 2, "--json").rows
    assert [row["task"] for row in rows[::6]] == ["recall", "copy", "parity"]
    assert [row["chance"] for row in rows[::6]] == [1 / 8, 1 / 8, 1 / 2]
    assert rows[5].keys() >= {"model", "accuracy", "parameters", "steps", "step_seconds"}
    shown = cli("lab", "tasks", "--task", "copy", "--length", 2).out
    assert all(
        words in shown for words in ("% right", "ms a step", "target ", "The task is copy, at length 2.")
    )
    assert "length cannot be 0" in cli("lab", "tasks", "--length", 0).err


def test_the_help_gives_each_tasks_default_length():
    for name, task in TASKS.items():
        assert f"{task.default_length} for {name}" in specs(TaskSettings)["length"].help
