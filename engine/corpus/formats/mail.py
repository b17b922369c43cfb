"""A mail, or a mailbox of them. A record is what one sender wrote, without what the mail quotes."""

import email
import email.errors
import re
from contextlib import suppress
from email.header import decode_header, make_header
from email.message import Message
from email.utils import parseaddr

from engine.base.errors import UserError
from engine.base.hints import Fix, Hint
from engine.base.progress import Progress, silent
from engine.corpus.files.decode import decode, normalise
from engine.corpus.formats import web_page
from engine.corpus.formats.content import Content, Tally
from engine.corpus.formats.records import Column, Speaker, from_column
from engine.corpus.reading import Selection

_SEPARATOR = re.compile(rb"^From \S.*\n(?=[\w-]+:)", re.MULTILINE)
_ESCAPED = re.compile(rb"^>(>*From )", re.MULTILINE)
_QUOTED = re.compile(
    r"^(?:On .*(?:\n.*)?wrote:\n+)?(?:>(?!>> [a-z]).*\n?)+"  # and not Python's prompt
    r"|^-{3,}\s?(?:Original Message|原始邮件)\s?-{3,}(?s:.*)",
    re.MULTILINE,
)


def read(name: str, data: bytes, encoding: str | None, selection: Selection, progress: Progress) -> Content:
    mails = list(filter(None, _SEPARATOR.split(data)))
    column = Column("text")
    quoted: list[str] = []
    for number, raw in enumerate(mails):
        progress(number / len(mails), f"reading {name}")
        try:
            mail = email.message_from_bytes(_ESCAPED.sub(rb"\1", raw))
            body = _body(name, mail, encoding)
        except RecursionError:
            raise UserError(f"{name} has a mail that is nested too deeply.", Hint(Fix.TRY_RAW)) from None
        quoted += _QUOTED.findall(body)
        column.add(_QUOTED.sub("", body), _sender(mail))
    left: list[Tally | str] = [
        "the headers and attachments",
        Tally.of(quoted, "passage", "quoted from another mail"),
    ]
    return from_column(name, "mail", column, selection, "mail", left)


def _body(name: str, mail: Message, encoding: str | None) -> str:
    """Its plain text, or else the text of its HTML."""
    for kind in ("text/plain", "text/html"):
        parts = [part for part in mail.walk() if part.get_content_type() == kind and not part.get_filename()]
        text = "\n\n".join(_decoded(name, part, encoding) for part in parts)
        if text.strip():
            return text if kind == "text/plain" else "\n".join(web_page.paragraphs(name, text, silent)[0])
    return ""


def _decoded(name: str, part: Message, encoding: str | None) -> str:
    """By the charset that it declares, unless that is plainly wrong."""
    if transfer := part["Content-Transfer-Encoding"]:  # `email` would not know "base64 "
        part.replace_header("Content-Transfer-Encoding", str(transfer).strip())
    data = part.get_payload(decode=True)
    assert isinstance(data, bytes)
    with suppress(LookupError, ValueError):
        return normalise(data.decode(part.get_content_charset("ascii")))
    return decode(name, data, encoding).text


def _sender(mail: Message) -> Speaker:
    name, address = parseaddr(str(mail.get("From", "")))
    with suppress(LookupError, ValueError, email.errors.MessageError):
        name = str(make_header(decode_header(name)))
    return tuple(filter(None, (name, address)))
