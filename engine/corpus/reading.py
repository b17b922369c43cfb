"""How a text is to be read: the `Reading` that the user asks for, and the `Scheme` that it resolves to.

A *sequence* is the stretch of text that an end token closes. The setting that chooses it is called `unit`.
"""

import math
import re
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from engine.base.errors import UserError
from engine.base.limits import MAX_SUBWORDS, MIN_SUBWORDS
from engine.base.messages import N_, Message, _, ngettext
from engine.base.settings import Settings, refuse_leftovers, setting, specs
from engine.corpus import languages
from engine.corpus.languages import UNSPACED_ALPHABETS, is_unspaced

#: A model reads every text by the edition of the rules that it was made under. In the first, every
#: file that is text at all is plain English text, and `word` tokens hold no spacing.
#: Annotation is known from the third on.
FIRST_EDITION, THIRD_EDITION = 1, 3
EDITION = THIRD_EDITION
_MOST_REPEATS = 100_000


@dataclass(frozen=True)
class Reading(Settings):
    """The user's settings. What is left as None is chosen from the text."""

    tokens: str | None = setting(
        None,
        N_(
            "What the model predicts: words and punctuation, characters, what spaces separate, subwords, "
            "or Chinese words as jieba cuts them."
        ),
        choices=("word", "char", "space", "subword", "jieba"),
    )
    unit: str | None = setting(
        None,
        N_("The sequence that an end token closes. None is one stream; a record is a row or a message."),
        choices=("sentence", "line", "paragraph", "none", "record"),
    )
    encoding: str | None = setting(None, N_("The files' encoding, such as utf-8, cp1252 or gbk."))
    lowercase: bool = setting(False, N_("Read every letter as lower case."))
    raw: bool = setting(
        False, N_("Read the file as plain text, and cut nothing: keep tags, dates and licences.")
    )
    pieces: int | None = setting(
        None,
        N_("How many subword tokens to learn. The more there are, the longer they get."),
        low=MIN_SUBWORDS,
        high=MAX_SUBWORDS,
        only_with=("tokens", "subword"),
    )
    column: str | None = setting(
        None, N_("In a table or JSON, the column that holds the text: a name or a number.")
    )
    speaker: str | None = setting(None, N_("In a chat, keep only this person's messages."))
    language: str | None = setting(
        None, N_("The language by which sentences are split, such as en, de or ru.")
    )
    strip: tuple[str, ...] = setting((), N_("Remove each match of this regular expression from the text."))

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.language is not None:
            languages.code_of(self.language)
        for expression in self.strip:
            strip_pattern(expression)
        if self.pieces is not None and self.tokens not in (None, "subword"):
            raise UserError(
                # Translators: `kind` and "pieces" are what the user types, as in --tokens char --pieces 500.
                _("{kind} tokens have no subword vocabulary, whose size is set by pieces.", kind=self.tokens),
                _("Choose subword tokens, or leave pieces out."),
            )
        if self.raw and (self.column is not None or self.speaker is not None):
            raise UserError(_("Raw text has no columns and no speakers."), _("Give one or the other."))
        if self.pieces is not None:
            object.__setattr__(self, "tokens", "subword")

    @property
    def selection(self) -> "Selection":
        return Selection(self.raw, self.column, self.speaker)


def strip_pattern(expression: str) -> Any:
    """An expression for `strip`, compiled so that ^ and $ match at each line."""
    import regex  # unlike `re`, it can be given a time limit

    # The library spells out each counted repeat in memory.
    of_groups = math.prod(max(float(count), 1) for count in re.findall(r"\)\s*\{(\d+)", expression))
    of_characters = max(map(float, re.findall(r"[^)]\{(\d+)", expression)), default=1)
    hint = _(r"To match a bracket, a dot or a star itself, put a backslash before it, as in \[.")
    if of_groups * max(of_characters, 1) > _MOST_REPEATS:
        cause = _(
            "{expression} is not a regular expression that can be stripped: "
            "it counts more than {limit:,} repeats.",
            expression=expression,
            limit=_MOST_REPEATS,
        )
        raise UserError(cause, hint)
    try:
        return regex.compile(expression, regex.MULTILINE)
    except (regex.error, ValueError, RecursionError) as error:
        cause = _(
            "{expression} is not a regular expression that can be stripped: {error}.",
            expression=expression,
            error=str(error),
        )
        raise UserError(cause, hint) from None


#: The settings that say how to open a file, which go with any text that is given to a model.
OPENING = ("encoding", "column", "speaker")
OPENING_SPECS = [specs(Reading)[name] for name in OPENING]


def opening(options: dict[str, Any]) -> Reading:
    """A reading from keyword options, which may only be those of `OPENING`."""
    refuse_leftovers({name: value for name, value in options.items() if name not in OPENING}, OPENING)
    return Reading(**options)


@dataclass(frozen=True)
class Selection:
    """What to take from a file."""

    #: Every file that is text at all is taken as it stands, whatever its format.
    plain: bool = False
    column: str | None = None
    speaker: str | None = None
    #: Whether a file must have that column or speaker. One chosen for another text need not be there.
    insists: bool = True
    edition: int = EDITION

    @property
    def knows_annotation(self) -> bool:
        """Such as the headers of a chat or a mail, the tags of XML or CoNLL, and the lists in a record."""
        return self.edition >= THIRD_EDITION


