"""Looks for the usual mistakes in a user's models, and says where to look."""

from collections.abc import Iterator

from engine.corpus.corpus import Corpus
from engine.kinds import with_torch
from engine.plugins.blame import PluginError
from engine.plugins.check_counting import counting_checks
from engine.plugins.findings import Finding
from engine.plugins.plugin import Plugin, PluginSource, plugins_in
from engine.plugins.shapes import SHAPES_IN_WORDS
from engine.progress import Progress, listening, portion


def check(source: PluginSource, corpus: Corpus, progress: Progress) -> list[Finding]:
    plugins, misfits = plugins_in(source)
    findings: list[Finding] = []
    for index, plugin in enumerate(plugins):
        own_progress = portion(progress, index, len(plugins))
        with listening(own_progress):
            findings += _run_checks(plugin, corpus, own_progress)
    for misfit in misfits:
        findings.append(Finding(misfit.name, "is a model", False, f"{misfit} {SHAPES_IN_WORDS}"))
    return findings


def _run_checks(plugin: Plugin, corpus: Corpus, progress: Progress) -> Iterator[Finding]:
    make_checks = counting_checks
    if plugin.shape == "network":
        make_checks = with_torch("engine.plugins.check_network:network_checks")
    progress(0, f"making {plugin.name}")
    try:
        checks = make_checks(plugin, corpus, progress)
    except PluginError as error:
        yield Finding(plugin.name, "runs", False, str(error))
        return
    yield Finding(plugin.name, "runs", True, "It can be made, and it takes the text.")

    for index, each in enumerate(checks):
        progress(index / len(checks), f"{plugin.name}: {each.name}")
        try:
            holds, detail = each.run()
        except PluginError as error:
            holds, detail = False, str(error)
        yield Finding(plugin.name, each.name, holds, detail)
        if each.is_vital and not holds:
            return
