"""Sets out how the models did at a task: the table, the curves and an example."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.base.arrays import Ids
from engine.base.notes import Note
from engine.lab.result import Column, Example, Result, Row
from engine.lab.tasks.puzzles import TASKS, Examples, Task
from engine.lab.tasks.verdicts import ForExample, LikeBudgets, Outcome, StepTimes, StillLearning, TaskFindings
from engine.lab.verdicts import Standing
from engine.plots.plot import KIND_LOOKS, Plot, Series
from engine.training.batches import PAD

_SOLVED = 0.95
_NEAR_CHANCE = 0.05  # within this of it


@dataclass(frozen=True, kw_only=True)
class TaskRow(Row):
    task: str
    length: int
    accuracy: float
    chance: float
    parameters: int
    window: int | None
    #: Those that it took, and those that it was allowed.
    steps: int
    budget: int
    seconds: float
    #: The accuracy after so many steps.
    curve: tuple[tuple[int, float], ...]
    #: For a network, the time of one step by the length of the sequence.
    step_seconds: dict[int, float] | None
    #: An example, its right answer, and the model's own.
    question: str
    answer: str
    said: str

    @property
    def outcome(self) -> Outcome:
        if self.accuracy >= _SOLVED:
            return Outcome.SOLVED
        if self.accuracy <= self.chance + _NEAR_CHANCE:
            return Outcome.AT_CHANCE
        return Outcome.PART_WAY


_COLUMNS: list[Column[TaskRow]] = [
    Column("model", lambda row: row.model, "", "A new, small model of this kind.", is_label=True),
    Column(
        "accuracy", lambda row: row.accuracy, ".0%", "The share of answers that are right, on new examples."
    ),
    Column("chance", lambda row: row.chance, ".0%", "What guessing would get."),
    Column("numbers", lambda row: row.parameters, ",d", "Its size: its weights, or the n-gram's counts."),
    Column(
        "window", lambda row: row.window, "d", "How many tokens it can see. The others have no set limit."
    ),
    Column(
        "steps",
        lambda row: row.steps,
        ",d",
        "The batches that it learned from. It stops once it is flawless.",
    ),
    Column("budget", lambda row: row.budget, ",d", "The steps that it was allowed."),
    Column("seconds", lambda row: row.seconds, ".1f", "How long its steps took, on one core."),
]


def task_result(rows: Sequence[TaskRow], *, is_final: bool) -> Result[TaskRow]:
    first = rows[0]
    task = TASKS[first.task]
    plots = [_curves(rows)]
    example = ForExample(task.about, first.question, first.answer)
    details: list[Note] = [LikeBudgets()]
    conclusion: Note = StillLearning(first.task, first.length, max(row.steps for row in rows), example)
    if is_final:
        plots.append(_times(rows))
        details = [example, *details, _growth(rows)]
        standings = {
            outcome: tuple(Standing(row.model, row.accuracy) for row in rows if row.outcome is outcome)
            for outcome in Outcome
        }
        conclusion = TaskFindings(first.task, first.length, standings)
    return Result(
        title=f"{first.task.capitalize()}: {task.about}",
        columns=_COLUMNS,
        rows=rows,
        plots=plots,
        conclusion=conclusion,
        tested_on=f"new examples of {first.task}, of length {first.length}",
        details=details,
    )


class Attempt(NamedTuple):
    """One example in writing, with a model's answer to it."""

    question: str
    answer: str
    said: str

    @classmethod
    def of(cls, task: Task, example: Examples, guesses: Ids) -> "Attempt":
        [inputs], [answers], [own_answers] = example.inputs, example.answers, guesses
        due = np.flatnonzero(answers != PAD)
        is_answered_as_read = due[0] == 0
        question = inputs if is_answered_as_read else inputs[: due[0] + 1]
        return cls(_symbols(task, question), _symbols(task, answers[due]), _symbols(task, own_answers[due]))

    def as_sample(self) -> Example:
        return Example(f"reads {self.question}\nright {self.answer}\nsaid  {self.said}", origin=None)


def _symbols(task: Task, ids: Ids) -> str:
    return "".join(task.symbols[symbol] for symbol in ids.tolist())


def _curves(rows: Sequence[TaskRow]) -> Plot:
    series = [
        Series(
            row.model, [(step, 100 * accuracy) for step, accuracy in row.curve], look=KIND_LOOKS[row.model]
        )
        for row in rows
    ]
    ends = {index: each.points[-1:] for index, each in enumerate(series)}
    series.append(Series("chance", [(0, 100 * rows[0].chance)], "level"))
    return Plot(f"Learning {rows[0].task}", "steps", "% right", series, row_points=ends)


def _times(rows: Sequence[TaskRow]) -> Plot:
    series = [
        Series(
            row.model,
            [(length, 1000 * seconds) for length, seconds in row.step_seconds.items()],
            look=KIND_LOOKS[row.model],
        )
        for row in rows
        if row.step_seconds
    ]
    return Plot("The time of a step", "tokens in the sequence", "ms a step", series, log_x=True, log_y=True)


def _growth(rows: Sequence[TaskRow]) -> StepTimes:
    times = {row.model: row.step_seconds for row in rows if row.step_seconds}
    lengths = list(times["transformer"])
    short, long = lengths[0], lengths[-1]
    ends = {model: (times[model][short], times[model][long]) for model in ("gru", "lstm", "transformer")}
    return StepTimes(short, long, ends)
