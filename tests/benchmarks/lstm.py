"""The LSTM's targets, with budgets in plain epochs, which are timed first."""

import math
import time

import torch
from torch import nn

from engine import Workspace
from tests.benchmarks.measure import has_bfloat16, penn_treebank, shakespeare_by_character, tell, train_for
from tests.support.processes import nextword, rows

#: For so many plain epochs, the targets of the LSTM and of its mixture.
WITH_BFLOAT16, WITHOUT = {4: (69, 62), 16: (64, 57.3)}, {4: (77, 66)}


def plain_epoch(ids, size, batches=150):
    """Seconds for an epoch of the plain recipe, from the time of its first batches.

    That is two LSTM layers of width 200, dropout 0.2, an untied full softmax, SGD at rate 20,
    gradients clipped at 0.25, and batches of 20 × 35.
    """
    embed = nn.Embedding(size, 200)
    lstm = nn.LSTM(200, 200, 2, dropout=0.2)
    decode = nn.Linear(200, size)
    for weight in (embed.weight, decode.weight):
        nn.init.uniform_(weight, -0.1, 0.1)
    weights = [*embed.parameters(), *lstm.parameters(), *decode.parameters()]
    drop = nn.Dropout(0.2)
    columns = torch.tensor(ids[: len(ids) // 20 * 20]).long().view(20, -1).T
    hidden, starts = None, []
    for batch in range(10 + batches):  # ten to warm up
        starts.append(time.perf_counter())
        window = columns[batch * 35 :][:36]
        outputs, hidden = lstm(drop(embed(window[:-1])), hidden)
        hidden = tuple(part.detach() for part in hidden)
        nn.functional.cross_entropy(decode(drop(outputs)).flatten(0, 1), window[1:].flatten()).backward()
        nn.utils.clip_grad_norm_(weights, 0.25)
        for weight in weights:
            weight.data.add_(weight.grad, alpha=-20)
            weight.grad = None
    return (time.perf_counter() - starts[10]) / batches * len(columns) / 35


def main(scratch):
    words, test = penn_treebank()
    corpus = Workspace().read(words[0], valid=words[2])
    epoch = plain_epoch(corpus.train, len(corpus.vocabulary.tokens))
    tell("a plain epoch, s", epoch)

    train_for(0.15 * epoch, "lstm", "quick", words)
    tell("0.15 plain epochs, test perplexity", rows("eval", "quick", test)[0]["perplexity"], at_most=139)

    letters, last = shakespeare_by_character(scratch)
    train_for(0.4 * epoch, "lstm", "letters", letters)
    tell(
        "Shakespeare, 0.4 plain epochs, nats a character",
        math.log(rows("eval", "letters", last)[0]["perplexity"]),
        at_most=1.42 if has_bfloat16() else 1.46,
    )

    nextword("train", *words, "--order", 5, "--name", "kn")
    for epochs, (alone, mixed) in (WITH_BFLOAT16 if has_bfloat16() else WITHOUT).items():
        name = f"long{epochs}"
        train_for(epochs * epoch, "lstm", name, words)
        tell(
            f"{epochs} plain epochs, test perplexity",
            rows("eval", name, test)[0]["perplexity"],
            at_most=alone,
        )
        print(rows("mix", name, "kn", "--cache", "--name", f"{name}-mixed")[0]["sizes"])
        [row] = rows("eval", f"{name}-mixed", test)
        tell("  mixed with order 5 and the cache", row["perplexity"], at_most=mixed)
