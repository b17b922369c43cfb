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
    #: How many tokens it has trained on since the last checkpoint.
    unchecked_tokens: int = field(default=0, name="loss_tokens")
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
