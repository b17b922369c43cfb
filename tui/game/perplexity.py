"""Draws the end of a guessing game: perplexity, from the rounds that were just played. For example:

true token   P       1/P, on a log scale              score   perplexity
go           34.0%   █▍      ┃              2.9       you       4
market        0.1%   ████████┃█████       1,000     ▸ lstm      3         54
                                                      bigram    1        160
perplexity = (2.9 × 1,000)^(1/2) = 54
"""

import math
from collections.abc import Mapping

from rich.text import Text

from engine.base.formatting import SIGNIFICANT, percent, show, show_perplexity
from engine.base.messages import N_, _, sentences
from engine.playground.game.guessing import GuessingGame
from tui.game.guessing import in_context, name_width
from tui.style import KEY, MUTED, blocks, colour_of, fit, line, padded, pointer, with_tick, wrap, wrap_each

_WORD_WIDTH, _NUMBER_WIDTH, _SCORE_WIDTH, _PERPLEXITY_WIDTH, _GAP = 12, 8, 6, 11, 2
_SHORTEST_BAR, _WIDEST = 8, 120
_STEPS = (
    N_("1. The model gave each true token a probability, P."),
    N_("2. That is like picking one of 1/P equal choices: 25% is one in four."),
    N_("3. Perplexity is the geometric mean of those numbers."),
)


def draw_perplexity(
    game: GuessingGame, model: str, looks: Mapping[str, int], width: int, height: int
) -> list[Text]:
    """`model` is the one that is explained. The words come first if there is no room for every round."""
    board_width = min(
        name_width(game) + _SCORE_WIDTH + _PERPLEXITY_WIDTH, width - 3 * _NUMBER_WIDTH - _WORD_WIDTH - _GAP
    )
    own_width = min(width - board_width - _GAP, _WIDEST)
    rounds = _rounds(game, model, colour_of(looks.get(model, 0)), own_width)
    formula = _formula(game, model, width)
    words = wrap(sentences(game.meaning(model), game.caveat(model)), width)
    if len(rounds) + len(words) + 1 > height:
        words = wrap(game.meaning(model), width)
    room = height - len(words) - 1
    board = _board(game, model, looks, board_width, room)
    rows = min(max(len(rounds), len(board)), room)
    picture = [
        line(fit(left, own_width + _GAP), right)
        for left, right in zip(padded(rounds, rows), padded(board, rows), strict=True)
    ]
    steps = wrap_each(map(_, _STEPS), width, MUTED)
    steps = steps if len(steps) <= room - rows else []
    gap = [Text()] if room - rows - len(steps) >= 2 else []
    return [*picture, *gap, *steps, formula, *gap, *words]


def _rounds(game: GuessingGame, model: str, colour: str, width: int) -> list[Text]:
    """On a log scale, the geometric mean is the mean of the bars' lengths. The scale suits every model."""
    finite = [-guess.log_prob for each in game.rounds for guess in each.guesses.values() if guess.probability]
    scale = max(finite, default=0) or 1
    words = max((width - 2 * _NUMBER_WIDTH) // 2 - 4, _WORD_WIDTH)
    bar_width = max(width - words - 2 * _NUMBER_WIDTH - 1, _SHORTEST_BAR)
    mean = min(math.log(game.perplexity(model)) / scale, 1)
    headings = (
        fit(_("true token"), words, right=True),
        "P".rjust(_NUMBER_WIDTH),
        "1/P".rjust(_NUMBER_WIDTH),
    )  # not a message
    lines = [line(*headings, " ┃ ", _("geometric mean"))]
    lines[0].stylize(MUTED)
    for each in game.rounds:
        guess = each.guesses[model]
        bar = with_tick(blocks(-guess.log_prob / scale, bar_width), colour, mean, bar_width)
        numbers = (
            fit(number, _NUMBER_WIDTH, right=True)
            for number in (percent(guess.probability), show(guess.one_in, SIGNIFICANT))
        )
        lines.append(line(in_context(each, words), *numbers, " ", bar))
    return lines


def _board(game: GuessingGame, chosen: str, looks: Mapping[str, int], width: int, height: int) -> list[Text]:
    def row(name: Text, score: str, perplexity: str, style: str = "") -> Text:
        numbers = (
            fit(score, _SCORE_WIDTH, style, right=True),
            fit(perplexity, _PERPLEXITY_WIDTH, style, right=True),
        )
        return line(fit(name, width - _SCORE_WIDTH - _PERPLEXITY_WIDTH), *numbers)

    lines = [
        row(Text(), _("score"), _("perplexity"), MUTED),
        row(line("  ", (_("you"), "bold")), str(sum(game.hits())), "–"),
    ]
    first = max(game.models.index(chosen) + len(lines) + 1 - height, 0)
    for model in game.models[first:]:
        name = line(pointer(model == chosen), (model, colour_of(looks.get(model, 0))))
        perplexity = show_perplexity(game.perplexity(model), places=0)
        lines.append(row(name, str(sum(game.hits(model))), perplexity, KEY if model == chosen else ""))
    return lines


def _formula(game: GuessingGame, model: str, width: int) -> Text:
    """With as many of the factors as fit."""
    factors = [show(each.guesses[model].one_in, SIGNIFICANT) for each in game.rounds]
    result = show_perplexity(game.perplexity(model), places=0)
    for shown in (
        factors,
        *([*factors[:count], "…", factors[-1]] for count in range(len(factors) - 2, 0, -1)),
    ):
        formula = line(
            (_("perplexity"), "bold"), f" = ({' × '.join(shown)})^(1/{len(factors)}) = ", (result, KEY)
        )
        if formula.cell_len <= width:
            break
    return formula
