"""A run to rewind: its checkpoints, and what each of them would predict after a prompt."""

from engine.decoding.candidates import Candidate
from engine.library.history import History
from engine.playground.session import Session
from engine.store import kept

_CANDIDATES = 6


class Timeline:
    """It is made on the session's thread. It loads models of its own, so any thread may then use it."""

    def __init__(self, session: Session, model: str) -> None:
        self._workspace, self._model = session.workspace, model
        folder = self._folder = self._workspace.home.folder(model)
        self.history = History(folder)
        texts = [each.corpus for each in (folder.read_manifest(), session.model.manifest)]
        is_of_open_text = len({text and tuple(text.sources) for text in texts}) == 1
        self.prompt = session.typed_beginning() if is_of_open_text else ""

    def candidates(self, step: int, prompt: str) -> tuple[Candidate, ...]:
        """The most probable tokens that could be generated."""
        listed = self._workspace.load(self._model, step).next(prompt, 2 * _CANDIDATES)
        return tuple(each for each in listed if not each.banned)[:_CANDIDATES]

    def bytes_kept(self) -> int:
        return kept.size(self._folder)

    def drop(self) -> int:
        return self._workspace.drop_checkpoints(self._model)
