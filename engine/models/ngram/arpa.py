r"""Reads and writes ARPA, the text format for n-gram models that KenLM, SRILM and Sphinx share.

A header counts the n-grams of each order. Then each line has a log10 probability, an n-gram, and perhaps
the log10 back-off weight for when that n-gram is the context:

    \data\
    ngram 1=5
    ngram 2=2

    \1-grams:
    -0.5    cat    -0.2
    …
    \2-grams:
    -0.3    cat sat
    …
    \end\
"""

import codecs
import gzip
import io
import itertools
import json
import math
import re
import zlib
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TextIO

import numpy as np

from engine.base.arrays import Floats, Ids
from engine.base.errors import UserError
from engine.base.limits import MAX_ORDER
from engine.base.messages import Message, _, ngettext, sentences
from engine.base.progress import Progress, silent
from engine.base.records import Token, checked
from engine.base.visible import NO_SPACE
from engine.book.tokens import MARKERS, START
from engine.corpus.formats.encoding import check_encoding
from engine.corpus.reading import EDITION, Reading, Scheme
from engine.corpus.tokenisers import spacing
from engine.corpus.tokenisers.base import END, UNKNOWN
from engine.corpus.vocabulary import Learned, Vocabulary
from engine.machine.memory import require_memory
from engine.models.ngram.model import NO_UNK, Ngram
from engine.models.ngram.table import MISSING, Level, find, make_keys, spell_out
from engine.models.protocol import LanguageModel

_USUAL_SCHEME = Scheme("space", "line", "tokenised", edition=EDITION)
#: Other tools pass over a comment before the header.
COMMENT = "# nextword reads text as "  # not a message
_LN10 = math.log(10)
_START = -1  # stands for the start marker until V is known
_LOG10_OF_ZERO = -1e30  # some tools write a number like this for minus infinity
_LARGEST_LOG10_WEIGHT = 30  # a larger one would overflow a float32
_BYTES_PER_ENTRY, _BYTES_PER_TOKEN = 100, 12  # while the table is built
_LONGEST_LINE = 2**16  # characters
_LINES_AT_ONCE = 50_000  # between reports of progress
_NEVER = -99.0  # by custom, the start marker's log10 probability
_COUNT = re.compile(rb"ngram\s+(\d+)\s*=\s*(\d{1,15})")


class _Fault(Exception):
    """What is wrong with the file, and the line to blame if it is not the one just read."""

    def __init__(self, what: Message, line: int | None = None) -> None:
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
            _("An ARPA model cannot be read with {flags}.", flags=" ".join(reading.flags())),
            _("Give other options."),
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
            what, line = _("Its gzip compression is damaged ({error}).", error=str(error)), parser.number
        except UnicodeError:
            what, line = _not_in(encoding), parser.number
        except _Fault as fault:
            what, line = fault.what, fault.line or parser.number
    raise UserError(
        sentences(
            _("{file} is not a valid ARPA file, at line {line:,}.", file=path.name, line=max(line, 1)), what
        ),
        _("Mend that line, or get a new copy."),
    )


def _not_in(encoding: str) -> Message:
    return _("The text is not in {encoding}, and --encoding can name another encoding.", encoding=encoding)


