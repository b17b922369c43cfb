"""Guess the next word (Shannon, 1951). The user and each model play the same rounds.

A score counts only the right guesses. Perplexity gives credit for each probability:

    perplexity = (1/P₁ × 1/P₂ × … × 1/P_N)^(1/N), where P is what a model gave the true word
"""

import math
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from engine.base.arrays import Floats, Mask, exp_or_infinity
from engine.base.formatting import show_perplexity
from engine.base.messages import Message, _, sentences
from engine.base.progress import Progress
from engine.base.visible import NO_SPACE
from engine.base.wrapping import cell_width
from engine.book.perplexity import cross_entropy
from engine.corpus.codec import Codec
from engine.corpus.languages import is_ideograph
from engine.decoding.ranking import best_first
from engine.playground.game.players import Player, Players, no_sentence

ROUNDS, OPTIONS = 10, 4
_LEAST_CONTEXT = 4  # words, or else half of the sentence
_CANDIDATES = 12
_POOL = 10 * ROUNDS  # sentences


class Guess(NamedTuple):
    """A model's play in one round."""

    word: str
    #: Of the true word, among all the tokens.
    log_prob: float
    #: The words that it found most probable, or else the options, each with its probability.
    candidates: Sequence[tuple[str, float]]

    @property
    def probability(self) -> float:
        return math.exp(self.log_prob)

    @property
    def one_in(self) -> float:
        """1/P: an even choice among so many would be as hard."""
        return exp_or_infinity(-self.log_prob)


@dataclass(frozen=True)
class Round:
    before: str
    word: str
    after: str
    #: Empty where the guess is typed.
    options: Sequence[str]
    #: By model.
    guesses: dict[str, Guess]

    def is_right(self, guess: str) -> bool:
        if len(self.word) == 1 and is_ideograph(self.word):  # an input method types a whole word
            guess = guess[:1]
        return _bare(guess) == _bare(self.word)


@dataclass(frozen=True)
class GuessingGame:
    rounds: Sequence[Round]
    #: Each model's perplexity on its whole validation set, if that is known.
    validation: dict[str, float | None]
    #: The user's, so far.
    answers: tuple[str, ...] = ()

    @property
    def models(self) -> list[str]:
        return list(self.validation)

    @property
    def is_over(self) -> bool:
        return len(self.answers) == len(self.rounds)

    def answered(self, answer: str) -> "GuessingGame":
        return replace(self, answers=(*self.answers, answer.strip()))

    def hits(self, model: str | None = None) -> list[bool]:
        """Whether the model, or else the user, was right in each round so far."""
        played = zip(self.rounds, self.answers, strict=False)
        return [
            each.is_right(answer if model is None else each.guesses[model].word) for each, answer in played
        ]

    def perplexity(self, model: str) -> float:
        return exp_or_infinity(cross_entropy([each.guesses[model].log_prob for each in self.rounds]))

    def meaning(self, model: str) -> Message:
        """What its perplexity on these rounds says."""
        perplexity = self.perplexity(model)
        if perplexity == math.inf:
            return _(
                "{model} gave a true token probability 0, so its perplexity is infinite. "
                "Smoothing prevents that.",
                model=model,
            )
        return _(
            "On average, {model} was as unsure as an even choice among {perplexity} tokens. "
            "That is its perplexity on these rounds.",
            model=model,
            perplexity=show_perplexity(perplexity, places=0),
        )

    def caveat(self, model: str) -> Message:
        whole = self.validation[model]
        few = _("Lower is better.")
        if whole is None:
            return few
        wider = _(
            "These were only a few words. "
            "On the whole validation set, with its easy punctuation, it has {perplexity}.",
            perplexity=show_perplexity(whole, places=0),
        )
        return sentences(few, wider)


def is_awkward_to_type(players: Players) -> bool:
    """Whether tokens are parts of words, or need an input method."""
    codec = players.corpus.vocabulary
    commonest = codec.tokens[int((players.corpus.token_counts * _is_word(codec)).argmax())]
    return codec.lossless or cell_width(commonest) > len(commonest)


