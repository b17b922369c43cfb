from pathlib import Path

from engine.lab.report.document import write_report


def report(models, conditions):
    """Its Markdown. It is written in the test's own folder."""
    write_report(Path("report.md"), models, conditions, overwrite=True)
    return Path("report.md").read_text()
