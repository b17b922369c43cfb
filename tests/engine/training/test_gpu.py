"""Every kind of network trains, resumes and generates on a real GPU, where there is one."""

import numpy as np
import pytest
import torch

from tests.support.plugins import NETWORK
from tests.support.runs import resume_here, weights

GPU = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else None

pytestmark = [
    pytest.mark.skipif(GPU is None, reason="there is no GPU"),
    pytest.mark.filterwarnings("error::UserWarning"),
]


@pytest.mark.parametrize("kind", ["feedforward", "rnn", "gru", "lstm", "transformer", "plug-in"])
def test_it_repeats_from_a_seed_moves_between_devices_and_loads_on_the_cpu(workspace, write, kind):
    if kind == "plug-in":
        [kind] = workspace.plug_in(write(NETWORK, "own.py"))
    for name in ("first", "again"):
        model = workspace.train("starter", name=name, model=kind, epochs=3, device=GPU)
    assert model.run.sizes["device"] == GPU
    assert weights(workspace, "first") == weights(workspace, "again")

    valid = model.corpus.valid
    on_the_cpu = np.exp(-model.language_model.score(valid.ids)[valid.known].mean())
    assert on_the_cpu == pytest.approx(model.run.valid_perplexity, rel=0.001)
    assert model.generate(min_tokens=3, seed=0)[0].text

    for device in ("cpu", GPU):
        listing = resume_here(workspace, "again", device=device, steps=10)
        assert (listing.status, listing.run.sizes["device"]) == ("done", device)