#: Each layout that a text can have, with the kinds of token and of sequence that suit it.
LAYOUTS = {
    "prose": ("word", "sentence"),
    "play": ("word", "paragraph"),
    "verse": ("word", "paragraph"),
    "poems": ("char", "paragraph"),
    "recipes": ("word", "paragraph"),
    "tunes": ("char", "paragraph"),
    "list": ("char", "line"),
    "lines": ("word", "line"),
    "code": ("char", "none"),
    "tokenised": ("space", "line"),
}
_END_TOKEN_TEXT = {"sentence": " ", "line": "\n", "paragraph": "\n\n", "record": "\n", "none": "\n"}
_TOKEN_LABELS = {
    "word": N_("words"),
    "char": N_("characters"),
    "space": N_("space-separated tokens"),
    "subword": N_("subword tokens"),
    "pretrained": N_("subword tokens"),
    "jieba": N_("words by jieba"),
    "ideograph": N_("ideographs"),  # what `word` tokens are in Chinese and Japanese
}
_SEQUENCE_LABELS = {
    "sentence": N_("sentences"),
    "line": N_("lines"),
    "paragraph": N_("paragraphs"),
    "record": N_("records"),
    "none": N_("sequences"),
}


class Segmentation(NamedTuple):
    """How a text is cut up. Vocabularies that agree on it find the same tokens, unless those are subwords."""

    tokens: str
    unit: str
    lowercase: bool = False

    @property
    def label(self) -> Message:
        """Such as "words in sentences"."""
        if self.tokens == "pretrained":
            return self.tokens_label
        if self.unit == "none":
            label = _("{tokens} in one stream", tokens=self.tokens_label)
        else:
            # Translators: how a text is cut up, such as "words in sentences" or "characters in lines".
            label = _("{tokens} in {sequences}", tokens=self.tokens_label, sequences=self.sequences_label)
        return _("{segmentation}, lower case", segmentation=label) if self.lowercase else label

    @property
    def tokens_label(self) -> Message:
        return _(_TOKEN_LABELS[self.tokens])

    @property
    def sequences_label(self) -> Message:
        return _(_SEQUENCE_LABELS[self.unit])

    def counted_sequences(self, count: int) -> Message:
        """Such as "3 sentences"."""
        match self.unit:
            case "sentence":
                return ngettext("{count:,} sentence", "{count:,} sentences", count)
            case "line":
                return ngettext("{count:,} line", "{count:,} lines", count)
            case "paragraph":
                return ngettext("{count:,} paragraph", "{count:,} paragraphs", count)
            case "record":
                return ngettext("{count:,} record", "{count:,} records", count)
        return ngettext("{count:,} sequence", "{count:,} sequences", count)

    def __str__(self) -> str:
        return self.label


@dataclass(frozen=True)
class Scheme:
    """A reading with nothing left open. A model reads every later text by its scheme.

    The defaults are those of a scheme that was stored before it had these fields.
    """

    tokens: str
    unit: str
    layout: str
    lowercase: bool = False
    raw: bool = False
    language: str = languages.ENGLISH
    column: str | None = None
    speaker: str | None = None
    edition: int = FIRST_EDITION
    strip: tuple[str, ...] = ()
    #: The kinds of annotation that its corpus had, which a later text may be too short to show.
    annotation: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        """Refuses what a reading would."""
        Reading(self.tokens, self.unit, language=self.language, strip=self.strip)

    @classmethod
    def resolve(cls, reading: Reading, layout: str, language: str, *, in_records: bool) -> "Scheme":
        tokens, unit = LAYOUTS["tokenised" if reading.tokens == "space" else layout]
        if in_records:
            unit = "record"
        return cls(
            tokens=reading.tokens or tokens,
            unit=reading.unit or unit,
            layout=layout,
            lowercase=reading.lowercase,
            raw=reading.raw,
            language=language,
            column=reading.column,
            speaker=reading.speaker,
            edition=EDITION,
            strip=reading.strip,
        )

    @property
    def selection(self) -> Selection:
        """What to take from a later text."""
        plain = self.raw or self.edition == FIRST_EDITION
        return Selection(plain, self.column, self.speaker, insists=False, edition=self.edition)

    def anonymous(self) -> "Scheme":
        """For a model that is shared: with no speaker, column or `strip`, which may hold a person's name."""
        return replace(self, column=None, speaker=None, strip=())

    @property
    def is_running_text(self) -> bool:
        """Whether it is running text, where one sequence leads on to the next. Records and lists are not."""
        if self.unit == "record":
            return False
        if self.unit == "paragraph":
            return self.layout not in ("recipes", "tunes", "poems")
        return not (self.unit == "line" and self.layout in ("list", "lines"))

    @property
    def tokens_per_word(self) -> int:
        if self.tokens == "char":
            return 5
        if self.tokens == "subword":
            return 2
        if self.tokens == "word" and self.language in UNSPACED_ALPHABETS:  # each letter is a token
            return 3
        return 1

    @property
    def segmentation(self) -> Segmentation:
        return Segmentation(self.tokens, self.unit, self.lowercase)

    def has_tokens_of(self, other: "Scheme") -> bool:
        """Whether the two find the same kind of token, whatever their sequences."""
        return self.tokens == other.tokens and self.lowercase == other.lowercase

    def in_case(self, text: str) -> str:
        """The text in the letter case in which it is read."""
        if not self.lowercase:
            return text
        if self.edition == FIRST_EDITION:
            return text.lower()
        return languages.lower(text, self.language)

    def end_token_text(self, last_character: str) -> str:
        """What the end token is written as."""
        # Chinese shares its closing quotation marks with English.
        ends_quotation = (
            last_character in ("”", "’") and self.language == "zh" and self.edition >= THIRD_EDITION
        )
        if self.unit == "sentence" and (is_unspaced(last_character) or ends_quotation):
            return ""
        return _END_TOKEN_TEXT[self.unit]

    @property
    def label(self) -> Message:
        if self.tokens == "word" and self.language in ("zh", "ja"):
            return self.segmentation._replace(tokens="ideograph").label
        return self.segmentation.label

    def __str__(self) -> str:
        return self.label
