"""The report's section on the student's own code: what `check` says of it, and which models are of it."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from engine.base.formatting import listed
from engine.base.messages import Message, _, sentences
from engine.base.progress import Progress
from engine.base.tables import Table
from engine.corpus.corpus import read_corpus
from engine.corpus.files.named import STARTER
from engine.corpus.reading import Reading
from engine.lab.report.parts import Checks, Paragraph, Part
from engine.library.saved import SavedModel
from engine.plugins import registry
from engine.plugins.check import check
from engine.plugins.findings import Finding, Setting
from engine.plugins.functions import SIGNATURES
from engine.plugins.source import student_in

_MOST_MISTAKES = 5


def student_named_in_code() -> str:
    names = (student_in(source) for source in reversed(registry.SOURCES) if isinstance(source, Path))
    return next(filter(None, names), "")


def own_code(models: Sequence[SavedModel], progress: Progress) -> list[Part]:
    """Of all that is plugged in. It is checked on the starter text, as `check` and `grade` do."""
    if not registry.SOURCES:
        return []
    own = [model for model in models if model.manifest.is_plugin]
    arguments = tuple(word for model in own for word in (model.manifest.training or {}).get("set", ()))
    starter = read_corpus([STARTER], Reading(), Path(), None, progress)
    findings = check(registry.SOURCES, Setting(starter, progress, arguments))

    rows, mistakes = [], []
    for name, group in groupby(findings, key=lambda finding: finding.model):
        found = list(group)
        passed, total = sum(each.holds for each in found), found[0].out_of
        trained = [model.name for model in own if model.manifest.kind == name]
        rows.append((name, _("{count} of {total}", count=passed, total=total), listed(trained) or "–"))
        mistakes += [_mistake(each) for each in found if not each.holds][:1]
    names = [source.__name__ if callable(source) else Path(source).name for source in registry.SOURCES]
    about = sentences(
        _("This is what nextword's checks find in {files}.", files=listed(names)),
        None if mistakes else _("Every check passes."),
        _("The exercises below use nextword's own sampler, perplexity and beam search.")
        if any(each.model in SIGNATURES for each in findings)
        else None,
    )
    table = Table((_("class or function"), _("checks passed"), _("its models")), rows)
    return [Paragraph(about), Checks(table), *map(Paragraph, mistakes[:_MOST_MISTAKES])]


def _mistake(finding: Finding) -> Message:
    return _("{name}, {check}: {detail}", name=finding.model, check=finding.label, detail=finding.detail)
