"""A beam search recorded as the tree that it grows, with greedy decoding's path in the same tree."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from engine.base.messages import _
from engine.base.progress import Progress, portion, silent
from engine.corpus.codec import Codec, PartialWord
from engine.corpus.tokenisers.spacing import without_gaps
from engine.decoding.beam import BeamStep, Hypothesis, beam_steps, by_score
from engine.decoding.generation import Prompt
from engine.decoding.rules import DeadEndError, Rules
from engine.decoding.sampler import LogitsProcessors
from engine.decoding.settings import Sampler
from engine.models.protocol import LanguageModel

_WORDS, _MAX_TOKENS = 24, 60
RUNNERS_UP = 3  # the pruned hypotheses that are recorded at each step


class Fate(Enum):
    """What the search did with a hypothesis, at the step that made it."""

    LIVE = auto()
    FINISHED = auto()
    PRUNED = auto()
    #: Greedy decoding's, after the beam has pruned its beginning.
    UNEXPLORED = auto()


@dataclass(frozen=True, eq=False)
class BeamNode:
    """A hypothesis, as its parent and one more token."""

    parent: "BeamNode | None" = field(repr=False)
    #: The rank of each node on the way here within its step, from 0. They sort a tree into an outline.
    ranks: tuple[int, ...]
    #: The token's name, and the text that it adds.
    token: str
    piece: str
    #: Under the model, before any penalty: the token's, and the whole path's.
    log_prob: float
    path_log_prob: float
    fate: Fate
    is_greedy: bool
    #: Whether it has an end token, or is as long as the search allows.
    is_complete: bool
    #: Whether the next step kept any extension of it.
    has_heir: bool

    @property
    def step(self) -> int:
        return len(self.ranks)

    @property
    def path(self) -> "list[BeamNode]":
        """From the first step to this node."""
        nodes = [self]
        while parent := nodes[-1].parent:
            nodes.append(parent)
        return nodes[::-1]


@dataclass(frozen=True)
class TracedStep:
    #: Best first: the beam, the runners-up, and greedy's hypothesis if it is neither.
    nodes: tuple[BeamNode, ...]
    #: The best hypothesis so far, live or finished, and the best that has finished.
    best: BeamNode
    best_finished: BeamNode | None
    #: As far as greedy decoding has come. It may have ended at an earlier step.
    greedy: BeamNode

    @property
    def is_settled(self) -> bool:
        """A total can only fall, so no live hypothesis can overtake a finished one that leads."""
        return self.best is self.best_finished


@dataclass(frozen=True)
class HypothesisView:
    """The result of a search."""

    tokens: tuple[int, ...]
    text: str
    total: float
    node: BeamNode


@dataclass(frozen=True, eq=False)
class BeamTrace:
    width: int
    #: Whether a penalty changes the totals, so that the best need not be the most probable.
    is_penalised: bool
    steps: tuple[TracedStep, ...]
    greedy: HypothesisView
    #: The best by log-probability, and the best by log-probability per token.
    by_total: HypothesisView
    per_token: HypothesisView

    def last_step(self, result: HypothesisView) -> int:
        """Plain beam search stops once it is settled. Another result may be longer than that."""
        settled = (number for number, step in enumerate(self.steps, 1) if step.is_settled)
        return max(next(settled, len(self.steps)), result.node.step)


def trace_beam(
    model: LanguageModel,
    context: Sequence[int],
    join_state: Any,
    width: int,
    sampler: Sampler,
    progress: Progress = silent,
    partial: PartialWord | None = None,
) -> BeamTrace:
    """Of the sampler, only bans and penalties apply. `join_state` is the codec's, after the context."""
    codec = model.codec
    length = min(_WORDS * codec.tokens_per_word, _MAX_TOKENS)
    prompt = Prompt.read(model, context)
    processors = LogitsProcessors.of(sampler, Rules(codec, partial=partial))

    def search(width: int, progress: Progress) -> Iterator[BeamStep]:
        steps = beam_steps(model, [prompt], processors, width, length, runners_up=RUNNERS_UP)
        for done, [step] in enumerate(steps):
            if step.dead_end and done == 0:
                raise DeadEndError(_("The text reached a dead end."), step.dead_end, _("Take a token back."))
            if not step.dead_end:
                progress(done / length, _("searching"))
                yield step

    steps, greedy_steps = (
        list(search(width, portion(progress, 0, 2))),
        list(search(1, portion(progress, 1, 2))),
    )
    tree = _GrowingTree(codec, join_state, steps, greedy_steps)
    traced = tuple(tree.grow())

    def winner(steps: list[BeamStep], length_penalty: float) -> HypothesisView:
        """If no text finished, the one that was best when the search reached a dead end."""
        ended = by_score((hypothesis for step in steps for hypothesis in step.finished), length_penalty)
        best = (ended or steps[-1].live)[0]
        node = tree.nodes[best.tokens]
        text = "".join(each.piece for each in node.path).lstrip()
        return HypothesisView(
            best.tokens, text if ended else _("{text} [dead end]", text=text), best.total, node
        )

    return BeamTrace(
        width=width,
        is_penalised=sampler.repetition_penalty != 1,
        steps=traced,
        greedy=winner(greedy_steps, 0),
        by_total=winner(steps, 0),
        per_token=winner(steps, 1),
    )


