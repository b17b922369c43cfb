"""The ways of tinting the text, with their legends."""

from bisect import bisect
from typing import TYPE_CHECKING

from rich.text import Text

from tui.style import MUTED, line

if TYPE_CHECKING:
    from engine.playground.views import TokenView

#: Each tint, with what it means in plain words.
TINTS = {
    "surprise": "Surprise: how unlikely the token was. Each bit halves its probability.",
    "entropy": "Entropy: how unsure the model is. 3 bits is like 8 equal choices, 4 like 16.",
    "copying": "Copied: training had this whole unit, or these 8 words or 40 characters.",
    "pieces": "Pieces: every other token is marked, to show where the tokens break.",
    "off": "Bold is what you typed. Underlined is copied from the training text.",
}
_BAND_EDGES = (2, 5, 9)  # bits
_BAND_NAMES = ("<2", "2–5", "5–9", ">9")
_BAND_WORDS = ("high", "fair", "low", "tiny")
_BANDED_TINTS = ("surprise", "entropy")


def style_of(token: "TokenView", position: int, tint: str, colour: bool) -> str:
    styles = []
    if token.typed:
        styles.append("bold")
    if token.copied:
        styles.append("underline")
    if token.unknown:
        styles.append(_unknown_style(colour))
    elif tint == "copying" and token.copied:
        styles.append("yellow")
    elif tint == "pieces" and position % 2:
        styles.append(_piece_style(colour))
    elif tint in _BANDED_TINTS and token.stats:
        band = bisect(_BAND_EDGES, getattr(token.stats, tint))
        styles.append(_band_styles(colour)[band])
    return " ".join(styles).strip()


def legend(tint: str, colour: bool, has_unknown: bool, in_bits: bool) -> Text:
    if tint == "surprise" and not in_bits:
        bands = [line(band) for band in zip(_BAND_WORDS, _band_styles(colour), strict=True)]
        keys = [line(("colour is chance: ", MUTED), Text(" ").join(bands))]
    elif tint in _BANDED_TINTS:
        bands = [line(band) for band in zip(_BAND_NAMES, _band_styles(colour), strict=True)]
        keys = [line((f"{tint} ", MUTED), Text(" ").join(bands), (" bits", MUTED))]
    elif tint == "pieces":
        keys = [line(("tint: ", MUTED), "pie", ("ces", _piece_style(colour)))]
    else:
        keys = [line((f"tint: {tint}", MUTED))]
    keys.append(line(("typed", "bold")))
    keys.append(line(("copied", "underline yellow" if tint == "copying" else "underline")))
    if has_unknown:
        keys.append(line(("unknown", _unknown_style(colour))))
    return Text("   ").join(keys)


def _band_styles(colour: bool) -> tuple[str, ...]:
    return ("green", "", "yellow", "red") if colour else ("dim", "", "italic", "reverse")


def _piece_style(colour: bool) -> str:
    return "reverse cyan" if colour else "reverse"


def _unknown_style(colour: bool) -> str:
    return "reverse magenta" if colour else "reverse strike"
