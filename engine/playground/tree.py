"""The tree of explored continuations, saved as it grows.

The file only ever gains lines, so saving the 20,000th token costs what the first did. A node's key
is a hash of the tokens that lead to it, so two apps that add to one file build one tree. If one of them
deletes the file, the other writes its own text into the new one.
"""

import uuid
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from engine.base.formatting import clamp
from engine.corpus import fingerprints
from engine.corpus.codec import Codec, PartialWord
from engine.corpus.languages import is_unspaced
from engine.store.files import make_private
from engine.store.journal import Journal

_FORK_REACH = 1000  # tokens; a fork further back is off the screen


@dataclass(eq=False, slots=True)
class Node:
    key: str = ""
    parent: "Node | None" = field(default=None, repr=False)
    token: int = -1
    #: How the user spelled it, if it is a word that the model does not know.
    spelling: str | None = None
    typed: bool = False
    #: The user's own text for it, if the token writes another.
    as_typed: str | None = None
    #: The beginning of a word that the user typed after it. The next token finishes that word.
    partial: PartialWord | None = None
    #: The text that the token adds, and the codec's state after it.
    piece: str = ""
    join_state: Any = None
    children: "list[Node]" = field(default_factory=list, repr=False)
    #: The child that was visited last.
    latest: "Node | None" = field(default=None, repr=False)

    @property
    def is_unknown(self) -> bool:
        return self.spelling is not None


def text_of(nodes: Sequence[Node]) -> str:
    return "".join(node.piece for node in nodes)


class _PathTokens(Sequence[int]):
    """The first tokens of a path. It copies nothing, so the 20,000th token costs what the first did."""

    def __init__(self, path: list[Node], length: int) -> None:
        self._path, self._positions = path, range(length)

    def __len__(self) -> int:
        return len(self._positions)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self._path[position].token for position in self._positions[index]]
        return self._path[self._positions[index]].token


@dataclass(frozen=True)
class Branch:
    """A run of tokens from one fork to the next."""

    key: str
    #: How many branches lead to it.
    depth: int
    text: str
    tokens: int
    current: bool
    #: If it is only a token that could follow the node at `key`, that token.
    untried: int | None = None


