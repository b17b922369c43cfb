"""The textbook recipe: a built-in network, trained by the step of `book/train.py` and nothing else.

It takes the sizes and the batches that the tuned recipe would, so that one can be set beside the other.
"""

from typing import Any, TypeVar

import msgspec
import torch

from engine.base.hints import Fix, Hint
from engine.base.messages import _
from engine.book.network import Config
from engine.book.train import MAX_NORM
from engine.machine.memory import require_memory
from engine.models.neural.model import NetworkModel
from engine.models.neural.tensors import seeded
from engine.models.stored import Stored
from engine.training.job import NetworkSettings, TrainingJob
from engine.training.plain import WEIGHT_DECAY, PlainLearner, usual_learning_rate
from engine.training.plan import Plan
from engine.training.schedule import CONSTANT_RATE

P = TypeVar("P", bound=Plan)

_FEWEST_CHECKPOINTS = 12  # a textbook run is there to be watched, however short it is
_BYTES_PER_LOGIT = 12  # with its probability and its gradient


def by_the_book(plan: P, job: TrainingJob[NetworkSettings]) -> P:
    """As `train` in the book has it: a constant learning rate, and clipping."""
    logits = plan.batch_size * plan.sequence_length * len(job.corpus.vocabulary.tokens)
    no_room = _("There is not enough memory for the full softmax of the textbook recipe.")
    require_memory(_BYTES_PER_LOGIT * logits, no_room, Hint(Fix.SHRINK_NETWORK))
    return msgspec.structs.replace(
        plan,
        learning_rate=job.settings.rate or usual_learning_rate(job),
        weight_decay=WEIGHT_DECAY,
        lr_schedule=CONSTANT_RATE,
        max_norm=MAX_NORM if job.settings.clip is None else job.settings.clip,
        fewest_checkpoints=_FEWEST_CHECKPOINTS,
    )


class TextbookLearner(PlainLearner):
    def __init__(
        self,
        job: TrainingJob[NetworkSettings],
        model_class: type[NetworkModel[Any]],
        config: Config,
        plan: Plan,
        device: torch.device,
    ) -> None:
        self._model_class, self._vocabulary = model_class, job.corpus.vocabulary
        with seeded(job.common.seed):
            network = model_class.network_class(config)
        super().__init__(network, job.settings, plan, device)

    def model(self) -> NetworkModel[Any]:
        return self._model_class(self._vocabulary, self.network)

    def load_model(self, stored: Stored) -> NetworkModel[Any]:
        return self._model_class.restore(stored, self._device)
