"""The tasks lab: a small model of each kind trains on a task, by turns, so that their curves grow together.

torch is loaded, with `models.py`, only when a task is run.
"""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from engine.base.arrays import Ids
from engine.base.formatting import listed
from engine.base.messages import Message, _, sentences
from engine.base.notes import Note
from engine.base.progress import Progress, portion, silent
from engine.kinds import KIND_LABELS, check_room_for_torch
from engine.lab.result import Chart, Column, Example, Measure, Result, Row, Watcher, spans_of
from engine.lab.tasks.definitions import TASKS, Examples, TaskSettings
from engine.plots.plot import COLOURS, KIND_LOOKS, Plot, Series
from engine.training.batches import PAD

if TYPE_CHECKING:
    from engine.lab.tasks.models import TaskModel

STEPS = 800  # the budget of every model
TIMED_LENGTHS = (16, 32, 64, 128, 256, 512, 1024)
_RACERS = ("ngram", "lstm", "transformer")
_BATCH_SIZE, _STEPS_PER_ROUND = 16, 25
_WARM_UP, _DECAY = 0.04, 0.25  # the shares of the budget over which the learning rate rises, and falls to 0
_VALIDATION_EXAMPLES, _TEST_EXAMPLES = 128, 1000
# Accuracies: at which a model stops early, at which it has solved the task, and within which it is at chance.
_FLAWLESS, _SOLVED, _NEAR_CHANCE = 0.995, 0.95, 0.05


@dataclass(frozen=True, kw_only=True)
class TaskRow(Row):
    task: str
    length: int
    accuracy: float
    chance: float
    parameters: int
    #: The context length, or None if there is no set limit.
    window: int | None
    #: The steps that it took, and those that it was allowed.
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


def tasks(
    settings: TaskSettings, progress: Progress = silent, watch: Watcher | None = None
) -> list[Result[TaskRow]]:
    """The task that is named, or else each in turn."""
    progress(0, _("loading torch"))
    check_room_for_torch()
    from engine.lab.tasks.models import model_of_each_kind, on_one_thread

    names = [settings.task] if settings.task else list(TASKS)
    results = []
    with on_one_thread():
        for index, name in enumerate(names):
            models = model_of_each_kind(TASKS[name], settings.seed)
            contest = _Contest(name, settings.length or TASKS[name].default_length, models, settings.seed)
            results.append(contest.run(portion(progress, index, len(names)), watch))
    return results


@dataclass(frozen=True)
class Race:
    """An n-gram, an LSTM and a Transformer, as far as they have learned to copy."""

    rows: Sequence[TaskRow]
    is_over: bool

    def accuracy_of(self, kind: str) -> float:
        return next(row.accuracy for row in self.rows if row.model == kind)

    @property
    def is_won_by_transformer(self) -> bool:
        return [row.model for row in self.rows if row.accuracy >= _SOLVED] == ["transformer"]

    @property
    def curves(self) -> Plot:
        plot = _curves_plot(self.rows)
        *racers, chance = plot.series
        return replace(
            plot, series=[*(replace(each, name=_(KIND_LABELS[each.name])) for each in racers), chance]
        )

    @property
    def headline(self) -> Message:
        if not self.is_over:
            return _(
                "Each model reads {length} random letters, and must write them again. Step {step}…",
                length=self.rows[0].length,
                step=max(row.steps for row in self.rows),
            )
        result = _(
            "The Transformer copies {transformer:.0%} of the letters, and the LSTM {lstm:.0%}.",
            transformer=self.accuracy_of("transformer"),
            lstm=self.accuracy_of("lstm"),
        )
        reason = _("Attention can look straight back at any letter.")
        return sentences(result, reason if self.is_won_by_transformer else None)


def copy_race(seed: int, progress: Progress, watch: Callable[[Race], object]) -> Race:
    check_room_for_torch()
    from engine.lab.tasks.models import model_of_each_kind, on_one_thread

    with on_one_thread():
        models = model_of_each_kind(TASKS["copy"], seed)
        contest = _Contest(
            "copy", TASKS["copy"].default_length, {kind: models[kind] for kind in _RACERS}, seed
        )
        contest.train(progress, lambda rows: watch(Race(rows, is_over=False)))
        return Race(contest.rows(), is_over=True)


# Measuring


