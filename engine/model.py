"""A loaded model, with everyday things to ask of it."""

import itertools
import numbers
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from engine.corpus.corpus import Corpus
from engine.corpus.decode import normalise
from engine.corpus.given import read_later, refuse_without_file
from engine.corpus.reading import opening
from engine.corpus.sources import Source
from engine.decoding.candidates import Candidate, candidates
from engine.decoding.chain import Chain
from engine.decoding.history import History, Rules
from engine.decoding.samples import Sample, samples
from engine.decoding.settings import Request, Sampler
from engine.errors import UserError
from engine.evaluation.neighbours import Neighbour, Neighbourhood, find_token
from engine.evaluation.scoring import Evaluation, evaluate
from engine.kinds import NGRAM
from engine.library.saved import SavedModel
from engine.models.inside import Embedded
from engine.models.ngram.counting import count
from engine.models.ngram.estimation import estimate
from engine.progress import Progress, silent
from engine.settings import flattened, refuse_leftovers, specs
from engine.store.events import Run
from engine.store.folder import Folder, Manifest
from engine.training.ngram import USUAL_ORDER


@dataclass(frozen=True, eq=False)
class Model(SavedModel):
    downloads: Path

    @classmethod
    def unsaved(cls, name: str, corpus: Corpus, downloads: Path) -> "Model":
        """A Kneser-Ney trigram that lives in memory alone, for when nothing can be written."""
        counts = list(itertools.islice(count(corpus.train, len(corpus.vocabulary.tokens)), USUAL_ORDER))
        ngram, _ = estimate(counts, corpus.vocabulary, "kneser-ney")
        nowhere = Folder(Path(os.devnull), name)
        model = cls(nowhere, Manifest(NGRAM, corpus.summary), Run(), ngram, downloads)
        vars(model)["corpus"] = corpus  # where the cached property would keep it
        return model

    def next(self, prompt: str = "", top: int = 10, **sampler: Any) -> Sequence[Candidate]:
        """The `top` likeliest tokens after a prompt, or all of them for 0."""
        _check_top(top)
        model, codec = self.language_model, self.codec
        chain = Chain.of(Sampler.only(sampler), Rules(codec))
        tokens = codec.encode_prompt(prompt).ids.tolist()
        [log_probs] = model.log_probs([model.read(tokens)])
        distribution = chain.apply(log_probs, History(tokens))
        return candidates(log_probs, distribution, codec, top or len(codec.tokens))

    def generate(self, prompt: str = "", **options: Any) -> list[Sample]:
        """Continue a prompt. The options are those of `Sampler` and `Request`."""
        return list(self.stream(prompt, **options))

    def stream(self, prompt: str = "", progress: Progress = silent, **options: Any) -> Iterator[Sample]:
        """Like `generate`, but yields each sample when it is ready."""
        sampler = Sampler.take(options)
        request = Request.take(options)
        refuse_leftovers(options, [*specs(Sampler), *specs(Request)])
        copies = self.corpus.all_copies if request.novel and self.corpus else None
        encoded = self.codec.encode_prompt(prompt)
        return samples(self.language_model, encoded, sampler, request, copies, progress)

    def neighbours(self, token: str, top: int = 10) -> list[Neighbour]:
        """The `top` tokens nearest to this one in a network's embedding, or all of them for 0."""
        _check_top(top)
        model = self.language_model
        if not isinstance(model, Embedded):
            raise UserError(f"{self.name} is not a network, so it has no embedding.", "Name a network.")
        return Neighbourhood(model).nearest(find_token(token, self.codec), top or len(self.codec.tokens))

    def evaluate(
        self,
        *sources: Source | Iterable[Source],
        text: str | None = None,
        reset: bool = False,
        progress: Progress = silent,
        **options: Any,
    ) -> Evaluation:
        """Score files, or a string given as `text`, read as the model's corpus was.

        The options are encoding, column and speaker.
        """
        how_to_open = opening(options)
        if not isinstance(text, str | None):
            raise UserError("text must be one string.", "Join the strings, or name files.")
        if not sources:
            refuse_without_file(how_to_open)
        texts = [] if text is None else [normalise(text)]
        remarks = []
        if sources:
            documents = read_later(
                flattened(sources), how_to_open, self.codec.selection, self.downloads, progress
            )
            texts += documents.texts
            remarks = documents.remarks
        encoded = self.codec.encode(texts, progress)
        seen_share = self.seen_share(encoded)
        result = evaluate(self.language_model, encoded, seen_share, reset=reset, progress=progress)
        return replace(result, remarks=(*remarks, *result.remarks))


def _check_top(top: int) -> None:
    if not isinstance(top, numbers.Integral) or top < 0:
        raise UserError(f"top cannot be {top}.", "Give a whole number, or 0 for all.")
