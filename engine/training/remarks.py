"""What a run has to say of itself, beside its figures."""

from engine.base.notes import Note, Remark


class OrderTooLarge(Remark, frozen=True):
    order: int

    def statement(self) -> str:
        return f"Order {self.order} would not fit in memory, so this is the best order below it."


class FallbackDiscounts(Remark, frozen=True):
    orders: tuple[int, ...]

    def statement(self) -> str:
        noun = "order" if len(self.orders) == 1 else "orders"
        listed = ", ".join(map(str, self.orders))
        return f"The counts give no valid discounts at {noun} {listed}, so the fallback discounts are used."


class AlphaUnused(Remark, frozen=True):
    def statement(self) -> str:
        return "alpha plays no part here: only add smoothing uses it."


class BudgetUnused(Remark, frozen=True):
    def statement(self) -> str:
        return "This model is counted in one pass, so a budget, a device or threads play no part."


class SplitHoldsOutRepeats(Remark, frozen=True):
    overlap: Note

    def statement(self) -> str:
        return (
            f"Its held-out text repeats its training text. {self.overlap} Train a new one for a fair figure."
        )


class GpuPassedOver(Remark, frozen=True):
    cause: str

    def statement(self) -> str:
        return f"{self.cause} It trains on the processor."


class StoppedEarly(Remark, frozen=True):
    worse_checkpoints: int

    def statement(self) -> str:
        return (
            f"It stopped early: {self.worse_checkpoints} checkpoints in a row were worse than the best, "
            "so more training would only overfit."
        )


class EpochLimitReached(Remark, frozen=True):
    epochs: float

    def statement(self) -> str:
        return f"It ended after {round(self.epochs)} epochs, the most for a run with no budget."


class TimeLimitReached(Remark, frozen=True):
    def statement(self) -> str:
        return "It ended after a minute, the most for a run with no budget."


class GainedNothing(Remark, frozen=True):
    def statement(self) -> str:
        return "The extra training gained nothing, so the earlier, better weights are kept."


class PartlyValidated(Remark, frozen=True):
    def statement(self) -> str:
        return "Scoring all of the validation text would not have kept to the budget."
