"""The usual mistakes in a network."""

from functools import cached_property

import numpy as np
import torch
from torch import nn

from engine.base.progress import Progress
from engine.corpus.corpus import Corpus
from engine.models.neural.any_module import (
    TRIAL_LENGTH,
    carries_state,
    differ,
    longest_window,
    on_trial,
    predict,
    trial_ids,
)
from engine.models.neural.seeding import seeded
from engine.models.neural.tensors import id_tensor
from engine.plugins.blame import blaming
from engine.plugins.findings import Check, Verdict
from engine.plugins.network import Blueprint, Guarded, sees_future
from engine.plugins.plugin import Plugin
from engine.training.batches import batches_of, in_windows
from engine.training.plain import batch_loss, make_optimiser, train_step
from engine.training.plain_learner import LEARNING_RATE

_BATCH_SIZE, _STEPS = 4, 60
_LEAST_FALL = 0.1  # nats


def network_checks(plugin: Plugin, corpus: Corpus, progress: Progress) -> list[Check]:
    checker = _Checker(plugin, corpus, progress)
    return [
        Check("shape of the logits", checker.has_right_shape, is_vital=True),
        Check("logits, not probabilities", checker.gives_logits),
        Check("same answer twice", checker.is_steady, is_vital=True),
        Check("texts stay apart", checker.keeps_texts_apart, is_vital=True),
        Check("blind to the future", checker.is_causal, is_vital=True),
        Check("state is carried", checker.keeps_its_state),
        Check("every layer learns", checker.every_layer_learns),
        Check("loss falls", checker.learns),
    ]


