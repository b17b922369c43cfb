"""Measures a network on validation text and training text while it trains, in a small share of its budget."""

from engine.base.arrays import Floats
from engine.base.formatting import clamp
from engine.base.progress import Progress
from engine.corpus.codec import Encoded
from engine.corpus.corpus import Corpus
from engine.models.protocol import LanguageModel
from engine.training.budget import Schedule
from engine.training.plan import Plan
from engine.training.thinning import thinned, training_sample

_ALWAYS_WHOLE = 2500  # tokens; a validation text of about this length is not thinned,
_DEAR_FLOPS, _FEWEST_TOKENS = 6e10, 1000  # unless it would cost more than this, as with a huge vocabulary
_CHECKPOINTS_SHARE = 0.03  # of a budget, for all its checkpoints together
_CLOSING_SHARE = 0.14  # of a budget in seconds, for the closing pass
_CLOSING_FLOPS = 2e12  # for the closing pass, where there is no clock to bound it
_SCORING_FLOPS_PER_WEIGHT = 2  # to score a token: a multiplication and an addition
_MOST_TRAINING_TOKENS = 5000  # that a checkpoint scores
_FASTEST_RISE = 1.2  # of the estimated cost at one checkpoint, so that a slow moment does not mislead it


class Validation:
    def __init__(
        self, corpus: Corpus, plan: Plan, schedule: Schedule, parameters: int, progress: Progress
    ) -> None:
        self._schedule, self._position, self._progress = schedule, schedule.position, progress
        self._flops_per_token = _SCORING_FLOPS_PER_WEIGHT * parameters
        self.is_held_out = corpus.validates
        fewest = clamp(_DEAR_FLOPS / self._flops_per_token, _FEWEST_TOKENS, _ALWAYS_WHOLE)
        # With no validation text, training text still shows if the loss blows up.
        self._whole = corpus.valid if self.is_held_out else training_sample(corpus, fewest)

        if not self._position.validation_tokens:
            flops_per_checkpoint = _CHECKPOINTS_SHARE * plan.planned_flops / schedule.checkpoints
            affordable = max(flops_per_checkpoint / self._flops_per_token, fewest)
            self._position.validation_tokens = len(thinned(self._whole, affordable).ids)
        #: What every checkpoint scores, for its two curves.
        self.checkpoint_text = thinned(self._whole, self._position.validation_tokens)
        training_tokens = clamp(self._position.validation_tokens, fewest, _MOST_TRAINING_TOKENS)
        self.training_text = training_sample(corpus, training_tokens)
        self._reserve_time()

    def losses(self, model: LanguageModel, text: Encoded) -> Floats:
        """Each known token's loss in nats, from the full softmax."""
        log_probs = model.score_for_validation(text.ids, self._progress)
        return -log_probs[text.known]

    def checkpoint_losses(self, model: LanguageModel) -> Floats:
        """The losses on the checkpoints' text. It is timed, to learn what the closing pass will take."""
        clock = self._schedule.clock
        began = clock.read()
        losses = self.losses(model, self.checkpoint_text)
        cost = (clock.read() - began) / len(self.checkpoint_text.ids)

        earlier_cost = self._position.validation_seconds_per_token
        if earlier_cost:
            cost = min(cost, earlier_cost * _FASTEST_RISE)
        self._position.validation_seconds_per_token = cost
        self._reserve_time()
        return losses

    def closing_text(self) -> Encoded:
        """As much of the validation text as can be afforded at the end of a budget."""
        return thinned(self._whole, self._closing_tokens())

    def share_of_whole(self, text: Encoded) -> float:
        return len(text.ids) / len(self._whole.ids)

    def _closing_tokens(self) -> float:
        if not self._schedule.seconds:
            return _CLOSING_FLOPS / self._flops_per_token
        cost = self._position.validation_seconds_per_token
        if not cost:  # nothing has been timed yet
            return self._position.validation_tokens
        closing_seconds = _CLOSING_SHARE * self._schedule.seconds - self._schedule.dear_checkpoint_seconds
        seconds_per_pass = closing_seconds / self._closing_passes()
        return max(seconds_per_pass / cost, self._position.validation_tokens)

    def _closing_passes(self) -> int:
        """After a later budget, the last weights are usually scored as well as the best ones."""
        return 1 if self._position.budget_index == 0 else 2

    def _reserve_time(self) -> None:
        """For the last checkpoint, and for a closing pass if that would score any more."""
        tokens: float = self._position.validation_tokens + len(self.training_text.ids)
        closing_tokens = min(self._closing_tokens(), len(self._whole.ids))
        if closing_tokens > self._position.validation_tokens:
            tokens += closing_tokens * self._closing_passes()
        self._schedule.reserved_seconds = tokens * self._position.validation_seconds_per_token
