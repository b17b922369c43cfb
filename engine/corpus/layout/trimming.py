"""Takes out of a text what is not the text: a licence, annotation, markers, and what the user strips."""

import html
import re
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from engine.base.errors import UserError
from engine.base.messages import _, ngettext
from engine.corpus.layout import annotation, gutenberg
from engine.corpus.layout.measures import NEARLY_ALL
from engine.corpus.plain_text import BREAK, normalise
from engine.corpus.reading import FIRST_EDITION, Scheme, strip_pattern
from engine.corpus.tally import BeforeAndAfter, Category, Item

# The markers that textbooks and training scripts put around each sequence, such as <s> and </s>.
_START = r"<s>|<S>|<bos>|<BOS>|<sos>|<SOS>|<\|startoftext\|>|<\|begin_of_text\|>"
_END = r"</s>|</S>|<eos>|<EOS>|<\|endoftext\|>|<\|end_of_text\|>"
_MARKER = re.compile(f"{_START}|{_END}")
_AT_LINE_START = re.compile(rf"^[^\S\n]*(?:(?:{_START}|<\|endoftext\|>)[^\S\n]*)+", re.MULTILINE)
_AT_LINE_END = re.compile(rf"(?:(?:{_END})[^\S\n]*){{1,32}}$", re.MULTILINE)
_BETWEEN_SEQUENCES = re.compile(rf"(?:{_END})[^\S\n]*(?:{_START})")
_ALONE = re.compile(rf"^[^\S\n]*(?:{_END})[^\S\n]*$", re.MULTILINE)
_FILLED_LINE = re.compile(r"\S.*")


_ENTITY = re.compile(r"&(?:[a-zA-Z]{2,8}|#\d{2,7}|#[xX][0-9a-fA-F]{2,6});")
_AS_WRITTEN = ("code", "tokenised")  # layouts in which an entity is meant as it stands
#: The time limit for one of the user's expressions.
STRIP_SECONDS, _STRIP_SECONDS_PER_CHARACTER = 5, 1e-6
_LINES_FOR_AN_EXAMPLE = 10  # the first may have nothing left


@dataclass
class Trimming:
    """A text, and an account of what has been cut from it so far."""

    text: str
    cuts: list[Item] = field(default_factory=list)
    example: BeforeAndAfter | None = None
    #: The kinds of annotation that it had, and the layout that they showed, if any.
    annotation: list[str] = field(default_factory=list)
    layout: str | None = None
    #: The user's expressions that matched something.
    matched: set[str] = field(default_factory=set)

    def cut(
        self, strip: Sequence[str] = (), *, raw: bool = False, known: Collection[str] | None = ()
    ) -> Self:
        """`known` has the kinds of annotation to expect, or is None if none is looked for."""
        if not raw:
            self.text, cuts = gutenberg.cut(self.text)
            self.cuts += cuts
        for expression in strip:
            self._strip(expression)
        if raw or known is None:
            return self
        for rule, pattern, layout in annotation.find(self.text, known):
            self._cut(pattern.sub, rule.replacement, rule.category)
            self.annotation.append(rule.category.id)
            self.layout = self.layout or layout
        return self

    def cut_markers(self, *, raw: bool) -> Self:
        if not raw and (within := _cut_at_markers(self.text)) is not None:
            self.text = within
            self.cuts.append(_("the markers around each unit"))
        return self

    def unescape(self, scheme: Scheme) -> Self:
        """& for &amp; and so on, where that is how the text was saved and not what it is about."""
        text = self.text
        is_as_written = scheme.raw or scheme.layout in _AS_WRITTEN or scheme.tokens == "space"
        if not is_as_written and "&" in text and len(_ENTITY.findall(text)) > text.count("&") / 2:
            self.text = _ENTITY.sub(lambda found: normalise(html.unescape(found[0])), text)
        if self.text != text:
            self.cuts.append(_("the escaping of &amp; and its like"))
        return self

    def _strip(self, expression: str) -> None:
        """Strips each record apart, so that no match joins two."""
        seconds = STRIP_SECONDS + _STRIP_SECONDS_PER_CHARACTER * len(self.text)
        pattern, deadline = strip_pattern(expression), time.monotonic() + seconds

        def substitute(replacement: Any, text: str) -> str:
            records = []
            for record in text.split(BREAK):
                seconds_left = max(deadline - time.monotonic(), 1e-6)
                records.append(pattern.sub(replacement, record, timeout=seconds_left, concurrent=True))
            return BREAK.join(records)

        matches = Category(
            f"piece matching {expression}",  # not a message
            lambda n: ngettext(
                "{count:,} piece matching {expression}",
                "{count:,} pieces matching {expression}",
                n,
                expression=expression,
            ),
        )
        before = self.text
        try:
            self._cut(substitute, "", matches)
        except TimeoutError:
            raise UserError(
                _(
                    "Stripping {expression} takes more than {seconds:.0f} seconds, which is the limit.",
                    expression=expression,
                    seconds=seconds,
                ),
                _("Simplify it: a repeat inside a repeat, as in (a+)+, can take for ever."),
            ) from None
        if self.text != before:
            self.matched.add(expression)

    def _cut(self, substitute: Callable[[Any, str], str], replacement: str, category: Category) -> None:
        """`substitute` works as a pattern's `sub` does. Its matches are counted, and give the example."""
        cut: list[str] = []
        distinct: dict[str, str] = {}  # a million tags are a few strings
        lines: list[str] = []

        def noted(found: re.Match[str]) -> str:
            if found[0]:
                cut.append(distinct.setdefault(found[0], found[0]))
                if len(lines) < _LINES_FOR_AN_EXAMPLE:
                    lines.append(_line_of(found))
            return replacement

        self.text = substitute(noted, self.text)
        self.cuts.append(category.dropped(cut))
        examples = [self.example] if self.example else [(line, line) for line in dict.fromkeys(lines)]
        examples = [(before, substitute(replacement, after).strip(" \t\0")) for before, after in examples]
        self.example = max(examples, key=lambda example: bool(example[1]), default=None)


