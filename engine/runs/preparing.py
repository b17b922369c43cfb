"""Sets up a model's folder for a run: a new one, or one to be resumed."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, replace
from typing import Any, BinaryIO

from engine import kinds
from engine.base.errors import UserError
from engine.base.progress import silent
from engine.base.records import checked
from engine.base.settings import refuse_leftovers, specs
from engine.corpus.corpus import Corpus, read_corpus
from engine.corpus.files.sources import Source
from engine.corpus.reading import Reading
from engine.models.stored import Stored
from engine.runs.fine_tuning import FirstNetwork
from engine.runs.settings import Training, training_specs
from engine.store.folder import RESUME, WEIGHTS, Folder, Manifest
from engine.store.home import Home
from engine.training.budget import Budget

_LONGEST_STEM = 30  # characters of the corpus's name that go into a default name


@contextmanager
def created(
    home: Home, sources: Sequence[Source | Corpus], name: str | None, options: dict[str, Any]
) -> Iterator[tuple[Folder, BinaryIO]]:
    """A new run's folder, with its lock, which is held from before the folder can be seen."""
    options = dict(options)
    texts = [source for source in sources if not isinstance(source, Corpus)]
    reads_text = len(texts) == len(sources)
    first = None
    if (first_name := options.pop("from_", None)) is not None:
        first = FirstNetwork.read(home, first_name)
        options = first.inherited(options, reads_text)
    training = Training.take(options)
    budget = Budget.take(options)
    reading_options = {name: options.pop(name) for name in specs(Reading) if name in options}
    valid = options.pop("valid", None)
    progress = options.pop("progress", silent)
    refuse_leftovers(options, [*training_specs(), *specs(Budget), *specs(Reading), "valid", "from_"])
    _check_device(training)
    if name is not None:
        home.check_free(name)

    if reads_text:
        corpus = read_corpus(texts, Reading(**reading_options), home.downloads, valid, progress)
    else:
        corpus = _read_already(sources, valid, reading_options)
    if first:
        progress(1, f"looking for what {first.name} has seen")
        corpus = first.corpus_for(corpus)

    with ExitStack() as held:
        locks: list[BinaryIO] = []

        def fill(folder: Folder) -> None:
            _write_request(folder, corpus, training, budget, first)
            locks.append(held.enter_context(folder.lock()))

        stem = corpus.summary.name.split(".")[0][:_LONGEST_STEM]
        ending = f"from-{first.name}" if first else training.nickname
        folder = home.create(name, fill, wish=f"{stem}-{ending}")
        yield folder, locks[-1]


@contextmanager
def reopened(folder: Folder, budget: Budget, device: str | None = None) -> Iterator[BinaryIO | None]:
    """Lock a folder for more training, with any new budget or device. None if there is no more."""
    manifest = folder.read_manifest()
    if manifest.training is None:
        if kinds.is_network(manifest.kind) and (budget.is_given or device):
            raise UserError(
                f"{folder.name} was exported without its training text, so its run cannot be resumed.",
                "Fine-tune it on a text with `train --from`, or export the original with --with-text.",
            )
        _refuse_changes(folder, budget, device)
        yield None
        return
    if folder.has(WEIGHTS):
        kinds.kind_in(folder)  # refuses weights of a kind that is not known here
    training, _ = stored_settings(folder, manifest)
    if not training.kind.is_network:
        _refuse_changes(folder, budget, device)
    if device:
        training = replace(training, common=replace(training.common, device=device))

    folder.forget_stop()
    with folder.lock() as lock:
        run = folder.read_run()
        is_done = run.ended is not None and run.ended.status == "done"
        if is_done and not budget.is_given:
            yield None
            return
        if manifest.is_plugin and folder.has(WEIGHTS):
            # A class that has changed is refused here, so that the run stays as it is.
            with folder.reading():
                kinds.restore(Stored.read(folder))
        # Without its last checkpoint, a network would start afresh and overwrite what it has learned.
        has_just_begun = bool(run.sizes) and not any(point.step for point in run.curve)
        if training.kind.is_network and folder.has(WEIGHTS) and not has_just_begun:
            kinds.check_whole(folder, manifest, RESUME)
        if budget.is_given:
            budgets = [*manifest.budgets, asdict(budget)]
            commands = [*manifest.commands, ["resume", folder.name, *budget.flags()]]
            manifest = replace(manifest, budgets=budgets, commands=commands)
        if budget.is_given or device:
            _check_device(training)
            folder.write_manifest(replace(manifest, training=training.options()))
        yield lock


def stored_settings(folder: Folder, manifest: Manifest) -> tuple[Training, list[Budget]]:
    with folder.reading():
        if manifest.training is None or not manifest.budgets:
            raise ValueError("it has no settings or no budget")
        kinds.check_known(folder, manifest)
        try:
            training = Training.take(dict(manifest.training))
        except UserError as error:
            raise ValueError(error.cause) from None
        return training, checked(manifest.budgets, list[Budget])


def _read_already(
    sources: Sequence[Source | Corpus], valid: Source | None, reading_options: dict[str, Any]
) -> Corpus:
    corpus, *others = sources
    if (
        not isinstance(corpus, Corpus)
        or others
        or valid is not None
        or _asks_to_reread(corpus, reading_options)
    ):
        raise UserError(
            "A corpus has been read already, so it takes no other text, no valid and no way of reading.",
            "Give all of those to read(), and its result alone to this.",
        )
    if corpus.summary.is_joined:
        raise UserError(
            f"This copy of {corpus.summary.name} belongs to a model of several texts.", "Read the text again."
        )
    return corpus


def _asks_to_reread(corpus: Corpus, reading_options: dict[str, Any]) -> bool:
    """Even a default may: lowercase=False, for a corpus that was read in lower case."""
    if Reading(**reading_options).changed():
        return True
    as_read = asdict(corpus.summary.reading)
    return any(value not in (None, as_read[name]) for name, value in reading_options.items())


def _write_request(
    folder: Folder, corpus: Corpus, training: Training, budget: Budget, first: FirstNetwork | None
) -> None:
    """Write all that a worker needs, so that the source text no longer matters."""
    summary = corpus.summary
    command = ["train", *summary.sources, "--name", folder.name, *summary.reading.flags()]
    if summary.valid_source:
        command += ["--valid", summary.valid_source]
    command += [*training.flags(), *budget.flags()]
    folder.write_corpus(corpus)
    manifest = Manifest(
        training.model,
        summary,
        training.options(),
        [asdict(budget)],
        [command],
        is_plugin=training.kind.is_plugin,
    )
    if first:
        first.write_origin(folder, corpus)
        commands = [*first.manifest.commands, [*command, "--from", first.name]]
        manifest = replace(manifest, commands=commands, repeatable=first.is_repeatable, origin=first.name)
    folder.write_manifest(manifest)


def _refuse_changes(folder: Folder, budget: Budget, device: str | None) -> None:
    if budget.is_given or device:
        raise UserError(
            f"{folder.name} is not a network, so a budget or a device would not change it.",
            "Train a new model with other settings.",
        )


def _check_device(training: Training) -> None:
    """Refuse a GPU that is not there before the run takes up a name."""
    if training.kind.is_network and training.common.device not in ("auto", "cpu"):
        from engine.machine.devices import check_present

        check_present(training.common.device)
