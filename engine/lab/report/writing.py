# MOVED to engine.lab.report.document
# ruff: noqa
from engine.lab.report.document import _STAGES, write_report, files_in_the_way, _parts
