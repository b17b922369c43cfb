"""The stored hashes are as format 1 made them. These values came from that release."""

import shutil

import pytest

from engine.corpus.reading import Scheme
from engine.corpus.vocabulary import Vocabulary
from tests.support.catalogue import pseudo_catalogue, speaking
from tests.support.models import FORMAT_1
from tests.support.texts import TINY, piped


@pytest.mark.parametrize(
    ("tokens", "unit", "lowercase", "expected"),
    [
        ("word", "sentence", False, "e540d4477891c6bc"),
        ("char", "line", True, "b2dc4c1c7bce6acf"),
        ("space", "paragraph", False, "6ec4fa836b6355c2"),
        ("word", "none", True, "4fb38140522caa90"),
    ],
)
def test_a_vocabularys_does_not_depend_on_how_a_scheme_is_worded(tokens, unit, lowercase, expected):
    scheme = Scheme(tokens, unit, "prose", lowercase)
    with speaking(pseudo_catalogue()):
        assert not scheme.label.isascii()
        assert Vocabulary(["</s>", "<unk>", "é"], scheme).fingerprint == expected


def test_a_texts_and_its_splits(workspace):
    starter = workspace.read("starter", tokens="char").summary
    assert starter.fingerprint == starter.split_fingerprint == "082bd7d16a87573f"
    with_valid = workspace.read(piped(TINY), valid=piped("red newt\n")).summary
    assert with_valid.fingerprint == "fd54f183c4acdc60"
    assert with_valid.split_fingerprint == "90876fc176e8e1a9"


def test_a_pretrained_vocabularys(workspace, home):
    pytest.importorskip("transformers")
    shutil.copytree(FORMAT_1, home)
    assert workspace.load("gpt").codec.fingerprint == "259209396e737364"
