"""Our messages, the corpus and the models' names are in Cyrillic, so any English shown is a fault."""

import re
import shlex
from contextlib import asynccontextmanager
from types import SimpleNamespace

import pytest

from engine.base.settings import specs
from engine.corpus.files.named import NAMED
from engine.corpus.reading import Reading
from engine.decoding.settings import Request, Sampler
from engine.plots.plot import Plot
from engine.runs.request import training_specs
from engine.training.schedule import Budget
from tests.support.catalogue import ROOT, pseudo, pseudo_catalogue, speaking
from tests.support.games import TAKES_THE_LEAST_PROBABLE
from tests.support.pilot import playing
from tui.actions import ACTIONS, CODE, LAB, PLACES, PLAYGROUND_AND_LAB
from tui.transformer.race import draw_race

TALES = pseudo((ROOT / "engine/corpus/files/starter.txt").read_text()[:20_000])
SETTINGS = [
    *training_specs().values(),
    *(spec for each in (Reading, Sampler, Request, Budget) for spec in specs(each).values()),
]
#: What a user types is the same in every language: flags and their values, keys, and the names of corpora.
TYPED = [
    *(f"{spec.title} {' '.join(spec.choices)}" for spec in SETTINGS),
    *(each.key for each in ACTIONS.values()),
    *NAMED,
    "from name",  # two flags that are no setting
]
#: Stored names, such as a kind or a size; a language's code; a function in an equation; and fields' defaults.
NAMES = "nextword unk utf mixture cache batch kn ru tanh zip hf openai community gpt"
ALLOWED = set(re.findall("[a-z]+", " ".join([*TYPED, NAMES])))


def english_in(text):
    """Each word with a line that has it. Single letters are mathematics, or keys."""
    lines = re.sub(
        r"\S*/\S*/\S*|\S+\.(png|svg|txt|md)|held-out", "", text
    ).splitlines()  # files, and a keyword
    return {
        word: line.strip()
        for line in lines
        for word in re.findall("[A-Za-z]{2,}", line)
        if word not in ALLOWED and not is_cut_name(word, line)
    }


def is_cut_name(word, line):
    """A dialog may cover a part of a plot's label, whose place depends on how long a run took."""
    is_start = re.search(f"{word}[│╭╰]", line) and any(name.startswith(word) for name in ALLOWED)
    return is_start or (re.search(f"[│╮╯]{word}", line) and any(name.endswith(word) for name in ALLOWED))


@pytest.fixture
def tales(write, workspace):
    path = write(TALES, "сказки")
    workspace.train(path, name="триграм", order=3)
    for name, kind in (("лстм", "lstm"), ("трансформер", "transformer")):
        workspace.train(path, name=name, model=kind, width=16, steps=4)
    workspace.mix("триграм", "лстм", name="смесь", cache=True)
    with speaking(pseudo_catalogue()):
        yield path


def test_the_commands_print_no_english(tales, cli):
    commands = """
        corpus сказки
        corpus сказки --dropped --strip цат
        corpus нет
        train сказки --name би --order 2 --smoothing mle
        train сказки --name сеть --model gru --width 8 --steps 2
        train сказки --name сеть
        train сказки --order 99
        resume сеть --steps 2
        stop сеть
        watch сеть
        mix би сеть --name обе
        models
        next триграм --prompt "Тхе яяя цат" --top-k 3 --ban сат
        generate триграм --samples 3 --novel --mark
        generate лстм --beam 2 --max-tokens 5
        generate би --pattern "_ яяя"
        score смесь "Тхе цат сат."
        score триграм "Тхе цат сат."
        counts триграм
        eval би сказки
        neighbours лстм цат
        history лстм триграм
        history лстм --drop
        next лстм --at 0
        compare триграм лстм --samples 2
        lab sparsity триграм --samples 2
        export триграм модель.zip
        import модель.zip --name копия
        delete копия
    """
    found = {}
    for command in commands.strip().splitlines():
        ran = cli(*shlex.split(command))
        found |= english_in(ran.out + ran.err)
    assert found == {}


async def english_after(user, actions):
    found = {}
    for action in actions:
        user.app.keyboard.perform(action, wait=True)
        await user.handled()
        await user.until(lambda: not getattr(user.app.screen, "is_busy", False))
        await user.settle()
        found |= english_in(user.text)
    return found


@asynccontextmanager
async def playing_tales(tales, model):
    async with playing(tales) as user:
        await user.until(lambda: user.view.model != "starter")
        await user.ask(lambda session: session.use(model))
        await user.press("3")
        await user.paste("Тхе цат сат")
        yield user


@pytest.mark.parametrize(
    "model", ["триграм", "лстм", "трансформер", "смесь"], ids=["ngram", "lstm", "transformer", "mixture"]
)
async def test_no_action_of_the_playground_shows_english(tales, model):
    places = [place for place in PLACES if place not in (CODE, LAB, PLAYGROUND_AND_LAB)]
    actions = [
        each for place in places for each in place.listed if each.id not in ("code", "next_step", "language")
    ]
    async with playing_tales(tales, model) as user:
        assert await english_after(user, actions) == {}


async def test_nor_does_the_lesson_the_help_or_the_lab(tales):
    names = [
        "lesson",
        *["next_step"] * 15,
        "lesson",
        "help",
        "compare",
        "lab_samples",
        "lab_models",
        "test_text",
    ]
    names += ["sparsity", "next_plot", "save_plots", "memory", "report"]
    async with playing_tales(tales, "триграм") as user:
        assert await english_after(user, [ACTIONS[name] for name in names]) == {}


async def test_nor_do_the_games_which_wait_for_answers(tales):
    async with playing_tales(tales, "триграм") as user:
        found = {}
        for key in ("Q", "tab", "tab"):
            await user.press(key, then=lambda: getattr(user.app.screen, "sitting", None))
            while not user.app.screen.sitting.has_ended:
                await user.press("я", "enter")
                found |= english_in(user.text)
        assert found == {}


async def test_nor_does_a_students_sampler(tales, write):
    write(TAKES_THE_LEAST_PROBABLE, "моё")
    async with playing_tales(tales, "триграм") as user:
        await user.press("@")
        await user.enter("моё", then=lambda: user.view.draws and user.view.draws.outside)
        assert english_in(user.text) == {}


def test_nor_does_the_race_which_takes_a_while_to_appear():
    with speaking(pseudo_catalogue()):
        rows = [
            SimpleNamespace(model=kind, answer="ab", said="ac", accuracy=0.5) for kind in ("lstm", "ngram")
        ]
        lines = draw_race(SimpleNamespace(rows=rows, headline="", curves=Plot("", "", "", [])), 76, 20)
    assert english_in("\n".join(each.plain for each in lines)) == {}
