"""A sentence's probability, token by token. By the chain rule, it is the product of theirs."""

import math
from dataclasses import dataclass

from engine.base.errors import UserError
from engine.base.formatting import counted, probability, show, show_perplexity
from engine.base.notes import Note
from engine.base.progress import Progress, silent
from engine.base.tables import Table, Tabular
from engine.base.visible import label
from engine.corpus.codec import Encoded
from engine.corpus.remarks import UnknownWords
from engine.evaluation.perplexity import perplexity, surprise
from engine.models.protocol import LanguageModel


@dataclass(frozen=True)
class ScoredToken:
    token: str
    p: float
    log_prob: float
    #: How it was spelled, if it is an unknown word and so scored as <unk>.
    spelling: str | None
    #: A few words on where its probability comes from.
    evidence: str


@dataclass(frozen=True, repr=False)
class SentenceScore(Tabular):
    steps: tuple[ScoredToken, ...]
    #: The natural log of the whole text's probability, with its end token.
    log_prob: float
    perplexity: float | None
    remarks: tuple[Note, ...]

    def table(self) -> Table:
        rows = []
        for step in self.steps:
            name = label(step.token) if step.spelling is None else f"{step.token} ({label(step.spelling)})"
            bits = show(surprise(step.log_prob), ".2f")
            rows.append((name, probability(step.log_prob), show(step.log_prob, ".4f"), bits, step.evidence))
        total = (
            f"P = {probability(self.log_prob)}, ln P = {show(self.log_prob, '.4f')}, "
            f"perplexity {show_perplexity(self.perplexity, places=2)} over {counted(len(rows), 'token')}."
        )
        return Table(
            ("token", "p", "ln p", "bits", "seen"), rows, numeric=("p", "ln p", "bits"), footer=total
        )


def score_sentence(model: LanguageModel, text: Encoded, progress: Progress = silent) -> SentenceScore:
    if len(text.ids) == 0:
        raise UserError("The text has no tokens to score.", "Give a sentence.")
    log_probs = model.score(text.ids, progress=progress)
    steps = []
    state = model.start()
    for position, (token, log_prob) in enumerate(zip(text.ids.tolist(), log_probs.tolist(), strict=True)):
        [evidence] = model.evidence(state, [token])
        name, spelling = model.codec.tokens[token], text.spellings.get(position)
        steps.append(ScoredToken(name, math.exp(log_prob), log_prob, spelling, evidence))
        [state] = model.advance([state], [token])
    remarks = text.text_remarks()
    if text.spellings:
        remarks.append(UnknownWords(tuple(dict.fromkeys(text.spellings.values()))))
    return SentenceScore(tuple(steps), float(log_probs.sum()), perplexity(log_probs), tuple(remarks))
