"""How numbers and lists are written, wherever they are shown."""

import math
from collections.abc import Sequence
from decimal import Decimal
from functools import reduce
from typing import Any, TypeVar

from engine.base.messages import Message, _, ngettext

Number = TypeVar("Number", int, float)

#: For `show`: a number that may be of any size.
SIGNIFICANT = "significant"

_TOO_MANY_DIGITS, _SMALLEST_IN_FULL = 1e9, 1e-6
_TOO_MANY_ZEROS = 1e-4
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def show(value: Any, specification: str = "") -> str:
    """A value under a format specification. A pair is an interval."""
    if value is None:
        return "–"
    if isinstance(value, tuple):
        return "–".join(show(end, specification) for end in value)
    if value == math.inf:
        return "∞"
    if value == -math.inf:
        return "−∞"
    is_huge = isinstance(value, float) and value >= _TOO_MANY_DIGITS
    if is_huge or specification == SIGNIFICANT:
        return significant(value)
    return format(value, specification)


def significant(value: float, digits: int = 2) -> str:
    """Such as 1,200 or 0.0084; or, where that would be hard to read, 9.6×10⁻⁹."""
    rounded = Decimal(f"{value:.{digits}g}").normalize()
    if not rounded.is_normal() or _TOO_MANY_ZEROS <= abs(float(rounded)) < _TOO_MANY_DIGITS:
        return f"{rounded:,f}"
    exponent = rounded.adjusted()
    mantissa = rounded.scaleb(-exponent)
    power = "10" + str(exponent).translate(_SUPERSCRIPTS)
    return power if mantissa == 1 else f"{mantissa:f}×{power}"


def percent(p: float | None) -> str:
    if p is None:
        return "–"
    if p == 0 or round(p, 4) >= 0.01:  # 0.996% is "1.0%" like its neighbours, and not "1.00%"
        return f"{p:.1%}"
    if p >= 0.0001:
        return f"{p:.2%}"
    return f"{significant(100 * p, digits=1)}%"


def show_perplexity(value: float | None, places: int = 1) -> str:
    if value is not None and value < 10:
        places = 2
    return show(value, f",.{places}f")


def listed(names: Sequence[object], most: int = 8) -> Message:
    """The first few, and how many more there are. A name that is itself a message stays one."""
    items = [name if isinstance(name, Message) else Message(name) for name in names[:most]] or [Message()]
    # Translators: this joins the items of a list.
    shown = reduce(lambda first, second: _("{first}, {second}", first=first, second=second), items)
    if len(names) > most:
        more = len(names) - most
        return ngettext("{names} and {count:,} more", "{names} and {count:,} more", more, names=shown)
    return shown


def listed_in_full(names: Sequence[object]) -> Message:
    return listed(names, most=len(names))


def at_least_one_percent(share: float) -> float:
    """For a share that is shown in whole per cent, where 0% would say that there is nothing."""
    return max(share, 0.01)


def clamp(value: Number, low: Number, high: Number) -> Number:
    """The value, kept between the bounds. Where they cross, the lower one holds."""
    return max(min(value, high), low)


def decimal(value: float, digits: int = 5) -> str:
    """To so many significant digits, as one would write it by hand: with no exponent, and no zeros after."""
    return format(Decimal(f"{value:.{digits}g}"), "f")


def probability(log_prob: float) -> str:
    """From its natural log, since a long text's is too small for a float."""
    if log_prob == -math.inf or log_prob > math.log(_SMALLEST_IN_FULL):
        return decimal(math.exp(log_prob))
    return f"{Decimal(log_prob).exp():.4e}"


def bits(value: float | None) -> str:
    return "–" if value is None else _("{value} bits", value=show(value, ".1f"))


def duration(seconds: float) -> Message:
    if seconds < 10:
        return _("{seconds:.1f} s", seconds=max(seconds, 0.1))
    if seconds < 100:
        return _("{seconds:.0f} s", seconds=seconds)
    if seconds < 100 * 60:
        return _("{minutes:.0f} min", minutes=seconds / 60)
    return _("{hours:.1f} h", hours=seconds / 3600)


def file_size(size: int) -> Message:
    if size >= 1e6:
        return _("{size:.1f} MB", size=size / 1e6)
    if size >= 1e3:
        return _("{size:.0f} kB", size=size / 1e3)
    return ngettext("{count} byte", "{count} bytes", size)
