"""The row of dials that sets the sampler and the pace."""

from dataclasses import dataclass, replace

from rich.text import Text

from engine.decoding.settings import DEFAULT_SAMPLER, Sampler
from engine.settings import specs
from tui.drawing.style import KEY, MUTED, dotted
from tui.driver import PACES

#: The values that each dial stops at, from the lowest up.
STOPS: dict[str, tuple[float, ...]] = {
    "temperature": (*(n / 10 for n in range(16)), 1.75, 2, 3, 5),
    "top_k": (0, 1, 2, 3, 4, 5, 7, 10, 15, 20, 30, 40, 60, 100, 200, 500),
    "top_p": (*(n / 20 for n in range(1, 20)), 0.98, 0.99, 1),
    "min_p": (0, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.7, 0.9),
    "pace": PACES,
}
_ROUNDING = 1e-9


@dataclass
class Dials:
    sampler: Sampler = DEFAULT_SAMPLER
    pace: int = 10
    #: The dial that the arrow keys turn, or None while they steer the text.
    held: str | None = None
    _before_greedy: float = DEFAULT_SAMPLER.temperature

    def shift(self, change: int) -> None:
        names = list(STOPS)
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
        if self.held in specs(Sampler):
            spec = specs(Sampler)[self.held]
            return f"{spec.title.capitalize()}: {spec.help[0].lower()}{spec.help[1:]}"
        return "Pace: how many tokens are streamed in a second."

    def draw(self) -> Text:
        dials = []
        for name in STOPS:
            words, style = self._reading(name)
            dials.append((words, f"reverse {KEY}" if name == self.held else style))
        return dotted(dials)

    def _reading(self, name: str) -> tuple[str, str]:
        """What a dial shows, and in which style."""
        if name == "pace":
            return f"{self.pace}/s", MUTED
        spec = specs(Sampler)[name]
        value = getattr(self.sampler, name)
        if name == "temperature" and value == 0:
            return "greedy", ""
        if name != "temperature" and value == spec.default:
            return f"{spec.title} off", MUTED
        return f"{spec.title} {value:g}", ""
