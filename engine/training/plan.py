"""Chooses a network's sizes from the corpus, the budget and the machine.

The constants were fitted on validation text, from a 15,000-token story to a million tokens of news.
"""

import math
import time
from dataclasses import dataclass

import torch

from engine.corpus.corpus import Corpus
from engine.memory import require_memory
from engine.models.cells import CELLS
from engine.training.settings import DEFAULT_SECONDS, Budget, Training
from engine.training.softmax import SAMPLED

_MOST_EPOCHS, _FEWEST_TOKENS = 25, 25_000  # of a run with no budget; a few lines get 25,000 tokens
_MOST_THREADS, _MOST_FLOPS = 4, 5e11  # batches this small keep no more than that busy
_USUAL_WIDTH, _USUAL_BATCH = 192, 512


@dataclass(frozen=True)
class Plan:
    """Fixed at the first launch, so that a resumed run is the same run."""

    width: int
    embedding: int  # its width
    layers: int
    rows: int
    window: int
    dropout: float
    rate: float
    decay: float
    threads: int
    #: With no budget given, training ends here if the minute is not up first.
    most_epochs: float
    #: About how much arithmetic the first budget buys.
    planned_flops: float


def make_plan(corpus: Corpus, settings: Training, budget: Budget, device: torch.device) -> Plan:
    """Only a budget in seconds looks at the machine's speed."""
    n, size = len(corpus.train), len(corpus.vocabulary.tokens)
    cell, layers = CELLS[settings.model], settings.layers or 1
    threads = settings.threads or min(torch.get_num_threads(), _MOST_THREADS)
    most_epochs = min(max(_MOST_EPOCHS, _FEWEST_TOKENS / n), 200)

    def embedding(width: int) -> int:
        """A few dozen characters need no wide embedding, and a narrow one saves a third of the work."""
        return min(width, 16 * math.ceil(math.sqrt(size) / 2.2))

    def cost(width: int, batch: int) -> float:
        """FLOPs to train on a token, with the rest of the work counted as if it were arithmetic."""
        recurrent = cell.cost * width * (embedding(width) + (2 * layers - 1) * width + 70 * layers)
        softmax = min(size, SAMPLED + 0.35 * batch) * (embedding(width) + 100)
        return 6 * (recurrent + softmax) + 2.5e8 / batch

    usual = cost(_USUAL_WIDTH, _USUAL_BATCH)
    if budget.epochs or budget.steps:
        limit = (budget.epochs or 0) * n or (budget.steps or 0) * min(_USUAL_BATCH, n)
        flops = limit * usual
    else:
        limit = math.inf if budget.seconds else most_epochs * n
        flops = (budget.seconds or DEFAULT_SECONDS) * _speed(device, threads)

    # Larger batches for longer runs, and smaller ones until an epoch has several.
    roughly = min(limit, flops / usual)
    window = min(settings.window or (16 if roughly < 2e6 else 32), n)
    rows = max(min(16 if min(10 * n, roughly) < 6e5 else 32, n // (4 * window)), 1)
    batch = rows * window

    # As wide as the budget and the text deserve, provided that enough tokens are still seen.
    widest = min(256 * max(flops / 5e13, 1) ** 0.25, 32 * n**0.2)
    enough = min(12 * n, 1.9e6 * (flops / 1e13) ** 0.4)
    fitting = (w for w in range(48, 1025, 16) if w <= widest and flops / cost(w, batch) >= enough)
    width = settings.width or max(fitting, default=32)
    tokens = (budget.steps or 0) * batch or (budget.epochs or 0) * n or min(limit, flops / cost(width, batch))

    # Dropout grows with the passes over the text, and with the weights there are for each token.
    weights = 4 * width * (embedding(width) + (2 * layers - 1) * width) + size * embedding(width)
    dropout = 0.16 * math.log(max(tokens / n / 2.5, 1)) * (weights / n) ** 0.2
    dropout = round(min(dropout, 0.7), 2) * bool(len(corpus.valid.ids))  # with none held out, just learn it
    rate = round(0.008 * cell.rate * min(2e6 / tokens, 1) ** 0.25, 4)
    # Weight decay forgets over an epoch and a half, or over a third of a short run.
    decay = min(batch / min(1.5 * n, tokens / 3), 0.02) / rate

    needed = 4 * (6 * weights + batch * (20 * width * layers + 3 * (SAMPLED + batch)))
    require_memory(needed, f"A network of width {width:,}", "Give a smaller --width, --layers or --window.")
    return Plan(
        width=width,
        embedding=embedding(width),
        layers=layers,
        rows=rows,
        window=window,
        dropout=dropout if settings.dropout is None else settings.dropout,
        rate=settings.rate or rate,
        decay=decay,
        threads=settings.threads or (threads if width >= 64 else 1),
        most_epochs=most_epochs,
        planned_flops=tokens * cost(width, batch),
    )


def _speed(device: torch.device, threads: int) -> float:
    """The FLOPs a second that training can expect: three quarters of a matrix product's best."""
    torch.set_num_threads(threads)
    matrix, times = torch.ones(512, 512, device=device), []
    for _ in range(20):
        began = time.perf_counter()
        (matrix @ matrix)[0, 0].item()
        times.append(time.perf_counter() - began)
    return min(0.75 * 2 * 512**3 / min(times), _MOST_FLOPS)
