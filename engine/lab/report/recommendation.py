"""The report's recommendation: which model to use for what, and with which strategy."""

from collections.abc import Mapping, Sequence

from engine.base.formatting import show, significant
from engine.base.messages import N_, Message, _, sentences
from engine.lab.compare import ModelRow
from engine.lab.decoding import closest, describe_closest, most_predictable, not_degenerate
from engine.lab.report.parts import Commands, Emphasised, Paragraph, Part
from engine.lab.result import Result
from engine.lab.strategies import StrategyRow

#: A prototype may have this many times the best model's score.
_GOOD_ENOUGH = {"perplexity": 2, "bits_per_character": 1.15}
# Translators: these three are Markdown, in which ** makes words bold.
_FOR_A_PROTOTYPE = N_("**For a quick prototype**, use {model} with {strategy}.")
_FOR_CREATIVE_TEXT = N_("**For creative text**, use {model} with {strategy}.")
_FOR_PREDICTABLE_TEXT = N_("**For predictable text**, use {model} with {strategy}.")


def choose_models(rows: Sequence[ModelRow], testable: set[str]) -> tuple[ModelRow, ModelRow]:
    """The best model that the decoding lab can test, and the quickest to train that is nearly as good."""
    usable = [row for row in rows if row.model in testable] or rows
    best = usable[0]
    if best.ranked_by is None or best.score is None:
        return best, best
    good_enough = _GOOD_ENOUGH[best.ranked_by] * best.score
    timed = [row for row in usable if row.rank and row.seconds is not None]
    nearly_as_good = [row for row in timed if (row.score or 0) <= good_enough]
    return best, min(nearly_as_good, key=lambda row: row.seconds or 0, default=best)


def recommend(
    comparison: Result[ModelRow],
    best: ModelRow,
    quick: ModelRow,
    decodings: Mapping[str, Result[StrategyRow]],
) -> list[Part]:
    """`decodings` has the decoding lab's result for each of the two models, by name."""
    models, caveats = comparison.rows, []
    if len(models) > 1 and not best.rank:
        caveats.append(
            _(
                "{model} could not be ranked against the others, so this advice is for it alone.",
                model=best.model,
            )
        )
    elif best is not models[0]:
        caveats.append(
            _("{model} ranks first; this advice is for the models trained here.", model=models[0].model)
        )

    strategies = decodings[best.model].rows
    why_quick = _why_quick(quick, best, comparison.tested_on)
    return [
        *map(Paragraph, caveats),
        *_advice(_FOR_A_PROTOTYPE, closest(decodings[quick.model].rows), why_quick),
        *_advice(_FOR_CREATIVE_TEXT, closest(strategies), _why_closest(strategies)),
        *_advice(_FOR_PREDICTABLE_TEXT, most_predictable(strategies), _why_most_predictable(strategies)),
    ]


def _advice(template: str, row: StrategyRow, because: Message) -> list[Part]:
    choice = Emphasised(template, {"model": row.model, "strategy": row.strategy.label}, because)
    return [choice, Commands.of([["generate", row.model, *row.strategy.flags()]])]


def _why_quick(quick: ModelRow, best: ModelRow, tested_on: str) -> Message:
    speed = rival = None
    if quick.seconds is not None:
        speed = _("It trains in {seconds} s.", seconds=significant(quick.seconds))
    if best.is_ranked_in_bits:
        score = _(
            "It needs {bits} bits per character on {text}.", bits=show(quick.score, ",.2f"), text=tested_on
        )
    else:
        score = _(
            "Its perplexity is {perplexity} on {text}.", perplexity=show(quick.score, ",.2f"), text=tested_on
        )
    if quick is not best:
        rival = _("{model} scores {score} there.", model=best.model, score=show(best.score, ",.2f"))
    return sentences(speed, score, rival)


def _why_closest(strategies: Sequence[StrategyRow]) -> Message:
    distance = closest(strategies).distance
    return sentences(
        _("That is the closest to real text, off by {distance:.2f} in all.", distance=distance),
        _("That sums the gaps in perplexity, self-BLEU, distinct bigrams and loops, and 0 is best."),
        describe_closest(strategies),
    )


def _why_most_predictable(strategies: Sequence[StrategyRow]) -> Message:
    if not_degenerate(strategies):
        choice = _("That gives the most probable text among the strategies that seldom loop or stop short.")
    else:
        choice = _("That gives the most probable text, though every strategy loops or stops short.")
    row = most_predictable(strategies)
    metrics = _(
        "Its samples have perplexity {perplexity}, and {share:.0%} of them loop.",
        perplexity=show(row.perplexity, ",.1f"),
        share=row.repetition,
    )
    return sentences(choice, metrics)
