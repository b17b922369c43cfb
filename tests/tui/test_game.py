"""The games on screen, played to their ends in the smallest window."""

import re

import numpy as np
import pytest
from rich.cells import cell_len

from engine.base.formatting import percent, show_perplexity
from engine.playground.game.guessing import Guess, GuessingGame, Round
from engine.playground.game.imitation import ImitationGame, Passage
from tests.support.games import random_lines
from tests.support.pilot import playing
from tests.support.texts import HOSTILE
from tui.game import guessing, imitation
from tui.game.board import draw_options
from tui.game.perplexity import draw_perplexity
from tui.game.view import GameView

SMALL = (80, 24)
#: The board's own room in windows of 80×24 with the lesson open, 80×24, 120×40 and 200×55.
ROOMS = [(76, 14), (76, 20), (116, 36), (196, 51)]


async def start(user, model=None):
    """Opens the game with its rounds seeded, and returns it."""
    if model:
        await user.ask(lambda session: session.use(model))
    await user.ask(lambda session: setattr(session, "rng", np.random.default_rng(0)))
    await user.press("Q", then="round 1 of 10")
    watch_width(user.app.screen)
    return user.app.screen.sitting.game


async def turn(user, rule):
    await user.press("tab", then=lambda: rule in user.prose and "round 1 of" in user.text)
    return user.app.screen.sitting.game


def watch_width(view):
    """The canvas would cut a line that is too long, and so hide it from a test of the screen."""
    for canvas in view.query("Drawing"):

        def draw(width, height, unwatched=canvas.draw):
            lines = unwatched(width, height)
            assert all(each.cell_len <= width for each in lines), lines
            return lines

        canvas.draw = draw


def row_of(user, name):
    return next(row for row in user.text.splitlines() if re.match(rf"│ {name} +[●○·]", row))


async def test_typed_guesses_are_scored_and_the_last_page_explains_each_models_perplexity(adopt):
    adopt("bigram", "lstm")
    async with playing(size=SMALL) as user:
        game = await start(user)
        await user.press("enter", then="Type a word first")
        for number, played in enumerate(game.rounds, 1):
            await user.until(f"round {number} of 10")
            assert " ".join(f"{played.before}____".split()) in user.prose
            assert "probability of" not in user.text
            await user.press(*(played.word.upper() if number <= 3 else "qqq"), "enter", then="probability of")
            assert ("✓" if number <= 3 else "✗ qqq") in row_of(user, "you")
            for model, guess in played.guesses.items():
                assert re.search(rf"{guess.word} +{percent(guess.probability)}", row_of(user, model))
            await user.press("t", "enter")  # typed too soon: it must neither open a form nor be a guess

        assert re.search(r"you +3 +–", user.text)
        for model in game.models:
            perplexity = show_perplexity(game.perplexity(model), places=0)
            await user.until(f"On average, {model} was as unsure as an even choice among {perplexity} ")
            assert f")^(1/10) = {perplexity} " in user.text
            for played in game.rounds:
                assert re.search(rf"{played.word} +{percent(played.guesses[model].probability)} ", user.text)
            await user.press("down")

        await user.press("r", then="round 1 of 10")
        assert user.app.screen.sitting.game.rounds != game.rounds
        await user.press("escape", then="The cat sat on the▌")


async def test_chinese_is_played_by_choosing(workspace, write):
    workspace.train(write(random_lines("春花秋月何时了往事知多少", gap="")), name="诗")
    async with playing(size=SMALL) as user:
        game = await start(user, "诗")
        for number, played in enumerate(game.rounds):
            place = played.options.index(played.word) + (number >= 6)
            await user.press(*["right"] * place, then=f"▸ {played.options[place % 4]}")
            await user.press("enter", then=f"probability of “{played.word}”")
            assert {cell_len(row) for row in user.text.splitlines()} == {80}
            await user.press("enter")
        assert re.search(r"you +6 +–", user.text)
        assert "That is its perplexity on these rounds." in user.prose