@dataclass
class _Run:
    """One model's training so far."""

    kind: str
    model: "TaskModel"
    steps: int = 0
    seconds: float = 0.0
    curve: list[tuple[int, float]] = field(default_factory=list)
    step_seconds: dict[int, float] = field(default_factory=dict)

    @property
    def is_flawless(self) -> bool:
        return self.curve[-1][1] >= _FLAWLESS

    def train(self, batches: list[Examples]) -> None:
        began = time.perf_counter()
        for batch in batches:
            share = (self.steps + 0.5) / STEPS
            self.model.train_step(batch, lr_scale=min(share / _WARM_UP, 1, (1 - share) / _DECAY))
            self.steps += 1
        self.seconds += time.perf_counter() - began

    def evaluate(self, examples: Examples) -> None:
        self.curve.append((self.steps, self.model.accuracy(examples)))

    def time_steps(self, progress: Progress) -> None:
        for length in TIMED_LENGTHS:
            progress(1, _("timing a step at each length"))
            if (seconds := self.model.seconds_per_step(length)) is not None:
                self.step_seconds[length] = seconds


class _Contest:
    """Models that train on the same batches of one task."""

    def __init__(self, name: str, length: int, models: Mapping[str, "TaskModel"], seed: int) -> None:
        self._name, self._task, self._length = name, TASKS[name], length
        self._rng = np.random.default_rng(seed)
        self._runs = [_Run(kind, model) for kind, model in models.items()]
        self._shown_example = self._new_examples(1)

    def run(self, progress: Progress, watch: Watcher | None) -> Result[TaskRow]:
        self.train(progress, watch and (lambda rows: watch(_result(rows, is_final=False))))
        for run in self._runs:
            run.time_steps(progress)
        return _result(self.rows(), is_final=True)

    def rows(self) -> list[TaskRow]:
        return [self._row(run) for run in self._runs]

    def train(self, progress: Progress, watch: Callable[[list[TaskRow]], object] | None) -> None:
        validation_set = self._new_examples(_VALIDATION_EXAMPLES)
        for run in self._runs:
            run.evaluate(validation_set)
        for step in range(0, STEPS, _STEPS_PER_ROUND):
            if watch:
                watch(self.rows())
            batches = [self._new_examples(_BATCH_SIZE) for batch in range(_STEPS_PER_ROUND)]
            for run in self._runs:
                progress(step / STEPS, _("training on {task}", task=_(self._task.name)))
                if not run.is_flawless:
                    run.train(batches)
                    run.evaluate(validation_set)

        # The validation set decided when each model stopped, so the last point of a curve is from a test set.
        test_set = self._new_examples(_TEST_EXAMPLES)
        for run in self._runs:
            progress(1, _("testing"))
            run.curve.pop()
            run.evaluate(test_set)

    def _new_examples(self, count: int) -> Examples:
        return self._task.make(self._rng, count, self._length)

    def _row(self, run: _Run) -> TaskRow:
        [inputs], [answers] = self._shown_example
        [predictions] = run.model.predict(self._shown_example.inputs)
        due = np.flatnonzero(answers != PAD)
        is_answered_as_read = due[0] == 0
        question = self._symbols(inputs if is_answered_as_read else inputs[: due[0] + 1])
        answer, said = self._symbols(answers[due]), self._symbols(predictions[due])
        # Translators: an example, its right answer and a model's answer. Keep the three lined up.
        sample = _(
            "reads {question}\nright {answer}\nsaid  {said}", question=question, answer=answer, said=said
        )
        return TaskRow(
            model=run.kind,
            task=self._name,
            length=self._length,
            accuracy=run.curve[-1][1],
            chance=self._task.chance,
            parameters=run.model.parameters,
            window=run.model.context_length,
            steps=run.steps,
            budget=STEPS,
            seconds=run.seconds,
            curve=tuple(run.curve),
            step_seconds=run.step_seconds or None,
            question=question,
            answer=answer,
            said=said,
            samples=[Example(sample, origin=None)],
        )

    def _symbols(self, ids: Ids) -> str:
        return "".join(self._task.symbols[symbol] for symbol in ids.tolist())


# Concluding


def _result(rows: Sequence[TaskRow], *, is_final: bool) -> Result[TaskRow]:
    first = rows[0]
    task = TASKS[first.task]
    example = _(task.example, question=first.question, answer=first.answer)
    method = _(
        "All learn from the same batches, and the GRU and the LSTM start with gates set to keep. "
        "A curve that is still rising would go further on a larger budget."
    )
    if is_final:
        conclusion, plots = _conclusion(rows), [_curves_plot(rows), _times_plot(rows)]
        headline, details = _headline(rows), [example, method, _describe_times(rows)]
    else:
        headline = _(
            "Learning {task} at length {length}, step {step:>3}.",
            task=_(task.name),
            length=first.length,
            step=max(row.steps for row in rows),
        )
        conclusion, plots, details = sentences(headline, example), [_curves_plot(rows)], [method]
    return Result(
        title=_(task.title),
        columns=_columns(),
        rows=rows,
        plots=plots,
        conclusion=Note(conclusion),
        tested_on=_("new examples of {task}, of length {length}", task=_(task.name), length=first.length),
        details=[Note(text) for text in details],
        headline=headline,
        chart=_chart(rows),
    )


