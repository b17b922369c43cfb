"""A way of choosing tokens, as a row of the decoding lab has it."""

from dataclasses import dataclass

from engine.decoding.settings import PURE_SAMPLING, Request, Sampler


@dataclass(frozen=True)
class Strategy:
    """A sampler, or a beam with any restraints. With neither, it is the author's: the held-out text."""

    sampler: Sampler | None = None
    beam: int | None = None

    def __str__(self) -> str:
        if self.sampler and self.beam:
            return f"beam {self.beam}, {self.sampler}"
        if self.sampler:
            return str(self.sampler)
        if self.beam:
            return f"beam {self.beam}"
        return "held-out"

    @property
    def family(self) -> str | None:
        """The name of all that turn this one dial. None for the author, or for several dials."""
        if self.sampler and self.sampler.restraints.changed():
            return "restrained"
        if self.beam:
            return "beam"
        if self.sampler is None:
            return None
        if self.sampler.temperature == 0:
            return "greedy"
        match list(self.sampler.changed()):
            case []:
                return "pure"
            case [setting]:
                return setting.replace("_", "-")
        return None

    @property
    def bans(self) -> bool:
        return bool(self.sampler and self.sampler.ban)

    def flags(self) -> list[str]:
        """Those of `generate` that give it."""
        sampler = self.sampler or PURE_SAMPLING
        return [*Request(beam=self.beam).flags(), *sampler.flags()]


HELD_OUT = Strategy()
GREEDY = Strategy(Sampler(temperature=0))
BEAM_WIDTH = 8
BEAM = Strategy(beam=BEAM_WIDTH)
