"""What the guided lesson finds at each step, in numbers from the user's own text and models."""

import math
from collections.abc import Callable
from typing import NamedTuple

from engine.base.arrays import exp_or_infinity
from engine.base.formatting import SIGNIFICANT, at_least_one_percent, percent, show, show_perplexity
from engine.base.messages import Message, _, in_english, ngettext, sentences
from engine.base.notes import Note
from engine.base.visible import label
from engine.decoding.settings import Sampler
from engine.evaluation.counts import Listed
from engine.kinds import NGRAM, TRANSFORMER, is_recurrent
from engine.lab.experiments import best_of
from engine.lab.memory import ContextNeeded, MemoryConclusion
from engine.lab.neurons import NeuronRow
from engine.lab.sparsity import SparsityConclusion
from engine.lab.tasks.experiment import Race
from engine.library.history import Rewinding, verdict
from engine.library.listing import Listing
from engine.library.retraining import given_settings
from engine.playground.beam_trace import BeamTrace
from engine.playground.game.guessing import GuessingGame
from engine.playground.gradients import GATED, Gradients
from engine.playground.parallel import Schedules
from engine.playground.repetition import ReadTwice
from engine.playground.session import Session
from engine.playground.smoothing import Smoothed
from engine.training.trend import Shape, trend_of

#: Says whether a model is of the sort that a step is about.
Family = Callable[[Listing], bool]

_SAME_PERPLEXITY = 1.02  # two perplexities within this ratio are about the same
_TOKENS_BACK = 10  # at which gradients are compared; even a narrow screen shows so many


class Models(NamedTuple):
    """The models of one text, oldest first."""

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
    return is_recurrent(listing.kind) and not has_little_text(listing)


def has_little_text(listing: Listing) -> bool:
    """As the run of the overfit preset has."""
    return "train_tokens" in given_settings(listing)


def is_transformer(listing: Listing) -> bool:
    return listing.kind == TRANSFORMER and not has_little_text(listing)


def counting(session: Session, listed: Listed) -> Note:
    """The maximum likelihood estimate of the commonest continuation."""
    context = listed.written_beginning
    if not listed.counts:
        return Note(
            _(
                "The text never has “{context}”, so counting alone can say nothing of what comes next.",
                context=context,
            )
        )
    if context:
        occurrences = ngettext(
            "The text has “{context}” {count:,} time.",
            "The text has “{context}” {count:,} times.",
            listed.total,
            context=context,
        )
        variety = ngettext(
            "{count:,} token follows it.", "{count:,} different tokens follow it.", listed.distinct
        )
    else:
        occurrences = ngettext(
            "The text has {count:,} such n-gram.", "The text has {count:,} such n-grams.", listed.total
        )
        variety = ngettext(
            "There is {count:,} distinct one.", "There are {count:,} distinct ones.", listed.distinct
        )
    commonest = listed.counts[0]
    estimate = _(
        "None is commoner than “{tokens}”, and counting gives it {times:,} / {total:,} = {probability}. "
        "Anything unseen would get 0.",
        tokens=" ".join(map(label, commonest.tokens[len(listed.beginning) :])),
        times=commonest.count,
        total=listed.total,
        probability=percent(commonest.count / listed.total),
    )
    return Note(sentences(occurrences, variety, estimate))


def smoothing(session: Session, found: Smoothed) -> Note | None:
    """A seen token's probability by counting and under the model, and an unseen one's."""
    if not found.seen.named:
        return None
    seen = found.seen.named[0]
    facts = {"token": label(seen.token), "counted": percent(seen.counted), "smoothed": percent(seen.smoothed)}
    if seen.smoothed < seen.counted:
        taken = _("Counting gives “{token}” {counted}, and smoothing cuts that to {smoothed}.", **facts)
    else:
        taken = _("Counting gives “{token}” {counted}, and the model gives it {smoothed}.", **facts)
    if not (found.unseen.named and found.unseen.named[0].smoothed):
        return Note(sentences(taken, _("It gives nothing to any token that never came here.")))
    unseen = found.unseen.named[0]
    given = _(
        "“{token}” never came here, yet it now has {smoothed}, and so is possible.",
        token=label(unseen.token),
        smoothed=percent(unseen.smoothed),
    )
    return Note(sentences(taken, given))