class _Parser:
    def __init__(self, file: TextIO, progress: Progress) -> None:
        self.number, self.tokens = 0, list(MARKERS)
        self.scheme, self.learned = _USUAL_SCHEME, Learned()
        #: The white space that each of some characters stands for.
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
            raise _Fault(_("The file ends with no \\data\\ line. If it is UTF-16, give --encoding utf-16."))
        counts: list[int] = []
        while True:
            line = self._next()
            found = _COUNT.fullmatch(line)
            if not found or int(found[1]) != len(counts) + 1:
                break
            counts.append(int(found[2]))
        if not 0 < len(counts) <= MAX_ORDER:
            raise _Fault(_("From 1 to {most} lines such as “ngram 1=100” were expected.", most=MAX_ORDER))
        needed = sum(count * (_BYTES_PER_ENTRY + _BYTES_PER_TOKEN * n) for n, count in enumerate(counts, 1))
        work = ngettext(
            "There is not enough memory to read {count:,} n-gram.",
            "There is not enough memory to read {count:,} n-grams.",
            sum(counts),
        )
        require_memory(needed, work, _("Check the counts, or prune the model."))

        sections = []
        for n, count in enumerate(counts, 1):
            if line != b"\\%d-grams:" % n:
                raise _Fault(_("The line \\{n}-grams: was expected.", n=n))
            section = _Section()
            sections.append(section)
            while not (line := self._next()).startswith(b"\\"):
                self._add(section, n, line.split())
                if self.number % _LINES_AT_ONCE == 0:
                    self._progress(min(self.number / sum(counts), 1), _("reading {n}-grams", n=n))
            if len(section.line) != count:
                raise _Fault(
                    _(
                        "The number of {n}-grams is {found:,}, where the header has {stated:,}.",
                        n=n,
                        found=len(section.line),
                        stated=count,
                    )
                )
        if line != b"\\end\\":
            raise _Fault(_("The line \\end\\ was expected."))
        if not {END, _START} <= set(sections[0].tokens):
            raise _Fault(_("The file ends without having listed both <s> and </s>."))
        return sections

    def _note_scheme(self, comment: bytes) -> None:
        try:
            noted = json.loads(comment)
            self.scheme = checked(noted["scheme"], Scheme)
            self.learned = checked(noted, Learned)
            self._stand_ins = {
                ord(stand_in): space
                for stand_in, space in checked(noted.get("spaces", {}), dict[str, Token]).items()
            }
            if self.scheme.tokens == "subword":
                raise ValueError("no such model is exported")
        except (ValueError, TypeError, KeyError, RecursionError):
            raise _Fault(_("The comment on how text is read is damaged.")) from None

    def _non_blank(self, file: TextIO) -> Iterator[bytes]:
        """As UTF-8, since bytes split only at plain white space, and a word may hold a no-break space."""
        while text := file.readline(_LONGEST_LINE):
            self.number += 1
            if line := text.encode(errors="surrogateescape").strip():
                yield line

    def _next(self) -> bytes:
        line = next(self._lines, None)
        if line is None:
            raise _Fault(_("The file ends before \\end\\."))
        return line

    def _add(self, section: _Section, n: int, fields: list[bytes]) -> None:
        if len(fields) not in (n + 1, n + 2):
            raise _Fault(
                ngettext(
                    "A probability, {count} token and perhaps a back-off weight were expected.",
                    "A probability, {count} tokens and perhaps a back-off weight were expected.",
                    n,
                )
            )
        try:
            log_prob = float(fields[0])
            log_backoff = float(fields[-1]) if len(fields) == n + 2 else 0
            if n == 1 and fields[1] not in self._ids:
                self._ids[fields[1]] = len(self.tokens)
                self.tokens.append(fields[1].decode().translate(self._stand_ins))
            section.tokens.extend([self._ids[word] for word in fields[1 : n + 1]])
        except KeyError as error:
            word = error.args[0].decode(errors="replace")
            raise _Fault(_("“{word}” is not among the 1-grams.", word=word)) from None
        except UnicodeError:
            raise _Fault(_not_in(self._encoding)) from None
        except ValueError:
            raise _Fault(_("A probability or back-off weight is not a number.")) from None
        if not (log_prob <= 0 and log_backoff < _LARGEST_LOG10_WEIGHT):
            raise _Fault(_("A log-probability is above 0, or a weight is out of range."))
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

        log_prob = np.full(len(keys), NO_UNK * _LN10)
        if k:
            unlisted = np.ones(len(keys), bool)
            unlisted[listed_rows] = False
            log_prob[unlisted] = _backed_off(levels, keys[unlisted], vocabulary_size)
        log_prob[listed_rows] = np.array(section.log10_prob) * _LN10
        log_backoff = np.zeros(len(keys))
        log_backoff[listed_rows] = np.array(section.log10_backoff) * _LN10
        no_counts = np.empty(0, np.int32)
        levels.append(Level(keys, no_counts, log_prob.astype(np.float32), log_backoff.astype(np.float32)))
    levels[-1] = replace(levels[-1], log_backoff=np.empty(0, np.float32))
    return Ngram(vocabulary, levels, uniform_weight=None)


