"""The front door: reads corpora, starts and follows runs, and lists and loads models."""

import os
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, BinaryIO

from engine.corpus.corpus import Corpus, read_corpus
from engine.corpus.reading import Reading
from engine.corpus.sources import Source, address, read_sources
from engine.errors import UserError
from engine.model import Model
from engine.models import loading
from engine.progress import Progress, silent
from engine.settings import refuse_leftovers
from engine.store.events import Ended, Noted, Planned
from engine.store.folder import WEIGHTS, Folder, Manifest
from engine.store.home import Home
from engine.store.listing import Listing
from engine.training import runs
from engine.training.launch import Launcher
from engine.training.mixing import mix
from engine.training.settings import Budget, Training
from engine.training.worker import work


class Workspace:
    """The models in one home: by default $NEXTWORD_HOME, or else the user's data directory.

    Keyword options are the command line's flags, with underscores for dashes.
    """

    def __init__(self, home: str | Path | None = None) -> None:
        self.home = Home(home)

    def read(
        self, *sources: Source, valid: Source | None = None, progress: Progress = silent, **reading: Any
    ) -> Corpus:
        if not sources:
            raise UserError("No text was named.", "Give a file, a folder or a corpus's name.")
        return read_corpus(sources, Reading(**reading), self.home.downloads, valid, progress)

    def texts(self, *sources: Source, encoding: str | None = None) -> list[str]:
        return read_sources(sources, encoding, self.home.downloads).texts

    def train(self, *sources: Source | Corpus, name: str | None = None, **options: Any) -> Model:
        """Train in this process, and return the model."""
        with ExitStack() as held:
            folder = self._create(sources, name, options, held, None)
            folder.prepare_launch(os.getpid())
            work(folder)
        if problem := Listing.of(folder).problem:
            raise UserError(problem)
        return self.load(folder.name)

    def start(self, *sources: Source | Corpus, name: str | None = None, **options: Any) -> str:
        """Train in a detached worker, and return the model's name at once."""
        with Launcher(self.home.models / (name or "").replace("\0", "")) as launcher, ExitStack() as held:
            return self._create(sources, name, options, held, launcher).name

    def resume(self, name: str, **budget: Any) -> bool:
        """Go on in a detached worker; with a budget, for that much longer. False if it is finished."""
        folder = self.home.folder(name)
        with runs.reopened(folder, Budget(**budget)) as lock:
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
        *names: str,
        name: str | None = None,
        cache: bool = False,
        valid: Source | None = None,
        progress: Progress = silent,
    ) -> Listing:
        """Interpolate models. The mixture keeps its own copy of each."""
        if not names:
            raise UserError("No model was named.", "Name the models to mix.")
        self.home.check_free(name := name or self.home.free_name(f"{names[0].rsplit('-', 1)[0]}-mix"))
        models = [self.load(part) for part in dict.fromkeys(names)]
        began, corpus = time.monotonic(), next((m.corpus for m in models if m.corpus), None)
        text = models[0].codec.encode(self.texts(valid)) if valid else corpus.valid if corpus else None
        mixture, figure = mix(models, text, cache, progress)
        flags = ["--cache"] * cache + (["--valid", address(valid)] if valid else [])
        commands = [command for model in models for command in model.manifest.commands]
        commands.append(["mix", *names, "--name", name, *flags])
        seconds = sum((m.run.ended.seconds or 0) for m in models if m.run.ended)
        with self.home.creating(name) as folder:
            if corpus:
                folder.write_corpus(corpus)
            else:
                folder.write_vocabulary(models[0].folder.read_vocabulary())
            folder.write(WEIGHTS, *mixture.save())
            folder.write_manifest(Manifest("mixture", corpus.summary if corpus else None, commands=commands))
            weights = zip(mixture.parts, mixture.weights.tolist(), strict=True)
            folder.log(Planned({part.name: round(weight, 3) for part, weight in weights}))
            if figure is None:
                folder.log(Noted("With no validation text, the weights are equal; --valid gives one."))
            if valid and corpus and text and corpus.copies.overlaps(text.ids):
                folder.log(Noted("Its parts were trained on the validation text, so the figure flatters it."))
            known = int(text.known.sum()) if text else 0
            folder.log(Ended("done", "", seconds + time.monotonic() - began, figure, known))
        return self.listing(name)

    def import_model(
        self, source: str | Path, name: str, progress: Progress = silent, **reading: Any
    ) -> Listing:
        from engine.training.exchange import bring_in

        with self.home.creating(name) as folder:
            bring_in(str(source), folder, Reading(**reading), progress)
        return self.listing(name)

    def export_model(self, name: str, path: str | Path, progress: Progress = silent) -> str:
        """Write a .zip, .arpa or .arpa.gz file. Returns a sentence on what it gives away."""
        from engine.training.exchange import send_out

        return send_out(self.load(name), Path(path).expanduser(), progress)

    def _create(
        self,
        sources: Sequence[Source | Corpus],
        name: str | None,
        options: dict[str, Any],
        held: ExitStack,
        launcher: Launcher | None,
    ) -> Folder:
        """Make a run's folder. It is locked, for as long as `held` lasts, before it can be seen."""
        settings, budget, reading = (Training.take(options), Budget.take(options), Reading.take(options))
        valid, progress = options.pop("valid", None), options.pop("progress", silent)
        refuse_leftovers(options)
        runs.check_device(settings)
        if name is not None:
            self.home.check_free(name)
        texts = [source for source in sources if not isinstance(source, Corpus)]
        corpus = next((s for s in sources if isinstance(s, Corpus)), None) or self.read(
            *texts, valid=valid, progress=progress, **reading.changed()
        )
        name = name or self.home.free_name(f"{corpus.summary.name.split('.')[0][:30]}-{settings.nickname}")
        with self.home.creating(name) as folder:
            lock: BinaryIO = held.enter_context(folder.lock())
            runs.fill(folder, corpus, settings, budget)
        folder = Folder(self.home.models / name)
        if launcher:
            launcher.hand_over(folder, lock)
        return folder
