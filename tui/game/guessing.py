"""Draws a round of guessing the next word. For example:

It was market day, and everyone had somewhere to  go  before noon.

           score           guess      probability of “go”
you        ●○●●······  3   go ✓
bigram     ○○●○······  1   the ✗      ██             2.0%
lstm       ○○●●······  2   go ✓       ██████████    34.0%
"""

from collections.abc import Mapping

from rich.cells import cell_len
from rich.text import Text

from engine.base.formatting import clamp, percent
from engine.base.messages import _
from engine.playground.game.guessing import GuessingGame, Round
from tui.game.board import one_line, tally, tick
from tui.style import (
    GOOD,
    KEY,
    MUTED,
    bar,
    beside,
    bold,
    colour_of,
    column_width,
    fit,
    line,
    literal,
    rule,
    tail,
)

_GUESS_WIDTH, _NUMBER_WIDTH, _LONGEST_BAR = 16, 9, 50
_NARROWEST_NAME, _WIDEST_NAME = 8, 20
_NARROWEST_LIST, _WIDEST_LIST, _FEWEST_CANDIDATES = 24, 38, 3
_LONGEST_CONTEXT = 70
_AFTER = 30  # characters, so that the true word stays in view


def sentence_of(played: Round, is_revealed: bool) -> Text:
    before = literal(one_line(played.before), "bold")
    if not is_revealed:
        return line(before, ("____", KEY))
    after = fit(one_line(played.after), min(cell_len(one_line(played.after)), _AFTER), MUTED)
    return line(before, (played.word, bold(f"reverse {GOOD}")), after)  # not a message


def name_width(game: GuessingGame) -> int:
    return clamp(max(map(cell_len, game.models)), _NARROWEST_NAME, _WIDEST_NAME) + 2


def draw_scores(
    game: GuessingGame, played: Round | None, looks: Mapping[str, int], width: int, height: int
) -> list[Text]:
    """`played` is the round whose guesses are shown, once the user has made theirs."""
    names, rounds = name_width(game), len(game.rounds)
    scores = max(tally([], rounds).cell_len, cell_len(_("score"))) + 3
    bars = min(width - names - scores - _GUESS_WIDTH - _NUMBER_WIDTH, _LONGEST_BAR)
    heading = line(" " * names, fit(_("score"), scores, MUTED))
    you = line(fit(_("you"), names, "bold"), fit(tally(game.hits(), rounds), scores))
    if played:
        given = _("probability of “{token}”", token=played.word)
        heading = fit(line(heading, fit(_("guess"), _GUESS_WIDTH, MUTED), (given, MUTED)), width)
        you = line(you, _guess(played, game.answers[-1]))

    lines = [heading, you]
    for model in game.models:
        colour = colour_of(looks.get(model, 0))
        row = line(fit(model, names - 2, colour), "  ", fit(tally(game.hits(model), rounds), scores))
        if played:
            guess = played.guesses[model]
            number = fit(percent(guess.probability), _NUMBER_WIDTH - 1, right=True)
            row = line(row, _guess(played, guess.word), number, " ", bar(guess.probability, bars, colour))
        lines.append(row)
    if len(lines) > height:
        return [*lines[: height - 1], line((_("{count:,} more", count=len(lines) - height + 1), MUTED))]
    room = height - len(lines) - 3
    if played and room >= _FEWEST_CANDIDATES:
        lines += [Text(), rule(line((_("what each model expected"), "bold")), width)]
        lines += _candidates(played, looks, width, room)
    elif game.answers and room >= _FEWEST_CANDIDATES:
        lines += [Text(), rule(line((_("the rounds so far"), "bold")), width)]
        earlier = list(zip(game.rounds, game.answers, strict=False))[-room - 1 :]
        context = min(width - _GUESS_WIDTH - 3, _LONGEST_CONTEXT)
        lines += [line(in_context(each, context), "   ", _guess(each, answer)) for each, answer in earlier]
    return lines


def in_context(played: Round, width: int) -> Text:
    """Exactly `width` cells, which end with the true word."""
    words = line((one_line(played.before), MUTED), (played.word, "bold"))
    return fit(tail(words, width), width, right=True)


def _guess(played: Round, word: str) -> Text:
    return fit(line(tick(played.is_right(word)), " ", fit(word, _GUESS_WIDTH - 3)), _GUESS_WIDTH)


def _candidates(played: Round, looks: Mapping[str, int], width: int, rows: int) -> list[Text]:
    """A column for each model that there is room for, all on one scale."""
    guesses = list(played.guesses.items())[: width // _NARROWEST_LIST]
    column = min(column_width(width, len(guesses)), _WIDEST_LIST)
    scale = max(guess.candidates[0][1] for _model, guess in guesses) or 1
    columns = []
    for model, guess in guesses:
        colour = colour_of(looks.get(model, 0))
        lines = [line((model, colour))]
        for word, probability in guess.candidates[:rows]:
            style = bold(f"reverse {GOOD}") if word == played.word else ""  # not a message
            words = line(fit(line((word, style)), column // 3), percent(probability).rjust(7), " ")
            lines.append(line(words, bar(probability / scale, column - words.cell_len, colour)))
        columns.append(lines)
    return beside(columns, column)
