"""The Transformer and the feed-forward network, in an eighth of the time of nanoGPT's CPU recipe."""

import math
import time

import torch
from torch import nn

from tests.benchmarks.measure import shakespeare_by_character, tell, text, train_for
from tests.support.processes import rows

WIDTH, LAYERS, HEADS, CONTEXT, BATCH, BATCHES, CHARACTERS = 128, 4, 4, 64, 12, 2000, 65


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.to_qkv = nn.Sequential(nn.LayerNorm(WIDTH, bias=False), nn.Linear(WIDTH, 3 * WIDTH, bias=False))
        self.join_heads = nn.Linear(WIDTH, WIDTH, bias=False)
        self.mlp = nn.Sequential(
            nn.LayerNorm(WIDTH, bias=False),
            nn.Linear(WIDTH, 4 * WIDTH, bias=False),
            nn.GELU(),
            nn.Linear(4 * WIDTH, WIDTH, bias=False),
        )

    def forward(self, x):
        qkv = self.to_qkv(x).view(BATCH, CONTEXT, 3, HEADS, -1).permute(2, 0, 3, 1, 4)
        attended = nn.functional.scaled_dot_product_attention(*qkv, is_causal=True)
        x = x + self.join_heads(attended.transpose(1, 2).flatten(2))
        return x + self.mlp(x)


def recipe_seconds(timed=200):
    """The time of the recipe's training steps, without its validation, from that of its first ones.

    It has the sizes above, no biases, no dropout, torch's fused attention, AdamW, and gradients clipped at 1.
    """
    blocks = [Block() for _ in range(LAYERS)]
    ends = nn.LayerNorm(WIDTH, bias=False), nn.Linear(WIDTH, CHARACTERS, bias=False)
    network = nn.Sequential(nn.Embedding(CHARACTERS, WIDTH), *blocks, *ends)
    optimiser = torch.optim.AdamW(network.parameters(), 1e-3)
    starts = []
    for _ in range(10 + timed):  # ten to warm up
        starts.append(time.perf_counter())
        ids = torch.randint(CHARACTERS, (BATCH, CONTEXT + 1))
        loss = nn.functional.cross_entropy(network(ids[:, :-1]).flatten(0, 1), ids[:, 1:].flatten())
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
    return (time.perf_counter() - starts[10]) / timed * BATCHES


def main(scratch):
    words, last_tenth = shakespeare_by_character(scratch)
    budget = recipe_seconds() / 8
    tell("nanoGPT's CPU recipe, s", 8 * budget)

    for kind, target in (("transformer", 1.88), ("feedforward", None), ("lstm", None)):
        train_for(budget, kind, f"plays-{kind}", words)
        [row] = rows("eval", f"plays-{kind}", last_tenth)
        tell("  Shakespeare, nats a character", math.log(row["perplexity"]), at_most=target)
    for kind, target in (("feedforward", 2.10), ("transformer", None), ("lstm", None)):
        train_for(budget, kind, f"names-{kind}", [text("names.txt")])
        [row] = rows("compare", f"names-{kind}", "--samples", 2)
        tell("  names, test part, nats a character", math.log(row["perplexity"]), at_most=target)
