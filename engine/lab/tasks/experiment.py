"""The way in to the tasks. torch is loaded only when one is run."""

from engine.base.progress import Progress, portion, silent
from engine.kinds import check_room_for_torch
from engine.lab.result import Result, Watcher
from engine.lab.settings import TaskSettings
from engine.lab.tasks.puzzles import TASKS
from engine.lab.tasks.results import TaskRow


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
