"""The LSTM's targets, with budgets in plain epochs, which are timed first."""

import math
import time
from pathlib import Path

import torch
from torch import nn

from engine import Workspace
from tests.benchmarks.measure import penn_treebank, tell, text
from tests.support.processes import nextword, rows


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


def train(name, words, budget):
    [row] = rows("train", *words, "--model", "lstm", "--seconds", round(budget, 1), "--name", name)
    print(f"{name}: {row['sizes']}, validation perplexity {row['valid_perplexity']:.2f}")
    tell(f"  seconds taken, of {budget:.1f}", row["seconds"], at_most=round(max(budget * 1.1, budget + 1), 1))


def main(scratch):
    words, test = penn_treebank()
    corpus = Workspace().read(words[0], valid=words[2])
    epoch = plain_epoch(corpus.train, len(corpus.vocabulary.tokens))
    tell("a plain epoch, s", epoch)

    train("quick", words, 0.15 * epoch)
    tell("0.15 plain epochs, test perplexity", rows("eval", "quick", test)[0]["perplexity"], at_most=139)

    plays = text("shakespeare.txt").read_text()
    first = Path(scratch, "first.txt")
    last = Path(scratch, "last.txt")
    first.write_text(plays[: len(plays) * 9 // 10])
    last.write_text(plays[len(plays) * 9 // 10 :])
    train("letters", [first, "--valid", last, "--tokens", "char", "--unit", "none"], 0.4 * epoch)
    tell(
        "Shakespeare, 0.4 plain epochs, nats a character",
        math.log(rows("eval", "letters", last)[0]["perplexity"]),
        at_most=1.5,
    )

    train("long", words, 4 * epoch)
    tell("4 plain epochs, test perplexity", rows("eval", "long", test)[0]["perplexity"], at_most=86)
    nextword("train", *words, "--order", 5, "--name", "kn")
    print(rows("mix", "long", "kn", "--cache", "--name", "mixed")[0]["sizes"])
    tell(
        "mixed with order 5 and the cache, test perplexity",
        rows("eval", "mixed", test)[0]["perplexity"],
        at_most=72,
    )
