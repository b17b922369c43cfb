"""Loads the models of the text in use, and deals a game of each kind for them."""

import threading
from enum import Enum, auto

from engine.base.errors import EXPECTED, UserError, describe
from engine.base.formatting import listed
from engine.base.messages import Message, _, ngettext
from engine.base.progress import Progress
from engine.evaluation.perplexity import seen_in_training_notes
from engine.lab.conditions import held_out, reread
from engine.playground.game.guessing import GuessingGame, deal_guessing, is_awkward_to_type
from engine.playground.game.imitation import ImitationGame, deal_imitation
from engine.playground.game.players import Player, Players
from engine.playground.session import Session

Game = GuessingGame | ImitationGame

_MOST_NAMED = 3  # of the models that do not play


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
        # A model that came without its text leaves the choice of text to the newest that has one.
        newest = next((each.corpus for each in reversed(listings) if each.corpus), None)
        ours = in_use.manifest.corpus or newest
        self._names: list[str] = []
        self._with_other_tokens: list[str] = []
        for each in sorted(listings, key=lambda each: each.name != in_use.folder.name):
            if ours and each.corpus and each.corpus.fingerprint == ours.fingerprint:
                self._names.append(each.name)
            elif each.name == in_use.folder.name or (
                ours and each.corpus and each.corpus.sources == ours.sources
            ):
                self._with_other_tokens.append(each.name)
        #: As in a home that cannot be written to.
        self._unsaved = [in_use] if in_use.corpus and in_use.folder.name not in self._names else []
        self._players: Players | None = None
        self._one_at_a_time = threading.Lock()  # a deal that was cancelled may not have stopped yet
        self.text_name = Message()
        #: Why some models of the text are not playing.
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
        others = list(self._with_other_tokens)
        for model in (each for each in models if each is not host):
            own = reread(text, host, model)
            if own.spelled(model.codec.tokens) != tokens:
                others.append(model.name)
            elif seen_in_training_notes(model.seen_share(own, host.corpus.summary), model.name):
                absences.append(_("{model} is not playing, as it has seen the test set.", model=model.name))
            else:
                players.append(Player(model, own))
        if others:
            absences.append(
                ngettext(
                    "{models} is not playing, as it has other tokens.",
                    "{models} are not playing, as they have other tokens.",
                    len(others),
                    models=listed(others, _MOST_NAMED),
                )
            )
        self.absences = absences
        return Players(players, host.corpus)
