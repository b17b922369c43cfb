"""Installs the project outside the checkout, and uses it there. `make wheel` runs this."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.terminal import Terminal

ROOT = Path(__file__).parents[2]


def run(*words, **options):
    done = subprocess.run([str(word) for word in words], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    run(sys.executable, "-m", "venv", folder)
    return folder / "bin"


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_it_installs_opens_trains_and_generates(environment, tmp_path, write, source):
    if source == "wheel":
        run(sys.executable, "-m", "build", "--outdir", tmp_path / "dist", ROOT)
        [target] = (tmp_path / "dist").glob("*.whl")
    elif (ROOT / ".git").exists():
        target = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("this is not a git checkout")
    run(environment / "pip", "uninstall", "--yes", "nextword")
    run(environment / "pip", "install", "--constraint", ROOT / "constraints.txt", target)

    write("raise SystemExit('the wrong engine')", "engine.py")
    command = environment / "nextword"
    assert run(command, "--version").startswith("nextword ")
    run(command, "train", "starter", "--name", "lstm", "--model", "lstm", "--steps", 5)
    assert json.loads(run(command, "generate", "lstm", "--min-tokens", 3, "--json"))["text"]
    assert "用法" in run(command, "--help", env=os.environ | {"NEXTWORD_LANGUAGE": "zh"})
    assert "小猫│坐在" in run(command, "corpus", "starter-zh", "--tokens", "jieba")
    with Terminal(command, PATH=os.defpath) as terminal:
        terminal.until("The cat sat on the▌")
        terminal.press(" ", then="playing")
        terminal.press("q")
        assert terminal.exit_status() == 0
