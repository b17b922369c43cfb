"""A hint is a record, which the command line and the app each put in their own words."""

import re

import pytest

from engine import UserError
from engine.base.hints import Fix, Hint
from engine.base.notes import Note
from tests.support.pilot import playing
from tui.hints import with_keys


@pytest.mark.parametrize("action", Fix)
def test_each_has_words_for_both_and_the_apps_name_no_flag(action):
    problem = Note("It failed.", Hint(action, "{subject}"))
    assert str(problem).startswith("It failed. ")
    outside_commands = re.sub("`[^`]*`", "", with_keys(problem))
    assert "--" not in outside_commands
    assert "nextword" not in with_keys(problem)


def test_a_failure_keeps_its_hint_through_the_log(workspace):
    with pytest.raises(UserError):
        workspace.train("starter", name="wild", model="rnn", width=8, rate=1e6, steps=3)
    problem = workspace.listing("wild").problem
    assert problem.hint == Hint(Fix.LOWER_LEARNING_RATE, "1e+06")
    assert str(problem).endswith("Train again with a learning rate (--rate) below 1e+06.")
    assert with_keys(problem).endswith("Train it again with a learning rate below 1e+06 (r in pane 2).")


async def test_a_flag_in_a_files_name_is_neither_rewritten_nor_taken_for_a_hint(write):
    async with playing(write("", "Try --raw.txt")) as user:
        await user.until("Try --raw.txt is empty")
        assert "that is O" not in user.text
