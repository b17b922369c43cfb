"""The usual mistakes in `perplexity`.

It is given toy models, whose probabilities are known. If its answer is not the book's, it is held against
what each usual mistake would give, and the one that fits is named.
"""

import math
import numbers
from collections.abc import Callable, Mapping, Sequence
from statistics import fmean
from typing import Any

import torch
from torch import Tensor, nn

from engine.base.formatting import listed_in_full
from engine.base.messages import N_, Message, _
from engine.book.perplexity import cross_entropy, perplexity
from engine.models.neural.tensors import seeded
from engine.plugins.findings import Check, Setting, Verdict, failed, look_at, passed
from engine.plugins.functions import Function

_TOKENS = ("</s>", "a", "b", "<s>")
#: A bigram model: a row for each token, with the probability of each token after it.
_BIGRAM = [[0.25, 0.25, 0.25, 0.25], [0.5, 0.1, 0.3, 0.1], [0.1, 0.2, 0.6, 0.1], [0.05, 0.8, 0.1, 0.05]]
_UNIFORM = [[0.25] * 4] * 4
_SHIFT = 2.0  # added to the log-probabilities, so that the logits need their softmax
_LONG = 600  # tokens, whose probabilities multiply to less than the smallest float
_TOLERANCE = 1e-3

#: The log-probability of each token, sentence by sentence.
_Scores = list[list[float]]


class _Tokenizer:
    vocab_size = len(_TOKENS)

    def encode(self, sentence: str) -> list[int]:
        return [_TOKENS.index(token) for token in ["<s>", *sentence.split(), "</s>"]]

    def decode(self, ids: Sequence[int]) -> str:
        return " ".join(_TOKENS[token] for token in ids)


class _Table(nn.Module):
    def __init__(self, probs: list[list[float]]) -> None:
        super().__init__()
        self.logits = nn.Parameter(torch.tensor(probs).log() + _SHIFT)

    def forward(self, x: Tensor, hidden: Any = None) -> tuple[Tensor, Any]:
        return self.logits[x], (torch.zeros(1, len(x), 1), torch.zeros(1, len(x), 1))


class _Recurrent(nn.Module):
    """Its weights are large, so that its hidden state matters."""

    def __init__(self, dropout: float) -> None:
        super().__init__()
        self.embed, self.lstm = nn.Embedding(len(_TOKENS), 8), nn.LSTM(8, 8, batch_first=True)
        self.dropout, self.fc = nn.Dropout(dropout), nn.Linear(8, len(_TOKENS))
        for weight in self.parameters():
            nn.init.normal_(weight)

    def forward(self, x: Tensor, hidden: Any = None) -> tuple[Tensor, Any]:
        states, hidden = self.lstm(self.embed(x), hidden)
        return self.fc(self.dropout(states)), hidden


def _joined(scores: _Scores) -> list[float]:
    return [log_prob for sentence in scores for log_prob in sentence]


def _divided_by(count: int, scores: _Scores) -> float:
    return math.exp(-sum(_joined(scores)) / count)


