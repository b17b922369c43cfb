"""How a user's `forward` wants its ids, and how it lays out its logits. That is found by trying.

The rest of nextword gives ids of shape (batch, time) and a state, and gets back logits of shape
(batch, time, V) and a state. An `Adapter` stands between that and the user's own `Layout`. The right layout
is the one in which the shapes fit, no text of a batch changes another, and no token changes an earlier one.
"""

import inspect
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any, Literal, get_args

import torch
from torch import Tensor, nn

from engine.base.errors import Abandoned, UserError
from engine.base.messages import Message, _, sentences
from engine.models.neural.modules import mixes_texts, predict, sees_future, trial_ids
from engine.plugins.constructor import is_required
from engine.plugins.guard import PluginError
from engine.plugins.plugin import MAKES_A_STATE

#: The axes: b is the batch, t is time and v is the vocabulary. Brackets make two axes one.
#: A network whose ids have no time axis, or one of length 1, is called once for each token.
IdAxes = Literal["b t", "t b", "b", "b 1", "1 b"]
LogitAxes = Literal["b t v", "t b v", "(b t) v", "(t b) v", "b v t"]
#: What `forward` gets after the ids.
Extra = Literal["state", "own_state", "zero_state", "nothing", "targets", "lengths", "mask", "keep_mask"]

#: What to try, by the name of `forward`'s second argument. Any other name is taken for a state's.
_EXTRAS: dict[str, tuple[Extra, ...]] = {
    ".*mask.*": ("nothing", "mask", "keep_mask"),
    ".*(target|label).*|yb?": ("nothing", "targets"),
    ".*(length|lens).*": ("nothing", "lengths"),
}
_BATCH, _TIME = 3, 2  # on trial. They differ, so that a shape tells them apart
_AXES = {"b": "batch", "t": "time", "v": "V", "1": "1"}


@dataclass(frozen=True)
class Layout:
    """The default is the lesson's."""

    ids: IdAxes = "b t"
    is_one_hot: bool = False
    extra: Extra = "state"
    logits: LogitAxes = "b t v"

    @property
    def goes_token_by_token(self) -> bool:
        return "t" not in self.ids

    @property
    def takes_state(self) -> bool:
        return self.extra.endswith("state")

    @property
    def description(self) -> Message:
        logits = "b v" if self.goes_token_by_token else self.logits
        ids = f"{self.ids} v" if self.is_one_hot else self.ids
        shapes = _("It takes {ids} and returns {logits}.", ids=_in_words(ids), logits=_in_words(logits))
        return sentences(shapes, _("It is called once for each token.") if self.goes_token_by_token else None)


class Misshapen(PluginError):
    """`forward` ran, but returned no logits of the layout's shape."""


class Adapter:
    def __init__(self, own: nn.Module, layout: Layout, vocabulary_size: int) -> None:
        self._own, self._layout, self._size = own, layout, vocabulary_size
        #: The arguments that `forward` must be given after the ids, such as an LSTM's h and c.
        self.required = [each.name for each in _after_the_ids(own) if is_required(each)]

    def __call__(self, ids: Tensor, state: Any) -> tuple[Tensor, Any]:
        """ids are (batch, time), and the logits are (batch, time, V)."""
        if not self._layout.goes_token_by_token:
            logits, state = self._forward(ids, state)
            return self._batch_first(logits, ids), state
        steps = []
        for column in torch.split(ids, 1, dim=1):
            logits, state = self._forward(column, state)
            if logits.numel() != len(ids) * self._size or logits.shape[-1] != self._size:
                raise self._misshapen(logits, "b v", (len(ids), self._size))
            steps.append(logits.reshape(len(ids), self._size))
        return torch.stack(steps, dim=1), state

    def shape_given(self, ids: Tensor) -> tuple[int, ...]:
        return self._shape(self._layout.ids + " v" * self._layout.is_one_hot, ids)

    def _forward(self, ids: Tensor, state: Any) -> tuple[Tensor, Any]:
        layout = self._layout
        arranged = (ids.T if layout.ids == "t b" else ids).contiguous().view(self._shape(layout.ids, ids))
        inputs = nn.functional.one_hot(arranged, self._size).float() if layout.is_one_hot else arranged
        result = self._own(inputs, *self._extra_arguments(ids, arranged, state))

        logits, *rest = result if isinstance(result, tuple | list) and result else [result]
        logits = logits.get("logits") if isinstance(logits, dict) else getattr(logits, "logits", logits)
        if not (isinstance(logits, Tensor) and logits.is_floating_point()):
            cause = _("{name}.forward returned no logits.", name=type(self._own).__name__)
            raise Misshapen(cause, _("Return a tensor of floats, and after it any hidden state."))
        if not (layout.takes_state and rest):
            return logits, None
        return logits, tuple(rest) if len(self.required) > 1 and len(rest) > 1 else rest[0]

    def _extra_arguments(self, ids: Tensor, arranged: Tensor, state: Any) -> tuple[Any, ...]:
        batch, time = ids.shape
        match self._layout.extra:
            case "nothing":
                return ()
            case "targets":  # some return only the last logits without. True ones could leak into the logits
                return (torch.zeros_like(arranged),)
            case "lengths":
                return (torch.full((batch,), time),)
            case "mask":  # as torch's attention takes it
                return (nn.Transformer.generate_square_subsequent_mask(time, ids.device),)
            case "keep_mask":  # as `masked_fill(mask == 0, -inf)` takes it
                return (torch.ones(time, time, device=ids.device).tril(),)
            case "own_state" if state is None:
                state = _own_first_state(self._own, ids)
            case "zero_state" if state is None:
                state = _zero_state(self._own, ids)
        if state is None:
            return (None,) * len(self.required)
        return tuple(state) if len(self.required) > 1 else (state,)

    def _batch_first(self, logits: Tensor, ids: Tensor) -> Tensor:
        axes = self._layout.logits
        if logits.shape != self._shape(axes, ids):
            raise self._misshapen(logits, axes, self._shape(axes, ids))
        order = re.findall("[btv]", axes)
        return logits.reshape(self._shape(" ".join(order), ids)).permute(*map(order.index, "btv"))

    def _shape(self, axes: str, ids: Tensor) -> tuple[int, ...]:
        sizes = {"b": ids.shape[0], "t": ids.shape[1], "v": self._size, "1": 1}
        return tuple(sizes.get(axis, ids.numel()) for axis in re.findall(r"\(.*\)|\S", axes))

    def _misshapen(self, logits: Tensor, axes: str, wanted: tuple[int, ...]) -> Misshapen:
        name, shape = type(self._own).__name__, tuple(logits.shape)
        found = _("{name}.forward returned logits of shape {shape}.", name=name, shape=shape)
        needed = _("They must be {axes}, which here is {shape}.", axes=_in_words(axes), shape=wanted)
        return Misshapen(sentences(found, needed))


