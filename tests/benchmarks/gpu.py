"""Every kind of network on a CUDA GPU, beside the same machine's CPU: train, pause, resume and generate."""

import time
from unittest.mock import patch

import torch

from engine import Workspace
from tests.benchmarks.measure import tell, text

KINDS = ("feedforward", "rnn", "gru", "lstm", "transformer")
STEPS = 1000


def main(scratch):
    if not torch.cuda.is_available():
        raise NotImplementedError("torch finds no CUDA device")
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}")
    workspace = Workspace()
    novel = workspace.read(text("books/pride_and_prejudice.txt"))
    for device in ("cuda", "cpu"):  # loads the kernels
        workspace.train(novel, model="lstm", steps=5, device=device)

    for kind in KINDS:
        for device in ("cuda", "cpu"):
            run = workspace.train(novel, name=f"{kind}-{device}", model=kind, steps=STEPS, device=device).run
            tell(f"{kind} on {device}: seconds for {STEPS:,} steps", run.seconds)
            tell("  validation perplexity", run.valid_perplexity)
        with patch("engine.training.tuned.learner.best_precision", return_value="bfloat16"):
            run = workspace.train(novel, model=kind, steps=STEPS, device="cuda").run
        tell(f"{kind} on cuda in bfloat16, which no run chooses: seconds", run.seconds)
        tell("  validation perplexity", run.valid_perplexity)
        pause_and_resume(workspace, novel, kind)


def pause_and_resume(workspace, novel, kind):
    name = workspace.start(novel, model=kind, steps=STEPS, device="cuda")
    for listing in workspace.follow(name):
        if len(listing.run.curve) > 1:
            workspace.stop(name)
    assert workspace.listing(name).status == "paused", workspace.listing(name)
    workspace.resume(name)
    resumed = workspace.wait(name)
    assert resumed.status == "done", resumed
    tell("  on cuda, paused and resumed: validation perplexity", resumed.run.valid_perplexity)

    model = workspace.load(name)
    began = time.perf_counter()
    [sample] = model.generate(max_tokens=1000, no_stop=True, seed=0)
    tell("  tokens generated a second, on the CPU", len(sample.tokens) / (time.perf_counter() - began))
