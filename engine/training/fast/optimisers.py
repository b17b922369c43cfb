"""AdamW for the recurrent layers, and RMSprop by rows for the embedding.

Below, w is a weight, g its gradient, η the learning rate, λ the weight decay and t the step, from 1.
Both are written out because torch has no optimiser that touches only some rows, and because the first
one from `torch.optim` takes two seconds to import.
"""

from collections.abc import Mapping

import torch
from torch import Tensor

from engine.training.plain import BETAS

_BETA_1, _BETA_2 = BETAS
_EPSILON, _ROW_EPSILON = 1e-9, 1e-20  # against dividing by 0
_MOST_DECAY = 0.05  # the share of a weight that one step may take, whatever rate a user gives
_ROW_RATE = 1.5  # the embedding's learning rate against the layers'; fitted on validation text
_DECAY_EVERY = 8  # steps between decays of the embedding, which are the only passes over all of it


class AdamW:
    """Loshchilov and Hutter's Adam with decoupled weight decay. Only matrices decay.

    m ← β₁ m + (1 − β₁) g         the running mean of the gradient
    v ← β₂ v + (1 − β₂) g²        and of its square
    w ← (1 − η λ) w − η m̂ / √v̂    where m̂ = m / (1 − β₁ᵗ) and v̂ = v / (1 − β₂ᵗ), as both start at 0
    """

    def __init__(self, weights: Mapping[str, Tensor], weight_decay: float) -> None:
        self._weights, self._weight_decay = weights, weight_decay
        #: Each weight's m and v.
        self.moments = {name: weight.new_zeros(2, *weight.shape) for name, weight in weights.items()}

    @torch.no_grad()
    def step(self, t: int, learning_rate: float) -> None:
        """It works in place, since making new tensors would cost more than the arithmetic."""
        m_correction = 1 - _BETA_1**t
        v_correction = 1 - _BETA_2**t
        step_size = learning_rate * v_correction**0.5 / m_correction
        for name, weight in self._weights.items():
            g = weight.grad
            assert g is not None
            m, v = self.moments[name]
            m.lerp_(g, 1 - _BETA_1)  # m += (1 − β₁) (g − m)
            v.mul_(_BETA_2)
            v.addcmul_(g, g, value=1 - _BETA_2)  # v += (1 − β₂) g²
            if weight.dim() == 2:
                weight.mul_(_decay_factor(learning_rate, self._weight_decay))
            root_v = v.sqrt().add_(_EPSILON)
            weight.addcdiv_(m, root_v, value=-step_size)  # w −= step_size m / √v
            weight.grad = None


class RowRMSprop:
    """RMSprop for a table with a row for each word. It keeps one v for a whole row, and no m.

    v ← β₂ v + (1 − β₂) mean(g²)
    w ← w − η g / √v̂              only in the rows that have a gradient
    """

    def __init__(self, table: Tensor, weight_decay: float) -> None:
        self._rows = table.detach().view(len(table), -1)
        self._weight_decay = weight_decay
        self.v = table.new_zeros(len(table))

    def step(self, t: int, learning_rate: float, words: Tensor, used_rows: Tensor) -> None:
        """`used_rows` is the copy of these words' rows by which the loss was differentiated."""
        assert used_rows.grad is not None
        g = used_rows.grad.view(len(words), -1)
        self.v.mul_(_BETA_2)
        self.v.index_add_(0, words, g.square().mean(dim=1), alpha=1 - _BETA_2)
        v_hat = self.v[words] / (1 - _BETA_2**t)
        step_sizes = -learning_rate * _ROW_RATE * torch.rsqrt(v_hat + _ROW_EPSILON)
        self._rows.index_add_(0, words, g * step_sizes[:, None])
        if self._weight_decay and t % _DECAY_EVERY == 0:
            self._rows.mul_(_decay_factor(learning_rate, self._weight_decay) ** _DECAY_EVERY)


def _decay_factor(learning_rate: float, weight_decay: float) -> float:
    return 1 - min(learning_rate * weight_decay, _MOST_DECAY)