def find_layout(own: nn.Module, guarded: Callable[[Layout], Any]) -> Layout:
    """The first in which the network is sound. Failing that, the one in which its fault shows best."""
    nearest: dict[Layout, int] = {}  # how many of the trials each has passed
    for layout in _layouts_for(own):
        # Called token by token, even a network that reads both ways could not see the future.
        if layout.goes_token_by_token and max(nearest.values()) >= _FITS:
            break
        nearest[layout] = _trials_passed(guarded(layout))
        if nearest[layout] == _IS_SOUND:
            break
    return max(nearest, key=nearest.__getitem__)


_RAISES, _RETURNS, _FITS, _KEEPS_TEXTS_APART, _IS_SOUND = range(5)


def _trials_passed(network: Any) -> int:
    size = network.vocabulary_size
    ids = trial_ids(size, _BATCH, _TIME)
    try:
        logits, state = predict(network, ids)
        if logits.isnan().any():  # as from the wrong kind of mask
            return _FITS
        if network.layout.goes_token_by_token and state is None:
            return _RAISES  # it would never see more than one token
        if mixes_texts(network, ids, size):
            return _FITS
        return _KEEPS_TEXTS_APART if sees_future(network, size, _TIME) else _IS_SOUND
    except Abandoned:
        raise
    except UserError as error:
        return _RETURNS if isinstance(error, Misshapen) else _RAISES


def _layouts_for(own: nn.Module) -> Iterator[Layout]:
    """The more usual come first."""
    for ids, is_one_hot, extra in product(get_args(IdAxes), (False, True), _extras_for(own)):
        each_logits = get_args(LogitAxes) if "t" in ids else (Layout.logits,)
        yield from (Layout(ids, is_one_hot, extra, logits) for logits in each_logits)


def _extras_for(own: nn.Module) -> tuple[Extra, ...]:
    second = next(iter(_after_the_ids(own)), None)
    if second is None or isinstance(second.default, bool):
        return ("nothing",)
    for names, extras in _EXTRAS.items():
        if re.fullmatch(names, second.name.lower()):
            return extras
    if not is_required(second):
        return ("state",)
    return ("own_state", "state", "zero_state") if _state_maker(own) else ("state", "zero_state")


def _after_the_ids(own: nn.Module) -> list[inspect.Parameter]:
    arguments = inspect.signature(own.forward).parameters.values()
    return [each for each in arguments if each.kind is not each.VAR_KEYWORD][1:] or [
        each for each in arguments if each.kind is each.VAR_POSITIONAL
    ]


def _state_maker(own: nn.Module) -> Any:
    """A method such as `init_hidden`."""
    methods = [getattr(own, name) for name in dir(type(own)) if MAKES_A_STATE.fullmatch(name)]
    return next(filter(callable, methods), None)


def _own_first_state(own: nn.Module, ids: Tensor) -> Any:
    maker = _state_maker(own)
    arguments = inspect.signature(maker).parameters
    wanted = [name for name, each in arguments.items() if is_required(each) or "batch" in name]
    state = maker(**{name: ids.device if "device" in name else len(ids) for name in wanted})
    return state if any("device" not in name for name in wanted) else _for_batch(state, len(ids))


def _for_batch(state: Any, batch_size: int) -> Any:
    """Some make the state of one text: (1, width), or (layers, 1, width). Each text then gets a copy."""
    if type(state) in (tuple, list):
        return type(state)(_for_batch(part, batch_size) for part in state)
    is_for_one = isinstance(state, Tensor) and state.dim() > 1 and state.shape[-2] == 1
    return state.repeat_interleave(batch_size, dim=-2) if is_for_one else state


def _zero_state(own: nn.Module, ids: Tensor) -> Any:
    """For the first of torch's recurrent layers in it."""
    for layer in own.modules():
        if isinstance(layer, nn.RNNBase):
            zeros = torch.zeros(layer.num_layers, len(ids), layer.hidden_size, device=ids.device)
            return (zeros, zeros) if isinstance(layer, nn.LSTM) else zeros
    return None


def _in_words(axes: str) -> str:
    """Such as (time × batch, V). It is notation, and the same in every language."""
    named = (re.findall("[btv1]", axis) for axis in re.findall(r"\(.*\)|\S", axes))
    return "({})".format(", ".join(" × ".join(map(_AXES.__getitem__, axis)) for axis in named))
