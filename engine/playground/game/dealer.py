"""Loads the models of the text in use, and deals a game of each kind for them."""

import threading
from enum import Enum, auto

from engine.base.errors import EXPECTED, UserError, describe
from engine.base.messages import Message, _
from engine.base.progress import Progress
from engine.lab.conditions import held_out, reread
from engine.library.listing import rivals_of
from engine.playground.game.guessing import GuessingGame, deal_guessing, is_awkward_to_type
from engine.playground.game.imitation import ImitationGame, deal_imitation
from engine.playground.game.players import Player, Players
from engine.playground.session import Session

Game = GuessingGame | ImitationGame


class Mode(Enum):
    TYPE = auto()
    CHOOSE = auto()
    IMITATION = auto()


class Dealer:
    """It is made on the session's thread. It loads models of its own, so any other thread may then deal."""

    def __init__(self, session: Session) -> None:
        self._workspace, self._sampler, in_use = session.workspace, session.sampler, session.model
        [self._rng] = session.rng.spawn(1)
        listings = [each for each in self._workspace.models() if each.usable]
        of_text = rivals_of(in_use.folder.name, listings)
        saved = [each.name for each in listings if each.name in of_text and each.corpus]
        self._names = sorted(saved, key=lambda name: name != in_use.folder.name)
        #: As in a home that cannot be written to.
        self._unsaved = [] if saved or not in_use.corpus else [in_use]
        self._players: Players | None = None
        self._one_at_a_time = threading.Lock()  # a deal that was cancelled may not have stopped yet
        self.text_name = Message()
        #: A sentence for each model that is not playing.
        self.absences: list[Message] = []

    def deal(self, mode: Mode | None, progress: Progress) -> tuple[Mode, Game]:
        """With no mode, it is the way of guessing that suits the text."""
        with self._one_at_a_time:
            players = self._players = self._players or self._gather(progress)
            mode = mode or (Mode.CHOOSE if is_awkward_to_type(players) else Mode.TYPE)
            if mode is Mode.IMITATION:
                return mode, deal_imitation(players, self._sampler, self._rng, progress)
            return mode, deal_guessing(players, mode is Mode.CHOOSE, self._rng, progress)

    def _gather(self, progress: Progress) -> Players:
        models, absences = list(self._unsaved), []
        for index, name in enumerate(self._names):
            progress(index / len(self._names), _("loading {model}", model=name))
            try:
                models.append(self._workspace.load(name))
            except EXPECTED as error:
                absences.append(_("{model} is not playing: {why}", model=name, why=describe(error).text))
        host = next((model for model in models if model.has_held_out), None)
        if host is None or host.corpus is None:
            cause = _("The game needs a model with a test set, which it was not trained on.")
            raise UserError(cause, _("Open a longer text."))

        text, self.text_name = held_out(host.corpus, ["test"])
        players, tokens = [Player(host, text)], text.spelled(host.codec.tokens)
        for model in (each for each in models if each is not host):
            own = reread(text, host, model)
            if own.spelled(model.codec.tokens) == tokens:
                players.append(Player(model, own))
            else:  # it has learned subwords of its own
                absences.append(_("{model} is not playing, as it has other tokens.", model=model.name))
        self.absences = absences
        return Players(players, host.corpus)
