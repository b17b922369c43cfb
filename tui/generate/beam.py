"""The view that steps through a beam search from the cursor."""

import time
from functools import lru_cache

from rich.text import Text
from textual.app import ComposeResult

from engine.base.arrays import exp_or_infinity
from engine.base.errors import UserError
from engine.base.formatting import SIGNIFICANT, clamp, show
from engine.base.messages import N_, Message, _
from engine.base.progress import Cancelled
from engine.excerpts import Topic
from engine.playground.beam_trace import BeamTrace, Fate, HypothesisView, TracedStep
from engine.playground.session import Session
from engine.playground.tree import shared_length
from tui import actions
from tui.bindings import bindings
from tui.driver import Driver
from tui.generate.beam_tree import ROOMY, BeamTree, legend
from tui.style import KEY, MUTED, dotted, fit, line, padded, pointer, rule, under_way
from tui.widgets.canvas import Canvas, Drawn
from tui.widgets.page import Shown, View

_WIDTHS = (1, 2, 3, 4, 6, 8, 12, 16, 32, 64)
#: The three results of a search: each one's name, and a hint about it.
_RESULTS = (
    (N_("greedy"), N_("Greedy decoding takes the most probable token, and never looks back.")),
    (N_("beam"), N_("Every token lowers the total, so beam search favours short texts.")),
    (N_("beam, penalty 1"), N_("Dividing the total by the length lets a longer text win.")),
)
_NAME_WIDTH, _SCORE_WIDTH = 17, 8
_PROMPT_TOKENS = 200  # enough for the widest line
_FIRST_OPENING, _OPENINGS = 3, 5  # steps
_CELLS_PER_OPENING_STEP = 32  # so that the tree begins by filling about half of a wide screen
_BRIEF = 0.3  # seconds; a search that takes longer shows how far it has come
_NEARLY_ONE = 1.05  # a smaller ratio would be written as 1

_tree = lru_cache(1)(BeamTree)  # it keeps its layout from one step to the next


class Steps(Canvas, can_focus=True):
    trace: BeamTrace | None = None
    prompt = ""
    step = 0
    chosen = 1
    is_refused = has_details = False
    share_searched = 0.0

    @property
    def last(self) -> int:
        """The step at which the chosen result is known."""
        return self.trace.last_step(_results(self.trace)[self.chosen]) if self.trace else 0

    def draw(self, width: int, height: int) -> Drawn:
        trace = self.trace
        if not trace:
            if self.share_searched and not self.is_refused:
                return under_way(self.share_searched, _("searching"), width)
            return [line((_("nothing found") if self.is_refused else _("searching…"), MUTED))]
        gap = [Text()] * (height >= ROOMY)
        finding, reason = headline(trace, self.step)
        top = [line((finding, "bold")), line(reason), *gap]
        is_over = self.step == self.last
        if self.has_details:
            results = _result_table(trace, self.chosen, width)
        else:
            results = [_result(trace, self.chosen, width) if is_over else Text()]
        underlined = _results(trace)[self.chosen].node.path if is_over or self.has_details else []
        room = height - len(top) - len(gap) - len(results)
        tree = _tree(trace, self.prompt, self.last, width, room)
        return [*top, *padded(tree.draw(self.step, underlined), room), *gap, *results]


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
        self._has_opened = False

    def compose_box(self) -> ComposeResult:
        yield self._steps

    def on_mount(self) -> None:
        self._search()

    def on_resize(self) -> None:
        self.show_legend(legend(self.size.width - 6))  # less the corners and their spaces

    def on_unmount(self) -> None:
        self._wanted = None

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "take" or self._steps.trace is not None

    def action_widen(self, change: int) -> None:
        width = _WIDTHS[clamp(_WIDTHS.index(self._width) + change, 0, len(_WIDTHS) - 1)]
        if width != self._width:
            self._width = width
            self._search()

    def action_step(self, change: int) -> None:
        self._steps.step += change
        self._show()

    def action_choose(self, change: int) -> None:
        self._steps.chosen = (self._steps.chosen + change) % len(_RESULTS)
        self._steps.step = self._steps.last
        self._show()

    def action_details(self) -> None:
        self._steps.has_details = not self._steps.has_details
        self._show()

    def action_take(self) -> None:
        if self._steps.trace:
            self.leave(_results(self._steps.trace)[self._steps.chosen].tokens)

    def _search(self) -> None:
        width = self._wanted = self._width
        began = time.monotonic()

        def still_wanted(share: float, stage: str) -> None:
            if self._wanted != width:
                raise Cancelled
            if time.monotonic() > began + _BRIEF:
                self.call_later(self._advanced, share)

        def search(session: Session) -> tuple[BeamTrace, str]:
            """On the model's thread. The driver says why it is refused, if it is."""
            try:
                return session.beam(width, still_wanted), session.tree.text_before_cursor(_PROMPT_TOKENS)
            except UserError:
                self.call_later(self._refused)
                raise

        self._driver.ask(search, lambda found: self._found(*found))
        self._steps.trace, self._steps.is_refused, self._steps.share_searched = None, False, 0.0
        self._show()
        self.refresh_bindings()

    def _advanced(self, share: float) -> None:
        self._steps.share_searched = share
        self._steps.redraw()

    def _refused(self) -> None:
        self._steps.is_refused = True
        self._steps.redraw()

    def _found(self, trace: BeamTrace, prompt: str) -> None:
        if trace.width != self._wanted:
            return
        if not self._has_opened:  # any keys that came before it count from there
            self._has_opened = True
            self._steps.step += opening_step(trace, self.app.size.width)
        self._steps.trace, self._steps.prompt = trace, prompt
        self._show()
        self.refresh_bindings()
        self.post_message(Shown(trace))

    def _show(self) -> None:
        steps, title = self._steps, [_("Beam search"), _("width {width}", width=self._width)]
        if trace := steps.trace:
            steps.step = clamp(steps.step, 1, steps.last)
            title.append(_("step {step} of {steps}", step=steps.step, steps=steps.last))
            if trace.is_penalised:
                title.append(_("ranked with a repetition penalty"))
        self.box.border_title = line(" · ".join(title))
        stepping = _("Each step extends every live path, and keeps the most probable extensions.")
        self.hints.show(_(_RESULTS[steps.chosen][1]) if steps.step == steps.last else stepping)
        steps.redraw()


