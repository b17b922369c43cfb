"""Draws how a corpus was read."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from rich.cells import cell_len
from rich.text import Text

from engine.base.errors import Option
from engine.base.formatting import file_size
from engine.base.messages import N_, _, ngettext
from engine.base.visible import NO_SPACE, label, visible
from engine.corpus.languages import ENGLISH
from tui.heat import Heat
from tui.style import ACCENT, MUTED, colon, dotted, fit, line, wrap
from tui.widgets.tiles import Tile, tiled

if TYPE_CHECKING:
    from engine.corpus.reading import Scheme
    from engine.corpus.summary import Summary
    from engine.corpus.tally import Dropped

# Translators: the layouts that a text may have.
_LAYOUTS = {
    "prose": N_("prose"),
    "play": N_("a play"),
    "verse": N_("verse"),
    "poems": N_("poems"),
    "recipes": N_("recipes"),
    "tunes": N_("tunes"),
    "list": N_("a list"),
    "lines": N_("separate lines"),
    "code": N_("code"),
    "tokenised": N_("already tokenised"),
}
_WIDEST_NAME = 30
_TINT = 0.15


def facts(corpus: "Summary") -> list[Text]:
    scheme, held_out = corpus.scheme, corpus.valid_tokens + corpus.test_tokens
    files = ngettext("{count:,} file", "{count:,} files", corpus.files) if corpus.files > 1 else ""
    sequences = "" if scheme.unit == "none" else scheme.segmentation.counted_sequences(corpus.units)
    unknown = "" if corpus.unknown_share is None else _("{share:.1%} unknown", share=corpus.unknown_share)
    # Translators: the numbers of tokens in the training set, and in the validation and test sets together.
    split = [_("{count:,} train", count=corpus.train_tokens), _("{count:,} held out", count=held_out)]
    return [
        dotted([(corpus.name, "bold"), files, corpus.saved_as, file_size(corpus.size)]),
        _reading(scheme),
        dotted([ngettext("{count:,} token", "{count:,} tokens", corpus.tokens), sequences]),
        dotted(split),
        dotted([_("vocabulary {size:,}", size=corpus.vocabulary), unknown]),
    ]


def _reading(scheme: "Scheme") -> Text:
    """Such as "prose: words in sentences (de)"."""
    drawn = line((scheme.label, ACCENT))
    if scheme.unit != "record":
        layout = _(_LAYOUTS[scheme.layout]) if scheme.layout in _LAYOUTS else scheme.layout
        drawn = line(layout, colon(), drawn)
    if scheme.unit == "sentence" and scheme.language != ENGLISH:
        drawn = line(drawn, f" ({scheme.language})")
    return drawn


def introduction(corpus: "Summary", about: str, heat: Heat, width: int, height: int) -> list[Text]:
    lines = wrap(line((corpus.name, "bold"), colon(), _("{description}.", description=about)), width)
    lines += wrap(_("A model learns from this text, cut into pieces called tokens:"), width, MUTED)
    return [*lines, *first_tokens(corpus, heat, width, height - len(lines))]


def first_tokens(corpus: "Summary", heat: Heat, width: int, height: int) -> list[Text]:
    """As tiles, on every other line so that they do not run together. Without colour, bars part them."""
    if heat.is_shading:
        return preview(corpus, width, height)
    rows = tiled((Tile(token, _TINT) for token in corpus.preview), heat, width, height // 2)
    return [each for row in rows for each in (Text(), row.tokens)]


def gap_legend(tokens: Iterable[str]) -> str:
    """What the signs for spacing mean, if any of these tokens has the one for no space."""
    if any(NO_SPACE in token for token in tokens):
        return _("In a token, ␣ is a space and ‿ is no space.")
    return ""


def preview(corpus: "Summary", width: int, height: int) -> list[Text]:
    """The first tokens, with a bar between them."""
    lines = [Text()]
    for token in corpus.preview:
        drawn = line((label(token), ACCENT if token == "</s>" else ""), ("│", MUTED))
        if lines[-1] and lines[-1].cell_len + drawn.cell_len > width:
            lines.append(Text())
        lines[-1].append(drawn)
    return lines[: max(height, 0)]


def dropped_rows(dropped: "Sequence[Dropped]") -> Iterator[tuple[str, str]]:
    """Each under the heading of its kind, with a style."""
    if not dropped:
        yield _("Nothing was left out."), MUTED
    for kind, of_kind in groupby(dropped, key=lambda each: each.kind):
        yield visible(f"{kind.heading}:"), ACCENT
        for each in of_kind:
            yield f"  {visible(each.text)}" + (f"  ×{each.times:,}" if each.times > 1 else ""), ""


def option_rows(options: Sequence[Option]) -> dict[str, Text]:
    """Each column, speaker or encoding to choose from, with an example or a count beside it."""
    width = min(max(cell_len(option.value) for option in options), _WIDEST_NAME) + 2
    return {option.value: line(fit(option.value, width, ACCENT), (option.about, MUTED)) for option in options}
