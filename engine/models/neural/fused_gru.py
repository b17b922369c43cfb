"""The fast twin of the book's `gru`, for training on a CPU, where torch has no fused kernel for it.

Autograd would find the gradient of U once for each token, and add them up. Backpropagation through time is
written out here, so that all but the gradient of h itself is found for the whole sequence at once.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional


def run_gru(module: nn.GRU, x: Tensor, hidden: Tensor) -> tuple[Tensor, Tensor]:
    """As `module(x, hidden)` does: x is (time, batch, size), and the state is (layers, batch, width)."""
    last = []
    for h, (W, U, W_bias, U_bias) in zip(hidden, module.all_weights, strict=True):
        Wx = functional.linear(x, W, W_bias)
        x = _ThroughTime.apply(Wx, h, U.to(Wx.dtype), U_bias.to(Wx.dtype))  # type: ignore[no-untyped-call]
        last.append(x[-1])
    return x, torch.stack(last)


class _ThroughTime(torch.autograd.Function):
    """Only the products are in the precision of Wx. The gates and the state are in that of h."""

    @staticmethod
    def forward(ctx: Any, Wx: Tensor, h: Tensor, U: Tensor, U_bias: Tensor) -> Tensor:
        width = h.shape[1]
        every_h = h.new_empty(len(Wx) + 1, *h.shape)  # from h₀ on
        every_h[0] = h
        # Each is (time, batch, …). They begin as W x, and become r and z side by side, and n.
        gates, n = (h.new_empty(part.shape).copy_(part) for part in torch.split(Wx, 2 * width, dim=2))
        r, z = gates.chunk(2, dim=2)
        Uh = torch.empty_like(Wx)
        Uh_gates, Uh_n = torch.split(Uh, 2 * width, dim=2)
        for t in range(len(Wx)):
            torch.addmm(U_bias, every_h[t].to(U.dtype), U.T, out=Uh[t])
            gates[t].add_(Uh_gates[t]).sigmoid_()
            n[t].addcmul_(r[t], Uh_n[t]).tanh_()
            torch.lerp(n[t], every_h[t], z[t], out=every_h[t + 1])  # h′ = z ⊙ h + (1 − z) ⊙ n
        ctx.save_for_backward(every_h, r, z, n, Uh_n, U)
        return every_h[1:]

    @staticmethod
    def backward(ctx: Any, from_above: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        every_h, r, z, n, Uh_n, U = ctx.saved_tensors
        h = every_h[:-1]
        # The derivatives of h′ by what goes into the tanh, and by the three parts of U h.
        by_n = (1 - z).mul_(1 - n * n)
        by_Uh = h.new_empty(*h.shape[:2], 3, h.shape[2])  # (time, batch, r or z or n, width)
        torch.mul(by_n, r, out=by_Uh[:, :, 2])
        torch.mul(by_Uh[:, :, 2], (1 - r).mul_(Uh_n), out=by_Uh[:, :, 0])
        torch.mul(every_h[1:] - n, 1 - z, out=by_Uh[:, :, 1])  # h′ − n = z ⊙ (h − n)

        d_h = torch.cat([torch.zeros_like(h[:1]), from_above])  # the gradient of each h, from h₀ on
        d_Uh = torch.empty_like(by_Uh, dtype=U.dtype)
        for t in reversed(range(len(h))):
            torch.mul(by_Uh[t], d_h[t + 1, :, None], out=d_Uh[t])
            d_h[t].addcmul_(d_h[t + 1], z[t]).add_(d_Uh[t].flatten(1) @ U)

        by_token = d_Uh.view(-1, len(U))
        d_U, d_U_bias = by_token.T @ h.flatten(0, 1).to(U.dtype), by_token.sum(dim=0)
        d_Wx = d_Uh  # the same for r and z
        torch.mul(by_n, d_h[1:], out=d_Wx[:, :, 2])
        return d_Wx.flatten(2), d_h[0], d_U, d_U_bias
