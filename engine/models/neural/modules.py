"""Any `nn.Module` as a language model, such as a plug-in's.

The module is made from the size of the vocabulary. Its `forward` takes ids of shape (batch, time) and an
earlier state, and returns logits of shape (batch, time, V) and a new state, which may be None. Nothing else
is known of it, so it is tried out. If its state can be trusted, it is a `StatefulModel`, and reads each token
once. If not, it is a `WindowedModel`, and reads its last few tokens again for each prediction.
"""

import copy
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from engine.base.arrays import Floats, Ids, Tensors
from engine.base.errors import Abandoned, UserError
from engine.base.messages import _
from engine.base.progress import Progress, silent
from engine.corpus.split.spans import sequence_starts
from engine.corpus.tokenisers.base import END
from engine.corpus.vocabulary import Vocabulary
from engine.models.explanation import Account
from engine.models.leave_one_out import leave_one_out
from engine.models.neural.state_batches import batch_axes, joined, parted
from engine.models.neural.tensors import CPU, count_weights, id_tensor, load_weights, seeded, to_arrays
from engine.models.protocol import LanguageModel
from engine.models.stored import Stored

N = TypeVar("N", bound=nn.Module)
MakeNetwork = Callable[[int], nn.Module]
#: The tokens in a window.
Context = tuple[int, ...]

USUAL_WINDOW, TRIAL_LENGTH = 32, 8
_BATCH_SIZE = 16  # windows that are read at once
_TRIAL_TEXTS = 3
_NOISE = 0.05
_ROUNDING = 1e-4  # logits that differ by less than this share of their spread differ only by rounding


class Configured(nn.Module):
    """A network that takes more than the vocabulary's size to make again."""

    #: What is stored with its weights for that.
    header: dict[str, Any]


class ModuleModel(LanguageModel):
    codec: Vocabulary

    def __init__(self, stored_as: str, codec: Vocabulary, network: nn.Module, window: int) -> None:
        """`window` is how many tokens it was shown at once in training."""
        self.codec = codec
        self.network = network.eval()
        self._stored_as, self._window = stored_as, window
        self._device = next(network.parameters()).device

    @property
    def parameters(self) -> int:
        return count_weights(self.network)

    def explain(self, context: Sequence[int], token: int) -> Sequence[Account]:
        return leave_one_out(self, context, token)

    def save(self) -> tuple[dict[str, Any], Tensors]:
        header = self.network.header if isinstance(self.network, Configured) else {}
        weights = to_arrays(self.network.state_dict())
        return header | {"type": self._stored_as, "window": self._window}, weights


class ModuleState(NamedTuple):
    #: Whatever the network returned for one text.
    hidden: Any
    logits: Tensor  # (V,)


