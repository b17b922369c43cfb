"""The front door. Each method hands its work to the package that knows how."""

from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from engine.corpus.corpus import Corpus, Units, read_corpus, read_units
from engine.corpus.given import GivenText, refuse_without_file
from engine.corpus.reading import Reading, opening
from engine.corpus.sources import Source
from engine.library import mixing, watching
from engine.library.listing import Listing
from engine.model import Model
from engine.progress import Progress, silent
from engine.runs import control
from engine.settings import flattened, refuse_leftovers
from engine.store.home import Home
from engine.training.budget import Budget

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

    def units(self, *sources: Sources, progress: Progress = silent, **reading: Any) -> Units:
        """Each unit of a text, as a model would write it."""
        return read_units(flattened(sources), Reading.only(reading), self.home.downloads, progress)

    def given_text(self, source: Source | None, **options: Any) -> GivenText | None:
        """A text to measure models on, if one is named. The options are encoding, column and speaker."""
        if source is None:
            refuse_without_file(opening(options))
            return None
        return GivenText(source, opening(options), self.home.downloads)

    def train(self, *sources: Sources | Corpus, name: str | None = None, **options: Any) -> Model:
        """Train in this process, and return the model."""
        folder = control.train_here(self.home, flattened(sources), name, options)
        Listing.of(folder).raise_problem()
        return self.load(folder.name)

    def start(self, *sources: Sources | Corpus, name: str | None = None, **options: Any) -> str:
        """Train in a detached worker, and return the model's name at once."""
        return control.start(self.home, flattened(sources), name, options).name

    def resume(self, name: str, device: str | None = None, **budget: Any) -> bool:
        """Go on in a detached worker; with a budget, for that much longer. False if it is finished."""
        return control.resume(self.home.folder(name), Budget.only(budget), device)

    def stop(self, name: str) -> bool:
        """Ask the worker to save and pause. False if there is none."""
        return control.stop(self.home.folder(name))

    def follow(self, name: str) -> Iterator[Listing]:
        """Yield the model's listing many times a second, until its worker has gone."""
        return watching.follow(self.home.folder(name))

    def wait(self, name: str) -> Listing:
        [last] = deque(self.follow(name), maxlen=1)
        return last

    def listing(self, name: str) -> Listing:
        return Listing.of(self.home.folder(name))

    def watch(self) -> Iterator[list[Listing]]:
        """Yield all the models, oldest first, each time that it is asked."""
        return watching.watch(self.home)

    def models(self) -> list[Listing]:
        return next(self.watch())

    def load(self, name: str) -> Model:
        """The model at its best checkpoint so far."""
        return Model.load(self.home.folder(name), downloads=self.home.downloads)

    def delete(self, name: str) -> None:
        self.home.delete(name)

    def mix(
        self,
        *names: str | Iterable[str],
        name: str | None = None,
        cache: bool = False,
        valid: Source | None = None,
        progress: Progress = silent,
        **options: Any,
    ) -> Listing:
        """Interpolate models. The mixture keeps its own copy of each."""
        given = self.given_text(valid, **options)
        return Listing.of(mixing.mix(self.home, flattened(names), name, cache, given, progress))

    def import_model(
        self, source: str | Path, name: str | None = None, progress: Progress = silent, **options: Any
    ) -> Listing:
        from engine.library import exchange  # only these two need its zip and ARPA code

        return Listing.of(
            exchange.import_model(self.home, str(source), name, Reading.only(options), progress)
        )

    def export_model(
        self, name: str, path: str | Path, progress: Progress = silent, *, force: bool = False, **unknown: Any
    ) -> str:
        """Write a .zip, .arpa or .arpa.gz file. Returns a sentence on what it gives away."""
        from engine.library import exchange

        refuse_leftovers(unknown)
        return str(exchange.export_model(self.home.folder(name), Path(path).expanduser(), force, progress))