def deal_guessing(
    players: Players, has_options: bool, rng: np.random.Generator, progress: Progress
) -> GuessingGame:
    """One round from each sentence. Its token is a word, and one that every model knows.

    The words are a sample stratified by frequency, so that no game is all hard or all easy.
    """
    text, codec = players.host.text, players.host.model.codec
    is_fair = _is_word(codec)[text.ids] & np.all([each.text.known for each in players.all], axis=0)
    pool: list[tuple[range, int]] = []
    for sentence in players.sentences(rng):
        context = max(min(_LEAST_CONTEXT * codec.tokens_per_word, len(sentence) // 2), 1)
        if targets := [place for place in sentence[context:] if is_fair[place]]:
            pool.append((sentence, int(rng.choice(targets))))
        if len(pool) == _POOL:
            break
    if not pool:
        raise no_sentence()
    by_frequency = np.argsort([players.corpus.token_counts[text.ids[target]] for _sentence, target in pool])
    chosen = [rng.choice(stratum) for stratum in np.array_split(by_frequency, min(ROUNDS, len(pool)))]

    rounds: list[Round] = []
    for sentence, target in (pool[index] for index in rng.permutation(chosen)):
        progress(len(rounds) / ROUNDS, _("the models are guessing"))
        options = _options(players, int(text.ids[target]), rng) if has_options else []
        rounds.append(_round(players, sentence, target, options))
        players.dealt.add(sentence.start)
    return GuessingGame(rounds, {each.model.name: each.model.run.valid_perplexity for each in players.all})


def _options(players: Players, true_token: int, rng: np.random.Generator) -> list[str]:
    """The others are drawn by their frequency, so that no model has a say in them."""
    codec = players.corpus.vocabulary
    true = codec.tokens[true_token]
    # A subword token has any space before it, which would give the answer away.
    is_alike = np.array([token.startswith(" ") == true.startswith(" ") for token in codec.tokens])
    weights = players.corpus.token_counts * _is_word(codec) * is_alike
    options = {_bare(true): true}
    while len(options) < OPTIONS and weights.any():
        token = int(rng.choice(len(weights), p=weights / weights.sum()))
        weights[token] = 0
        options.setdefault(_bare(codec.tokens[token]), codec.tokens[token])
    return [list(options.values())[index] for index in rng.permutation(len(options))]


def _round(players: Players, sentence: range, target: int, options: list[str]) -> Round:
    pieces, place = players.pieces(sentence), target - sentence.start
    word = pieces[place].lstrip()
    before = "".join(pieces[: place + 1]).removesuffix(word).lstrip()
    guesses = {each.model.name: _guess(each, sentence.start, target, options) for each in players.all}
    return Round(before, word, "".join(pieces[place + 1 :]), list(map(_unspaced, options)), guesses)


def _guess(player: Player, start: int, target: int, options: list[str]) -> Guess:
    """It sees what the user sees: the sentence so far, that a word comes next, and any options."""
    model, ids = player.model.language_model, player.text.ids
    log_probs: Floats = model.log_probs([model.read(ids[start:target].tolist())])[0]
    tokens = model.codec.tokens
    among = np.flatnonzero([token in options for token in tokens] if options else _is_word(model.codec))
    best = among[best_first(log_probs[among], _CANDIDATES)].tolist()
    candidates = [(_unspaced(tokens[token]), math.exp(log_probs[token])) for token in best]
    return Guess(candidates[0][0], float(log_probs[ids[target]]), candidates)


@lru_cache(maxsize=16)
def _is_word(codec: Codec) -> Mask:
    """Or a letter, or a part of a word: no punctuation, no marker and no stray byte."""
    is_word = np.array([any(map(str.isalnum, token)) for token in codec.tokens])
    is_word[[codec.end, *codec.banned, *codec.parts_of_characters]] = False
    return is_word


def _unspaced(token: str) -> str:
    return token.replace(NO_SPACE, "").strip()


def _bare(word: str) -> str:
    """Letter case, width and punctuation make no guess wrong. A combining mark does: it may be a vowel."""
    folded = unicodedata.normalize("NFKC", word).casefold()
    return "".join(each for each in folded if unicodedata.category(each)[0] in "LMN")  # not a message