class StatefulModel(ModuleModel):
    """A recurrent module: handed its own state back, it reads each token once."""

    def start(self) -> ModuleState:
        return self.read([])

    def blank(self) -> ModuleState:
        return ModuleState(None, torch.zeros(len(self.codec.tokens)))

    def read(self, ids: Sequence[int]) -> ModuleState:
        inputs = np.array([END, *ids])
        if not self.codec.scheme.is_running_text:  # each item of a list starts afresh
            inputs = inputs[np.flatnonzero(inputs == END)[-1] :]
        [(logits, hidden)] = deque(self._along(inputs, None), maxlen=1)
        return ModuleState(hidden, logits[-1].clone())

    def advance(self, states: Sequence[ModuleState], tokens: Sequence[int]) -> list[ModuleState]:
        is_list = not self.codec.scheme.is_running_text  # each item of a list starts afresh
        hidden = [None if is_list and t == END else s.hidden for s, t in zip(states, tokens, strict=True)]
        if len(states) == 1 or self._batch_axes is None:
            return list(map(self._step_alone, hidden, tokens))
        advanced = list(states)
        for is_empty in (True, False):
            if rows := [row for row, each in enumerate(hidden) if (each is None) == is_empty]:
                stepped = self._step([hidden[r] for r in rows], [tokens[r] for r in rows], self._batch_axes)
                for row, state in zip(rows, stepped, strict=True):
                    advanced[row] = state
        return advanced

    def _step_alone(self, hidden: Any, token: int) -> ModuleState:
        # The module may change its state in place, and a state is shared by every branch that leaves it.
        [(logits, hidden)] = self._along(np.array([token]), copy.deepcopy(hidden))
        return ModuleState(hidden, logits[-1])

    @torch.no_grad()
    def _step(self, hidden: Sequence[Any], tokens: Sequence[int], axes: Any) -> list[ModuleState]:
        """The fast twin of `_step_alone` on each, if either every state is None or no state is."""
        together = None if hidden[0] is None else joined(hidden, axes)
        logits, together = self.network(id_tensor(tokens, self._device)[:, None], together)
        return list(map(ModuleState, parted(together, axes), logits[:, -1]))

    @cached_property
    def _batch_axes(self) -> Any:
        """Where its state has the batch. None unless a batch gives just what its texts give alone."""
        first, second = trial_ids(len(self.codec.tokens), 2, _TRIAL_TEXTS).tolist()
        alone = [self._step_alone(None, token).hidden for token in first]
        try:
            _, several = predict(self.network, id_tensor(first, self._device)[:, None])
            axes = batch_axes(alone[0], several, _TRIAL_TEXTS)
            together = self._step([state.hidden for state in self._step([None], first, axes)], second, axes)
        except Abandoned:
            raise
        except (UserError, ValueError):
            return None
        pairs = zip(map(self._step_alone, alone, second), together, strict=True)
        return None if any(differ(one.logits, other.logits) for one, other in pairs) else axes

    def log_probs(self, states: Sequence[ModuleState]) -> Floats:
        return torch.stack([state.logits for state in states]).cpu().double().log_softmax(dim=1).numpy()

    def score(self, ids: Ids, *, reset: bool = False, progress: Progress = silent) -> Floats:
        inputs = np.concatenate([[END], ids[:-1]])
        streams = [inputs]
        if reset or not self.codec.scheme.is_running_text:
            streams = np.split(inputs, sequence_starts(ids)[1:])
        scores = np.empty(len(ids))
        start = 0
        for stream in streams:
            for logits, _hidden in self._along(stream, None):
                progress(start / len(ids), _("scoring"))
                stop = start + len(logits)
                log_probs = logits.cpu().log_softmax(dim=1).numpy()
                scores[start:stop] = log_probs[np.arange(len(logits)), ids[start:stop]]
                start = stop
        return scores

    @torch.no_grad()
    def _along(self, inputs: Ids, hidden: Any) -> Iterator[tuple[Tensor, Any]]:
        """For each window of the inputs: the logits, (time, V), and the state after it."""
        for window in torch.split(id_tensor(inputs, self._device), self._window):
            logits, hidden = self.network(window[None], hidden)
            yield logits[0], hidden


class WindowedModel(ModuleModel):
    """It shows the network no more tokens than it was trained on. A full window drops its older half."""

    rereads_context = True

    def start(self) -> Context:
        return (END,)

    def blank(self) -> Context:
        return ()

    def advance(self, states: Sequence[Context], tokens: Sequence[int]) -> list[Context]:
        return [self._extended(context, token) for context, token in zip(states, tokens, strict=True)]

    def log_probs(self, states: Sequence[Context]) -> Floats:
        log_probs = np.empty((len(states), len(self.codec.tokens)))
        for length in set(map(len, states)):  # only contexts of one length make a batch
            rows = [row for row, context in enumerate(states) if len(context) == length]
            for start in range(0, len(rows), _BATCH_SIZE):
                batch = rows[start : start + _BATCH_SIZE]
                log_probs[batch] = self._log_probs_along([states[row] for row in batch], last=1)[:, 0]
        return log_probs

    def score(self, ids: Ids, *, reset: bool = False, progress: Progress = silent) -> Floats:
        """While the context only grows, one pass over it scores all the tokens on the way."""
        scores = np.empty(len(ids))
        context, unscored_from = self.start(), 0
        for stop, token in enumerate(ids.tolist(), 1):
            next_context = self.start() if reset and token == END else self._extended(context, token)
            if len(next_context) <= len(context) or stop == len(ids):
                progress(unscored_from / len(ids), _("scoring"))
                targets = ids[unscored_from:stop]
                [log_probs] = self._log_probs_along([context], last=len(targets))
                scores[unscored_from:stop] = log_probs[np.arange(len(targets)), targets]
                unscored_from = stop
            context = next_context
        return scores

    def _extended(self, context: Context, token: int) -> Context:
        if token == END and not self.codec.scheme.is_running_text:  # each item of a list starts afresh
            return self.start()
        if len(context) == self._window:
            older_half = (self._window + 1) // 2
            context = context[older_half:]
        return (*context, token)

    @torch.no_grad()
    def _log_probs_along(self, contexts: Sequence[Context], last: int) -> Floats:
        """(contexts, last, V): the predictions after each of their last few tokens."""
        logits, _ = self.network(id_tensor(np.array(contexts), self._device))
        log_probs: Floats = logits[:, -last:].cpu().double().log_softmax(dim=2).numpy()
        return log_probs


def as_model(
    stored_as: str, codec: Vocabulary, network: nn.Module, window: int, is_stateful: bool
) -> ModuleModel:
    model_class = StatefulModel if is_stateful else WindowedModel
    return model_class(stored_as, codec, network, window)


