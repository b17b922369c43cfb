"""A model's files without its text, and without anything that says whose text it was or where it lay.

They are built up from what a model needs, and not by deleting what is private. So whatever a later version
adds to a model's folder stays behind.
"""

from pathlib import Path
from typing import Any

from engine import kinds
from engine.base.errors import UserError
from engine.corpus.corpus import Corpus
from engine.corpus.vocabulary import Vocabulary
from engine.store import archive
from engine.store.events import Ended, Planned
from engine.store.folder import COUNTS, PRETRAINED_FILES, VOCABULARY, WEIGHTS, Folder, Manifest


def files_without_text(folder: Folder, corpus: Corpus | None, scratch: Folder) -> dict[str, Path]:
    """Each file by its name in the zip. Those that differ from the folder's own are written to `scratch`.

    They make a model like any that was trained elsewhere: it has no corpus, and no run to resume.
    """
    _refuse_counting_plugin(folder)
    manifest, sizes = folder.read_manifest(), folder.read_run().sizes
    if manifest.kind == kinds.MIXTURE:
        header, tensors = folder.read(WEIGHTS)
        parts = _anonymous_parts(header["parts"])
        scratch.write(WEIGHTS, header | {"parts": parts}, tensors)
        sizes = {part["name"]: round(part["weight"], 3) for part in parts}
    scheme = None
    if folder.has(VOCABULARY):  # a pretrained model has its own tokenizer instead
        vocabulary = _anonymous(folder.read_vocabulary())
        scratch.write_vocabulary(vocabulary)
        scheme = vocabulary.scheme
    if manifest.is_plugin or kinds.is_network(manifest.kind):
        scratch.write(COUNTS, {}, {"counts": folder.read_token_counts(corpus)})
    scratch.write_manifest(Manifest(manifest.kind, corpus=None, is_plugin=manifest.is_plugin, scheme=scheme))
    scratch.log(Planned(sizes))
    scratch.log(Ended("done"))

    own = archive.files_in(folder)
    weights = {name: own[name] for name in own if name == WEIGHTS or name.startswith(PRETRAINED_FILES)}
    return weights | archive.files_in(scratch)


def _refuse_counting_plugin(folder: Folder) -> None:
    """Its weights are the training text, under the name `train`. A mixture's part k has that as `k/train`."""
    if any(name.split("/")[-1] == "train" for name in folder.tensor_names(WEIGHTS)):
        raise UserError(
            f"{folder.name} has a counting plug-in, which counts the training text again at each load. "
            "So it cannot be exported without that text.",
            "To hand over the whole text with it, give --with-text.",
        )


def _anonymous(vocabulary: Vocabulary) -> Vocabulary:
    return Vocabulary(vocabulary.tokens, vocabulary.scheme.anonymous(), vocabulary.learned)


def _anonymous_parts(parts: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A part's name may come from that of the user's file, so each is named after its kind."""
    anonymous: list[dict[str, Any]] = []
    for number, part in enumerate(parts, 1):
        name = part.get("cell", part["type"].removeprefix(kinds.PLUGIN_PREFIX))
        if any(earlier["name"] == name for earlier in anonymous):
            name = f"{name}#{number}"
        part = part | {"name": name}
        if "vocabulary" in part:
            part["vocabulary"] = _anonymous(Vocabulary.from_json(part["vocabulary"])).to_json()
        anonymous.append(part)
    return anonymous