_FORMULA: dict[str, Callable[[_Scores], float]] = {
    N_("That is the cross-entropy. Perplexity is exp of it."): lambda s: cross_entropy(_joined(s)),
    N_("That is the cross-entropy in bits. Perplexity is 2 to that power."): (
        lambda s: cross_entropy(_joined(s)) / math.log(2)
    ),
    N_("The minus sign is missing: perplexity is exp(−mean log-probability)."): (
        lambda s: 1 / perplexity(_joined(s))
    ),
    N_("The logs are natural ones, and the power is of 2. Use exp with ln, or 2 with log2."): (
        lambda s: 2 ** cross_entropy(_joined(s))
    ),
    N_("The logs are to base 2, and the power is of e. Use exp with ln, or 2 with log2."): (
        lambda s: math.exp(cross_entropy(_joined(s)) / math.log(2))
    ),
    N_("The logits are used as they are. Take their log_softmax first."): (
        lambda s: perplexity(_joined(s)) / math.exp(_SHIFT)
    ),
    N_("It adds up probabilities. Add up their logs."): lambda s: math.exp(-fmean(map(math.exp, _joined(s)))),
    N_("The sum is divided by the number of sentences, or by nothing. Divide by the number of tokens."): (
        lambda s: _divided_by(len(s), s)
    ),
}
#: Slips in which tokens are counted. The later checks allow for one.
_MISCOUNTS: dict[str, Callable[[_Scores], float]] = {
    N_("<s> is counted, though it is never predicted. A sentence of n ids has n − 1 targets."): (
        lambda s: _divided_by(len(_joined(s)) + len(s), s)
    ),
    N_("</s> is scored but not counted. A sentence of n ids has n − 1 targets."): (
        lambda s: _divided_by(len(_joined(s)) - len(s), s)
    ),
    N_("The last token, </s>, is not scored. A model must predict where a sentence ends."): (
        lambda s: perplexity(_joined([sentence[:-1] for sentence in s]))
    ),
}
_OVER_SENTENCES: dict[str, Callable[[_Scores], float]] = {
    N_("It is a mean of the sentences' perplexities. Take one mean, over all the tokens."): (
        lambda s: fmean(map(perplexity, s))
    ),
    N_("It is a mean over sentences, so a short one weighs as much as a long one. Take it over tokens."): (
        lambda s: math.exp(fmean(map(cross_entropy, s)))
    ),
    N_("Only the first sentence counts. Is the return inside the loop?"): lambda s: perplexity(s[0]),
    N_("Only the last sentence counts. Are the totals set to 0 inside the loop?"): lambda s: perplexity(
        s[-1]
    ),
}
_IS_PADDING_SCORED = N_("Add up over the tokens of all the sentences, and leave out any padding.")


