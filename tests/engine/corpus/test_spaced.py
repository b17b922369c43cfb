"""The cache by which a long text of `space` tokens is numbered gives what `str.split` would."""

import sys

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from engine.corpus.plain_text import BREAK
from engine.corpus.tokenisers import spaced
from engine.corpus.tokenisers.base import Tokeniser

PIECES = ["a", "b", "abcdefg", "abcdefgh", "é", "猫", "😀", "\x01", "\ud800", "<unk>", BREAK, " ", " ", "\n"]
texts = st.lists(st.lists(st.sampled_from([*PIECES, "\x1c", "\t"]), max_size=30).map("".join), max_size=4)


def assert_as_plain(slices, slot_bits=18):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(spaced, "_WORTH_CACHING", 0)
        patch.setattr(spaced, "_SLOT_BITS", slot_bits)
        ours, plain = spaced.Spaced().split(slices), Tokeniser.split(spaced.Spaced(), slices)
    assert (ours.ids.tolist(), ours.types) == (plain.ids.tolist(), plain.types)


@given(texts, st.sampled_from([1, 18]))
@example(["abcdefghXabcdefgh", "abcdefghYabcdefgh"], 18)  # they differ only in the middle
@example(["aaaaaaaaa", "aaaaaaaaaa"], 18)  # and these only in length
def test_tokens_get_the_same_ids_even_where_they_share_a_slot(slices, slot_bits):
    assert_as_plain(slices * 2, slot_bits)


def test_every_kind_of_white_space_parts_tokens():
    assert_as_plain([f"a{space}b" for space in map(chr, range(sys.maxunicode)) if space.isspace()])
