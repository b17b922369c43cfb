"""Times a few real steps, so that a budget in seconds is planned for the speed that the run will have.

A matrix product would be quicker to time, but says little: how far a step falls short of it depends on the
network, the precision and the number of threads.
"""

import itertools
import time

import numpy as np
import torch

from engine.corpus.corpus import Corpus
from engine.machine.threads import counts_up_to
from engine.training.batches import batches_of
from engine.training.learner import Learner
from engine.training.plan import Plan

_TIMED_SECONDS = 0.15  # long enough to include other programs' turns on the same cores
_UNHINDERED = 0.85  # if its threads had this share of their cores, fewer threads need not be tried


def tokens_per_second(learner: Learner, plan: Plan, corpus: Corpus) -> float:
    """On the best number of threads. The learner is of no use afterwards."""
    batches = batches_of(corpus, plan.batch_size, plan.sequence_length, seed=0)
    rng, steps = np.random.default_rng(0), itertools.count()

    def take_a_step() -> int:
        batch = batches.get(next(steps), rng)
        learner.step(batch, lr_scale=0.0, rng=rng)
        return batch.tokens

    speeds = []
    for threads in reversed(counts_up_to(plan.threads)):
        torch.set_num_threads(threads)
        take_a_step()  # the first also starts the threads, and prepares torch's kernels
        began, worked = time.perf_counter(), time.process_time()
        tokens = take_a_step()
        while (seconds := time.perf_counter() - began) < _TIMED_SECONDS:
            tokens += take_a_step()
        speeds.append(tokens / seconds)
        if time.process_time() - worked > _UNHINDERED * threads * seconds:
            break
    return max(speeds)
