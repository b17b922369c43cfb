from pathlib import Path

from engine.lab.report.document import write_report
from engine.lab.settings import ReportSettings


def report(models, conditions, **settings):
    """Its Markdown. It is written in the test's own folder."""
    write_report(Path("report.md"), ReportSettings(**settings), models, conditions, overwrite=True)
    return Path("report.md").read_text()
