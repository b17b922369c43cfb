"""The sliders that set the sampler, the speed of the stream and a mixture's weights."""

from bisect import bisect_left
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from rich.text import Text

from engine.base.messages import N_, _
from engine.base.settings import specs
from engine.decoding.settings import DEFAULT_SAMPLER, Sampler, setting_name
from engine.excerpts import Topic
from tui.actions import keyed
from tui.driver import SPEEDS
from tui.style import (
    ACCENT,
    FAINT,
    MUTED,
    SELECTED,
    WARN,
    beside,
    bold,
    column_width,
    dotted,
    line,
    spread,
    tail,
    wrap,
)

#: The values that each slider stops at, from the lowest up.
STOPS: dict[str, tuple[float, ...]] = {
    "temperature": (*(n / 10 for n in range(16)), 1.75, 2, 3, 5),
    "top_k": (0, 1, 2, 3, 4, 5, 7, 10, 15, 20, 30, 40, 60, 100, 200, 500),
    "top_p": (*(n / 20 for n in range(1, 20)), 0.98, 0.99, 1),
    "min_p": (0, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.7, 0.9),
    "speed": SPEEDS,
    "no_repeat": (0, 1, 2, 3, 4, 5, 6, 8, 10, 15, 20, 30),
    "repetition_penalty": (0.8, 0.9, 1, 1.05, 1.1, 1.2, 1.3, 1.5, 2, 3, 5),
}
#: They show three at a time, in this order, and a mixture's weights follow.
_SETTINGS = ("temperature", "top_k", "top_p", "min_p", "speed", "ban", "no_repeat", "repetition_penalty")
_ON_A_PAGE = 3
_WEIGHT = "weight:"  # with a part's name, it names that part's slider
_LONGEST_BANS = 24  # cells
_GAP, _SHORTEST_TRACK = "   ", 4
_VALUE_WIDTH = len("0.85")  # so that a track keeps its length as the value changes
_ROUNDING = 1e-9


class _Slider(NamedTuple):
    title: str
    value: str
    #: How far along its track the knob is, from 0 to 1. The bans have no track.
    share: float | None
    is_on: bool


