"""The themes. Drawings name the terminal's own colours, and a designed theme says what each of those is.

Every colour here is one of the standard 256, so a theme looks the same whether or not SSH has passed
`COLORTERM` on.
"""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from rich.color import Color
from rich.color_triplet import ColorTriplet
from rich.style import Style
from rich.terminal_theme import TerminalTheme
from textual.app import App
from textual.theme import BUILTIN_THEMES, Theme

from engine.base.messages import N_
from engine.machine.places import home_path
from tui.heat import Heat
from tui.style import ACCENT, FAINT, MUTED, WARN

_HEAT_ON_DARK = Heat(
    ramp=(235, 236, 238, 24, 25, 31, 37, 43, 78, 114, 149, 185, 227),
    negative=(235, 237, 24, 25, 26, 32, 39, 75, 117),
    positive=(235, 237, 239, 94, 130, 172, 214, 220, 221),
)
_HEAT_ON_LIGHT = Heat(
    ramp=(231, 230, 194, 158, 122, 116, 80, 74, 38, 32, 25, 19, 17),
    negative=(231, 195, 153, 117, 111, 75, 33, 26, 19),
    positive=(231, 230, 229, 222, 221, 220, 214, 208, 166),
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

    def swapped(self, style: Style) -> Style:
        ink, paper = (self.swaps.get(each) if each else None for each in (style.color, style.bgcolor))
        return style + Style(color=ink, bgcolor=paper) if ink or paper else style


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
    "dark", N_("dark"), dark=True, paper=234, ink=253, muted=248, faint=241,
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


def _of_the_terminal(
    name: str, label: str, accent: str, swaps: dict[str, str], heat: Heat = _HEAT_ON_DARK
) -> Look:
    ansi = BUILTIN_THEMES["ansi-dark"]
    variables = ansi.variables | {"border-blurred": "ansi_bright_black"}
    theme = replace(ansi, name=name, primary=f"ansi_{accent}", variables=variables)
    colours = {Color.parse(old): Color.parse(new) for old, new in swaps.items()}
    return Look(theme, label, heat, swaps=colours)


TERMINAL = _of_the_terminal("terminal", N_("a dark terminal's own colours"), "cyan", {WARN: "color(172)"})
# A terminal's own yellow is lost on a light background. So is the white that is nearest to MUTED.
LIGHT_TERMINAL = _of_the_terminal(
    "light-terminal",
    N_("a light terminal's own colours"),
    "blue",
    {
        ACCENT: "blue",
        WARN: "color(130)",
        MUTED: "color(241)",
        FAINT: "color(249)",
        "bright_yellow": "color(58)",
    },
    _HEAT_ON_LIGHT,
)
SIXTEEN_ON_DARK = _of_the_terminal("16-dark", N_("for a dark terminal"), "cyan", {MUTED: "default"})
SIXTEEN_ON_LIGHT = _of_the_terminal(
    "16-light",
    N_("for a light terminal"),
    "blue",
    {MUTED: "bright_black", ACCENT: "blue", WARN: "magenta", "magenta": "cyan", "bright_yellow": "black"},
)
_WITH_256, _WITH_16 = (DARK, LIGHT, PROJECTOR, TERMINAL, LIGHT_TERMINAL), (SIXTEEN_ON_DARK, SIXTEEN_ON_LIGHT)
LOOKS = {look.name: look for look in (*_WITH_256, *_WITH_16)}


def looks_for(app: App[Any]) -> tuple[Look, ...]:
    """Those that its terminal can show, in the order in which the key goes round them."""
    if app.no_color:
        return (TERMINAL,)
    return _WITH_256 if has_256_colours(app) else _WITH_16


def has_256_colours(app: App[Any]) -> bool:
    return not app.no_color and app.console.color_system in ("256", "truecolor")


def heat_of(app: App[Any]) -> Heat:
    return LOOKS[app.theme].heat if has_256_colours(app) else Heat()


def remembered_look(looks: tuple[Look, ...]) -> Look:
    """The last that was chosen, or else the first. It has a file of its own, for the first frame's sake."""
    with suppress(OSError, ValueError):
        name = (home_path() / "theme").read_text(encoding="utf-8").strip()
        return next((look for look in looks if look.name == name), looks[0])
    return looks[0]


def remember(look: Look) -> None:
    """Where the home cannot be written, the session has already said so."""
    with suppress(OSError):
        (home_path() / "theme").write_text(look.name + "\n", encoding="utf-8")
