"""Draws the candidates for the next token: one model's, or two models' side by side."""

from typing import TYPE_CHECKING

from rich.text import Text

from engine.visible import label
from tui.drawing.ink import ACCENT, KEY, MUTED, WARN, bar, fit, line, rule
from tui.drawing.words import bits, percent

if TYPE_CHECKING:
    from engine.decoding.explorer import Outlook
    from engine.decoding.versus import Pairing, Side

_TOKEN = 14


def draw_candidates(outlook: "Outlook", top: int, width: int, height: int) -> list[Text]:
    """`height` lines: a heading, the candidates from rank `top` on, where the cut falls, the rest."""
    notes = max(22, *map(len, outlook.evidence)) if any(outlook.evidence) else len("never generated")
    length = min(max(width - _TOKEN - 20 - notes, 6), 30)
    heading = (
        f"  {'next':<{_TOKEN}}{'model':>7} {'':<{length}}{'sampled':>8}  {'seen' * any(outlook.evidence)}"
    )
    lines, cut_drawn = [line((heading, MUTED))], False
    start = top - outlook.first
    shown = range(start, min(start + height - 3, len(outlook.candidates)))

    def cut_line(by: str, where: str) -> Text:
        words = f"{by} cuts {where}: {outlook.kept:,} of {outlook.vocabulary:,} kept"
        return line("  ", rule(line((words, WARN)), width - 2))

    for index in shown:
        candidate, chosen = outlook.candidates[index], index + outlook.first == outlook.selected
        if outlook.cut_by and candidate.cut in outlook.filters and not cut_drawn:
            lines.append(cut_line(outlook.cut_by, "here" if index > start else "above"))
            cut_drawn = True
        ink = "" if candidate.p_sampled else MUTED
        lines.append(
            line(
                ("▸ ", KEY) if chosen else "  ",
                fit(label(candidate.token), _TOKEN, KEY if chosen else ink),
                (f"{percent(candidate.p):>7} ", ink),
                bar(candidate.p / (outlook.best or 1), length, ink or ACCENT),
                (f"{percent(candidate.p_sampled or None):>8}  ", ink),
                (
                    candidate.cut
                    if candidate.cut and candidate.cut not in outlook.filters
                    else outlook.evidence[index],
                    MUTED,
                ),
            )
        )
    if more := outlook.vocabulary - outlook.first - shown.stop:
        lines.append(
            line((f"  {f'{more:,} more':<{_TOKEN}}{percent(outlook.remaining[shown.stop - 1]):>7}", MUTED))
        )
    if outlook.cut_by and not cut_drawn:
        lines.append(cut_line(outlook.cut_by, "below"))
    return lines + [Text()] * (height - len(lines))


def draw_pairing(pairing: "Pairing", chosen: str, width: int, height: int) -> list[Text]:
    half = (width - _TOKEN - 2) // 2
    best = max(max(ours or 0, theirs or 0) for _, ours, theirs in pairing.rows) or 1
    inks = (ACCENT, WARN)
    names = (fit(side.name, half, f"bold {ink}") for side, ink in zip(pairing.sides, inks, strict=True))
    lines = [line(fit("  next", _TOKEN + 2, MUTED), *names)]
    for token, *probs in pairing.rows[: height - 3]:
        marked = token.strip() == chosen.strip()
        cells = (
            line(f"{percent(p):>6} ", bar((p or 0) / best, half - 9, ink), "  ")
            for p, ink in zip(probs, inks, strict=True)
        )
        lines.append(line(("▸ ", KEY) if marked else "  ", fit(label(token), _TOKEN, KEY * marked), *cells))
    lines += [Text()] * (height - 2 - len(lines))
    by_character = not pairing.same_tokens and all(side.per_character for side in pairing.sides)

    def running(side: "Side") -> str:
        return (
            f"{bits(side.per_character)} a character" if by_character else f"{bits(side.per_token)} a token"
        )

    lines.append(
        line(fit("  last token", _TOKEN + 2, MUTED), *(fit(bits(s.last), half) for s in pairing.sides))
    )
    lines.append(line(fit("  surprise", _TOKEN + 2, MUTED), *(fit(running(s), half) for s in pairing.sides)))
    return lines
