"""The recommendation: which model to use for what, and with which strategy."""

import shlex
from collections.abc import Mapping, Sequence

from engine.base.formatting import show
from engine.lab.compare import ModelRow
from engine.lab.continuing import StrategyRow
from engine.lab.decoding import closeness, closest, sound, steadiest
from engine.lab.report.markdown import block, text
from engine.lab.result import Result

#: A prototype may have this many times the best model's figure.
_GOOD_ENOUGH = {"perplexity": 2, "bits_per_character": 1.15}

#: The decoding lab's result for each model that is recommended, by its name.
TradeOffs = Mapping[str, Result[StrategyRow]]


def choose(rows: Sequence[ModelRow], testable: set[str]) -> tuple[ModelRow, ModelRow]:
    """The best model that the decoding lab can test, and the quickest that is nearly as good."""
    usable = [row for row in rows if row.model in testable] or rows
    best = usable[0]
    if best.ranked_by is None or best.figure is None:
        return best, best
    good_enough = _GOOD_ENOUGH[best.ranked_by] * best.figure
    timed = [row for row in usable if row.rank and row.seconds is not None]
    nearly_as_good = [row for row in timed if (row.figure or 0) <= good_enough]
    return best, min(nearly_as_good, key=lambda row: row.seconds or 0, default=best)


def recommend(
    comparison: Result[ModelRow], best: ModelRow, quick: ModelRow, trade_offs: TradeOffs
) -> list[str]:
    models, paragraphs = comparison.rows, []
    if len(models) > 1 and not best.rank:
        paragraphs.append(
            text(f"{best.model} could not be ranked against the others, so this advice is for it alone.")
        )
    elif best is not models[0]:
        paragraphs.append(text(f"{models[0].model} ranks first; this advice is for the models trained here."))

    why_quick = _why_quick(quick, best, comparison.tested_on)
    paragraphs += _advice("a quick prototype", closest(trade_offs[quick.model].rows), why_quick)
    strategies = trade_offs[best.model].rows
    why_closest = f"That is the closest to real text, {closeness(strategies)}."
    paragraphs += _advice("creative text", closest(strategies), why_closest)
    paragraphs += _advice("predictable text", steadiest(strategies), _why_steadiest(strategies))
    return paragraphs


def _advice(use: str, row: StrategyRow, because: str) -> list[str]:
    choice = f"use {row.model} with {row.strategy}. {because}"
    command = shlex.join(["nextword", "generate", row.model, *row.strategy.flags()])
    return [f"**For {use}**, {text(choice)}", block([command], "sh")]


def _why_quick(quick: ModelRow, best: ModelRow, tested_on: str) -> str:
    measure = "bits per character" if best.ranked_by == "bits_per_character" else "perplexity"
    standing = f"has {measure} {show(quick.figure, ',.2f')} on {tested_on}"
    if quick is not best:
        standing += f", against {show(best.figure, ',.2f')} for {best.model}"
    if quick.seconds is None:
        return f"It {standing}."
    return f"It trains in {max(quick.seconds, 0.1):,.1f} s and {standing}."


def _why_steadiest(strategies: Sequence[StrategyRow]) -> str:
    if sound(strategies):
        among = " among the strategies that seldom loop or stop short"
    else:
        among = ", though every strategy loops or stops short"
    row = steadiest(strategies)
    figures = (
        f"its samples have perplexity {show(row.perplexity, ',.1f')}, and {row.repetition:.0%} of them loop"
    )
    return f"That is the likeliest text{among}: {figures}."
