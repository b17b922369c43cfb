"""The lab's top line, with a tab for each experiment."""

from engine.lab.experiments import EXPERIMENTS
from tui import actions
from tui.style import KEY, MUTED, line
from tui.widgets.canvas import Canvas, Drawn

TASKS_TAB, REPORT_TAB = "tasks", "report"
QUESTIONS = {
    **{name: experiment.question for name, experiment in EXPERIMENTS.items()},
    TASKS_TAB: "What can each kind of model learn to do?",
    REPORT_TAB: "Which model and settings should I use?",
}
TABS = list(QUESTIONS)


class Tabs(Canvas):
    def __init__(self, current: str) -> None:
        super().__init__()
        self.current = current

    def draw(self, width: int, height: int) -> Drawn:
        tabs = line(
            *(line("  ", (_label(name), "reverse" if name == self.current else MUTED)) for name in TABS)
        )
        title = "nextword lab" if tabs.cell_len + len("nextword lab") <= width else "lab"
        return [line((title, KEY), tabs)]


def _label(tab: str) -> str:
    """With its key, if it has one."""
    own_keys = [binding.key for binding in actions.PLACES if binding.action == f"go({tab!r})"]
    return " ".join([*own_keys, tab])
