"""A long text of `space` tokens is numbered by its bytes, and gets the ids that `str.split` would give."""

import sys

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from engine.corpus.plain_text import BREAK
from engine.corpus.tokenisers import spaced
from engine.corpus.tokenisers.base import Tokeniser

PIECES = ["a", "b", "abcdefg", "abcdefgh", "é", "猫", "😀", "\x01", "\ud800", "<unk>", BREAK, " ", " ", "\n"]
texts = st.lists(st.lists(st.sampled_from([*PIECES, "\x1c", "\t"]), max_size=30).map("".join), max_size=4)


def assert_as_plain(slices, in_one_slot=False, at_once=0):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(spaced, "_SHORTEST_BY_BYTES", 0)
        patch.setattr(spaced, "_AT_ONCE", at_once)
        if in_one_slot:
            patch.setattr(spaced, "leading_bits_of_hash", lambda numbers, bits: np.zeros(len(numbers), int))
        ours, plain = spaced.Spaced().split(slices), Tokeniser.split(spaced.Spaced(), slices)
    assert (ours.ids.tolist(), ours.types) == (plain.ids.tolist(), plain.types)


@given(texts, st.booleans(), st.sampled_from([0, 1000]))
@example(["abcdefghXabcdefgh", "abcdefghYabcdefgh"], False, 1000)  # they differ only in the middle
@example(["aaaaaaaaa", "aaaaaaaaaa"], False, 1000)  # and these only in length
def test_tokens_get_the_same_ids_even_where_they_share_a_slot(slices, in_one_slot, at_once):
    assert_as_plain(slices * 2, in_one_slot, at_once)


def test_every_kind_of_white_space_parts_tokens():
    assert_as_plain([f"a{space}b" for space in map(chr, range(sys.maxunicode)) if space.isspace()])
