"""The table of experiments, and the models that an experiment looks at where the user has named none."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from engine.base.messages import N_
from engine.base.progress import Progress, portion
from engine.kinds import is_recurrent
from engine.lab.compare import compare
from engine.lab.conditions import Conditions
from engine.lab.decoding import decoding
from engine.lab.memory import memory
from engine.lab.neurons import neurons
from engine.lab.result import Result
from engine.lab.sparsity import sparsity
from engine.library.listing import Listing, rivals_of
from engine.library.saved import SavedModel
from engine.plots.plot import KIND_LOOKS

_MOST_COMPARED = 6  # models; a table of more is hard to read
_MOST_CURVES = 4  # more knot together


class Experiment(NamedTuple):
    #: A template, to be translated where it is shown.
    question: str
    #: Takes the models, or one model, and then the conditions and a progress callback.
    measure: Callable[..., Result[Any]]
    #: Whether it sets models against each other, rather than looking at one at a time.
    compares: bool
    #: Whether it can look at a model of this kind.
    suits: Callable[[str | None], bool] = lambda kind: True

    def run(
        self, models: Sequence[SavedModel], conditions: Conditions, progress: Progress
    ) -> list[Result[Any]]:
        if self.compares:
            return [self.measure(models, conditions, progress)]
        return [
            self.measure(model, conditions.among(models), portion(progress, index, len(models)))
            for index, model in enumerate(models)
        ]


EXPERIMENTS = {
    "compare": Experiment(N_("Which model predicts unseen text best?"), compare, compares=True),
    "decoding": Experiment(
        N_("Which decoding strategy comes closest to real text?"), decoding, compares=False
    ),
    "sparsity": Experiment(N_("Why do longer n-grams stop helping?"), sparsity, compares=False),
    "memory": Experiment(N_("How far back does each model remember?"), memory, compares=True),
    "units": Experiment(
        N_("What do a recurrent network's neurons keep track of?"),
        neurons,
        compares=False,
        suits=is_recurrent,
    ),
}


def model_to_study(in_use: str, listings: list[Listing], suits: Callable[[str | None], bool]) -> str:
    """The best model that suits the experiment, among those of the same corpus as the one in use."""
    corpus = next((listing.corpus_key for listing in listings if listing.name == in_use), None)
    best = best_of(each for each in listings if corpus and each.corpus_key == corpus and suits(each.kind))
    return best.name if best else in_use


def models_to_compare(in_use: str, listings: list[Listing]) -> list[str]:
    """The model in use, the newest of its corpus, and then the best of that corpus."""
    return _first_rivals(in_use, rivals_of(in_use, listings)[-1:], listings, _MOST_COMPARED)


def models_to_contrast(in_use: str, listings: list[Listing]) -> list[str]:
    """The model in use, and then the best of each other kind: first the n-gram, LSTM, RNN and Transformer."""
    rivals = rivals_of(in_use, listings)
    own_kind = {each.kind for each in listings if each.name == in_use}
    kinds = [kind for kind in KIND_LOOKS if kind not in own_kind]
    bests = (
        best_of(each for each in listings if each.name in rivals and each.kind == kind) for kind in kinds
    )
    others = [best.name for best in bests if best]
    # A poor model's line would flatten the rest. So one kind has several only if there is no other.
    return _first_rivals(
        in_use, others, listings, min(1 + len(others), _MOST_CURVES) if others else _MOST_CURVES
    )


def _first_rivals(in_use: str, preferred: list[str], listings: list[Listing], most: int) -> list[str]:
    rivals = rivals_of(in_use, listings)
    best_first = sorted((listing for listing in listings if listing.name in rivals), key=_by_validation)
    wanted = list(dict.fromkeys([in_use, *preferred, *(each.name for each in best_first)]))[:most]
    return [name for name in rivals if name in wanted]


def best_of(listings: Iterable[Listing]) -> Listing | None:
    return min(listings, key=_by_validation, default=None)


def _by_validation(listing: Listing) -> tuple[bool, float]:
    """Sorts one corpus's models by validation perplexity. One that was validated on another text is last."""
    perplexity = listing.run.valid_perplexity
    return listing.valid_source is not None, math.inf if perplexity is None else perplexity
