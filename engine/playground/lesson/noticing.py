# MOVED to engine.playground.findings
# ruff: noqa
from engine.playground.findings import (
    Family,
    Models,
    is_add_one,
    is_other_ngram,
    is_recurrent_network,
    is_transformer,
    counting,
    smoothing,
    sampling,
    searching,
    training,
    sparsity,
    forgetting,
    tracking,
)
