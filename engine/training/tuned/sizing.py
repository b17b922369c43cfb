"""Chooses a network's sizes from the corpus, the budget and the machine.

`shapes.py` has what differs between the kinds. The constants were fitted on validation text, from a
15,000-token story to a million tokens of news. Each is given with the trade that it settles.
Only a budget in seconds looks at the machine's speed.
"""

import math
from dataclasses import dataclass

import msgspec
import torch
from msgspec import field

from engine.base.hints import Fix, Hint
from engine.machine.memory import require_memory
from engine.training.budget import DEFAULT_SECONDS
from engine.training.job import TrainingJob
from engine.training.origin import Origin
from engine.training.plan import Plan, choose_threads, flops_per_second, most_epochs, shrink_to_fit
from engine.training.tuned.rates import USUAL_EMBEDDING_RATE
from engine.training.tuned.settings import NetworkSettings
from engine.training.tuned.shapes import WIDTH_STEP, Shape

_USUAL_WIDTH, _USUAL_BATCH_TOKENS = 192, 512  # for a first estimate, before the sizes are known

# The batch. A short run gains more from many small steps, and a long one from quick large ones.
_SHORT_WINDOW, _LONG_WINDOW = 16, 32
_TOKENS_FOR_LONG_WINDOW = 2e6
_FEWEST_STEPS, _STEPS_PER_EPOCH = 600, 50  # a recurrent network's batch is the largest that leaves these
_RECURRENT_BATCH_TOKENS = (256, 512, 1024, 2048)
_FEWEST_TEXTS = 16  # in a batch, however long a window the user gives
_MUON_BATCH_TOKENS, _TEXT_FOR_LARGE_BATCH = (512, 1024), 60_000

# The width. A wider network can hold more, but sees fewer tokens for the same budget.
_WIDTHS = range(32, 1025, WIDTH_STEP)
_BASE_WIDTH, _BASE_FLOPS, _WIDTH_BY_FLOPS = 256, 2.5e13, 0.25  # past that budget, width grows as this power
_WIDTH_FOR_ONE_TOKEN, _WIDTH_BY_TEXT = 32, 0.2  # a text bears a width of 32 × tokens^0.2
_MINUTES_FLOPS = 1e13  # about what a laptop does in one
_WIDTH_FOR_THREADS = 64  # in a network no wider, threads may cost more than they save

# Dropout. It grows with the passes over the text, and with the weights there are for each token.
_EPOCHS_WITHOUT_DROPOUT = 2.5
_DROPOUT_PER_LOG_EPOCH = 0.16
_DROPOUT_BY_WEIGHTS = 0.2  # a power

_MOST_DECAY_PER_STEP = 0.02  # as a share of a weight

# Going on from another network. These were fitted from a novel to 4,000 and 23,000 words of others.
_LEAST_RATE_GOING_ON, _LEAST_EPOCHS_GOING_ON = 0.12, 0.2  # as shares of the usual ones
_MOST_DROPOUT_GOING_ON = 0.3


class SizedPlan(Plan, frozen=True, kw_only=True):
    width: int
    embedding_size: int = field(name="embedding")
    layers: int
    dropout: float
    #: The embedding's learning rate, and the share of it that decays at each step, against the layers'.
    embedding_rate: float = USUAL_EMBEDDING_RATE
    embedding_decay: float = 1.0

    def sizes(self) -> dict[str, int | float | str]:
        shape = {"width": self.width, "layers": self.layers, "window": self.window, "dropout": self.dropout}
        return {**shape, **super().sizes()}


@dataclass(frozen=True)
class Allowance:
    """What the first budget buys."""

    flops: float
    #: The most tokens that it allows, and about how many a network of the usual size would see.
    most_tokens: float
    usual_tokens: float
    threads: int

    @classmethod
    def of(cls, job: TrainingJob[NetworkSettings], shape: Shape, device: torch.device) -> "Allowance":
        budget, text_tokens = job.budgets[0], len(job.corpus.train)
        threads = choose_threads(job.common)
        usual_cost = shape.flops_per_token(round(_USUAL_WIDTH * shape.relative_width), _USUAL_BATCH_TOKENS)
        if budget.epochs:
            most_tokens = budget.epochs * text_tokens
            flops = most_tokens * usual_cost
        elif budget.steps:
            most_tokens = budget.steps * min(_USUAL_BATCH_TOKENS, text_tokens)
            flops = most_tokens * usual_cost
        elif budget.seconds:
            most_tokens = math.inf
            flops = budget.seconds * flops_per_second(device, threads, shape.lost_to_threads)
        else:
            most_tokens = most_epochs(text_tokens) * text_tokens
            flops = DEFAULT_SECONDS * flops_per_second(device, threads, shape.lost_to_threads)
        return cls(flops, most_tokens, min(most_tokens, flops / usual_cost), threads)


