"""How the learning rate rises and falls over a budget."""

from msgspec import Struct


class Ramp(Struct, frozen=True):
    """It rises briefly, may hold, and falls evenly. The defaults are also what format 1 did."""

    #: The shares of a budget by which the rate has risen, and after which it falls.
    warm_up: float = 0.03
    falls_from: float = 0.0
    #: The share of the rate that is left at the end.
    last_rate: float = 0.0

    def lr_scale(self, share_spent: float) -> float:
        """The share of the full learning rate to use at this point."""
        rising = share_spent / self.warm_up
        share_of_fall = (share_spent - self.falls_from) / (1 - self.falls_from)
        whole_fall = 1 - self.last_rate
        falling = 1 - share_of_fall * whole_fall
        return min(rising, 1, falling)
