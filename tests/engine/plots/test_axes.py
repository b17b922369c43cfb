import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from engine.base.formatting import percent, significant
from engine.plots.axes import Axis


@pytest.mark.parametrize(
    ("values", "is_log", "most", "labels"),
    [
        ([0.05, 0.88], False, 6, "0 0.2 0.4 0.6 0.8"),
        ([1, 3], False, 9, "1 2 3"),
        ([1, 200], True, 9, "1 2 5 10 20 50 100 200"),
        ([27.3, 41.9], True, 4, "30 35 40"),
        ([9.6e-9, 6.1], True, 4, "10⁻⁶ 0.001 1"),
        ([-0.93, 0.97], False, 3, "-1 0 1"),
    ],
)
def test_ticks_are_round(values, is_log, most, labels):
    found = list(Axis.around(values, is_log, most).labels.values())
    assert found[-len(labels.split()) :] == labels.split()
    assert len(found) <= most


@given(
    st.lists(st.floats(1e-45, 1e30) | st.floats(1, 500), min_size=1, max_size=3),
    st.booleans(),
    st.integers(2, 12),
)
@example([27.3, 190], True, 5)
def test_an_axis_holds_all_its_values_and_at_least_two_ticks(values, is_log, most):
    axis = Axis.around(values, is_log, most)
    assert all(-1e-6 <= axis.share(value) <= 1 + 1e-6 for value in [*values, *axis.ticks])
    assert 2 <= len(set(axis.labels.values())) <= most


def test_a_figure_is_written_as_by_hand():
    written = [significant(value) for value in (6.1, 1234.0, 0.00843, 9.61e-9, 1e-5, 3.2e11, 0.0)]
    assert written == ["6.1", "1,200", "0.0084", "9.6×10⁻⁹", "10⁻⁵", "3.2×10¹¹", "0"]
    assert [percent(p) for p in (0.059, 0.0012, 2e-6, 3e-9)] == ["5.9%", "0.12%", "0.0002%", "3×10⁻⁷%"]
    assert [percent(p) for p in (0.0101, 0.00996, 0.00994)] == ["1.0%", "1.0%", "0.99%"]