class Tree:
    """`path` is the text on screen, and `cursor` is how many of its tokens are the context."""

    root: Node
    path: list[Node]
    cursor: int
    prompt: str | None
    #: The first position that has changed since a reader last set this to the path's length.
    changed_from: int
    #: Whether the cursor, at the path's end, was moved to before the beginning of a word there.
    _is_before_unfinished: bool
    _nodes: dict[str, Node]
    _unsaved: list[list[Any]]
    _saved_place: list[Any]
    #: The nodes that the file has lacked since another app deleted it.
    _deleted: set[Node]

    def __init__(self, codec: Codec, journal: Journal) -> None:
        self._codec, self._journal = codec, journal
        self._reset()
        self._first_line = self._read_first_line()
        self._replay()

    @property
    def here(self) -> Node:
        return self.node_at(self.cursor)

    def node_at(self, depth: int) -> Node:
        """The node that the first `depth` tokens of the path lead to."""
        return self.path[depth - 1] if depth else self.root

    @property
    def unfinished(self) -> str:
        """The beginning of a word that stands after the path's last token, if there is one."""
        partial = self.node_at(len(self.path)).partial
        return partial.typed if partial else ""

    @property
    def shown_length(self) -> int:
        """The beginning of a word is shown as a token is, and the cursor can stand on either side of it."""
        return len(self.path) + bool(self.unfinished)

    @property
    def shown_cursor(self) -> int:
        is_at_end = self.cursor == len(self.path) and not self._is_before_unfinished
        return self.shown_length if is_at_end else self.cursor

    def move(self, change: int) -> None:
        shown = clamp(self.shown_cursor + change, 0, self.shown_length)
        self.cursor = min(shown, len(self.path))
        self._is_before_unfinished = shown == len(self.path) < self.shown_length

    def text(self) -> str:
        return text_of(self.path) + self.unfinished

    def text_before_cursor(self, tokens: int) -> str:
        """Of at most so many tokens."""
        return text_of(self.path[max(self.cursor - tokens, 0) : self.cursor])

    def before_cursor(self) -> Sequence[int]:
        """The context's tokens, valid until the path changes."""
        return _PathTokens(self.path, self.cursor)

    def add(
        self, token: int, spelling: str | None = None, *, typed: bool = False, as_typed: str | None = None
    ) -> Node:
        """Put a token at the cursor. If it differs from what stood there, that becomes a branch.

        `as_typed` is the text to show for it, where the user's own may differ from what it writes.
        """
        parent = self.here
        if parent.partial and token in parent.partial.endings:
            as_typed = parent.partial.typed + parent.partial.endings[token]
        if as_typed is not None and as_typed == self._codec.write(parent.join_state, token, spelling)[0]:
            as_typed = None
        children_before = len(parent.children)
        node = parent.latest = self._child(parent, token, spelling, as_typed)
        is_new = len(parent.children) > children_before
        if is_new or (typed and not node.typed):
            node.typed |= typed
            self._unsaved.append(_token_record(parent, node))
            self.changed_from = min(self.changed_from, self.cursor)
        is_on_path = self.cursor < len(self.path) and self.path[self.cursor] is node
        if not is_on_path:
            self.cut()
            self.path.append(node)
        self.cursor += 1
        return node

    def set_partial(self, partial: PartialWord | None) -> None:
        """Have the token at the cursor finish this word, or be free again."""
        if partial != self.here.partial:
            self.here.partial = partial
            self._unsaved.append(_partial_record(self.here))

    def space_before(self, text: str) -> str:
        """What belongs between the text so far and some typed words, unless the user has typed it.

        The beginning of a word is a part of that, since it is no token yet. The words may finish it.
        """
        codec, here = self._codec, self.here
        if here.partial and self.cursor == len(self.path):
            finishes_it = codec.encode_prompt(here.partial.letters + text).known[0]
            return here.partial.typed + ("" if finishes_it or text[:1].isspace() else " ")
        if text[:1].isspace() or not here.piece[-1:].strip():
            return ""
        if codec.lossless:
            is_run_together = codec.segmentation.tokens == "char" or is_unspaced(here.piece[-1])
            return " " if text[:1].isalnum() and not is_run_together else ""
        alone = codec.encode_prompt(text)
        if not len(alone.ids):
            return ""
        piece, _ = codec.write(here.join_state, int(alone.ids[0]), alone.spellings.get(0))
        return piece.removesuffix(piece.lstrip())

    def cut(self) -> None:
        """End the path at the cursor. What followed stays in the tree."""
        del self.path[self.cursor :]
        self._is_before_unfinished = False
        self.changed_from = min(self.changed_from, self.cursor)

    def set_prompt(self, text: str) -> None:
        self.prompt = text
        self._unsaved.append(["prompt", text])

    def path_to(self, key: str) -> list[Node]:
        path, node = [], self._nodes[key]
        while node.parent:
            path.append(node)
            node = node.parent
        return path[::-1]

    def visit(self, key: str, *, onward: bool = True) -> None:
        """Make the path run through a node, and on from it the way that was last taken."""
        path, node = self.path_to(key), self.root
        for child in path:
            node.latest = child
            node = child
        while onward and node.latest:
            node = node.latest
            path.append(node)
        self.changed_from = min(self.changed_from, shared_length(path, self.path))
        self.path, self.cursor = path, len(path)

    def fork(self) -> tuple[int, Node] | None:
        """The nearest node at or before the cursor that has several children, and its depth."""
        last = min(self.cursor, len(self.path) - 1)
        for depth in range(last, max(last - _FORK_REACH, -1), -1):
            node = self.node_at(depth)
            if len(node.children) > 1:
                return depth, node
        return None

    def branches(self) -> Iterator[Branch]:
        """The whole tree, in the order of an outline."""
        on_path = set(self.path)
        pending = [(child, 0) for child in reversed(self.root.children)]
        while pending:
            node, depth = pending.pop()
            run = [node]
            while len(run[-1].children) == 1:
                run.append(run[-1].children[0])
            yield Branch(run[-1].key, depth, text_of(run), len(run), node in on_path)
            pending += [(child, depth + 1) for child in reversed(run[-1].children)]

    def save(self) -> None:
        """Write what has changed. If that fails, the next call tries it again."""
        place = ["place", self.path[-1].key if self.path else "", self.cursor]
        if self._unsaved or place != self._saved_place:
            make_private(self._journal.path.parent)
            self._restore_deleted()
            self._journal.append([*self._unsaved, place])
            self._first_line = self._read_first_line()
            self._unsaved, self._saved_place = [], place

    def clear(self) -> None:
        self._journal.path.unlink(missing_ok=True)
        self._reset()
        self._first_line = b""
        self._unsaved.append(["cleared", uuid.uuid4().hex])  # so that the new file begins as no other did

    def _read_first_line(self) -> bytes:
        """It tells the file from one that has taken its place."""
        with suppress(FileNotFoundError), self._journal.path.open("rb") as file:
            return file.readline()
        return b""

    def _restore_deleted(self) -> None:
        """Have the path written again if the file has lost it, as no later line can be read without it."""
        if self._first_line and self._first_line != self._read_first_line():
            self._deleted = set(self._nodes.values())
            if self.prompt is not None:
                self.set_prompt(self.prompt)
        if not self._deleted:
            return
        records = []
        for node in [self.root, *self.path]:
            if node in self._deleted:
                records += [_token_record(node.parent, node)] if node.parent else []
                records += [_partial_record(node)] if node.partial else []
        self._unsaved[:0] = records
        self._deleted -= {self.root, *self.path}

    def _reset(self) -> None:
        self.root = Node()
        self.path = []
        self.prompt = None
        self.cursor = self.changed_from = 0
        self._nodes = {self.root.key: self.root}
        self._unsaved = []
        self._saved_place = []
        self._deleted = set()
        self._is_before_unfinished = False

    def _child(self, parent: Node, token: int, spelling: str | None, as_typed: str | None = None) -> Node:
        key = fingerprints.of_node(parent.key, token, spelling, as_typed)
        if key not in self._nodes:
            piece, join_state = self._codec.write(parent.join_state, token, spelling)
            if as_typed is not None:
                piece = as_typed
            self._nodes[key] = Node(
                key, parent, token, spelling, as_typed=as_typed, piece=piece, join_state=join_state
            )
            parent.children.append(self._nodes[key])
        return self._nodes[key]

    def _replay(self) -> None:
        tip, cursor = "", 0
        for record in self._journal.read_new():
            with suppress(LookupError):  # a line may depend on one that a kill cut short
                match record:
                    case ["token", str(key), int(token), spelling, bool(typed), *as_typed]:
                        parent = self._nodes[key]
                        parent.latest = self._child(parent, token, spelling, *as_typed[:1])
                        parent.latest.typed |= typed
                    case ["partial", str(key), str(letters)]:
                        self._nodes[key].partial = self._codec.partial_word(letters) if letters else None
                    case ["prompt", str(text)]:
                        self.prompt = text
                    case ["place", str(key), int(position)] if key in self._nodes:
                        tip, cursor = key, position
        self.visit(tip, onward=False)
        self.cursor = min(cursor, len(self.path))
        self._saved_place = ["place", tip, self.cursor]


def _token_record(parent: Node, node: Node) -> list[Any]:
    record = ["token", parent.key, node.token, node.spelling, node.typed]
    return record if node.as_typed is None else [*record, node.as_typed]


def _partial_record(node: Node) -> list[Any]:
    return ["partial", node.key, node.partial.typed if node.partial else ""]


def shared_length(first: Sequence[object], second: Sequence[object]) -> int:
    """How many items two sequences have in common at their start."""
    for index, (ours, theirs) in enumerate(zip(first, second, strict=False)):
        if ours != theirs:
            return index
    return min(len(first), len(second))
