"""Draws how a corpus was read."""

from typing import TYPE_CHECKING

from rich.text import Text

from engine.visible import label
from tui.drawing.ink import ACCENT, MUTED, dotted, line
from tui.drawing.words import counted

if TYPE_CHECKING:
    from engine.corpus.summary import Summary

_LAYOUTS = {"play": "a play", "list": "a list", "lines": "separate lines", "tokenised": "already tokenised"}


def facts(corpus: "Summary") -> list[Text]:
    scheme, held_out = corpus.scheme, corpus.valid_tokens + corpus.test_tokens
    size = corpus.size
    bulk = (
        f"{size / 1e6:.1f} MB" if size >= 1e6 else f"{size / 1e3:.0f} kB" if size >= 1e3 else f"{size} bytes"
    )
    files = counted(corpus.files, "file") * (corpus.files > 1)
    units = "" if scheme.unit == "none" else counted(corpus.units, scheme.unit)
    unknown = "" if corpus.unknown_share is None else f"{corpus.unknown_share:.1%} unknown"
    return [
        dotted([(corpus.name, "bold"), files, corpus.encoding, bulk]),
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
