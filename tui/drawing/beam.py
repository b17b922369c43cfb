"""Draws one step of a beam search, above the results of the whole search."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from rich.text import Text

from tui.drawing.ink import GOOD, KEY, MUTED, fit, line, rule, tail

if TYPE_CHECKING:
    from engine.decoding.beam_trace import BeamTrace, Line

RESULTS = ("greedy", "beam", "beam, penalty 1")
_NAMES = 17


def results(trace: "BeamTrace") -> "tuple[Line, Line, Line]":
    return trace.greedy, trace.plain, trace.per_token


def draw_beam(trace: "BeamTrace", step: int, chosen: int, width: int, height: int) -> list[Text]:
    frame = trace.frames[step]
    bottom = [
        rule(line(("Results", "bold"), (" · the length penalty ranks by the score per token", MUTED)), width)
    ]
    for index, (name, result) in enumerate(zip(RESULTS, results(trace), strict=True)):
        title = fit(f"▸ {name}" if index == chosen else f"  {name}", _NAMES, KEY * (index == chosen))
        bottom.append(
            line(_figures(result), title, " ", fit("".join(result.pieces).lstrip(), width - _NAMES - 18))
        )

    room = height - len(bottom) - 4  # less the heading, and a rule for each of three lists
    pruned, finished = (
        min(len(frame.pruned), max(room // 4, 1)),
        min(len(frame.finished), max(room // 4, 1)),
    )
    lines = [line((f"{'total':>7}{'a token':>8}  text (and a token's own log-probability)", MUTED))]
    lines += _listed(f"Live: {frame.live_count}", frame.live[: max(room - pruned - finished, 1)], "", width)
    lines += _listed("Just pruned", frame.pruned[:pruned], MUTED, width)
    lines += _listed(
        "Finished so far", frame.finished[: max(height - len(bottom) - len(lines) - 1, 1)], GOOD, width
    )
    return [*lines, *[Text()] * (height - len(bottom) - len(lines)), *bottom]


def _figures(hypothesis: "Line", ink: str = "") -> Text:
    return line((f"{hypothesis.total:7.2f}{hypothesis.total / len(hypothesis.tokens):8.2f}  ", ink))


def _listed(title: str, hypotheses: "Sequence[Line]", ink: str, width: int) -> list[Text]:
    lines = [rule(line((title, "bold")), width)]
    for hypothesis in hypotheses:
        *earlier, last = hypothesis.pieces
        *scores, final = ((f"({log_prob:.1f})", MUTED) for log_prob in hypothesis.log_probs)
        ending = line((last, f"bold {ink}"), final)
        text = line(
            *(line((piece, ink), score) for piece, score in zip(earlier, scores, strict=True)), ending
        )
        if text.cell_len > width - 17 or max(map(len, hypothesis.pieces)) == 1:  # or it would be unreadable
            text = line(("".join(earlier), ink), ending)
        lines.append(line(_figures(hypothesis, ink), tail(text, width - 17)))
    return lines
