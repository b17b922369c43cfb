"""Draws how a corpus was read."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from rich.cells import cell_len
from rich.text import Text

from engine.base.errors import Option
from engine.base.formatting import counted
from engine.base.visible import NO_SPACE, label, visible
from engine.corpus.languages import ENGLISH
from tui.style import ACCENT, MUTED, dotted, fit, line, wrap
from tui.training.status import file_size

if TYPE_CHECKING:
    from engine.corpus.corpus import Dropped
    from engine.corpus.summary import Summary

_LAYOUTS = {"play": "a play", "list": "a list", "lines": "separate lines", "tokenised": "already tokenised"}
_WIDEST_NAME = 30


def facts(corpus: "Summary") -> list[Text]:
    scheme = corpus.scheme
    files = counted(corpus.files, "file") if corpus.files > 1 else ""
    units = "" if scheme.unit == "none" else counted(corpus.units, scheme.unit)
    held_out = corpus.valid_tokens + corpus.test_tokens
    unknown = "" if corpus.unknown_share is None else f"{corpus.unknown_share:.1%} unknown"
    layout = "" if scheme.unit == "record" else f"{_LAYOUTS.get(scheme.layout, scheme.layout)}: "
    language = f" ({scheme.language})" if scheme.unit == "sentence" and scheme.language != ENGLISH else ""
    return [
        dotted([(corpus.name, "bold"), files, corpus.saved_as, file_size(corpus.size)]),
        line(layout, (str(scheme), ACCENT), language),
        dotted([counted(corpus.tokens, "token"), units]),
        dotted([f"{corpus.train_tokens:,} train", f"{held_out:,} held out"]),
        dotted([f"vocabulary {corpus.vocabulary:,}", unknown]),
    ]


def introduction(corpus: "Summary", about: str, width: int, height: int) -> list[Text]:
    lines = wrap(line((corpus.name, "bold"), f": {about}."), width)
    lines += [Text(), *wrap("A model learns from this text, cut into pieces called tokens:", width, MUTED)]
    return [*lines, *preview(corpus, width, height - len(lines))]


def gap_legend(tokens: Iterable[str]) -> str:
    """What the marks for gaps mean, if any of these tokens has one for no space."""
    if any(NO_SPACE in token for token in tokens):
        return "In a token, ␣ is a space and ‿ is no space."
    return ""


def preview(corpus: "Summary", width: int, height: int) -> list[Text]:
    """The first tokens, with a bar between them."""
    lines = [Text()]
    for token in corpus.preview:
        piece = line((label(token), ACCENT if token == "</s>" else ""), ("│", MUTED))
        if lines[-1] and lines[-1].cell_len + piece.cell_len > width:
            lines.append(Text())
        lines[-1].append(piece)
    return lines[: max(height, 0)]


def dropped_rows(dropped: "Sequence[Dropped]") -> Iterator[tuple[str, str]]:
    """Each under the heading of its kind, with a style."""
    if not dropped:
        yield "Nothing was left out.", MUTED
    for kind, its in groupby(dropped, key=lambda each: each.kind):
        yield visible(f"{kind}:"), ACCENT
        for _, text, times in its:
            yield f"  {visible(text)}" + (f"  ×{times:,}" if times > 1 else ""), ""


def option_rows(options: Sequence[Option]) -> dict[str, Text]:
    """Each column, speaker or encoding to choose from, with an example or a count beside it."""
    width = min(max(cell_len(option.value) for option in options), _WIDEST_NAME) + 2
    return {option.value: line(fit(option.value, width, ACCENT), (option.about, MUTED)) for option in options}
