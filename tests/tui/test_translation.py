"""Under a pseudo-locale that has no Latin letters, any word left on screen has bypassed the catalogue."""

import random
import re

from engine.base.settings import specs
from engine.corpus.files.named import NAMED
from engine.corpus.reading import Reading
from engine.kinds import KINDS
from engine.lab.tasks.definitions import TaskSettings
from engine.runs.request import training_specs
from engine.training.schedule import Budget
from tests.support.catalogue import pseudo_catalogue, speaking
from tests.support.pilot import playing

KEYS = "space enter esc tab ctrl home end"
#: Names of models, files and tokens, and what a user has to type.
NAMES = "nextword starter kn lstm transformer txt png unk held-out hf openai-community gpt"
#: The Corpus and Training panes give these as the command line spells them.
SETTINGS = "ascii order smoothing kneser-ney"


def words_in(text):
    return set(re.findall("[A-Za-z]{2,}", text))


def spelled_as_on_the_command_line():
    settings = [
        *training_specs().values(),
        *(spec for each in (Reading, TaskSettings, Budget) for spec in specs(each).values()),
    ]
    return " ".join(
        [*NAMED, *KINDS, "from preset name", *(" ".join([spec.name, *spec.choices]) for spec in settings)]
    )


async def test_no_screen_has_a_word_that_bypasses_the_catalogue(workspace, write):
    rng = random.Random(0)
    text = write("\n".join(" ".join(rng.choices("123456", k=6)) for _ in range(400)), "0.txt")
    for kind in ("lstm", "transformer"):
        workspace.train(text, name=kind, model=kind, width=16, steps=2)
    left = {}

    async def look(*keys, allowed=""):
        await user.press(*keys)
        if words := words_in(user.text) - words_in(f"{KEYS} {NAMES} {SETTINGS} {allowed}"):
            left[keys] = words

    with speaking(pseudo_catalogue()):
        async with playing(text) as user:
            await user.until(lambda: user.view.model == "0-kn")
            for key in "3nVccccc":
                await look(key)
            for key in "12swb#gSeimvxMI?:":
                await look(key, allowed=" ".join(NAMED))
                await user.press("escape")
            for key in "otO":
                await look(key, allowed=spelled_as_on_the_command_line())
                await user.press("escape")
            await look("1", "enter", allowed=str(text))
            await look("escape", "?", *["pagedown"] * 2)
            await look("escape", "v", "enter")
            await user.press("escape")
            for kind in ("lstm", "transformer"):
                await user.ask(lambda session, kind=kind: session.use(kind))
                await look("u")
                await look("j", "h")
                await user.press("u")
            await user.press("4", then=lambda: user.app.screen.result_view.result)
            await look("right")
            await look("R")
            await look("L")
            for _ in range(10):
                await look("N")
    assert not left, "\n".join(f"{keys}: {sorted(words)}" for keys, words in left.items())
