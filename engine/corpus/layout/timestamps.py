"""Regular expressions for the dates and times that programs write before a line. None has a group."""

_MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}"
DATE = r"\d{1,4}(?:[\u200e\u200f]?[-/.年月년월] ?\d{1,4}){1,2}[.日일]?"
TIME = (
    r"(?:(?:[上下]午|午[前後]|오[전후]) ?)?\d{1,2}:\d\d(?::\d\d)?(?:[.,]\d{1,3})?(?:\s?[AaPp]\.?[Mm]\b\.?)?"
)
_DAY = rf"(?:{DATE}|\d\d? {_MONTH}(?: \d{{4}})?|{_MONTH} \d\d?(?:, \d{{4}})?|Today at|Yesterday at)"
#: A time, with or without its day.
STAMP = rf"(?:{_DAY}[ ,T]{{1,2}})?{TIME}Z?"
