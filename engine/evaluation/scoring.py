# MOVED to engine.evaluation.perplexity
# ruff: noqa
from engine.evaluation.perplexity import Evaluation, check_has_tokens, evaluate