def recurrent_batch(allowance: Allowance, text_tokens: int, given_window: int | None) -> tuple[int, int]:
    """The batch size and the window."""
    run_tokens = allowance.usual_tokens
    for_run = max(run_tokens / _FEWEST_STEPS, _USUAL_BATCH_TOKENS)  # a smaller step is hardly any quicker
    for_text = text_tokens / _STEPS_PER_EPOCH
    fitting = [tokens for tokens in _RECURRENT_BATCH_TOKENS if tokens <= min(for_run, for_text)]
    batch_tokens = max(fitting, default=_RECURRENT_BATCH_TOKENS[0])

    window = _SHORT_WINDOW if run_tokens < _TOKENS_FOR_LONG_WINDOW else _LONG_WINDOW
    batch_size = batch_tokens // window
    if given_window:
        for_given_window = max(batch_tokens // given_window, _FEWEST_TEXTS)
        return min(batch_size, for_given_window), given_window
    return batch_size, window


def batch_size_for_muon(length: int, text_tokens: int) -> int:
    """For texts of this length. Muon's step is dear, so even a short run gains from large batches."""
    small, large = _MUON_BATCH_TOKENS
    batch_tokens = small if text_tokens < _TEXT_FOR_LARGE_BATCH else large
    return math.ceil(batch_tokens / length)


def make_plan(
    job: TrainingJob[NetworkSettings], shape: Shape, allowance: Allowance, batch_size: int, window: int
) -> SizedPlan:
    """A batch is to have so many texts, each of `window` tokens, if the training text has room."""
    settings, budget, corpus = job.settings, job.budgets[0], job.corpus
    text_tokens = len(corpus.train)
    flops, most_tokens, threads = allowance.flops, allowance.most_tokens, allowance.threads

    batch_size, window = shrink_to_fit(batch_size, window, text_tokens)
    batch_tokens = batch_size * window
    width = settings.width or _choose_width(shape, flops, text_tokens, batch_tokens)
    needed = shape.bytes_needed(width, batch_tokens)
    require_memory(needed, f"A network of width {width:,}", Hint(Fix.SHRINK_NETWORK))
    if width <= _WIDTH_FOR_THREADS and not job.common.threads and not budget.is_by_clock:
        threads = 1  # by the clock, it finds out for itself

    cost = shape.flops_per_token(width, batch_tokens)
    if budget.steps:
        run_tokens: float = budget.steps * batch_tokens
    elif budget.epochs:
        run_tokens = most_tokens
    else:
        run_tokens = min(most_tokens, flops / cost)

    if settings.dropout is not None:
        dropout = settings.dropout
    elif len(corpus.valid.ids):
        dropout = _choose_dropout(shape, width, run_tokens, text_tokens)
    else:
        dropout = 0.0  # with none held out, there is nothing to do but learn the text by heart
    rates = shape.rates(width, run_tokens, text_tokens)
    decay = min(batch_tokens / rates.memory, _MOST_DECAY_PER_STEP)
    embedding_decay = min(batch_tokens / rates.embedding_memory_under(dropout), _MOST_DECAY_PER_STEP)
    plan = SizedPlan(
        width=width,
        embedding_size=shape.embedding_size(width),
        layers=shape.layers,
        batch_size=batch_size,
        window=window,
        dropout=dropout,
        learning_rate=settings.rate or rates.learning_rate,
        weight_decay=decay / rates.learning_rate,
        embedding_rate=rates.embedding_rate,
        embedding_decay=embedding_decay / decay,
        ramp=rates.ramp,
        threads=threads,
        most_epochs=most_epochs(text_tokens),
        planned_flops=run_tokens * cost,
    )
    return _going_on(plan, job, job.origin, shape) if job.origin else plan


def _going_on(plan: SizedPlan, job: TrainingJob[NetworkSettings], origin: Origin, shape: Shape) -> SizedPlan:
    """A network that knows a language has less to learn and more to lose, the smaller the new text is."""
    new_share = origin.new_share(job.corpus)
    share_of_rate = shape.rate_going_on * max(new_share, _LEAST_RATE_GOING_ON)
    learning_rate = round(share_of_rate * plan.learning_rate, 5)
    dropout = min(plan.dropout, _MOST_DROPOUT_GOING_ON)
    return msgspec.structs.replace(
        plan,
        embedding_size=origin.header.get("embedding", plan.width),
        dropout=dropout if job.settings.dropout is None else job.settings.dropout,
        learning_rate=job.settings.rate or learning_rate,
        weight_decay=new_share * plan.weight_decay,
        most_epochs=max(new_share, _LEAST_EPOCHS_GOING_ON) * plan.most_epochs,
    )


def _choose_width(shape: Shape, flops: float, text_tokens: int, batch_tokens: int) -> int:
    """As wide as the budget and the text deserve, provided that enough tokens are still seen."""
    for_budget = _BASE_WIDTH * max(flops / _BASE_FLOPS, 1) ** _WIDTH_BY_FLOPS
    for_text = _WIDTH_FOR_ONE_TOKEN * text_tokens**_WIDTH_BY_TEXT
    tokens_for_budget = shape.tokens_for_budget * (flops / _MINUTES_FLOPS) ** shape.tokens_by_flops
    enough_tokens = min(shape.enough_epochs * text_tokens, tokens_for_budget)
    widest = shape.relative_width * min(for_budget, for_text)
    for width in reversed(_WIDTHS):
        tokens_seen = flops / shape.flops_per_token(width, batch_tokens)
        if width <= widest and (tokens_seen >= enough_tokens or width <= shape.narrowest):
            return width
    return _WIDTHS[0]


def _choose_dropout(shape: Shape, width: int, run_tokens: float, text_tokens: int) -> float:
    epochs = run_tokens / text_tokens
    repetition = math.log(max(epochs / _EPOCHS_WITHOUT_DROPOUT, 1))
    weights_per_token = shape.weights(width) / text_tokens
    for_weights = math.pow(weights_per_token, _DROPOUT_BY_WEIGHTS)
    dropout = _DROPOUT_PER_LOG_EPOCH * repetition * for_weights
    return round(shape.relative_dropout(weights_per_token) * min(dropout, shape.most_dropout), 2)
