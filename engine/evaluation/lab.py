"""The experiments, by name."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from engine.evaluation.compare import compare
from engine.evaluation.lab_decoding import decoding
from engine.evaluation.lab_memory import memory
from engine.evaluation.lab_sparsity import sparsity
from engine.evaluation.result import Result
from engine.evaluation.trial import Trial
from engine.models.loading import SavedModel
from engine.progress import Progress, portion

Runner = Callable[[Sequence[SavedModel], Trial, Progress], list[Result]]


class Experiment(NamedTuple):
    question: str
    run: Runner
    #: Whether it sets models against each other, rather than looking at one at a time.
    compares: bool


def _each(experiment: Callable[[SavedModel, Trial, Progress], Result]) -> Runner:
    return lambda models, trial, progress: [
        experiment(model, trial.among(models), portion(progress, index, len(models)))
        for index, model in enumerate(models)
    ]


EXPERIMENTS = {
    "compare": Experiment("Which model predicts unseen text best?", lambda *given: [compare(*given)], True),
    "decoding": Experiment("Which way of picking tokens comes closest to real text?", _each(decoding), False),
    "sparsity": Experiment("Why do longer n-grams stop helping?", _each(sparsity), False),
    "memory": Experiment("How far back does each model remember?", lambda *given: [memory(*given)], True),
}
