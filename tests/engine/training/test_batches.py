"""The training text in batches, each (batch, time)."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from engine.training.batches import PAD, Batch, Shuffled, Streams, in_windows


@given(st.lists(st.integers(1, 30), min_size=1, max_size=60), st.integers(1, 4), st.integers(1, 6))
def test_an_epoch_of_a_list_has_each_token_once(lengths, batch_size, length):
    ids = np.arange(2, sum(lengths) + 2)
    ids[np.cumsum(lengths) - 1] = 0
    batches = Shuffled(ids, batch_size, length, seed=0)
    epoch = [batches.get(step, None) for step in range(batches.steps_per_epoch)]
    assert sorted(np.concatenate([batch.targets[batch.targets != PAD] for batch in epoch])) == sorted(ids)
    assert not any(batch.continues.any() for batch in epoch)


def test_streams_carry_on_and_start_afresh_only_at_a_sequences_start():
    ids = np.arange(2, 40_002)
    ids[6::7] = 0
    batches = Streams(ids, 4, 5)
    rng = np.random.default_rng(0)
    resets = 0
    for step in range(300):
        now = batches.get(step, rng)
        later = batches.get(step + batches.groups, rng)
        assert now.group == later.group
        assert later.inputs[:, 0].tolist() == now.targets[:, -1].tolist()
        assert not later.inputs[:, 0][~later.continues].any()
        resets += np.count_nonzero(~later.continues)
    assert resets > 10


def test_a_lists_batches_do_not_come_shortest_first():
    lengths = np.arange(1, 60).repeat(5)
    ids = np.full(lengths.sum(), 2)
    ids[np.cumsum(lengths) - 1] = 0
    batches = Shuffled(ids, 8, 16, seed=0)
    longest = [batches.get(step, None).inputs.shape[1] for step in range(batches.steps_per_epoch)]
    assert abs(np.corrcoef(longest, range(len(longest)))[0, 1]) < 0.4


def test_a_row_longer_than_the_window_is_cut_into_several_and_no_target_is_lost():
    inputs = np.array([[0, 2, 3, 4, 5], [0, 6, 0, 0, 0]])
    targets = np.array([[2, 3, 4, 5, 0], [6, 0, PAD, PAD, PAD]])
    batch = in_windows(Batch(inputs, targets, continues=np.zeros(2, bool)), window=3)
    assert batch.inputs.tolist() == [[0, 2, 3], [0, 6, 0], [4, 5, 0]]
    assert batch.targets.tolist() == [[2, 3, 4], [6, 0, PAD], [5, 0, PAD]]
