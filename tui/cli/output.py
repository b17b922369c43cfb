"""Results go to standard output, and progress and notes to standard error.

Rich is imported only when there is something to draw, which keeps scripted runs quick.
"""

import json
import math
import shutil
import sys
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

import click
import msgspec

from engine.base import tables
from engine.base.messages import Message, in_english
from engine.base.notes import Note
from engine.base.progress import Progress, listening, silent
from engine.base.visible import visible

if TYPE_CHECKING:
    from rich.console import Console, RenderableType
    from rich.table import Table

_PATIENCE = 0.4  # seconds


def emit(record: dict[str, Any]) -> None:
    """One line of strict JSON, the same in every language. A number that is infinite or not known is null."""
    click.echo(json.dumps(_strict(record), allow_nan=False))


def emit_many(records: Sequence[msgspec.Struct]) -> None:
    """The fast twin of `emit`, for records that hold no messages."""
    lines = msgspec.json.Encoder().encode_lines(records).decode().split("\n")
    # `json` writes only ASCII, which survives any encoding and cannot act on a terminal.
    write("\n".join(line if line.isascii() else _in_ascii(line) for line in lines[:-1]))


def _in_ascii(line: str) -> str:
    return json.dumps(json.loads(line), separators=(",", ":"))


def _strict(value: Any) -> Any:
    if isinstance(value, dict):
        return {_strict(key): _strict(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(inner) for inner in value]
    if isinstance(value, Note):
        return in_english(value.with_flags())
    if isinstance(value, Message):
        return in_english(value)
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value


def write(text: str) -> None:
    """A line of users' text: exactly as it is in a pipe, and with its controls shown on a terminal."""
    if sys.stdout.isatty():
        text = visible(text, lines=True)
    sys.stdout.write(text + "\n")
    sys.stdout.flush()


def note(*notes: str | Note) -> None:
    for each in notes:
        click.echo(visible(str(each)), err=True)


def console(*, stderr: bool = False) -> "Console":
    from rich.console import Console

    stream = sys.stderr if stderr else sys.stdout
    width = None if stream.isatty() else shutil.get_terminal_size((100, 24)).columns
    return Console(stderr=stderr, width=width, markup=False, emoji=False, highlight=False)


def draw(*parts: "RenderableType") -> None:
    from tui.widgets.table import in_any_script

    screen = console()
    with screen.capture() as captured:
        for part in parts:
            screen.print(in_any_script(part))
    click.echo("\n".join(line.rstrip() for line in captured.get().splitlines()), color=True)


def table(*headings: str, numeric: Collection[str] = ()) -> "Table":
    """A plain table. The columns of numbers are set to the right."""
    from tui.widgets.table import Table

    made = Table(box=None, header_style="bold", pad_edge=False)
    for heading in headings:
        made.add_column(heading, justify="right" if heading in numeric else "left", overflow="fold")
    return made


def draw_table(content: tables.Table) -> None:
    """One of the engine's tables, without its title and footer."""
    headings, *rows = zip(*content.shown_columns(), strict=True)
    made = table(*headings, numeric=content.numeric)
    for row in rows:
        made.add_row(*row)
    draw(made)


class WaitingBar:
    """A bar that appears only after a wait, and can be cleared to make room for a result."""

    def __init__(self) -> None:
        self._shown = ExitStack()
        self._draw: Progress | None = None
        self._due = time.monotonic() + _PATIENCE

    def progress(self, share: float, stage: Message) -> None:
        if self._draw is None and time.monotonic() > self._due:
            self._draw, _ = self._shown.enter_context(live())
        if self._draw:
            self._draw(share, stage)

    def clear(self) -> None:
        self._shown.close()
        self._draw, self._due = None, time.monotonic() + _PATIENCE


@contextmanager
def bar_while_waiting() -> Iterator[WaitingBar]:
    bar = WaitingBar()
    try:
        with listening(bar.progress):
            yield bar
    finally:
        bar.clear()


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A callback that draws a bar, which vanishes at the end. It is silent off a terminal."""
    with live() as (progress, _), listening(progress):
        yield progress


@contextmanager
def live() -> "Iterator[tuple[Progress, Callable[[Sequence[RenderableType]], None]]]":
    """Like `progress_bar`, with a second callback that replaces what stands over the bar."""
    if not sys.stderr.isatty():
        yield silent, lambda lines: None
        return
    from rich import progress as rich
    from rich.console import Group
    from rich.live import Live

    screen = console(stderr=True)
    bar = rich.Progress(
        rich.SpinnerColumn(),
        rich.BarColumn(),
        rich.TaskProgressColumn(),
        rich.TextColumn("{task.description}", markup=False),
        console=screen,
    )
    task = bar.add_task("", total=1.0001)  # never quite reached, or the spinner would stop

    def progress(share: float, stage: Message) -> None:
        bar.update(task, completed=share, description=visible(stage))

    with Live(bar, console=screen, transient=True, refresh_per_second=5, redirect_stdout=False) as shown:
        yield progress, lambda lines: shown.update(Group(*lines[: screen.height - 2], bar))


def or_in_lines(progress: Progress) -> Progress:
    """For work of minutes: off a terminal, where there is no bar, each new stage is a line."""
    last = ""

    def say(share: float, stage: Message) -> None:
        nonlocal last
        if stage != last:
            note(last := stage)

    return progress if sys.stderr.isatty() else say
