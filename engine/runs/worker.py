"""The process that trains one model. Its folder is its only channel to anyone else."""

import contextlib
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from engine.base.errors import EXPECTED, UserError, describe, where_stopped
from engine.base.messages import Message, _, sentences
from engine.base.notes import Note
from engine.base.progress import Cancelled, listening
from engine.base.records import checked
from engine.corpus.corpus import Corpus
from engine.evaluation.perplexity import seen_in_training_notes
from engine.machine import processes
from engine.machine.memory import keep_freed_memory
from engine.machine.threads import limit_spinning
from engine.plugins.registry import plug_in
from engine.runs.request import stored_settings
from engine.runs.uniform_baseline import checked_against_uniform
from engine.store.events import Ended, Event, Noted, Working
from engine.store.folder import WORKER_OUTPUT, Folder
from engine.training.batches import with_less_training_text
from engine.training.fine_tuning import BaseWeights
from engine.training.job import NetworkSettings, TrainingJob
from engine.training.schedule import Budget

_POLL_SECONDS = 0.2
_GRACE = 3.0  # seconds that a run has to pause by itself
# A run by the clock drops to fewer threads on a busy machine, so its threads may spin for long. Any other run
# must keep them all, so they spin less: that is a tenth slower on an idle machine, and far quicker if not.
_SPINS_BY_CLOCK, _SPINS_OTHERWISE = 10_000, 300


def work(folder: Folder, plugins: Sequence[str] = ()) -> None:
    """Train until done, paused or failed, and log it all. The caller holds the folder's lock."""
    stop = Cancelled()

    def report_delay(share: float, stage: Message) -> None:
        """A user's own code is taking long."""
        if folder.asked_to_stop():
            raise stop
        working = folder.read_run().working
        if stage != working.stage:
            folder.log(Working(working.share, stage))

    try:
        with listening(report_delay):
            for event in _events(folder, plugins):
                if isinstance(event, Ended) and event.status == "done":
                    event = checked_against_uniform(event, folder)
                elif isinstance(event, Ended) and event.status == "paused":
                    event = replace(event, reason=where_stopped(stop))
                folder.log(event)
        return
    except Cancelled as error:
        ending = Ended("paused", where_stopped(error))
    except EXPECTED as error:
        ending = Ended.in_failure(describe(error))
    except KeyboardInterrupt:  # in a notebook
        folder.log(Ended("paused"))
        raise
    except BaseException as error:  # a Rust library's panic is no Exception
        traceback.print_exc()
        details = folder.path / WORKER_OUTPUT
        reason = _("Training crashed: {error}. The details are in {path}.", error=repr(error), path=details)
        ending = Ended("failed", reason)
    with contextlib.suppress(OSError):  # on a full disk, even this may not be written
        folder.log(ending)


def _events(folder: Folder, plugins: Sequence[str]) -> Iterator[Event]:
    manifest = folder.read_manifest()
    if manifest.training is None or manifest.corpus is None:
        raise UserError(_("{model} was not trained here.", model=folder.name), _("Mix or import it again."))
    if manifest.is_plugin:
        for path in plugins:
            plug_in(path)
    settings, budgets = stored_settings(folder, manifest)
    kind, common = settings.kind, settings.common
    corpus = folder.read_corpus(manifest.corpus, folder.read_vocabulary())
    base = BaseWeights.read(folder) if manifest.origin else None

    yield from map(Noted.of, _leakage_notes(corpus, is_fine_tuning=base is not None))
    if kind.is_network:
        yield Working(folder.read_run().working.share, _("loading torch"))
    elif budgets[0].is_given or common.device != "auto" or common.threads:
        yield Noted(_("This model is counted in one pass, so a budget, a device or threads play no part."))
    if isinstance(settings.own, NetworkSettings) and settings.own.train_tokens:
        corpus = with_less_training_text(corpus, settings.own.train_tokens)
    assert kind.train is not None
    yield from kind.train(TrainingJob(settings.model, settings.own, common, budgets, corpus, folder, base))


def _leakage_notes(corpus: Corpus, is_fine_tuning: bool) -> Iterator[Note]:
    """Warnings for the two cases in which the split has not kept the validation set apart from training."""
    if corpus.summary.may_hold_out_repeats:
        for overlap in seen_in_training_notes(corpus.seen_share(corpus.valid)):
            cause = _("Its held-out text repeats its training text.")
            yield Note(sentences(cause, overlap.text, _("Train a new one for a fair perplexity.")))
    if is_fine_tuning and corpus.summary.valid_source:
        yield from seen_in_training_notes(corpus.seen_share(corpus.valid))


def _set_spinning(folder: Folder) -> None:
    with contextlib.suppress(*EXPECTED):  # the run itself will say what is wrong
        with folder.reading():
            budget = checked(folder.read_manifest().budgets[-1], Budget)
        limit_spinning(_SPINS_BY_CLOCK if budget.is_by_clock else _SPINS_OTHERWISE)


def _enforce_stop(folder: Folder, is_signalled_within: Callable[[float], bool]) -> None:
    """End the process if a request to stop is not heeded, as in one huge step or sort.

    That is as safe as a kill: `resume` takes the steps since the last save again.
    """
    while not folder.asked_to_stop():
        if is_signalled_within(_POLL_SECONDS):
            break
    time.sleep(_GRACE)
    while folder.is_being_written():
        time.sleep(0.05)
    with contextlib.suppress(OSError):
        if not Folder(folder.path).read_run().ended:
            folder.log(Ended("paused"))
    processes.exit_at_once()


def main() -> None:
    """`control.py` starts this as a detached process, and sends it the folder with its lock held."""
    if path := processes.receive():
        folder = Folder(path)
        is_signalled_within = processes.watch_signals()
        processes.on_terminate(folder.ask_to_stop)
        threading.Thread(target=_enforce_stop, args=(folder, is_signalled_within), daemon=True).start()
        processes.lower_priority()  # so that the app, and whoever shares the machine, come first
        keep_freed_memory()
        _set_spinning(folder)
        _label, *plugins = sys.argv[1:]
        work(folder, plugins)
    processes.exit_at_once()


if __name__ == "__main__":
    main()
