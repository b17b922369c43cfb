"""A loaded model, with everyday things to ask of it."""

import itertools
import numbers
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, overload

from engine.base.errors import UserError
from engine.base.formatting import decimal
from engine.base.limits import check_prompt
from engine.base.messages import _
from engine.base.progress import Progress, silent
from engine.base.settings import flattened, refuse_leftovers, specs
from engine.base.signatures import takes
from engine.base.tables import Rows, Several, Table
from engine.base.visible import label
from engine.book.tokens import MARKERS
from engine.corpus.corpus import Corpus
from engine.corpus.files.documents import read_later, refuse_without_file
from engine.corpus.files.sources import Source
from engine.corpus.plain_text import normalise
from engine.corpus.reading import OPENING_SPECS, opening
from engine.decoding.candidates import Candidate, candidates, penalised_by
from engine.decoding.rules import History, Rules
from engine.decoding.sampler import LogitsProcessors
from engine.decoding.samples import Sample, samples
from engine.decoding.settings import Request, Sampler
from engine.evaluation.counts import CountedNgram, NgramCounts
from engine.evaluation.neighbours import Neighbour, Neighbourhood, find_token
from engine.evaluation.perplexity import Evaluation, evaluate, may_have_seen_note
from engine.evaluation.sentence import SentenceScore, score_in_batches, score_sentence, tabulate_scores
from engine.kinds import NGRAM
from engine.library.saved import SavedModel
from engine.models.explanation import Account
from engine.models.inside import Embedded
from engine.models.ngram.counting import count
from engine.models.ngram.estimation import estimate
from engine.models.ngram.model import Ngram
from engine.store.events import Run
from engine.store.folder import Folder, Manifest
from engine.training.ngram import USUAL_ORDER

_DIGITS = 4  # significant digits of a probability in a table


