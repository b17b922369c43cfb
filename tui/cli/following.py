"""Follows a run from the command line, and reports how it ended."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from engine.errors import UserError
from engine.store.listing import Listing
from engine.training.level import Levels
from engine.workspace import Workspace
from tui.cli import output
from tui.drawing.words import outcome, sizes


def record(listing: Listing) -> dict[str, Any]:
    """A model as `--json` gives it."""
    corpus = listing.manifest.corpus if listing.manifest else None
    return {
        "name": listing.name,
        "kind": listing.kind,
        "status": listing.status,
        "valid_perplexity": listing.run.valid_perplexity,
        "valid_text": listing.valid_text,
        "seconds": listing.seconds,
        "corpus": corpus.name if corpus else None,
        "sizes": listing.run.sizes,
        "problem": listing.problem or None,
    }


def follow(workspace: Workspace, name: str) -> Listing:
    """Show the run until its worker has gone: live on a terminal, and otherwise as lines of a log."""
    with _display(workspace, name) as show:
        for listing in workspace.follow(name):
            show(listing)
    return listing


def conclude(listing: Listing, as_json: bool) -> None:
    if listing.problem:
        raise UserError(f"{listing.name} failed.", listing.problem)
    resume = f"`nextword resume {listing.name}` goes on from its last checkpoint."
    if listing.status == "interrupted":
        raise UserError(f"The worker of {listing.name} was killed, or ran out of memory or disk.", resume)
    headline, *notes = outcome(listing)
    if as_json:
        output.emit(record(listing))
        output.remark(*[headline] * (listing.run.valid_perplexity is None))
    else:
        output.write(headline + f" ({sizes(listing)})" * bool(listing.run.sizes))
    output.remark(*notes, *[resume] * (listing.status == "paused"))


@contextmanager
def _display(workspace: Workspace, name: str) -> Iterator[Any]:
    if not sys.stderr.isatty():
        told = set[int]()
        output.remark(f"Waiting for {name}…")

        def log(listing: Listing) -> None:
            for point in listing.run.curve:
                if point.train_loss is not None and point.step not in told:
                    told.add(point.step)
                    valid = "" if point.valid_loss is None else f", held-out loss {point.valid_loss:.3f}"
                    output.remark(f"step {point.step}: train loss {point.train_loss:.3f}{valid}")

        yield log
        return

    from rich.console import Group
    from rich.live import Live

    from tui.drawing import training
    from tui.drawing.ink import fit, line

    screen, listings, shown = output.console(stderr=True), workspace.models(), None
    levels = Levels(workspace.home)

    def draw(listing: Listing) -> None:
        nonlocal shown
        if listing.run != shown:
            shown, width = listing.run, min(screen.width, 80)
            level = levels.of(listing, listings)
            lines = [
                *training.curves(listing, level, width, min(screen.height - 6, 12)),
                training.progress(listing, width),
            ]
            lines.append(line((f"{name}: ", "bold"), training.pace(listing)))
            lines += [
                fit(f"“{point.sample}”", width, "italic") for point in listing.run.curve[-1:] if point.step
            ]
            live.update(Group(*lines), refresh=True)

    with Live(console=screen, auto_refresh=False, transient=True) as live:
        yield draw
