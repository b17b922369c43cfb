"""The view that steps through a beam search from the cursor."""

from typing import TYPE_CHECKING, ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType

from engine.base.errors import UserError
from engine.base.formatting import clamp
from engine.base.progress import Cancelled
from tui import actions
from tui.driver import Driver
from tui.generate.beam_drawing import draw_beam, results
from tui.style import MUTED, line
from tui.widgets.canvas import Canvas, Drawn
from tui.widgets.page import Dialog, Shown

if TYPE_CHECKING:
    from engine.playground.beam_trace import BeamTrace
    from engine.playground.session import Session

_WIDTHS = (1, 2, 3, 4, 6, 8, 12, 16, 32, 64)
_HINTS = (
    "Greedy takes the likeliest token at each step, and never looks back.",
    "Every token lowers the total, so plain beam search likes to stop at once.",
    "Dividing the total by the length lets a longer text win.",
)


class Steps(Canvas, can_focus=True):
    trace: "BeamTrace | None" = None
    step = 0
    chosen = 2
    is_refused = False

    def draw(self, width: int, height: int) -> Drawn:
        if not self.trace:
            return [line(("nothing found" if self.is_refused else "searching…", MUTED))]
        return draw_beam(self.trace, self.step, self.chosen, width, height)


class BeamView(Dialog[tuple[int, ...]]):
    """Closes with the tokens of the result that the user takes."""

    BINDINGS: ClassVar[list[BindingType]] = [*actions.BEAM]

    def __init__(self, driver: Driver, width: int = 4) -> None:
        super().__init__("Beam search")
        self._driver = driver
        self._width = width
        self._steps = Steps()
        self._wanted: int | None = None
        self.add_class("large")

    def compose_box(self) -> ComposeResult:
        yield self._steps

    def on_mount(self) -> None:
        self.action_widen(0)

    def on_unmount(self) -> None:
        self._wanted = None

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "take":
            return self._steps.trace is not None
        return True

    def action_widen(self, change: int) -> None:
        index = clamp(_WIDTHS.index(self._width) + change, 0, len(_WIDTHS) - 1)
        width = self._wanted = self._width = _WIDTHS[index]

        def still_wanted(share: float, stage: str) -> None:
            if self._wanted != width:
                raise Cancelled

        def search(session: "Session") -> "BeamTrace":
            """On the model's thread. The driver says why it is refused, if it is."""
            try:
                return session.beam(width, still_wanted)
            except UserError:
                self.call_later(self._refused)
                raise

        self._driver.ask(search, self._found)
        self._steps.is_refused = False
        self._show(None)

    def action_step(self, change: int) -> None:
        self._steps.step += change
        self._show(self._steps.trace)

    def action_choose(self, change: int) -> None:
        self._steps.chosen = (self._steps.chosen + change) % len(_HINTS)
        self._show(self._steps.trace)

    def action_take(self) -> None:
        if self._steps.trace:
            self.leave(results(self._steps.trace)[self._steps.chosen].tokens)

    def _refused(self) -> None:
        self._steps.is_refused = True
        self._steps.redraw()

    def _found(self, trace: "BeamTrace") -> None:
        self._show(trace)
        self.post_message(Shown(trace))

    def _show(self, trace: "BeamTrace | None") -> None:
        steps, place = self._steps, ""
        steps.trace = trace
        if trace:
            steps.step = clamp(steps.step, 0, len(trace.steps) - 1)
            place = f" · step {steps.step + 1} of {len(trace.steps)}"
        self.box.border_title = line(f"Beam search · width {self._width}{place}")
        self.hints.show(_HINTS[steps.chosen])
        steps.redraw()
        self.refresh_bindings()
