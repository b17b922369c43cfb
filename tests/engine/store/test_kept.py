import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.store import kept
from engine.store.names import checkpoint_name, model_and_step

NETWORK = {"name": "net", "model": "lstm", "width": 64, "steps": 30, "recipe": "textbook"}


def bytes_kept(folder):
    return sum(path.stat().st_size for path in folder.path.glob("step-*"))


@given(st.sets(st.integers(0, 10**6), min_size=1), st.integers(0, 12))
def test_thinning_keeps_the_last_and_then_the_first(steps, most):
    steps = sorted(steps)
    left = kept.spread_out(steps, most)
    assert len(left) == min(most, len(steps))
    assert left == [step for step in steps if step in left]
    assert most < 1 or left[-1] == steps[-1]
    assert most < 2 or left[0] == steps[0]


def test_what_is_left_is_closer_together_early_on():
    left = kept.spread_out(list(range(0, 1001, 10)), 6)
    assert left[1] - left[0] < (left[-1] - left[-2]) / 2


@pytest.mark.parametrize(("limit", "precision"), [(6_000_000, np.float32), (2_000_000, np.float16)])
def test_the_limit_is_never_passed_and_the_best_stays_whole(workspace, monkeypatch, limit, precision):
    monkeypatch.setattr(kept, "LIMIT", limit)
    keep, sizes = kept.keep, []
    monkeypatch.setattr(
        kept, "keep", lambda folder, *rest: (keep(folder, *rest), sizes.append(bytes_kept(folder)))
    )
    model = workspace.train("starter", **NETWORK)
    rows = workspace.history("net")
    assert limit / 2 < max(sizes) <= limit
    assert rows[0].kept
    assert rows[-1].kept
    assert not all(row.kept for row in rows)
    assert {array.dtype.type for array in model.folder.read(kept.file_of(0))[1].values()} == {precision}
    early = workspace.load("net", 0)
    assert early.evaluate(text="The cat sat on the wall.").perplexity > 500
    [best] = [row.step for row in rows if row.best]
    assert workspace.load("net", best).score("The cat").log_prob == model.score("The cat").log_prob


def test_a_network_too_large_to_keep_any_still_trains(workspace, monkeypatch):
    monkeypatch.setattr(kept, "LIMIT", 1000)
    workspace.train("starter", **NETWORK | {"steps": 3})
    assert [row.step for row in workspace.history("net") if row.kept] == [3]


def test_on_a_full_disk_they_give_way_to_the_run(workspace, monkeypatch):
    keep = kept.keep

    def keep_until_full(folder, step, *rest):
        if step > 1:
            raise OSError(28, "No space left on device")
        keep(folder, step, *rest)

    monkeypatch.setattr(kept, "keep", keep_until_full)
    model = workspace.train("starter", **NETWORK | {"steps": 3})
    assert bytes_kept(model.folder) == 0
    assert "no room on the disk" in str(model.run.notes[-1])


def test_dropping_frees_them_and_leaves_the_history(workspace):
    folder = workspace.train("starter", **NETWORK | {"steps": 3}).folder
    size, before = bytes_kept(folder), workspace.history("net")
    assert workspace.drop_checkpoints("net") == size > 0
    after = workspace.history("net")
    assert [row.sample for row in after] == [row.sample for row in before]
    assert [row.kept for row in after] == [row.best for row in before]


def test_only_a_whole_export_has_them(workspace, adopt):
    adopt("lstm")
    for name, with_text in (("whole", True), ("shared", False)):
        workspace.export_model("lstm", f"{name}.zip", with_text=with_text)
        workspace.import_model(f"{name}.zip", name)
    assert kept.kept_steps(workspace.home.folder("whole")) == [row.step for row in workspace.history("lstm")]
    assert kept.kept_steps(workspace.home.folder("shared")) == []


@pytest.mark.parametrize("name", ["lstm", "lstm@", "@3", "lstm@best", "lstm@-1"])
def test_only_a_step_after_a_name_makes_a_checkpoints_name(name):
    assert model_and_step(name) == (name, None)
    assert model_and_step(checkpoint_name(name, 30)) == (name, 30)
