"""A hash table finds the rows that a binary search would."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.models.ngram import hashing, table
from engine.models.ngram.hashing import MISSING, HashTable

numbers = st.integers(0, 40) | st.integers(0, 2**62)


@given(st.sets(numbers, min_size=1), st.lists(numbers | st.integers(-40, -1)), st.booleans())
def test_each_key_is_found_in_its_row_and_no_other_is(keys, others, in_last_slot):
    keys = sorted(keys)
    wanted = [*others, *keys]
    with pytest.MonkeyPatch.context() as patch:
        if in_last_slot:  # so every search probes, and goes round the end
            patch.setattr(hashing, "leading_bits_of_hash", lambda some, bits: np.full(len(some), 2**bits - 1))
        rows = HashTable(np.array(keys)).rows_of(np.array(wanted))
    assert rows.tolist() == [keys.index(key) if key in keys else MISSING for key in wanted]


def test_a_text_scores_the_same_once_the_table_is_hashed(workspace, monkeypatch):
    model = workspace.train("starter", order=4)
    ngram, text = model.language_model, model.corpus.test.ids
    built = []
    monkeypatch.setattr(table, "HashTable", lambda keys: built.append(len(keys)) or HashTable(keys))
    searched = ngram.score(text)
    assert not built
    scores = [ngram.score(text) for _ in range(20)]
    assert sorted(built) == sorted(len(level.key) for level in ngram.levels[1:])
    assert scores[-1].tolist() == searched.tolist()
