import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from engine.decoding.ranking import best_first


@given(
    st.lists(st.sampled_from([-np.inf, -3.0, -2.0, -1.0, 0.0]), min_size=1, max_size=40), st.integers(1, 12)
)
def test_the_largest_few_are_the_start_of_a_stable_sort(values, count):
    in_order = sorted(range(len(values)), key=lambda index: -values[index])
    assert best_first(np.array(values), count).tolist() == in_order[:count]
