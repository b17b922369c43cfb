"""The smoothers again, slowly, each straight from its equation."""

from collections import Counter
from functools import cache

START, END = "<s>", "</s>"


class Textbook:
    def __init__(self, units, vocabulary, order, alpha=1.0):
        self.vocabulary, self.order, self.alpha = vocabulary, order, alpha
        self.counts = Counter()
        for unit in units:
            padded = (START, *unit, END)
            for n in range(1, order + 1):
                for start in range(len(padded) - n + 1):
                    self.counts[padded[start : start + n]] += 1
        del self.counts[START,]
        for name in ("mle", "backoff", "witten_bell", "kneser_ney", "_adjusted", "_discounts"):
            setattr(self, name, cache(getattr(self, name)))

    def probability(self, smoothing, word, unit_so_far):
        context = (START, *unit_so_far)[max(len(unit_so_far) + 2 - self.order, 0) :]
        return getattr(self, smoothing.replace("-", "_"))(word, context)

    def _total(self, context):
        return sum(self.counts[*context, w] for w in self.vocabulary)

    def _lower(self, smoother, word, context):
        return smoother(word, context[1:]) if context else 1 / len(self.vocabulary)

    def mle(self, word, context):
        total = self._total(context)
        return self.counts[*context, word] / total if total else self.mle(word, context[1:])

    def add(self, word, context):
        return (self.counts[*context, word] + self.alpha) / (
            self._total(context) + self.alpha * len(self.vocabulary)
        )

    def witten_bell(self, word, context):
        lower = self._lower(self.witten_bell, word, context)
        total = self._total(context)
        types = sum(self.counts[*context, w] > 0 for w in self.vocabulary)
        return (self.counts[*context, word] + types * lower) / (total + types) if total else lower

    def backoff(self, word, context):
        total = self._total(context)
        if total == 0:
            return self._lower(self.backoff, word, context)
        n = Counter(count for gram, count in self.counts.items() if len(gram) == len(context) + 1)
        unseen = [w for w in self.vocabulary if not self.counts[*context, w]]
        if not unseen:
            discount = 0
        elif n[1] and n[2]:
            discount = n[1] / (n[1] + 2 * n[2])
        else:
            discount = 0.5
        if word not in unseen:
            return (self.counts[*context, word] - discount) / total
        freed = discount * (len(self.vocabulary) - len(unseen)) / total
        shares = {w: self._lower(self.backoff, w, context) for w in unseen}
        return freed * shares[word] / sum(shares.values())

    def _adjusted(self, gram):
        if len(gram) == self.order or gram[0] == START:
            return self.counts[gram]
        return sum(self.counts[w, *gram] > 0 for w in (START, *self.vocabulary))

    def _discounts(self, length):
        n = Counter(self._adjusted(gram) for gram in self.counts if len(gram) == length)
        if n[1] and n[2] and n[3]:
            y = n[1] / (n[1] + 2 * n[2])
            discounts = (1 - 2 * y * n[2] / n[1], 2 - 3 * y * n[3] / n[2], 3 - 4 * y * n[4] / n[3])
            if min(discounts) > 0:
                return 0, *discounts
        return 0, 0.5, 1, 1.5

    def kneser_ney(self, word, context):
        lower = self._lower(self.kneser_ney, word, context)
        counts = {w: self._adjusted((*context, w)) for w in self.vocabulary}
        total = sum(counts.values())
        if total == 0:
            return lower
        discount = self._discounts(len(context) + 1)
        freed = sum(discount[min(count, 3)] for count in counts.values())
        return (counts[word] - discount[min(counts[word], 3)] + freed * lower) / total