def _headline(rows: Sequence[TaskRow]) -> Message:
    solved = [row.model for row in rows if row.accuracy >= _SOLVED]
    task, length = rows[0].task, rows[0].length
    return sentences(
        _("The task is recall, over gaps of up to {length}.", length=length)
        if task == "recall"
        else _("The task is {task}, at length {length}.", task=_(TASKS[task].name), length=length),
        _("Solved by {models}.", models=listed(solved)) if solved else _("None solved it in this budget."),
    )


def _conclusion(rows: Sequence[TaskRow]) -> Message:
    part_way, at_chance = [], []
    for row in rows:
        if row.accuracy <= row.chance + _NEAR_CHANCE:
            at_chance.append(row.model)
        elif row.accuracy < _SOLVED:
            part_way.append(f"{row.model} {row.accuracy:.0%}")
    return sentences(
        _headline(rows),
        _("Part of the way: {models}.", models=listed(part_way)) if part_way else None,
        # Translators: these models are no more accurate than guessing.
        _("At chance: {models}.", models=listed(at_chance)) if at_chance else None,
    )


def _describe_times(rows: Sequence[TaskRow]) -> Message:
    short, long = TIMED_LENGTHS[0], TIMED_LENGTHS[-1]
    times = [
        _(
            "{model} {at_short:.0f} to {at_long:.0f} ms",
            model=row.model,
            at_short=1000 * row.step_seconds[short],
            at_long=1000 * row.step_seconds[long],
        )
        for row in rows
        if row.step_seconds and row.model in ("gru", "lstm", "transformer")
    ]
    return _(
        "A step on one core, from {short} tokens to {long:,}: {times}. A recurrent network must take its "
        "tokens in turn, however many cores there are. A Transformer compares every pair, which is more "
        "work, but can all be done at once: on a GPU, that is why it won.",
        short=short,
        long=long,
        times=listed(times),
    )


# Showing


def _columns() -> list[Column[TaskRow]]:
    return [
        Column(_("model"), lambda row: row.model, "", _("A new, small model of this kind."), is_label=True),
        Column(
            _("accuracy"),
            lambda row: row.accuracy,
            ".0%",
            _("The share of answers that are right, on new examples."),
        ),
        # Translators: the accuracy of guessing at random.
        Column(_("chance"), lambda row: row.chance, ".0%", _("What guessing would get.")),
        Column(
            _("parameters"),
            lambda row: row.parameters,
            ",d",
            _("Its size: its weights, or the n-gram's counts."),
        ),
        Column(
            _("context"),
            lambda row: row.window,
            "d",
            _("Its context length, in tokens. The others have no set limit."),
        ),
        Column(
            _("steps"),
            lambda row: row.steps,
            ",d",
            _("The batches that it learned from. It stops early once it is flawless."),
        ),
        Column(_("budget"), lambda row: row.budget, ",d", _("The steps that it was allowed.")),
        Column(_("seconds"), lambda row: row.seconds, ".1f", _("How long its steps took, on one core.")),
    ]


def _chart(rows: Sequence[TaskRow]) -> Chart:
    def answer_of(row: TaskRow) -> Example:
        is_wrong = (said != right for said, right in zip(row.said, row.answer, strict=True))
        return Example(row.said, origin=None, marked=spans_of(row.said, is_wrong))

    first = rows[0]
    accuracies = [row.accuracy for row in rows]
    return Chart(
        names=[row.model for row in rows],
        looks=[KIND_LOOKS[row.model] for row in rows],
        measures=[Measure(_("accuracy"), accuracies, ".0%", full=1, reference=first.chance)],
        examples=[[answer_of(row)] for row in rows],
        reference_label=_("chance"),
        marked_label=_("a wrong answer"),
        title=_(TASKS[first.task].title),
        question=[(_("input"), first.question), (_("target"), first.answer)],
    )


def _curves_plot(rows: Sequence[TaskRow]) -> Plot:
    series = [
        Series(
            row.model, [(step, 100 * accuracy) for step, accuracy in row.curve], look=KIND_LOOKS[row.model]
        )
        for row in rows
    ]
    series.append(Series(_("chance"), [(0, 100 * rows[0].chance)], "level", look=COLOURS - 1))
    title = _("Learning {task}", task=_(TASKS[rows[0].task].name))
    return Plot(title, _("steps"), _("% right"), series)


def _times_plot(rows: Sequence[TaskRow]) -> Plot:
    series = [
        Series(
            row.model,
            [(length, 1000 * seconds) for length, seconds in row.step_seconds.items()],
            look=KIND_LOOKS[row.model],
        )
        for row in rows
        if row.step_seconds
    ]
    title = _("The time of a step")
    return Plot(title, _("tokens in the sequence"), _("ms a step"), series, log_x=True, log_y=True)
