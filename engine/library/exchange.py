"""Models in and out: ARPA files, zipped folders, and pretrained Transformers."""

import gzip
import re
import tempfile
import zipfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from engine import kinds
from engine.base.errors import NeedsPlugin, UserError
from engine.base.messages import N_, Message, _, sentences
from engine.base.progress import Progress
from engine.corpus.corpus import Corpus
from engine.corpus.reading import Reading
from engine.corpus.split.sets import FEW_TOKENS
from engine.corpus.vocabulary import Vocabulary
from engine.library.saved import SavedModel
from engine.models.mixture import component_headers
from engine.models.ngram.arpa import expressible, read_arpa, write_arpa
from engine.models.pretrained import hub
from engine.runs.request import stored_settings
from engine.store import archive
from engine.store.events import Ended, Planned
from engine.store.files import SCRATCH, Damaged, check_unused, replacing
from engine.store.folder import COUNTS, PRETRAINED_FILES, VOCABULARY, WEIGHTS, Folder, Manifest
from engine.store.home import Home
from engine.training.checkpoints import checkpoint_sample

HUB_PREFIX = "hf:"

_HOLDS_EVERY_NGRAM = N_(
    "The file holds the model without its training text. But an n-gram model lists every n-gram of "
    "that text, from which much of it can be rebuilt."
)


# Importing.


def import_model(home: Home, source: str, name: str | None, reading: Reading, progress: Progress) -> Folder:
    """`reading` says how an ARPA model's text is tokenised. With no name, it is named after its source."""
    own_name = Path(source.removeprefix(HUB_PREFIX)).name
    wish = re.sub(r"(?i)\.(zip|arpa|lm)(\.gz)?$", "", own_name)
    return home.create(name, lambda folder: _fill(folder, source, reading, progress), wish)


def _fill(folder: Folder, source: str, reading: Reading, progress: Progress) -> None:
    path = Path(source).expanduser()
    is_pretrained = source.startswith(HUB_PREFIX)
    is_zip = path.suffix.lower() == ".zip" or zipfile.is_zipfile(path)
    if reading.changed() and (is_zip or is_pretrained):
        raise UserError(
            _("{source} says for itself how it reads text.", source=source),
            _("Leave out {flag}.", flag=reading.flags()[0]),
        )
    if is_pretrained:
        _fetch(source, folder, progress)
    elif not path.is_file():
        raise UserError(
            _("There is no file called {name}.", name=source),
            _("Give an ARPA file, a model's .zip, or hf: and a model's name on Hugging Face."),
        )
    elif is_zip:
        _unzip(path, folder, progress)
    else:
        _read_arpa(path, folder, reading, progress)


def _fetch(source: str, folder: Folder, progress: Progress) -> None:
    progress(0, _("loading torch and transformers"))
    kinds.check_room_for_torch()
    pretrained = hub.download(source.removeprefix(HUB_PREFIX), folder.path / PRETRAINED_FILES, progress)
    progress(1, _("saving it"))  # the last chance to cancel
    folder.write(WEIGHTS, *pretrained.save())
    command = ["import", source, "--name", folder.name]
    folder.write_manifest(Manifest(kinds.PRETRAINED, corpus=None, commands=[command]))
    folder.log(Ended("done"))


def _read_arpa(path: Path, folder: Folder, reading: Reading, progress: Progress) -> None:
    ngram = read_arpa(path, reading, progress)
    folder.write_vocabulary(ngram.codec)
    folder.write(WEIGHTS, *ngram.save())
    command = ["import", str(path.absolute()), "--name", folder.name, *reading.flags()]
    folder.write_manifest(Manifest(kinds.NGRAM, corpus=None, commands=[command]))
    folder.log(Planned({"order": ngram.order}))
    folder.log(Ended("done"))


def _unzip(path: Path, folder: Folder, progress: Progress) -> None:
    progress(0, _("unpacking {file}", file=path.name))
    archive.unpack(path, folder)
    progress(0.5, _("checking the model"))
    try:
        _check(folder)
    except UserError as error:
        raise UserError(
            sentences(_("{file} cannot be imported.", file=path.name), error.cause),
            _("Ask for a new copy, or use a newer version of nextword."),
        ) from error
    command = ["import", str(path.absolute()), "--name", folder.name]
    folder.write_manifest(replace(folder.read_manifest(), commands=[command]))
    if not folder.read_run().ended:  # it was exported while it trained
        folder.log(Ended("paused"))


def _check(folder: Folder) -> None:
    if folder.has(COUNTS):
        folder.read_token_counts(corpus=None)
    try:
        _try_out(SavedModel.load(folder))
    except NeedsPlugin:  # it cannot be tried, but its files can be read
        folder.check_log()
        _read_without_plugin(folder)


