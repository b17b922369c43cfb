"""The catalogue of messages as Babel extracts it, and a pseudo-locale: English, written in Cyrillic letters.

`make messages` runs this to bring each language's .po file up to date, and to compile it.
"""

import gettext
import io
import re
import string
import sys
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from unittest import mock

import click
from babel.messages import Catalog, extract, mofile, pofile

from engine.base.messages import DOMAIN, ENGLISH, LANGUAGES, LOCALE_FOLDER, use_catalogue
from engine.base.setting_names import CHOICES, FIELDS
from engine.excerpts import every_excerpt

ROOT = Path(__file__).parents[2]
TRANSLATED = [language for language in LANGUAGES if language != ENGLISH]
#: How those of click's own messages begin that our commands can show.
_OF_CLICK = (
    *("Usage:", "Options", "Show this message", "default:", "Missing command", "Missing argument"),
    *("Got unexpected", "No such", "Did you mean", "Option {name", "Invalid value for"),
    *("{value!r} is not {choice}", "{value!r} is not a valid {number_type}", "{value} is not in the range"),
)
_LETTERS = "абцдефгхижклмнопюрстувшщыз"
_CYRILLIC = str.maketrans(string.ascii_letters, _LETTERS + _LETTERS.upper())


@cache
def extracted():
    catalogue = Catalog(project=DOMAIN, header_comment="", fuzzy=False)
    for file in sorted([*ROOT.glob("engine/**/*.py"), *ROOT.glob("tui/**/*.py")]):
        place = file.relative_to(ROOT).as_posix(), None  # with no line, an edit elsewhere changes nothing
        for _, template, comments, context in _found_in(file):
            catalogue.add(template, locations=[place], auto_comments=comments, context=context)
    for context, names in (("field", FIELDS), ("choice", CHOICES)):
        for name in names:
            catalogue.add(name, locations=[("engine/base/setting_names.py", None)], context=context)
    for excerpt in filter(lambda excerpt: excerpt.summary, every_excerpt()):
        comment = f"The docstring of {excerpt.name}, which is shown over its code."
        catalogue.add(excerpt.summary, locations=[(excerpt.path, None)], auto_comments=[comment])
    for file in sorted(Path(click.__file__).parent.glob("*.py")):
        for _, template, _, _ in _found_in(file):
            if (template if isinstance(template, str) else template[0]).startswith(_OF_CLICK):
                catalogue.add(template, locations=[("click", None)])
    return catalogue


def _found_in(file):
    return extract.extract_from_file("python", file, comment_tags=["Translators:"], strip_comment_tags=True)


def po_file(language):
    return LOCALE_FOLDER / language / "LC_MESSAGES" / f"{DOMAIN}.po"


def updated(language):
    """Every message of the source, with its translation if the language's .po file has one."""
    path = po_file(language)
    old = pofile.read_po(io.BytesIO(path.read_bytes())) if path.exists() else Catalog(header_comment="")
    catalogue = Catalog(language, header_comment=old.header_comment, fuzzy=False)
    for message in filter(lambda message: message.id, extracted()):
        known = old.get(message.id, message.context)
        catalogue.add(
            message.id,
            known.string if known and known.id == message.id and not known.fuzzy else None,
            message.locations,
            auto_comments=message.auto_comments,
            context=message.context,
        )
    return catalogue


def po_and_mo(catalogue):
    """The two files' bytes. They have no date, so the same messages always give the same files."""
    header = [("Language", str(catalogue.locale)), ("Plural-Forms", catalogue.plural_forms)]
    header.append(("Content-Type", "text/plain; charset=utf-8"))
    po, mo = io.BytesIO(), io.BytesIO()
    with mock.patch.object(Catalog, "mime_headers", header):
        pofile.write_po(po, catalogue, width=None, include_lineno=False)
        mofile.write_mo(mo, catalogue)
    return po.getvalue(), mo.getvalue()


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
            string = tuple(map(pseudo, message.id)) if message.pluralizable else pseudo(message.id)
            catalogue.add(message.id, string, context=message.context)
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
    for language in TRANSLATED:
        path, catalogue = po_file(language), updated(language)
        path.parent.mkdir(parents=True, exist_ok=True)
        po, mo = po_and_mo(catalogue)
        path.write_bytes(po)
        path.with_suffix(".mo").write_bytes(mo)
        missing = [each for each in catalogue if each.id and not (each.string and all(each.string))]
        sys.stdout.write(f"{path.relative_to(ROOT)}: {len(missing)} to translate\n")
