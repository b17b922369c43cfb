"""The search for neurons that track a feature, while the inside view is open."""

from collections.abc import Callable
from functools import partial

from engine.base.notes import Note
from engine.lab.conditions import Conditions
from engine.lab.neurons import NeuronRow, neurons
from engine.lab.result import Result
from engine.library.saved import SavedModel
from tui.driver import Driver
from tui.jobs import Job
from tui.widgets.pane import Pane


class NeuronSearch:
    """Runs the lab's experiment on neurons, on a thread of its own.

    It serves one model, one search at a time, and searches again for each new checkpoint or word.
    """

    def __init__(self, pane: Pane, driver: Driver, ended: Callable[[], None]) -> None:
        self._pane, self._driver, self._ended = pane, driver, ended
        #: The best neuron for each feature, the largest gain over an untrained network first.
        self.rows: dict[str, NeuronRow] = {}
        #: Why the last search failed.
        self.problem: Note | None = None
        self.is_running = False
        self._checkpoint: int | None = None
        self._words: tuple[str, ...] = ()
        self._is_due = self._is_cancelled = False
        self._job: Job[Result[NeuronRow]] | None = None

    def follow(self, checkpoint: int) -> None:
        if checkpoint != self._checkpoint:
            self._checkpoint = checkpoint
            self._search_soon()

    def add_word(self, word: str) -> None:
        self._words = (*self._words, word)
        self._search_soon()

    def cancel(self) -> None:
        self._is_cancelled = True
        if self._job:
            self._job.cancel()

    def _search_soon(self) -> None:
        self._is_due = True
        if not self.is_running:
            self.is_running = True
            self._driver.ask(lambda session: session.model, self._search)

    def _search(self, model: SavedModel) -> None:
        self._is_due = False
        if not self._is_cancelled:
            work = partial(neurons, model, Conditions(words=self._words))
            self._job = Job(self._pane, work, self._found, self._end)

    def _found(self, result: Result[NeuronRow]) -> None:
        self.rows = {row.feature: row for row in result.rows}
        self._end(None)

    def _end(self, problem: Note | None) -> None:
        self.problem, self.is_running = problem, False
        if self._is_due:
            self._search_soon()
        self._ended()
