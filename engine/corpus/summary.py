"""How a corpus was read, and what came of it. It is saved with each model."""

from dataclasses import dataclass, field
from pathlib import Path

from engine.corpus.reading import Reading, Scheme
from engine.records import Amount, Count, Share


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
    def no_figure(self) -> str:
        """Why a model of this corpus has no held-out figure, if it has none."""
        if self.valid_unknown:
            return (
                f"Most words of {self.valid_text} are unknown to training, so there is no held-out figure: "
                "it would rest on the few that are known. Characters may suit this text better."
            )
        if self.valid_tokens:
            return ""
        apart = ", apart from its repeats," if self.repeated_tokens else ""
        return f"The text{apart} is too small to hold any out, so it has no held-out figure."

    @property
    def repeats(self) -> str:
        """How much of the text is repeated, and what became of it."""
        if not self.repeated_tokens:
            return ""
        share = self.repeated_tokens / max(self.tokens, 1)
        percent = f"{share:.0%}" if share >= 0.01 else f"{share:.2%}"
        sentence = f"{percent} of the text is repeated ({self.repeated_tokens:,} tokens)."
        sentence += " Repeats are trained on"
        if self.set_aside_tokens:
            return f"{sentence}, except {self.set_aside_tokens:,} tokens that repeat held-out text."
        return f"{sentence}, and never held out."

    @property
    def remarks(self) -> list[str]:
        """What the user should know about the reading, beyond its counts, the most pressing first."""
        remarks = [*self.damage, self.repeats, self.no_figure]
        if self.valid_seen:
            remarks.append("The model is trained on its validation text, so its figures flatter it.")
        remarks += [f"Cut: {cut}." for cut in self.cuts]
        remarks += [f"Skipped: {reason}" for reason in self.skipped]
        return list(filter(None, remarks))


def text_name(address: str) -> str:
    """What to call the text at an address, in a sentence."""
    return "standard input" if address == "-" else Path(address).name
