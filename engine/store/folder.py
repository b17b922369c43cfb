"""One model's folder: its files, its lock and its log. docs/format.md describes the format."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

from engine.base.arrays import Ids, Tensors
from engine.base.errors import UserError
from engine.base.hints import Fix, Hint
from engine.base.messages import _, sentences
from engine.base.records import Amount, Token, checked, to_json
from engine.corpus.corpus import Corpus
from engine.corpus.reading import Scheme
from engine.corpus.summary import Summary
from engine.corpus.vocabulary import Vocabulary
from engine.machine import locks
from engine.store import events, files
from engine.store.journal import Journal

FORMAT = 3
MANIFEST, VOCABULARY, EVENTS = "model.json", "vocabulary.json", "events.jsonl"
CORPUS, WEIGHTS, RESUME = "corpus.safetensors", "weights.safetensors", "resume.safetensors"
ORIGIN, COUNTS = "origin.safetensors", "counts.safetensors"
PRETRAINED_FILES = "pretrained"
LOCK, STOP, WORKER_OUTPUT = "lock", "stop", "worker.log"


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
    created: Amount = field(default_factory=time.time)
    #: False if it is made from a model that cannot be made again exactly.
    repeatable: bool = True
    #: The name of its base model, if it was fine-tuned.
    origin: str | None = None
    #: Whether its kind is a class in a user's own file.
    is_plugin: bool = False
    #: How it reads text, if it was shared without its corpus, which would say.
    scheme: Scheme | None = None


class Folder:
    def __init__(self, path: Path, name: str | None = None) -> None:
        self.path, self.name = path, name or path.name
        self._log = Journal(path / EVENTS)
        self._run = events.Run()

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Turn a file that is not as it was written into a message that names the model."""
        try:
            yield
        except files.FromNewerVersion as error:
            raise UserError(
                _(
                    "The model {model} is of a kind that this version does not know: {kind}.",
                    model=self.name,
                    kind=str(error),
                ),
                _("It needs a newer version of nextword."),
            ) from None
        except (files.Damaged, LookupError, TypeError, ValueError, AttributeError, RecursionError) as error:
            if not self.path.exists():
                raise UserError(
                    _("{model} has been deleted.", model=self.name), _("Choose another model.")
                ) from None
            cause = error.cause if isinstance(error, files.Damaged) else _("Its files do not fit together.")
            raise UserError(
                sentences(_("The model {model} is damaged.", model=self.name), cause),
                Hint(Fix.RESTORE_OR_DELETE, self.name),
            ) from error

    def read_manifest(self) -> Manifest:
        with self.reading():
            saved = files.read_json(self.path / MANIFEST)
            version = saved.pop("format")
            if version > FORMAT:
                raise UserError(
                    _(
                        "The model {model} is in format {format}, from a newer version of nextword; "
                        "this one reads format {own_format}.",
                        model=self.name,
                        format=version,
                        own_format=FORMAT,
                    ),
                    _("Upgrade nextword to use it."),
                )
            return checked(saved, Manifest)

    def write_manifest(self, manifest: Manifest) -> None:
        files.write_json(self.path / MANIFEST, {"format": FORMAT, **to_json(manifest)})

    def read_vocabulary(self) -> Vocabulary:
        with self.reading():
            return Vocabulary.from_json(files.read_json(self.path / VOCABULARY))

    def write_vocabulary(self, vocabulary: Vocabulary) -> None:
        files.write_json(self.path / VOCABULARY, vocabulary.to_json())

    def read_corpus(self, summary: Summary, vocabulary: Vocabulary) -> Corpus:
        with self.reading():
            header, parts = files.read_tensors(self.path / CORPUS)
            extra = checked(header["extra"], list[Token])
            if not {"train", "valid", "test"} <= parts.keys() or not len(parts["train"]):
                raise ValueError("a part of the corpus is missing")
            types = len(vocabulary.tokens) + len(extra)
            for ids in parts.values():
                is_row_of_integers = ids.ndim == 1 and ids.dtype.kind == "i"
                if not is_row_of_integers:
                    raise ValueError("a part is not a row of ids")
                if ids.min(initial=0) < 0 or ids.max(initial=0) >= types:
                    raise ValueError("the ids are not of this vocabulary")
            return Corpus(summary, vocabulary, extra, parts)

    def write_corpus(self, corpus: Corpus) -> None:
        self.write_vocabulary(corpus.vocabulary)
        self.write(CORPUS, {"extra": corpus.extra}, corpus.parts)

    def read_token_counts(self, corpus: Corpus | None) -> Ids:
        """How often a network met each token. One that came without its corpus has only these left of it."""
        if corpus:
            return corpus.token_counts
        vocabulary = self.read_vocabulary()
        with self.reading():
            counts: Ids = self.read(COUNTS)[1]["counts"]
            if counts.shape != (len(vocabulary.tokens),) or counts.min() < 0 or not counts.any():
                raise ValueError("the counts are not of this vocabulary")
        return counts

    def tensor_names(self, file: str) -> list[str]:
        with self.reading(), files.open_tensors(self.path / file) as tensors:
            return list(tensors.keys())

    def check_present(self, *tensor_files: str) -> None:
        """A quick look at large files, by their headers alone."""
        with self.reading():
            for file in tensor_files:
                with files.open_tensors(self.path / file):
                    pass

    def read_header(self, file: str) -> dict[str, Any]:
        with self.reading():
            return files.read_header(self.path / file)

    def check_log(self) -> None:
        """Refuse a log with a whole line that is no event. Following the log would pass over it."""
        with self.reading():
            if not all(map(events.from_record, Journal(self.path / EVENTS).read_new())):
                raise files.Damaged(_("{file} has a line that is no event.", file=EVENTS))

    def has(self, file: str) -> bool:
        return (self.path / file).exists()

    def read(self, file: str) -> tuple[dict[str, Any], Tensors]:
        with self.reading():
            return files.read_tensors(self.path / file)

    def write(self, file: str, header: dict[str, Any], tensors: Tensors) -> None:
        files.write_tensors(self.path / file, header, tensors)

    def log(self, event: events.Event) -> None:
        self._log.append([events.to_record(event)])

    def read_run(self) -> events.Run:
        """The run so far. Each call reads only what is new in the log."""
        for record in self._log.read_new():
            if event := events.from_record(record):
                self._run = self._run.after(event)
        return self._run

    def follow(self) -> tuple[events.Status, events.Run]:
        """The status, and the run so far."""
        # Probe before reading: a worker writes its last event, and only then lets go.
        was_locked = self.is_locked()
        run = self.read_run()
        if was_locked:
            return "training", run
        if run.ended:
            return run.ended.status, run
        if self.is_locked():  # a worker has been launched meanwhile
            return "training", run
        return "interrupted", run

    def lock(self, patience: float = 1.0) -> BinaryIO:
        """Take the lock. It is held until the file, and each child's copy of it, is closed."""
        if file := locks.try_lock(self.path / LOCK, patience):
            return file
        raise UserError(_("{model} is still training.", model=self.name), Hint(Fix.WATCH_OR_STOP, self.name))

    def is_locked(self) -> bool:
        return locks.is_locked(self.path / LOCK)

    def ask_to_stop(self) -> None:
        (self.path / STOP).touch(0o600)

    def asked_to_stop(self) -> bool:
        """Whether someone asked for a pause, or took the folder away."""
        return self.has(STOP) or not self.has(MANIFEST)

    def forget_stop(self) -> None:
        """Before the lock is taken, so that a request which comes after that is not lost."""
        if not self.is_locked():
            (self.path / STOP).unlink(missing_ok=True)

    def is_being_written(self) -> bool:
        return any(self.path.glob(".*"))

    def prepare_launch(self, pid: int) -> None:
        """With the lock held, clear what an earlier worker left half written."""
        for leftover in self.path.glob(".*"):
            if leftover.is_file():
                leftover.unlink()
        self.log(events.Launched(pid))
