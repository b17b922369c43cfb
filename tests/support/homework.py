"""A worked solution of the homework, whole and in its parts."""

HEAD = """\
import math
from collections import Counter

import torch
import torch.nn as nn
import torch.nn.functional as F

STUDENT = "王小明"
"""
BIGRAM = """

class BigramLM:
    def __init__(self, alpha=1.0):
        self.alpha, self.pairs, self.singles = alpha, Counter(), Counter()

    def train(self, sentences):
        for sentence in sentences:
            marked = ["<s>", *sentence, "</s>"]
            self.singles.update(marked)
            self.pairs.update(zip(marked, marked[1:]))

    def prob(self, word, context):
        count = self.pairs[context, word]
        return (count + self.alpha) / (self.singles[context] + self.alpha * len(self.singles))
"""
NETWORK = """

class RNNLM(nn.Module):
    def __init__(self, vocab_size, embed_dim, hidden_dim):
        super().__init__()
        self.table = nn.Embedding(vocab_size, embed_dim)
        self.cell = nn.LSTM(embed_dim, hidden_dim, batch_first=True)
        self.head = nn.Linear(hidden_dim, vocab_size)

    def forward(self, x, hidden=None):
        states, hidden = self.cell(self.table(x), hidden)
        return self.head(states), hidden
"""
PERPLEXITY = """

def perplexity(model, data, tokenizer):
    model.eval()
    total, count = 0.0, 0
    for sentence in data:
        ids = torch.tensor(tokenizer.encode(sentence))
        inputs, targets = ids[:-1], ids[1:]
        logits = model(inputs[None])[0][0]
        scores = logits.log_softmax(dim=1)[range(len(targets)), targets]
        total += scores.sum().item()
        count += len(targets)
    return math.exp(-total / count)
"""
SAMPLER = """

def sample_with_temperature(logits, temperature=1.0, top_p=0.9):
    if temperature == 0:
        return int(logits.argmax())
    probs = F.softmax(logits / temperature, dim=0)
    ranked, ids = probs.sort(descending=True)
    size = int((ranked.cumsum(dim=0) < top_p).sum()) + 1
    place = torch.multinomial(ranked[:size], 1)
    return int(ids[place])
"""
BEAM_SEARCH = """

def beam_search(next_log_probs, start, end, width, max_tokens):
    beam = [(0.0, [])]
    for _ in range(max_tokens):
        candidates = []
        for total, ids in beam:
            if ids and ids[-1] == end:
                candidates.append((total, ids))
                continue
            for token, log_prob in enumerate(next_log_probs(start + ids)):
                candidates.append((total + log_prob, ids + [token]))
        beam = sorted(candidates, reverse=True)[:width]
    return beam[0][1]
"""
#: A complete and correct homework.py.
SOLUTION = HEAD + BIGRAM + NETWORK + PERPLEXITY + SAMPLER + BEAM_SEARCH
