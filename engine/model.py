"""A loaded model, with everyday things to ask of it."""

import itertools
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from engine.corpus.corpus import Corpus
from engine.corpus.decode import normalise
from engine.corpus.sources import Source, read_sources
from engine.decoding.sampler import apply
from engine.decoding.samples import Sample, samples
from engine.decoding.settings import Request, Sampler
from engine.decoding.steps import Candidate, candidates
from engine.evaluation.perplexity import Evaluation, evaluate
from engine.models.loading import SavedModel
from engine.models.ngram.counting import count
from engine.models.ngram.estimation import estimate
from engine.progress import Progress, silent
from engine.settings import refuse_leftovers
from engine.store.events import Run
from engine.store.folder import Folder, Manifest


@dataclass(frozen=True, eq=False)
class Model(SavedModel):
    downloads: Path

    @classmethod
    def unsaved(cls, name: str, corpus: Corpus, downloads: Path) -> "Model":
        """A Kneser-Ney trigram that lives in memory alone, for when nothing can be written."""
        counts = list(itertools.islice(count(corpus.train, len(corpus.vocabulary.tokens)), 3))
        ngram, _ = estimate(counts, corpus.vocabulary, "kneser-ney")
        model = cls(
            Folder(Path(os.devnull), name), Manifest("ngram", corpus.summary), Run(), ngram, downloads
        )
        vars(model)["corpus"] = corpus  # where the cached property would keep it
        return model

    def next(self, prompt: str = "", top: int = 10, **sampler: Any) -> Sequence[Candidate]:
        """The `top` likeliest tokens after a prompt, or all of them for 0."""
        lm, codec = self.language_model, self.codec
        [log_probs] = lm.log_probs([lm.read(codec.encode_prompt(prompt).ids.tolist())])
        odds = apply(Sampler(**sampler), log_probs, codec.banned)
        return candidates(log_probs, odds, codec, top or len(codec.tokens))

    def generate(self, prompt: str = "", **options: Any) -> list[Sample]:
        """Continue a prompt. The options are those of `Sampler` and `Request`."""
        return list(self.stream(prompt, **options))

    def stream(self, prompt: str = "", progress: Progress = silent, **options: Any) -> Iterator[Sample]:
        """Like `generate`, but yields each sample when it is ready."""
        sampler, request = Sampler.take(options), Request.take(options)
        refuse_leftovers(options)
        encoded, copies = self.codec.encode_prompt(prompt), self.copies if request.novel else None
        return samples(self.language_model, encoded, sampler, request, copies, progress)

    def evaluate(
        self,
        *sources: Source,
        text: str | None = None,
        encoding: str | None = None,
        reset: bool = False,
        progress: Progress = silent,
    ) -> Evaluation:
        """Score files, or a string given as `text`, read as the model's corpus was."""
        texts = [] if text is None else [normalise(text)]
        if sources:
            texts += read_sources(sources, encoding, self.downloads, progress).texts
        encoded = self.codec.encode(texts, progress)
        return evaluate(self.language_model, encoded, self.copies, reset=reset, progress=progress)
