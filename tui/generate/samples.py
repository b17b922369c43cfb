"""The view of a list of samples: keep some, generate more, open one, or save those that are kept."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from rich.text import Text
from textual.app import ComposeResult

from engine.base.formatting import clamp, percent
from engine.base.messages import N_, _, ngettext
from engine.base.progress import listening
from engine.base.settings import specs
from engine.decoding.patterns.acrostic import lines_of
from engine.decoding.settings import Request
from engine.excerpts import Topic
from engine.playground.sample_detail import DrawnToken, copied_spans, drawn_tokens
from engine.playground.samples import ListedSample, SampleList, SampleSetup
from tui import actions
from tui.actions import keyed
from tui.bindings import bindings
from tui.driver import Driver
from tui.heat import Heat
from tui.jobs import Job, throttled
from tui.style import (
    ACCENT,
    GOOD,
    KEY,
    MUTED,
    SELECTED,
    WARN,
    cut_short,
    dotted,
    fit,
    line,
    pointer,
    rule,
    tail,
    wrap_each,
)
from tui.widgets.canvas import Canvas, Drawn
from tui.widgets.dialogs import AskLine, AskText, free_name
from tui.widgets.form import Form
from tui.widgets.page import View
from tui.widgets.tiles import Tile, tile_scale, tiled

if TYPE_CHECKING:
    from engine.playground.session import Session

T = TypeVar("T")
#: Where each stretch of a text starts and stops.
Spans = list[tuple[int, int]]

_ROOM_PER_LEAD = 3  # the prompt, which every sample begins with, takes at most a third of a line

_ABOUT = N_(
    "Copied: the text has it, or a long run of it. {only_new_key} drops those; {more_samples_key} adds more."
)
_ABOUT_PATTERN = N_(
    "_ is any one token but punctuation or a space, \\p is punctuation, and * any run: "
    "ka*a, or * Holmes * door. End with * to leave it open."
)
_ABOUT_PROMPT = N_("Every sample continues it. With none, each begins from nothing.")
_SPARE_LINES = 3  # so that the chosen sample can show more of itself
_ROOM_FOR_TOKENS = 24  # rows
_LEAST_P = 2**-12  # a token as improbable as this has the hottest colour


class Samples(Canvas, can_focus=True):
    """The list and, where there is room, the chosen sample token by token."""

    def __init__(self, driver: Driver) -> None:
        super().__init__()
        self._driver = driver
        self.samples, self.chosen = SampleList(), 0
        #: What has been asked about each sample. It is empty until the answer comes.
        self._spans: dict[ListedSample, Spans] = {}
        self._tokens: dict[ListedSample, list[DrawnToken]] = {}

    def forget(self) -> None:
        self._spans, self._tokens = {}, {}

    def draw(self, width: int, height: int) -> Drawn:
        samples = self.samples
        head = [_headline(samples), _setup(samples), Text()]
        room = height - len(head)
        below = room // 3 if height >= _ROOM_FOR_TOKENS and samples.entries else 0
        page = _draw_page(samples, self.chosen, self._copied, width, room - below)
        tokens = self._drawn(samples.entries[self.chosen]) if below else []
        return [*head, *page, *draw_tokens(tokens, self.heat, width, room - len(page))]

    def _copied(self, sample: ListedSample) -> Spans:
        if not sample.copied:
            return []
        return self._asked(self._spans, sample, lambda session: copied_spans(sample, session.model))

    def _drawn(self, sample: ListedSample) -> list[DrawnToken]:
        def score(session: "Session") -> list[DrawnToken]:
            model = session.model
            is_its_own = (sample.model, sample.vocabulary) == (model.name, model.codec.fingerprint)
            return drawn_tokens(sample, session.explorer.model) if is_its_own else []

        return self._asked(self._tokens, sample, score)

    def _asked(
        self,
        answers: dict[ListedSample, list[T]],
        sample: ListedSample,
        question: "Callable[[Session], list[T]]",
    ) -> list[T]:
        key = replace(sample, kept=False)

        def answered(answer: list[T]) -> None:
            answers[key] = answer
            self.redraw()

        if key not in answers:
            answers[key] = []
            self._driver.ask(question, answered)
        return answers[key]


class AcrosticForm(Form[Request]):
    def __init__(self, samples: SampleList) -> None:
        values = {"acrostic": samples.acrostic or None, "line_length": samples.line_length}
        declared = {name: specs(Request)[name] for name in values}
        super().__init__(_("Acrostic poems"), declared, values, {"acrostic": _("none")})

    def build(self, values: dict[str, Any]) -> Request:
        return Request(**values)


class SamplesView(View[ListedSample]):
    """Closes with the sample to open. It holds the samples, so that keys work while more are generated."""

    BINDINGS = bindings(actions.SAMPLES)
    TOPIC = Topic.GENERATION

    def __init__(self, driver: Driver) -> None:
        super().__init__(_("Samples"), keyed(_ABOUT))
        self._driver, self._canvas = driver, Samples(driver)
        self.takes_keys.clear()
        #: Stands for the run that is wanted. Any other gives up.
        self._wanted: object = None

    def compose_box(self) -> ComposeResult:
        yield self._canvas

    def on_mount(self) -> None:
        self._driver.ask(
            lambda session: (session.refresh_samples(), session.setup()), lambda both: self._begin(*both)
        )

    def on_unmount(self) -> None:
        self._wanted = None

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("keep", "open"):
            return bool(self.samples.entries)
        return self.takes_keys.is_set() or action == "leave"

    def action_choose(self, change: int) -> None:
        self._canvas.chosen += change
        self._redraw()

    def action_keep(self) -> None:
        self._change(self.samples.with_keep_switched(self._canvas.chosen))

    def action_again(self) -> None:
        self._generate(self.samples)

    def action_open(self) -> None:
        self.leave(self.samples.entries[self._canvas.chosen])

    def action_only_new(self) -> None:
        self._generate(replace(self.samples, only_new=not self.samples.only_new))

    def action_resize(self, tens: int) -> None:
        self._generate(self.samples.resized(tens))

    def action_pattern(self) -> None:
        def answered(pattern: str | None) -> None:
            if pattern is not None:
                self._generate(replace(self.samples, pattern=pattern, acrostic=""))

        self.app.push_screen(AskText(_("Pattern"), _(_ABOUT_PATTERN), self.samples.pattern), answered)

    def action_acrostic(self) -> None:
        def answered(poem: Request | None) -> None:
            if poem is not None:
                text, length = poem.acrostic or "", poem.line_length
                self._generate(replace(self.samples, pattern="", acrostic=text, line_length=length))

        self.app.push_screen(AcrosticForm(self.samples), answered)

    def action_prompt(self) -> None:
        def answered(prompt: str | None) -> None:
            if prompt is not None:
                self._wanted = None
                self._driver.do(lambda session: session.set_prompt(prompt))
                setup = replace(self.samples.setup, prompt=prompt)
                self._generate(replace(self.samples, setup=setup, acrostic=""))

        self.app.push_screen(AskText(_("Prompt"), _(_ABOUT_PROMPT), self.samples.setup.prompt), answered)

    def action_save(self) -> None:
        def save(path: str | None) -> None:
            if not path:
                return
            samples = self.samples
            saved = ngettext(
                "Saved {count:,} sample in {path}.",
                "Saved {count:,} samples in {path}.",
                len(samples.kept),
                path=path,
            )
            file = Path(path)
            Job(self, lambda progress: samples.write_kept(file), lambda done: self.say(saved), self.complain)

        if self.samples.kept:
            question = AskLine(
                _("Save those kept as"), _("A text file, one a line."), free_name("samples", ".txt")
            )
            self.app.push_screen(question, save)
        else:
            self.say(keyed(N_("None is kept yet. Press {keep_sample_key} to keep the chosen sample.")))

    @property
    def samples(self) -> SampleList:
        return self._canvas.samples

    def _begin(self, samples: SampleList, setup: SampleSetup) -> None:
        if not self.is_attached:
            return
        self.takes_keys.set()
        if samples.needs_drawing(setup):
            self._generate(replace(samples, setup=setup))
        else:
            self._change(samples)

    def _generate(self, samples: SampleList) -> None:
        samples = samples.cleared()
        this_run = self._wanted = object()
        self._canvas.forget()
        self._change(samples)
        self.hints.show(_("generating…"), message=Text())

        def tell(callback: Callable[[], object]) -> None:
            self.call_later(lambda: callback() if self._wanted is this_run else None)

        def report(share: float, stage: str) -> None:
            tell(lambda: self.hints.show(_("{stage}… {share:.0%}", stage=stage, share=share)))

        progress = throttled(report, lambda: self._wanted is this_run)

        def generate(session: "Session") -> None:
            """On the model's thread."""
            found = 0
            try:
                with listening(progress):
                    for sample in session.draw(samples, progress):
                        found += 1
                        tell(partial(self._add, sample))
                if found < samples.size:
                    shortfall = _(
                        "Only {found} of {wanted} could be found.", found=found, wanted=samples.size
                    )
                    tell(lambda: self.say(shortfall))
            finally:
                tell(lambda: self.hints.show(keyed(_ABOUT)))

        self._driver.do(generate)

    def _add(self, sample: ListedSample) -> None:
        self._change(self.samples.with_sample(sample))

    def _change(self, samples: SampleList) -> None:
        def remember(session: "Session") -> None:
            session.samples = samples

        self._canvas.samples = samples
        self._driver.do(remember)
        self.refresh_bindings()
        self._redraw()

    def _redraw(self) -> None:
        samples, canvas = self.samples, self._canvas
        canvas.chosen = clamp(canvas.chosen, 0, len(samples.entries) - 1)
        title = [_("Samples from {model}", model=samples.setup.model)]
        if samples.kept:
            title.append(_("{count} kept", count=len(samples.kept)))
        self.box.border_title = dotted(title)
        canvas.redraw()


