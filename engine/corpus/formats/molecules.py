"""A SMILES file: a molecule a line, often with its name or number after a space."""

from engine.base.progress import Progress
from engine.corpus.formats.content import Content, Tally
from engine.corpus.reading import Selection


def read(name: str, text: str, selection: Selection, progress: Progress) -> Content:
    rows = [line.split(maxsplit=1) for line in text.split("\n") if line.strip()]
    molecules = [row[0] for row in rows if row[0].lower() != "smiles"]  # a header
    named = sum(len(row) > 1 for row in rows)
    left = ["what follows each molecule on its line"] if named else []
    return Content("smiles", "\n".join(molecules), [Tally(len(molecules), "molecule")], left)
