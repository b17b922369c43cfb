"""The view that steps through a beam search from the cursor."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from rich.text import Text
from textual.app import ComposeResult

from engine.base.errors import UserError
from engine.base.formatting import clamp
from engine.base.messages import N_, _
from engine.base.progress import Cancelled
from engine.excerpts import Topic
from tui import actions
from tui.bindings import bindings
from tui.driver import Driver
from tui.style import GOOD, KEY, MUTED, bold, dotted, fit, line, padded, pointer, rule, tail
from tui.widgets.canvas import Canvas, Drawn
from tui.widgets.page import Shown, View

if TYPE_CHECKING:
    from engine.playground.beam_trace import BeamTrace, HypothesisView
    from engine.playground.session import Session

_WIDTHS = (1, 2, 3, 4, 6, 8, 12, 16, 32, 64)
#: The three results of a search: each one's name, and a hint about it.
_RESULTS = (
    (N_("greedy"), N_("Greedy decoding takes the most probable token at each step, and never looks back.")),
    (N_("beam"), N_("Every token lowers the total, so plain beam search likes to stop at once.")),
    (N_("beam, penalty 1"), N_("Dividing the total by the length lets a longer text win.")),
)
_NAME_WIDTH, _SCORES_WIDTH = 17, 17


class Steps(Canvas, can_focus=True):
    trace: "BeamTrace | None" = None
    step = 0
    chosen = 2
    is_refused = False

    def draw(self, width: int, height: int) -> Drawn:
        if not self.trace:
            return [line((_("nothing found") if self.is_refused else _("searching…"), MUTED))]
        return _draw_beam(self.trace, self.step, self.chosen, width, height)


class BeamView(View[tuple[int, ...]]):
    """Closes with the tokens of the result that the user takes."""

    BINDINGS = bindings(actions.BEAM)
    TOPIC = Topic.BEAM_SEARCH

    def __init__(self, driver: Driver, width: int = 4) -> None:
        super().__init__(_("Beam search"))
        self._driver = driver
        self._width = width
        self._steps = Steps()
        self._wanted: int | None = None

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
        self._steps.chosen = (self._steps.chosen + change) % len(_RESULTS)
        self._show(self._steps.trace)

    def action_take(self) -> None:
        if self._steps.trace:
            self.leave(_results(self._steps.trace)[self._steps.chosen].tokens)

    def _refused(self) -> None:
        self._steps.is_refused = True
        self._steps.redraw()

    def _found(self, trace: "BeamTrace") -> None:
        self._show(trace)
        self.post_message(Shown(trace))

    def _show(self, trace: "BeamTrace | None") -> None:
        steps, title = self._steps, [_("Beam search"), _("width {width}", width=self._width)]
        steps.trace = trace
        if trace:
            steps.step = clamp(steps.step, 0, len(trace.steps) - 1)
            title.append(_("step {step} of {steps}", step=steps.step + 1, steps=len(trace.steps)))
        self.box.border_title = line(" · ".join(title))
        self.hints.show(_(_RESULTS[steps.chosen][1]))
        steps.redraw()
        self.refresh_bindings()


def _results(trace: "BeamTrace") -> "tuple[HypothesisView, HypothesisView, HypothesisView]":
    return trace.greedy, trace.by_total, trace.per_token


def _draw_beam(trace: "BeamTrace", step: int, chosen: int, width: int, height: int) -> list[Text]:
    traced = trace.steps[step]
    bottom = _result_lines(trace, chosen, width)
    top_height = height - len(bottom)
    room = top_height - 4  # less the heading, and a rule for each of three lists
    quarter = max(room // 4, 1)
    pruned = traced.pruned[:quarter]
    live_room = room - len(pruned) - min(len(traced.finished), quarter)

    headings = fit(_("total"), 7, MUTED, right=True), fit(_("mean"), 8, MUTED, right=True)
    lines = [line(*headings, "  ", (_("text (and a token's own log-probability)"), MUTED))]
    live = _("Live: {count}", count=traced.live_count)
    lines += _listed(live, traced.live[: max(live_room, 1)], "", width)
    lines += _listed(_("Just pruned"), pruned, MUTED, width)
    finished_room = top_height - len(lines) - 1
    lines += _listed(_("Finished so far"), traced.finished[: max(finished_room, 1)], GOOD, width)
    return [*padded(lines, top_height), *bottom]


def _result_lines(trace: "BeamTrace", chosen: int, width: int) -> list[Text]:
    title = dotted([(_("Results"), "bold"), (_("the length penalty ranks by the score per token"), MUTED)])
    lines = [rule(title, width)]
    for index, result in enumerate(_results(trace)):
        is_chosen = index == chosen
        named = line(
            pointer(is_chosen), fit(_(_RESULTS[index][0]), _NAME_WIDTH - 2, KEY if is_chosen else "")
        )
        text = fit("".join(result.pieces).lstrip(), width - _SCORES_WIDTH - _NAME_WIDTH - 1)
        lines.append(line(_scores(result), named, " ", text))
    return lines


def _scores(hypothesis: "HypothesisView", style: str = "") -> Text:
    per_token = hypothesis.total / len(hypothesis.tokens)
    return line((f"{hypothesis.total:7.2f}{per_token:8.2f}  ", style))


def _listed(title: str, hypotheses: "Sequence[HypothesisView]", style: str, width: int) -> list[Text]:
    lines = [rule(line((title, "bold")), width)]
    room = width - _SCORES_WIDTH
    for hypothesis in hypotheses:
        *earlier, last = hypothesis.pieces
        *earlier_scores, last_score = ((f"({log_prob:.1f})", MUTED) for log_prob in hypothesis.log_probs)
        ending = line((last, bold(style)), last_score)
        scored = [line((piece, style), score) for piece, score in zip(earlier, earlier_scores, strict=True)]
        text = line(*scored, ending)
        is_spelled_out = max(map(len, hypothesis.pieces)) == 1
        if text.cell_len > room or is_spelled_out:  # with every score, it would be unreadable
            text = line(("".join(earlier), style), ending)
        lines.append(line(_scores(hypothesis, style), tail(text, room)))
    return lines
