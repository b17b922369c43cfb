"""The themes. Drawings name the terminal's own colours, and a designed theme says what each of those is.

Every colour here is one of the standard 256, so a theme looks the same whether or not SSH has passed
`COLORTERM` on.
"""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from rich.color import Color
from rich.color_triplet import ColorTriplet
from rich.terminal_theme import TerminalTheme
from textual.app import App
from textual.theme import BUILTIN_THEMES, Theme

from engine.base.messages import N_
from engine.machine.places import home_path
from tui.heat import Heat
from tui.style import FAINT, MUTED, WARN

_HEAT_ON_DARK = Heat(
    ramp=(235, 17, 18, 24, 25, 31, 37, 43, 78, 114, 149, 185, 227),
    negative=(235, 17, 18, 25, 26, 32, 39, 75, 117),
    positive=(235, 237, 239, 94, 130, 172, 214, 220, 221),
)
_HEAT_ON_LIGHT = Heat(
    ramp=(255, 230, 194, 158, 122, 116, 80, 74, 38, 32, 25, 19, 17),
    negative=(255, 195, 153, 117, 111, 75, 33, 26, 19),
    positive=(255, 230, 229, 222, 221, 214, 208, 166, 130),
)


@dataclass(frozen=True, eq=False)
class Look:
    """A Textual theme, with the colours of what nextword draws for itself."""

    theme: Theme
    label: str
    heat: Heat
    #: The sixteen named colours. Without them, they are the terminal's.
    named: TerminalTheme | None = None
    #: Colours of `style.py` that it draws as others.
    swaps: dict[Color, Color] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.theme.name


def _designed(name: str, label: str, *, dark: bool, **numbers: int) -> Look:
    rgb = {role: Color.from_ansi(number).get_truecolor() for role, number in numbers.items()}
    theme = Theme(
        name,
        primary=rgb["cyan"].hex,
        warning=rgb["yellow"].hex,
        error=rgb["red"].hex,
        success=rgb["green"].hex,
        foreground=rgb["ink"].hex,
        background=rgb["paper"].hex,
        surface=rgb["paper"].hex,
        panel=rgb["paper"].hex,
        dark=dark,
        text_alpha=1,
        variables={"border-blurred": rgb["faint"].hex},
    )

    def eight(*roles: str) -> list[tuple[int, int, int]]:
        return [ColorTriplet(*rgb[role]) for role in roles]

    normal = eight("paper", "red", "green", "yellow", "blue", "magenta", "cyan", "ink")
    bright = eight("faint", "red", "green", "olive", "blue", "pink", "cyan", "ink")
    greys = {MUTED: numbers["muted"], FAINT: numbers["faint"]}
    return Look(
        theme,
        label,
        _HEAT_ON_DARK if dark else _HEAT_ON_LIGHT,
        TerminalTheme(rgb["paper"], rgb["ink"], normal, bright),
        {Color.parse(style): Color.from_ansi(number) for style, number in greys.items()},
    )


# fmt: off
DARK = _designed(
    "dark", N_("dark"), dark=True, paper=234, ink=253, muted=247, faint=240,
    cyan=80, yellow=215, magenta=177, green=114, blue=75, pink=218, olive=186, red=203,
)
LIGHT = _designed(
    "light", N_("light"), dark=False, paper=231, ink=235, muted=241, faint=249,
    cyan=25, yellow=130, magenta=91, green=28, blue=30, pink=162, olive=58, red=160,
)
PROJECTOR = _designed(
    "projector", N_("high contrast, for a projector"), dark=False, paper=231, ink=16, muted=236, faint=243,
    cyan=19, yellow=94, magenta=90, green=22, blue=24, pink=125, olive=58, red=124,
)
# fmt: on
_ANSI = BUILTIN_THEMES["ansi-dark"]
TERMINAL = Look(
    replace(
        _ANSI,
        name="terminal",
        primary="ansi_cyan",
        variables=_ANSI.variables | {"border-blurred": "ansi_bright_black"},
    ),
    N_("the terminal's own colours"),
    _HEAT_ON_DARK,
    swaps={Color.parse(WARN): Color.from_ansi(172)},  # a terminal's yellow is lost on a light background
)
#: In the order in which the key goes round them.
LOOKS = {look.name: look for look in (DARK, LIGHT, PROJECTOR, TERMINAL)}


def has_256_colours(app: App[Any]) -> bool:
    return not app.no_color and app.console.color_system in ("256", "truecolor")


def heat_of(app: App[Any]) -> Heat:
    return LOOKS[app.theme].heat if has_256_colours(app) else Heat()


def remembered_look() -> Look:
    """It has a file of its own, since the first frame is drawn before the session is read."""
    with suppress(OSError, ValueError, KeyError):
        return LOOKS[(home_path() / "theme").read_text(encoding="utf-8").strip()]
    return DARK


def remember(look: Look) -> None:
    """Where the home cannot be written, the session has already said so."""
    with suppress(OSError):
        (home_path() / "theme").write_text(look.name + "\n", encoding="utf-8")
