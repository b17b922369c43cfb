"""Fills an n-gram table from an ARPA file, plain or gzipped."""

import codecs
import gzip
import io
import json
import math
import re
import zlib
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TextIO

import numpy as np

from engine.base.arrays import Floats, Ids
from engine.base.errors import UserError
from engine.base.limits import MAX_ORDER
from engine.base.progress import Progress, silent
from engine.base.records import Token, checked
from engine.corpus.files.decode import check_encoding
from engine.corpus.reading import EDITION, Reading, Scheme
from engine.corpus.tokenisers.base import END, MARKERS, UNKNOWN
from engine.corpus.tokenisers.choosing import Learned
from engine.corpus.vocabulary import Vocabulary
from engine.machine.memory import require_memory
from engine.models.ngram.lookup import find, spell_out
from engine.models.ngram.model import NO_UNK, Ngram
from engine.models.ngram.table import MISSING, Level, make_keys

USUAL_SCHEME = Scheme("space", "line", "tokenised", edition=EDITION)
COMMENT = "# nextword reads text as "  # other tools pass over a comment before \data\
LN10 = math.log(10)
_START = -1  # stands for the start marker until V is known
_LOG10_OF_ZERO = -1e30  # some tools write a number like this for minus infinity
_LARGEST_LOG10_WEIGHT = 30  # a larger one would overflow a float32
_BYTES_PER_ENTRY, _BYTES_PER_TOKEN = 100, 12  # while the table is built
_LONGEST_LINE = 2**16  # characters
_REPORT_EVERY = 50_000  # lines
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
    asked = {name: value for name, value in reading.changed().items() if name != "encoding"}
    if reading.tokens == "subword" or not asked.keys() <= {"tokens", "unit", "lowercase", "raw"}:
        raise UserError(
            f"An ARPA model cannot be read with {' '.join(reading.flags())}.", "Give other options."
        )
    with path.open("rb") as raw:
        file = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(b"\x1f\x8b") else raw
        encoding = check_encoding(reading.encoding or "utf-8")
        # A byte that is not of the encoding is let through, to be refused with the number of its line.
        parser = _Parser(io.TextIOWrapper(file, encoding, "surrogateescape"), progress)
        try:
            sections = parser.parse()
            vocabulary = Vocabulary(parser.tokens, replace(parser.scheme, **asked), parser.learned)
            return _build(vocabulary, sections)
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
        self.scheme, self.learned = USUAL_SCHEME, Learned()
        #: The white space that each of some marks stands for.
        self._stand_ins: dict[int, str] = {}
        self._lines = self._non_blank(file)
        self._encoding, self._progress = file.encoding, progress
        self._ids = {b"</s>": END, b"<unk>": UNKNOWN, b"<UNK>": UNKNOWN, b"<s>": _START}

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
        while True:
            line = self._next()
            found = _COUNT.fullmatch(line)
            if not found or int(found[1]) != len(counts) + 1:
                break
            counts.append(int(found[2]))
        if not 0 < len(counts) <= MAX_ORDER:
            raise _Fault(f"from 1 to {MAX_ORDER} lines such as “ngram 1=100” were expected")
        needed = sum(count * (_BYTES_PER_ENTRY + _BYTES_PER_TOKEN * n) for n, count in enumerate(counts, 1))
        require_memory(needed, f"Reading {sum(counts):,} n-grams", "Check the counts, or prune the model.")

        sections = []
        for n, count in enumerate(counts, 1):
            if line != b"\\%d-grams:" % n:
                raise _Fault(f"\\{n}-grams: was expected")
            section = _Section()
            sections.append(section)
            while not (line := self._next()).startswith(b"\\"):
                self._add(section, n, line.split())
                if self.number % _REPORT_EVERY == 0:
                    self._progress(min(self.number / sum(counts), 1), f"reading {n}-grams")
            if len(section.line) != count:
                raise _Fault(f"{len(section.line):,} {n}-grams end where the header has {count:,}")
        if line != b"\\end\\":
            raise _Fault("\\end\\ was expected")
        if not {END, _START} <= set(sections[0].tokens):
            raise _Fault("the file ends without having listed both <s> and </s>")
        return sections

    def _note_scheme(self, comment: bytes) -> None:
        try:
            noted = json.loads(comment)
            self.scheme = checked(noted["scheme"], Scheme)
            self.learned = checked(noted, Learned)
            self._stand_ins = {
                ord(mark): space for mark, space in checked(noted.get("spaces", {}), dict[str, Token]).items()
            }
            if self.scheme.tokens == "subword":
                raise ValueError("no such model is exported")
        except (ValueError, TypeError, KeyError, RecursionError):
            raise _Fault("the comment on how text is read is damaged") from None

    def _non_blank(self, file: TextIO) -> Iterator[bytes]:
        """As UTF-8, since bytes split only at plain white space, and a word may hold a no-break space."""
        while text := file.readline(_LONGEST_LINE):
            self.number += 1
            if line := text.encode(errors="surrogateescape").strip():
                yield line

    def _next(self) -> bytes:
        line = next(self._lines, None)
        if line is None:
            raise _Fault("the file ends before \\end\\")
        return line

    def _add(self, section: _Section, n: int, fields: list[bytes]) -> None:
        if len(fields) not in (n + 1, n + 2):
            raise _Fault(f"a probability, {n} tokens and perhaps a back-off weight were expected")
        try:
            log_prob = float(fields[0])
            log_backoff = float(fields[-1]) if len(fields) == n + 2 else 0
            if n == 1 and fields[1] not in self._ids:
                self._ids[fields[1]] = len(self.tokens)
                self.tokens.append(fields[1].decode().translate(self._stand_ins))
            section.tokens.extend([self._ids[word] for word in fields[1 : n + 1]])
        except KeyError as error:
            word = error.args[0].decode(errors="replace")
            raise _Fault(f"“{word}” is not among the 1-grams") from None
        except UnicodeError:
            raise _Fault(f"a word is not {self._encoding} (--encoding names another)") from None
        except ValueError:
            raise _Fault("a probability or back-off weight is not a number") from None
        if not (log_prob <= 0 and log_backoff < _LARGEST_LOG10_WEIGHT):
            raise _Fault("a log-probability is above 0, or a weight is out of range")
        section.log10_prob.append(log_prob if log_prob > _LOG10_OF_ZERO else -math.inf)
        section.log10_backoff.append(log_backoff if log_backoff > _LOG10_OF_ZERO else -math.inf)
        section.line.append(self.number)


