"""How a corpus was read, and what came of it. It is saved with each model."""

from dataclasses import dataclass, field

from engine.base.messages import Message, _, ngettext, sentences
from engine.base.notes import Note
from engine.base.records import Amount, Count, Share
from engine.corpus.files.sources import text_name
from engine.corpus.formats.readers import PLAIN
from engine.corpus.reading import Reading, Scheme
from engine.corpus.tally import BeforeAndAfter, cut_notes, example_notes, skipped_notes, taken_and_left_notes


@dataclass(frozen=True)
class Summary:
    name: Message
    sources: list[str]
    valid_source: str | None
    reading: Reading
    scheme: Scheme
    read_at: Amount
    encoding: str
    files: Count
    size: Count
    #: Why each file that was passed over was.
    skipped: list[Message]
    #: What was cut from the text, such as a licence or timestamps.
    cuts: list[Message]
    #: The number of sequences.
    units: Count
    tokens: Count
    vocabulary: Count
    train_tokens: Count
    valid_tokens: Count
    test_tokens: Count
    #: Whether the text given for validation is mostly training text.
    valid_seen: bool
    #: The out-of-vocabulary rate of the validation and test sets together.
    unknown_share: Share | None
    #: A hash of the tokens alone.
    fingerprint: str
    #: Equal for two corpora with the same tokens in the same three sets.
    split_fingerprint: str
    preview: list[str]
    #: The tokens that repeat earlier ones. None if the split took no account of repeats.
    repeated_tokens: Count | None = None
    #: Those of them that are not trained on, because they repeat held-out text.
    set_aside_tokens: Count = 0
    #: Whether the validation text is mostly of words that training never saw.
    valid_unknown: bool = False
    #: Where the files could not be read as they stand.
    damage: list[Message] = field(default_factory=list)
    format: str = PLAIN
    #: Of files that hold more than their text: what was read, by whom it is, and what was not read.
    taken: list[Message] = field(default_factory=list)
    speakers: list[str] = field(default_factory=list)
    left: list[Message] = field(default_factory=list)
    #: Whether `joint_corpus.py` has fitted it to a model that has seen other texts too.
    is_joined: bool = False
    #: The tokens that are then not held out, because those texts have them.
    seen_before_tokens: Count = 0
    #: One line before and after its annotation was cut.
    example: BeforeAndAfter | None = None

    @property
    def saved_as(self) -> str:
        """Such as "utf-8", "csv, cp1252" or "pdf"."""
        names = [] if self.format == PLAIN else [self.format]
        return ", ".join(filter(None, [*names, self.encoding]))

    @property
    def valid_text(self) -> Message:
        """What the validation perplexity is measured on."""
        if self.valid_source is None:
            # Scripts read the English, as `valid_text`.
            return _("the validation part of {corpus}", corpus=self.name)
        return text_name(self.valid_source)

    @property
    def may_hold_out_repeats(self) -> bool:
        """Whether it was split as format 1 was, with no account taken of repeats."""
        return self.repeated_tokens is None and self.valid_source is None

    @property
    def why_no_perplexity(self) -> Note | None:
        """Why a model of this corpus has no validation perplexity, if it has none."""
        if self.valid_unknown:
            reason = _(
                "Most words of {text} are unknown to training, so there is no validation perplexity: "
                "it would rest on the few that are known. Characters may suit this text better.",
                text=self.valid_text,
            )
        elif self.valid_tokens:
            return None
        elif self.seen_before_tokens:
            reason = _(
                "There is no validation perplexity, since a model that this one is made from has seen "
                "what would be held out."
            )
        elif self.repeated_tokens:
            reason = _(
                "The text, apart from its repeats, is too small to hold any out, "
                "so it has no validation perplexity."
            )
        else:
            reason = _("The text is too small to hold any out, so it has no validation perplexity.")
        return Note(reason)

    @property
    def remarks(self) -> list[Note]:
        """What the user should know about the reading, beyond its counts, the most pressing first."""
        return [*self.main_notes, *self.example_notes, *self.skipped_notes]

    @property
    def main_notes(self) -> list[Note]:
        notes = [*map(Note, self.damage), *taken_and_left_notes(self.taken, self.speakers, self.left)]
        if self.repeated_tokens:
            notes.append(self._repeats_note(self.repeated_tokens))
        if self.seen_before_tokens and self.valid_tokens:
            seen_before = ngettext(
                "{count:,} token is not held out: a model that this one is made from has seen it.",
                "{count:,} tokens are not held out: a model that this one is made from has seen them.",
                self.seen_before_tokens,
            )
            notes.append(Note(seen_before))
        if self.why_no_perplexity:
            notes.append(self.why_no_perplexity)
        if self.valid_seen:
            notes.append(validation_seen_note())
        return [*notes, *cut_notes(self.cuts)]

    @property
    def example_notes(self) -> list[Note]:
        return example_notes(self.example)

    @property
    def skipped_notes(self) -> list[Note]:
        return skipped_notes(self.skipped)

    def _repeats_note(self, repeated_tokens: int) -> Note:
        share = repeated_tokens / max(self.tokens, 1)
        how_much = ngettext(
            "{percent} of the text is repeated ({count:,} token).",
            "{percent} of the text is repeated ({count:,} tokens).",
            repeated_tokens,
            percent=format(share, ".0%" if share >= 0.01 else ".2%"),
        )
        if self.set_aside_tokens:
            use = ngettext(
                "Repeats are trained on, except {count:,} token that repeats held-out text.",
                "Repeats are trained on, except {count:,} tokens that repeat held-out text.",
                self.set_aside_tokens,
            )
        else:
            use = _("Repeats are trained on, and never held out.")
        return Note(sentences(how_much, use))


def validation_seen_note() -> Note:
    return Note(_("The model is trained on its validation text, so its scores flatter it."))
