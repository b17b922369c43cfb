"""The ways of tinting the text, with their legends."""

from bisect import bisect
from typing import TYPE_CHECKING

from rich.text import Text

from tui.drawing.ink import MUTED, line

if TYPE_CHECKING:
    from engine.decoding.explorer import Mark

#: Each tint, with what it means in plain words.
TINTS = {
    "surprise": "Surprise: how unlikely the token was. Each bit halves its probability.",
    "entropy": "Entropy: how unsure the model is. 3 bits is like 8 equal choices, 4 like 16.",
    "copying": "Copied: training had this whole unit, or these 8 words or 40 characters.",
    "off": "Bold is what you typed. Underlined is copied from the training text.",
}
_STEPS = (2, 5, 9)  # bits
_BANDS = ("<2", "2–5", "5–9", ">9")
_COLOURS = ("green", "", "yellow", "red")
_PLAIN = ("dim", "", "italic", "reverse")  # under NO_COLOR
_UNKNOWN = {True: "reverse magenta", False: "reverse strike"}


def style_of(mark: "Mark", tint: str, colour: bool) -> str:
    styles = ["bold" * mark.typed, "underline" * mark.copied]
    if mark.unknown:
        styles.append(_UNKNOWN[colour])
    elif tint == "copying" and mark.copied:
        styles.append("yellow")
    elif tint in ("surprise", "entropy") and mark.measure:
        styles.append((_COLOURS if colour else _PLAIN)[bisect(_STEPS, getattr(mark.measure, tint))])
    return " ".join(filter(None, styles))


def legend(tint: str, colour: bool, unknown: bool) -> Text:
    keys = [line(("typed", "bold")), line(("copied", "underline" + " yellow" * (tint == "copying")))]
    keys += [line(("unknown", _UNKNOWN[colour]))] * unknown
    if tint in ("surprise", "entropy"):
        bands = (line(pair) for pair in zip(_BANDS, _COLOURS if colour else _PLAIN, strict=True))
        keys.insert(0, line((f"{tint} ", MUTED), Text(" ").join(bands), (" bits", MUTED)))
    else:
        keys.insert(0, line((f"tint: {tint}", MUTED)))
    return Text("   ").join(keys)
