"""The usual mistakes in a network."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from engine.base.assignments import as_words
from engine.base.errors import Abandoned, UserError
from engine.base.messages import N_, _, ngettext
from engine.book.train import batch_loss, make_optimiser, train_step
from engine.models.neural.modules import (
    TRIAL_LENGTH,
    carries_state,
    differ,
    longest_window,
    mixes_texts,
    on_trial,
    predict,
    sees_future,
    trial_ids,
)
from engine.models.neural.tensors import seeded
from engine.plugins.findings import Check, Setting, Verdict, failed, look_at, passed
from engine.plugins.guard import blaming
from engine.plugins.layout import Layout
from engine.plugins.network import Blueprint, Guarded
from engine.plugins.plugin import Plugin
from engine.training.batches import batches_of, in_windows
from engine.training.plain import LEARNING_RATE, tensors_of

_BATCH_SIZE, _STEPS = 4, 60
_TWO_SIZES = {"embed_dim": 24, "hidden_dim": 40}
_LEAST_FALL = 0.1  # nats


class _Trial(NamedTuple):
    """The network before and after it is trained on one batch, and its two losses on that batch."""

    untrained: Guarded
    trained: Guarded
    loss_before: float
    loss_after: float


class Checker:
    def __init__(self, plugin: Plugin, setting: Setting) -> None:
        self._corpus, self._progress = setting.corpus, setting.progress
        self._size = len(self._corpus.vocabulary.tokens)
        layout = Layout() if setting.is_homework else None
        self._make_network = Blueprint(plugin, {"set": setting.arguments}, {}, layout)
        self._plugin = plugin
        self.runs = _("It can be made, as {call}.", call=self._make_network.call(self._size))
        self._network = on_trial(self._make_network, self._size)
        self._context_length = longest_window(self._network, self._size)
        self._length = min(TRIAL_LENGTH, self._context_length)
        self._ids = trial_ids(self._size, 3, self._length)
        self._look_at = look_at("forward", self._network.place)

    def has_right_shape(self) -> Verdict:
        """A stray squeeze shows only where the batch or the time is 1."""
        for shape in ((3, self._length), (2, self._context_length), (1, self._length), (3, 1), (1, 1)):
            logits = self._logits(trial_ids(self._size, *shape))
            if logits.isnan().any() or logits.isposinf().any():
                hint = _("Is a whole row of attention masked, or is something divided by 0?")
                return failed(_("Some logits are NaN or infinite."), self._look_at, hint)
        length = ngettext(
            "It reads up to {count} token at once.",
            "It reads up to {count} tokens at once.",
            self._context_length,
        )
        return passed(self._network.layout.description, length)

    def gives_logits(self) -> Verdict:
        logits = self._logits(self._ids)
        if logits.min() >= 0 and ((logits.sum(dim=2) - 1).abs() < 1e-3).all():
            hint = _("Take out the softmax. The loss takes one itself, and two leave little to learn from.")
            return failed(_("Its outputs sum to 1."), self._look_at, hint)
        if logits.min() == 0 < logits.max():
            hint = _("Take out the ReLU after the last layer. A logit may be negative.")
            return failed(_("Its outputs are cut off at 0."), self._look_at, hint)
        if (logits.logsumexp(dim=2).abs() < 1e-3).all():
            return passed(_("Its outputs are log-probabilities, which serve as logits."))
        return passed(_("No softmax has been taken of its outputs."))

    @torch.no_grad()
    def is_steady(self) -> Verdict:
        with seeded(0):
            self._network.eval()
            first, second = self._network(self._ids)[0], self._network(self._ids)[0]
        if differ(first, second):
            hint = _("Does F.dropout lack training=self.training, or is the hidden state kept in self?")
            return failed(_("Outside training, the same ids gave other logits."), self._look_at, hint)
        return passed(_("Outside training, the same ids give the same logits."))

    def keeps_texts_apart(self) -> Verdict:
        if mixes_texts(self._network, self._ids, self._size):
            return failed(
                _("One text of a batch changes the logits of another."),
                self._look_at,
                _("ids are (batch, time), so torch's recurrent and attention layers need batch_first=True."),
            )
        return passed(_("No text of a batch changes another's logits."))

    def is_causal(self) -> Verdict:
        if sees_future(self._network, self._size, self._context_length):
            return failed(
                _("It sees the future: a later token changes an earlier prediction."),
                self._look_at,
                _("Is attention masked?"),
                _("Is a layer bidirectional, padded on the right, or normalised over time?"),
            )
        return passed(_("No later token changes an earlier prediction."))

    def keeps_its_state(self) -> Verdict:
        hidden = predict(self._network, self._ids)[1]
        is_recurrent = any(isinstance(each, nn.RNNBase | nn.RNNCellBase) for each in self._network.modules())
        hint = _("Is hidden passed on to the recurrent layer, and is that layer's new state returned?")
        if hidden is None and is_recurrent and self._network.layout.takes_state:
            return failed(
                _("It has a recurrent layer, and its hidden state is dropped."), self._look_at, hint
            )
        if hidden is None:
            return passed(_("It has no hidden state, so it reads its context afresh for each prediction."))
        if not carries_state(self._network, self._ids):
            found = _(
                "Its hidden state is dropped: token by token, it predicts otherwise than on the whole text."
            )
            return failed(found, self._look_at, hint)
        return passed(_("Token by token, it predicts as it does on the whole text."))

    def every_layer_learns(self) -> Verdict:
        registered = set(self._network.modules())
        for module in registered:
            for name, value in vars(module).items():
                items = value.values() if isinstance(value, dict) else value
                if isinstance(value, list | tuple | dict) and any(
                    _is_lost(item, registered) for item in items
                ):
                    where = f"{type(module).__name__}.{name}"
                    found = _("The layers in {attribute} are neither trained nor saved.", attribute=where)
                    return failed(found, _("Use nn.ModuleList."))
        untrained, trained = self._trial.untrained, self._trial.trained
        for name, layer in trained.own.named_modules():
            before = untrained.own.get_submodule(name).parameters(recurse=False)
            pairs = zip(before, layer.parameters(recurse=False), strict=True)
            is_unchanged = [old.equal(new) for old, new in pairs if new.requires_grad]
            if is_unchanged and all(is_unchanged):
                found = _("Training never changed the weights of {layer}.", layer=name or trained.name)
                hint = _("Is that layer unused, or cut off by detach, no_grad or a product with 0?")
                return failed(found, self._look_at, hint)
        return passed(_("No layer is hidden from torch in a plain list, and training changes each."))

    def learns(self) -> Verdict:
        """Any network can overfit one batch."""
        before, after = self._trial.loss_before, self._trial.loss_after
        found = _(
            "In {steps} steps on one batch, the loss went from {before:.2f} to {after:.2f}.",
            steps=_STEPS,
            before=before,
            after=after,
        )
        if not after < before - _LEAST_FALL:
            hint = _("Is a layer made anew at each call, or cut off by detach, no_grad or a product with 0?")
            return failed(found, self._look_at, hint)
        return passed(found)

    def is_an_lstm(self) -> Verdict:
        """It may have a cell of its own making."""
        other_start = self._ids.clone()
        other_start[:, 0] = (other_start[:, 0] + 1) % self._size
        if self._logits(other_start)[:, 1:].equal(self._logits(self._ids)[:, 1:]):
            hint = _("Pass the embeddings through an LSTM, and return its hidden state.")
            return failed(_("Only the last token matters to it, as to a bigram."), self._look_at, hint)
        layers = [each for each in self._network.modules() if isinstance(each, nn.RNNBase | nn.RNNCellBase)]
        if layers and not any(isinstance(each, nn.LSTM | nn.LSTMCell) for each in layers):
            return failed(
                _("Its recurrent layer is nn.{layer}. Use nn.LSTM.", layer=type(layers[0]).__name__)
            )
        return self._with_two_sizes() or passed(_("It remembers earlier tokens."))

    def _with_two_sizes(self) -> Verdict | None:
        """While the two are equal, as they are by default, one may stand in the other's place unnoticed."""
        if not all(map(self._plugin.constructor().takes, _TWO_SIZES)):
            return None
        try:
            make_network = Blueprint(self._plugin, {"set": as_words(_TWO_SIZES)}, {}, Layout())
            predict(on_trial(make_network, self._size), self._ids)
        except Abandoned:
            raise
        except UserError as error:
            hint = _(
                "It fails where embed_dim and hidden_dim differ. "
                "The LSTM goes from embed_dim to hidden_dim, and the linear layer starts from hidden_dim."
            )
            return failed(hint, error.cause)
        return None

    def _logits(self, ids: Tensor) -> Tensor:
        return predict(self._network, ids)[0]

    @cached_property
    def _trial(self) -> _Trial:
        cpu = torch.device("cpu")
        with seeded(0):
            untrained = self._make_network(self._size)
        with seeded(0):
            network = self._make_network(self._size)
        batch = batches_of(self._corpus, _BATCH_SIZE, self._context_length, seed=0).get(
            0, np.random.default_rng(0)
        )
        batch = in_windows(batch, self._context_length)
        inputs, targets = tensors_of(batch, cpu)
        optimiser = make_optimiser(network, LEARNING_RATE, weight_decay=0)
        with seeded(0), blaming(network.place, _("This was in a training step.")):
            before = batch_loss(network.eval(), inputs, targets).item()
            for step in range(_STEPS):
                self._progress(step / _STEPS, _("training {name}", name=network.name))
                train_step(network, optimiser, inputs, targets, LEARNING_RATE)
            after = batch_loss(network.eval(), inputs, targets).item()
        return _Trial(untrained, network, before, after)


def _is_lost(item: object, registered: set[nn.Module]) -> bool:
    """Whether it is a layer with weights that torch does not know of."""
    return isinstance(item, nn.Module) and item not in registered and bool(list(item.parameters()))


# Translators: the names of the checks on a student's network.
CHECKS = (
    Check(N_("shape of the logits"), Checker.has_right_shape, is_vital=True),
    Check(N_("logits, not probabilities"), Checker.gives_logits),
    Check(N_("same answer twice"), Checker.is_steady, is_vital=True),
    Check(N_("texts stay apart"), Checker.keeps_texts_apart, is_vital=True),
    Check(N_("blind to the future"), Checker.is_causal, is_vital=True),
    Check(N_("state is carried"), Checker.keeps_its_state),
    Check(N_("every layer learns"), Checker.every_layer_learns),
    Check(N_("loss falls"), Checker.learns),
    Check(N_("is an LSTM"), Checker.is_an_lstm, is_homeworks=True),
)
