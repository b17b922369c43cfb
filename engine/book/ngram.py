r"""N-grams: predicting the next token by counting what came next in a training text.

The *chain rule* splits the probability of a sentence of N tokens into one factor for each token:

    P(w_1 … w_N) = P(w_1 | <s>) × P(w_2 | <s> w_1) × … × P(w_N | <s> w_1 … w_(N−1))

Most long beginnings are in no training text. So a model of order n makes the *Markov assumption*, that only
the last n − 1 tokens matter. They are the *context*, h. With the next token, w, they make an *n-gram*, h w.
The simplest estimate of P(w | h) is then a ratio of counts, c(h w) / c(h). For bigrams, n is 2:

>>> from engine.book.tokens import build_vocabulary, tokenise
>>> sentences = tokenise("the cat sat\nthe dog sat\nthe cat ran")
>>> ngrams = count_ngrams(sentences, order=2)
>>> ngrams["the", "cat"]
2
>>> counts = Counts(ngrams, vocabulary_size=len(build_vocabulary(sentences)))
>>> counts.after(("the",))
Counter({'cat': 2, 'dog': 1})
>>> def ratio(w, h):
...     return counts.count(h, w) / counts.total(h)
>>> sentence_probability(ratio, ["the", "cat", "sat", "</s>"], order=2)  # 3/3 × 2/3 × 1/2 × 2/2
0.3333333333333333
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable

from engine.book.tokens import START, Sentence

#: Some tokens in a row: an n-gram, or a context. The context of a unigram is empty, ().
Tokens = tuple[str, ...]


def count_ngrams(sentences: list[Sentence], order: int) -> Counter[Tokens]:
    """How often each unigram, each bigram and so on up to `order` occurs. None spans two sentences.

    A sentence gets one <s>, so its first tokens have a shorter context. J&M pad with order − 1 of them.
    """
    ngrams: Counter[Tokens] = Counter()
    for sentence in sentences:
        tokens = (START, *sentence)
        for n in range(1, order + 1):
            for first in range(len(tokens) - n + 1):
                ngrams[tokens[first : first + n]] += 1
    del ngrams[(START,)]  # <s> is only ever context
    return ngrams


class Counts:
    """The same counts, arranged to answer the question "what came after the context h?"."""

    def __init__(self, ngrams: Counter[Tokens], vocabulary_size: int) -> None:
        self.vocabulary_size = vocabulary_size
        self._after: dict[Tokens, Counter[str]] = defaultdict(Counter)
        #: counts_of_counts[2][1] is how many different bigrams were seen exactly once.
        self.counts_of_counts: dict[int, Counter[int]] = defaultdict(Counter)
        for ngram, count in ngrams.items():
            h, w = ngram[:-1], ngram[-1]
            self._after[h][w] = count
            self.counts_of_counts[len(ngram)][count] += 1

    def after(self, h: Tokens) -> Counter[str]:
        """The tokens that came after h, and how often each did."""
        return self._after[h]

    def count(self, h: Tokens, w: str) -> int:
        """c(h w): how often w came after h."""
        return self.after(h)[w]

    def total(self, h: Tokens) -> int:
        """c(h) = Σ_w c(h w): how often any token came after h."""
        return self.after(h).total()

    def types(self, h: Tokens) -> int:
        """T(h): how many different tokens came after h."""
        return len(self.after(h))

    def types_by_count(self, h: Tokens) -> tuple[int, int, int]:
        """N₁, N₂ and N₃: how many different tokens came after h once, twice, and 3 times *or more*."""
        counts = list(self.after(h).values())
        once, twice = counts.count(1), counts.count(2)
        return once, twice, len(counts) - once - twice


def markov_context(so_far: list[str], order: int) -> Tokens:
    """The Markov assumption: of the sentence so far, with its <s>, keep only the last order − 1 tokens."""
    tokens = (START, *so_far)
    return tokens[-(order - 1) :] if order > 1 else ()


def sentence_probability(
    probability: Callable[[str, Tokens], float], sentence: Sentence, order: int
) -> float:
    """The chain rule: P(sentence) = Π P(w | h), over its tokens. `probability(w, h)` gives P(w | h)."""
    return math.prod(probability(w, markov_context(sentence[:i], order)) for i, w in enumerate(sentence))
