"""The lab screen's tabs and keys. A tooltip is the key's line in the help."""

from textual.binding import Binding

from engine.lab.experiments import EXPERIMENTS

TASKS_TAB, REPORT_TAB = "tasks", "report"
QUESTIONS = {
    **{name: experiment.question for name, experiment in EXPERIMENTS.items()},
    TASKS_TAB: "What can each kind of model learn to do?",
    REPORT_TAB: "Which model and settings should I use?",
}
TABS = list(QUESTIONS)

KEYS = [
    Binding("tab", "turn(1)", "next", tooltip="Next experiment; a digit goes straight to one."),
    Binding("shift+tab", "turn(-1)", show=False),
    *(Binding(str(n), f"go('{tab}')", show=False) for n, tab in enumerate(TABS, 1)),
    Binding("up", "move(-1, 0)", "row", key_display="↑↓", tooltip="Choose a row, and see its samples."),
    Binding("down", "move(1, 0)", show=False),
    Binding("a", "apply", "apply", tooltip="Generate with the chosen decoding strategy."),
    Binding("t", "task", "task", tooltip="Choose the task, its length and the seed."),
    Binding("s", "samples", "samples", tooltip="Read all the samples and notes."),
    Binding("v", "move(0, 0, 1)", "view", tooltip="Show the next plot, or the samples."),
    Binding("m", "models", "models", tooltip="Choose the models."),
    Binding(
        "left", "move(0, -1)", "figure", key_display="←→", tooltip="Choose a figure, and read what it means."
    ),
    Binding("right", "move(0, 1)", show=False),
    Binding("f", "text", "text", tooltip="Test on a file instead of the held-out text."),
    Binding("enter", "run", "run", key_display="enter", tooltip="Run it again, or write the report."),
    Binding("question_mark", "help", "help", key_display="?"),
    Binding("escape", "back", "back", key_display="esc", tooltip="Cancel the experiment, or leave the lab."),
    Binding("q", "app.quit", show=False),
]
