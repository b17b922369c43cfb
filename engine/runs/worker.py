"""The process that trains one model. Its folder is its only channel to anyone else."""

import contextlib
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from engine.base.errors import EXPECTED, UserError, describe, where_stopped
from engine.base.progress import Cancelled, listening
from engine.base.records import checked
from engine.evaluation.remarks import SeenInTraining
from engine.machine import processes
from engine.machine.memory import keep_freed_memory
from engine.machine.threads import limit_spinning
from engine.plugins.registry import plug_in
from engine.runs.guessing import judged
from engine.runs.preparing import stored_settings
from engine.store.events import Ended, Event, Noted, Working
from engine.store.folder import WORKER_OUTPUT, Folder
from engine.training.budget import Budget
from engine.training.job import TrainingJob
from engine.training.origin import Origin
from engine.training.remarks import BudgetUnused, SplitHoldsOutRepeats

_GRACE = 3.0  # seconds that a run has to pause by itself
_SPINS_BY_CLOCK, _SPINS_OTHERWISE = 10_000, 300


def work(folder: Folder, plugins: Sequence[str] = ()) -> None:
    """Train until done, paused or failed, and log it all. The caller holds the folder's lock."""
    stop = Cancelled()

    def report_delay(share: float, stage: str) -> None:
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
                    event = judged(event, folder)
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
        ending = Ended("failed", f"Training crashed: {error!r}. The details are in {details}.")
    with contextlib.suppress(OSError):  # on a full disk, even this may not be written
        folder.log(ending)


def _events(folder: Folder, plugins: Sequence[str]) -> Iterator[Event]:
    manifest = folder.read_manifest()
    if manifest.training is None or manifest.corpus is None:
        raise UserError(f"{folder.name} was not trained here.", "Mix or import it again.")
    if manifest.is_plugin:
        for path in plugins:
            plug_in(path)
    training, budgets = stored_settings(folder, manifest)
    kind, common = training.kind, training.common
    corpus = folder.read_corpus(manifest.corpus, folder.read_vocabulary())
    if manifest.corpus.may_hold_out_repeats:
        for overlap in SeenInTraining.if_so(corpus.seen_share(corpus.valid)):
            yield Noted.of(SplitHoldsOutRepeats(overlap))
    origin = Origin.read(folder) if manifest.origin else None
    if origin and manifest.corpus.valid_source:
        for overlap in SeenInTraining.if_so(corpus.seen_share(corpus.valid)):
            yield Noted.of(overlap)
    if kind.is_network:
        yield Working(folder.read_run().working.share, "loading torch")
    elif budgets[0].is_given or common.device != "auto" or common.threads:
        yield Noted.of(BudgetUnused())
    assert kind.train is not None
    yield from kind.train(TrainingJob(training.model, training.own, common, budgets, corpus, folder, origin))


def _set_spinning(folder: Folder) -> None:
    """How long a thread spins, waiting for the others, before it sleeps. torch reads it when it is imported.

    Spinning is quickest on an idle machine and ruinous on a busy one. A run by the clock then drops to fewer
    threads. Any other must keep them all, so it spins less: a tenth slower alone, and far quicker if not.
    """
    with contextlib.suppress(*EXPECTED):  # the run itself will say what is wrong
        with folder.reading():
            budget = checked(folder.read_manifest().budgets[-1], Budget)
        spins = _SPINS_BY_CLOCK if budget.is_by_clock else _SPINS_OTHERWISE
        limit_spinning(spins)


def _enforce_stop(folder: Folder, is_signalled: Callable[[float], bool]) -> None:
    """End the process if a request to stop is not heeded, as in one huge step or sort.

    That is as safe as a kill: `resume` takes the steps since the last save again.
    """
    while not folder.asked_to_stop():
        if is_signalled(0.2):
            break
    time.sleep(_GRACE)
    while folder.is_being_written():
        time.sleep(0.05)
    with contextlib.suppress(OSError):
        if not Folder(folder.path).read_run().ended:
            folder.log(Ended("paused"))
    processes.exit_at_once()


def main() -> None:
    if path := processes.receive():
        folder = Folder(path)
        is_signalled = processes.watch_signals()
        processes.on_terminate(folder.ask_to_stop)
        threading.Thread(target=_enforce_stop, args=(folder, is_signalled), daemon=True).start()
        processes.lower_priority()  # so that the app, and whoever shares the machine, come first
        keep_freed_memory()
        _set_spinning(folder)
        _label, *plugins = sys.argv[1:]
        work(folder, plugins)
    processes.exit_at_once()


if __name__ == "__main__":
    main()
