"""A mail, or a mailbox of them. A record is what one sender wrote, without what the mail quotes."""

import email
import email.errors
import re
from contextlib import suppress
from email.header import decode_header, make_header
from email.message import Message as Mail
from email.utils import parseaddr

from engine.base.errors import UserError
from engine.base.hints import Fix, Hint
from engine.base.messages import _, ngettext
from engine.base.progress import Progress, silent
from engine.corpus.formats import web_page
from engine.corpus.formats.content import Content, reading_stage
from engine.corpus.formats.encoding import decode
from engine.corpus.formats.records import Column, RecordCategories, Speaker, from_column
from engine.corpus.plain_text import normalise
from engine.corpus.reading import Selection
from engine.corpus.tally import Category

_SEPARATOR = re.compile(rb"^From \S.*\n(?=[\w-]+:)", re.MULTILINE)
_ESCAPED = re.compile(rb"^>(>*From )", re.MULTILINE)
_QUOTED = re.compile(
    r"^(?:On .*(?:\n.*)?wrote:\n+)?(?:>(?!>> [a-z]).*\n?)+"  # and not Python's prompt
    r"|^-{3,}\s?(?:Original Message|原始邮件)\s?-{3,}(?s:.*)",
    re.MULTILINE,
)
_MAILS = RecordCategories(
    Category("mail", lambda n: ngettext("{count:,} mail", "{count:,} mails", n)),
    Category(
        "mail with no text",  # not a message
        lambda n: ngettext("{count:,} mail with no text", "{count:,} mails with no text", n),
    ),
    Category(
        "mail by others",  # not a message
        lambda n: ngettext("{count:,} mail by others", "{count:,} mails by others", n),
    ),
)
_QUOTATIONS = Category(
    "passage quoted from another mail",  # not a message
    lambda n: ngettext(
        "{count:,} passage quoted from another mail", "{count:,} passages quoted from another mail", n
    ),
)


def read(name: str, data: bytes, encoding: str | None, selection: Selection, progress: Progress) -> Content:
    mails = list(filter(None, _SEPARATOR.split(data)))
    column = Column("text")
    quoted: list[str] = []
    for number, raw in enumerate(mails):
        progress(number / len(mails), reading_stage(name))
        try:
            mail = email.message_from_bytes(_ESCAPED.sub(rb"\1", raw))
            body = _body(name, mail, encoding)
        except RecursionError:
            cause = _("{name} has a mail that is nested too deeply.", name=name)
            raise UserError(cause, Hint(Fix.TRY_RAW)) from None
        quoted += _QUOTED.findall(body)
        column.add(_QUOTED.sub("", body), _sender(mail))
    left = _("the headers and attachments"), _QUOTATIONS.dropped(quoted)
    return from_column(name, "mail", column, selection, _MAILS, left)


def _body(name: str, mail: Mail, encoding: str | None) -> str:
    """Its plain text, or else the text of its HTML."""
    for kind in ("text/plain", "text/html"):
        parts = [part for part in mail.walk() if part.get_content_type() == kind and not part.get_filename()]
        text = "\n\n".join(_decoded(name, part, encoding) for part in parts)
        if text.strip():
            return text if kind == "text/plain" else "\n".join(web_page.paragraphs(name, text, silent)[0])
    return ""


def _decoded(name: str, part: Mail, encoding: str | None) -> str:
    """A part's text, by the charset that it declares, unless that is plainly wrong."""
    if transfer := part["Content-Transfer-Encoding"]:  # `email` would not know "base64 "
        part.replace_header("Content-Transfer-Encoding", str(transfer).strip())
    data = part.get_payload(decode=True)
    assert isinstance(data, bytes)
    with suppress(LookupError, ValueError):
        return normalise(data.decode(part.get_content_charset("ascii")))
    return decode(name, data, encoding).text


def _sender(mail: Mail) -> Speaker:
    name, address = parseaddr(str(mail.get("From", "")))
    with suppress(LookupError, ValueError, email.errors.MessageError):
        name = str(make_header(decode_header(name)))
    return tuple(filter(None, (name, address)))
