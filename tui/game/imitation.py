"""Draws a round of "author or model?", and who has passed for the author so far."""

from collections.abc import Mapping

from rich.text import Text

from engine.base.messages import _, sentences
from engine.playground.game.imitation import ImitationGame, Passage
from tui.game.board import one_line, tally, tick
from tui.style import MUTED, colour_of, cut_short, fit, line, meter, wrap

REVEAL_HEIGHT = 4
_NAME_WIDTH, _METER_WIDTH = 22, 20


def sentence_of(passage: Passage) -> Text:
    return line((one_line(passage.opening), MUTED), (one_line(passage.rest), "bold"))


def draw_reveal(game: ImitationGame, width: int) -> list[Text]:
    """Who wrote the passage that was judged last."""
    passage, mark = game.rounds[len(game.answers) - 1], tick(game.hits()[-1])
    if passage.model is None:
        return [line(mark, " ", _("The author wrote it."))]
    real = line((_("The author wrote:"), MUTED), " ", one_line(passage.opening + passage.authors_rest))
    return [line(mark, " ", _("{model} wrote it.", model=passage.model)), *wrap(real, width)[:2]]


def draw_scores(game: ImitationGame, looks: Mapping[str, int]) -> list[Text]:
    lines = [line(fit(_("your score"), _NAME_WIDTH, "bold"), tally(game.hits(), len(game.rounds)))]
    if game.answers:
        lines += [Text(), line(" " * _NAME_WIDTH, (_("how often you said “author”"), MUTED))]
    for model, answers in sorted(game.taken_for_the_author().items(), key=lambda each: each[0] or ""):
        name = line((model, colour_of(looks.get(model, 0))) if model else _("the author"))
        count = _("{count} of {total}", count=sum(answers), total=len(answers))
        lines.append(
            line(fit(name, _NAME_WIDTH), meter(sum(answers) / len(answers), _METER_WIDTH), " ", count)
        )
    return lines


def draw_ending(game: ImitationGame, looks: Mapping[str, int], width: int, height: int) -> list[Text]:
    total = len(game.rounds)
    words = sentences(
        _("You were right in {count} of {total} rounds.", count=sum(game.hits()), total=total),
        _("A coin would get about half, and so would you against a perfect model."),
        _("A model gives itself away when it forgets what it wrote a little earlier."),
    )
    lines = [*wrap(words, width), Text(), *draw_scores(game, looks), Text()]
    for passage, is_right in list(zip(game.rounds, game.hits(), strict=True))[: max(height - len(lines), 0)]:
        writer = fit(passage.model or _("the author"), _NAME_WIDTH - 3, MUTED)
        lines.append(fit(line(tick(is_right), " ", writer, " ", sentence_of(passage)), width))
    return cut_short(lines, width, height)
