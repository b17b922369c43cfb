"""Every test has a home of its own, and leaves no worker behind."""

import importlib
import json
import os
import shutil
import signal
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

from engine import Workspace
from engine.base.messages import ENGLISH, LANGUAGE_VARIABLE, use_language
from tests.support.models import TINY_GPT
from tests.support.plugins import unplug
from tests.support.processes import end_workers
from tests.support.texts import TINY
from tui.cli.main import run

# Whatever the developer's own language is, the tests expect English.
os.environ["LANGUAGE"] = ENGLISH
os.environ.pop(LANGUAGE_VARIABLE, None)
use_language(ENGLISH)
os.environ["OMP_NUM_THREADS"] = "1"  # tests run side by side
os.environ["ONEDNN_MAX_CPU_ISA"] = "AVX2"  # so float32 on every machine; `test_precision.py` has the rest
# A shell has its background jobs ignore ctrl+c, and the commands that the tests start would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """The monkey takes longest, so it starts first and the others finish around it."""
    items.sort(key=lambda item: "monkey" not in item.nodeid)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """The test's NEXTWORD_HOME. It works in the folder above, where it may write files."""
    monkeypatch.setenv("NEXTWORD_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("LANGUAGE", ENGLISH)
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.delenv("NEXTWORD_PLUGINS", raising=False)
    monkeypatch.setattr(sys, "path", list(sys.path))  # a plug-in adds its folder
    monkeypatch.chdir(tmp_path)
    yield tmp_path / "home"
    use_language(ENGLISH)
    unplug()
    end_workers(tmp_path)


@pytest.fixture
def chinese(monkeypatch):
    """As under a Chinese locale. A command's help keeps the language that it was imported in."""
    from tui.cli.root import COMMANDS

    for module in COMMANDS.values():
        importlib.import_module(f"tui.cli.{module}")
    monkeypatch.setenv("LANGUAGE", "zh_CN")
    use_language("zh")


@pytest.fixture
def workspace(home):
    return Workspace(home)


@pytest.fixture
def write(tmp_path):
    def write(content, name="text.txt"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def tiny(write):
    return write(TINY, "tiny.txt")


@pytest.fixture
def step_clock(monkeypatch):
    """For a run by the clock in this process: a machine of a steady speed, where a step takes 10 ms."""
    from tests.support.networks import use_step_clock  # it loads torch

    use_step_clock(monkeypatch)


@pytest.fixture(scope="session")
def corpora():
    folder = os.environ.get("NEXTWORD_TEST_CORPORA")
    if not folder:
        pytest.skip("NEXTWORD_TEST_CORPORA does not name a folder of real texts")
    return Path(folder)


@pytest.fixture(scope="session")
def zoo(tmp_path_factory):
    """A small model of each kind, to read and never to change."""
    workspace = Workspace(tmp_path_factory.mktemp("zoo"))
    tales = workspace.read("starter")
    workspace.train(tales, name="kn", order=3)
    workspace.train(tales, name="bigram", order=2, smoothing="add")
    workspace.train(tales, name="lstm", model="lstm", width=32, steps=60)
    workspace.train(tales, name="gru", model="gru", width=16, layers=2, steps=8)
    workspace.train(tales, name="rnn", model="rnn", width=16, steps=8)
    workspace.train(tales, name="feedforward", model="feedforward", width=16, window=3, steps=20)
    workspace.train(tales, name="transformer", model="transformer", width=16, heads=2, window=4, steps=20)
    workspace.mix("kn", "lstm", name="mix", cache=True)
    workspace.mix("kn", name="cached", cache=True)
    words = workspace.home.path / "words.txt"
    words.write_text("\n".join(word for word in tales.vocabulary.tokens if word.isalpha() and word.islower()))
    workspace.train(words, name="list-kn", order=3)
    workspace.train(words, name="list-lstm", model="lstm", width=16, steps=8)
    workspace.train(words, name="list-feedforward", model="feedforward", width=16, window=3, steps=4)
    workspace.train(words, name="list-transformer", model="transformer", width=16, window=4, steps=4)
    workspace.mix("list-kn", "list-lstm", name="list-mix", cache=True)
    return workspace


@pytest.fixture
def adopt(zoo, home):
    """Copy some of the zoo's models into this test's home."""

    def adopt(*names):
        for name in names:
            shutil.copytree(zoo.home.models / name, home / "models" / name)

    return adopt


@pytest.fixture
def gpt(workspace):
    """A random GPT-2 with a window of 16 tokens, each of which is a byte."""
    pytest.importorskip("transformers")
    workspace.import_model(f"hf:{TINY_GPT}", "gpt")
    return workspace.load("gpt")


class Ran:
    def __init__(self, status, out, err):
        self.status, self.out, self.err = status, out, err

    @property
    def rows(self):
        assert self.status == 0, self.err
        return [json.loads(line, parse_constant=pytest.fail) for line in self.out.splitlines()]

    @property
    def json(self):
        [row] = self.rows
        return row


@pytest.fixture
def cli(capsys):
    """Run a command in this process. Training still happens in a real worker."""

    def cli(*words):
        capsys.readouterr()
        status = run([str(word) for word in words])
        return Ran(status, *capsys.readouterr())

    return cli


@pytest.fixture
def no_pictures(monkeypatch):
    """A report's plots are empty files, as matplotlib is slow."""
    blank = SimpleNamespace(content=b"", notes=[])
    monkeypatch.setattr("engine.lab.report.document.picture_of", lambda plots, format: blank)