def sampling(session: Session, sampler: Sampler) -> Note:
    """Always at the end of the prompt, so that one temperature can be compared with another."""
    cursor = session.tree.cursor
    session.return_to_prompt()
    try:
        listed = session.explorer.candidates_around(0, sampler)
    finally:
        session.tree.cursor = cursor

    if sampler.top_p < 1:
        survivors = ngettext(
            "At temperature {t:g} and top-p {p:g}, {kept:,} of {count:,} token could follow the prompt.",
            "At temperature {t:g} and top-p {p:g}, {kept:,} of {count:,} tokens could follow the prompt.",
            listed.vocabulary_size,
            t=sampler.temperature,
            p=sampler.top_p,
            kept=listed.kept,
        )
    else:
        survivors = ngettext(
            "At temperature {t:g}, {kept:,} of {count:,} token could follow the prompt.",
            "At temperature {t:g}, {kept:,} of {count:,} tokens could follow the prompt.",
            listed.vocabulary_size,
            t=sampler.temperature,
            kept=listed.kept,
        )
    best = max(listed.candidates, key=lambda candidate: candidate.p_sampled)
    effect = _(
        "“{token}” is drawn {sampled} of the time, where the model gave it {probability}. "
        "Higher is wilder; 0 is greedy, and soon loops.",
        token=label(best.token),
        sampled=percent(best.p_sampled),
        probability=percent(best.p),
    )
    return Note(sentences(survivors, effect))


def searching(session: Session, trace: BeamTrace) -> Note:
    """Beam search's text against greedy decoding's."""
    greedy_length, beam_length = len(trace.greedy.tokens), len(trace.by_total.tokens)
    log_ratio = trace.by_total.total - trace.greedy.total
    greedy = ngettext(
        "Greedy generated {count:,} token.", "Greedy generated {count:,} tokens.", greedy_length
    )
    if math.isclose(log_ratio, 0, abs_tol=1e-6):
        return Note(sentences(greedy, _("Here beam search found nothing more probable.")))
    beam = ngettext(
        "In the end, beam search found a text of {count:,} token that is {ratio} times as probable.",
        "In the end, beam search found a text of {count:,} tokens that is {ratio} times as probable.",
        beam_length,
        ratio=show(exp_or_infinity(log_ratio), SIGNIFICANT),
    )
    moral = _("Every token lowers the probability, so the most probable text is short and dull.")
    return Note(sentences(greedy, beam, moral if beam_length <= greedy_length else None))


def guessing(session: Session, game: GuessingGame) -> Note:
    """The game's last page explains the perplexity. This says why a score is not enough."""
    model = game.models[0]
    found = _(
        "You got {yours} right, and {model} {theirs}. But a near miss deserves credit too, so models are "
        "judged by the probability of each true token: perplexity, here {perplexity}.",
        yours=sum(game.hits()),
        model=model,
        theirs=sum(game.hits(model)),
        perplexity=show_perplexity(game.perplexity(model), places=0),
    )
    return Note(found)


class Validation(NamedTuple):
    """A model's validation perplexity, and the text that it was measured on."""

    model: str
    perplexity: float
    text_name: Message


def training(family: Family, *rival_families: Family) -> Callable[[Session, Models], Note | None]:
    """Compares the family's newest model, once one has finished, with each rival family's best."""

    def find(session: Session, models: Models) -> Note | None:
        finished = models.finished(family)
        if not finished:
            return None
        newest = _validation(finished[-1])
        if newest is None:
            return Note(
                _(
                    "{model} is trained, but has no perplexity: this text has too little to test it on.",
                    model=finished[-1].name,
                )
            )
        rivals = filter(None, map(models.best, rival_families))
        return compared(newest, list(filter(None, map(_validation, rivals))))

    return find


