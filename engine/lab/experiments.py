"""The experiments, by name."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from engine.base.progress import Progress, portion
from engine.kinds import is_recurrent
from engine.lab.compare import compare
from engine.lab.conditions import Conditions
from engine.lab.decoding import decoding
from engine.lab.memory import memory
from engine.lab.neurons import units
from engine.lab.result import Result
from engine.lab.sparsity import sparsity
from engine.library.saved import SavedModel


class Experiment(NamedTuple):
    question: str
    #: It is given the models, or one model, and then the conditions and a progress callback.
    measure: Callable[..., Result[Any]]
    #: Whether it sets models against each other, rather than looking at one at a time.
    compares: bool
    #: Whether it can look at a model of this kind.
    suits: Callable[[str | None], bool] = lambda kind: True

    def run(
        self, models: Sequence[SavedModel], conditions: Conditions, progress: Progress
    ) -> list[Result[Any]]:
        if self.compares:
            return [self.measure(models, conditions, progress)]
        return [
            self.measure(model, conditions.among(models), portion(progress, index, len(models)))
            for index, model in enumerate(models)
        ]


EXPERIMENTS = {
    "compare": Experiment("Which model predicts unseen text best?", compare, compares=True),
    "decoding": Experiment(
        "Which way of picking tokens comes closest to real text?", decoding, compares=False
    ),
    "sparsity": Experiment("Why do longer n-grams stop helping?", sparsity, compares=False),
    "memory": Experiment("How far back does each model remember?", memory, compares=True),
    "units": Experiment(
        "What do a recurrent network's units keep track of?", units, compares=False, suits=is_recurrent
    ),
}
