"""What a training run reports, and what its reports add up to."""

import math
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Literal

from msgspec import Meta

from engine.base.arrays import exp_or_infinity
from engine.base.hints import Hint
from engine.base.messages import Message, _, in_english
from engine.base.notes import Note
from engine.base.records import Amount, Count, Share, checked, to_json

#: Nats a token. It is infinite where an unsmoothed model finds a text impossible.
Loss = Annotated[float, Meta(ge=-1)]
Perplexity = Annotated[float, Meta(gt=0)]

#: A step, and the gradient's norm there.
Peak = tuple[Count, Annotated[float, Meta(ge=0)]]

Status = Literal["training", "paused", "interrupted", "failed", "done"]


@dataclass(frozen=True)
class Launched:
    """A worker has been handed the folder."""

    pid: int


@dataclass(frozen=True)
class Planned:
    """The sizes that the run settled on."""

    sizes: dict[str, int | float | str]


@dataclass(frozen=True)
class Working:
    """How far the run has come, and what it is doing."""

    share: Share
    stage: Message
    seconds_left: Amount | None = None
    tokens_per_second: Amount | None = None


@dataclass(frozen=True)
class Checkpoint:
    """`best` says that the model's weights were replaced."""

    step: Count
    train_loss: Loss | None
    valid_loss: Loss | None
    best: bool
    sample: str
    #: How much of the validation set was scored.
    valid_share: Share = 1.0
    #: How much of the training text. None in formats 1 and 2, whose `train_loss` is the mean of the steps'
    #: own losses, with dropout on, and so does not compare with `valid_loss`.
    train_share: Share | None = None
    #: How far the run had come. Formats 1 and 2 have none of these.
    epoch: Amount | None = None
    seconds: Amount | None = None
    #: Before clipping, over the steps since the last checkpoint: the mean, and the largest of each few steps.
    gradient_norm: Annotated[float, Meta(ge=0)] | None = None
    gradient_peaks: tuple[Peak, ...] = ()


@dataclass(frozen=True)
class Noted:
    """A note. Like every message in the log, it has its English words, its template and its arguments."""

    text: Message
    hint: Hint | None = None

    @classmethod
    def of(cls, note: Note) -> "Noted":
        return cls(note.text, note.hint)


@dataclass(frozen=True)
class Ended:
    """The last event of a worker. A run that is resumed has one for each worker."""

    status: Literal["done", "paused", "failed"]
    reason: Message = field(default_factory=Message)
    seconds: Amount | None = None
    valid_perplexity: Perplexity | None = None
    valid_tokens: Count = 0
    valid_share: Share = 1.0
    #: The address of the text that the perplexity is from, if that is not the corpus's validation set.
    valid_source: str | None = None
    #: For a failure, or for a finished model that does no better than a uniform guess.
    hint: Hint | None = None

    @classmethod
    def in_failure(cls, problem: Note) -> "Ended":
        return cls("failed", problem.text, hint=problem.hint)


Event = Launched | Planned | Working | Checkpoint | Noted | Ended
#: Each event under its name in the log.
_EVENTS: dict[str, type[Event]] = {
    "launched": Launched,
    "planned": Planned,
    "working": Working,
    "checkpoint": Checkpoint,
    "noted": Noted,
    "ended": Ended,
}
_NAMES = {event: name for name, event in _EVENTS.items()}
# Strict JSON has no infinity, so it is spelled out as text.
_MAY_BE_INFINITE = ("train_loss", "valid_loss", "valid_perplexity")
_INFINITY = "inf"
_HINT_KEY = "remedy"  # as format 2 named it


def to_record(event: Event) -> dict[str, Any]:
    record = {"event": _NAMES[type(event)], **to_json(event)}
    if "hint" in record:
        record[_HINT_KEY] = record.pop("hint")
    for key in _MAY_BE_INFINITE:
        if record.get(key) == math.inf:
            record[key] = _INFINITY
    return record


def from_record(record: Any) -> Event | None:
    """The event in a line of the log, if the line holds one."""
    if not isinstance(record, dict):
        return None
    infinite = {key: math.inf for key in _MAY_BE_INFINITE if record.get(key) == _INFINITY}
    values = record | infinite
    values["hint"] = None
    with suppress(ValueError):  # a later version may have hints that this one lacks
        values["hint"] = checked(values.get(_HINT_KEY), Hint)
    try:
        event: Event = checked(values, _EVENTS[record["event"]])
    except (KeyError, TypeError, ValueError, RecursionError):
        return None
    return event


@dataclass(frozen=True)
class Run:
    """All that a log says so far."""

    sizes: dict[str, Any] = field(default_factory=dict)
    working: Working = field(default_factory=lambda: Working(0, _("starting")))
    curve: tuple[Checkpoint, ...] = ()
    notes: tuple[Note, ...] = ()
    ended: Ended | None = None
    #: Grows whenever the weights are replaced.
    version: int = 0
    #: How many budgets have been spent to their end.
    finished: int = 0
    #: The ending that last measured the weights, unless they have been replaced since.
    measured: Ended | None = None

    def after(self, event: Event) -> "Run":
        match event:
            case Launched():
                return replace(self, ended=None, working=Working(self.working.share, _("starting")))
            case Planned():
                return replace(self, sizes=event.sizes)
            case Working():
                return replace(self, working=event)
            case Checkpoint():
                # A run that was killed takes some steps again when it is resumed.
                earlier = (point for point in self.curve if point.step < event.step)
                run = replace(self, curve=(*earlier, event))
                if event.best:
                    return replace(run, version=self.version + 1, measured=None)
                return run
            case Noted():
                # Each worker logs its notes again. Formats 1 and 2 stored only their English.
                logged = [(in_english(note.text), note.hint) for note in self.notes]
                if (in_english(event.text), event.hint) in logged:
                    return self
                return replace(self, notes=(*self.notes, Note(event.text, event.hint)))
            case Ended(status="done"):
                return replace(self, ended=event, measured=event, finished=self.finished + 1)
            case Ended():
                return replace(self, ended=event)

    @property
    def seconds(self) -> float | None:
        """How long training took, once it has ended."""
        return self.ended.seconds if self.ended else None

    @property
    def valid_perplexity(self) -> float | None:
        """Of the weights that are kept."""
        if self.measured:
            return self.measured.valid_perplexity
        best = self.best
        if best is None or best.valid_loss is None:
            return None
        return exp_or_infinity(best.valid_loss)

    @property
    def valid_share(self) -> float:
        """How much of the validation set that perplexity is from."""
        source = self.measured or self.best
        return source.valid_share if source else 1.0

    @property
    def best(self) -> Checkpoint | None:
        """The checkpoint whose weights are the model's."""
        return next((point for point in reversed(self.curve) if point.best), None)

    def up_to(self, step: int) -> "Run":
        """As if the run had ended with this checkpoint, and kept its weights."""
        *earlier, last = (point for point in self.curve if point.step <= step)
        ending = Ended("done", seconds=last.seconds)
        return Run(
            self.sizes,
            curve=(*earlier, replace(last, best=True)),
            ended=ending,
            version=1,
            finished=self.finished,
        )
