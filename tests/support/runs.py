"""Runs in this process."""

from engine.store.folder import WEIGHTS
from engine.training import runs
from engine.training.settings import Budget
from engine.training.worker import work


def carry_on(workspace, name, device=None, **budget):
    """Resume, and return the model's listing."""
    folder = workspace.home.folder(name)
    with runs.reopened(folder, Budget(**budget), device):
        folder.prepare_launch(0)
        work(folder)
    return workspace.listing(name)


def weights(workspace, name):
    return {key: array.tobytes() for key, array in workspace.home.folder(name).read(WEIGHTS)[1].items()}
