"""Models in and out: ARPA files, zipped folders, and pretrained Transformers."""

import gzip
import re
import tempfile
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from engine import kinds
from engine.base.errors import NeedsPlugin, UserError
from engine.base.notes import Note
from engine.base.progress import Progress
from engine.corpus.corpus import Corpus
from engine.corpus.reading import Reading
from engine.corpus.split.blocks import FEW_TOKENS
from engine.library.remarks import (
    HoldsEveryNgram,
    HoldsNoTrainingText,
    HoldsTinyText,
    HoldsTrainingText,
    HoldsVocabulary,
)
from engine.library.saved import SavedModel
from engine.library.sharing import files_without_text
from engine.models import hub
from engine.models.mixture import component_headers
from engine.models.ngram.arpa_reader import read_arpa
from engine.models.ngram.arpa_writer import expressible, write_arpa
from engine.runs.preparing import stored_settings
from engine.store import archive
from engine.store.events import Ended, Planned
from engine.store.files import SCRATCH, Damaged, check_unused, replacing
from engine.store.folder import COUNTS, PRETRAINED_FILES, WEIGHTS, Folder, Manifest
from engine.store.home import Home
from engine.training.sample import checkpoint_sample

HUB_PREFIX = "hf:"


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
        raise UserError(f"{source} says for itself how it reads text.", f"Leave out {reading.flags()[0]}.")
    if is_pretrained:
        _fetch(source, folder, progress)
    elif not path.is_file():
        raise UserError(
            f"There is no file called {source}.",
            f"Give an ARPA file, a model's .zip, or {HUB_PREFIX} and a model's name on Hugging Face.",
        )
    elif is_zip:
        _unzip(path, folder, progress)
    else:
        _read_arpa(path, folder, reading, progress)


def _fetch(source: str, folder: Folder, progress: Progress) -> None:
    progress(0, "loading torch and transformers")
    kinds.check_room_for_torch()
    pretrained = hub.download(source.removeprefix(HUB_PREFIX), folder.path / PRETRAINED_FILES, progress)
    progress(1, "saving it")  # the last chance to cancel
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
    progress(0, f"unpacking {path.name}")
    archive.unpack(path, folder)
    progress(0.5, "checking the model")
    try:
        _check(folder)
    except UserError as error:
        raise UserError(
            f"{path.name} cannot be imported. {error.cause}",
            "Ask for a new copy, or use a newer version of nextword.",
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
            raise Damaged("its probabilities are not numbers")


def export_model(
    folder: Folder, path: Path, overwrite: bool, progress: Progress, *, with_text: bool = False
) -> Note:
    """Write the model to a file of the kind that its name says. Returns what the file gives away."""
    if not overwrite:
        check_unused(path, "Choose another name, or give --force.")
    if not path.parent.is_dir():
        raise UserError(f"No such file or directory: {path}.", "Make its folder first.")
    name = path.name.lower()
    if name.endswith(".zip"):
        held = _write_zip(folder, path, overwrite, with_text, progress)
    elif name.removesuffix(".gz").endswith((".arpa", ".lm")):
        if with_text:
            raise UserError(
                "An ARPA file has no place for the text.", "Leave out --with-text, or write a .zip."
            )
        held = _write_arpa(SavedModel.load(folder), path, overwrite, progress)
    else:
        raise UserError(
            f"{path.name} does not say which format to write.", "End it in .zip, .arpa or .arpa.gz."
        )
    corpus = folder.read_manifest().corpus
    if corpus and corpus.scheme.strip and not with_text:
        return Note(
            f"{held} It does not hold the --strip expressions, so it will strip nothing from later texts."
        )
    return held


def _write_zip(folder: Folder, path: Path, overwrite: bool, with_text: bool, progress: Progress) -> Note:
    progress(0, f"packing {path.name}")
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
            archive.pack(files_without_text(folder, corpus, Folder(Path(scratch))), zip_file)
    if with_text and corpus:
        return HoldsTrainingText()
    if corpus and len(corpus.seen) < FEW_TOKENS:  # any model learns that much by heart
        return HoldsTinyText()
    return _what_the_weights_hold(folder)


def _what_the_weights_hold(folder: Folder) -> Note:
    header = folder.read_header(WEIGHTS)
    stored_types = {each["type"] for each in (header, *component_headers(header))}
    if kinds.NGRAM in stored_types:
        return HoldsEveryNgram()
    if kinds.PRETRAINED in stored_types:
        return HoldsNoTrainingText()
    return HoldsVocabulary()


def _write_arpa(model: SavedModel, path: Path, overwrite: bool, progress: Progress) -> Note:
    ngram = expressible(model.language_model)
    with replacing(path, overwrite=overwrite) as scratch:
        if path.suffix.lower() == ".gz":
            file = gzip.open(scratch, "wt", compresslevel=4, encoding="utf-8")  # noqa: SIM115
        else:
            file = scratch.open("w", encoding="utf-8")
        with file:
            write_arpa(ngram, file, progress)
    return HoldsEveryNgram()
