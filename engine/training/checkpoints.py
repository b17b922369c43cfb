"""What a checkpoint leaves behind: the best weights so far, its own for rewinding, and a sample of text."""

import math
from collections.abc import Iterator

import numpy as np

from engine.base.arrays import Floats
from engine.base.limits import MAX_SEED
from engine.base.messages import _
from engine.base.settings import Settings
from engine.corpus.codec import Encoded
from engine.decoding.generation import Prompt, generate_batch
from engine.decoding.rules import Rules
from engine.decoding.sampler import LogitsProcessors
from engine.decoding.settings import DEFAULT_SAMPLER
from engine.models.protocol import LanguageModel
from engine.models.stored import Stored
from engine.store import kept
from engine.store.events import Event, Noted
from engine.store.folder import RESUME, WEIGHTS, Folder
from engine.training.job import TrainingJob
from engine.training.learner import Learner
from engine.training.validation import Validation

_STRETCHES = 30  # enough for the mean of their gains to be about normal
_STANDARD_ERRORS = 3
_SAMPLE_WORDS, _MOST_SAMPLE_TOKENS = 40, 100  # enough to tell whether the text has been memorised


class BestWeights:
    """A run's best weights, which only ever give way to better ones.

    Checkpoints may score only a part of the validation set, and a part can mislead. So once a whole budget
    has been spent on the best weights, a gain on a part must be significant.
    """

    def __init__(self, job: TrainingJob[Settings], learner: Learner, validation: Validation) -> None:
        self._folder, self._vocabulary = job.folder, job.corpus.vocabulary
        self._learner, self._validation = learner, validation
        self._had_whole_budget = len(job.budgets) > 1
        #: Their mean loss on the checkpoints' text.
        self.loss = math.inf

    def exist(self) -> bool:
        """Whether an earlier worker left any."""
        return self._folder.has(WEIGHTS) and self._folder.has(RESUME)

    def measure(self) -> None:
        self.loss = float(self._losses(self._validation.checkpoint_text).mean())

    def offer(self, model: LanguageModel, losses: Floats) -> bool:
        """Keep a checkpoint's weights if they are better. Returns whether they were."""
        if not self._are_beaten_by(losses):
            return False
        self._folder.write(WEIGHTS, *model.save())
        self.loss = float(losses.mean())
        return True

    def final_comparison(self, text: Encoded, challenger: LanguageModel | None) -> tuple[float, bool]:
        """At a budget's end, on more text: the better weights' loss, and whether the challenger won."""
        best_losses = self._losses(text)
        if challenger:
            losses = self._validation.losses(challenger, text)
            is_lower = losses.mean() <= best_losses.mean()
            if is_lower and (self._is_whole(text) or clearly_lower(losses, best_losses)):
                self._folder.write(WEIGHTS, *challenger.save())
                return float(losses.mean()), True
        return float(best_losses.mean()), False

    def _are_beaten_by(self, losses: Floats) -> bool:
        if not self._validation.has_validation_set or self.loss == math.inf:
            return True
        if losses.mean() > self.loss:
            return False
        text = self._validation.checkpoint_text
        if self._had_whole_budget and not self._is_whole(text):
            return clearly_lower(losses, self._losses(text))
        return True

    def _is_whole(self, text: Encoded) -> bool:
        return self._validation.share_of_whole(text) == 1

    def _losses(self, text: Encoded) -> Floats:
        with self._folder.reading():
            model = self._learner.load_model(Stored.read(self._folder, self._vocabulary))
        return self._validation.losses(model, text)


def keep_for_rewinding(folder: Folder, step: int, model: LanguageModel) -> Iterator[Event]:
    """On a full disk they all give way, so that the run itself can still be saved."""
    try:
        kept.keep(folder, step, *model.save())
    except OSError:
        kept.drop(folder)
        yield Noted(_("There was no room on the disk to keep its checkpoints for rewinding."))


def clearly_lower(losses: Floats, rival_losses: Floats) -> bool:
    """Whether a gain on a part of the text is so many standard errors that it will hold on all of it.

    Neighbouring tokens are not independent, so the gains are averaged over stretches first.
    """
    stretches = np.array_split(rival_losses - losses, min(len(losses), _STRETCHES))
    gains = [stretch.mean() for stretch in stretches]
    standard_error = np.std(gains) / math.sqrt(len(gains))
    return bool(np.mean(gains) > _STANDARD_ERRORS * standard_error)


def checkpoint_sample(model: LanguageModel, seed: int) -> str:
    """A line of text, drawn with random numbers of its own, so that training is not disturbed."""
    length = min(_SAMPLE_WORDS * model.codec.tokens_per_word, _MOST_SAMPLE_TOKENS)
    processors = LogitsProcessors.of(DEFAULT_SAMPLER, Rules(model.codec))
    rngs = np.random.default_rng(seed % MAX_SEED).spawn(1)
    [generated] = generate_batch(model, [Prompt.read(model, [])], processors, rngs, length, stop_at_end=False)
    return model.codec.decode(generated.tokens).strip()