def transformer(session: Session, models: Models) -> Note | None:
    """Why it is no surprise, if the Transformer does not come out ahead."""
    found = training(is_transformer, is_recurrent_network)(session, models)
    newest, rival = next(reversed(models.finished(is_transformer)), None), models.best(is_recurrent_network)
    ours, theirs = (each and _validation(each) for each in (newest, rival))
    if not (found and ours and theirs):
        return found
    if ours.perplexity * _SAME_PERPLEXITY < theirs.perplexity:
        return Note(
            sentences(found.text, _("On a small text and a CPU it is more often the other way round."))
        )
    reason = _(
        "That is usual for a small text on a CPU: an LSTM is built to favour recent tokens, "
        "and a Transformer needs far more text to learn even that."
    )
    return Note(sentences(found.text, reason))


def compared(ours: Validation, rivals: list[Validation]) -> Note:
    own = _(
        "{model} has perplexity {perplexity} on {text}.",
        model=ours.model,
        perplexity=show_perplexity(ours.perplexity),
        text=ours.text_name,
    )
    return Note(sentences(own, *(_verdict(ours, rival) for rival in rivals)))


def _verdict(ours: Validation, rival: Validation) -> Message:
    """Perplexities can be compared only on the same text."""
    facts = {"rival": rival.model, "perplexity": show_perplexity(rival.perplexity)}
    if in_english(rival.text_name) != in_english(ours.text_name):
        return _("{rival} has {perplexity}, but on {text}.", text=rival.text_name, **facts)
    lower, higher = sorted([ours.perplexity, rival.perplexity])
    if higher <= _SAME_PERPLEXITY * lower:
        return _("That is about the same as {rival}, at {perplexity}.", **facts)
    if ours.perplexity > rival.perplexity:
        return _("There it is worse than {rival}, at {perplexity}.", **facts)
    return _("There it is better than {rival}, at {perplexity}.", **facts)


def _validation(listing: Listing) -> Validation | None:
    perplexity, text_name = listing.run.valid_perplexity, listing.valid_text
    return Validation(listing.name, perplexity, text_name) if perplexity and text_name else None


def overfitting(session: Session, shown: Rewinding) -> Note | None:
    """Waits for a run on a little text to finish, or for any other that overfits."""
    listing, rows = shown
    trend = trend_of(listing.run.curve)
    overfits = trend is not None and trend.shape is Shape.OVERFITTING
    if listing.status == "training" or not rows or not (overfits or has_little_text(listing)):
        return None
    if not (trend and overfits):
        return Note(sentences(verdict(listing.run), _("This run did not overfit.")))
    [best] = (row for row in rows if row.step == trend.since.step)
    last = rows[-1]
    sign = "≈" if trend.last.valid_share < 1 else ""
    curves = _(
        "Training perplexity falls to {training}, but validation perplexity is lowest at step {step:,}, "
        "and then climbs from {best} to {last}. That is overfitting.",
        training=show_perplexity(last.train_perplexity),
        step=best.step,
        best=sign + show_perplexity(best.valid_perplexity),
        last=sign + show_perplexity(last.valid_perplexity),
    )
    recited = _("By the end it recites the text.") if last.is_memorised else None
    return Note(sentences(curves, recited))


def sparsity(session: Session, found: SparsityConclusion) -> Note:
    unseen = _(
        "{bigrams:.0%} of the bigrams in new text were never seen, and {ngrams:.0%} of the {order}-grams.",
        bigrams=found.unseen_bigrams and at_least_one_percent(found.unseen_bigrams),
        ngrams=found.unseen_at_top,
        order=found.top_order,
    )
    if found.enough_order == found.top_order:
        gain = _("This text still gains at order {order}.", order=found.top_order)
    else:
        gain = _("Counting gains next to nothing past order {order}.", order=found.enough_order)
    copied = _(
        "At order {order}, with no smoothing, {share:.0%} of what it generates is copied.",
        order=found.top_order,
        share=found.copied_at_top,
    )
    return Note(sentences(unseen, gain, copied))


