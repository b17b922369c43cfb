# MOVED to engine.corpus.files.documents
# ruff: noqa
from engine.corpus.files.documents import read_later, refuse_without_file, GivenText
