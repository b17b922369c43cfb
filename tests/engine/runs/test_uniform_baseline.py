"""A model that does no better than a uniform guess is said to, however it was trained."""

import warnings

import pytest

from tests.support.pilot import playing
from tests.support.plugins import COUNTING, SIZED, changed
from tests.support.runs import resume_here
from tests.support.texts import in_words

LOST = changed(COUNTING, "before = context[-1]", "before = None")
SAID = "better than a uniform guess"


@pytest.mark.parametrize("has_validation", [True, False])
@pytest.mark.parametrize(
    "options",
    [
        {"model": "Bigram"},
        {"model": "Sized", "width": 8, "steps": 1},
        {"order": 3, "smoothing": "add", "alpha": 1000},
    ],
    ids=["counting", "network", "n-gram"],
)
def test_python_warns(workspace, write, tiny, options, has_validation):
    workspace.plug_in(write(LOST + SIZED, "mine.py"))
    text = "the validation set" if has_validation else "its own training text"
    with pytest.warns(UserWarning, match=f"{SAID}.* on {text}"):
        model = workspace.train("starter" if has_validation else tiny, **options)
    assert SAID in in_words(model.run.notes)
    assert SAID in repr(workspace.models())


def test_a_model_that_has_learned_is_left_in_peace(workspace, write, tiny):
    workspace.plug_in(write(COUNTING, "mine.py"))
    with warnings.catch_warnings(action="error"):
        for text in ("starter", tiny):
            for options in ({"model": "Bigram"}, {"order": 2, "smoothing": "add"}, {}):
                assert SAID not in in_words(workspace.train(text, **options).run.notes)


def test_the_command_says_so_in_words_and_in_json(cli, write):
    words = ["--plugin", write(LOST, "mine.py"), "train", "starter", "--model", "Bigram"]
    assert f"It does no {SAID}" in cli(*words).out
    ran = cli(*words, "--json")
    assert SAID in ran.err
    assert SAID in ran.json["notes"][0]


def test_each_ending_of_a_resumed_run_is_judged_afresh(workspace, write):
    workspace.plug_in(write(SIZED, "mine.py"))
    with pytest.warns(UserWarning, match=SAID):
        workspace.train("starter", name="m", model="Sized", width=8, steps=1)
    assert SAID in str(resume_here(workspace, "m", steps=1).warning)
    learned = resume_here(workspace, "m", steps=100)
    assert learned.warning is None
    assert SAID not in in_words(learned.run.notes)


async def test_the_app_says_so_in_a_small_window(workspace, write):
    workspace.plug_in(write(LOST, "mine.py"))
    async with playing(size=(80, 24)) as user:
        await user.press("t", "right", "right", then="[Bigram]")
        await user.press("enter", then="uniform")
