"""What a user may choose in the tasks, and the way in. torch is loaded only when one is run."""

from dataclasses import dataclass

from engine.kinds import check_room_for_torch
from engine.lab.result import Result, Watcher
from engine.lab.tasks.puzzles import TASKS
from engine.lab.tasks.results import TaskRow
from engine.limits import MAX_SEED
from engine.progress import Progress, portion, silent
from engine.settings import Settings, setting

_DEFAULT_LENGTHS = ", ".join(f"{task.default_length} for {name}" for name, task in TASKS.items())


@dataclass(frozen=True)
class TaskSettings(Settings):
    task: str | None = setting(
        None, "Recall a key after a gap, copy a string, or keep the parity of some bits.", choices=TASKS
    )
    length: int | None = setting(
        None, f"The longest gap, or the length of the string. By default {_DEFAULT_LENGTHS}.", low=1, high=200
    )
    seed: int = setting(0, "The same seed gives the same accuracies.", low=0, high=MAX_SEED)


def tasks(
    settings: TaskSettings, progress: Progress = silent, watch: Watcher | None = None
) -> list[Result[TaskRow]]:
    """The task that is named, or else each in turn."""
    progress(0, "loading torch")
    check_room_for_torch()
    from engine.lab.tasks.contest import Contest
    from engine.lab.tasks.contestants import on_one_thread

    names = [settings.task] if settings.task else list(TASKS)
    results = []
    with on_one_thread():
        for index, name in enumerate(names):
            contest = Contest(name, settings.length or TASKS[name].default_length, settings.seed)
            results.append(contest.run(portion(progress, index, len(names)), watch))
    return results
