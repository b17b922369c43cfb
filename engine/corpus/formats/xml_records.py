"""XML, such as a feed or a data set. The elements or attributes of one name make a column."""

import re
from xml.etree import ElementTree

from engine.base.errors import UserError
from engine.base.hints import Fix, Hint
from engine.base.messages import _
from engine.base.progress import Progress
from engine.corpus.formats.content import reading_stage, require_memory_to_read
from engine.corpus.formats.records import SPEAKER_NAMES, Speaker, Table, plain_name
from engine.corpus.reading import Selection

_INDENT = re.compile(r"\n[ \t]+")
_MEMORY_PER_TAG = 300  # bytes


def looks_like(text: str, selection: Selection) -> bool:
    return selection.knows_annotation


def read(name: str, text: str, selection: Selection, progress: Progress) -> Table:
    require_memory_to_read(name, text.count("<") * _MEMORY_PER_TAG)
    try:
        root = ElementTree.fromstring(text.lstrip())
    except ElementTree.ParseError as error:
        cause = _("{name} is not sound {format} ({error}).", name=name, format="XML", error=str(error))
        raise UserError(cause, Hint(Fix.MEND_OR_RAW)) from None
    for line_break in root.iterfind(".//{*}br"):
        line_break.text = "\n"
    table, stage = Table("xml"), reading_stage(name)
    pending: list[tuple[ElementTree.Element, Speaker]] = [(root, ())]
    while pending:
        element, speaker = pending.pop()
        progress(0, stage)
        speaker = _speaker_of(element) or speaker
        for key, value in element.attrib.items():
            table.add(_local(key), value, speaker)
        if any(text and text.strip() for text in (element.text, *(child.tail for child in element))):
            table.add(_local(element.tag), _INDENT.sub(" ", "".join(element.itertext())), speaker)
        else:
            pending += [(child, speaker) for child in reversed(element)]
    return table


def _local(name: str) -> str:
    return name.rpartition("}")[2]


def _speaker_of(element: ElementTree.Element) -> Speaker:
    fields = [*element.attrib.items(), *((child.tag, child.text or "") for child in element[:20])]
    values = {plain_name(_local(key)): value.strip() for key, value in fields}
    return next(((values[name],) for name in SPEAKER_NAMES if values.get(name)), ())
