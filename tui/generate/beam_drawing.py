"""Draws one step of a beam search, above the results of the whole search."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from rich.text import Text

from tui.style import GOOD, KEY, MUTED, fit, line, padded, pointer, rule, tail

if TYPE_CHECKING:
    from engine.playground.beam_trace import BeamTrace, WrittenHypothesis

RESULTS = ("greedy", "beam", "beam, penalty 1")
_NAME_WIDTH, _FIGURES_WIDTH = 17, 17


def results(trace: "BeamTrace") -> "tuple[WrittenHypothesis, WrittenHypothesis, WrittenHypothesis]":
    return trace.greedy, trace.plain, trace.per_token


def draw_beam(trace: "BeamTrace", step: int, chosen: int, width: int, height: int) -> list[Text]:
    traced = trace.steps[step]
    bottom = _results(trace, chosen, width)
    top_height = height - len(bottom)
    room = top_height - 4  # less the heading, and a rule for each of three lists
    quarter = max(room // 4, 1)
    pruned = traced.pruned[:quarter]
    live_room = room - len(pruned) - min(len(traced.finished), quarter)

    lines = [line((f"{'total':>7}{'a token':>8}  text (and a token's own log-probability)", MUTED))]
    lines += _listed(f"Live: {traced.live_count}", traced.live[: max(live_room, 1)], "", width)
    lines += _listed("Just pruned", pruned, MUTED, width)
    finished_room = top_height - len(lines) - 1
    lines += _listed("Finished so far", traced.finished[: max(finished_room, 1)], GOOD, width)
    return [*padded(lines, top_height), *bottom]


def _results(trace: "BeamTrace", chosen: int, width: int) -> list[Text]:
    title = line(("Results", "bold"), (" · the length penalty ranks by the score per token", MUTED))
    lines = [rule(title, width)]
    for index, (name, result) in enumerate(zip(RESULTS, results(trace), strict=True)):
        is_chosen = index == chosen
        named = line(pointer(is_chosen), fit(name, _NAME_WIDTH - 2, KEY if is_chosen else ""))
        text = fit("".join(result.pieces).lstrip(), width - _FIGURES_WIDTH - _NAME_WIDTH - 1)
        lines.append(line(_figures(result), named, " ", text))
    return lines


def _figures(hypothesis: "WrittenHypothesis", style: str = "") -> Text:
    per_token = hypothesis.total / len(hypothesis.tokens)
    return line((f"{hypothesis.total:7.2f}{per_token:8.2f}  ", style))


def _listed(title: str, hypotheses: "Sequence[WrittenHypothesis]", style: str, width: int) -> list[Text]:
    lines = [rule(line((title, "bold")), width)]
    room = width - _FIGURES_WIDTH
    for hypothesis in hypotheses:
        *earlier, last = hypothesis.pieces
        *earlier_scores, last_score = ((f"({log_prob:.1f})", MUTED) for log_prob in hypothesis.log_probs)
        ending = line((last, f"bold {style}"), last_score)
        scored = [line((piece, style), score) for piece, score in zip(earlier, earlier_scores, strict=True)]
        text = line(*scored, ending)
        is_spelled_out = max(map(len, hypothesis.pieces)) == 1
        if text.cell_len > room or is_spelled_out:  # with every score, it would be unreadable
            text = line(("".join(earlier), style), ending)
        lines.append(line(_figures(hypothesis, style), tail(text, room)))
    return lines
