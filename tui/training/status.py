"""How a run stands, in plain words. It does not import Rich, so scripted commands stay quick."""

from typing import TYPE_CHECKING

from engine.base.formatting import duration, listed_in_full, show_perplexity
from engine.base.messages import N_, Message, _, sentences
from engine.base.notes import Note
from engine.base.setting_names import choice_name, field_name

if TYPE_CHECKING:
    from engine.library.listing import Listing

_UNFINISHED = {
    "training": N_("{name} is training."),
    "paused": N_("{name} is paused."),
    "interrupted": N_("{name} is interrupted."),
    "failed": N_("{name} failed."),
}


def sizes(listing: "Listing") -> Message:
    """Each under the name of its flag, or of a mixture's part."""
    pairs = [f"{field_name(name)} {choice_name(str(value))}" for name, value in listing.run.sizes.items()]
    return listed_in_full(pairs)


def outcome(listing: "Listing", *, with_duration: bool = True) -> list[Note]:
    """How a run that is not training stands: a headline, and then anything more."""
    from engine.evaluation.perplexity import few_tokens_notes
    from engine.library.history import setback

    if listing.problem:
        return [listing.problem]
    ending, warning = listing.run.ended, listing.warning
    if listing.status != "done":
        where = ending.reason if ending and listing.status == "paused" else None
        return [Note(sentences(_(_UNFINISHED[listing.status], name=listing.name), where))]
    finished = _finished(listing, with_duration)
    if warning:  # it belongs in the headline, which may be all that is shown
        notes = [Note(sentences(finished, warning.text), warning.hint)]
    else:
        said = setback(listing), finished, ending.reason if ending else None
        notes = [Note(each) for each in said if each]
    if ending:
        notes += few_tokens_notes(ending.valid_tokens)
    return [*notes, *(note for note in listing.run.notes if note != warning)]


def _finished(listing: "Listing", with_duration: bool) -> Message:
    name, corpus, perplexity = listing.name, listing.corpus, listing.run.valid_perplexity
    if perplexity is None and corpus is None:
        return _("{name} is ready. It was trained elsewhere.", name=name)
    finished = _("{name} finished.", name=name)
    if with_duration and listing.seconds:
        finished = _("{name} finished in {duration}.", name=name, duration=duration(listing.seconds))
    if perplexity is None:
        why = corpus.why_no_perplexity if corpus else None
        return sentences(finished, why.with_flags() if why else None)
    if corpus and corpus.valid_seen and listing.valid_source is None:
        measured = N_("Its perplexity is {perplexity} on {text}, its own training text.")
    else:
        measured = N_("Its perplexity is {perplexity} on {text}.")
    return sentences(finished, _(measured, perplexity=show_perplexity(perplexity), text=listing.valid_text))


def still_training(name: str) -> Message:
    return _(
        "{name} is still training: `nextword watch {name}` follows it, and `nextword stop {name}` pauses it.",
        name=name,
    )