class _GrowingTree:
    """Joins each step's hypotheses to their parents, which have the same tokens but the last."""

    def __init__(self, codec: Codec, join_state: Any, steps: list[BeamStep], greedy: list[BeamStep]) -> None:
        self._codec = codec
        # Greedy decoding may go on after all the beam has ended.
        self._steps = [*steps, *(BeamStep() for step in greedy[len(steps) :])]
        self._greedy = [(step.live or step.finished)[0] for step in greedy]
        self._with_heirs = {each.tokens[:-1] for step in steps for each in (*step.live, *step.finished)}
        self._complete = {each.tokens for step in (*steps, *greedy) for each in step.finished}
        self._join_states: dict[tuple[int, ...], Any] = {(): join_state}
        self.nodes: dict[tuple[int, ...], BeamNode] = {}

    def grow(self) -> Iterator[TracedStep]:
        finished: list[Hypothesis] = []
        leaders: list[Hypothesis] = []
        for index, step in enumerate(self._steps):
            greedy = self._greedy[min(index, len(self._greedy) - 1)]
            kept = by_score([*step.finished, *step.live], length_penalty=0)
            fates = dict.fromkeys((each.tokens for each in step.live), Fate.LIVE)
            fates |= dict.fromkeys((each.tokens for each in step.finished), Fate.FINISHED)
            nodes = [
                self._add(hypothesis, rank, fates.get(hypothesis.tokens, Fate.PRUNED), greedy)
                for rank, hypothesis in enumerate([*kept, *step.pruned])
            ]
            if greedy.tokens not in self.nodes:
                was_live = self.nodes[greedy.tokens[:-1]].fate is Fate.LIVE
                nodes.append(
                    self._add(greedy, len(nodes), Fate.PRUNED if was_live else Fate.UNEXPLORED, greedy)
                )

            finished = by_score([*finished, *step.finished], length_penalty=0)[:1]
            leaders = by_score([*finished, *step.live], length_penalty=0) or leaders
            best_finished = self.nodes[finished[0].tokens] if finished else None
            yield TracedStep(
                tuple(nodes), self.nodes[leaders[0].tokens], best_finished, self.nodes[greedy.tokens]
            )

    def _add(self, hypothesis: Hypothesis, rank: int, fate: Fate, greedy: Hypothesis) -> BeamNode:
        tokens, token = hypothesis.tokens, hypothesis.tokens[-1]
        parent, name = self.nodes.get(tokens[:-1]), self._codec.tokens[token]
        piece, self._join_states[tokens] = self._codec.write(self._join_states[tokens[:-1]], token)
        self.nodes[tokens] = BeamNode(
            parent,
            ranks=(*parent.ranks, rank) if parent else (rank,),
            token=name if self._codec.lossless else without_gaps(name).strip() or name,
            piece=" </s>" if token == self._codec.end else piece,
            log_prob=hypothesis.log_probs[-1],
            path_log_prob=sum(hypothesis.log_probs),
            fate=fate,
            is_greedy=tokens == greedy.tokens,
            is_complete=tokens in self._complete,
            has_heir=tokens in self._with_heirs,
        )
        return self.nodes[tokens]