def restore(stored: Stored, make_network: MakeNetwork, device: torch.device = CPU) -> ModuleModel:
    vocabulary, window = stored.vocabulary, stored.header["window"]
    network = on_trial(make_network, len(vocabulary.tokens))
    is_stateful = has_sound_state(network, len(vocabulary.tokens), window)
    load_weights(network, stored.tensors)
    return as_model(stored.header["type"], vocabulary, network.to(device), window, is_stateful)


# Trying a module out.


def on_trial(make_network: Callable[[int], N], vocabulary_size: int) -> N:
    """A new network with noise in all its weights, since a layer that starts at 0 would hide any fault."""
    with seeded(0):
        network = make_network(vocabulary_size)
        for weight in network.parameters():
            if weight.requires_grad:
                weight.detach().add_(torch.randn_like(weight), alpha=_NOISE)
    return network


def longest_window(network: nn.Module, vocabulary_size: int) -> int:
    """The usual window, or the longest that the network accepts, as if its table of positions is short."""
    for length in range(USUAL_WINDOW, 1, -1):
        try:
            predict(network, trial_ids(vocabulary_size, 1, length))
        except Abandoned:
            raise
        except UserError:
            continue
        return length
    return USUAL_WINDOW  # the length is not what is wrong


def trial_ids(vocabulary_size: int, batch_size: int, length: int) -> Tensor:
    return torch.randint(vocabulary_size, (batch_size, length), generator=torch.Generator().manual_seed(0))


@torch.no_grad()
def predict(network: nn.Module, ids: Tensor, hidden: Any = None) -> tuple[Tensor, Any]:
    """With the same random numbers each time, so that only the inputs can make a difference."""
    with seeded(0):
        logits, new_hidden = network.eval()(ids, hidden)
    return logits, new_hidden


def differ(logits: Tensor, others: Tensor) -> bool:
    """A network may ban a token with a logit of -inf. That must not hide a change in the others."""
    finite = logits[logits.isfinite()]
    spread = float(finite.max() - finite.min()) if len(finite) else 0.0
    return not torch.allclose(logits, others, rtol=0, atol=_ROUNDING * spread, equal_nan=True)


def mixes_texts(network: nn.Module, ids: Tensor, vocabulary_size: int) -> bool:
    """Whether changing one text of a batch changes the logits of another, before it or after it."""
    logits, _ = predict(network, ids)
    for text, others in ((0, slice(1, None)), (-1, slice(None, -1))):
        changed = ids.clone()
        changed[text] = (ids[text] + 1) % vocabulary_size
        if differ(logits[others], predict(network, changed)[0][others]):
            return True
    return False


def sees_future(network: nn.Module, vocabulary_size: int, length: int) -> bool:
    """Whether changing a later token changes the prediction at an earlier one."""
    ids = trial_ids(vocabulary_size, 2, length)
    logits, _ = predict(network, ids)
    early = range(min(length, TRIAL_LENGTH))
    middle, last = length // 2, length - 1
    for time in {*early, middle, last}:
        if time == 0:
            continue  # nothing comes before it
        changed = ids.clone()
        changed[:, time] = (ids[:, time] + 1) % vocabulary_size
        changed_logits, _ = predict(network, changed)
        if differ(logits[:, :time], changed_logits[:, :time]):
            return True
    return False


def carries_state(network: nn.Module, ids: Tensor) -> bool:
    """Whether reading token by token, with the state handed on, gives the same logits as reading at once."""
    whole, _ = predict(network, ids)
    stepped, hidden = [], None
    for time in range(ids.shape[1]):
        logits, hidden = predict(network, ids[:, time : time + 1], hidden)
        stepped.append(logits)
    return not differ(whole, torch.cat(stepped, dim=1))


def has_sound_state(network: nn.Module, vocabulary_size: int, window: int) -> bool:
    """Whether it can read on for ever by its state. One that grows, as a Transformer's cache does, cannot."""
    ids = trial_ids(vocabulary_size, 1, min(TRIAL_LENGTH, window))
    _, after_one = predict(network, ids[:, :1])
    _, after_all = predict(network, ids)
    if after_all is None or _layout(after_one) != _layout(after_all):
        return False
    try:
        return carries_state(network, ids)
    except Abandoned:
        raise
    except UserError:  # it cannot take its own state back
        return False


def _layout(hidden: Any) -> Any:
    if isinstance(hidden, Tensor):
        return hidden.shape
    if isinstance(hidden, dict):
        return _layout(list(hidden.values()))
    if isinstance(hidden, list | tuple):
        return [_layout(part) for part in hidden]
    return hidden  # such as a count of the tokens so far, which grows
