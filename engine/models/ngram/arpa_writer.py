"""Writes an n-gram table in the ARPA format, which KenLM, SRILM and Sphinx read."""

import itertools
import json
from collections.abc import Iterator
from dataclasses import asdict
from typing import TextIO

import numpy as np

from engine.base.arrays import Floats
from engine.base.errors import UserError
from engine.base.progress import Progress, silent
from engine.base.visible import NO_SPACE
from engine.corpus.tokenisers import spacing
from engine.corpus.vocabulary import Vocabulary
from engine.models.ngram.arpa_reader import COMMENT, LN10, USUAL_SCHEME
from engine.models.ngram.lookup import spell_out
from engine.models.ngram.model import Ngram
from engine.models.protocol import LanguageModel

_NEVER = -99.0  # by custom, the start marker's log10 probability
_BLOCK = 50_000


def expressible(model: LanguageModel) -> Ngram:
    """The model, if ARPA can hold it."""
    if not isinstance(model, Ngram):
        raise _inexpressible("it holds only n-gram tables, and this is not an n-gram model")
    unigrams = model.levels[0].log_prob[: model.vocabulary_size]
    log_values = [unigrams, *(level.log_backoff for level in model.levels)]
    if any(np.isneginf(values).any() for values in log_values):
        raise _inexpressible("it holds logarithms, and this unsmoothed model has probabilities of zero")
    for token in _words(model.codec, _stand_ins(model.codec)):
        has_space = token.split() != [token]
        if has_space or token == "<UNK>":
            raise _inexpressible(f"it has no way to write the token {token!r}")
    return model


def write_arpa(model: Ngram, file: TextIO, progress: Progress = silent) -> None:
    codec = model.codec
    stand_ins = _stand_ins(codec)
    if codec.segmentation != USUAL_SCHEME.segmentation:
        learned = {"glue": codec.learned.glue, "guillemets_inwards": codec.learned.guillemets_inwards}
        reading = {"scheme": asdict(codec.scheme.anonymous()), **learned, "spaces": stand_ins}
        file.write(COMMENT + json.dumps(reading) + "\n")
    sizes = [len(level.key) for level in model.levels]
    if model.order == 1:
        sizes.append(0)  # KenLM reads no file without a section for 2-grams
    file.write("\\data\\\n")
    for n, size in enumerate(sizes, 1):
        file.write(f"ngram {n}={size}\n")

    words = np.array([*_words(codec, stand_ins), "<s>"], object)
    for k, size in enumerate(sizes):
        file.write(f"\n\\{k + 1}-grams:\n")
        for start in range(0, size, _BLOCK):
            progress((sum(sizes[:k]) + start) / sum(sizes), f"writing {k + 1}-grams")
            level = model.levels[k]
            block = slice(start, start + _BLOCK)
            grams = words[spell_out(model.levels[:k], level.key[block], model.vocabulary_size)]
            log10_probs = np.nan_to_num(level.log_prob[block] / LN10, neginf=_NEVER).clip(max=0)
            columns = [_as_text(log10_probs), map(" ".join, grams.tolist())]
            if len(level.log_backoff):
                columns.append(_as_text(level.log_backoff[block] / LN10))
            lines = map("\t".join, zip(*columns, strict=True))
            file.write("\n".join(lines) + "\n")
    file.write("\n\\end\\\n")


def _stand_ins(vocabulary: Vocabulary) -> dict[str, str]:
    """An ARPA word holds no white space, so a character stands for each kind that tokens are spelled with."""
    if not vocabulary.holds_spacing:
        return {}
    used = set("".join(vocabulary.tokens))
    spaces = sorted(filter(spacing.is_gap, used), key=lambda space: (space != " ", space != NO_SPACE, space))
    unused = (mark for mark in itertools.chain("␣‿⍽", map(chr, itertools.count(0xE000))) if mark not in used)
    return dict(zip(unused, spaces, strict=False))


def _words(vocabulary: Vocabulary, stand_ins: dict[str, str]) -> list[str]:
    table = {ord(space): mark for mark, space in stand_ins.items()}
    return [token.translate(table) for token in vocabulary.tokens]


def _as_text(numbers: Floats) -> Iterator[str]:
    return map("{:.8g}".format, numbers.tolist())


def _inexpressible(reason: str) -> UserError:
    return UserError(f"ARPA cannot express this model: {reason}.", "Export it to a .zip file.")
