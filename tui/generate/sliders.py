"""The dials that set the sampler, the pace and a mixture's weights."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from rich.text import Text

from engine.base.settings import specs
from engine.decoding.settings import DEFAULT_SAMPLER, Sampler
from tui.driver import PACES
from tui.style import KEY, MUTED, dotted, line, rule, tail, wrap

#: The values that each dial stops at, from the lowest up.
STOPS: dict[str, tuple[float, ...]] = {
    "temperature": (*(n / 10 for n in range(16)), 1.75, 2, 3, 5),
    "top_k": (0, 1, 2, 3, 4, 5, 7, 10, 15, 20, 30, 40, 60, 100, 200, 500),
    "top_p": (*(n / 20 for n in range(1, 20)), 0.98, 0.99, 1),
    "min_p": (0, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.7, 0.9),
    "pace": PACES,
    "no_repeat": (0, 1, 2, 3, 4, 5, 6, 8, 10, 15, 20, 30),
    "repetition_penalty": (0.8, 0.9, 1, 1.05, 1.1, 1.2, 1.3, 1.5, 2, 3, 5),
}
_FIRST_ROW = ("temperature", "top_k", "top_p", "min_p", "pace")
#: These show only while one of them is on, or a dial is held.
_RESTRAINTS = ("ban", "no_repeat", "repetition_penalty")
_WEIGHT = "weight of "  # and a part's name
_LONGEST_BANS = 24  # cells
_INDENT = "   "  # as far as a rule's title is
_ROUNDING = 1e-9


@dataclass
class Dials:
    sampler: Sampler = DEFAULT_SAMPLER
    pace: int = 10
    #: The dial that the arrow keys turn, or None while they steer the text.
    held: str | None = None
    #: Of a mixture's parts. The session turns them, and they come back in its view.
    weights: dict[str, float] = field(default_factory=dict)
    _before_greedy: float = DEFAULT_SAMPLER.temperature

    @property
    def held_part(self) -> str | None:
        """The part of a mixture whose weight is held."""
        return self.held.removeprefix(_WEIGHT) if self.held in self._weight_dials else None

    def show_weights(self, weights: dict[str, float]) -> None:
        if self.held_part and self.held_part not in weights:
            self.held = _FIRST_ROW[0]
        self.weights = weights

    def ban(self, phrase: str) -> None:
        self.sampler = replace(self.sampler, ban=tuple(dict.fromkeys([*self.sampler.ban, phrase])))

    def lift_last_ban(self) -> None:
        self.sampler = replace(self.sampler, ban=self.sampler.ban[:-1])

    def shift(self, change: int) -> None:
        names = [*_FIRST_ROW, *_RESTRAINTS, *self._weight_dials]
        self.held = names[(names.index(self.held or names[0]) + change) % len(names)]

    def turn(self, name: str, change: int) -> None:
        now = self.pace if name == "pace" else getattr(self.sampler, name)
        if change > 0:
            value = min((stop for stop in STOPS[name] if stop > now + _ROUNDING), default=now)
        else:
            value = max((stop for stop in STOPS[name] if stop < now - _ROUNDING), default=now)
        if name == "pace":
            self.pace = int(value)
        else:
            self.sampler = replace(self.sampler, **{name: specs(Sampler)[name].type(value)})

    def toggle_greedy(self) -> None:
        if self.sampler.temperature == 0:
            self.sampler = replace(self.sampler, temperature=self._before_greedy)
        else:
            self._before_greedy = self.sampler.temperature
            self.sampler = replace(self.sampler, temperature=0.0)

    def hint(self) -> str:
        if self.held == "ban":
            return "Ban: ↑ forbids a word or a phrase, and ↓ lifts the last ban."
        if self.held_part:
            return "Weight: this part's share of every probability. Turn it while the text is written."
        if self.held in specs(Sampler):
            spec = specs(Sampler)[self.held]
            return f"{spec.title.capitalize()}: {spec.help[0].lower()}{spec.help[1:]}"
        return "Pace: how many tokens are streamed in a second."

    def draw(self, width: int) -> list[Text]:
        lines = [rule(self._row(_FIRST_ROW), width)]
        if self.held or self.sampler.restraints.changed():
            lines.append(line(_INDENT, self._row(_RESTRAINTS)))
        if self.weights:
            lines += [
                line(_INDENT, each) for each in wrap(self._row(self._weight_dials), width - len(_INDENT))
            ]
        return lines

    @property
    def _weight_dials(self) -> list[str]:
        return [_WEIGHT + part for part in self.weights]

    def _row(self, names: Sequence[str]) -> Text:
        dials = []
        for name in names:
            words, style = self._reading(name)
            dials.append((words, f"reverse {KEY}" if name == self.held else style))
        return dotted(dials)

    def _reading(self, name: str) -> tuple[str, str]:
        """What a dial shows, and in which style."""
        if name == "pace":
            return f"{self.pace}/s", MUTED
        if name in self._weight_dials:
            part = name.removeprefix(_WEIGHT)
            return f"{part} {self.weights[part]:.0%}", ""
        if name == "ban" and self.sampler.ban:
            phrases = " ".join(f"“{phrase}”" for phrase in self.sampler.ban)
            return f"ban {tail(phrases, _LONGEST_BANS).plain}", ""
        spec = specs(Sampler)[name]
        value = getattr(self.sampler, name)
        if name == "temperature" and value == 0:
            return "greedy", ""
        if name != "temperature" and value == spec.default:
            return f"{spec.title} off", MUTED
        return f"{spec.title} {value:g}", ""
