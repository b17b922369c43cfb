"""A SMILES file: a molecule a line, often with its name or number after a space."""

from engine.base.messages import _, ngettext
from engine.base.progress import Progress
from engine.corpus.formats.content import Content
from engine.corpus.reading import Selection
from engine.corpus.tally import Category

_MOLECULES = Category("molecule", lambda n: ngettext("{count:,} molecule", "{count:,} molecules", n))


def read(name: str, text: str, selection: Selection, progress: Progress) -> Content:
    rows = [line.split(maxsplit=1) for line in text.split("\n") if line.strip()]
    molecules = [row[0] for row in rows if row[0].lower() != "smiles"]  # a header
    named = sum(len(row) > 1 for row in rows)
    left = [_("what follows each molecule on its line")] if named else []
    return Content("smiles", "\n".join(molecules), [_MOLECULES.counted(len(molecules))], left)
