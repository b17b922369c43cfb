"""Scores a network on the validation and training sets as it trains, in a small share of its budget."""

import numpy as np

from engine.base.arrays import Floats
from engine.base.formatting import clamp
from engine.base.progress import Progress
from engine.corpus.codec import Encoded
from engine.corpus.corpus import Corpus
from engine.corpus.split.spans import sequence_starts
from engine.models.protocol import LanguageModel
from engine.training.schedule import Schedule

ALWAYS_WHOLE = 2500  # tokens; a validation set of about this length is not thinned,
_MOST_FLOPS, _FEWEST_TOKENS = 6e10, 1000  # unless it would cost more than this, as with a huge vocabulary
CHECKPOINTS_SHARE = 0.03  # of a budget, for all its checkpoints together
_FINAL_SHARE = 0.14  # of a budget in seconds, for the final pass
FINAL_FLOPS = 2e12  # for the final pass, where there is no clock to bound it
_SCORING_FLOPS_PER_WEIGHT = 2  # to score a token: a multiplication and an addition
_MOST_TRAINING_TOKENS = 5000  # that a checkpoint scores
_FASTEST_RISE = 1.2  # of the estimated cost at one checkpoint, so that a slow moment does not mislead it

# A text that costs too much to score is thinned to excerpts.
_EXCERPT = 500  # tokens
_EXCERPT_OF_LIST = 25  # its items need no context, and more excerpts make a fairer sample
_FEWEST_EXCERPTS = 2
_WORTH_THINNING = 1.25  # a text that is less than this many times too long is kept whole


class Validation:
    def __init__(
        self, corpus: Corpus, planned_flops: float, schedule: Schedule, parameters: int, progress: Progress
    ) -> None:
        self._schedule, self._position, self._progress = schedule, schedule.position, progress
        self._flops_per_token = _SCORING_FLOPS_PER_WEIGHT * parameters
        self.has_validation_set = corpus.validates
        fewest = clamp(_MOST_FLOPS / self._flops_per_token, _FEWEST_TOKENS, ALWAYS_WHOLE)
        # With no validation set, training text still shows if the loss blows up.
        self._whole = corpus.valid if self.has_validation_set else training_sample(corpus, fewest)

        if not self._position.validation_tokens:
            flops_per_checkpoint = CHECKPOINTS_SHARE * planned_flops / schedule.checkpoints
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
        """The losses on the checkpoints' text. It is timed, to learn what the final pass will take."""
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

    def final_text(self) -> Encoded:
        """As much of the validation set as can be afforded at the end of a budget."""
        return thinned(self._whole, self._final_tokens())

    def share_of_whole(self, text: Encoded) -> float:
        return len(text.ids) / len(self._whole.ids)

    def _final_tokens(self) -> float:
        if not self._schedule.seconds:
            return FINAL_FLOPS / self._flops_per_token
        cost = self._position.validation_seconds_per_token
        if not cost:  # nothing has been timed yet
            return self._position.validation_tokens
        final_seconds = _FINAL_SHARE * self._schedule.seconds - self._schedule.slow_checkpoint_seconds
        seconds_per_pass = final_seconds / self._final_passes()
        return max(seconds_per_pass / cost, self._position.validation_tokens)

    def _final_passes(self) -> int:
        """After a later budget, the last weights are usually scored as well as the best ones."""
        return 1 if self._position.budget_index == 0 else 2

    def _reserve_time(self) -> None:
        """For the last checkpoint, and for a final pass if that would score any more."""
        tokens: float = self._position.validation_tokens + len(self.training_text.ids)
        final_tokens = min(self._final_tokens(), len(self._whole.ids))
        if final_tokens > self._position.validation_tokens:
            tokens += final_tokens * self._final_passes()
        self._schedule.reserved_seconds = tokens * self._position.validation_seconds_per_token


def training_sample(corpus: Corpus, tokens: float) -> Encoded:
    """A part of the training set, to be scored just as the validation set is.

    Validation leaves out words that are out of vocabulary. So a word that occurs only once is left out here:
    had its one sentence been in the validation set, it would be out of vocabulary.
    """
    occurs_again = corpus.token_counts > 1
    excerpt_length = _EXCERPT if corpus.vocabulary.scheme.is_running_text else _EXCERPT_OF_LIST
    sample = thinned(Encoded(corpus.train, occurs_again[corpus.train]), tokens, excerpt_length)
    if not sample.known.any():  # a text of a few words may have no others
        return Encoded(sample.ids, ~sample.known)
    return sample


def thinned(text: Encoded, tokens: float, excerpt_length: int = _EXCERPT) -> Encoded:
    """The text, or about `tokens` of it in evenly spread excerpts."""
    if len(text.ids) <= max(tokens, _FEWEST_EXCERPTS * _EXCERPT) * _WORTH_THINNING:
        return text

    # Cut at regular places, each moved back to the start of its sequence if that is near.
    regular = np.arange(0, len(text.ids), excerpt_length)
    starts = sequence_starts(text.ids)
    start_before = starts[np.searchsorted(starts, regular, side="right") - 1]
    cuts = np.where(regular - start_before < _EXCERPT, start_before, regular)
    edges = np.unique([*cuts, len(text.ids)])

    excerpts = len(edges) - 1
    usual_length = max(excerpt_length, len(text.ids) / excerpts)  # an excerpt is at least one whole sequence
    wanted = max(int(tokens // usual_length), _FEWEST_EXCERPTS)
    evenly_spread = (np.arange(wanted) + 0.5) * excerpts // wanted
    chosen = np.unique(evenly_spread).astype(int)
    positions = np.concatenate([np.arange(edges[excerpt], edges[excerpt + 1]) for excerpt in chosen])
    return Encoded(text.ids[positions], text.known[positions])
