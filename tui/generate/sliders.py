"""The sliders that set the sampler, the speed of the stream and a mixture's weights."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from rich.text import Text

from engine.base.messages import N_, _
from engine.base.settings import specs
from engine.decoding.settings import DEFAULT_SAMPLER, Sampler, setting_name
from engine.excerpts import Topic
from tui.actions import keyed
from tui.driver import SPEEDS
from tui.style import MUTED, SELECTED, dotted, line, rule, tail, wrap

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
_FIRST_ROW = ("temperature", "top_k", "top_p", "min_p", "speed")
#: These show only while one of them is on, or the sliders have the focus.
_BANS_AND_PENALTIES = ("ban", "no_repeat", "repetition_penalty")
_WEIGHT = "weight:"  # with a part's name, it names that part's slider
_LONGEST_BANS = 24  # cells
_INDENT = "   "  # as far as a rule's title is
_ROUNDING = 1e-9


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
            self.focused = _FIRST_ROW[0]
        self.weights = weights

    def ban(self, phrase: str) -> None:
        self.sampler = replace(self.sampler, ban=tuple(dict.fromkeys([*self.sampler.ban, phrase])))

    def lift_last_ban(self) -> None:
        self.sampler = replace(self.sampler, ban=self.sampler.ban[:-1])

    def choose(self, change: int) -> None:
        names = [*_FIRST_ROW, *_BANS_AND_PENALTIES, *self._weight_sliders]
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

    def draw(self, width: int) -> list[Text]:
        lines = [rule(self._row(_FIRST_ROW), width)]
        if self.focused or self.sampler.penalties.changed():
            lines.append(line(_INDENT, self._row(_BANS_AND_PENALTIES)))
        if self.weights:
            weights = wrap(self._row(self._weight_sliders), width - len(_INDENT))
            lines += [line(_INDENT, each) for each in weights]
        return lines

    @property
    def _weight_sliders(self) -> list[str]:
        return [_WEIGHT + part for part in self.weights]

    def _row(self, names: Sequence[str]) -> Text:
        sliders = []
        for name in names:
            words, style = self._label(name)
            sliders.append((words, SELECTED if name == self.focused else style))
        return dotted(sliders)

    def _label(self, name: str) -> tuple[str, str]:
        """What a slider shows, and in which style."""
        if name == "speed":
            # Translators: tokens a second.
            return _("{speed}/s", speed=self.speed), MUTED
        if name in self._weight_sliders:
            part = name.removeprefix(_WEIGHT)
            return f"{part} {self.weights[part]:.0%}", ""
        spec = specs(Sampler)[name]
        setting, value = setting_name(spec.title), getattr(self.sampler, name)
        if name == "ban" and value:
            phrases = " ".join(f"“{phrase}”" for phrase in value)
            return f"{setting} {tail(phrases, _LONGEST_BANS).plain}", ""
        if name == "temperature" and value == 0:
            return _("greedy"), ""
        if name != "temperature" and value == spec.default:
            return _("{setting} off", setting=setting), MUTED
        return f"{setting} {value:g}", ""
