"""What a training run reports, and what its reports add up to."""

import math
from dataclasses import asdict, dataclass, field, replace
from typing import Annotated, Any, Literal

from msgspec import Meta

from engine.records import Amount, Count, Share, checked

#: Nats a token. It is infinite where an unsmoothed model finds a text impossible.
Loss = Annotated[float, Meta(ge=-1)]
Perplexity = Annotated[float, Meta(gt=0)]

_LARGEST_LOSS = 700  # a float overflows at about exp(709)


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
    share: Share
    stage: str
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
    #: How much of the validation text was scored.
    valid_share: Share = 1.0


@dataclass(frozen=True)
class Noted:
    text: str


@dataclass(frozen=True)
class Ended:
    status: Literal["done", "paused", "failed"]
    reason: str = ""
    seconds: Amount | None = None
    valid_perplexity: Perplexity | None = None
    valid_tokens: Count = 0
    valid_share: Share = 1.0
    #: The address of the text that the figure is from, if that is not the corpus's validation text.
    valid_source: str | None = None


Event = Launched | Planned | Working | Checkpoint | Noted | Ended
_KINDS = {kind.__name__.lower(): kind for kind in Event.__args__}


def to_record(event: Event) -> dict[str, Any]:
    """The event as strict JSON, which has no infinity: that is spelled out as text."""
    values = {k: "inf" if v == math.inf else v for k, v in asdict(event).items()}
    return {"event": type(event).__name__.lower(), **values}


def from_record(record: Any) -> Event | None:
    """The event in a line of the log, if the line holds one."""
    try:
        figures = ("valid_loss", "valid_perplexity")
        values = {k: math.inf if k in figures and v == "inf" else v for k, v in record.items()}
        event: Event = checked(values, _KINDS[values["event"]])
    except (AttributeError, KeyError, TypeError, ValueError):
        return None
    return event


def perplexity_of(loss: float) -> float:
    return math.exp(loss) if loss < _LARGEST_LOSS else math.inf


@dataclass(frozen=True)
class Run:
    """All that a log says so far."""

    sizes: dict[str, Any] = field(default_factory=dict)
    working: Working = Working(0, "starting")
    curve: tuple[Checkpoint, ...] = ()
    notes: tuple[str, ...] = ()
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
                return replace(self, ended=None, working=Working(self.working.share, "starting"))
            case Planned():
                return replace(self, sizes=event.sizes)
            case Working():
                return replace(self, working=event)
            case Checkpoint():
                # A run that was killed takes some steps again when it is resumed.
                earlier = (point for point in self.curve if point.step < event.step)
                run = replace(self, curve=(*earlier, event))
                return replace(run, version=self.version + 1, measured=None) if event.best else run
            case Noted():
                return replace(self, notes=tuple(dict.fromkeys((*self.notes, event.text))))
            case Ended(status="done"):
                return replace(self, ended=event, measured=event, finished=self.finished + 1)
            case Ended():
                return replace(self, ended=event)

    @property
    def valid_perplexity(self) -> float | None:
        """Of the weights that are kept."""
        if self.measured:
            return self.measured.valid_perplexity
        kept = self._kept
        return perplexity_of(kept.valid_loss) if kept and kept.valid_loss is not None else None

    @property
    def valid_share(self) -> float:
        """How much of the validation text that figure is from."""
        source = self.measured or self._kept
        return source.valid_share if source else 1.0

    @property
    def _kept(self) -> Checkpoint | None:
        return next((point for point in reversed(self.curve) if point.best), None)