def trim(text: str, scheme: Scheme) -> Trimming:
    """A later text, trimmed as the scheme's corpus was."""
    known = scheme.annotation if scheme.selection.knows_annotation else None
    trimming = Trimming(text).cut(scheme.strip, raw=scheme.raw, known=known)
    if scheme.edition == FIRST_EDITION:
        return trimming
    return trimming.cut_markers(raw=scheme.raw).unescape(scheme)


def sign_in_a_line(scheme: Scheme) -> str:
    """A regular expression. `trim` leaves a text of one line as it is, unless this matches in it."""
    if scheme.strip or scheme.annotation:
        return ""
    signs = {*annotation.SIGNS, *gutenberg.SIGNS, "<", "&"}
    return "|".join(f"{re.escape(sign)}(?!unk>)" for sign in sorted(signs))  # <unk> is common, and stays


def _line_of(found: re.Match[str]) -> str:
    """The line of a match, or all its lines if it has several."""
    text, start = found.string, found.end() - len(found[0].lstrip())
    end = text.find("\n", found.end())
    return text[text.rfind("\n", 0, start) + 1 : None if end < 0 else end].strip(BREAK)


def _cut_at_markers(text: str) -> str | None:
    """The text without its markers, as records. None unless they stand at the edge of nearly every one.

    A marker in the middle of a sequence stays text.
    """
    markers = len(_MARKER.findall(text)) if "<" in text and BREAK not in text else 0
    if markers < 2:
        return None
    cut = _AT_LINE_END.sub(BREAK, _AT_LINE_START.sub(BREAK, _BETWEEN_SEQUENCES.sub(BREAK, text)))
    if len(_MARKER.findall(cut)) > markers / 2:
        return None
    lines = _FILLED_LINE.findall(cut)
    if sum(BREAK in line for line in lines) >= NEARLY_ALL * len(lines):
        return cut.replace("\n", BREAK)
    if _parts_long_sequences(text):
        return cut + BREAK
    return None


def _parts_long_sequences(text: str) -> bool:
    """Whether the markers stand between sequences of several lines, and not around a few lines among many."""
    ends = len(re.findall(_END, text))
    if ends < 2:
        return False
    if len(_ALONE.findall(text)) >= NEARLY_ALL * ends:
        return True
    if re.search(_START, text):
        back_to_back = len(re.findall(rf"(?:{_END})\s*(?:{_START})", text))
        return back_to_back >= NEARLY_ALL * (ends - 1) and bool(_MARKER.match(text.lstrip()))
    return bool(_AT_LINE_END.search(text.rstrip()[-40:].rpartition("\n")[2]))
