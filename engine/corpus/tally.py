"""The account of a reading: how much of each thing was taken from the files, left out of them, or cut."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from engine.base.formatting import listed
from engine.base.messages import Message, _
from engine.base.notes import Note

#: A line as the file has it, and as it is read without its annotation.
BeforeAndAfter = tuple[str, str]


#: The kinds of `Dropped` that have no `Category`.
_FILE, _NOT_LISTED = "file", "not listed one by one"  # not a message


@dataclass(frozen=True)
class Category:
    """A kind of thing that is counted, such as rows above a table."""

    #: `corpus --dropped --json` gives it as the `kind`, so it never changes, and is never translated.
    id: str
    #: So many of them in words, such as "3 rows above the table".
    describe: Callable[[int], Message]

    def counted(self, number: int) -> "Tally":
        return Tally(self, number, texts=())

    def dropped(self, texts: Sequence[str]) -> "Tally":
        """A tally that keeps the texts, so that the user can look through them."""
        return Tally(self, len(texts), texts)


class Tally(NamedTuple):
    category: Category
    number: int
    texts: Sequence[str]

    @property
    def label(self) -> Message:
        return self.category.describe(self.number)


#: One entry of an account: a tally, or the name of something that is not counted, such as "HTML tags".
Item = Tally | Message


def added_up(items: Iterable[Item]) -> list[Message]:
    """Each item once, with the tallies of a category summed across files. A tally of nothing is left out."""
    totals: dict[str, Item] = {}
    for item in items:
        if isinstance(item, Message):
            totals[item] = item
        elif item.number:
            earlier = totals.get(item.category.id)
            so_far = earlier.number if isinstance(earlier, Tally) else 0
            totals[item.category.id] = item.category.counted(so_far + item.number)
    return [total.label if isinstance(total, Tally) else total for total in totals.values()]


class DroppedKind(str):
    """An id that is the same in every language, with a heading for it in the user's."""

    heading: Message


class Dropped(NamedTuple):
    """Something that a file holds, and that is not read as its text."""

    kind: DroppedKind
    text: str
    times: int

    @property
    def heading(self) -> Message:
        return self.kind.heading


def list_dropped(items: Iterable[Item], skipped: Iterable[Message]) -> list[Dropped]:
    """Each different text in an account, and each reason for which a file was skipped, grouped by kind."""
    counts: Counter[tuple[str, str]] = Counter((_FILE, reason) for reason in skipped)
    tallies_of: defaultdict[str, list[Tally]] = defaultdict(list)
    for item in items:
        if isinstance(item, Message):
            counts[_NOT_LISTED, item] += 1
        elif item.texts:
            counts.update((item.category.id, text.strip()) for text in item.texts)
            tallies_of[item.category.id].append(item)
        elif item.number:
            counts[_NOT_LISTED, item.label] += 1

    headings = {_FILE: _("files"), _NOT_LISTED: _("not listed one by one")}
    headings |= {kind: added_up(tallies)[0] for kind, tallies in tallies_of.items()}
    kinds = {kind: DroppedKind(kind) for kind in headings}
    for kind in kinds.values():
        kind.heading = headings[kind]
    dropped = [Dropped(kinds[kind], text, times) for (kind, text), times in counts.items()]
    # The shortest lists come first, so that no long one hides them.
    sizes = Counter(each.kind for each in dropped)
    return sorted(dropped, key=lambda each: (sizes[each.kind], each.kind))


def taken_and_left_notes(
    taken: Sequence[Message], speakers: Sequence[str], left: Sequence[Message]
) -> list[Note]:
    """For files that hold more than their text: what was read, who wrote it, and what was not read."""
    said = []
    if taken and speakers:
        said.append(
            _("Taken: {what}, by {speakers}.", what=_with_semicolons(taken), speakers=listed(speakers))
        )
    elif taken:
        said.append(_("Taken: {what}.", what=_with_semicolons(taken)))
    if left:
        said.append(_("Left out: {what}.", what=_with_semicolons(left)))
    return list(map(Note, said))


def _with_semicolons(items: Sequence[Message]) -> Message:
    """Joined by halves, so that the messages of a long list are not nested deeply."""
    if len(items) == 1:
        return items[0]
    first, second = items[: len(items) // 2], items[len(items) // 2 :]
    # Translators: this joins the items of a list, where an item may itself have commas.
    return _("{first}; {second}", first=_with_semicolons(first), second=_with_semicolons(second))


def cut_notes(cuts: Iterable[Message]) -> list[Note]:
    return [Note(_("Cut: {what}.", what=cut)) for cut in cuts]


def skipped_notes(reasons: Iterable[Message]) -> list[Note]:
    # Translators: the reason is a whole sentence about a file in a folder.
    return [Note(_("Skipped: {reason}", reason=reason)) for reason in reasons]


def example_notes(example: BeforeAndAfter | None) -> list[Note]:
    if example is None:
        return []
    before, after = example
    # Translators: "Before" and "After" stand one above the other, with spaces that line up their texts.
    return [Note(_("Before: {line}", line=before)), Note(_("After:  {line}", line=after or _("(nothing)")))]
