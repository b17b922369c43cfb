"""The front door. Each method hands its work to the package that knows how.

What only one method needs is imported there, so that a command starts quickly.
"""

from __future__ import annotations

import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from engine.base.assignments import as_words
from engine.base.errors import UserError
from engine.base.formatting import listed
from engine.base.messages import Message, _
from engine.base.progress import Progress, silent
from engine.base.settings import flattened, refuse_leftovers
from engine.base.signatures import takes
from engine.base.tables import Rows, Several
from engine.corpus.corpus import Corpus, Sequences, read_corpus, read_dropped, read_sequences
from engine.corpus.files.documents import GivenText, refuse_without_file
from engine.corpus.files.named import STARTER
from engine.corpus.files.sources import Source
from engine.corpus.reading import OPENING_SPECS, Reading, opening
from engine.corpus.tally import Dropped
from engine.homework.limits import Limits
from engine.kinds import PluginSettings
from engine.lab.settings import DEFAULT_REPORT, LabSettings, ReportSettings
from engine.lab.tasks.definitions import TaskSettings
from engine.library.listing import Listing, current_run, follow_one, looks_of, plugin_parts, watch_all
from engine.library.saved import BEST
from engine.model import Model
from engine.plugins import registry
from engine.runs import control
from engine.runs.fine_tuning import BaseModel
from engine.runs.request import RunRequest, training_specs
from engine.store import kept
from engine.store.files import check_unused, check_writable
from engine.store.home import Home
from engine.store.names import model_and_step
from engine.training.schedule import Budget

if TYPE_CHECKING:
    from engine.homework.marks import Marks
    from engine.lab.conditions import Conditions
    from engine.lab.result import Result
    from engine.library.history import CheckpointRow
    from engine.plugins.findings import Finding
    from engine.plugins.plugin import PluginSource

#: A source, or a model or its name; or a list of them.
Sources = Source | Iterable[Source]
Names = str | Model | Iterable[str | Model]