def _read_without_plugin(folder: Folder) -> Corpus | None:
    summary, vocabulary = folder.read_manifest().corpus, folder.read_vocabulary()
    folder.read(WEIGHTS)
    return folder.read_corpus(summary, vocabulary) if summary else None


def _try_out(model: SavedModel) -> None:
    """Use all that the folder holds once, so that what is wrong with it is found before it is let in."""
    folder, language_model = model.folder, model.language_model
    folder.check_log()
    if model.manifest.training is not None:
        stored_settings(folder, model.manifest)
    ids = model.corpus.train[:200] if model.corpus else model.codec.encode_prompt("a b c").ids
    with folder.reading():
        checkpoint_sample(language_model, seed=0)
        language_model.explain(ids[:5].tolist(), model.codec.end)
        if len(ids) and np.isnan(language_model.score(ids)).any():
            raise Damaged(_("Its probabilities are not numbers."))


# Exporting.


def export_model(
    folder: Folder, path: Path, overwrite: bool, progress: Progress, *, with_text: bool = False
) -> Message:
    """Write the model to a file of the kind that its name says. Returns what the file gives away."""
    if not overwrite:
        check_unused(path, _("Choose another name, or give --force."))
    if not path.parent.is_dir():
        raise UserError(_("No such file or directory: {path}.", path=path), _("Make its folder first."))
    name = path.name.lower()
    if name.endswith(".zip"):
        held = _write_zip(folder, path, overwrite, with_text, progress)
    elif name.removesuffix(".gz").endswith((".arpa", ".lm")):
        if with_text:
            raise UserError(
                _("An ARPA file has no place for the text."), _("Leave out --with-text, or write a .zip.")
            )
        held = _write_arpa(SavedModel.load(folder), path, overwrite, progress)
    else:
        raise UserError(
            _("{file} does not say which format to write.", file=path.name),
            _("End it in .zip, .arpa or .arpa.gz."),
        )
    corpus = folder.read_manifest().corpus
    if corpus and corpus.scheme.strip and not with_text:
        return sentences(
            held, _("It does not hold the --strip expressions, so it will strip nothing from later texts.")
        )
    return held


def _write_zip(folder: Folder, path: Path, overwrite: bool, with_text: bool, progress: Progress) -> Message:
    progress(0, _("packing {file}", file=path.name))
    try:  # all is read first, so that a damaged model is refused
        corpus = SavedModel.load(folder).corpus
    except NeedsPlugin:
        corpus = _read_without_plugin(folder)
    with (
        replacing(path, overwrite=overwrite) as zip_file,
        tempfile.TemporaryDirectory(prefix=SCRATCH, dir=path.parent) as scratch,
    ):
        if with_text:
            archive.pack(archive.files_in(folder), zip_file)
        else:
            archive.pack(_files_without_text(folder, corpus, Folder(Path(scratch))), zip_file)
    if with_text and corpus:
        return _("The file holds the whole training text: share it only if you may share that.")
    if corpus and len(corpus.seen) < FEW_TOKENS:  # any model learns that much by heart
        return _(
            "The file holds the model without its training text. But that text is so short that the model "
            "gives away all of it: share the file only if you may share the text."
        )
    return _what_the_weights_hold(folder)


def _what_the_weights_hold(folder: Folder) -> Message:
    header = folder.read_header(WEIGHTS)
    stored_types = {each["type"] for each in (header, *component_headers(header))}
    if kinds.NGRAM in stored_types:
        return _(_HOLDS_EVERY_NGRAM)
    if kinds.PRETRAINED in stored_types:
        return _("The file holds the model as it was imported, with no training text.")
    return _(
        "The file holds the model without its training text. Its vocabulary still lists the words of "
        "that text, and a network can repeat passages that it has memorised."
    )


def _write_arpa(model: SavedModel, path: Path, overwrite: bool, progress: Progress) -> Message:
    ngram = expressible(model.language_model)
    with replacing(path, overwrite=overwrite) as scratch:
        if path.suffix.lower() == ".gz":
            file = gzip.open(scratch, "wt", compresslevel=4, encoding="utf-8")  # noqa: SIM115
        else:
            file = scratch.open("w", encoding="utf-8")
        with file:
            write_arpa(ngram, file, progress)
    return _(_HOLDS_EVERY_NGRAM)


# A shared model: its files without its text, and without anything that says whose text it was or where it
# lay. They are built up from what a model needs, and not by deleting what is private. So whatever a later
# version adds to a model's folder stays behind, as do all the messages in its log and its manifest.


def _files_without_text(folder: Folder, corpus: Corpus | None, scratch: Folder) -> dict[str, Path]:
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
            _(
                "{model} has a counting plug-in, which counts the training text again at each load. "
                "So it cannot be exported without that text.",
                model=folder.name,
            ),
            _("To hand over the whole text with it, give --with-text."),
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
