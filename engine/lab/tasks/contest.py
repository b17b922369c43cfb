"""Trains a model of each kind on a task, by turns, so that their curves can be watched as they grow."""

import time
from dataclasses import dataclass, field

import numpy as np

from engine.base.progress import Progress
from engine.lab.result import Result, Watcher
from engine.lab.tasks.contestants import Contestant, Learning, line_of_descent
from engine.lab.tasks.puzzles import TASKS, Examples
from engine.lab.tasks.results import Attempt, TaskRow, task_result

STEPS = 800  # the budget of every model
_BATCH_SIZE, _STEPS_PER_ROUND = 16, 25
_WARM_UP, _COOL_DOWN = 0.04, 0.25  # the shares of the budget over which the rate rises, and falls to 0
_WATCHED_EXAMPLES, _FINAL_EXAMPLES = 128, 1000
_FLAWLESS = 0.995  # a model stops learning at this accuracy
_TIMED_LENGTHS = (16, 32, 64, 128, 256, 512, 1024)


@dataclass
class _Run:
    kind: str
    model: Contestant
    steps: int = 0
    seconds: float = 0.0
    #: The accuracy after so many steps.
    curve: list[tuple[int, float]] = field(default_factory=list)

    @property
    def is_flawless(self) -> bool:
        return self.curve[-1][1] >= _FLAWLESS

    def learn(self, batches: list[Examples]) -> None:
        began = time.perf_counter()
        for batch in batches:
            share = (self.steps + 0.5) / STEPS
            self.model.learn(batch, lr_scale=min(share / _WARM_UP, 1, (1 - share) / _COOL_DOWN))
            self.steps += 1
        self.seconds += time.perf_counter() - began

    def test(self, examples: Examples) -> None:
        self.curve.append((self.steps, self.model.accuracy(examples)))


class Contest:
    def __init__(self, name: str, length: int, seed: int) -> None:
        self._name, self._task, self._length = name, TASKS[name], length
        self._rng = np.random.default_rng(seed)
        self._runs = [_Run(kind, model) for kind, model in line_of_descent(self._task, seed).items()]
        self._shown_example = self._fresh(1)

    def run(self, progress: Progress, watch: Watcher | None) -> Result[TaskRow]:
        watched = self._fresh(_WATCHED_EXAMPLES)
        for run in self._runs:
            run.test(watched)
        for step in range(0, STEPS, _STEPS_PER_ROUND):
            if watch:
                watch(self._result(step_times=None))
            batches = [self._fresh(_BATCH_SIZE) for _ in range(_STEPS_PER_ROUND)]
            for run in self._runs:
                progress(step / STEPS, f"training on {self._name}")
                if not run.is_flawless:
                    run.learn(batches)
                    run.test(watched)

        # The watched examples decided when each model stopped, so the last word goes to new ones.
        final = self._fresh(_FINAL_EXAMPLES)
        for run in self._runs:
            progress(1, "testing")
            run.curve.pop()
            run.test(final)
        return self._result({run.kind: _time_steps(run.model, progress) for run in self._runs})

    def _fresh(self, count: int) -> Examples:
        return self._task.make(self._rng, count, self._length)

    def _result(self, step_times: dict[str, dict[int, float] | None] | None) -> Result[TaskRow]:
        """There are no times until the end."""
        rows = []
        for run in self._runs:
            attempt = Attempt.of(
                self._task, self._shown_example, run.model.answer(self._shown_example.inputs)
            )
            row = TaskRow(
                model=run.kind,
                task=self._name,
                length=self._length,
                accuracy=run.curve[-1][1],
                chance=self._task.chance,
                parameters=run.model.parameters,
                window=run.model.window,
                steps=run.steps,
                budget=STEPS,
                seconds=run.seconds,
                curve=tuple(run.curve),
                step_seconds=step_times[run.kind] if step_times else None,
                samples=[attempt.as_sample()],
                **attempt._asdict(),
            )
            rows.append(row)
        return task_result(rows, is_final=step_times is not None)


def _time_steps(model: Contestant, progress: Progress) -> dict[int, float] | None:
    if not isinstance(model, Learning):
        return None
    times = {}
    for length in _TIMED_LENGTHS:
        progress(1, "timing a step at each length")
        times[length] = model.seconds_per_step(length)
    return times
