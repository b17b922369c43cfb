"""Author or model? Each round opens as a sentence of the test text does, and one of them wrote the rest."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import cycle

import numpy as np

from engine.base.errors import UserError
from engine.base.messages import _
from engine.base.progress import Progress
from engine.decoding.generation import Prompt, generate_batch
from engine.decoding.rules import Rules
from engine.decoding.sampler import LogitsProcessors
from engine.decoding.settings import Sampler
from engine.playground.game.guessing import ROUNDS
from engine.playground.game.players import Player, Players, no_sentence

_OPENING, _LEAST_REST = 2, 4  # words, unless the sentences are as short as names are
_DRAFTS, _MOST_SENTENCES = 12, 10 * ROUNDS


@dataclass(frozen=True)
class Passage:
    opening: str
    rest: str
    #: The model that wrote the rest. None is the author.
    model: str | None
    authors_rest: str


@dataclass(frozen=True)
class ImitationGame:
    rounds: Sequence[Passage]
    #: For each round so far, whether the user took it for the author's.
    answers: tuple[bool, ...] = ()

    @property
    def is_over(self) -> bool:
        return len(self.answers) == len(self.rounds)

    def answered(self, is_authors: bool) -> "ImitationGame":
        return replace(self, answers=(*self.answers, is_authors))

    def hits(self) -> list[bool]:
        return [
            (each.model is None) == answer for each, answer in zip(self.rounds, self.answers, strict=False)
        ]

    def taken_for_the_author(self) -> dict[str | None, list[bool]]:
        """The user's answers so far, by who wrote the passage."""
        by_writer: dict[str | None, list[bool]] = {}
        for each, answer in zip(self.rounds, self.answers, strict=False):
            by_writer.setdefault(each.model, []).append(answer)
        return by_writer


def deal_imitation(
    players: Players, sampler: Sampler, rng: np.random.Generator, progress: Progress
) -> ImitationGame:
    """The models take turns. They have four to six of the ten rounds, so that counting is little help."""
    openings = _openings(players, rng)[:_MOST_SENTENCES]
    if not openings:
        raise no_sentence()
    is_authors = (rng.permutation(ROUNDS + 2) % 2 == 0)[: min(ROUNDS, len(openings))]
    if is_authors.all():  # which is likely enough where the test set has only a few sentences
        is_authors[rng.integers(len(is_authors))] = False
    writers = cycle(players.all)
    passages: list[Passage] = []
    for sentence, opening in openings:
        progress(len(passages) / ROUNDS, _("the models are writing"))
        players.dealt.add(sentence.start)
        pieces = players.pieces(sentence)
        rest = "".join(pieces[opening:])
        real = Passage("".join(pieces[:opening]).lstrip(), rest, None, rest)
        if is_authors[len(passages)]:
            passages.append(real)
        else:
            writer = next(writers)
            imitation = _imitate(writer, sentence, opening, sampler, rng)
            if imitation and imitation != rest:
                passages.append(replace(real, rest=imitation, model=writer.model.name))
        if len(passages) == ROUNDS:
            break
    if not any(each.model for each in passages):
        hint = _("Raise the sampler's temperature, or open a longer text.")
        raise UserError(_("The models wrote no new sentence to play with."), hint)
    return ImitationGame(passages)


def _openings(players: Players, rng: np.random.Generator) -> list[tuple[range, int]]:
    """Whole sentences, each with the length of its opening. Those too short to judge come last."""
    ids, codec = players.host.text.ids, players.host.model.codec
    opening, least = _OPENING * codec.tokens_per_word, (_OPENING + _LEAST_REST) * codec.tokens_per_word
    is_stream = codec.segmentation.unit == "none"
    sentences = [each for each in players.sentences(rng) if len(each) > 1]
    whole = [each for each in sentences if is_stream or codec.end in ids[each.stop : each.stop + 1]]
    whole.sort(key=lambda each: len(each) < least)
    return [(each, max(min(opening, len(each) // 4), 1)) for each in whole]


def _imitate(
    player: Player, sentence: range, opening: int, sampler: Sampler, rng: np.random.Generator
) -> str | None:
    """The new draft that is nearest in length to the author's, as length would give a model away."""
    model, copies = player.model.language_model, player.model.copies
    prompt, wanted = player.text.ids[sentence[:opening]].tolist(), len(sentence) - opening
    is_stream = model.codec.segmentation.unit == "none"
    drafts = generate_batch(
        model,
        [Prompt.read(model, prompt)] * _DRAFTS,
        LogitsProcessors.of(sampler, Rules(model.codec, min_tokens=1)),
        rng.spawn(_DRAFTS),
        max_tokens=wanted if is_stream else 2 * wanted + 1,
    )
    finished = [
        each.tokens for each in drafts if not each.dead_end and (is_stream or model.codec.end in each.tokens)
    ]
    new = [each for each in finished if not (copies and copies.mark([*prompt, *each]).any())]
    if not new:
        return None
    rest = [
        token for token in min(new, key=lambda each: abs(len(each) - 1 - wanted)) if token != model.codec.end
    ]
    spellings = {
        place: word for place in range(opening) if (word := player.text.spellings.get(sentence[place]))
    }
    return "".join(model.codec.pieces([*prompt, *rest], spellings)[opening:])