def forgetting(session: Session, found: MemoryConclusion) -> Note:
    """The n-gram model of the highest order and the best recurrent network, of those that the lab tested."""
    listings = [session.workspace.listing(each.model) for each in found.findings]
    orders = {each.name: each.run.sizes["order"] for each in listings if "order" in each.run.sizes}
    of_ngram = None
    if ngram := max(orders, key=orders.__getitem__, default=None):
        of_ngram = ngettext(
            "{model} can see only the last {count:,} token.",
            "{model} can see only the last {count:,} tokens.",
            orders[ngram] - 1,
            model=ngram,
        )
    networks = {each.model: each for each in found.findings if each.gradient}
    if best := best_of(each for each in listings if each.name in networks and is_recurrent(each.kind)):
        is_list = best.scheme is not None and not best.scheme.is_running_text
        afresh = _("This text is a list, so it begins each item afresh.")
        return Note(sentences(of_ngram, _context_used(networks[best.name]), afresh if is_list else None))
    return Note(sentences(of_ngram, _("No recurrent network was among the models tested.")))


def _context_used(network: ContextNeeded) -> Message:
    model, tokens = network.model, network.tokens or 0
    if network.is_most_tried:
        return ngettext(
            "{model} may use the {count:,} token tried.",
            "{model} may use all {count:,} tokens tried.",
            tokens,
            model=model,
        )
    if 0 < network.too_few < tokens:
        return _(
            "{model} gains a little from beyond {few:,} tokens back, but hardly any beyond {count:,}.",
            model=model,
            few=network.too_few,
            count=tokens,
        )
    return ngettext(
        "{model} uses at most {count:,} token.", "{model} uses at most {count:,} tokens.", tokens, model=model
    )


def vanishing(session: Session, found: Gradients) -> Note | None:
    """Elman's network and a gated one, at a distance that even a narrow screen shows."""
    gated = next((each for each in found.fadings if each.network.kind in GATED and each.factors), None)
    elman = found.rival_of(gated) if gated else None
    if not (gated and elman):
        return None
    back = min(found.target, _TOKENS_BACK)
    if not elman.share_at(back) < gated.share_at(back) < 1:
        return Note(found.headline(gated, back))
    reason = _(
        "The bars shrink to the left, as each step back multiplies the gradient by under 1. "
        "The LSTM's gates slow that, but do not stop it. So what lies far back is hard to learn."
    )
    return Note(reason)


def tracking(session: Session, row: NeuronRow) -> Note:
    """How well the best neuron tracks a feature of the text."""
    facts = {"neuron": row.unit, "feature": row.about, "score": row.score, "untrained": row.untrained}
    if row.found:
        text = _(
            "Nobody asked it to, yet neuron {neuron} has learned to track “{feature}”. "
            "It scores {score:.2f} out of 1, where an untrained network's best has {untrained:.2f}.",
            **facts,
        )
    else:
        text = _(
            "No neuron has clearly learned to track “{feature}”. The best, neuron {neuron}, "
            "scores {score:.2f} out of 1, where an untrained network's best has {untrained:.2f}.",
            **facts,
        )
    return Note(text)


def copying(session: Session, race: Race) -> Note | None:
    if not race.is_over:
        return None
    scores = _(
        "The Transformer gets {transformer:.0%} right, the LSTM {lstm:.0%} and the n-gram {ngram:.0%}.",
        **{kind: race.accuracy_of(kind) for kind in ("transformer", "lstm", "ngram")},
    )
    reason = _(
        "The LSTM must squeeze the whole string into one hidden state. "
        "Attention looks straight back at the letter that it needs, however far away."
    )
    return Note(sentences(scores, reason if race.is_won_by_transformer else None))


def repeating(session: Session, found: ReadTwice) -> Note | None:
    if not (reader := found.pretrained):
        return None
    learned = _("Nobody set it that task: from a great deal of text, its attention learned to copy.")
    others = [each for each in found.readers if not (each.is_pretrained or each.problem)]
    unlike = _("Your small models did not.") if others and not any(each.copies for each in others) else None
    return Note(sentences(found.headline, *([learned, unlike] if reader.copies else [])))


def in_parallel(session: Session, schedules: Schedules) -> Note | None:
    if not schedules.on_gpu:
        return None
    moral = _(
        "So a Transformer can be trained on billions of words, far more than an LSTM in the same time. "
        "That is why it won: attention reaches any token directly, and it trains in parallel. "
        "A small text on a CPU needs neither."
    )
    return Note(moral)
