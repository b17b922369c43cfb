"""AdamW, SOAP or Muon for a network's layers, RMSprop by rows for its embedding, and weight averaging.

Below, w is a weight, g its gradient, η the learning rate, λ the weight decay and t the step, from 1.
They are written out because torch has no optimiser that touches only some rows, and because the first
one from `torch.optim` takes two seconds to import.
"""

import copy
import math
from collections.abc import Mapping
from typing import Generic, TypeVar

import torch
from torch import Tensor, nn

from engine.book.train import BETAS

N = TypeVar("N", bound=nn.Module)

_BETA_1, _BETA_2 = BETAS
_EPSILON, _ROW_EPSILON = 1e-9, 1e-20  # against dividing by 0
_MOST_DECAY = 0.05  # the share of a weight that one step may take, whatever the learning rate
# The usual size of a number in Muon's step, where AdamW's is about 0.2. It was fitted on validation text.
_MUON_STEP = 0.4
_NEWTON_SCHULZ, _NEWTON_SCHULZ_ROUNDS = (3.4445, -4.775, 2.0315), 4  # the coefficients are Jordan's
# SOAP looks at every so many gradients, keeps this share of C each time, and turns its axes less often.
_LOOK_EVERY, _COVARIANCE_KEPT, _TURN_EVERY = 4, 0.9, 32
_DECAY_EVERY = 8  # steps between decays of the embedding, each of which is a pass over all of it
_AVERAGING_POWER = 8
_AVERAGE_EVERY = 8  # steps between additions to the mean, each of which is a pass over all the weights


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
        step_size = _corrected(learning_rate, t)
        for name, weight in self._weights.items():
            g = weight.grad
            assert g is not None
            m, v = self.moments[name]
            _update_moments(m, v, g)
            if weight.dim() == 2:
                weight.mul_(_decay_factor(learning_rate, self._weight_decay))
            root_v = v.sqrt().add_(_EPSILON)
            weight.addcdiv_(m, root_v, value=-step_size)  # w −= step_size m / √v
            weight.grad = None


def _update_moments(m: Tensor, v: Tensor, g: Tensor) -> None:
    m.lerp_(g, 1 - _BETA_1)  # m += (1 − β₁) (g − m)
    v.mul_(_BETA_2)
    v.addcmul_(g, g, value=1 - _BETA_2)  # v += (1 − β₂) g²


class SOAP:
    """Vyas and others' optimiser for matrices (2024), on one side: AdamW along better axes.

    C ← β C + gᵀ g                how a layer's inputs vary together, as its gradients show
    Q = the eigenvectors of C     axes along which they vary independently
    m and v are AdamW's, of g Q
    w ← (1 − η λ) w − η (m̂ / √v̂) Qᵀ

    AdamW gives each weight a step size of its own. That helps little where inputs rise and fall together,
    as a recurrent layer's do.
    """

    def __init__(
        self, weights: Mapping[str, Tensor], weight_decay: float, product_type: torch.dtype = torch.float32
    ) -> None:
        self._weights, self._weight_decay, self._product_type = weights, weight_decay, product_type
        #: Each weight's m and v, and under another name its C and Q.
        self.moments = {}
        for name, weight in weights.items():
            inputs = weight.shape[1]
            self.moments[name] = weight.new_zeros(2, *weight.shape)
            self.moments[f"{name}.axes"] = weight.new_zeros(2, inputs, inputs)

    @torch.no_grad()
    def step(self, t: int, learning_rate: float) -> None:
        for name, weight in self._weights.items():
            g = weight.grad
            assert g is not None
            m, v = self.moments[name]
            C, Q = self.moments[f"{name}.axes"]
            if t % _LOOK_EVERY == 1:
                C.addmm_(g.T, g, beta=_COVARIANCE_KEPT)
            if t % _TURN_EVERY == 1:
                new_Q = _eigenvectors(C)
                m.copy_(m @ (Q.T @ new_Q))  # v is left, since the axes keep their order of size
                Q.copy_(new_Q)

            Q = Q.to(self._product_type)
            _update_moments(m, v, (g.to(Q.dtype) @ Q).float())
            direction = (m / v.sqrt().add_(_EPSILON)).to(Q.dtype) @ Q.T
            weight.mul_(_decay_factor(learning_rate, self._weight_decay))
            weight.add_(direction, alpha=-_corrected(learning_rate, t))
            weight.grad = None


def _eigenvectors(symmetric: Tensor) -> Tensor:
    """On the CPU, in double precision, where it converges even for a matrix that is nearly all 0."""
    finite = symmetric.cpu().double().nan_to_num(0, 0, 0)  # a run that diverges is stopped by its loss
    vectors: Tensor = torch.linalg.eigh(finite).eigenvectors
    return vectors.to(symmetric)


