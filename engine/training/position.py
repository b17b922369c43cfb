"""Where a network's run stands. It is saved with each checkpoint, so that the run can be resumed."""

from msgspec import Struct, field


class Position(Struct):
    """A field's `name` is its key in the stored format."""

    step: int = 0
    seconds: float = 0.0
    #: Which budget is being spent: 0 for the first, and one more for each request to train for longer.
    budget_index: int = field(default=0, name="leg")
    budget_start_step: int = field(default=0, name="leg_step")
    budget_start_seconds: float = field(default=0.0, name="leg_seconds")
    checkpoints_taken: int = field(default=0, name="leg_checkpoints")
    #: The training loss since the last checkpoint, as a sum and a count.
    loss_sum: float = 0.0
    loss_tokens: int = 0
    #: How many checkpoints in a row have been clearly worse than the best.
    worse_in_a_row: int = 0
    #: How many validation tokens a checkpoint scores, and what scoring one has cost.
    validation_tokens: int = field(default=0, name="check_tokens")
    validation_seconds_per_token: float = field(default=0.0, name="check_cost")

    def begin_budget(self, index: int) -> None:
        self.budget_index = index
        self.budget_start_step = self.step
        self.budget_start_seconds = self.seconds
        self.checkpoints_taken = 0
        self.worse_in_a_row = 0

    def count_step(self, mean_loss: float, tokens: int) -> None:
        self.step += 1
        self.loss_sum += mean_loss * tokens
        self.loss_tokens += tokens

    def take_train_loss(self) -> float | None:
        """The mean since it was last taken, or None if there has been no step."""
        if not self.loss_tokens:
            return None
        mean = self.loss_sum / self.loss_tokens
        self.loss_sum, self.loss_tokens = 0.0, 0
        return mean
