"""One model's folder: its files, its lock and its log. docs/format.md describes the format."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

from engine.arrays import Tensors
from engine.corpus.corpus import Corpus, Summary
from engine.corpus.vocabulary import Vocabulary
from engine.errors import UserError
from engine.store import events, files
from engine.store.journal import Journal

FORMAT = 1
MANIFEST, VOCABULARY, EVENTS = "model.json", "vocabulary.json", "events.jsonl"
CORPUS, WEIGHTS, RESUME = "corpus.safetensors", "weights.safetensors", "resume.safetensors"
PRETRAINED = "pretrained"
_LOCK, _STOP, WORKER_OUTPUT = "lock", "stop", "worker.log"


@dataclass(frozen=True)
class Manifest:
    kind: str
    #: None for a model that was trained elsewhere.
    corpus: Summary | None
    #: The training settings, or None for a model that was mixed or imported.
    training: dict[str, Any] | None = None
    #: The first budget, then one for each time that the model was asked to train for longer.
    budgets: list[dict[str, Any]] = field(default_factory=list)
    #: The commands that make this model again, each as its words.
    commands: list[list[str]] = field(default_factory=list)
    created: float = field(default_factory=time.time)


class Folder:
    def __init__(self, path: Path, name: str | None = None) -> None:
        self.path, self.name = path, name or path.name
        self._log, self._run = Journal(path / EVENTS), events.Run()

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Turn a file that is not as it was written into a message that names the model."""
        try:
            yield
        except (files.Damaged, LookupError, TypeError, ValueError) as error:
            if not self.path.exists():
                raise UserError(f"{self.name} has been deleted.", "Choose another model.") from None
            what = error if isinstance(error, files.Damaged) else "its files do not fit together"
            raise UserError(
                f"The model {self.name} is damaged: {what}.",
                f"Restore it from a copy, or run `nextword delete {self.name}` and make it again.",
            ) from error

    def read_manifest(self) -> Manifest:
        with self.reading():
            saved = files.read_json(self.path / MANIFEST)
            if (version := saved.pop("format")) > FORMAT:
                raise UserError(
                    f"The model {self.name} is in format {version}, from a newer version of "
                    f"nextword; this one reads format {FORMAT}.",
                    "Upgrade nextword to use it.",
                )
            corpus = saved.pop("corpus")
            return Manifest(corpus=Summary.from_json(corpus) if corpus else None, **saved)

    def write_manifest(self, manifest: Manifest) -> None:
        files.write_json(self.path / MANIFEST, {"format": FORMAT, **asdict(manifest)})

    def read_vocabulary(self) -> Vocabulary:
        with self.reading():
            return Vocabulary.from_json(files.read_json(self.path / VOCABULARY))

    def write_vocabulary(self, vocabulary: Vocabulary) -> None:
        files.write_json(self.path / VOCABULARY, vocabulary.to_json())

    def read_corpus(self, summary: Summary, vocabulary: Vocabulary) -> Corpus:
        with self.reading():
            header, parts = files.read_tensors(self.path / CORPUS)
            return Corpus(summary, vocabulary, header["extra"], parts)

    def write_corpus(self, corpus: Corpus) -> None:
        self.write_vocabulary(corpus.vocabulary)
        self.write(CORPUS, {"extra": corpus.extra}, corpus.parts)

    def check_whole(self, manifest: Manifest, *needed: str) -> None:
        """A quick look at the files that a model needs, the large ones by their headers alone."""
        if manifest.kind != PRETRAINED:
            self.read_vocabulary()
        with self.reading():
            for file in (*needed, CORPUS) if manifest.corpus else needed:
                with files.open_tensors(self.path / file):
                    pass

    def has(self, file: str) -> bool:
        return (self.path / file).exists()

    def read(self, file: str) -> tuple[dict[str, Any], Tensors]:
        with self.reading():
            return files.read_tensors(self.path / file)

    def write(self, file: str, header: dict[str, Any], tensors: Tensors) -> None:
        files.write_tensors(self.path / file, header, tensors)

    def log(self, event: events.Event) -> None:
        self._log.append([events.to_record(event)])

    def follow(self) -> tuple[str, events.Run]:
        """The status, and the run so far. Each call reads only what is new in the log."""
        # Probe before reading: a worker writes its last event, and only then lets go.
        training = self.is_locked()
        for event in map(events.from_record, self._log.news()):
            self._run = self._run.after(event) if event else self._run
        if not training and self._run.ended:
            return self._run.ended.status, self._run
        return "training" if training or self.is_locked() else "interrupted", self._run

    def lock(self, patience: float = 1.0) -> BinaryIO:
        """Take the lock. It is held until the file, and each child's copy of it, is closed."""
        file = os.fdopen(os.open(self.path / _LOCK, os.O_RDWR | os.O_CREAT, 0o600), "r+b")
        deadline = time.monotonic() + patience  # a reader's probe holds it for an instant
        while not _try_lock(file, fcntl.LOCK_EX):
            if time.monotonic() > deadline:
                file.close()
                raise UserError(
                    f"{self.name} is still training.",
                    f"Follow it with `nextword watch {self.name}`, "
                    f"or pause it with `nextword stop {self.name}`.",
                )
            time.sleep(0.02)
        return file

    def is_locked(self) -> bool:
        try:
            with (self.path / _LOCK).open("rb") as file:
                return not _try_lock(file, fcntl.LOCK_SH)
        except FileNotFoundError:
            return False

    def ask_to_stop(self) -> None:
        (self.path / _STOP).touch(0o600)

    def asked_to_stop(self) -> bool:
        """Whether someone asked for a pause, or took the folder away."""
        return self.has(_STOP) or not self.has(MANIFEST)

    def prepare_launch(self, pid: int) -> None:
        """With the lock held, clear what an earlier worker left behind."""
        for leftover in [*self.path.glob(".*"), self.path / _STOP]:
            if leftover.is_file():
                leftover.unlink()
        self.log(events.Launched(pid))


def _try_lock(file: BinaryIO, kind: int) -> bool:
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