@dataclass(frozen=True, eq=False, repr=False)
class Model(SavedModel):
    """What `Workspace.train` and `Workspace.load` return."""

    downloads: Path

    @classmethod
    def unsaved(cls, name: str, corpus: Corpus, downloads: Path) -> "Model":
        """A Kneser-Ney trigram that lives in memory alone, for when nothing can be written."""
        counts = list(itertools.islice(count(corpus.train, len(corpus.vocabulary.tokens)), USUAL_ORDER))
        ngram, _fallbacks = estimate(counts, corpus.vocabulary, "kneser-ney")
        nowhere = Folder(Path(os.devnull), name)
        model = cls(nowhere, Manifest(NGRAM, corpus.summary), Run(), ngram, downloads)
        vars(model)["corpus"] = corpus  # where the cached property would keep it
        return model

    @takes(Sampler)
    def next(self, prompt: str = "", top: int = 10, **sampler: Any) -> Rows[Candidate]:
        """The `top` most probable tokens after a prompt, or all for 0, with what the sampler did to each.

        If the prompt ends in the middle of a word, they are the tokens that finish it.
        """
        _check_top(top)
        model, codec = self.language_model, self.codec
        settings = Sampler.only(sampler)
        encoded = codec.encode_for_generation(prompt)
        rules = Rules(codec, partial=encoded.partial)
        history = History(encoded.ids.tolist())
        [log_probs] = model.log_probs([model.read(history.prompt)])
        distribution = LogitsProcessors.of(settings, rules).apply(log_probs, history)
        penalised = penalised_by(settings, history)
        found = candidates(
            log_probs, distribution, codec, top or len(codec.tokens), penalised, rules.choices()
        )
        return Rows(found, _tabulate_candidates)

    @takes(Request, Sampler)
    def generate(self, prompt: str = "", **options: Any) -> Rows[Sample]:
        """Continue a prompt. Each sample has its `text`, `tokens` and `log_prob`.

        There are fewer than `samples` if no more can be found, as with `novel` or a `pattern`.
        """
        return Rows(self.stream(prompt, **options), _tabulate_samples)

    @takes(Request, Sampler)
    def stream(self, prompt: str = "", progress: Progress = silent, **options: Any) -> Iterator[Sample]:
        """Like `generate`, but yields each sample when it is ready."""
        sampler = Sampler.take(options)
        request = Request.take(options)
        refuse_leftovers(options, [*specs(Sampler), *specs(Request)])
        corpus = self.corpus if request.needs_corpus else None
        encoded = self.codec.encode_for_generation(prompt)
        return samples(self.language_model, encoded, sampler, request, corpus, progress)

    @overload
    def score(self, text: str, progress: Progress = silent) -> SentenceScore: ...  # type: ignore[overload-overlap]
    @overload
    def score(self, text: Iterable[str], progress: Progress = silent) -> Rows[SentenceScore]: ...

    def score(
        self, text: str | Iterable[str], progress: Progress = silent
    ) -> SentenceScore | Rows[SentenceScore]:
        """A sentence's `log_prob`, with its end token, and the probability of each token in `steps`.

        Given a list, it scores each as if it were alone, and far more quickly than one call for each.
        """
        if isinstance(text, str):
            check_prompt(text)
            encoded = self.codec.encode([normalise(text)])
            return score_sentence(self.language_model, encoded, self.code_changes, progress)
        texts = list(text) if isinstance(text, Iterable) else [text]
        if not all(isinstance(each, str) for each in texts):
            raise UserError(_("Only text can be scored."), _("Give a string, or a list of strings."))
        return Rows(itertools.chain.from_iterable(self.scores_in_batches(texts, progress)), tabulate_scores)

    def scores_in_batches(
        self, texts: Sequence[str], progress: Progress = silent
    ) -> Iterator[list[SentenceScore]]:
        """The scores of a list, some at a time and in order."""
        return score_in_batches(self.language_model, texts, self.code_changes, progress)

    def why(self, prompt: str, token: str) -> Several[Account]:
        """Where a token's probability after a prompt comes from. An n-gram's formula is worked out."""
        markers = {name: number for number, name in enumerate(self.codec.tokens) if name in MARKERS}
        token_id = markers[token] if token in markers else find_token(token, self.codec)
        context = self.codec.encode_for_generation(prompt)
        if context.partial and token_id not in context.partial.endings:
            context = self.codec.encode_prompt(prompt)
        return Several(self.language_model.explain(context.ids.tolist(), token_id))

    def counts(self, prompt: str = "", order: int | None = None, top: int = 10) -> Rows[CountedNgram]:
        """The `top` commonest n-grams of its training text, or all of them for 0.

        With a prompt, only those that begin with it, or with as much of its end as fits. Begin it with <s>
        for the start of a sequence. The order is the model's own, or the prompt's length + 1 if less.
        """
        _check_top(top)
        context = self.ngram_counts.read(prompt)
        if order is None:
            order = min(self.usual_order, len(context) + 1) if context else self.usual_order
        return Rows(self.ngram_counts.listed(order, context, top).counts, tabulate_counts)

    @property
    def usual_order(self) -> int:
        """Of the n-grams to list."""
        return self.language_model.order if isinstance(self.language_model, Ngram) else USUAL_ORDER

    @cached_property
    def ngram_counts(self) -> NgramCounts:
        if self.corpus is None:
            raise UserError(
                _("{model} came without its training text, so there is nothing to count.", model=self.name),
                _("Choose a model that was trained here."),
            )
        return NgramCounts(self.corpus)

    def neighbours(self, token: str, top: int = 10) -> Rows[Neighbour]:
        """The `top` tokens nearest to this one in a network's embedding, or all of them for 0."""
        _check_top(top)
        model = self.language_model
        if not isinstance(model, Embedded):
            raise UserError(
                _("{model} is not a network of nextword's own, so it shows no embedding.", model=self.name),
                _("Name a network."),
            )
        nearest = Neighbourhood(model).nearest(find_token(token, self.codec), top or len(self.codec.tokens))
        return Rows(nearest, _tabulate_neighbours)

    @takes(OPENING_SPECS)
    def evaluate(
        self,
        *sources: Source | Iterable[Source],
        text: str | None = None,
        reset: bool = False,
        progress: Progress = silent,
        **options: Any,
    ) -> Evaluation:
        """Score files, or a string given as `text`, read as the model's corpus was.

        With `reset`, each sequence is read from the start state.
        """
        how_to_open = opening(options)
        if not isinstance(text, str | None):
            raise UserError(_("text must be one string."), _("Join the strings, or name files."))
        if not sources:
            refuse_without_file(how_to_open)
        texts = [] if text is None else [normalise(text)]
        notes = []
        if sources:
            documents = read_later(
                flattened(sources), how_to_open, self.codec.selection, self.downloads, progress
            )
            texts += documents.texts
            notes = documents.notes
        if self.manifest.scheme:  # it was shared without its text
            notes = [*notes, may_have_seen_note(self.name)]
        encoded, notes = self.codec.encode(texts, progress), [*self.code_changes, *notes]
        return evaluate(self.language_model, encoded, self.trained_on, notes, reset=reset, progress=progress)


def _check_top(top: int) -> None:
    if not isinstance(top, numbers.Integral) or top < 0:
        raise UserError(
            _("{setting} cannot be {value}.", setting="top", value=top),
            _("Give a whole number, or 0 for all."),
        )


# How the answers show in a notebook. The headings p, p_sampled and log_prob are names of attributes.


def _tabulate_candidates(candidates: Sequence[Candidate]) -> Table:
    rows = [
        (label(each.token), decimal(each.p, _DIGITS), decimal(each.p_sampled, _DIGITS), each.sampler_effect)
        for each in candidates
    ]
    return Table((_("token"), "p", "p_sampled", _("cut")), rows, numeric=("p", "p_sampled"))


def _tabulate_samples(samples: Sequence[Sample]) -> Table:
    rows = [(f"{each.log_prob:.2f}", each.mark, (each.lead + each.text).strip()) for each in samples]
    return Table(("log_prob", _("mark"), _("text")), rows, numeric=("log_prob",))


def _tabulate_neighbours(neighbours: Sequence[Neighbour]) -> Table:
    rows = [(label(token), f"{similarity:.2f}") for token, similarity in neighbours]
    return Table((_("token"), _("similarity")), rows, numeric=(_("similarity"),))


def tabulate_counts(counts: Sequence[CountedNgram]) -> Table:
    rows = [(" ".join(map(label, each.tokens)), f"{each.count:,}") for each in counts]
    return Table((_("tokens"), _("count")), rows, numeric=(_("count"),))
