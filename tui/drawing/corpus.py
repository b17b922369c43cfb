"""Draws how a corpus was read."""

from typing import TYPE_CHECKING

from rich.text import Text

from engine.figures import counted
from engine.visible import label
from tui.drawing.style import ACCENT, MUTED, dotted, line
from tui.drawing.words import file_size

if TYPE_CHECKING:
    from engine.corpus.summary import Summary

_LAYOUTS = {"play": "a play", "list": "a list", "lines": "separate lines", "tokenised": "already tokenised"}


def facts(corpus: "Summary") -> list[Text]:
    scheme = corpus.scheme
    files = counted(corpus.files, "file") if corpus.files > 1 else ""
    units = "" if scheme.unit == "none" else counted(corpus.units, scheme.unit)
    held_out = corpus.valid_tokens + corpus.test_tokens
    unknown = "" if corpus.unknown_share is None else f"{corpus.unknown_share:.1%} unknown"
    return [
        dotted([(corpus.name, "bold"), files, corpus.encoding, file_size(corpus.size)]),
        line(f"{_LAYOUTS.get(scheme.layout, scheme.layout)}: ", (str(scheme), ACCENT)),
        dotted([counted(corpus.tokens, "token"), units]),
        dotted([f"{corpus.train_tokens:,} train", f"{held_out:,} held out"]),
        dotted([f"vocabulary {corpus.vocabulary:,}", unknown]),
    ]


def preview(corpus: "Summary", width: int, height: int) -> list[Text]:
    """The first tokens, with a bar between them."""
    lines = [Text()]
    for token in corpus.preview:
        piece = line((label(token), ACCENT if token == "</s>" else ""), ("│", MUTED))
        if lines[-1] and lines[-1].cell_len + piece.cell_len > width:
            lines.append(Text())
        lines[-1].append(piece)
    return lines[: max(height, 0)]
