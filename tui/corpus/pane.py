"""The corpus pane: opens a text, and shows how it was read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeVar

from rich.text import Text
from textual.message import Message

from engine.base.errors import Question
from engine.base.hints import REREADINGS
from engine.base.messages import N_, _, ngettext, sentences
from engine.base.notes import Note
from engine.base.progress import Progress
from engine.corpus.files.named import NAMED, STARTER_NOTE, STARTER_PROMPTS
from engine.corpus.reading import Reading
from engine.excerpts import Topic
from tui import actions
from tui.actions import keyed
from tui.bindings import bindings
from tui.corpus.drawing import (
    dropped_rows,
    facts,
    first_tokens,
    gap_legend,
    introduction,
    option_rows,
    preview,
)
from tui.hints import with_keys
from tui.jobs import Job
from tui.style import MUTED, cut_short, fit, under_way, wrap, wrap_each
from tui.widgets.canvas import Drawn
from tui.widgets.page import Subject
from tui.widgets.pane import Pane

if TYPE_CHECKING:
    from engine.corpus.corpus import Corpus
    from engine.corpus.files.sources import Source
    from engine.corpus.frequencies import Frequencies
    from engine.corpus.summary import Summary
    from engine.corpus.tally import Dropped
    from engine.workspace import Workspace

T = TypeVar("T")

_ROOM_FOR_THE_PICTURE = 72  # columns
_MOST_DROPPED, _LONGEST_DROPPED = 1000, 1000  # rows, and the characters of each
_QUESTIONS = {
    "column": N_("Which column?"),
    "speaker": N_("Which speaker?"),
    "encoding": N_("Which encoding?"),
}
# Translators: this follows a hint to read a text another way.
_HOW_TO_REOPEN = N_("Here, that is {reopen_key}.")


class CorpusPane(Pane):
    PLACE = actions.CORPUS
    BINDINGS = bindings(PLACE)

    @dataclass
    class Read(Message):
        """The pane has another text: one that the user opened, or else that of the model in use."""

        is_opened: bool

    def __init__(self) -> None:
        super().__init__(id="corpus")
        self.workspace: Workspace | None = None
        self.corpus: Corpus | None = None
        self._sources: Sequence[Source] = ()
        self._follows_model = True
        # A text that could not be read, kept so that another reading can be tried on it.
        self._refused: tuple[Sequence[Source], Reading] | None = None
        self._job: Job[Any] | None = None
        self._progress = (0.0, "")
        #: The corpus whose tokens were last counted, and the counts once they have come.
        self._counted: tuple[Corpus | None, Frequencies | None] = None, None

    def begin(self, workspace: "Workspace", corpus: "Corpus | None") -> None:
        self.workspace = workspace
        self._show(corpus)

    def follow(self, corpus: "Corpus | None") -> None:
        """Show the text of the model in use, unless the user has opened one: that is the one to train on."""
        if self._follows_model and corpus is not self.corpus:
            self._show(corpus)
            self.post_message(self.Read(is_opened=False))

    def _show(self, corpus: "Corpus | None") -> None:
        self.corpus, self._sources = corpus, corpus.summary.sources if corpus else ()
        self.redraw()

    def open(
        self, sources: "Sequence[Source]", reading: Reading, then: Callable[[], object] | None = None
    ) -> None:
        """Read in the background. The corpus on show stays until the new one is ready."""
        workspace = self.workspace
        if workspace is None:
            return
        if "-" in sources:
            self.complain(_("Standard input can only be read at the start: `cat FILE | nextword -`."))
            return

        def done(corpus: "Corpus") -> None:
            self.corpus, self._sources, self._refused = corpus, sources, None
            self.action_cancel()
            if then:
                then()
            else:
                self._follows_model = False
                self.post_message(self.Read(is_opened=True))

        def failed(problem: Note) -> None:
            self.action_cancel()
            hint = problem.hint
            if hint and hint.action in REREADINGS:
                self._refused = sources, reading
                if isinstance(problem, Question):
                    self._ask(problem, sources, reading, then)
                else:
                    self.complain(problem, keyed(_HOW_TO_REOPEN))
            else:
                self._refused = None
                self.complain(problem)

        def read(progress: Progress) -> "Corpus":
            return workspace.read(*sources, progress=progress, **reading.changed())

        self._start(read, done, failed)

    def _start(
        self, work: Callable[[Progress], T], done: Callable[[T], None], failed: Callable[[Note], None]
    ) -> None:
        def progress(share: float, stage: str) -> None:
            self._progress = share, stage
            self.redraw()

        self.action_cancel()
        self._job = Job(self, work, done, failed, progress)
        progress(0, _("reading"))
        self.refresh_bindings()

    def _ask(
        self,
        question: Question,
        sources: "Sequence[Source]",
        reading: Reading,
        then: Callable[[], object] | None,
    ) -> None:
        """Which column, speaker or encoding to take. The text is then read again."""
        from tui.widgets.dialogs import Pick

        def answered(chosen: list[str] | None) -> None:
            if chosen:
                answer: dict[str, Any] = {question.setting: chosen[0]}
                self.open(sources, replace(reading, **answer), then)
            else:
                self.complain(question, keyed(_HOW_TO_REOPEN))

        rows = option_rows(question.options)
        self.app.push_screen(Pick(_(_QUESTIONS[question.setting]), question.lead, rows), answered)

    def with_current_text(self, then: Callable[[], object]) -> None:
        """Read the files again first if they have been written since, or this copy has other texts' words."""
        from engine.corpus.files.sources import last_change

        summary = self.corpus.summary if self.corpus else None
        if summary and (summary.is_joined or last_change(summary.sources) > summary.read_at):
            self.open(self._sources, summary.reading, then)
        else:
            then()

    @property
    def busy(self) -> bool:
        return self._job is not None

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "cancel" or self.busy

    def action_open(self) -> None:
        from tui.corpus.dialogs import OpenText

        def opened(paths: list[str] | None) -> None:
            if paths:
                self.focus_and_show()
                self.open(paths, Reading())

        self.app.push_screen(OpenText(), opened)

    def action_reopen(self) -> None:
        from tui.corpus.dialogs import ReadingForm

        if self._refused:
            title = _("How to read that text")
            sources, reading = self._refused
        elif self.corpus:
            title = _("How to read {name}", name=self.corpus.summary.name)
            sources, reading = self._sources, self.corpus.summary.reading
        else:
            return
        self._refused = None

        def chosen(new_reading: Reading | None) -> None:
            if new_reading:
                self.open(sources, new_reading)

        self.app.push_screen(ReadingForm(title, reading), chosen)

    def action_details(self) -> None:
        if self.corpus:
            summary = self.corpus.summary

            def content(width: int) -> list[Text]:
                notes = wrap_each([*summary.sources, *map(with_keys, summary.remarks)], width, MUTED)
                legend = wrap(gap_legend(summary.preview), width, MUTED)
                return [*facts(summary), *notes, *legend, Text(), *preview(summary, width, 100)]

            from tui.widgets.pager import Reader

            self.app.push_screen(Reader(_("How the text was read"), content))

    def action_dropped(self) -> None:
        """A model keeps none of it, so the files are read again."""
        if not self.corpus or not self.workspace:
            return
        workspace, sources, reading = self.workspace, self._sources, self.corpus.summary.reading

        def done(dropped: "list[Dropped]") -> None:
            self.action_cancel()
            rows = list(islice(dropped_rows(dropped), _MOST_DROPPED))
            if len(rows) == _MOST_DROPPED:
                rows.append((_("`nextword corpus --dropped` lists the rest."), MUTED))

            def content(width: int) -> list[Text]:
                return [each for text, style in rows for each in wrap(text[:_LONGEST_DROPPED], width, style)]

            from tui.widgets.pager import Reader

            self.app.push_screen(Reader(_("What was left out"), content))

        def failed(problem: Note) -> None:
            self.action_cancel()
            self.complain(problem)

        if "-" in sources:
            self.complain(_("Standard input cannot be read again."))
        else:
            self._start(
                lambda report: workspace.dropped(*sources, progress=report, **reading.changed()), done, failed
            )

    def action_cancel(self) -> None:
        if self._job:
            self._job.cancel()
        self._job = None
        self.refresh_bindings()
        self.redraw()

    def on_unmount(self) -> None:
        if self._job:
            self._job.cancel()

    def hint(self) -> str:
        return _("The validation and test sets are held out, to score models on unseen text.")

    def subject(self) -> Subject:
        return Subject(Topic.TOKENS)

    def draw(self, width: int, height: int) -> Drawn:
        if self._job:
            return under_way(*self._progress, width)
        if not self.corpus:
            no_text = keyed(N_("This model came without its text. Press {open_key} to open one."))
            return wrap(no_text if self.workspace else _("loading…"), width, MUTED)
        summary = self.corpus.summary
        if self.is_introducing and _is_starter(summary):
            return introduction(summary, NAMED[summary.sources[0]].about, self.heat, width, height)
        if width >= _ROOM_FOR_THE_PICTURE and (counted := self._frequencies(self.corpus)):
            from tui.corpus.picture import draw_corpus

            notes = _notes(summary, width, height // 4)
            return draw_corpus(summary, notes, counted, self.heat, width, height)
        lines = [*facts(summary), *_notes(summary, width, height - 7)]
        return [*lines, *first_tokens(summary, self.heat, width, height - len(lines))]

    def _frequencies(self, corpus: "Corpus") -> "Frequencies | None":
        """They are counted in the background, when they are first wanted."""
        from engine.corpus.frequencies import frequencies

        def done(counted: "Frequencies") -> None:
            if self._counted[0] is corpus:
                self._counted = corpus, counted
                self.redraw()

        if self._counted[0] is not corpus:
            self._counted = corpus, None
            Job(self, lambda progress: frequencies(corpus), done, self.complain)
        return self._counted[1]


def _is_starter(summary: "Summary") -> bool:
    return len(summary.sources) == 1 and summary.sources[0] in STARTER_PROMPTS


def _notes(summary: "Summary", width: int, height: int) -> list[Text]:
    """What was cut, skipped or repeated, in at most `height` lines; and then any example of a cut."""
    notes = [with_keys(note) for note in summary.main_notes]
    if _is_starter(summary):
        notes.append(_(STARTER_NOTE))
    if summary.skipped:
        skipped = ngettext(
            "Skipped {count:,} file: {key} lists it.",
            "Skipped {count:,} files: {key} lists them.",
            len(summary.skipped),
            key=actions.ACTIONS["corpus_details"].key,
        )
        notes.insert(0, skipped)
    lines = cut_short(wrap(sentences(*notes), width, MUTED), width, max(height, 1)) if notes else []
    return [*lines, *(fit(note.text, width, MUTED) for note in summary.example_notes)]
