"""Reads back what a student has written in a report, so that writing it again loses none of it.

Their name and their answers are carried over. A checksum of all the rest shows whether they have edited that
too. Only what is the same in every language is looked for.
"""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from engine.base.errors import UserError
from engine.base.messages import Message, _
from engine.corpus.formats.encoding import decode

_NAME = re.compile(r"\A\s*#[^\n]*\n\s*\*\*[^*\n]+\*\*(.*)")
#: The line that stands in the place of a name, or what is left of it.
_BLANK = re.compile(r"(\\?_){3,}")
_ANSWER = re.compile(r"(?m)^###[^\S\n]A([1-9])\\?\.[^\S\n]([^\n]*)\n?")
_SECTION = re.compile(r"(?m)^##[^\S\n](.*)")
#: A link's definition, which no reader of Markdown shows.
_CHECKSUM = re.compile(r"(?m)^\[//\]:\s#\s[(\"]nextword\s(\w+)[)\"]")


@dataclass(frozen=True)
class StudentsWriting:
    name: str = ""
    #: By the number of the exercise, in Markdown.
    answers: dict[int, str] = field(default_factory=dict)
    #: Whether it was written with their code plugged in.
    has_own_code: bool = False
    #: Why a new report would lose some of the file, if it would.
    at_risk: Message | None = None


def read_writing(path: Path, sections: Sequence[str]) -> StudentsWriting:
    """`sections` are the titles of the report's own in every language, as Markdown has them."""
    if not path.is_file():
        return StudentsWriting()
    try:
        text = decode(path.name, path.read_bytes(), None, repair=False).text
    except UserError:
        return StudentsWriting(
            at_risk=_("The earlier report could not be read, as it was not saved as UTF-8.")
        )
    name, answers, rest = _take_apart(text, sections)
    checksum = _CHECKSUM.search(text)
    if not (checksum or answers):  # it is some other file, which the user has asked to replace
        return StudentsWriting()
    is_edited = checksum is None or checksum[1] != _checksum(rest)
    at_risk = _("The earlier report had edits outside its answers.") if is_edited else None
    return StudentsWriting(name, answers, "\nnextword --plugin " in rest, at_risk)  # not a message


def with_checksum(report: str, sections: Sequence[str]) -> str:
    _name, _answers, rest = _take_apart(report, sections)
    return f"{report}\n[//]: # (nextword {_checksum(rest)})\n"  # not a message


def _take_apart(text: str, sections: Sequence[str]) -> tuple[str, dict[int, str], str]:
    """The name, the answers, and all the rest."""
    rest, *numbered = _ANSWER.split(_CHECKSUM.sub("", text))
    name = ""
    if found := _NAME.match(rest):
        name = re.sub(r"\\(.)", r"\1", _BLANK.sub("", found[1])).strip()
        rest = rest[: found.start(1)] + rest[found.end(1) :]
    answers: dict[int, str] = {}
    for number, title, following in zip(map(int, numbered[::3]), numbered[1::3], numbered[2::3], strict=True):
        # What is typed on the heading's own line begins the answer.
        following = _after_our_title(title) + following
        # An answer runs to our next section. It may have headings of its own, which come before that.
        headings = list(_SECTION.finditer(following))
        ours = [each for each in headings if " ".join(each[1].split()) in sections] or headings[-1:]
        end = ours[0].start() if ours else len(following)
        answers[number] = (answers.get(number, "") + "\n\n" + following[:end]).strip("\n").rstrip()
        rest += following[end:]
    return name, answers, rest


def _after_our_title(title: str) -> str:
    """Ours ends at a colon, whatever its language. A title that has none is all the student's."""
    typed = re.split("[:：]", title, maxsplit=1)[-1].strip()
    return typed and f"{typed}\n"


def _checksum(text: str) -> str:
    """An editor may change the white space unasked."""
    return hashlib.sha256("".join(text.split()).encode(errors="replace")).hexdigest()[:12]
