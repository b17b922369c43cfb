"""Heat: a value shown as a colour on a ramp or, with fewer than 256 colours, as a shading character."""

from dataclasses import dataclass
from functools import cache

from rich.color import Color
from rich.text import Text

from engine.base.formatting import clamp
from tui.style import MUTED, line

#: Numbers in the terminal's table of 256 colours, from the lowest value to the highest.
Ramp = tuple[int, ...]

COOLEST, HOTTEST = 2, 14  # bits: probabilities of 1 in 4, and of 1 in 16,384
#: In the place of heat, with 16 colours or none. Shading would widen the text, and underlining means copied.
BANDS = ("dim green", "", "italic yellow", "reverse yellow")  # not a message

_SHADES = " ░▒▓█"
_EMPHASES = ("dim", "", "underline", "bold underline", "reverse")  # not a message
_BRIGHT = 0.18  # the luminance above which black has more contrast than white


@dataclass(frozen=True)
class Heat:
    """Values run from 0 to 1. Where they are `signed` they run from −1 to 1, and 0 is the calmest."""

    #: Each ramp begins near the background's colour. With no ramps, shading carries the value.
    ramp: Ramp = ()
    negative: Ramp = ()
    positive: Ramp = ()

    @property
    def is_shading(self) -> bool:
        return not self.ramp

    @property
    def warm(self) -> "Heat":
        """A calmer ramp, of one hue, for a text that is there to be read."""
        return Heat(ramp=self.positive)

    def style(self, value: float, signed: bool = False, instead: tuple[str, ...] = _EMPHASES) -> str:
        """For text that must keep its width, and so has one of the styles `instead` in place of shading.

        It sets both colours, so it reads on any background.
        """
        if self.is_shading:
            return instead[_step(_unsigned(value, signed), len(instead))]
        ramp = self.ramp if not signed else self.negative if value < 0 else self.positive
        return _readable_on(ramp[_step(abs(value) if signed else value, len(ramp))])

    def style_of_bits(self, bits: float) -> str:
        """For a token in a text, by its surprisal or entropy. One that was expected is left plain."""
        if bits <= COOLEST and not self.is_shading:
            return ""
        return self.warm.style((bits - COOLEST) / (HOTTEST - COOLEST), instead=BANDS)

    def cell(self, value: float, width: int, signed: bool = False) -> tuple[str, str]:
        """A cell of a heat map: its characters and its style."""
        if self.is_shading:
            return _shade(value, signed) * width, ""
        return " " * width, self.style(value, signed)

    def word(self, text: str, value: float, signed: bool = False) -> Text:
        """The text after one more cell, which is where the shading goes."""
        if self.is_shading:
            return line(_shade(value, signed), text)
        return line((" " + text, self.style(value, signed)))

    def scale(self, lowest: str, highest: str, signed: bool = False) -> Text:
        """The legend: the whole ramp, between the names of its ends."""
        count = len(_SHADES) if self.is_shading else len(self.ramp)
        shares = [step / (count - 1) for step in range(count)]
        cells = [self.cell(2 * share - 1 if signed else share, 1, signed) for share in shares]
        return line((lowest + " ", MUTED), *cells, (" " + highest, MUTED))


def _unsigned(value: float, signed: bool) -> float:
    return (value + 1) / 2 if signed else value


def _step(share: float, steps: int) -> int:
    is_number = share == share  # a network that has diverged gives NaN
    return round(clamp(share, 0.0, 1.0) * (steps - 1)) if is_number else 0


def _shade(value: float, signed: bool) -> str:
    return _SHADES[_step(_unsigned(value, signed), len(_SHADES))]


@cache
def _readable_on(background: int) -> str:
    red, green, blue = (part**2.2 for part in Color.from_ansi(background).get_truecolor().normalized)
    is_bright = 0.2126 * red + 0.7152 * green + 0.0722 * blue > _BRIGHT
    return f"color({16 if is_bright else 231}) on color({background})"  # not a message