def opening_step(trace: BeamTrace, width: int) -> int:
    """The first at which there is a tree to see and the beam leads greedy, if that comes soon."""
    last = trace.last_step(trace.by_total)
    latest = last - 1 if last > 2 else last  # so that there is a step to take, unless there is no tree yet
    first = min(max(width // _CELLS_PER_OPENING_STEP, _FIRST_OPENING), latest)
    steps = range(first, min(first + _OPENINGS, latest) + 1)
    ahead = (step for step in steps if not trace.steps[step - 1].best.is_greedy)
    return next(ahead, steps.start)


def headline(trace: BeamTrace, step: int) -> tuple[Message, Message]:
    """How the beam's best compares with greedy's text at this step, and why."""
    if trace.width == 1:
        return _("A beam of width 1 is greedy decoding."), _("It keeps only the most probable token.")
    now = trace.steps[step - 1]
    return _comparison(now), _reason(now, step, is_last=step == len(trace.steps))


def _comparison(now: TracedStep) -> Message:
    if now.best is now.greedy and now.is_settled:
        return _("Greedy's text is also the beam's best.")
    if now.best is now.greedy:
        return _("So far greedy's text is also the beam's best.")
    log_ratio = now.best.path_log_prob - now.greedy.path_log_prob
    ratio = exp_or_infinity(abs(log_ratio))
    if ratio < _NEARLY_ONE:
        return _("The beam's best is about as probable as greedy's text.")
    if log_ratio < 0:
        template = N_("Greedy's text is {ratio} times as probable as the beam's best.")
    elif now.is_settled and now.greedy.is_complete:
        template = N_("The beam's best is {ratio} times as probable as greedy's text.")
    elif now.is_settled:
        template = N_("The beam's best is at least {ratio} times as probable as greedy's text.")
    else:
        template = N_("So far the beam's best is {ratio} times as probable as greedy's text.")
    return _(template, ratio=show(ratio, SIGNIFICANT))


def _reason(now: TracedStep, step: int, is_last: bool) -> Message:
    best, greedy = now.best, now.greedy
    if (best.step < step or is_last) and not best.is_complete:
        return _("The beam reached a dead end.")
    if (greedy.step < step or is_last) and not greedy.is_complete:
        return _("Greedy reached a dead end.")
    if best.path_log_prob < greedy.path_log_prob and greedy.fate in (Fate.PRUNED, Fate.UNEXPLORED):
        return _("The beam pruned it too soon.")
    if now.is_settled and not is_last:
        return _("The best has finished. The others can only lose probability from here.")
    if best is greedy and is_last:
        return _("No other path overtook it.")
    if best is greedy:
        return _("The beam keeps others, in case one overtakes it.")
    parting = shared_length(greedy.ranks, best.ranks) + 1
    return _("They part at step {step}, where greedy took the most probable token.", step=parting)


def _results(trace: BeamTrace) -> tuple[HypothesisView, HypothesisView, HypothesisView]:
    return trace.greedy, trace.by_total, trace.per_token


def _result(trace: BeamTrace, chosen: int, width: int) -> Text:
    name = _("Result of {strategy}:", strategy=_(_RESULTS[chosen][0]))
    return fit(line(pointer(True), (name, KEY), " ", _results(trace)[chosen].text), width)


def _result_table(trace: BeamTrace, chosen: int, width: int) -> list[Text]:
    title = dotted([(_("Results"), "bold"), (_("log-probability: the total, and the mean per token"), MUTED)])
    lines = [rule(title, width)]
    for index, result in enumerate(_results(trace)):
        name = fit(_(_RESULTS[index][0]), _NAME_WIDTH - 2, KEY if index == chosen else "")
        scores = (f"{score:{_SCORE_WIDTH}.2f}" for score in (result.total, result.total / len(result.tokens)))
        lines.append(fit(line(pointer(index == chosen), name, *scores, "  ", result.text), width))
    return lines
