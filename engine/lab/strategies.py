"""The decoding strategies, and how each is measured: it continues a set of prompts from held-out text."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from enum import Enum
from statistics import fmean, median
from typing import Any, NamedTuple

import numpy as np

from engine.base.errors import UserError
from engine.base.hints import Fix, Hint
from engine.base.messages import N_, Message, _, in_english, ngettext, pgettext
from engine.base.progress import Progress, portion
from engine.corpus.codec import Encoded
from engine.corpus.split.spans import sequence_starts
from engine.decoding.beam import batched_search, beam_search
from engine.decoding.generation import Prompt, generate_batch
from engine.decoding.rules import DeadEndError, Rules
from engine.decoding.sampler import LogitsProcessors
from engine.decoding.settings import PURE_SAMPLING, Request, Sampler
from engine.evaluation import diversity
from engine.evaluation.perplexity import perplexity
from engine.lab.result import Example, Origin, Row, origin_of, spans_of
from engine.lab.settings import LabSettings
from engine.library.saved import SavedModel

_PROMPT_WORDS = 4
_LIST_PROMPT_TOKENS = 3  # an item of a list is too short for more
_CONTINUED_WORDS, _MOST_TOKENS, _FEWEST_TOKENS = 48, 96, 6
_FEWEST_CONTINUATIONS = 8  # a short text gets continuations so short that it holds this many
_FEWEST_SEQUENCES = 10  # with fewer, a prompt may start anywhere
_SHOWN_SAMPLES = 5
_FOLDS = 5
_REPEATED_WORDS = 4  # a shorter phrase comes twice in real text too


class Family(Enum):
    """The strategies that differ only in the value of one setting. Each value is a template for its label."""

    GREEDY = N_("greedy")
    BEAM = N_("beam")
    # Translators: pure sampling, with no filter.
    PURE = N_("pure")
    TEMPERATURE = N_("temperature")
    TOP_K = N_("top-k")
    TOP_P = N_("top-p")
    BANS_AND_PENALTIES = N_("ban or penalty")


@dataclass(frozen=True)
class Strategy:
    """A sampler, or a beam with any bans and penalties. With neither, it stands for the held-out text."""

    sampler: Sampler | None = None
    beam: int | None = None

    @property
    def label(self) -> Message:
        if self.sampler and self.beam:
            return _("beam {width}, {penalties}", width=self.beam, penalties=self.sampler.label)
        if self.sampler:
            return self.sampler.label
        if self.beam:
            return _("beam {width}", width=self.beam)
        return pgettext("strategy", "held-out")

    def __str__(self) -> str:
        return self.label

    @property
    def family(self) -> Family | None:
        """None for the held-out text, or where several settings are changed."""
        if self.sampler and self.sampler.penalties.changed():
            return Family.BANS_AND_PENALTIES
        if self.beam:
            return Family.BEAM
        if self.sampler is None:
            return None
        if self.sampler.temperature == 0:
            return Family.GREEDY
        match list(self.sampler.changed()):
            case []:
                return Family.PURE
            case [setting]:
                return Family.__members__.get(setting.upper())
        return None

    @property
    def bans(self) -> bool:
        return bool(self.sampler and self.sampler.ban)

    def flags(self) -> list[str]:
        """The flags of `nextword generate` that give this strategy."""
        sampler = self.sampler or PURE_SAMPLING
        return [*Request(beam=self.beam).flags(), *sampler.flags()]


HELD_OUT = Strategy()
GREEDY = Strategy(Sampler(temperature=0))
BEAM_WIDTH = 8
BEAM = Strategy(beam=BEAM_WIDTH)


class Metrics(NamedTuple):
    """The metrics by which generated text is compared with real text."""

    perplexity: float | None
    self_bleu: float | None
    distinct_2: float | None
    repetition: float

    @classmethod
    def of(cls, texts: Sequence[Sequence[int]], log_probs: Sequence[Sequence[float]]) -> "Metrics":
        return cls(
            perplexity(np.concatenate(log_probs)),
            diversity.self_bleu(texts),
            diversity.distinct(texts),
            fmean(map(diversity.ends_in_loop, texts)),
        )


@dataclass(frozen=True, kw_only=True)
class StrategyRow(Row):
    strategy: Strategy
    perplexity: float | None
    self_bleu: float | None
    distinct_2: float | None
    zipf: float | None
    repetition: float
    copied: float | None
    length: float
    #: From the held-out text. It is known only once all the rows are.
    distance: float = 0.0
    #: The metrics with each fold of the prompts left out in turn, which shows how steady they are.
    jackknife: Sequence[Metrics] = ()

    @property
    def metrics(self) -> Metrics:
        return Metrics(self.perplexity, self.self_bleu, self.distinct_2, self.repetition)

    def to_json(self) -> dict[str, Any]:
        record = super().to_json()
        del record["jackknife"]
        record["strategy"] = in_english(self.strategy.label)
        if self.strategy.sampler:
            record["sampler"] = asdict(self.strategy.sampler)
        if self.strategy.beam:
            record["beam"] = self.strategy.beam
        return record


class Prompts:
    """Distinct prompts from a text, whose real continuations do not overlap. Each method gives a row."""

    def __init__(self, model: SavedModel, text: Encoded, settings: LabSettings) -> None:
        self._model, self._text, self._seed = model, text, settings.seed
        corpus, tokens_per_word = model.manifest.corpus, model.codec.tokens_per_word
        is_list = corpus is not None and not corpus.scheme.is_running_text
        self._prompt_length = _LIST_PROMPT_TOKENS if is_list else _PROMPT_WORDS * tokens_per_word
        room = max(len(text.ids) // _FEWEST_CONTINUATIONS - self._prompt_length, _FEWEST_TOKENS)
        self.continuation_length = min(_CONTINUED_WORDS * tokens_per_word, _MOST_TOKENS, room)
        self._starts = self._choose_starts(settings.samples)
        token_lists = [text.ids[start : start + self._prompt_length].tolist() for start in self._starts]
        self._prompts = [Prompt.read(model.language_model, tokens) for tokens in token_lists]

    def __len__(self) -> int:
        return len(self._prompts)

    def real_continuations(self) -> StrategyRow:
        continuations, log_probs = [], []
        for start in self._starts:
            middle = start + self._prompt_length
            stop = middle + self.continuation_length
            scores = self._model.language_model.score(self._text.ids[start:stop])[self._prompt_length :]
            log_probs.append(scores[self._text.known[middle:stop]].tolist())
            continuations.append(self._text.ids[middle:stop].tolist())
        return self._measure(HELD_OUT, continuations, log_probs)

    def continue_by_sampling(self, sampler: Sampler, progress: Progress) -> StrategyRow:
        model, length = self._model.language_model, self.continuation_length
        processors = LogitsProcessors.of(sampler, Rules(model.codec))
        rngs = np.random.default_rng(self._seed).spawn(len(self))
        sampling = portion(progress, 0, 1, sampler.label)
        generated = generate_batch(
            model, self._prompts, processors, rngs, length, stop_at_end=False, progress=sampling
        )
        tokens, log_probs = [each.tokens for each in generated], [each.log_probs for each in generated]
        return self._measure(Strategy(sampler), tokens, log_probs)

    def continue_by_beam(self, width: int, penalties: Sampler | None, progress: Progress) -> StrategyRow:
        """The metrics come from a search that goes on past end tokens, and the length from one that stops."""
        model, length = self._model.language_model, self.continuation_length
        strategy = Strategy(penalties, width)
        penalties = penalties or PURE_SAMPLING
        continuing, stopping = (portion(progress, half, 2, strategy.label) for half in range(2))
        winners = batched_search(model, self._prompts, width, length, penalties, continuing)
        stopped = []
        for index, prompt in enumerate(self._prompts):
            own_progress = portion(stopping, index, len(self))
            try:
                stopped += beam_search(
                    model, prompt.tokens, width, length, penalties=penalties, progress=own_progress
                )
            except DeadEndError:  # no text ended, so the other search stopped at the same place
                stopped.append(winners[index])
        row = self._measure(strategy, [each.tokens for each in winners], [each.log_probs for each in winners])
        return replace(row, length=median(len(hypothesis.tokens) for hypothesis in stopped))

    def _choose_starts(self, wanted: int) -> list[int]:
        """Where the prompts start, evenly spread over the text."""
        ids, span = self._text.ids, self._prompt_length + self.continuation_length
        openings = sequence_starts(ids, self._model.codec.end)
        if len(openings) < _FEWEST_SEQUENCES:
            openings = np.arange(len(ids))
        starts: list[int] = []
        taken: set[bytes] = set()
        for start in openings[openings + span <= len(ids)].tolist():
            if starts and start < starts[-1] + span:
                continue
            prompt = ids[start : start + self._prompt_length].tobytes()
            if prompt not in taken:
                taken.add(prompt)
                starts.append(start)
        if len(starts) < 2:
            too_short = ngettext(
                "The {count:,} token of unseen text holds too few distinct prompts.",
                "The {count:,} tokens of unseen text hold too few distinct prompts.",
                len(ids),
            )
            raise UserError(too_short, Hint(Fix.GIVE_TEXT))
        count = min(wanted, len(starts))
        return [starts[index * len(starts) // count] for index in range(count)]

    def _measure(
        self, strategy: Strategy, continuations: Sequence[Sequence[int]], log_probs: Sequence[Sequence[float]]
    ) -> StrategyRow:
        copies, end = self._model.copies, self._model.codec.end
        wholes = [
            [*prompt.tokens, *tokens] for prompt, tokens in zip(self._prompts, continuations, strict=True)
        ]
        copied = None
        if copies:
            # A continuation that reached a dead end is shorter than the others.
            is_copied = np.concatenate([copies.mark(whole)[self._prompt_length :] for whole in wholes])
            copied = float(is_copied.mean()) if len(is_copied) else None
        lengths = [tokens.index(end) + 1 if end in tokens else len(tokens) for tokens in continuations]
        shown = zip(self._starts[:_SHOWN_SAMPLES], wholes, strict=False)
        folds = min(_FOLDS, len(continuations))
        jackknife = []
        for fold in range(folds):
            kept = [index for index in range(len(continuations)) if index % folds != fold]
            jackknife.append(Metrics.of([continuations[i] for i in kept], [log_probs[i] for i in kept]))
        return StrategyRow(
            model=self._model.name,
            strategy=strategy,
            **Metrics.of(continuations, log_probs)._asdict(),
            jackknife=jackknife,
            zipf=diversity.zipf(continuations),
            copied=copied,
            length=median(lengths),
            samples=[self._example(strategy, start, whole) for start, whole in shown],
        )

    def _example(self, strategy: Strategy, start: int, whole: list[int]) -> Example:
        origin: Origin | None
        if strategy == HELD_OUT:
            origin = Origin.REAL
            real_tokens = len(whole)
        else:
            origin = origin_of(whole, self._model.copies, self._prompt_length)
            real_tokens = self._prompt_length
        spellings = {
            offset: self._text.spellings[start + offset]
            for offset in range(real_tokens)
            if not self._text.known[start + offset]
        }
        pieces = self._model.codec.pieces(whole, spellings)
        prompt = "".join(pieces[: self._prompt_length])
        continuation = pieces[self._prompt_length :]
        is_repeat = repeats(whole, _REPEATED_WORDS * self._model.codec.tokens_per_word)
        marked = spans_of(continuation, is_repeat[self._prompt_length :])
        return Example("".join(continuation), origin, prompt, marked)


def repeats(tokens: Sequence[int], n: int) -> list[bool]:
    """Whether each token is part of an n-gram that came earlier in the same text."""
    is_repeat, seen = [False] * len(tokens), set()
    for start in range(len(tokens) - n + 1):
        gram = tuple(tokens[start : start + n])
        if gram in seen:
            is_repeat[start : start + n] = [True] * n
        seen.add(gram)
    return is_repeat
