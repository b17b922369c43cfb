"""A sentence's probability, token by token. By the chain rule, it is the product of theirs."""

import math
from dataclasses import dataclass

from engine.base.errors import UserError
from engine.base.formatting import probability, show, show_perplexity
from engine.base.messages import _, ngettext
from engine.base.notes import Note
from engine.base.progress import Progress, silent
from engine.base.tables import Table, Tabular
from engine.base.visible import label
from engine.book.perplexity import surprisal
from engine.corpus.codec import Encoded, unknown_words_note
from engine.evaluation.perplexity import perplexity
from engine.models.protocol import LanguageModel


@dataclass(frozen=True)
class ScoredToken:
    token: str
    p: float
    log_prob: float
    #: How it was spelled, if it is out of vocabulary and so scored as <unk>.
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
            bits = show(surprisal(step.log_prob), ".2f")
            rows.append((name, probability(step.log_prob), show(step.log_prob, ".4f"), bits, step.evidence))
        total = ngettext(
            "P = {p}, ln P = {log_p}, perplexity {perplexity} over {count:,} token.",
            "P = {p}, ln P = {log_p}, perplexity {perplexity} over {count:,} tokens.",
            len(rows),
            p=probability(self.log_prob),
            log_p=show(self.log_prob, ".4f"),
            perplexity=show_perplexity(self.perplexity, places=2),
        )
        numeric = "p", _("ln p"), _("bits")
        return Table((_("token"), *numeric, _("seen")), rows, numeric=numeric, footer=total)


def score_sentence(model: LanguageModel, text: Encoded, progress: Progress = silent) -> SentenceScore:
    if len(text.ids) == 0:
        raise UserError(_("The text has no tokens to score."), _("Give a sentence."))
    log_probs = model.score(text.ids, progress=progress)
    steps = []
    state = model.start()
    for position, (token, log_prob) in enumerate(zip(text.ids.tolist(), log_probs.tolist(), strict=True)):
        [evidence] = model.evidence(state, [token])
        name, spelling = model.codec.tokens[token], text.spellings.get(position)
        steps.append(ScoredToken(name, math.exp(log_prob), log_prob, spelling, evidence))
        [state] = model.advance([state], [token])
    notes = text.text_notes()
    if text.spellings:
        notes.append(unknown_words_note(tuple(dict.fromkeys(text.spellings.values()))))
    return SentenceScore(tuple(steps), float(log_probs.sum()), perplexity(log_probs), tuple(notes))
