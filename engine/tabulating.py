"""The tables that a model's answers show as in a notebook."""

from collections.abc import Sequence

from engine.base.formatting import decimal
from engine.base.tables import Table
from engine.base.visible import label
from engine.decoding.candidates import Candidate
from engine.decoding.samples import Sample
from engine.evaluation.counts import CountedNgram
from engine.evaluation.neighbours import Neighbour

_DIGITS = 4


def of_candidates(candidates: Sequence[Candidate]) -> Table:
    rows = [
        (label(each.token), decimal(each.p, _DIGITS), decimal(each.p_sampled, _DIGITS), each.fate)
        for each in candidates
    ]
    return Table(("token", "p", "p_sampled", "cut"), rows, numeric=("p", "p_sampled"))


def of_samples(samples: Sequence[Sample]) -> Table:
    rows = [(f"{each.log_prob:.2f}", each.mark, (each.lead + each.text).strip()) for each in samples]
    return Table(("log_prob", "mark", "text"), rows, numeric=("log_prob",))


def of_neighbours(neighbours: Sequence[Neighbour]) -> Table:
    rows = [(label(token), f"{similarity:.2f}") for token, similarity in neighbours]
    return Table(("token", "similarity"), rows, numeric=("similarity",))


def of_counts(counts: Sequence[CountedNgram]) -> Table:
    rows = [(" ".join(map(label, each.tokens)), f"{each.count:,}") for each in counts]
    return Table(("tokens", "count"), rows, numeric=("count",))
