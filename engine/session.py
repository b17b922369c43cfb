"""One sitting at the playground: a model, a sampler and a tree of text, all saved as they change.

A session is driven from one thread, and shows itself to others only as immutable `View`s.
"""

import json
import math
import re
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from engine.corpus.named import STARTER, STARTER_PROMPT
from engine.decoding.beam_trace import BeamTrace, trace_beam
from engine.decoding.explorer import Explorer, Mark, Measure, Outlook
from engine.decoding.settings import PLEASANT, Sampler
from engine.decoding.tree import Tree
from engine.decoding.versus import Follower, Pairing, pair
from engine.decoding.why import Why, why
from engine.errors import EXPECTED, UserError, describe
from engine.model import Model
from engine.progress import Progress, silent
from engine.store import files
from engine.store.journal import Journal
from engine.visible import label
from engine.workspace import Workspace


@dataclass(frozen=True)
class View:
    model: str
    #: The text is `length` tokens long. `marks` holds only those changed since the last view.
    length: int
    marks: dict[int, Mark]
    cursor: int
    prompt: str
    outlook: Outlook
    #: Of the token before the cursor.
    last: Measure | None
    #: At the nearest fork: which branch this is, and of how many.
    branch: tuple[int, int] | None
    pairing: Pairing | None


class Session:
    def __init__(self, workspace: Workspace) -> None:
        """Take up the last session, or begin with an n-gram of the starter corpus."""
        self.workspace, self._file = workspace, workspace.home.sessions / "session.json"
        #: Sentences for the user, to be taken by whoever shows them.
        self.remarks: list[str] = []
        #: Whatever the screen wants kept, such as its pace.
        self.preferences: dict[str, Any] = {}
        self.sampler, self._rng = PLEASANT, np.random.default_rng()
        self._versus: tuple[Follower, Follower] | None = None
        self._saved: dict[str, Any] = {}
        self._save_failed = False
        with suppress(files.Damaged, UserError, OSError, KeyError, TypeError):
            self._saved = files.read_json(self._file)
            self.sampler, self.preferences = (
                Sampler(**self._saved["sampler"]),
                dict(self._saved["preferences"]),
            )
        self.model = self._first_model()
        self._explore(None)

    def use(self, name: str) -> None:
        """Switch model. The text stays if the vocabulary is the same, and otherwise the prompt."""
        before, self.model = self.model, self.workspace.load(name)
        try:
            self.model.corpus  # noqa: B018 - a damaged corpus is found now, not in the middle of a step
        except EXPECTED:
            self.model = before
            raise
        if self.model.codec.fingerprint == before.codec.fingerprint:
            self.explorer.use(self.model.language_model, self.model.copies)
        else:
            self.save()
            self._explore(self.tree.prompt)
        if self._versus:
            self._versus = Follower(name, self.model.language_model), self._versus[1]

    def refresh(self, improved: list[str]) -> None:
        """Take up the newer checkpoint of any of these models that is in use."""
        if self.model.name in improved:
            self.use(self.model.name)
        if self._versus and self._versus[1].name in improved:
            self.set_rival(self._versus[1].name)

    def set_rival(self, name: str | None) -> None:
        rival = Follower(name, self.workspace.load(name).language_model) if name else None
        self._versus = (Follower(self.model.name, self.model.language_model), rival) if rival else None

    def set_prompt(self, text: str) -> None:
        encoded = self.model.codec.encode_prompt(text)
        self.tree.cursor = 0
        self.explorer.type(encoded)
        self.tree.cut()
        self.tree.set_prompt(text)
        self.remarks += encoded.remarks()

    def type(self, text: str) -> None:
        """Put the user's own words at the cursor."""
        codec = self.model.codec
        ends_in_word = codec.tokens_per_word == 1 and re.search(r"\S$", self.tree.here.piece)
        encoded = codec.encode_prompt(" " + text if ends_in_word and text[:1].isalnum() else text)
        self.explorer.type(encoded)
        self.remarks += encoded.remarks()

    def step(self) -> None:
        self.explorer.sample(self.sampler, self._rng)

    def choose(self, change: int) -> None:
        self.explorer.select(self.explorer.selected + change)

    def take(self) -> None:
        """Take the selected candidate."""
        candidate = self.explorer.outlook(self.sampler).chosen
        if candidate.id in self.explorer.banned:
            self.remarks.append(
                f"{label(candidate.token)} is never generated here. Type a word of your own instead."
            )
        else:
            self.explorer.take(candidate.id)

    def take_all(self, tokens: tuple[int, ...]) -> None:
        for token in tokens:
            self.tree.add(token)
        self.tree.cut()

    def take_back(self) -> None:
        self.move(-1)
        self.tree.cut()

    def move(self, change: int) -> None:
        self.tree.cursor = min(max(self.tree.cursor + change, 0), len(self.tree.path))

    def rewind(self) -> None:
        """Make ready to regenerate: from the cursor, or at the text's end from the last typed token."""
        if self.tree.cursor == len(self.tree.path):
            while self.tree.cursor and not self.tree.here.typed:
                self.tree.cursor -= 1
        self.tree.cut()

    def switch_branch(self, change: int) -> None:
        if not (fork := self.tree.fork()):
            self.remarks.append("There is no fork here yet. Go back and choose differently to make one.")
            return
        depth, node = fork
        index = node.children.index(self.tree.path[depth]) + change
        self.tree.visit(node.children[index % len(node.children)].key)
        self.tree.cursor = depth

    def clear(self) -> None:
        """Forget every branch, and keep the prompt."""
        prompt = self.tree.prompt or ""
        self.tree.clear()
        self.explorer = Explorer(self.model.language_model, self.model.copies, self.tree)
        self.set_prompt(prompt)

    def why(self) -> Why:
        return why(self.explorer, self.explorer.outlook(self.sampler).chosen, self.model.copies)

    def beam(self, width: int, progress: Progress) -> BeamTrace:
        return trace_beam(
            self.model.language_model, self.explorer.context(), self.tree.here.pen, width, progress
        )

    def text(self) -> str:
        return "".join(node.piece for node in self.tree.path)

    def write(self, path: Path, progress: Progress = silent) -> None:
        """Save the text in a new file; in a .json one, with each token's figures."""
        files.check_unused(path.expanduser())
        content = self.text() + "\n"
        if path.suffix.lower() == ".json":
            tokens, copied = [], self.explorer.copied()
            for position, node in enumerate(self.tree.path):
                progress(position / len(self.tree.path), "measuring each token")
                figures = asdict(self.explorer.measured(position))
                tokens.append({
                    "token": node.spelling or self.model.codec.tokens[node.token],
                    "text": node.piece,
                    "typed": node.typed,
                    "unknown": node.spelling is not None,
                    "copied": copied[position],
                    **{key: value if math.isfinite(value) else None for key, value in figures.items()},
                })  # fmt: skip
            about = {"model": self.model.name, "sampler": asdict(self.sampler), "prompt": self.tree.prompt}
            content = json.dumps({**about, "text": self.text(), "tokens": tokens}, indent=1) + "\n"
        files.write_new(path.expanduser(), content)

    def view(self) -> View:
        tree, branch = self.tree, None
        outlook = self.explorer.outlook(self.sampler)
        last = self.explorer.measured(tree.cursor - 1) if tree.cursor else None
        if fork := tree.fork():
            branch = fork[1].children.index(tree.path[fork[0]]) + 1, len(fork[1].children)
        pairing = pair(*self._versus, tree.path, tree.cursor) if self._versus else None
        return View(
            self.model.name, len(tree.path), self.explorer.changes(), tree.cursor, tree.prompt or "",
            outlook, last, branch, pairing,
        )  # fmt: skip

    def save(self) -> None:
        """Write whatever has changed. The session goes on even if it cannot."""
        state = {
            "model": self.model.name,
            "sampler": asdict(self.sampler),
            "preferences": dict(self.preferences),
        }
        try:
            self.tree.save()
            if state != self._saved:
                files.write_json(
                    files.make_private(self._file.parent) / self._file.name, state, durable=False
                )
            self._saved, self._save_failed = state, False
        except OSError as error:
            if not self._save_failed:
                self.remarks.append(f"This session cannot be saved. {describe(error)}")
            self._save_failed = True

    def _explore(self, prompt: str | None) -> None:
        """Open the tree of the model's vocabulary, and bring the prompt along if it is new there."""
        codec = self.model.codec
        self.tree = Tree(codec, Journal(self._file.with_name(f"{codec.fingerprint}.jsonl")))
        self.explorer = Explorer(self.model.language_model, self.model.copies, self.tree)
        if prompt and prompt not in (STARTER_PROMPT, self.tree.prompt):
            self.set_prompt(prompt)
        elif self.tree.prompt is None:
            opening = codec.encode_prompt(STARTER_PROMPT)
            self.set_prompt(STARTER_PROMPT if opening.known.all() else "")

    def _first_model(self) -> Model:
        """The last model used, or else the newest that loads, or else a new starter."""
        last = self._saved.get("model")
        listings = sorted(self.workspace.models(), key=lambda listing: listing.name == last)[::-1]
        for listing in listings:
            if listing.name == last or (listing.usable and listing.kind == "ngram" and last):
                try:
                    model = self.workspace.load(listing.name)
                    model.corpus  # noqa: B018 - see `use`
                except EXPECTED as error:
                    self.remarks.append(describe(error))
                else:
                    return model
        return self._starter()

    def _starter(self) -> Model:
        corpus, name = self.workspace.read(STARTER), f"{STARTER}-kn"
        for _ in range(2):  # another app may be making it at this very moment
            try:
                if name not in self.workspace.home.names():
                    return self.workspace.train(corpus, name=name)
                self.workspace.wait(name)
                return self.workspace.load(name)
            except EXPECTED as error:
                problem = describe(error)
        self.remarks.append(f"The starter model is not saved. {problem}")
        return Model.unsaved(name, corpus, self.workspace.home.downloads)