def _headline(samples: SampleList) -> Text:
    judged = [entry.copied for entry in samples.entries if entry.copied is not None]
    if not judged:
        return line((_("Each is generated a token at a time."), "bold"))
    if not any(judged):
        return line((_("All are new: none is copied from the text."), "bold"))
    words = ngettext(
        "{count} of {total} is copied from the text, where it is underlined.",
        "{count} of {total} are copied from the text, where they are underlined.",
        sum(judged),
        total=len(judged),
    )
    return line((words, "bold"))


def draw_tokens(tokens: Sequence[DrawnToken], heat: Heat, width: int, height: int) -> list[Text]:
    """Each is coloured by its surprisal, and has its probability under it and as a column over it."""
    if not tokens:
        return []
    legend = tile_scale(_("expected"), _("surprising"), heat.warm)
    title = dotted([_("the model's probability of each token"), legend])
    tiles = [
        Tile(token, -math.log2(max(p, _LEAST_P)) / -math.log2(_LEAST_P), percent(p)) for token, p in tokens
    ]
    rows = tiled(tiles, heat.warm, width, len(tiles))
    room = height - 2
    column_height = room // len(rows) - 2
    shares = (p for _token, p in tokens)
    lines = []
    for row in rows:
        columns = [(next(shares), cells) for cells in row.widths]
        lines += [_slice_of(columns, level, column_height) for level in reversed(range(column_height))]
        lines += [row.tokens, row.captions]
    if len(lines) > room:
        lines = [*lines[: (room - 1) // 2 * 2], line(("…", MUTED))]
    return [Text(), rule(title, width), *lines]


def _slice_of(columns: Sequence[tuple[float, int]], level: int, height: int) -> Text:
    """One line of some columns, each with its share of the height and its width. Level 0 is the lowest."""
    eighths = ((clamp(round((share * height - level) * 8), 0, 8), cells) for share, cells in columns)
    return line((" ".join(" ▁▂▃▄▅▆▇█"[filled] * cells for filled, cells in eighths), ACCENT))


def _setup(samples: SampleList) -> Text:
    shape = (_("acrostic"), samples.acrostic) if samples.acrostic else (_("pattern"), samples.pattern)
    given = shape, (_("prompt"), samples.prompt)
    pattern, prompt = (line((name, MUTED), " ", (value, ACCENT)) if value else "" for name, value in given)
    only_new = _("only new ones") if samples.only_new else ""
    return dotted([pattern, only_new, (samples.setup.sampler, MUTED), prompt])


def _draw_page(
    samples: SampleList, chosen: int, copied: Callable[[ListedSample], Spans], width: int, height: int
) -> list[Text]:
    """A page of them, numbered. Each has a line, and the chosen one has the lines that are left."""
    page = max(height - _SPARE_LINES, 1)
    first = chosen // page * page
    on_page = samples.entries[first : first + page]
    digits = len(str(max(len(samples.entries), samples.size)))
    blocks = []
    for index, sample in enumerate(on_page, first):
        is_chosen = index == chosen
        number = f"{index + 1:>{digits}} "
        margin = line(pointer(is_chosen), (number, MUTED), ("✓ " if sample.kept else "  ", GOOD))
        room = width - margin.cell_len
        lead = tail(sample.lead.lstrip(), room // _ROOM_PER_LEAD).plain
        text = _sample_text(sample, lead, copied(sample), is_chosen, samples.setup.model)
        lines = [fit(text, room)]
        if is_chosen:
            whole = _as_poem(sample) if samples.acrostic and not (lead or sample.kept) else [text]
            lines = cut_short(wrap_each(whole, room), room, max(height - len(on_page), 0) + 1)
        blocks.append([line(margin, lines[0]), *(line(" " * margin.cell_len, more) for more in lines[1:])])
    blocks += [[Text()]] * (min(samples.size, page) - len(blocks))  # for those still to come
    gap = [Text()] * (sum(len(block) + 1 for block in blocks) <= height + 1)
    return [each for block in blocks for each in (*block, *gap)][:height]


def _as_poem(sample: ListedSample) -> list[Text]:
    """Line under line, so that the initials can be read downwards."""
    return [line((each[0], SELECTED), (each[1:], KEY)) for each in lines_of(sample.text)]


def _sample_text(sample: ListedSample, lead: str, copied: Spans, is_chosen: bool, model: str) -> Text:
    generated = line((sample.text.rstrip(), KEY if is_chosen else ""))
    for start, stop in copied:
        generated.stylize(f"underline {WARN}", start, stop)  # not a message
    text = line((lead, MUTED), generated) or line((_("(nothing)"), MUTED))
    if sample.model != model:
        text = line((_("(from {model})", model=sample.model), MUTED), " ", text)
    return line((_("(copied)"), WARN), " ", text) if sample.copied else text
