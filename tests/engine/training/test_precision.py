"""Training in bfloat16. Where this CPU has no instructions for it, torch emulates them."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
import torch

from engine.machine import devices
from engine.store.folder import RESUME, WEIGHTS
from engine.training.tuned import learner
from engine.training.tuned.learner import TunedLearner
from tests.support.networks import BUILT_IN, CPU, take_steps, tuned_learner
from tests.support.runs import resume_here, stop_after, weights
from tests.support.spying import spy


@pytest.fixture
def offered(monkeypatch):
    """New runs are offered the precision that the returned list holds."""
    precisions = ["bfloat16"]
    monkeypatch.setattr(learner, "best_precision", lambda device: precisions[0])
    return precisions


@pytest.mark.parametrize(
    ("has_instructions", "onednn_may", "expected"),
    [(True, True, True), (True, False, False), (False, True, False)],
)
def test_it_takes_real_instructions_that_onednn_may_use(monkeypatch, has_instructions, onednn_may, expected):
    monkeypatch.setattr(torch.backends.mkldnn, "is_available", lambda: True)
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: has_instructions)
    monkeypatch.setattr(torch.ops.mkldnn, "_is_mkldnn_bf16_supported", lambda: onednn_may, raising=False)
    assert devices.has_bfloat16(CPU) == expected
    assert not devices.has_bfloat16(torch.device("cuda"))


@pytest.mark.parametrize("kind", BUILT_IN)
def test_it_learns_as_float32_does_and_keeps_its_state_in_that(zoo, monkeypatch, kind):
    tales = zoo.load("kn").corpus
    plain = take_steps(tuned_learner(tales, kind, dropout=0.1), tales, 40, lr_scale=1)
    losses = spy(monkeypatch, learner, "cross_entropy_with_gradient")
    mixed = tuned_learner(tales, kind, dropout=0.1, precision="bfloat16")
    assert take_steps(mixed, tales, 40, lr_scale=1) == pytest.approx(plain, rel=0.02)
    assert plain[-1] < plain[0] - 0.3
    assert {call.result[1].dtype for call in losses} == {torch.bfloat16}
    assert {array.dtype for array in mixed.save().values()} == {np.dtype(np.float32)}
    assert torch.backends.mkldnn.enabled


@pytest.mark.parametrize(
    ("kind", "began", "now"),
    [
        *((kind, "bfloat16", "float32") for kind in ("lstm", "gru", "transformer")),
        ("lstm", "float32", "bfloat16"),
    ],
)
def test_a_run_resumes_to_the_same_weights_in_the_precision_that_it_began_with(
    workspace, tiny, monkeypatch, offered, kind, began, now
):
    offered[0], options = began, {"model": kind, "steps": 8, "width": 72}
    workspace.train(tiny, name="whole", **options)
    stop_after(monkeypatch, TunedLearner, steps=4, stop=lambda: workspace.stop("broken"))
    workspace.train(tiny, name="broken", **options)
    offered[0] = now
    run = resume_here(workspace, "broken").run
    assert weights(workspace, "broken") == weights(workspace, "whole")
    assert run.sizes.get("precision", "float32") == began
    assert any("no instructions" in str(note) for note in run.notes) == (began == "bfloat16")

    workspace.train(tiny, name="other", **options)
    assert weights(workspace, "other") != weights(workspace, "whole")
    for file in (WEIGHTS, RESUME):
        arrays = workspace.home.folder("broken").read(file)[1].values()
        assert {array.dtype for array in arrays} == {np.dtype(np.float32)}


@pytest.mark.parametrize("options", [{"width": 32}, {"width": 72, "recipe": "textbook"}])
def test_a_narrow_network_and_the_textbook_recipe_stay_in_float32(workspace, tiny, offered, options):
    assert "precision" not in workspace.train(tiny, model="lstm", steps=1, **options).run.sizes


ON_THIS_CPU = """
import json, sys, torch
from engine import Workspace
runs = [Workspace().train("starter", model=kind, width=80, steps=30).run for kind in sys.argv[1:]]
print(json.dumps([[run.sizes.get("precision"), run.valid_perplexity] for run in runs]))
"""


@pytest.mark.skipif(not torch.cpu._is_avx512_bf16_supported(), reason="this CPU has no bfloat16")
def test_a_cpu_that_has_it_uses_it_unless_its_instructions_are_restricted():
    def trained(isa):
        command, variables = [sys.executable, "-c", ON_THIS_CPU, *BUILT_IN], {"ONEDNN_MAX_CPU_ISA": isa}
        return json.loads(subprocess.check_output(command, env=os.environ | variables))

    for mixed, plain in zip(trained("DEFAULT"), trained("AVX2"), strict=True):
        assert (mixed[0], plain[0]) == ("bfloat16", None)
        assert mixed[1] == pytest.approx(plain[1], rel=0.03)
