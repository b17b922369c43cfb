# MOVED
# ruff: noqa
from engine.evaluation.perplexity import code_changed_note as CodeChanged
from engine.evaluation.perplexity import few_tokens_notes, seen_in_training_notes
from engine.evaluation.perplexity import may_have_seen_note as MayHaveSeen


class FewTokens:
    if_so = staticmethod(few_tokens_notes)


class SeenInTraining:
    if_so = staticmethod(seen_in_training_notes)