class Checker:
    IF_IT_RAISES = N_(
        "The model takes a tensor of ids, of shape (batch, time). "
        "It returns a pair: the logits, of shape (batch, time, V), and the hidden state."
    )

    def __init__(self, function: Function, setting: Setting) -> None:
        self._function = function
        self._miscount: Callable[[_Scores], float] | None = None
        self._answer(_Table(_UNIFORM), ["a b"])
        self.runs = _("It returns a number.")

    def has_the_formula(self) -> Verdict:
        over_time = N_("The softmax is taken over the positions. Take it over the tokens, with dim=-1.")
        fault = self._fault(_Table(_UNIFORM), ["a b"], [(over_time, 3)])
        return fault or passed(_("A model that chooses evenly among 4 tokens has perplexity 4."))

    def scores_the_next_token(self) -> Verdict:
        model, sentence = _Table(_BIGRAM), "a b b a"
        own = [math.log(_BIGRAM[token][token]) for token in _Tokenizer().encode(sentence)]
        unshifted = N_("The targets are not shifted. The logits at each token predict the token after it.")
        others = [(unshifted, perplexity(part)) for part in (own, own[:-1], own[1:])]
        fault = self._fault(model, [sentence], others)
        return fault or passed(_("Each token is scored by the logits before it, </s> too."))

    def averages_over_tokens(self) -> Verdict:
        fault = self._fault(_Table(_BIGRAM), ["a", "b a a b"], otherwise=_(_IS_PADDING_SCORED))
        return fault or passed(_("Every token weighs the same, in a short sentence or a long one."))

    def survives_a_long_sentence(self) -> Verdict:
        answer = self._answer(_Table(_UNIFORM), [" ".join("a" * _LONG)])
        if self._is_right(answer, [[math.log(1 / len(_TOKENS))] * (_LONG + 1)]):
            return passed(_("A sentence of {count} tokens is scored rightly.", count=_LONG))
        found = _(
            "For {count} tokens that each have probability 0.25, it returned {answer:.4g} and not 4.",
            count=_LONG,
            answer=answer,
        )
        return failed(_(_ADD_LOGS), found, self._look_at)

    def gives_the_context(self) -> Verdict:
        with seeded(0):
            model = _Recurrent(dropout=0)
        within = _("The model must read each sentence whole, or be handed its hidden state token by token.")
        between = _("Each sentence must begin with no hidden state.")
        fault = self._fault(model, ["a b b a"], otherwise=within)
        fault = fault or self._fault(model, ["a b b a"] * 2, otherwise=between)
        return fault or passed(_("An LSTM is given all of a sentence so far, and nothing of the one before."))

    def switches_dropout_off(self) -> Verdict:
        with seeded(0):
            hint = _("Dropout is still on. Call model.eval() first.")
            fault = self._fault(_Recurrent(dropout=0.5), ["a b b a"], otherwise=hint)
        return fault or passed(_("It puts the model in evaluation mode."))

    @property
    def _look_at(self) -> Message:
        return look_at(self._function.name, self._function.place)

    def _answer(self, model: nn.Module, sentences: list[str]) -> float:
        data = repr(sentences) if len(sentences[0]) < _LONG else "data"
        shown = f"model, {data}, tokenizer"  # not a message
        [answer] = self._function.call_each([(model.train(), list(sentences), _Tokenizer())], shown)
        number = answer.item() if isinstance(answer, Tensor) and answer.numel() == 1 else answer
        if not isinstance(number, numbers.Real):
            raise self._function.returned_wrongly(answer, _("It must return one number."))
        return float(number)

    def _fault(
        self,
        model: nn.Module,
        sentences: list[str],
        others: Sequence[tuple[str, float]] = (),
        otherwise: Message | None = None,
    ) -> Verdict | None:
        """`others` are more mistakes, each with its answer. `otherwise` is said if none of them fits."""
        scores = [_log_probs(model, sentence) for sentence in sentences]
        answer, wanted = self._answer(model, sentences), perplexity(_joined(scores))
        if self._is_right(answer, scores):
            return None
        mistakes: Mapping[str, Callable[[_Scores], float]] = _OVER_SENTENCES | _FORMULA | _MISCOUNTS
        answers = [*others, *((words, mistaken(scores)) for words, mistaken in mistakes.items())]
        fitting = next(
            (words for words, value in answers if math.isclose(answer, value, rel_tol=_TOLERANCE)), ""
        )
        self._miscount = _MISCOUNTS.get(fitting, self._miscount)
        example = _(
            "For {sentences}, whose tokens have the probabilities {probabilities}, "
            "it returned {answer:.4g} where the book has {wanted:.4g}.",
            sentences=repr(sentences),
            probabilities=listed_in_full([str([round(math.exp(x), 2) for x in each]) for each in scores]),
            answer=answer,
            wanted=wanted,
        )
        fault = failed(_(fitting) if fitting else otherwise, example, self._look_at)
        return fault._replace(is_slip=fitting in _MISCOUNTS)

    def _is_right(self, answer: float, scores: _Scores) -> bool:
        allowed = [perplexity(_joined(scores)), *([self._miscount(scores)] if self._miscount else [])]
        return any(math.isclose(answer, each, rel_tol=_TOLERANCE) for each in allowed)


@torch.no_grad()
def _log_probs(model: nn.Module, sentence: str) -> list[float]:
    ids = _Tokenizer().encode(sentence)
    logits, _hidden = model.eval()(torch.tensor([ids[:-1]]))
    return [float(row[token]) for row, token in zip(logits[0].log_softmax(dim=1), ids[1:], strict=True)]


_ADD_LOGS = N_("A long product of probabilities is too small for a float. Add up their logs.")

# Translators: the names of the checks on a student's perplexity.
CHECKS = (
    Check(N_("the formula"), Checker.has_the_formula, is_vital=True),
    Check(N_("scores the next token"), Checker.scores_the_next_token, is_vital=True),
    Check(N_("mean over tokens"), Checker.averages_over_tokens),
    Check(N_("a long sentence"), Checker.survives_a_long_sentence, if_it_raises=_ADD_LOGS),
    Check(N_("the whole context"), Checker.gives_the_context),
    Check(N_("dropout is off"), Checker.switches_dropout_off),
)
