"""Follows a run from the command line, and reports how it ended."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from engine.base.errors import UserError
from engine.base.formatting import part_of
from engine.library.baselines import Baselines
from engine.library.curves import learning_curves
from engine.library.listing import Listing, looks_of
from engine.workspace import Workspace
from tui.cli import output
from tui.training.status import outcome, sizes


def record(listing: Listing) -> dict[str, Any]:
    """A model as `--json` gives it."""
    return {
        "name": listing.name,
        "kind": listing.kind,
        "status": listing.status,
        "valid_perplexity": listing.run.valid_perplexity,
        "valid_text": listing.valid_text,
        "seconds": listing.seconds,
        "corpus": listing.corpus.name if listing.corpus else None,
        "sizes": listing.run.sizes,
        "problem": str(listing.problem) if listing.problem else None,
        "notes": [str(note) for note in dict.fromkeys([*listing.run.notes, *listing.caveats])],
    }


def follow(workspace: Workspace, name: str) -> Listing:
    """Show the run until its worker has gone: live on a terminal, and otherwise as lines of a log."""
    display = _live_display(workspace, name) if sys.stderr.isatty() else _log_display(name)
    with display as show:
        for listing in workspace.follow(name):
            show(listing)
    return listing


def conclude(listing: Listing, as_json: bool) -> None:
    if listing.problem and not listing.needs_plugin:
        raise UserError(f"{listing.name} failed.", str(listing.problem))
    resume = f"`nextword resume {listing.name}` goes on from its last checkpoint."
    if listing.status == "interrupted":
        raise UserError(f"The worker of {listing.name} was killed, or ran out of memory or disk.", resume)
    headline, *notes = outcome(listing)
    if as_json:
        output.emit(record(listing))
        if listing.run.valid_perplexity is None or listing.warning:
            output.remark(headline)
    elif listing.run.sizes and not listing.problem:
        output.write(f"{headline} ({sizes(listing)})")
    else:
        output.write(str(headline))
    output.remark(*notes)
    if listing.status == "paused":
        output.remark(resume)


@contextmanager
def _log_display(name: str) -> Iterator[Callable[[Listing], None]]:
    told_steps: set[int] = set()

    def log(listing: Listing) -> None:
        for point in listing.run.curve:
            if point.train_loss is None or point.step in told_steps:
                continue
            told_steps.add(point.step)
            losses = f"train loss {point.train_loss:.3f}"
            if point.valid_loss is not None:
                losses += f", validation loss {point.valid_loss:.3f}"
                if point.valid_share < 1:
                    losses += f" on {part_of('the validation text', point.valid_share)}"
            output.remark(f"step {point.step}: {losses}")

    output.remark(f"Waiting for {name}…")
    yield log


@contextmanager
def _live_display(workspace: Workspace, name: str) -> Iterator[Callable[[Listing], None]]:
    from rich.console import Group
    from rich.live import Live

    from tui.style import fit, line
    from tui.training import drawing
    from tui.widgets.plot import draw_plot

    screen = output.console(stderr=True)
    listings = workspace.models()
    baselines = Baselines(workspace.home)
    shown = None

    def draw(listing: Listing) -> None:
        nonlocal shown
        if listing.run == shown:
            return
        shown = listing.run
        width = min(screen.width, 80)
        plot_height = min(screen.height - 6, 14)
        curves = learning_curves(name, listing.run, baselines.of(listing, listings), looks_of(listings))
        lines = draw_plot(curves, width, plot_height) if curves else []
        lines.append(drawing.progress(listing, width))
        lines.append(line((f"{name}: ", "bold"), drawing.activity(listing)))
        curve = listing.run.curve
        if curve and curve[-1].step > 0:
            lines.append(fit(f"“{curve[-1].sample}”", width, "italic"))
        live.update(Group(*lines), refresh=True)

    with Live(console=screen, auto_refresh=False, transient=True) as live:
        yield draw
