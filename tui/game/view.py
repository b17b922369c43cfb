"""The view in which the games are played. Each keeps its place while another is in front."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

from rich.text import Text
from textual.app import ComposeResult

from engine.base.messages import N_, Message, _, sentences
from engine.base.notes import Note
from engine.excerpts import Topic
from engine.playground.game.dealer import Dealer, Game, Mode
from engine.playground.game.guessing import GuessingGame
from tui import actions
from tui.bindings import bindings
from tui.driver import Driver
from tui.game import guessing, imitation
from tui.game.board import draw_options, draw_question
from tui.game.perplexity import draw_perplexity
from tui.hints import with_keys
from tui.jobs import Job
from tui.style import MUTED, SELECTED, dotted, line, padded, under_way, wrap
from tui.widgets.canvas import Drawing, Drawn
from tui.widgets.dialogs import Entry
from tui.widgets.page import Shown, View

_BORDERS = 4  # columns
_TITLES = {Mode.TYPE: N_("type it"), Mode.CHOOSE: N_("choose it"), Mode.IMITATION: N_("author or model?")}
_RULES = {
    Mode.TYPE: N_("What came next in {text}? Each model guesses too."),
    Mode.CHOOSE: N_("Which came next in {text}? Each model chooses too."),
    Mode.IMITATION: N_("The grey words are the author's. Who wrote the rest?"),
}


@dataclass
class _Sitting:
    game: Game
    #: The round on screen. Past the last, it is the ending.
    index: int = 0

    @property
    def is_revealed(self) -> bool:
        return self.index < len(self.game.answers)

    @property
    def has_ended(self) -> bool:
        return self.index == len(self.game.rounds)


class GameView(View[None]):
    BINDINGS = bindings(actions.GAME)
    TOPIC = Topic.PERPLEXITY
    AUTO_FOCUS = ""

    def __init__(self, driver: Driver, looks: Mapping[str, int]) -> None:
        super().__init__(_("Guess the next word"))
        self._driver, self._looks = driver, looks
        self._question, self._board = Drawing(self._draw_question, id="question"), Drawing(self._draw_board)
        self._entry = Entry(placeholder=_("your guess"), id="guess")
        self._entry.display = self._question.display = False
        self._dealer: Dealer | None = None
        self._job: Job[tuple[Mode, Game]] | None = None
        #: None until the text has said which suits it.
        self._mode: Mode | None = None
        self._sittings: dict[Mode | None, _Sitting] = {}
        #: What stands in the place of a game: how far the dealing has got, or why it failed.
        self._waiting: tuple[float, Message] | Message = 0, _("loading the models")
        #: The option that is pointed at or, at the end, the model that is explained.
        self._chosen = 0

    @property
    def sitting(self) -> _Sitting | None:
        return self._sittings.get(self._mode)

    def compose_box(self) -> ComposeResult:
        yield from (self._question, self._entry, self._board)

    def on_mount(self) -> None:
        self.takes_keys.clear()
        self._driver.attempt(Dealer, self._begin)

    def on_unmount(self) -> None:
        if self._job:
            self._job.cancel()

    def on_resize(self) -> None:
        self._fit_question()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        sitting = self.sitting
        has_ended = sitting is not None and sitting.has_ended
        is_asking = sitting is not None and not has_ended and not sitting.is_revealed
        return {
            "answer": is_asking,
            "choose": is_asking and bool(self._options()),
            "next_round": sitting is not None and sitting.is_revealed,
            "explain": has_ended and self._mode is not Mode.IMITATION,
            "again": not self._entry.display,
        }.get(action, True)

    def action_choose(self, change: int) -> None:
        self._chosen = (self._chosen + change) % len(self._options())
        self._show()

    def action_explain(self, change: int) -> None:
        if self.sitting and isinstance(self.sitting.game, GuessingGame):
            self._chosen = (self._chosen + change) % len(self.sitting.game.models)
            self._show()

    def action_answer(self) -> None:
        if not (sitting := self.sitting):
            return
        if not isinstance(sitting.game, GuessingGame):
            sitting.game = sitting.game.answered(is_authors=self._chosen == 0)
        elif answer := (self._options()[self._chosen] if self._options() else self._entry.value.strip()):
            sitting.game = sitting.game.answered(answer)
        else:
            self.say(_("Type a word first. Any guess will do."))
        self._show()

    def action_next_round(self) -> None:
        if self.sitting:
            self.sitting.index += 1
            self._start_round()

    def action_again(self) -> None:
        self._sittings.pop(self._mode, None)
        self._open(self._mode)

    def action_turn(self) -> None:
        modes = list(Mode)
        self._open(modes[(modes.index(self._mode) + 1) % len(modes)] if self._mode else None)

    def _begin(self, dealer: Dealer | Note) -> None:
        if isinstance(dealer, Note):
            self._fail(dealer)
        elif self.is_attached:
            self._dealer = dealer
            self._open(None)

    def _open(self, mode: Mode | None) -> None:
        def report(share: float, stage: Message) -> None:
            self._waiting = share, stage
            self._board.redraw()

        def dealt(result: tuple[Mode, Game]) -> None:
            self._mode, game = result
            self._sittings[self._mode] = _Sitting(game)
            self._start_round()
            self.takes_keys.set()

        if self._job:
            self._job.cancel()
        self._mode = mode
        if self._dealer and not self.sitting:
            self._waiting = 0, _("loading the models")
            self._job = Job(self, partial(self._dealer.deal, mode), dealt, self._fail, report)
        self._start_round()

    def _fail(self, problem: Note) -> None:
        self._waiting = with_keys(problem)
        self.takes_keys.set()
        self._board.redraw()

    def _start_round(self) -> None:
        self._chosen, self._entry.value = 0, ""
        self.say()
        self._show()

    def _show(self) -> None:
        sitting, dealer = self.sitting, self._dealer
        self._question.display = is_playing = sitting is not None and not sitting.has_ended
        # It keeps the focus between rounds, so that a word typed too soon presses no other key.
        self._entry.display = is_playing and self._mode is Mode.TYPE
        self.set_focus(self._entry if self._entry.display else None)
        tabs = ((_(title), SELECTED if mode is self._mode else "") for mode, title in _TITLES.items())
        self.box.border_title = line(_("Guess the next word"), "  ", dotted(tabs))
        if is_playing and dealer and self._mode:
            self.hints.show(sentences(_(_RULES[self._mode], text=dealer.text_name), *dealer.absences))
        elif sitting and self._mode is not Mode.IMITATION:
            self.hints.show(_("A longer bar is a greater surprise, on a log scale. ┃ is the geometric mean."))
        else:
            self.hints.show("")
        self.refresh_bindings()
        self._fit_question()
        self._question.redraw()
        self._board.redraw()
        if sitting and sitting.has_ended:
            self.post_message(Shown(sitting.game))

    def _options(self) -> list[str]:
        sitting = self.sitting
        if sitting is None or sitting.has_ended:
            return []
        if isinstance(sitting.game, GuessingGame):
            return list(sitting.game.rounds[sitting.index].options)
        return [_("the author"), _("a model")]

    def _fit_question(self) -> None:
        """To the sentence as it will be revealed, so that nothing moves when it is."""
        self._question.styles.height = len(self._draw_question(self.app.size.width - _BORDERS, reveal=True))

    def _draw_question(self, width: int, height: int = 0, reveal: bool = False) -> Drawn:
        sitting = self.sitting
        if sitting is None or sitting.has_ended:
            return []
        game, index = sitting.game, sitting.index
        if isinstance(game, GuessingGame):
            sentence = guessing.sentence_of(game.rounds[index], reveal or sitting.is_revealed)
        else:
            sentence = imitation.sentence_of(game.rounds[index])
        return draw_question(index + 1, len(game.rounds), sentence, width)

    def _draw_board(self, width: int, height: int) -> Drawn:
        sitting, looks = self.sitting, self._looks
        if sitting is None:
            waiting = self._waiting
            return under_way(*waiting, width) if isinstance(waiting, tuple) else wrap(waiting, width, MUTED)
        game = sitting.game
        if sitting.has_ended and isinstance(game, GuessingGame):
            return draw_perplexity(game, game.models[self._chosen], looks, width, height)
        options = self._options()
        above = [draw_options(options, self._chosen, width), Text()] if options else [Text()]
        if isinstance(game, GuessingGame):
            played = game.rounds[sitting.index] if sitting.is_revealed else None
            return [*above, *guessing.draw_scores(game, played, looks, width, height - len(above))]
        if sitting.has_ended:
            return imitation.draw_ending(game, looks, width, height)
        reveal = imitation.draw_reveal(game, width) if sitting.is_revealed else []
        return [*above, *padded(reveal, imitation.REVEAL_HEIGHT), *imitation.draw_scores(game, looks)]