async def test_author_or_model_is_played_to_its_end_and_each_game_keeps_its_place():
    async with playing(size=SMALL) as user:
        await start(user)
        await user.press(*"the", "enter", "enter", then="round 2 of 10")
        await turn(user, "Each model chooses")
        game = await turn(user, "Who wrote the rest?")
        for passage in game.rounds:
            assert " ".join((passage.opening + passage.rest).split()) in user.prose
            assert "wrote it" not in user.text
            verdict = "✓ starter-kn wrote it." if passage.model else "✗ The author wrote it."
            await user.press("right", "enter", then=verdict)
            await user.press("enter")
        models = sum(each.model is not None for each in game.rounds)
        assert f"You were right in {models} of 10 rounds." in user.text
        assert re.search(rf"starter-kn +░+ 0 of {models}", user.text)
        await user.press("tab", then="round 2 of 10")


async def test_hostile_text_stays_text_in_every_game(workspace, write):
    tokens = [*" ".join(HOSTILE).split(), "[bold]red[/]"]
    text = random_lines(tokens)
    workspace.train(write(text, "[b]x.txt"), name="model", tokens="space", unit="line", raw=True, order=2)
    async with playing(size=SMALL) as user:
        await start(user, "model")
        seen = ""
        for rule in ("Each model chooses", "Who wrote the rest?", None):
            for _round in user.app.screen.sitting.game.rounds:
                if user.app.screen.focused:
                    await user.paste("[/] [red]x")
                await user.press("enter")
                seen += user.prose
                await user.press("enter")
            seen += user.prose
            if rule:
                await turn(user, rule)
    assert "\x1b" not in seen
    for each in (*tokens, "✗ [/] [red]x", "the test part of [b]x"):
        assert each.replace("\x1b", "␛") in seen


async def test_it_says_who_is_not_playing_and_why_there_is_no_game(workspace, tiny):
    workspace.train("starter", name="letters", tokens="char")
    workspace.train(tiny, name="tiny")
    async with playing(size=SMALL) as user:
        await start(user, "letters")
        assert "starter-kn is not playing, as it has other tokens." in user.prose
        await user.press("escape")
        await user.ask(lambda session: session.use("tiny"))
        await user.press("Q", then="The game needs a model with a test set")
        await user.press("enter", "down", "r", "tab", then="The game needs a model with a test set")
        await user.press("Q", then=lambda: not isinstance(user.app.screen, GameView))


async def test_the_lesson_waits_for_the_last_page_which_has_room_for_every_round():
    async with playing(size=SMALL) as user:
        await user.press("L", *"NNNN", then="Lesson 5 of 15 · Guess the next word")
        game = await start(user)
        for played in game.rounds:
            assert "You got" not in user.text
            await user.press(*played.word, "enter", then="probability of")
            await user.press("enter")
        await user.until("✓ You got 10 right")
        perplexity = show_perplexity(game.perplexity("starter-kn"), places=0)
        assert f"perplexity, here {perplexity}." in user.prose
        assert f")^(1/10) = {perplexity} " in user.text
        assert len(re.findall(r"\d% +[\d.,]+ ", user.text)) == 10
        await user.press("N", then="Lesson 6 of 15 · Perplexity")


@pytest.mark.parametrize(("width", "height"), ROOMS)
@pytest.mark.parametrize(
    ("word", "log_prob", "count"),
    [("a", 0.0, 1), ("行者" * 30, -40.0, 3), ("extraordinarily" * 9, -np.inf, 30)],
    ids=["certain", "wide", "impossible"],
)
def test_every_page_fits_its_room(word, log_prob, count, width, height):
    models = [f"{word[:40]}-{number}" for number in range(count)]
    guess = Guess(word, log_prob, [(word, float(np.exp(log_prob)))] * 12)
    played = Round(f"{word}\n" * 9, word, word, [word] * 4, dict.fromkeys(models, guess))
    game = GuessingGame([played] * 10, dict.fromkeys(models, 50.0), (word,) * 10)
    judged = ImitationGame(
        [Passage(word, word, model, word) for model in models[:10]], (True,) * len(models[:10])
    )
    last_page = draw_perplexity(game, models[-1], {}, width, height)
    for lines in (
        guessing.draw_scores(game, played, {}, width, height),
        guessing.draw_scores(game, None, {}, width, height),
        [draw_options(played.options, 3, width)],
        last_page,
        imitation.draw_ending(judged, {}, width, height),
    ):
        assert len(lines) <= height
        assert max(each.cell_len for each in lines) <= width
    assert any("▸" in each.plain for each in last_page)
