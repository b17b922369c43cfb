"""A model that has been loaded from its folder."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

from engine import kinds
from engine.base.errors import UserError
from engine.base.formatting import listed_in_full
from engine.base.hints import Fix, Hint
from engine.base.messages import _, ngettext, sentences
from engine.base.notes import Note
from engine.corpus.codec import Codec, Encoded
from engine.corpus.corpus import Corpus
from engine.corpus.split.copies import Copies
from engine.corpus.summary import Summary
from engine.corpus.vocabulary import Vocabulary
from engine.evaluation.perplexity import code_changed_note
from engine.library.listing import plugin_parts
from engine.machine.memory import require_memory
from engine.models.protocol import LanguageModel
from engine.models.stored import Stored
from engine.store import kept
from engine.store.events import Run, Status
from engine.store.folder import PRETRAINED_FILES, WEIGHTS, Folder, Manifest
from engine.store.names import checkpoint_name
from engine.training.batches import with_less_training_text

BEST, LAST = "best", "last"

_MEMORY_PER_BYTE = 1.2  # of its files, while it loads


@dataclass(frozen=True, eq=False, repr=False)
class SavedModel:
    """A language model, with its name and what its folder says of it."""

    folder: Folder
    manifest: Manifest
    run: Run
    language_model: LanguageModel
    #: A warning for each plug-in in it that has been changed since it was trained.
    code_changes: tuple[Note, ...] = field(default=(), kw_only=True)
    #: Of the checkpoint that it was loaded at, unless that is simply the best.
    step: int | None = field(default=None, kw_only=True)

    @classmethod
    def load(cls, folder: Folder, at: int | str = BEST, **more_fields: Any) -> Self:
        """The model at its best checkpoint so far, at its last, or at that of some step."""
        manifest = folder.read_manifest()
        status, run = folder.follow()
        ever_had_weights = folder.has(WEIGHTS) or status == "done" or run.version > 0
        if not ever_had_weights:
            raise _no_checkpoint(folder.name, status, run)
        kinds.kind_in(folder)  # refuses weights of a kind that is not known here
        step = _step_meant(at, folder, run)
        file = WEIGHTS
        if step is not None:
            # A kept copy may be rounded. But until the run is done, the best weights may be ahead of its log.
            is_best = run.best is not None and run.best.step == step
            if folder.has(kept.file_of(step)) and (status != "done" or not is_best):
                file = kept.file_of(step)
            elif not is_best:
                raise _not_kept(step, folder, run)
            run = run.up_to(step)
        files = [folder.path / WEIGHTS, *folder.path.glob(f"{PRETRAINED_FILES}/*")]
        needed = _MEMORY_PER_BYTE * sum(file.stat().st_size for file in files)
        refusal = _("There is not enough memory to load {model}.", model=folder.name)
        require_memory(needed, refusal, _("Free some memory, or use a smaller model."))
        with folder.reading():
            language_model = kinds.restore(Stored.read(folder, file=file))
        changed = dict.fromkeys(part.kind for part in plugin_parts(folder) if part.has_changed())
        code_changes = tuple(code_changed_note(folder.name, plugin) for plugin in changed)
        return cls(folder, manifest, run, language_model, code_changes=code_changes, step=step, **more_fields)

    def __repr__(self) -> str:
        return ngettext(
            "<model {name}: {kind}, {count:,} token in its vocabulary>",
            "<model {name}: {kind}, {count:,} tokens in its vocabulary>",
            len(self.codec.tokens),
            name=self.name,
            kind=self.manifest.kind,
        )

    @property
    def name(self) -> str:
        return self.folder.name if self.step is None else checkpoint_name(self.folder.name, self.step)

    @property
    def codec(self) -> Codec:
        return self.language_model.codec

    @cached_property
    def corpus(self) -> Corpus | None:
        """The text that it was trained on, unless that happened elsewhere."""
        if self.manifest.corpus is None or not isinstance(self.codec, Vocabulary):
            return None
        return self.folder.read_corpus(self.manifest.corpus, self.codec)

    @property
    def copies(self) -> Copies | None:
        return self.trained_on.copies if self.trained_on else None

    @cached_property
    def trained_on(self) -> Corpus | None:
        """Its corpus, with only as much of the training set as the run was given."""
        return self.corpus and as_trained(self.corpus, self.manifest)

    @property
    def has_held_out(self) -> bool:
        return self.manifest.corpus is not None and self.manifest.corpus.valid_tokens > 0

    @property
    def training_seconds(self) -> float | None:
        return self.run.seconds

    def seen_share(self, text: Encoded, held_out_of: Summary | None = None) -> float | None:
        """How much of a text it was trained on, if that can be told.

        `held_out_of` is the corpus that the text was held out of, if it was.
        """
        own = self.manifest.corpus
        if own and held_out_of:
            same_split = own.split_fingerprint == held_out_of.split_fingerprint
            repeats_kept_apart = own.repeated_tokens is not None
            if same_split and repeats_kept_apart:
                return 0.0
        return self.trained_on.seen_share(text) if self.trained_on else None


def as_trained(corpus: Corpus, manifest: Manifest) -> Corpus:
    """With only as much of the training set as the run was given."""
    tokens = (manifest.training or {}).get("train_tokens")
    return with_less_training_text(corpus, tokens) if isinstance(tokens, int) and tokens > 0 else corpus


def loadable_steps(folder: Folder, run: Run) -> list[int]:
    """The best checkpoint's weights are the model's own, so it can always be loaded."""
    on_disk = kept.kept_steps(folder)
    return [point.step for point in run.curve if point.step in on_disk or point is run.best]


def _step_meant(at: int | str, folder: Folder, run: Run) -> int | None:
    """None for the model's own weights."""
    if at == BEST or (at == LAST and not run.curve):
        return None
    if at == LAST:
        return run.curve[-1].step
    if not re.fullmatch(r"[0-9]{1,15}", digits := str(at).replace(",", "")):
        raise UserError(
            _("{setting} cannot be {value}.", setting="at", value=at), _("Give a step, best or last.")
        )
    if int(digits) not in loadable_steps(folder, run):
        raise _not_kept(int(digits), folder, run)
    return int(digits)


def _not_kept(step: int, folder: Folder, run: Run) -> UserError:
    cause = _("{model} has kept no checkpoint at step {step}.", model=folder.name, step=step)
    if steps := loadable_steps(folder, run):
        return UserError(cause, _("The steps that it has kept are: {steps}.", steps=listed_in_full(steps)))
    return UserError(cause, _("It has only the one set of weights."))


def _no_checkpoint(name: str, status: Status, run: Run) -> UserError:
    if status == "failed" and run.ended:
        cause = _("{model} has no checkpoint yet: it failed.", model=name)
        return UserError(sentences(cause, run.ended.reason), run.ended.hint)
    hint = _("Wait a moment, then try again.") if status == "training" else Hint(Fix.RESUME, name)
    return UserError(_("{model} has no checkpoint yet.", model=name), hint)
