"""The row of dials that sets the sampler and the pace."""

from dataclasses import dataclass, replace

from rich.text import Text

from engine.decoding.settings import PLEASANT, Sampler
from engine.settings import specs
from tui.drawing.ink import KEY, MUTED, dotted, line
from tui.driver import PACES

#: The values that each dial stops at, from the lowest up.
STOPS: dict[str, tuple[float, ...]] = {
    "temperature": (*(n / 10 for n in range(16)), 1.75, 2, 3, 5),
    "top_k": (0, 1, 2, 3, 4, 5, 7, 10, 15, 20, 30, 40, 60, 100, 200, 500),
    "top_p": (*(n / 20 for n in range(1, 20)), 0.98, 0.99, 1),
    "min_p": (0, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.7, 0.9),
    "pace": PACES,
}


@dataclass
class Dials:
    sampler: Sampler = PLEASANT
    pace: int = 10
    #: The dial that the arrow keys turn, or None while they steer the text.
    held: str | None = None
    _warm: float = PLEASANT.temperature  # the temperature to come back to from greedy

    def shift(self, change: int) -> None:
        names = list(STOPS)
        self.held = names[(names.index(self.held or names[0]) + change) % len(names)]

    def turn(self, name: str, change: int) -> None:
        now = self.pace if name == "pace" else getattr(self.sampler, name)
        beyond = [stop for stop in STOPS[name] if (stop - now) * change > 1e-9]
        value = min(beyond, key=lambda stop: abs(stop - now), default=now)
        if name == "pace":
            self.pace = int(value)
        else:
            self.sampler = replace(self.sampler, **{name: specs(Sampler)[name].type(value)})

    def toggle_greedy(self) -> None:
        temperature = self.sampler.temperature
        self.sampler = replace(self.sampler, temperature=0.0 if temperature else self._warm)
        self._warm = temperature or self._warm

    def hint(self) -> str:
        if self.held in specs(Sampler):
            spec = specs(Sampler)[self.held]
            return f"{spec.title.capitalize()}: {spec.help[0].lower()}{spec.help[1:]}"
        return "Pace: how many tokens are streamed in a second."

    def draw(self) -> Text:
        dials = []
        for name, spec in specs(Sampler).items():
            value = getattr(self.sampler, name)
            off = value == spec.default and name != "temperature"
            words = (
                "greedy"
                if name == "temperature" and not value
                else f"{spec.title} {'off' if off else f'{value:g}'}"
            )
            dials.append((name, words, MUTED * off))
        dials.append(("pace", f"{self.pace}/s", MUTED))
        return dotted(
            line((words, f"reverse {KEY}" if name == self.held else ink)) for name, words, ink in dials
        )
