"""The front door: reads corpora, starts and follows runs, and lists and loads models."""

import os
import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, BinaryIO

from engine.corpus.corpus import Corpus, read_corpus
from engine.corpus.given import GivenText
from engine.corpus.reading import Reading
from engine.corpus.sources import Source
from engine.errors import UserError
from engine.model import Model
from engine.models import loading
from engine.progress import Progress, silent
from engine.settings import flattened, refuse_leftovers
from engine.store.files import check_unused
from engine.store.folder import Folder
from engine.store.home import Home
from engine.store.listing import Listing
from engine.training import runs
from engine.training.launch import Launcher
from engine.training.mixing import mix
from engine.training.settings import Budget, Training
from engine.training.worker import work

#: A source, or a list of them.
Sources = Source | Iterable[Source]


class Workspace:
    """The models in one home: by default $NEXTWORD_HOME, or else the user's data directory.

    Keyword options are the command line's flags, with underscores for dashes.
    """

    def __init__(self, home: str | Path | None = None) -> None:
        self.home = Home(home)

    def read(
        self, *sources: Sources, valid: Source | None = None, progress: Progress = silent, **reading: Any
    ) -> Corpus:
        return read_corpus(flattened(sources), Reading.only(reading), self.home.downloads, valid, progress)

    def given_text(self, source: Source | None, encoding: str | None = None) -> GivenText | None:
        """A text to measure models on, if one is named."""
        if source is not None:
            return GivenText.read(source, encoding, self.home.downloads)
        if encoding is not None:
            raise UserError("An encoding was given, and no file to read with it.", "Leave out --encoding.")
        return None

    def train(self, *sources: Sources | Corpus, name: str | None = None, **options: Any) -> Model:
        """Train in this process, and return the model."""
        with ExitStack() as held:
            folder, _ = self._create(flattened(sources), name, options, held)
            folder.prepare_launch(os.getpid())
            work(folder)
        if problem := Listing.of(folder).problem:
            raise UserError(problem)
        return self.load(folder.name)

    def start(self, *sources: Sources | Corpus, name: str | None = None, **options: Any) -> str:
        """Train in a detached worker, and return the model's name at once."""
        label = self.home.models / str(name or "").replace("\0", "")
        with Launcher(label) as launcher, ExitStack() as held:
            folder, lock = self._create(flattened(sources), name, options, held)
            launcher.hand_over(folder, lock)
        return folder.name

    def resume(self, name: str, device: str | None = None, **budget: Any) -> bool:
        """Go on in a detached worker; with a budget, for that much longer. False if it is finished."""
        folder = self.home.folder(name)
        with runs.reopened(folder, Budget.only(budget), device) as lock:
            if lock:
                with Launcher(folder.path) as launcher:
                    launcher.hand_over(folder, lock)
            return lock is not None

    def stop(self, name: str) -> bool:
        """Ask the worker to save and pause. False if there is none."""
        if training := (folder := self.home.folder(name)).is_locked():
            folder.ask_to_stop()
        return training

    def follow(self, name: str) -> Iterator[Listing]:
        """Yield the model's listing many times a second, until its worker has gone."""
        folder, listing = self.home.folder(name), None
        while listing is None or listing.status == "training":
            time.sleep(0.01 if listing else 0)
            yield (listing := Listing.of(folder, listing))

    def listing(self, name: str) -> Listing:
        return Listing.of(self.home.folder(name))

    def wait(self, name: str) -> Listing:
        return deque(self.follow(name), maxlen=1).pop()

    def models(self) -> list[Listing]:
        return next(self.watch())

    def watch(self) -> Iterator[list[Listing]]:
        """Yield all the models, oldest first, each time that it is asked. It reads only what is new."""
        known: dict[tuple[str, int, int], tuple[Folder, Listing]] = {}
        while True:
            earlier, known = known, {}
            for identity in self.home.identities():
                folder, listing = earlier.get(identity, (Folder(self.home.models / identity[0]), None))
                known[identity] = folder, Listing.of(folder, listing)
            listings = [listing for _, listing in known.values()]
            yield sorted(listings, key=lambda listing: listing.manifest.created if listing.manifest else 0)

    def load(self, name: str) -> Model:
        """The model at its best checkpoint so far."""
        folder = self.home.folder(name)
        return Model(folder, *loading.load(folder), self.home.downloads)

    def delete(self, name: str) -> None:
        self.home.delete(name)

    def mix(
        self,
        *names: str | Iterable[str],
        name: str | None = None,
        cache: bool = False,
        valid: Source | None = None,
        encoding: str | None = None,
        progress: Progress = silent,
        **unknown: Any,
    ) -> Listing:
        """Interpolate models. The mixture keeps its own copy of each."""
        refuse_leftovers(unknown)
        if name is not None:
            self.home.check_free(name)
        models = [self.load(part) for part in dict.fromkeys(flattened(names))]
        if not models:
            raise UserError("No model was named.", "Name the models to mix.")
        mixed = mix(models, cache, self.given_text(valid, encoding), progress)
        return Listing.of(self.home.create(name, mixed.fill, f"{models[0].name.rsplit('-', 1)[0]}-mix"))

    def import_model(
        self, source: str | Path, name: str, progress: Progress = silent, **options: Any
    ) -> Listing:
        from engine.training.exchange import bring_in

        reading = Reading.only(options)
        return Listing.of(self.home.create(name, lambda new: bring_in(str(source), new, reading, progress)))

    def export_model(
        self, name: str, path: str | Path, progress: Progress = silent, *, force: bool = False, **unknown: Any
    ) -> str:
        """Write a .zip, .arpa or .arpa.gz file. Returns a sentence on what it gives away."""
        from engine.training.exchange import send_out

        refuse_leftovers(unknown)
        path = Path(path).expanduser()
        if not force:
            check_unused(path, "Choose another name, or give --force.")
        if not path.parent.is_dir():
            raise UserError(f"No such file or directory: {path}.", "Make its folder first.")
        return send_out(self.load(name), path, force, progress)

    def _create(
        self, sources: list[Source | Corpus], name: str | None, options: dict[str, Any], held: ExitStack
    ) -> tuple[Folder, BinaryIO]:
        """Make a run's folder. It is locked, for as long as `held` lasts, before it can be seen."""
        settings, budget, reading = (Training.take(options), Budget.take(options), Reading.take(options))
        valid, progress = options.pop("valid", None), options.pop("progress", silent)
        refuse_leftovers(options, Training, Budget, Reading)
        runs.check_device(settings)
        if name is not None:
            self.home.check_free(name)
        texts = [source for source in sources if not isinstance(source, Corpus)]
        if len(texts) == len(sources):
            corpus = self.read(texts, valid=valid, progress=progress, **reading.changed())
        elif isinstance(sources[0], Corpus) and len(sources) == 1 and valid is None and not reading.changed():
            corpus = sources[0]
        else:
            raise UserError(
                "A corpus has been read already, so it takes no other text, no valid and no way of reading.",
                "Give all of those to read(), and its result alone to this.",
            )
        locks: list[BinaryIO] = []

        def fill(folder: Folder) -> None:
            runs.fill(folder, corpus, settings, budget)
            locks.append(held.enter_context(folder.lock()))

        wish = f"{corpus.summary.name.split('.')[0][:30]}-{settings.nickname}"
        return self.home.create(name, fill, wish), locks[-1]
