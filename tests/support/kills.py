"""Kills a worker again and again, and checks that nothing is lost. The benchmark does it 50 times."""

import random
import time

from engine import UserError
from engine.store.folder import WEIGHTS
from tests.support.processes import kill_worker, wait_for


def kill_and_resume(workspace, kills, steps, seed=0):
    """Returns how many kills came while a checkpoint was being written."""
    rng = random.Random(seed)
    options = {"model": "lstm", "width": 64, "steps": steps, "threads": 1}
    workspace.wait(workspace.start("starter", name="unbroken", **options))
    expected = workspace.home.folder("unbroken").read(WEIGHTS)[1]
    done = torn = runs = 0
    while done < kills:
        runs += 1
        name = workspace.start("starter", name=f"killed-{runs}", **options)
        folder = workspace.home.folder(name)
        while done < kills:
            _wait_for_moment(folder, done % 3, rng)
            kill_worker(folder.path)
            status = workspace.listing(name).status
            if status == "done":
                break
            assert status == "interrupted"
            done += 1
            if folder.is_being_written():
                torn += 1
            try:
                outcome = len(workspace.load(name).next("The cat")) == 10
            except UserError as error:
                outcome = "has no checkpoint yet" in str(error)
            assert outcome
            assert all(row.kept for row in workspace.history(name))
            workspace.resume(name)
        assert workspace.wait(name).status == "done"
        found = folder.read(WEIGHTS)[1]
        assert all(found[key].tobytes() == expected[key].tobytes() for key in expected)
        assert not folder.is_being_written()
        assert _checkpoints(workspace, name) == _checkpoints(workspace, "unbroken")
    return torn


def _checkpoints(workspace, name):
    return [
        (
            row.step,
            row.sample,
            row.gradient_norm,
            workspace.load(name, row.step).score("The cat sat.").log_prob,
        )
        for row in workspace.history(name)
    ]


def _wait_for_moment(folder, kind, rng):
    """Any moment at all; or the writing of a checkpoint; or some steps after one."""
    if kind == 0:
        time.sleep(rng.uniform(0, 1.5))
        return
    for _ in range(rng.randint(1, 4)):
        wait_for(lambda: not folder.is_being_written())
        while folder.is_locked() and not folder.is_being_written():
            time.sleep(0.0002)
    delay = rng.uniform(0, 0.5)
    if kind == 2:
        time.sleep(delay)