def _build(vocabulary: Vocabulary, sections: list[_Section]) -> Ngram:
    vocabulary_size = len(vocabulary.tokens)
    grams = []  # for each section, (entries, n)
    for n, section in enumerate(sections, 1):
        tokens = np.array(section.tokens, np.int64).reshape(-1, n)
        tokens[tokens == _START] = vocabulary_size
        grams.append(tokens)

    # For each entry of this section and of each later one, the row of its first k tokens.
    prefix_rows: Sequence[Ids] = [np.zeros(len(tokens), np.int64) for tokens in grams]
    levels: list[Level] = []
    for k, section in enumerate(sections):
        prefix_keys = [
            make_keys(rows, tokens[:, k], vocabulary_size)
            for rows, tokens in zip(prefix_rows, grams[k:], strict=True)
        ]
        # A pruned file may list an n-gram but not its context, which the table needs a row for.
        keys = np.unique(np.concatenate(prefix_keys)) if k else np.arange(vocabulary_size + 1)
        listed_rows, *prefix_rows = (np.searchsorted(keys, wanted) for wanted in prefix_keys)
        _refuse_repeats(listed_rows, section)

        log_prob = np.full(len(keys), NO_UNK * LN10)
        if k:
            unlisted = np.ones(len(keys), bool)
            unlisted[listed_rows] = False
            log_prob[unlisted] = _backed_off(levels, keys[unlisted], vocabulary_size)
        log_prob[listed_rows] = np.array(section.log10_prob) * LN10
        log_backoff = np.zeros(len(keys))
        log_backoff[listed_rows] = np.array(section.log10_backoff) * LN10
        no_counts = np.empty(0, np.int32)
        levels.append(Level(keys, no_counts, log_prob.astype(np.float32), log_backoff.astype(np.float32)))
    levels[-1] = replace(levels[-1], log_backoff=np.empty(0, np.float32))
    return Ngram(vocabulary, levels, uniform_weight=None)


def _refuse_repeats(rows: Ids, section: _Section) -> None:
    in_order = np.argsort(rows, kind="stable")
    repeats = in_order[1:][np.diff(rows[in_order]) == 0]
    if len(repeats):
        raise _Fault("an n-gram is listed for the second time", section.line[repeats.min()])


def _backed_off(levels: list[Level], keys: Ids, vocabulary_size: int) -> Floats:
    """The log-probabilities that the shorter n-grams give to entries that are not listed."""
    grams = spell_out(levels, keys, vocabulary_size)
    last_tokens = grams[:, -1]
    log_prob = levels[0].log_prob[last_tokens].astype(np.float64)
    for k, level in enumerate(levels):
        context_tokens = grams[:, -2 - k : -1]  # the k + 1 before the last
        contexts = context_tokens[:, 0]
        for j in range(1, k + 1):
            contexts = find(levels[j].key, contexts, context_tokens[:, j], vocabulary_size)
        is_listed = contexts != MISSING
        log_prob[is_listed] += level.log_backoff[contexts[is_listed]]
        if k + 1 < len(levels):
            rows = find(levels[k + 1].key, contexts, last_tokens, vocabulary_size)
            is_listed = rows != MISSING
            log_prob[is_listed] = levels[k + 1].log_prob[rows[is_listed]]
    return log_prob
