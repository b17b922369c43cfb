# MOVED to engine.models.ngram.table
# ruff: noqa
from engine.models.ngram.table import unseen_share
