"""Takes out of a text what is not the text: a licence, annotation, markers, and what the user strips."""

import html
import re
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from engine.base.errors import UserError
from engine.corpus.files.decode import normalise
from engine.corpus.formats.content import Example, Tally
from engine.corpus.layout import annotation, gutenberg, markers
from engine.corpus.reading import FIRST_EDITION, Scheme, strip_pattern
from engine.corpus.tokenisers.base import BREAK

_ENTITY = re.compile(r"&(?:[a-zA-Z]{2,8}|#\d{2,7}|#[xX][0-9a-fA-F]{2,6});")
_AS_WRITTEN = ("code", "tokenised")  # layouts in which an entity is meant as it stands
_STRIP_SECONDS, _STRIP_SECONDS_PER_CHARACTER = 5, 1e-6
_LINES_FOR_AN_EXAMPLE = 10  # the first may have nothing left


@dataclass
class Trimming:
    """A text, and an account of what has been cut from it so far."""

    text: str
    cuts: list[Tally | str] = field(default_factory=list)
    example: Example | None = None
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
            self._cut(pattern.sub, rule.replacement, Tally(0, rule.noun))
            self.annotation.append(rule.noun)
            self.layout = self.layout or layout
        return self

    def cut_markers(self, *, raw: bool) -> Self:
        if not raw and (within := markers.as_units(self.text)) is not None:
            self.text = within
            self.cuts.append("the markers around each unit")
        return self

    def unescape(self, scheme: Scheme) -> Self:
        """& for &amp; and so on, where that is how the text was saved and not what it is about."""
        text = self.text
        is_as_written = scheme.raw or scheme.layout in _AS_WRITTEN or scheme.tokens == "space"
        if not is_as_written and "&" in text and len(_ENTITY.findall(text)) > text.count("&") / 2:
            self.text = _ENTITY.sub(lambda found: normalise(html.unescape(found[0])), text)
        if self.text != text:
            self.cuts.append("the escaping of &amp; and its like")
        return self

    def _strip(self, expression: str) -> None:
        """From each record apart, so that no match joins two."""
        seconds = _STRIP_SECONDS + _STRIP_SECONDS_PER_CHARACTER * len(self.text)
        pattern, deadline = strip_pattern(expression), time.monotonic() + seconds

        def substitute(replacement: Any, text: str) -> str:
            records = []
            for record in text.split(BREAK):
                seconds_left = max(deadline - time.monotonic(), 1e-6)
                records.append(pattern.sub(replacement, record, timeout=seconds_left, concurrent=True))
            return BREAK.join(records)

        before = self.text
        try:
            self._cut(substitute, "", Tally(0, "piece", f"matching {expression}"))
        except TimeoutError:
            raise UserError(
                f"Stripping {expression} takes more than {seconds:.0f} seconds, which is the limit.",
                "Simplify it: a repeat inside a repeat, as in (a+)+, can take for ever.",
            ) from None
        if self.text != before:
            self.matched.add(expression)

    def _cut(self, substitute: Callable[[Any, str], str], replacement: str, tally: Tally) -> None:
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
        self.cuts.append(tally._replace(number=len(cut), texts=cut))
        examples = [self.example] if self.example else [(line, line) for line in dict.fromkeys(lines)]
        examples = [(before, substitute(replacement, after).strip(" \t\0")) for before, after in examples]
        self.example = max(examples, key=lambda example: bool(example[1]), default=None)


def _line_of(found: re.Match[str]) -> str:
    """Or its lines, through the one that it ends in."""
    text, start = found.string, found.end() - len(found[0].lstrip())
    end = text.find("\n", found.end())
    return text[text.rfind("\n", 0, start) + 1 : None if end < 0 else end].strip(BREAK)


def trim(text: str, scheme: Scheme) -> Trimming:
    """A later text, trimmed as the scheme's corpus was."""
    known = scheme.annotation if scheme.selection.knows_annotation else None
    trimming = Trimming(text).cut(scheme.strip, raw=scheme.raw, known=known)
    if scheme.edition == FIRST_EDITION:
        return trimming
    return trimming.cut_markers(raw=scheme.raw).unescape(scheme)