class _Checker:
    def __init__(self, plugin: Plugin, corpus: Corpus, progress: Progress) -> None:
        self._corpus, self._progress = corpus, progress
        self._size = len(corpus.vocabulary.tokens)
        self._make_network = Blueprint(plugin, {}, {})
        self._network = on_trial(self._make_network, self._size)
        self._window = longest_window(self._network, self._size)
        self._length = min(TRIAL_LENGTH, self._window)
        self._ids = trial_ids(self._size, 3, self._length)
        self._look_at = f"Look at forward, at {self._network.place}:"

    def has_right_shape(self) -> Verdict:
        """A stray squeeze shows only where the batch or the time is 1."""
        for batch_size, length in ((3, self._length), (2, self._window), (1, self._length), (3, 1), (1, 1)):
            logits, _ = predict(self._network, trial_ids(self._size, batch_size, length))
            if logits.isnan().any() or logits.isposinf().any():
                advice = "is a whole row of attention masked, or is something divided by 0?"
                return Verdict(False, f"Some logits are NaN or infinite. {self._look_at} {advice}")
        return Verdict(
            True, f"They are (batch, time, V) for up to {self._window} tokens, with a state beside them."
        )

    def gives_logits(self) -> Verdict:
        logits, _ = predict(self._network, self._ids)
        if logits.min() >= 0 and ((logits.sum(dim=2) - 1).abs() < 1e-3).all():
            advice = "take out the softmax. The loss takes one itself, and two leave little to learn from."
            return Verdict(False, f"Its outputs sum to 1. {self._look_at} {advice}")
        return Verdict(True, "No softmax has been taken of them.")

    @torch.no_grad()
    def is_steady(self) -> Verdict:
        with seeded(0):
            self._network.eval()
            first, _ = self._network(self._ids)
            second, _ = self._network(self._ids)
        if differ(first, second):
            advice = "does F.dropout lack training=self.training, or is the state kept in self?"
            return Verdict(
                False, f"Outside training, the same ids gave other logits. {self._look_at} {advice}"
            )
        return Verdict(True, "Outside training, the same ids give the same logits.")

    def keeps_texts_apart(self) -> Verdict:
        others = self._ids.clone()
        others[0] = (others[0] + 1) % self._size
        before, _ = predict(self._network, self._ids)
        after, _ = predict(self._network, others)
        if differ(before[1:], after[1:]):  # only the first text was changed
            advice = "ids are (batch, time), so torch's recurrent and attention layers need batch_first=True."
            return Verdict(
                False, f"One text of a batch changes the logits of another. {self._look_at} {advice}"
            )
        return Verdict(True, "No text of a batch changes another's logits.")

    def is_causal(self) -> Verdict:
        if sees_future(self._network, self._size, self._window):
            advice = (
                "is attention masked? Is a layer bidirectional, padded on the right, or normalised over time?"
            )
            found = "It sees the future: a later token changes an earlier prediction."
            return Verdict(False, f"{found} {self._look_at} {advice}")
        return Verdict(True, "No later token changes an earlier prediction.")

    def keeps_its_state(self) -> Verdict:
        _, hidden = predict(self._network, self._ids)
        is_recurrent = any(isinstance(each, nn.RNNBase | nn.RNNCellBase) for each in self._network.modules())
        advice = "is hidden passed on to the recurrent layer, and is that layer's new state returned?"
        if hidden is None and is_recurrent:
            return Verdict(
                False, f"It has a recurrent layer, and its state is dropped. {self._look_at} {advice}"
            )
        if hidden is None:
            return Verdict(True, "It has none, so it reads its last few tokens afresh for each prediction.")
        if not carries_state(self._network, self._ids):
            found = "Its state is dropped: token by token, it predicts otherwise than on the whole text."
            return Verdict(False, f"{found} {self._look_at} {advice}")
        return Verdict(True, "Token by token, it predicts as it does on the whole text.")

    def every_layer_learns(self) -> Verdict:
        known = set(self._network.modules())
        for module in known:
            for name, value in vars(module).items():
                items = value.values() if isinstance(value, dict) else value
                if isinstance(value, list | tuple | dict) and any(_is_lost(item, known) for item in items):
                    where = f"{type(module).__name__}.{name}"
                    return Verdict(
                        False, f"The layers in {where} are neither trained nor saved. Use nn.ModuleList."
                    )
        untrained, trained, _ = self._trial
        for name, layer in trained.own.named_modules():
            before = untrained.own.get_submodule(name).parameters(recurse=False)
            pairs = zip(before, layer.parameters(recurse=False), strict=True)
            is_unchanged = [old.equal(new) for old, new in pairs if new.requires_grad]
            if is_unchanged and all(is_unchanged):
                found = f"Training never changed the weights of {name or trained.name}."
                advice = "is that layer unused, or cut off by detach, no_grad or a product with 0?"
                return Verdict(False, f"{found} {self._look_at} {advice}")
        return Verdict(True, "None is hidden from torch in a plain list, and training changes each.")

    @cached_property
    def _trial(self) -> tuple[Guarded, Guarded, tuple[float, float]]:
        """The network before and after it is trained on one batch, and its two losses on that batch."""
        cpu = torch.device("cpu")
        with seeded(0):
            untrained = self._make_network(self._size)
        with seeded(0):
            network = self._make_network(self._size)
        batch = batches_of(self._corpus, _BATCH_SIZE, self._window, seed=0).get(0, np.random.default_rng(0))
        batch = in_windows(batch, self._window)
        inputs, targets = id_tensor(batch.inputs.T, cpu).contiguous(), id_tensor(batch.targets.T, cpu)
        optimiser = make_optimiser(network, LEARNING_RATE, weight_decay=0)
        with seeded(0), blaming(network.place, "in a step of training"):
            before = batch_loss(network.eval(), inputs, targets).item()
            for step in range(_STEPS):
                self._progress(step / _STEPS, f"training {network.name}")
                train_step(network, optimiser, inputs, targets, LEARNING_RATE)
            after = batch_loss(network.eval(), inputs, targets).item()
        return untrained, network, (before, after)

    def learns(self) -> Verdict:
        """Any network can learn one batch by heart."""
        _, _, (before, after) = self._trial
        found = f"In {_STEPS} steps on one batch, the loss went from {before:.2f} to {after:.2f}."
        if not after < before - _LEAST_FALL:
            advice = "is a layer made anew at each call, or cut off by detach, no_grad or a product with 0?"
            return Verdict(False, f"{found} {self._look_at} {advice}")
        return Verdict(True, found)


def _is_lost(item: object, known: set[nn.Module]) -> bool:
    return isinstance(item, nn.Module) and item not in known and bool(list(item.parameters()))
