"""A command's start is mostly its imports, so the usual ones load no part that they do not use."""

import subprocess
import sys

from tests.support.processes import NEXTWORD

UNUSED = {"torch", "textual", "chardet", "engine.decoding.patterns", "engine.plugins.guard"}
UNUSED |= {"engine.library.mixtures", "engine.lab.result"}


def imported_by(*words):
    command = [sys.executable, "-X", "importtime", NEXTWORD, *words, "--json"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    return {line.rpartition("|")[2].strip() for line in lines}


def test_an_ngram_is_trained_and_used_without_the_other_parts():
    for words in ("train starter --name kn", "eval kn starter", "generate kn", "score kn Hello."):
        modules = imported_by(*words.split())
        assert "engine.workspace" in modules
        assert not modules & UNUSED, words