@dataclass
class Sliders:
    sampler: Sampler = DEFAULT_SAMPLER
    speed: int = 10
    #: The slider that the arrow keys move, or None while they steer the text.
    focused: str | None = None
    #: Of a mixture's parts. The session changes them, and they come back in its view.
    weights: dict[str, float] = field(default_factory=dict)
    _before_greedy: float = DEFAULT_SAMPLER.temperature

    @property
    def focused_part(self) -> str | None:
        """The part of a mixture whose weight has the focus."""
        return self.focused.removeprefix(_WEIGHT) if self.focused in self._weight_sliders else None

    @property
    def topic(self) -> Topic:
        if self.focused_part:
            return Topic.MODEL
        return Topic.GENERATION if self.focused == "speed" else Topic(self.focused or "temperature")

    def show_weights(self, weights: dict[str, float]) -> None:
        if self.focused_part and self.focused_part not in weights:
            self.focused = _SETTINGS[0]
        self.weights = weights

    def ban(self, phrase: str) -> None:
        self.sampler = replace(self.sampler, ban=tuple(dict.fromkeys([*self.sampler.ban, phrase])))

    def lift_last_ban(self) -> None:
        self.sampler = replace(self.sampler, ban=self.sampler.ban[:-1])

    def choose(self, change: int) -> None:
        names = self._names
        self.focused = names[(names.index(self.focused or names[0]) + change) % len(names)]

    def move(self, name: str, change: int) -> None:
        now = self.speed if name == "speed" else getattr(self.sampler, name)
        if change > 0:
            value = min((stop for stop in STOPS[name] if stop > now + _ROUNDING), default=now)
        else:
            value = max((stop for stop in STOPS[name] if stop < now - _ROUNDING), default=now)
        if name == "speed":
            self.speed = int(value)
        else:
            self.sampler = replace(self.sampler, **{name: specs(Sampler)[name].type(value)})

    def toggle_greedy(self) -> None:
        if self.sampler.temperature == 0:
            self.sampler = replace(self.sampler, temperature=self._before_greedy)
        else:
            self._before_greedy = self.sampler.temperature
            self.sampler = replace(self.sampler, temperature=0.0)

    def hint(self) -> str:
        if self.focused == "ban":
            return keyed(
                N_("{slider_up_key} bans a word or a phrase, and {slider_down_key} lifts the last ban.")
            )
        if self.focused_part:
            return _("This part's share of every probability. Adjust it while the text is generated.")
        if self.focused in specs(Sampler):
            spec = specs(Sampler)[self.focused]
            return _("{term}: {meaning}", term=setting_name(spec.title), meaning=spec.help)
        return _("The speed: how many tokens are streamed in a second.")

    def draw(self, width: int, is_tall: bool = False) -> list[Text]:
        """The page that has the focus, or else the first; and under it what is on in the others."""
        names = self._names
        start = names.index(self.focused or names[0]) // _ON_A_PAGE * _ON_A_PAGE
        page = names[start : start + _ON_A_PAGE]
        lines = self._over_tracks(page, width) if is_tall else [self._beside_tracks(page, width)]
        others = [self._slider(name) for name in names if name not in page]
        elsewhere = dotted(f"{slider.title} {slider.value}" for slider in others if slider.is_on)
        return [*lines, *wrap(elsewhere, width)] if elsewhere else lines

    @property
    def _weight_sliders(self) -> list[str]:
        return [_WEIGHT + part for part in self.weights]

    @property
    def _names(self) -> list[str]:
        return [*_SETTINGS, *self._weight_sliders]

    def _over_tracks(self, page: list[str], width: int) -> list[Text]:
        each = column_width(width, _ON_A_PAGE)
        columns = []
        for name in page:
            title, value = self._words(name)
            columns.append(
                [
                    spread(title, tail(value, each - min(title.cell_len, each // 2) - 1), each),
                    self._track(name, each),
                ]
            )
        return beside(columns, each)

    def _beside_tracks(self, page: list[str], width: int) -> Text:
        words = [self._words(name) for name in page]
        taken = sum(title.cell_len + max(value.cell_len, _VALUE_WIDTH) + 2 for title, value in words)
        length = (width - taken - len(_GAP) * (len(page) - 1)) // len(page)
        parts = []
        for name, (title, value) in zip(page, words, strict=True):
            track = self._track(name, length) if length >= _SHORTEST_TRACK else Text()
            value.pad_right(max(_VALUE_WIDTH - value.cell_len, 0))
            parts.append(Text(" ").join(part for part in (title, track, value) if part))
        return Text(_GAP).join(parts)

    def _words(self, name: str) -> tuple[Text, Text]:
        slider = self._slider(name)
        if name == self.focused:
            return line((slider.title, SELECTED)), line((slider.value, bold(WARN)))
        return line(slider.title), line((slider.value, "bold" if slider.is_on else MUTED))

    def _track(self, name: str, length: int) -> Text:
        share = self._slider(name).share
        if share is None:
            return Text()
        before = round(share * (length - 1))
        style = WARN if name == self.focused else ACCENT
        return line(("━" * before + "●", style), ("─" * (length - before - 1), FAINT))

    def _slider(self, name: str) -> _Slider:
        if name in self._weight_sliders:
            part = name.removeprefix(_WEIGHT)
            return _Slider(part, f"{self.weights[part]:.0%}", self.weights[part], is_on=True)
        if name == "speed":
            # Translators: tokens a second.
            return _Slider(
                _("speed"), _("{speed}/s", speed=self.speed), _along(name, self.speed), is_on=False
            )
        spec, value = specs(Sampler)[name], getattr(self.sampler, name)
        title, is_on = setting_name(spec.title), value != spec.default
        if name == "ban":
            phrases = tail(" ".join(f"“{phrase}”" for phrase in value), _LONGEST_BANS).plain
            return _Slider(title, phrases or _("off"), None, is_on)
        if name == "temperature":
            return _Slider(title, f"{value:g}" if value else _("greedy"), _along(name, value), is_on=True)
        return _Slider(title, f"{value:g}" if is_on else _("off"), _along(name, value), is_on)


def _along(name: str, value: float) -> float:
    """The stops are evenly spaced along the track."""
    stops = STOPS[name]
    return min(bisect_left(stops, value - _ROUNDING) / (len(stops) - 1), 1.0)
