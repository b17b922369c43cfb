"""Writes an n-gram table in the ARPA format, which KenLM, SRILM and Sphinx read."""

import json
import math
from typing import TextIO

import numpy as np

from engine.errors import UserError
from engine.models.ngram.arpa_reader import COMMENT, USUAL_SCHEME
from engine.models.ngram.model import Ngram
from engine.models.ngram.table import spell_out
from engine.models.protocol import LanguageModel
from engine.progress import Progress, silent

_NEVER = -99.0  # by custom, the start marker's log10 probability
_BLOCK = 50_000


def expressible(model: LanguageModel) -> Ngram:
    """The model, if ARPA can hold it."""
    if not isinstance(model, Ngram):
        reason = "it holds only n-gram tables, and this is not an n-gram model"
    elif any(np.isneginf(level.log_backoff).any() for level in model.levels) or (
        np.isneginf(model.levels[0].log_prob[:-1]).any()
    ):
        reason = "it holds logarithms, and this unsmoothed model has probabilities of zero"
    elif blank := [t for t in model.codec.tokens if t.split() != [t] or t == "<UNK>"]:
        reason = f"it has no way to write the token {blank[0]!r}"
    else:
        return model
    raise UserError(f"ARPA cannot express this model: {reason}.", "Export it to a .zip file.")


def write_arpa(model: Ngram, file: TextIO, progress: Progress = silent) -> None:
    words = np.array([*model.codec.tokens, "<s>"], object)
    sizes = [len(level.key) for level in model.levels]
    sizes += [0] * (model.order == 1)  # KenLM reads no file without a section for 2-grams
    if model.codec.segmentation != str(USUAL_SCHEME):
        saved = model.codec.to_json()
        file.write(COMMENT + json.dumps({"scheme": saved["scheme"], "glue": saved["glue"]}) + "\n")
    file.write("\\data\\\n" + "".join(f"ngram {n}={size}\n" for n, size in enumerate(sizes, 1)))
    for k, size in enumerate(sizes):
        file.write(f"\n\\{k + 1}-grams:\n")
        for start in range(0, size, _BLOCK):
            progress((sum(sizes[:k]) + start) / sum(sizes), f"writing {k + 1}-grams")
            level, block = model.levels[k], slice(start, start + _BLOCK)
            grams = words[spell_out(model.levels[:k], level.key[block], model.size)]
            log_probs = np.nan_to_num(level.log_prob[block] / math.log(10), neginf=_NEVER)
            columns = [map("{:.8g}".format, log_probs.clip(max=0).tolist()), map(" ".join, grams.tolist())]
            if len(level.log_backoff):
                columns.append(map("{:.8g}".format, (level.log_backoff[block] / math.log(10)).tolist()))
            file.write("\n".join(map("\t".join, zip(*columns, strict=True))) + "\n")
    file.write("\n\\end\\\n")
