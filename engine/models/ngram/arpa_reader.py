"""Fills an n-gram table from an ARPA file, plain or gzipped."""

import codecs
import gzip
import io
import json
import math
import re
import zlib
from array import array
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TextIO

import numpy as np

from engine.arrays import Floats, Ids
from engine.corpus.decode import check_encoding
from engine.corpus.reading import Reading, Scheme
from engine.corpus.vocabulary import MARKERS, Vocabulary
from engine.errors import UserError
from engine.limits import MAX_ORDER
from engine.memory import require_memory
from engine.models.ngram.model import NO_UNK, Ngram
from engine.models.ngram.table import MISSING, Level, find, spell_out
from engine.progress import Progress, silent
from engine.records import checked

USUAL_SCHEME = Scheme("space", "line", "tokenised")
COMMENT = "# nextword reads text as "  # other tools pass over a comment before \data\
LN10 = math.log(10)
_START = -1  # stands for the start marker until V is known
_COUNT = re.compile(rb"ngram\s+(\d+)\s*=\s*(\d{1,15})")


class _Fault(Exception):
    """What is wrong with the file, and the line to blame if it is not the one just read."""

    def __init__(self, what: str, line: int | None = None) -> None:
        self.what, self.line = what, line


@dataclass
class _Section:
    """One order's entries as the file lists them."""

    tokens: "array[int]" = field(default_factory=lambda: array("i"))
    log10_prob: "array[float]" = field(default_factory=lambda: array("d"))
    log10_backoff: "array[float]" = field(default_factory=lambda: array("d"))
    line: "array[int]" = field(default_factory=lambda: array("q"))


def read_arpa(path: Path, reading: Reading, progress: Progress = silent) -> Ngram:
    """Text is read as `reading` says, or else as our own comment in the file does, or else by spaces."""
    with path.open("rb") as raw:
        file = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(b"\x1f\x8b") else raw
        encoding = check_encoding(reading.encoding or "utf-8")
        # A byte that is not of the encoding is let through, to be refused with the number of its line.
        parser = _Parser(io.TextIOWrapper(file, encoding, "surrogateescape"), progress)
        try:
            sections = parser.parse()
            asked = {name: value for name, value in reading.changed().items() if name != "encoding"}
            return _build(Vocabulary(parser.tokens, replace(parser.scheme, **asked), parser.glue), sections)
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            what, line = f"its gzip packing is damaged ({error})", parser.number
        except UnicodeError:
            what, line = f"it is not {encoding} (--encoding names another)", parser.number
        except _Fault as fault:
            what, line = fault.what, fault.line or parser.number
    raise UserError(
        f"{path.name} is not a sound ARPA file: at line {max(line, 1):,}, {what}.",
        "Mend that line, or get a new copy.",
    )


