"""The ways in which the models were measured to fail."""

from collections.abc import Callable, Sequence
from typing import Any

from engine.base.errors import UserError
from engine.base.progress import Progress, portion
from engine.lab.conditions import Conditions
from engine.lab.continuing import StrategyRow
from engine.lab.decoding import row_of
from engine.lab.memory import memory
from engine.lab.report import markdown
from engine.lab.report.markdown import Part, text
from engine.lab.result import Result
from engine.lab.sparsity import sparsity
from engine.lab.strategy import BEAM, GREEDY, HELD_OUT
from engine.library.saved import SavedModel


def failures(
    models: Sequence[SavedModel],
    strategies: Sequence[StrategyRow],
    conditions: Conditions,
    progress: Progress,
) -> list[Part]:
    """`strategies` are the decoding lab's rows for one of the models."""
    parts: list[Part] = ["### Repeating, and stopping short", text(_of_decoding(strategies))]
    trained_here = [model for model in models if model.corpus]
    if trained_here:
        counted = max(trained_here, key=lambda model: model.has_held_out)
        parts += ["### Sparsity", *_measured(lambda: sparsity(counted, conditions, portion(progress, 0, 2)))]
    remembering = trained_here or models  # a pretrained model would take minutes
    return [
        *parts,
        "### Forgetting",
        *_measured(lambda: memory(remembering, conditions, portion(progress, 1, 2))),
    ]


def _of_decoding(rows: Sequence[StrategyRow]) -> str:
    real, greedy, beam = row_of(rows, HELD_OUT), row_of(rows, GREEDY), row_of(rows, BEAM)
    return (
        f"With {real.model}, {greedy.repetition:.0%} of greedy samples end in a loop and "
        f"{beam.repetition:.0%} of beam search's, against {real.repetition:.0%} of the author's. "
        f"Left to stop when it likes, beam search writes {beam.length:.0f} tokens "
        f"where the author wrote {real.length:.0f}."
    )


def _measured(experiment: Callable[[], Result[Any]]) -> list[Part]:
    """One that cannot be run on these models does not cost the user the rest of the report."""
    try:
        return markdown.findings(experiment())
    except UserError as error:
        return [text(f"This could not be measured. {error.problem.text}")]
