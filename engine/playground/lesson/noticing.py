"""Works out each step's finding from what the user has just been shown."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from engine.base.notes import Note
from engine.base.visible import label
from engine.decoding.settings import Sampler
from engine.evaluation.counts import Listed
from engine.kinds import NGRAM, TRANSFORMER, is_recurrent
from engine.lab.neurons import NeuronRow
from engine.lab.subjects import best_of
from engine.lab.verdicts import MemoryFindings, SparsityGrows
from engine.library.listing import Listing
from engine.playground.beam_trace import BeamTrace
from engine.playground.lesson import findings
from engine.playground.session import Session
from engine.playground.why import Why

Family = Callable[[Listing], bool]


class Models(NamedTuple):
    """Those of one text, oldest first."""

    listings: list[Listing]

    def finished(self, family: Family) -> list[Listing]:
        return [listing for listing in self.listings if listing.status == "done" and family(listing)]

    def best(self, family: Family) -> Listing | None:
        return best_of(self.finished(family))


def is_add_one(listing: Listing) -> bool:
    return listing.kind == NGRAM and listing.run.sizes.get("smoothing") == "add"


def is_other_ngram(listing: Listing) -> bool:
    return listing.kind == NGRAM and not is_add_one(listing)


def is_recurrent_network(listing: Listing) -> bool:
    return is_recurrent(listing.kind)


def is_transformer(listing: Listing) -> bool:
    return listing.kind == TRANSFORMER


def counting(session: Session, listed: Listed) -> Note:
    beginning = listed.written_beginning
    if not listed.counts:
        return findings.NeverCounted(beginning)
    commonest = listed.counts[0]
    way_on = " ".join(map(label, commonest.tokens[len(listed.beginning) :]))
    return findings.Counted(beginning, listed.total, listed.distinct, way_on, commonest.count)


def smoothing(session: Session, why: Why) -> Note:
    model, counts = session.model, session.model.ngram_counts
    context = [model.codec.end, *session.explorer.context()]
    listed = counts.listed(counts.longest_seen(model.usual_order, context), context, top=0)
    times_next = {each.ids[-1]: each.count for each in listed.counts}
    p = np.exp(session.explorer.log_probs())
    unseen = np.delete(p, list(times_next))
    return findings.Smoothed(
        model.name,
        listed.written_beginning,
        label(why.candidate.token),
        by_counting=times_next.get(why.candidate.id, 0) / max(listed.total, 1),
        by_model=why.candidate.p,
        unseen_tokens=len(unseen),
        unseen_share=float(unseen.sum()),
    )


def sampling(session: Session, sampler: Sampler) -> Note:
    """Always at the end of the prompt, so that one temperature can be set against another."""
    cursor = session.tree.cursor
    session.return_to_prompt()
    try:
        listed = session.explorer.candidates_around(0, sampler)
    finally:
        session.tree.cursor = cursor
    likeliest = max(listed.candidates, key=lambda candidate: candidate.p_sampled)
    return findings.Sampled(
        sampler, label(likeliest.token), likeliest.p, likeliest.p_sampled, listed.kept, listed.vocabulary_size
    )


def searching(session: Session, trace: BeamTrace) -> Note:
    greedy, beam = trace.greedy, trace.plain
    return findings.Searched(len(greedy.tokens), len(beam.tokens), gain=beam.total - greedy.total)


def training(family: Family, *rival_families: Family) -> Callable[[Session, Models], Note | None]:
    """It finds nothing until a model of the family has finished."""

    def measure(session: Session, models: Models) -> Note | None:
        finished = models.finished(family)
        if not finished:
            return None
        newest = _validated(finished[-1])
        if newest is None:
            return findings.Unmeasured(finished[-1].name)
        rivals = filter(None, map(models.best, rival_families))
        return findings.Measured(newest, tuple(filter(None, map(_validated, rivals))))

    return measure


def _validated(listing: Listing) -> findings.Validated | None:
    perplexity, text_name = listing.run.valid_perplexity, listing.valid_text
    return findings.Validated(listing.name, perplexity, text_name) if perplexity and text_name else None


def sparsity(session: Session, found: SparsityGrows) -> Note:
    return findings.Starved(found)


def forgetting(session: Session, found: MemoryFindings) -> Note:
    listings = [session.workspace.listing(each.model) for each in found.findings]
    orders = {each.name: each.run.sizes["order"] for each in listings if "order" in each.run.sizes}
    ngram = max(orders, key=orders.__getitem__, default=None)
    networks = [each for each in found.findings if each.gradient]
    return findings.Forgot(ngram, orders[ngram] if ngram else 0, networks[-1] if networks else None)


def tracking(session: Session, row: NeuronRow) -> Note:
    return findings.Tracked(row.tracker)