class _Parser:
    def __init__(self, file: TextIO, progress: Progress) -> None:
        self.number, self.tokens = 0, list(MARKERS)
        self.scheme, self.glue = USUAL_SCHEME, dict[str, str]()
        self._lines = self._non_blank(file)
        self._encoding, self._progress = file.encoding, progress
        self._ids = {b"</s>": 0, b"<unk>": 1, b"<UNK>": 1, b"<s>": _START}

    def parse(self) -> list[_Section]:
        for line in self._lines:
            line = line.removeprefix(codecs.BOM_UTF8)
            if line == b"\\data\\":  # whole, since a toolkit's preamble may mention it
                break
            if line.startswith(COMMENT.encode()):
                self._note_scheme(line.removeprefix(COMMENT.encode()))
        else:
            raise _Fault("the file ends with no \\data\\ line (if it is UTF-16, give --encoding utf-16)")
        counts: list[int] = []
        while (found := _COUNT.fullmatch(line := self._next())) and int(found[1]) == len(counts) + 1:
            counts.append(int(found[2]))
        if not 0 < len(counts) <= MAX_ORDER:
            raise _Fault(f"from 1 to {MAX_ORDER} lines such as “ngram 1=100” were expected")
        needed = sum(count * (100 + 12 * n) for n, count in enumerate(counts, 1))
        require_memory(needed, f"Reading {sum(counts):,} n-grams", "Check the counts, or prune the model.")

        sections = []
        for n, count in enumerate(counts, 1):
            if line != b"\\%d-grams:" % n:
                raise _Fault(f"\\{n}-grams: was expected")
            sections.append(section := _Section())
            while not (line := self._next()).startswith(b"\\"):
                self._add(section, n, line.split())
                if self.number % 50_000 == 0:
                    self._progress(min(self.number / sum(counts), 1), f"reading {n}-grams")
            if len(section.line) != count:
                raise _Fault(f"{len(section.line):,} {n}-grams end where the header has {count:,}")
        if line != b"\\end\\":
            raise _Fault("\\end\\ was expected")
        if not {0, _START} <= set(sections[0].tokens):
            raise _Fault("the file ends without having listed both <s> and </s>")
        return sections

    def _note_scheme(self, comment: bytes) -> None:
        try:
            noted = json.loads(comment)
            self.scheme, self.glue = checked(noted["scheme"], Scheme), checked(noted["glue"], dict[str, str])
        except (ValueError, TypeError, KeyError, RecursionError):
            raise _Fault("the comment on how text is read is damaged") from None

    def _non_blank(self, file: TextIO) -> Iterator[bytes]:
        """As UTF-8, since bytes split only at plain white space, and a word may hold a no-break space."""
        while text := file.readline(1 << 16):
            self.number += 1
            if line := text.encode(errors="surrogateescape").strip():
                yield line

    def _next(self) -> bytes:
        if (line := next(self._lines, None)) is None:
            raise _Fault("the file ends before \\end\\")
        return line

    def _add(self, section: _Section, n: int, fields: list[bytes]) -> None:
        if len(fields) not in (n + 1, n + 2):
            raise _Fault(f"a probability, {n} tokens and perhaps a back-off weight were expected")
        try:
            log_prob, log_backoff = (float(fields[0]), float(fields[-1]) if len(fields) > n + 1 else 0)
            if n == 1 and fields[1] not in self._ids:
                self._ids[fields[1]] = len(self.tokens)
                self.tokens.append(fields[1].decode())
            section.tokens.extend([self._ids[word] for word in fields[1 : n + 1]])
        except KeyError as error:
            word = error.args[0].decode(errors="replace")
            raise _Fault(f"“{word}” is not among the 1-grams") from None
        except UnicodeError:
            raise _Fault(f"a word is not {self._encoding} (--encoding names another)") from None
        except ValueError:
            raise _Fault("a probability or back-off weight is not a number") from None
        if not (log_prob <= 0 and log_backoff < 30):
            raise _Fault("a log-probability is above 0, or a weight is out of range")
        section.log10_prob.append(log_prob if log_prob > -1e30 else -math.inf)
        section.log10_backoff.append(log_backoff if log_backoff > -1e30 else -math.inf)
        section.line.append(self.number)


def _build(vocabulary: Vocabulary, sections: list[_Section]) -> Ngram:
    size = len(vocabulary.tokens)
    grams = [np.array(s.tokens, np.int64).reshape(-1, n) % (size + 1) for n, s in enumerate(sections, 1)]
    # For each entry of each section, the row of its first k tokens, as k grows.
    prefixes = [np.zeros(len(gram), np.int64) for gram in grams]
    levels: list[Level] = []
    for k, section in enumerate(sections):
        keys = [prefix * (size + 1) + gram[:, k] for prefix, gram in zip(prefixes, grams[k:], strict=True)]
        # A pruned file may list an n-gram but not its context, which the table needs a row for.
        key = np.unique(np.concatenate(keys)) if k else np.arange(size + 1)
        rows, *prefixes = (np.searchsorted(key, wanted) for wanted in keys)
        _refuse_repeats(rows, section)
        log_prob, log_backoff = np.full(len(key), NO_UNK * LN10), np.zeros(len(key))
        if k:
            unlisted = np.ones(len(key), bool)
            unlisted[rows] = False
            log_prob[unlisted] = _backed_off(levels, key[unlisted], size)
        log_prob[rows] = np.array(section.log10_prob) * LN10
        log_backoff[rows] = np.array(section.log10_backoff) * LN10
        floats = log_prob.astype(np.float32), log_backoff.astype(np.float32)
        levels.append(Level(key, np.empty(0, np.int32), *floats))
    levels[-1] = replace(levels[-1], log_backoff=np.empty(0, np.float32))
    return Ngram(vocabulary, levels, uniform_weight=None)


def _refuse_repeats(rows: Ids, section: _Section) -> None:
    order = np.argsort(rows, kind="stable")
    if len(repeats := order[1:][np.diff(rows[order]) == 0]):
        raise _Fault("an n-gram is listed for the second time", section.line[repeats.min()])


def _backed_off(levels: list[Level], keys: Ids, size: int) -> Floats:
    """The log-probabilities that the shorter n-grams give to entries that are not listed."""
    grams = spell_out(levels, keys, size)
    log_prob = levels[0].log_prob[grams[:, -1]].astype(np.float64)
    for k, level in enumerate(levels):
        context = grams[:, -2 - k]
        for j in range(1, k + 1):
            context = find(levels[j].key, context, grams[:, -2 - k + j], size)
        log_prob[context != MISSING] += level.log_backoff[context[context != MISSING]]
        if k + 1 < len(levels):
            rows = find(levels[k + 1].key, context, grams[:, -1], size)
            log_prob[rows != MISSING] = levels[k + 1].log_prob[rows[rows != MISSING]]
    return log_prob
