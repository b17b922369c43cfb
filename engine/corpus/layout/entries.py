"""Collections whose entries have blank lines inside them, or none between them: recipes, and tunes."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import pairwise

# In ABC notation, a tune begins with its number and has a key.
_TUNE_START = re.compile(r"^(?=X:\s*\d+\s*$)", re.MULTILINE)
_TUNE_FIELD = re.compile(r"[A-Za-z]:|%")
_KEY = re.compile(r"K:")

_AMOUNT = r"(?:\d{1,3}(?:[.,/-]\d{1,3})?[¼-¾⅐-⅞]?|[¼-¾⅐-⅞])"
_INGREDIENT = re.compile(
    rf"(?:[-*•▢] *)?({_AMOUNT})(?: ?{_AMOUNT})?(?:[a-z]{{1,4}}\.?)?\s+\(?\w.{{0,80}}(?<![.!?])$"
)
_INGREDIENTS_IN_A_LINE = re.compile(r"(?i:ingr[eé]dient\w*|zutaten) ?: .*\d")
_STEP = re.compile(r".{15,}[.!]\)?$|\d{1,2}[.)] ")
_BLANK_LINES = re.compile(r"\n\s*\n")
_LONGEST_TITLE = 70  # characters
_LONGEST_RECIPE = 100  # lines
# Shares of the lines.
_TUNE_FIELDS = 0.15
_FEWEST_INGREDIENTS, _MOST_INGREDIENTS, _FEWEST_STEPS = 0.15, 0.85, 0.05
# Shares of the amounts. A cook takes one or two of most things, and verses and lists count up.
_ONE_OR_TWO, _COUNTING_UP = 0.2, 0.7


def are_tunes(lines: list[str]) -> bool:
    fields = sum(bool(_TUNE_FIELD.match(line)) for line in lines)
    has_header = any(map(_TUNE_START.match, lines)) and any(map(_KEY.match, lines))
    return has_header and fields > _TUNE_FIELDS * len(lines)


def tunes(text: str) -> Iterator[str]:
    for tune in _TUNE_START.split(text):
        yield from _BLANK_LINES.split(tune)


def are_recipes(text: str) -> bool:
    """Whether runs of ingredients alternate with steps."""
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    ingredients = [line for line, is_one in zip(lines, _are_ingredients(lines), strict=True) if is_one]
    steps = sum(bool(_STEP.match(line)) for line in lines)
    if not _FEWEST_INGREDIENTS < len(ingredients) / len(lines) < _MOST_INGREDIENTS:
        return False
    amounts = [found[1] for found in map(_INGREDIENT.match, ingredients) if found]
    small = sum(amount[0] in "12¼½¾" and not amount[1:2].isdigit() for amount in amounts)
    counting = sum(first.isdigit() and second == str(int(first) + 1) for first, second in pairwise(amounts))
    if small < _ONE_OR_TWO * len(amounts) or counting > _COUNTING_UP * len(amounts):
        return False
    found = sum(1 for _ in recipes(text))
    return steps > _FEWEST_STEPS * len(lines) and found > 1 and len(lines) / found < _LONGEST_RECIPE


def recipes(text: str) -> Iterator[str]:
    lines = _BLANK_LINES.sub("\n\n", text.strip()).split("\n")
    starts = _recipe_starts([line.strip() for line in lines])
    for start, stop in pairwise([0, *starts, len(lines)]):
        yield "\n".join(lines[start:stop])


def _recipe_starts(lines: list[str]) -> Iterator[int]:
    """A recipe begins at its title, between the steps of the one before and its own ingredients."""
    times_said = Counter(map(_as_heading, lines))
    opening = _as_heading(lines[0])

    def rank(number: int) -> tuple[bool, bool, bool, int]:
        """The likeliest title is the greatest."""
        heading = _as_heading(lines[number])
        is_its_own = times_said[heading] == 1  # unlike Ingredients, or Serves 4
        is_set_apart = not any(map(str.isalpha, lines[number - 1]))
        # Of two that may be titles, the earlier is a last note. Of two headings, the earlier comes first.
        place = number if is_its_own and is_set_apart else -number
        return heading == opening, is_set_apart, is_its_own, place

    titles: list[int] = []
    has_ingredients = has_steps = False
    for number, (line, is_ingredient) in enumerate(zip(lines, _are_ingredients(lines), strict=True)):
        if is_ingredient:
            if titles:
                yield max(titles, key=rank)
            has_ingredients, has_steps, titles = True, False, []
        elif has_ingredients and _STEP.match(line):
            has_steps = True
        elif has_steps and _may_be_title(line, lines[number - 1]):
            titles.append(number)


def _may_be_title(line: str, above: str) -> bool:
    goes_on_from_above = above[-1:].isalpha()
    return len(line) <= _LONGEST_TITLE and any(map(str.isalpha, line)) and not goes_on_from_above


def _are_ingredients(lines: list[str]) -> list[bool]:
    """Each has another near it, which a wrapped step that goes on "20 minutes or until" has not."""
    has_amount = [bool(_INGREDIENT.match(line)) for line in lines]
    return [
        (has_amount[number] and sum(has_amount[max(number - 2, 0) : number + 3]) > 1)
        or bool(_INGREDIENTS_IN_A_LINE.match(line))
        for number, line in enumerate(lines)
    ]


def _as_heading(line: str) -> str:
    """The same for Serves 4 and Serves 6, and for Title: Bread and Title: Soup."""
    return "".join(filter(str.isalpha, line[:_LONGEST_TITLE].partition(":")[0])).lower()


SPLITTERS: dict[str, Callable[[str], Iterator[str]]] = {"recipes": recipes, "tunes": tunes}
