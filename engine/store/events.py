"""What a training run reports, and what its reports add up to."""

import math
from dataclasses import asdict, dataclass, field, replace
from typing import Any


@dataclass(frozen=True)
class Launched:
    """A worker has been handed the folder."""

    pid: int


@dataclass(frozen=True)
class Planned:
    """The sizes that the run settled on."""

    sizes: dict[str, Any]


@dataclass(frozen=True)
class Working:
    share: float
    stage: str
    seconds_left: float | None = None
    tokens_per_second: float | None = None


@dataclass(frozen=True)
class Checkpoint:
    """Losses are in nats a token. `best` says that the model's weights were replaced."""

    step: int
    train_loss: float | None
    valid_loss: float | None
    best: bool
    sample: str


@dataclass(frozen=True)
class Noted:
    text: str


@dataclass(frozen=True)
class Ended:
    status: str  # done, paused or failed
    reason: str = ""
    seconds: float | None = None
    valid_perplexity: float | None = None
    valid_tokens: int = 0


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
        values = {k: float(v) if k in figures and v else v for k, v in record.items()}
        event: Event = _KINDS[values.pop("event")](**values)
    except (AttributeError, KeyError, TypeError, ValueError):
        return None
    return event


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
                return replace(self, curve=(*earlier, event), version=self.version + event.best)
            case Noted():
                return replace(self, notes=tuple(dict.fromkeys((*self.notes, event.text))))
            case Ended():
                return replace(self, ended=event)

    @property
    def valid_perplexity(self) -> float | None:
        if self.ended and self.ended.valid_perplexity is not None:
            return self.ended.valid_perplexity
        losses = [point.valid_loss for point in self.curve if point.valid_loss is not None]
        return math.exp(min(losses)) if losses else None
