"""What the runs of all counting models share. Such a model is made in one pass, so it needs no loop."""

import math
from collections.abc import Iterator

from engine.base.progress import Progress, silent
from engine.base.settings import Settings
from engine.corpus.corpus import Corpus
from engine.evaluation.perplexity import perplexity
from engine.models.protocol import LanguageModel
from engine.store.events import Checkpoint, Ended, Event
from engine.store.folder import WEIGHTS
from engine.training.checkpoints import checkpoint_sample
from engine.training.job import TrainingJob
from engine.training.schedule import Stopwatch


def validation_perplexity(model: LanguageModel, corpus: Corpus, progress: Progress = silent) -> float | None:
    """On the in-vocabulary tokens of the validation set, if there is one."""
    if not corpus.validates:
        return None
    log_probs = model.score(corpus.valid.ids, progress=progress)
    return perplexity(log_probs[corpus.valid.known])


def finish_counting(
    job: TrainingJob[Settings], model: LanguageModel, valid_perplexity: float | None, clock: Stopwatch
) -> Iterator[Event]:
    """Save the model, and report its one checkpoint and the end of its run."""
    job.folder.write(WEIGHTS, *model.save())
    valid_loss, valid_tokens = None, 0
    if valid_perplexity is not None:
        valid_loss = math.log(valid_perplexity)
        valid_tokens = int(job.corpus.valid.known.sum())
    sample = checkpoint_sample(model, job.common.seed)
    yield Checkpoint(step=0, train_loss=None, valid_loss=valid_loss, best=True, sample=sample)
    yield Ended("done", seconds=clock.read(), valid_perplexity=valid_perplexity, valid_tokens=valid_tokens)
