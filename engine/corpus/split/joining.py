# MOVED to engine.corpus.joint_corpus
# ruff: noqa
from engine.corpus.joint_corpus import joined, union
