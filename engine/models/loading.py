"""Turns a model's folder back into a model. torch is imported only for one that needs it."""

import sys
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from engine.arrays import Tensors, within
from engine.corpus.codec import Codec, Encoded
from engine.corpus.copies import Copies
from engine.corpus.corpus import Corpus
from engine.corpus.summary import Summary
from engine.corpus.vocabulary import Vocabulary
from engine.errors import UserError
from engine.memory import require_memory
from engine.models import hub
from engine.models.cache import Cache
from engine.models.cells import CELLS
from engine.models.mixture import Mixture, Part
from engine.models.ngram.model import Ngram
from engine.models.protocol import LanguageModel
from engine.store.events import Run
from engine.store.files import FromNewerVersion
from engine.store.folder import PRETRAINED, WEIGHTS, Folder, Manifest

# Importing and starting torch takes this much memory, and maps its libraries besides.
_TORCH_BYTES, _TORCH_LIBRARIES = 300e6, 600e6


def check_room_for_torch() -> None:
    """Without room, torch's libraries abort the process instead of raising an error."""
    if "torch" not in sys.modules:
        remedy = "Use an n-gram model, which needs far less."
        require_memory(_TORCH_BYTES, "Loading torch", remedy, mapped=_TORCH_LIBRARIES)


def restore(codec: Vocabulary, header: dict[str, Any], tensors: Tensors) -> LanguageModel:
    """The inverse of `LanguageModel.save`."""
    if header["type"] == "ngram":
        return Ngram.restore(codec, header, tensors)
    if header["type"] == "recurrent":
        if header["cell"] not in CELLS:
            raise FromNewerVersion(header["cell"])
        check_room_for_torch()
        from engine.models.recurrent import Recurrent

        return Recurrent.restore(codec, header, tensors)
    models: list[Any] = []
    for k, part in enumerate(header["parts"]):
        if part["type"] == "cache":
            encoder = None if part["encoder"] is None else models[part["encoder"]]
            models.append(Cache(codec, encoder, part["window"], part["sharpness"]))
        else:
            models.append(restore(codec, part, within(f"{k}/", tensors)))
    parts = [Part(part["name"], model) for part, model in zip(header["parts"], models, strict=True)]
    return Mixture(parts, [part["weight"] for part in header["parts"]])


@dataclass(frozen=True, eq=False)
class SavedModel:
    """A language model, with its name and what its folder says of it."""

    folder: Folder
    manifest: Manifest
    run: Run
    language_model: LanguageModel

    @property
    def name(self) -> str:
        return self.folder.name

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
        return self.corpus.copies if self.corpus else None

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
        return self.corpus.seen_share(text) if self.corpus else None


def load(folder: Folder) -> tuple[Manifest, Run, LanguageModel]:
    manifest = folder.read_manifest()
    status, run = folder.follow()
    if not folder.has(WEIGHTS) and status != "done" and not run.version:
        if status == "failed" and run.ended:
            raise UserError(f"{folder.name} has no checkpoint yet: it failed.", run.ended.reason)
        remedy = "Wait a moment" if status == "training" else f"Run `nextword resume {folder.name}`"
        raise UserError(f"{folder.name} has no checkpoint yet.", f"{remedy}, then try again.")
    folder.check_known()
    size = sum(file.stat().st_size for file in [folder.path / WEIGHTS, *folder.path.glob(f"{PRETRAINED}/*")])
    require_memory(size * 1.2, f"Loading {folder.name}", "Free some memory, or use a smaller model.")
    header, tensors = folder.read(WEIGHTS)
    with folder.reading():
        if header["type"] == "pretrained":
            check_room_for_torch()
            return manifest, run, hub.load(folder.path / PRETRAINED, header["checksums"])
        return manifest, run, restore(folder.read_vocabulary(), header, tensors)
