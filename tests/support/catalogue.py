"""The catalogue of messages as Babel extracts it, and a pseudo-locale: English, written in Cyrillic letters.

`make messages` runs this to write the template that translators start from.
"""

import gettext
import io
import re
import string
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from babel.messages import Catalog, extract, mofile, pofile

from engine.base.messages import DOMAIN, LOCALE_FOLDER, use_catalogue

ROOT = Path(__file__).parents[2]
TEMPLATE = LOCALE_FOLDER / f"{DOMAIN}.pot"
_LETTERS = "абцдефгхижклмнопюрстувшщыз"
_CYRILLIC = str.maketrans(string.ascii_letters, _LETTERS + _LETTERS.upper())


@cache
def extracted():
    catalogue = Catalog(project=DOMAIN, header_comment="", fuzzy=False)
    for file in sorted([*ROOT.glob("engine/**/*.py"), *ROOT.glob("tui/**/*.py")]):
        found = extract.extract_from_file(
            "python", file, comment_tags=["Translators:"], strip_comment_tags=True
        )
        for _, template, comments, _ in found:
            place = (
                file.relative_to(ROOT).as_posix(),
                None,
            )  # with no line, an edit elsewhere changes nothing
            catalogue.add(template, locations=[place], auto_comments=comments)
    return catalogue


def template_text():
    file = io.BytesIO()
    pofile.write_po(file, extracted(), width=None, omit_header=True, include_lineno=False)
    header = 'msgid ""\nmsgstr "Content-Type: text/plain; charset=utf-8\\n"\n\n'
    return header + file.getvalue().decode().rstrip("\n") + "\n"


def pseudo(text):
    """Placeholders stay as they are."""
    return "".join(
        part if part.startswith("{") else part.translate(_CYRILLIC)
        for part in re.split(r"(\{\w+[^{}]*\})", text)
    )


@cache
def pseudo_catalogue():
    """Compiled as a real one is, so a template that Babel cannot extract stays in English."""
    catalogue = Catalog(locale="en", fuzzy=False)
    for message in extracted():
        if message.id:
            catalogue.add(
                message.id, tuple(map(pseudo, message.id)) if message.pluralizable else pseudo(message.id)
            )
    file = io.BytesIO()
    mofile.write_mo(file, catalogue)
    file.seek(0)
    return gettext.GNUTranslations(file)


@contextmanager
def speaking(catalogue):
    earlier = use_catalogue(catalogue)
    try:
        yield
    finally:
        use_catalogue(earlier)


if __name__ == "__main__":
    TEMPLATE.write_text(template_text(), "utf-8")