def _refuse_repeats(rows: Ids, section: _Section) -> None:
    in_order = np.argsort(rows, kind="stable")
    repeats = in_order[1:][np.diff(rows[in_order]) == 0]
    if len(repeats):
        raise _Fault(_("An n-gram is listed for the second time."), section.line[repeats.min()])


def _backed_off(levels: list[Level], keys: Ids, vocabulary_size: int) -> Floats:
    """The log-probabilities that the shorter n-grams give to entries that are not listed."""
    grams = spell_out([level.key for level in levels], keys, vocabulary_size)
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


def expressible(model: LanguageModel) -> Ngram:
    """The model, if ARPA can hold it."""
    if not isinstance(model, Ngram):
        raise _inexpressible(_("It holds only n-gram tables, and this is not an n-gram model."))
    unigrams = model.levels[0].log_prob[: model.vocabulary_size]
    log_values = [unigrams, *(level.log_backoff for level in model.levels)]
    if any(np.isneginf(values).any() for values in log_values):
        raise _inexpressible(_("It holds logarithms, and this unsmoothed model has probabilities of zero."))
    for token in _words(model.codec, _stand_ins(model.codec)):
        has_space = token.split() != [token]
        if has_space or token == "<UNK>":
            raise _inexpressible(_("It has no way to write the token {token}.", token=repr(token)))
    return model


def _inexpressible(reason: Message) -> UserError:
    return UserError(
        sentences(_("ARPA cannot express this model."), reason), _("Export the model to a .zip file.")
    )


def write_arpa(model: Ngram, file: TextIO, progress: Progress = silent) -> None:
    codec = model.codec
    stand_ins = _stand_ins(codec)
    if codec.segmentation != _USUAL_SCHEME.segmentation:
        learned = {"glue": codec.learned.glue, "guillemets_inwards": codec.learned.guillemets_inwards}
        reading = {"scheme": asdict(codec.scheme.anonymous()), **learned, "spaces": stand_ins}
        file.write(COMMENT + json.dumps(reading) + "\n")
    sizes = [len(level.key) for level in model.levels]
    if model.order == 1:
        sizes.append(0)  # KenLM reads no file without a section for 2-grams
    file.write("\\data\\\n")
    for n, size in enumerate(sizes, 1):
        file.write(f"ngram {n}={size}\n")  # not a message

    words = np.array([*_words(codec, stand_ins), START], object)
    keys = [level.key for level in model.levels]
    for k, size in enumerate(sizes):
        file.write(f"\n\\{k + 1}-grams:\n")
        for start in range(0, size, _LINES_AT_ONCE):
            progress((sum(sizes[:k]) + start) / sum(sizes), _("writing {n}-grams", n=k + 1))
            level = model.levels[k]
            block = slice(start, start + _LINES_AT_ONCE)
            grams = words[spell_out(keys[:k], level.key[block], model.vocabulary_size)]
            log10_probs = np.nan_to_num(level.log_prob[block] / _LN10, neginf=_NEVER).clip(max=0)
            columns = [_as_text(log10_probs), map(" ".join, grams.tolist())]
            if len(level.log_backoff):
                columns.append(_as_text(level.log_backoff[block] / _LN10))
            lines = map("\t".join, zip(*columns, strict=True))
            file.write("\n".join(lines) + "\n")
    file.write("\n\\end\\\n")


def _stand_ins(vocabulary: Vocabulary) -> dict[str, str]:
    """An ARPA word holds no white space, so a character stands for each kind that tokens are spelled with."""
    if not vocabulary.holds_spacing:
        return {}
    used = set("".join(vocabulary.tokens))
    spaces = sorted(filter(spacing.is_gap, used), key=lambda space: (space != " ", space != NO_SPACE, space))
    unused = (each for each in itertools.chain("␣‿⍽", map(chr, itertools.count(0xE000))) if each not in used)
    return dict(zip(unused, spaces, strict=False))


def _words(vocabulary: Vocabulary, stand_ins: dict[str, str]) -> list[str]:
    table = {ord(space): stand_in for stand_in, space in stand_ins.items()}
    return [token.translate(table) for token in vocabulary.tokens]


def _as_text(numbers: Floats) -> Iterator[str]:
    return map("{:.8g}".format, numbers.tolist())
