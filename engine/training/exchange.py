"""Models in and out: ARPA files, zipped folders, and pretrained Transformers."""

import gzip
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from engine.corpus.reading import Reading
from engine.errors import UserError
from engine.models import hub, loading
from engine.models.loading import SavedModel
from engine.models.ngram.arpa_reader import read_arpa
from engine.models.ngram.arpa_writer import expressible, write_arpa
from engine.progress import Progress
from engine.store import archive
from engine.store.events import Ended, Planned
from engine.store.files import Damaged, replacing
from engine.store.folder import PRETRAINED, WEIGHTS, Folder, Manifest
from engine.training.glimpse import glimpse
from engine.training.runs import stored_settings

HUB_PREFIX = "hf:"


def bring_in(source: str, folder: Folder, reading: Reading, progress: Progress) -> None:
    """Fill a new model's folder. `reading` says how an ARPA model's text is tokenised."""
    path = Path(source).expanduser()
    zipped = path.suffix.lower() == ".zip" or zipfile.is_zipfile(path)
    if reading.changed() and (zipped or source.startswith(HUB_PREFIX)):
        raise UserError(f"{source} says for itself how it reads text.", f"Leave out {reading.flags()[0]}.")
    if source.startswith(HUB_PREFIX):
        progress(0, f"fetching {source}")
        loading.check_room_for_torch()
        pretrained = hub.download(source.removeprefix(HUB_PREFIX), folder.path / PRETRAINED)
        folder.write(WEIGHTS, *pretrained.save())
        kind = "pretrained"
    elif not path.is_file():
        raise UserError(
            f"There is no file called {source}.",
            f"Give an ARPA file, a model's .zip, or {HUB_PREFIX} and a model's name on Hugging Face.",
        )
    elif zipped:
        _unzip(path, folder, progress)
        return
    else:
        ngram = read_arpa(path, reading, progress)
        folder.write_vocabulary(ngram.codec)
        folder.write(WEIGHTS, *ngram.save())
        folder.log(Planned({"order": ngram.order}))
        kind, source = "ngram", str(path.absolute())
    command = ["import", source, "--name", folder.name, *reading.flags()]
    folder.write_manifest(Manifest(kind, None, commands=[command]))
    folder.log(Ended("done"))


def _unzip(path: Path, folder: Folder, progress: Progress) -> None:
    progress(0, f"unpacking {path.name}")
    archive.unpack(path, folder)
    progress(0.5, "checking the model")
    try:
        model = SavedModel(folder, *loading.load(folder))
        _try_out(model)
    except UserError as error:
        raise UserError(
            f"{path.name} cannot be imported. {error.cause}",
            "Ask for a new copy, or use a newer version of nextword.",
        ) from error
    command = ["import", str(path.absolute()), "--name", folder.name]
    folder.write_manifest(replace(model.manifest, commands=[command]))
    if not model.run.ended:  # it was exported while it trained
        folder.log(Ended("paused"))


def _try_out(model: SavedModel) -> None:
    """Use all that the folder holds once, so that what is wrong with it is found before it is let in."""
    folder, language_model = model.folder, model.language_model
    folder.check_log()
    if model.manifest.training is not None:
        stored_settings(folder, model.manifest)
    ids = model.corpus.train[:200] if model.corpus else model.codec.encode_prompt("a b c").ids
    with folder.reading():
        glimpse(language_model, seed=0)
        language_model.explain(ids[:5].tolist(), model.codec.end)
        if len(ids) and np.isnan(language_model.score(ids)).any():
            raise Damaged("its probabilities are not numbers")


def send_out(model: SavedModel, path: Path, overwrite: bool, progress: Progress) -> str:
    """Write the model to a file of the kind that its name says. Returns what the file gives away."""
    name = path.name.lower()
    if name.endswith(".zip"):
        progress(0, f"packing {path.name}")
        corpus = model.corpus  # read first, so that a damaged one is refused
        with replacing(path, overwrite=overwrite) as scratch:
            archive.pack(model.folder, scratch)
        if corpus:
            return "The file holds the whole training text: share it only if you may share that."
        return "The file holds the model as it was imported, with no training text."
    if not name.removesuffix(".gz").endswith((".arpa", ".lm")):
        raise UserError(
            f"{path.name} does not say which format to write.", "End it in .zip, .arpa or .arpa.gz."
        )
    ngram = expressible(model.language_model)
    with replacing(path, overwrite=overwrite) as scratch:
        if name.endswith(".gz"):
            file = gzip.open(scratch, "wt", 4, encoding="utf-8")  # noqa: SIM115
        else:
            file = scratch.open("w", encoding="utf-8")
        with file:
            write_arpa(ngram, file, progress)
    return "The file holds every n-gram of the training text, from which much of it can be rebuilt."
