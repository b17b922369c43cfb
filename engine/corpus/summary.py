"""How a corpus was read, and what came of it. It is saved with each model."""

from dataclasses import dataclass, field
from pathlib import Path

from engine.base.notes import Note
from engine.base.records import Amount, Count, Share
from engine.corpus.formats.recognising import PLAIN
from engine.corpus.reading import Reading, Scheme
from engine.corpus.remarks import (
    AllSeenBefore,
    Example,
    LeftOut,
    Repeats,
    SeenBefore,
    Skipped,
    Taken,
    TooSmallToHoldOut,
    Trimmed,
    ValidationSeen,
    ValidationUnknown,
)


@dataclass(frozen=True)
class Summary:
    name: str
    sources: list[str]
    valid_source: str | None
    reading: Reading
    scheme: Scheme
    read_at: Amount
    encoding: str
    files: Count
    size: Count
    skipped: list[str]
    cuts: list[str]
    units: Count
    tokens: Count
    vocabulary: Count
    train_tokens: Count
    valid_tokens: Count
    test_tokens: Count
    #: Whether the text given for validation is mostly training text.
    valid_seen: bool
    #: The share of held-out tokens that training never saw.
    unknown_share: Share | None
    #: A hash of the tokens alone.
    fingerprint: str
    #: Equal for two corpora with the same tokens in the same three parts.
    split_fingerprint: str
    preview: list[str]
    #: The tokens that repeat earlier ones. None if the split took no account of repeats.
    repeated_tokens: Count | None = None
    #: Those of them that are not trained on, because they repeat held-out text.
    set_aside_tokens: Count = 0
    #: Whether the validation text is mostly of words that training never saw.
    valid_unknown: bool = False
    #: Where the files could not be read as they stand.
    damage: list[str] = field(default_factory=list)
    format: str = PLAIN
    #: Of files that hold more than their text: what was read, by whom it is, and what was not read.
    taken: list[str] = field(default_factory=list)
    speakers: list[str] = field(default_factory=list)
    left: list[str] = field(default_factory=list)
    #: Whether `joining.py` has fitted it to a model that has seen other texts too.
    is_joined: bool = False
    #: The tokens that are then not held out, because those texts have them.
    seen_before_tokens: Count = 0
    #: One line before and after its annotation was cut.
    example: tuple[str, str] | None = None

    @property
    def saved_as(self) -> str:
        """Such as "utf-8", "csv, cp1252" or "pdf"."""
        names = [] if self.format == PLAIN else [self.format]
        return ", ".join(filter(None, [*names, self.encoding]))

    @property
    def valid_text(self) -> str:
        """What a validation figure is measured on."""
        if self.valid_source is None:
            return f"the validation part of {self.name}"
        return text_name(self.valid_source)

    @property
    def may_hold_out_repeats(self) -> bool:
        """Whether it was split as format 1 was, with no account taken of repeats."""
        return self.repeated_tokens is None and self.valid_source is None

    @property
    def why_no_figure(self) -> Note | None:
        """Why a model of this corpus has no held-out figure, if it has none."""
        if self.valid_unknown:
            return ValidationUnknown(self.valid_text)
        if not self.valid_tokens and self.seen_before_tokens:
            return AllSeenBefore()
        if not self.valid_tokens:
            return TooSmallToHoldOut(has_repeats=bool(self.repeated_tokens))
        return None

    @property
    def remarks(self) -> list[Note]:
        """What the user should know about the reading, beyond its counts, the most pressing first."""
        remarks: list[Note] = [Note(sentence) for sentence in self.damage]
        remarks += Taken.if_any(self.taken, self.speakers)
        remarks += LeftOut.if_any(self.left)
        if self.repeated_tokens:
            remarks.append(Repeats(self.repeated_tokens, self.set_aside_tokens, self.tokens))
        if self.seen_before_tokens and self.valid_tokens:
            remarks.append(SeenBefore(self.seen_before_tokens))
        if self.why_no_figure:
            remarks.append(self.why_no_figure)
        if self.valid_seen:
            remarks.append(ValidationSeen())
        remarks += [Trimmed(what) for what in self.cuts]
        remarks += Example.if_any(self.example)
        remarks += [Skipped(reason) for reason in self.skipped]
        return remarks


def text_name(address: str) -> str:
    """What to call the text at an address, in a sentence."""
    return "standard input" if address == "-" else Path(address).name