class Workspace:
    """The models in one home: by default $NEXTWORD_HOME, or else the user's data directory.

    `plugins` are files or classes with models of your own, beside any that $NEXTWORD_PLUGINS names.
    Keyword options are the command line's flags, with underscores for dashes.
    """

    def __init__(
        self, home: str | Path | None = None, plugins: PluginSource | Iterable[PluginSource] = ()
    ) -> None:
        self.home = Home(home)
        for source in [*registry.named_in_environment(), *flattened([plugins])]:
            registry.plug_in(source)

    def __repr__(self) -> str:
        return f"Workspace({str(self.home.path)!r})"

    # Texts.

    @takes(Reading)
    def read(
        self, *sources: Sources, valid: Source | None = None, progress: Progress = silent, **reading: Any
    ) -> Corpus:
        """Read files, folders or named corpora, and hold a tenth out. With `valid`, that text validates."""
        return read_corpus(flattened(sources), Reading.only(reading), self.home.downloads, valid, progress)

    @takes(Reading)
    def units(self, *sources: Sources, progress: Progress = silent, **reading: Any) -> Sequences:
        """Each sequence of a text (a sentence, say, or a line), as a model would generate it."""
        return read_sequences(flattened(sources), Reading.only(reading), self.home.downloads, progress)

    @takes(Reading)
    def dropped(self, *sources: Sources, progress: Progress = silent, **reading: Any) -> list[Dropped]:
        """Each notice, hidden passage, prefix or tag that reading leaves out, and how often."""
        return read_dropped(flattened(sources), Reading.only(reading), self.home.downloads, progress)

    @takes(OPENING_SPECS)
    def given_text(self, source: Source | None, **options: Any) -> GivenText | None:
        """A text to measure models on, if one is named."""
        if source is None:
            refuse_without_file(opening(options))
            return None
        return GivenText(source, opening(options), self.home.downloads)

    # Runs.

    @takes(training_specs().values(), Budget, Reading)
    def train(
        self,
        *sources: Sources | Corpus,
        name: str | None = None,
        from_: str | None = None,
        valid: Source | None = None,
        progress: Progress = silent,
        **options: Any,
    ) -> Model:
        """Train in this process, and return the model. `model` may be a class of your own.

        `from_` names a network to fine-tune, and `valid` a validation text. `progress` follows the reading.
        """
        model = options.get("model")
        if isinstance(model, type):
            [options["model"]] = registry.plug_in(model)
        elif hasattr(model, "train"):
            raise UserError(
                _("model is one object of a class."), _("Give the class itself, with no brackets after it.")
            )
        folder = control.train_here(self.home, self._request(sources, name, from_, valid, options), progress)
        listing = Listing.of(folder)
        listing.raise_problem()
        if listing.warning:  # a script may never look at a model's notes
            warnings.warn(f"{listing.name}: {listing.warning}", stacklevel=2)
        return self.load(folder.name)

    @takes(training_specs().values(), Budget, Reading)
    def start(
        self,
        *sources: Sources | Corpus,
        name: str | None = None,
        from_: str | None = None,
        valid: Source | None = None,
        progress: Progress = silent,
        **options: Any,
    ) -> str:
        """Like `train`, but in a detached worker. It returns the model's name at once."""
        return control.start(self.home, self._request(sources, name, from_, valid, options), progress).name

    @takes(Budget)
    def resume(self, name: str, device: str | None = None, **budget: Any) -> bool:
        """Resume in a detached worker; with a budget, for that much longer. False if it is finished."""
        return control.resume(self.home.folder(name), Budget.only(budget), device)

    def stop(self, name: str) -> bool:
        """Ask the worker to save and pause. False if there is none."""
        return control.stop(self.home.folder(name))

    def follow(self, name: str) -> Iterator[Listing]:
        """Yield the model's listing many times a second, until its worker has gone."""
        return follow_one(self.home.folder(name))

    def wait(self, name: str) -> Listing:
        """The model's listing, once its worker has gone."""
        [last] = deque(self.follow(name), maxlen=1)
        return last

    # The saved models.

    def listing(self, name: str) -> Listing:
        """What is known of a model without loading it, such as its status."""
        name, step = model_and_step(name)
        listing = Listing.of(self.home.folder(name))
        return listing if step is None else listing.at(step)

    def watch(self) -> Iterator[list[Listing]]:
        """Yield all the models, oldest first, each time that it is asked."""
        return watch_all(self.home)

    def models(self) -> Rows[Listing]:
        """The listing of each model, oldest first."""
        return Rows(next(self.watch()), Listing.tabulate)

    def load(self, name: str, at: int | str = BEST) -> Model:
        """The model at its best checkpoint so far. `at` may also be "last", or a kept checkpoint's step."""
        name, step = model_and_step(name)
        if step is not None and at != BEST:
            raise UserError(_("The name has a step already."), _("Leave out {flag}.", flag="--at"))
        model = Model.load(
            self.home.folder(name), at if step is None else step, downloads=self.home.downloads
        )
        return replace(model, run=current_run(model.run, plugin_parts(model.folder)))

    def history(self, name: str) -> Rows[CheckpointRow]:
        """A run's checkpoints, from step 0."""
        from engine.library.history import History, tabulate_history

        folder = self.home.folder(name)
        return Rows(History(folder).rows(Listing.of(folder).run), tabulate_history)

    def drop_checkpoints(self, name: str) -> int:
        """Delete the weights of all but the best checkpoint. Returns the bytes that this frees."""
        return kept.drop(self.home.folder(name))

    def delete(self, name: str) -> None:
        """Delete a model for good, and stop its training."""
        self.home.delete(name)

    @takes(OPENING_SPECS)
    def mix(
        self,
        *names: Names,
        name: str | None = None,
        cache: bool = False,
        weights: Iterable[float] | str | None = None,
        valid: Source | None = None,
        progress: Progress = silent,
        **options: Any,
    ) -> Listing:
        """Interpolate models that have one kind of token. The mixture keeps its own copy of each.

        It returns the listing, whose `name` is for `load`.

        `cache` adds a cache of recent tokens. Unless `weights` are given, they are fitted on the
        validation set, or on `valid`.
        """
        from engine.library.mixtures import MixSettings, mix

        settings = MixSettings(cache, None if weights is None else ",".join(map(str, flattened([weights]))))
        given = self.given_text(valid, **options)
        return Listing.of(mix(self.home, _named(names), name, settings, given, progress))

    @takes(Reading)
    def import_model(
        self, source: str | Path, name: str | None = None, progress: Progress = silent, **options: Any
    ) -> Listing:
        """Bring in an ARPA file, a model's zip file, or "hf:" and a Transformer's name on Hugging Face."""
        from engine.library import exchange

        return Listing.of(
            exchange.import_model(self.home, str(source), name, Reading.only(options), progress)
        )

    @takes()
    def export_model(
        self,
        name: str,
        path: str | Path,
        progress: Progress = silent,
        *,
        force: bool = False,
        with_text: bool = False,
        **unknown: Any,
    ) -> Message:
        """Write a .zip, .arpa or .arpa.gz file. Returns a sentence on what it gives away.

        A zip holds the model alone. `with_text` adds its corpus and its log, for moving your own work.
        """
        from engine.library import exchange

        refuse_leftovers(unknown)
        folder, path = self.home.folder(name), Path(path).expanduser()
        return exchange.export_model(folder, path, force, progress, with_text=with_text)

    # Your own models.

    def plug_in(self, source: PluginSource) -> list[str]:
        """Run a Python file, or take a class, and make each model in it a kind. Returns their names."""
        return registry.plug_in(source)

    @takes(PluginSettings, Reading)
    def check(
        self,
        plugin: PluginSource | Iterable[PluginSource],
        *sources: Sources | PluginSource,
        progress: Progress = silent,
        **options: Any,
    ) -> Rows[Finding]:
        """Look for the usual mistakes in each class or homework function, and in those of each .py file.

        Any other arguments are the text to check them on, which is the starter by default.
        `set` may be a dict.
        """
        from engine.plugins.check import check, sorted_out
        from engine.plugins.findings import Finding, Setting

        plugins, texts = sorted_out(flattened([plugin, *sources]))
        arguments = PluginSettings(as_words(options.pop("set", ()))).set
        corpus = self.read(texts or STARTER, progress=progress, **options)
        return Rows(check(plugins, Setting(corpus, progress, arguments)), Finding.tabulate)

    def homework(self, folder: str | Path) -> Path:
        """Write the file to start the homework from, and return its path. Nothing is overwritten."""
        from engine.homework.starter import write_starter

        return write_starter(Path(folder).expanduser())

    @takes(Limits)
    def grade(
        self,
        folder: str | Path,
        csv: str | Path | None = None,
        force: bool = False,
        progress: Progress = silent,
        **limits: Any,
    ) -> Marks:
        """Check each submission in a process of its own. They run with all your rights.

        `csv` is a file to save the marks in. Only `force` overwrites it.
        """
        from engine.homework.grading import grade

        if csv is not None:
            check_writable(Path(csv).expanduser(), force)
        marks = grade(Path(folder).expanduser(), Limits.only(limits), progress)
        if csv is not None:
            marks.save_csv(csv, force=force)
        return marks

    # The lab. Each result has its numbers in `rows`, and a `conclusion`.

    @takes(LabSettings, OPENING_SPECS)
    def compare(
        self, *names: Names, text: Source | None = None, progress: Progress = silent, **options: Any
    ) -> Result[Any]:
        """Rank models on their test set, or on the file `text`."""
        [result] = self.lab("compare", *names, text=text, progress=progress, **options)
        return result

    @takes(LabSettings, OPENING_SPECS)
    def lab(
        self,
        experiment: str,
        *names: Names,
        text: Source | None = None,
        word: str | Iterable[str] = (),
        progress: Progress = silent,
        **options: Any,
    ) -> Several[Result[Any]]:
        """Run "decoding", "sparsity" or "units", with a result for each model, or "memory", with one for all.

        `text` is a file to use in place of the test set, and `word` a word to find a neuron for.
        """
        from engine.lab.experiments import EXPERIMENTS

        if experiment not in EXPERIMENTS:
            hint = _("Choose from {choices}, or call tasks().", choices=listed([*EXPERIMENTS]))
            raise UserError(_("There is no experiment called {name}.", name=experiment), hint)
        conditions = self._conditions(text, options, words=tuple(flattened([word])))
        return Several(EXPERIMENTS[experiment].run(self._load_all(names), conditions, progress))

    @takes(TaskSettings)
    def tasks(self, progress: Progress = silent, **options: Any) -> Several[Result[Any]]:
        """Train a small model of each kind on a synthetic task. With no `task`, each has a result."""
        from engine.lab.tasks.experiment import tasks

        return Several(tasks(TaskSettings.only(options), progress))

    @takes(ReportSettings, LabSettings, OPENING_SPECS)
    def report(
        self,
        *names: Names,
        out: str | Path = DEFAULT_REPORT,
        force: bool = False,
        text: Source | None = None,
        progress: Progress = silent,
        warn: Callable[[str], object] = warnings.warn,
        **options: Any,
    ) -> Path:
        """Write a Markdown report with its plots beside it, and return its path.

        Only `force` overwrites, and it keeps the answers that were written in an earlier report.
        `warn` is told of anything to see to before it is handed in.
        """
        from engine.lab.report.document import files_in_the_way, write_report

        path = Path(out).expanduser()
        if not force:
            for file in files_in_the_way(path):
                check_unused(file, _("Name another with --out, or give --force, which keeps your answers."))
        settings = ReportSettings.take(options)
        conditions = self._conditions(text, options)
        report = write_report(path, settings, self._load_all(names), conditions, progress, overwrite=force)
        for caution in report.cautions:
            warn(caution)
        return path

    def _request(
        self,
        sources: Iterable[Sources | Corpus],
        name: str | None,
        from_: str | None,
        valid: Source | None,
        options: dict[str, Any],
    ) -> RunRequest:
        base = None if from_ is None else BaseModel.read(self.home, from_)
        return RunRequest.parse(flattened(sources), name=name, valid=valid, base=base, options=options)

    def _conditions(
        self, text: Source | None, options: dict[str, Any], words: tuple[str, ...] = ()
    ) -> Conditions:
        from engine.lab.conditions import Conditions

        settings, given = LabSettings.take(options), self.given_text(text, **options)
        return Conditions(settings, given, words=words, looks=looks_of(self.models()))

    def _load_all(self, names: Iterable[Names]) -> list[Model]:
        distinct = dict.fromkeys(_named(names))
        if not distinct:
            raise UserError(_("No model was named."), _("Name one or more."))
        return [self.load(name) for name in distinct]


def _named(models: Iterable[Names]) -> list[str]:
    return [each.name if isinstance(each, Model) else each for each in flattened(models)]
