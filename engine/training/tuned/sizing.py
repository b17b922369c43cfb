"""Plans a built-in network's run: its config, batch and learning rate, from the text, budget and machine.

Each constant is given with the trade that it settles. `tests/benchmarks/ablation.py` measures what it earns
on validation text, and `fitting.py` fits it again. Only a budget in seconds looks at the machine's speed.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

import msgspec

from engine.base.hints import Fix, Hint
from engine.base.messages import _
from engine.base.records import checked
from engine.book.network import Config
from engine.machine.memory import require_memory
from engine.models.neural.config import from_header, to_header
from engine.training.fine_tuning import BaseWeights
from engine.training.job import TEXTBOOK, NetworkSettings, TrainingJob
from engine.training.plan import (
    MOST_FLOPS_PER_SECOND,
    TRAINING_FLOPS_PER_WEIGHT,
    USUAL_FLOPS_PER_SECOND,
    Plan,
    choose_threads,
    most_epochs,
    shrink_to_fit,
)
from engine.training.schedule import DEFAULT_SECONDS
from engine.training.tuned.precision import Precision
from engine.training.tuned.rates import USUAL_EMBEDDING_RATE, Rates, for_muon
from engine.training.tuned.softmax import SAMPLE_SIZE

C = TypeVar("C", bound=Config)

_USUAL_WIDTH, USUAL_BATCH_TOKENS = 192, 512  # for a first estimate, before the sizes are known

_WIDEST_TRIAL = 256  # a wider network would take too long to time
_SHARE_FOR_STEPS = 0.85  # of a budget; the rest goes to checkpoints and the final validation

# The batch. Muon's step is costly, so even a short run gains from large batches.
_SMALL_BATCH_TOKENS, _LARGE_BATCH_TOKENS, _TEXT_FOR_LARGE_BATCH = 512, 1024, 60_000
_USUAL_SEQUENCE_LENGTH = 32

# The width. A wider network can hold more, but sees fewer tokens for the same budget.
WIDTH_STEP = 16  # multiples of it suit the CPU's vector instructions
NARROWEST_EMBEDDING = 32
_WIDTHS = range(32, 1025, WIDTH_STEP)
_BASE_WIDTH, _BASE_FLOPS, _WIDTH_BY_FLOPS = 256, 2.5e13, 0.25  # past that budget, width grows as this power
_WIDTH_FOR_ONE_TOKEN, _WIDTH_BY_TEXT = 32, 0.2  # a text bears a width of 32 × tokens^0.2
_MINUTES_FLOPS = 1e13  # about what a laptop does in one
_NARROW = 64  # in a network no wider, threads and casts to bfloat16 may cost more than they save

# Dropout grows with the epochs, and with the weights that there are for each token of the text.
_EPOCHS_WITHOUT_DROPOUT = 2.5
_DROPOUT_PER_LOG_EPOCH = 0.16
_DROPOUT_BY_WEIGHTS = 0.2  # a power

_MOST_DECAY_PER_STEP = 0.02  # as a share of a weight

# Fine-tuning. These were fitted from a novel to 4,000 and 23,000 words of others.
_LEAST_FINE_TUNING_RATE, _LEAST_FINE_TUNING_EPOCHS = 0.12, 0.2  # as shares of the usual ones
_MOST_FINE_TUNING_DROPOUT = 0.3

# What a token costs. Work that is not arithmetic is counted as the arithmetic that takes as long.
_LOGIT_OVERHEAD = 100  # the exponential and the update of a sampled word, as so many more weights
_DISTINCT_TARGETS = 0.35  # the share of a batch's targets that add a word to the softmax's sample
_STEP_OVERHEAD = 2.5e8  # FLOPs; Python's and torch's fixed cost for a step

# Memory.
_BYTES_PER_NUMBER = 4
_COPIES_OF_WEIGHTS = 8  # with their gradients, the optimiser's means, their own mean and a checkpoint
_ACTIVATIONS_PER_NEURON = 20  # kept for backpropagation, for each token
_COPIES_OF_LOGITS = 3


class TunedPlan(Plan, Generic[C], frozen=True, kw_only=True):
    config: C
    #: The embedding's learning rate and weight decay, as multiples of the layers'.
    embedding_rate: float = USUAL_EMBEDDING_RATE
    embedding_decay: float = 1.0
    #: Whether a recurrent network's matrices are updated by SOAP.
    uses_soap: bool = False
    precision: Precision = "float32"

    def sizes(self) -> dict[str, int | float | str]:
        sizes = {
            key: size for key, size in to_header(self.config).items() if key not in ("cell", "embedding")
        }
        common = super().sizes()
        sizes.setdefault("window", common.pop("window"))  # with no context length, it is the BPTT length
        precision = {} if self.precision == "float32" else {"precision": self.precision}
        return sizes | {"dropout": self.config.dropout} | common | precision

    def to_stored(self) -> dict[str, Any]:
        """The format has the config's keys beside the plan's own, whose `window` is the sequence length."""
        stored, sizes = super().to_stored(), to_header(self.config)
        del stored["config"]
        if "window" in sizes:
            sizes["context"] = sizes.pop("window")
        in_every_plan = {"layers": 1, "embedding": self.config.width, "dropout": self.config.dropout}
        return stored | in_every_plan | sizes


#: Trains by a plan for a moment, and returns the tokens a second.
Timer = Callable[[TunedPlan[Any]], float]


def read_plan(job: TrainingJob[Any], config_class: type[C], stored: Any) -> TunedPlan[C]:
    """The inverse of `to_stored`. Formats 1 and 2 left a recurrent network's cell to the run's kind."""
    header = {"cell": job.kind, **stored, "window": stored.get("context")}
    config = from_header(config_class, header, len(job.corpus.vocabulary.tokens), stored["dropout"])
    return checked({**stored, "config": config}, TunedPlan[Any])


@dataclass(frozen=True)
class Allowance:
    """What the first budget buys."""

    flops: float
    #: The most tokens that it allows, and about how many a network of the usual size would see.
    most_tokens: float
    usual_tokens: float
    threads: int


class Planner(ABC, Generic[C]):
    """Each kind of network has a subclass. It must say how to make a config, and count that one's weights.

    It may also say what suits the kind, and what the kind costs, where that differs from the usual.
    """

    #: The greatest width that is of use, against an LSTM's, and the least that is worth the tokens it buys.
    relative_width = 1.0
    narrowest = 32
    #: More epochs than these add little, so what is left of a budget goes to width.
    enough_epochs = 12.0
    #: A budget of 10¹³ FLOPs is best spent on so many tokens, and they grow as this power of it.
    tokens_for_budget, tokens_by_flops = 1.9e6, 0.4
    most_dropout = 0.7

    def __init__(self, job: TrainingJob[NetworkSettings]) -> None:
        self.job, self.settings = job, job.settings
        self.vocabulary_size, self.text_tokens = len(job.corpus.vocabulary.tokens), len(job.corpus.train)

    @abstractmethod
    def config(self, width: int, flops: float) -> C:
        """The network of this width, with any sizes that the user gave, for a budget of so many FLOPs."""

    @abstractmethod
    def weights_in_layers(self, config: C) -> int:
        """About how many it has, beside its embedding."""

    # What suits the kind.

    def usual_config(self) -> C:
        """For a first estimate of what the budget buys."""
        return self.config(round(_USUAL_WIDTH * self.relative_width), flops=0)

    def sequence_length(self, allowance: Allowance) -> int:
        return self.settings.window or _USUAL_SEQUENCE_LENGTH

    def batch_size(self, allowance: Allowance) -> int:
        batch_tokens = (
            _SMALL_BATCH_TOKENS if self.text_tokens < _TEXT_FOR_LARGE_BATCH else _LARGE_BATCH_TOKENS
        )
        return math.ceil(batch_tokens / self.sequence_length(allowance))

    def rates(self, config: C, run_tokens: float) -> Rates:
        return for_muon(1.0, run_tokens, self.text_tokens)

    def relative_dropout(self, weights_per_token: float) -> float:
        """From 0 to 1. With fewer weights than the text has tokens, a network cannot memorise it."""
        return min(weights_per_token, 1) ** 2

    def suits_soap(self, config: C, batch_tokens: int) -> bool:
        return False

    # What it costs.

    def work_in_layers(self, config: C) -> float:
        """For one token, as the number of weights that would take as long."""
        return self.weights_in_layers(config)

    def step_overhead(self, config: C, batch_tokens: int) -> float:
        return _STEP_OVERHEAD

    def activations(self, config: C) -> int:
        """For one token, and here for one layer."""
        return _ACTIVATIONS_PER_NEURON * config.width

    def weights(self, config: C) -> int:
        return self.weights_in_layers(config) + config.vocabulary_size * _embedding_size(config)

    def flops_per_token(self, config: C, batch_tokens: int) -> float:
        sampled_words = min(config.vocabulary_size, SAMPLE_SIZE + _DISTINCT_TARGETS * batch_tokens)
        in_softmax = sampled_words * (_embedding_size(config) + _LOGIT_OVERHEAD)
        work = self.work_in_layers(config) + in_softmax
        return TRAINING_FLOPS_PER_WEIGHT * work + self.step_overhead(config, batch_tokens) / batch_tokens

    def bytes_needed(self, config: C, batch_tokens: int) -> float:
        per_token = self.activations(config) + _COPIES_OF_LOGITS * (SAMPLE_SIZE + batch_tokens)
        return _BYTES_PER_NUMBER * (_COPIES_OF_WEIGHTS * self.weights(config) + batch_tokens * per_token)

    # The plan that follows.

    def plan(self, tokens_per_second: Timer, precision: Precision = "float32") -> TunedPlan[C]:
        """A budget in seconds is turned into FLOPs by timing a few real steps."""
        job, budget = self.job, self.job.budgets[0]
        flops_per_second = USUAL_FLOPS_PER_SECOND
        if budget.is_by_clock:
            trial = self._plan_for(self._allowance(flops_per_second), precision, widest=_WIDEST_TRIAL)
            cost = self.flops_per_token(trial.config, trial.batch_size * trial.sequence_length)
            flops_per_second = min(_SHARE_FOR_STEPS * tokens_per_second(trial) * cost, MOST_FLOPS_PER_SECOND)
        plan = self._plan_for(self._allowance(flops_per_second), precision)
        return self._for_fine_tuning(plan, job.base) if job.base else plan

    def _plan_for(
        self, allowance: Allowance, precision: Precision, widest: int | None = None
    ) -> TunedPlan[C]:
        job, budget = self.job, self.job.budgets[0]
        batch_size, length = shrink_to_fit(
            self.batch_size(allowance), self.sequence_length(allowance), self.text_tokens
        )
        batch_tokens = batch_size * length

        width = self.settings.width or self._choose_width(allowance.flops, batch_tokens)
        config = self.config(min(width, widest) if widest else width, allowance.flops)
        no_room = _("There is not enough memory for a network of width {width:,}.", width=width)
        require_memory(self.bytes_needed(config, batch_tokens), no_room, Hint(Fix.SHRINK_NETWORK))
        threads = allowance.threads
        if width <= _NARROW and not job.common.threads and not budget.is_by_clock:
            threads = 1  # by the clock, the run finds out for itself

        cost = self.flops_per_token(config, batch_tokens)
        if budget.steps:
            run_tokens: float = budget.steps * batch_tokens
        elif budget.epochs:
            run_tokens = allowance.most_tokens
        else:
            run_tokens = min(allowance.most_tokens, allowance.flops / cost)

        dropout = self._choose_dropout(config, run_tokens)
        rates = self.rates(config, run_tokens)
        decay = min(batch_tokens / rates.memory, _MOST_DECAY_PER_STEP)
        embedding_decay = min(batch_tokens / rates.embedding_memory, _MOST_DECAY_PER_STEP)
        return TunedPlan(
            config=replace(config, dropout=dropout),
            batch_size=batch_size,
            sequence_length=length,
            learning_rate=self.settings.rate or rates.learning_rate,
            weight_decay=decay / rates.learning_rate,
            embedding_rate=rates.embedding_rate,
            embedding_decay=embedding_decay / decay,
            lr_schedule=rates.lr_schedule,
            max_norm=self.settings.clip or 0,
            threads=threads,
            most_epochs=most_epochs(self.text_tokens),
            planned_flops=run_tokens * cost,
            uses_soap=self.suits_soap(config, batch_tokens),
            precision=precision if width > _NARROW else "float32",
        )

    def _allowance(self, flops_per_second: float) -> Allowance:
        budget, threads = self.job.budgets[0], choose_threads(self.job.common)
        usual_cost = self.flops_per_token(self.usual_config(), USUAL_BATCH_TOKENS)
        if budget.epochs:
            most_tokens = budget.epochs * self.text_tokens
            flops = most_tokens * usual_cost
        elif budget.steps:
            most_tokens = budget.steps * min(USUAL_BATCH_TOKENS, self.text_tokens)
            flops = most_tokens * usual_cost
        else:
            most_tokens = math.inf if budget.seconds else most_epochs(self.text_tokens) * self.text_tokens
            flops = (budget.seconds or DEFAULT_SECONDS) * flops_per_second
        return Allowance(flops, most_tokens, min(most_tokens, flops / usual_cost), threads)

    def _choose_width(self, flops: float, batch_tokens: int) -> int:
        """As wide as the budget and the text deserve, provided that enough tokens are still seen."""
        for_budget = _BASE_WIDTH * max(flops / _BASE_FLOPS, 1) ** _WIDTH_BY_FLOPS
        for_text = _WIDTH_FOR_ONE_TOKEN * self.text_tokens**_WIDTH_BY_TEXT
        tokens_for_budget = self.tokens_for_budget * (flops / _MINUTES_FLOPS) ** self.tokens_by_flops
        enough_tokens = min(self.enough_epochs * self.text_tokens, tokens_for_budget)
        widest = self.relative_width * min(for_budget, for_text)
        for width in reversed(_WIDTHS):
            tokens_seen = flops / self.flops_per_token(self.config(width, flops), batch_tokens)
            if width <= widest and (tokens_seen >= enough_tokens or width <= self.narrowest):
                return width
        return _WIDTHS[0]

    def _choose_dropout(self, config: C, run_tokens: float) -> float:
        if self.settings.dropout is not None:
            return self.settings.dropout
        if self.settings.recipe == TEXTBOOK:
            return 0.0
        if not len(self.job.corpus.valid.ids):
            return 0.0  # with no validation set, there is nothing to do but memorise the text
        epochs = run_tokens / self.text_tokens
        repetition = math.log(max(epochs / _EPOCHS_WITHOUT_DROPOUT, 1))
        weights_per_token = self.weights(config) / self.text_tokens
        dropout = _DROPOUT_PER_LOG_EPOCH * repetition * math.pow(weights_per_token, _DROPOUT_BY_WEIGHTS)
        return round(self.relative_dropout(weights_per_token) * min(dropout, self.most_dropout), 2)

    def _for_fine_tuning(self, plan: TunedPlan[C], base: BaseWeights) -> TunedPlan[C]:
        """The smaller the new text is, the less the base model has to learn and the more it has to lose."""
        new_share = base.new_share(self.job.corpus)
        share_of_rate = max(new_share, _LEAST_FINE_TUNING_RATE)
        dropout = plan.config.dropout
        if self.settings.dropout is None:
            dropout = min(dropout, _MOST_FINE_TUNING_DROPOUT)
        with self.job.folder.reading():
            config = from_header(type(plan.config), base.header, self.vocabulary_size, dropout)
        return msgspec.structs.replace(
            plan,
            config=config,
            learning_rate=self.settings.rate or round(share_of_rate * plan.learning_rate, 5),
            weight_decay=new_share * plan.weight_decay,
            most_epochs=max(new_share, _LEAST_FINE_TUNING_EPOCHS) * plan.most_epochs,
        )


def _embedding_size(config: Config) -> int:
    """A network that has no size for its embedding makes it as wide as its layers."""
    return getattr(config, "embedding_size", config.width)