class Muon:
    """Jordan and others' optimiser for matrices (2024). It takes as long a step in every direction.

    m ← β₁ m + (1 − β₁) g
    w ← (1 − η λ) w − η k U Vᵀ    where U S Vᵀ is the singular value decomposition of β₁ m + (1 − β₁) g

    A gradient points mostly in a few directions. Dropping S lets the rarer ones be learned as quickly.
    k makes the numbers of a step the same size for a matrix of any shape.
    """

    def __init__(
        self, weights: Mapping[str, Tensor], weight_decay: float, product_type: torch.dtype = torch.float32
    ) -> None:
        self._weights, self._weight_decay, self._product_type = weights, weight_decay, product_type
        #: Each weight's m.
        self.moments = {name: torch.zeros_like(weight) for name, weight in weights.items()}
        #: The names of the matrices of each shape. They are worked on as one batch, which is quicker.
        self._alike: dict[torch.Size, list[str]] = {}
        for name, weight in weights.items():
            self._alike.setdefault(weight.shape, []).append(name)

    @torch.no_grad()
    def step(self, t: int, learning_rate: float) -> None:
        for shape, names in self._alike.items():
            nesterov = torch.stack([self._nesterov_momentum(name) for name in names])
            usual_size = max(shape) ** -0.5  # of a number in U Vᵀ
            for name, direction in zip(names, orthogonalised(nesterov, self._product_type), strict=True):
                weight = self._weights[name]
                weight.mul_(_decay_factor(learning_rate, self._weight_decay))
                weight.add_(direction, alpha=-learning_rate * _MUON_STEP / usual_size)
                weight.grad = None

    def _nesterov_momentum(self, name: str) -> Tensor:
        """Updates m, and returns β₁ m + (1 − β₁) g."""
        g, m = self._weights[name].grad, self.moments[name]
        assert g is not None
        m.lerp_(g, 1 - _BETA_1)  # m += (1 − β₁) (g − m)
        return g.lerp_(m, _BETA_1)


def orthogonalised(matrices: Tensor, dtype: torch.dtype = torch.float32) -> Tensor:
    """Roughly U Vᵀ for each of a batch. Each round takes every singular value s to a s + b s³ + c s⁵."""
    if matrices.shape[1] > matrices.shape[2]:  # X Xᵀ is smaller the other way round
        return orthogonalised(matrices.mT, dtype).mT
    a, b, c = _NEWTON_SCHULZ
    norms = torch.linalg.matrix_norm(matrices, keepdim=True)
    X: Tensor = (matrices / (norms + _EPSILON)).to(dtype)  # so that no s is over 1
    for _ in range(_NEWTON_SCHULZ_ROUNDS):
        A = X @ X.mT
        B = torch.baddbmm(A, A, A, beta=b, alpha=c)  # b A + c A²
        X = torch.baddbmm(X, B, X, beta=a)  # a X + B X
    return X


class RowRMSprop:
    """RMSprop for a table with a row for each word. It keeps one v for a whole row, and no m.

    v ← β₂ v + (1 − β₂) mean(g²)
    w ← w − η g / √v̂              only in the rows that have a gradient
    """

    def __init__(self, table: Tensor, weight_decay: float, rate_scales: Tensor | None = None) -> None:
        """`rate_scales` multiplies η for each row."""
        self._rate_scales = rate_scales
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
        step_sizes = -learning_rate * torch.rsqrt(v_hat + _ROW_EPSILON)
        if self._rate_scales is not None:
            step_sizes *= self._rate_scales[words]
        self._rows.index_add_(0, words, g * step_sizes[:, None])
        if self._weight_decay and t % _DECAY_EVERY == 0:
            self._rows.mul_(_decay_factor(learning_rate, self._weight_decay) ** _DECAY_EVERY)


def _corrected(learning_rate: float, t: int) -> float:
    """With the corrections that turn m into m̂, and √v into √v̂."""
    m_correction = 1 - _BETA_1**t
    v_correction = 1 - _BETA_2**t
    return learning_rate * math.sqrt(v_correction) / m_correction


def _decay_factor(learning_rate: float, weight_decay: float) -> float:
    return 1 - min(learning_rate * weight_decay, _MOST_DECAY)


class WeightAverage(Generic[N]):
    """The mean of a network's recent weights, which predicts better than its last ones.

    Each step follows one batch, so the weights jitter about a better point than any that they visit. In the
    mean after t steps, the first s steps have a share of (s / t)⁸ between them. So it is mostly of the last
    fifth of a run, however long that is.
    """

    def __init__(self, network: N) -> None:
        self._network = network
        #: The mean as of the last multiple of `_AVERAGE_EVERY` steps.
        self.mean = _copy_of(network).requires_grad_(False)

    def note_step(self, t: int) -> None:
        if t % _AVERAGE_EVERY == 0:
            self._add_to(self.mean, t - _AVERAGE_EVERY, t)

    def after(self, t: int) -> N:
        """A network with the mean weights. It is a copy, so to ask for it changes nothing in the run."""
        if t == 0:
            return _copy_of(self._network)
        mean = _copy_of(self.mean)
        self._add_to(mean, t - t % _AVERAGE_EVERY, t)
        return mean

    @torch.no_grad()
    def _add_to(self, mean: N, s: int, t: int) -> None:
        """The present weights stand for all the steps from s to t."""
        new_share = 1 - (s / t) ** _AVERAGING_POWER
        for averaged, present in zip(mean.parameters(), self._network.parameters(), strict=True):
            averaged.lerp_(present, new_share)


def _copy_of(network: N) -> N:
    duplicate = copy.deepcopy(network)
    for module in duplicate.modules():
        if isinstance(module, nn.RNNBase):  # a GPU's kernel wants these weights in one block of memory again
            module.flatten_parameters()
    return duplicate
