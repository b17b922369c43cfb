"""What the model predicts where the explored texts fork, and the tokens that were never tried there."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine.decoding.ranking import best_first
from engine.decoding.rules import History, Rules
from engine.playground.explorer import Explorer
from engine.playground.tree import Branch

_FANS = 3  # so many branches, the last of the present text, are followed by untried tokens
_MOST_UNTRIED = 24
_UNTRIED_BESIDE_OTHERS = 3  # more would swamp the explored branches of a fork


@dataclass(frozen=True)
class Fork:
    """The prediction at the end of a branch."""

    #: Of the first token of each explored branch that follows, and then of each untried token.
    probabilities: tuple[float, ...]
    #: The most probable tokens that begin no branch, each with the text that it would add.
    untried: tuple[tuple[int, str], ...]


@dataclass(frozen=True)
class Explored:
    branches: tuple[Branch, ...]
    #: By the key of the branch that leads to each. The other forks are measured when they come into view.
    fans: dict[str, Fork]

    def with_untried(self, count: int) -> Iterator[Branch]:
        """The outline, with up to so many untried tokens after the explored branches of each fan."""
        waiting: list[Branch] = []  # the last is the next to come
        for branch in self.branches:
            while waiting and waiting[-1].depth > branch.depth:
                yield waiting.pop()
            yield branch
            if fan := self.fans.get(branch.key):
                is_fork = len(fan.probabilities) > len(fan.untried)
                most = min(count, _UNTRIED_BESIDE_OTHERS) if is_fork else count
                for token, text in reversed(fan.untried[:most]):
                    waiting.append(Branch(branch.key, branch.depth + 1, text, 1, False, untried=token))
        yield from reversed(waiting)


def explored(explorer: Explorer) -> Explored:
    branches = tuple(explorer.tree.branches())
    present = [branch.key for branch in branches if branch.current]
    return Explored(branches, {key: measure_fork(explorer, key) for key in present[-_FANS:]})


def measure_fork(explorer: Explorer, key: str) -> Fork:
    model, tree, codec = explorer.model, explorer.tree, explorer.model.codec
    path = tree.path_to(key)
    node, context = path[-1] if path else tree.root, [each.token for each in path]
    state = explorer.state(len(path)) if path == tree.path[: len(path)] else model.read(context)
    log_probs = model.log_probs([state])[0]
    probs = np.nan_to_num(np.exp(log_probs))

    tried = [child.token for child in node.children]
    open_probs = probs * Rules(codec, partial=node.partial).allowed(log_probs, History(context))
    open_probs[tried] = 0
    untried = [token for token in best_first(open_probs, _MOST_UNTRIED).tolist() if open_probs[token]]
    pieces = ["" if token == codec.end else codec.write(node.join_state, token)[0] for token in untried]
    return Fork(tuple(probs[tried + untried].tolist()), tuple(zip(untried, pieces, strict=True)))


def go_to(explorer: Explorer, branch: Branch) -> None:
    """An untried token is taken, and so begins a branch."""
    explorer.tree.visit(branch.key, onward=branch.untried is None)
    if branch.untried is not None:
        explorer.take(branch.untried)
