"""Collections whose entries have blank lines inside them, or none between them: recipes, and tunes."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import pairwise

# In ABC notation, a tune begins with its number and has a key.
_TUNE_START = re.compile(r"^(?=X:\s*\d+\s*$)", re.MULTILINE)
_TUNE_FIELD = re.compile(r"[A-Za-z]:|%")
_KEY = re.compile(r"K:")

_AMOUNT = r"(?:\d{1,4}(?:[.,/-]\d{1,3})?[¼-¾⅐-⅞]?|[¼-¾⅐-⅞])"
_INGREDIENT = re.compile(
    rf"(?:[-*•▢] *)?{_AMOUNT}(?: ?{_AMOUNT})?(?:[a-z]{{1,4}}\.?)?\s+\(?\w.{{0,80}}(?<![.!?])$"
)
_STEP = re.compile(r".{15,}[.!]\)?$|\d{1,2}[.)] ")
_BLANK_LINES = re.compile(r"\n\s*\n")
_LONGEST_TITLE = 70  # characters
# Shares of the lines.
_TUNE_FIELDS = 0.15
_FEWEST_INGREDIENTS, _MOST_INGREDIENTS, _FEWEST_STEPS = 0.2, 0.85, 0.05


def are_tunes(lines: list[str]) -> bool:
    fields = sum(bool(_TUNE_FIELD.match(line)) for line in lines)
    has_header = any(map(_TUNE_START.match, lines)) and any(map(_KEY.match, lines))
    return has_header and fields > _TUNE_FIELDS * len(lines)


def are_recipes(lines: list[str]) -> bool:
    """Whether runs of ingredients alternate with steps. Numbered verses differ, in that they count up."""
    amounts = [line.lstrip("-*•▢ ").split()[0] for line in lines if _INGREDIENT.match(line)]
    steps = sum(bool(_STEP.match(line)) for line in lines)
    is_mixed = _FEWEST_INGREDIENTS < len(amounts) / len(lines) < _MOST_INGREDIENTS
    counts_up = sum(first.isdigit() and second == str(int(first) + 1) for first, second in pairwise(amounts))
    return (
        is_mixed
        and len(amounts) > 3
        and steps > _FEWEST_STEPS * len(lines)
        and counts_up < 0.7 * len(amounts)
    )


def tunes(text: str) -> Iterator[str]:
    for tune in _TUNE_START.split(text):
        yield from _BLANK_LINES.split(tune)


def recipes(text: str) -> Iterator[str]:
    """A recipe begins at the last title between one recipe's steps and the next one's ingredients."""
    lines = _BLANK_LINES.sub("\n\n", text).split("\n")
    times_said = Counter(map(_as_heading, lines))
    start = 0
    title = None
    has_ingredients = has_steps = False
    for number, line in enumerate(map(str.strip, lines)):
        if _INGREDIENT.match(line):
            if has_steps and title is not None:
                yield "\n".join(lines[start:title])
                start = title
            has_ingredients, has_steps, title = True, False, None
        elif has_ingredients and _STEP.match(line):
            has_steps = True
        elif has_steps and _may_be_title(line, after_blank=not lines[number - 1].strip()):
            is_heading = times_said[_as_heading(line)] > 1  # such as Ingredients, or Serves 4
            if title is None or not is_heading:
                title = number
    yield "\n".join(lines[start:])


def _may_be_title(line: str, after_blank: bool) -> bool:
    return after_blank and len(line) <= _LONGEST_TITLE and any(map(str.isalpha, line))


def _as_heading(line: str) -> str:
    return "".join(filter(str.isalpha, line[:_LONGEST_TITLE])).lower()


SPLITTERS: dict[str, Callable[[str], Iterator[str]]] = {"recipes": recipes, "tunes": tunes}
