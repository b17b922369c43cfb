"""A machine that is short of disk, of memory, or of permission."""

import os
import pickle
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.support.processes import nextword, rows

NOBODY = 65534


def limited(kind, amount):
    return {"preexec_fn": lambda: resource.setrlimit(kind, (amount, amount)), "check": False}


@pytest.mark.parametrize("room", [1000, 150_000], ids=["for the corpus", "for the weights"])
def test_a_disk_with_no_room(adopt, home, room):
    """A cap on the size of files fails writes as a full disk does, and needs no privilege."""
    adopt("kn")
    full = nextword("train", "starter", "--name", "big", **limited(resource.RLIMIT_FSIZE, room))
    assert full.returncode == 1
    assert "Free some space" in full.stderr
    assert not list(home.rglob(".*"))
    assert nextword("generate", "kn", **limited(resource.RLIMIT_FSIZE, 0)).returncode == 0
    if room > 1000:
        assert rows("resume", "big")[0]["status"] == "done"


def test_a_read_only_home(zoo):
    # Root may write anywhere, so the commands run as nobody, once all that they need is imported.
    script = f"""
import os, sys, shutil, encodings.ascii, chardet, regex, sentencex, numpy.random, importlib
from engine import Workspace
from engine.playground.session import Session
from tui.cli.main import run
from tui.cli.root import COMMANDS
for module in COMMANDS.values():
    importlib.import_module("tui.cli." + module)
corpus = Workspace().read("starter")
Workspace.read = lambda *sources, **options: corpus
run(["generate", "kn"])
if os.getuid() == 0:
    os.setgid({NOBODY})
    os.setuid({NOBODY})
print([run(words.split()) for words in ("generate kn", "delete kn", "mix kn --cache")])
session = Session(Workspace())
session.step()
session.save()
print(*session.notes, session.view().length)
"""
    with tempfile.TemporaryDirectory() as home:
        subprocess.run(["cp", "-r", zoo.home.models, home], check=True)
        subprocess.run(["chmod", "-R", "a+rX,a-w", home], check=True)
        environment = {**os.environ, "NEXTWORD_HOME": home}
        done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
    assert "[0, 1, 1]" in done.stdout, done.stderr
    assert done.stderr.count("Permission denied") == done.stderr.count("NEXTWORD_HOME") == 2
    assert "This session cannot be saved" in done.stdout
    assert done.stdout.endswith(" 6\n")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces ulimit -v")
def test_work_that_would_not_fit_in_memory_is_refused(write, tiny):
    small = limited(resource.RLIMIT_AS, 600_000_000)
    assert nextword("train", tiny, **small).returncode == 0
    for words, work in (
        ([write("word " * 12_000_000)], "memory to read"),
        ([write("abcdefg\n" * 900_000, "list.txt"), "--order", 9], "memory to count"),
        ([tiny, "--model", "lstm"], "memory to load torch"),
    ):
        refused = nextword("train", *words, **small)
        assert refused.returncode == 1
        assert work in refused.stderr
        assert "MB is free" in refused.stderr


def test_loading_a_model_runs_no_code_from_it(adopt, home):
    class Payload:
        def __reduce__(self):
            return Path("ran").touch, ()

    adopt("kn")
    (home / "models/kn/weights.safetensors").write_bytes(pickle.dumps(Payload()))
    assert "damaged" in nextword("generate", "kn", check=False).stderr
    assert not Path("ran").exists()
