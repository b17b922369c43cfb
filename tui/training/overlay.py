"""The view that lays runs of one text over each other, as they train or afterwards."""

from collections.abc import Callable, Sequence

from rich.cells import cell_len
from rich.text import Text
from textual.app import ComposeResult
from textual.signal import Signal

from engine.base.formatting import clamp
from engine.base.messages import N_, _
from engine.excerpts import Topic
from engine.library import overlay
from engine.library.curves import SHAPE_LABELS
from engine.library.listing import Listing
from engine.plots.plot import Plot
from engine.training.trend import trend_of
from tui import actions
from tui.actions import keyed
from tui.bindings import bindings
from tui.style import (
    KEY,
    MUTED,
    as_many_as_fit,
    bold,
    colour_of,
    dotted,
    fit,
    line,
    padded,
    pointer,
    tail,
    wrap,
)
from tui.training.drawing import model_choice, status
from tui.training.perplexities import shown_perplexity
from tui.training.runs import Runs
from tui.widgets.canvas import Drawing, Drawn
from tui.widgets.dialogs import Pick, ask_and_save_plots
from tui.widgets.menu import scrolled
from tui.widgets.page import View
from tui.widgets.plot import draw_plot

_USUAL_RUNS = 4
_ROW_WIDTH = 60


class OverlayView(View[str]):
    """Closes with the name of a run to rewind."""

    BINDINGS = bindings(actions.OVERLAY)
    TOPIC = Topic.TIMELINE

    def __init__(
        self,
        of_text: Listing,
        names: Sequence[str],
        runs: Runs,
        updated: Signal[Runs],
        retrain: Callable[[Listing, Callable[[str], object]], None],
    ) -> None:
        """With no `names`, it shows the newest runs of that model's text, and the model itself."""
        super().__init__(_("Overlay"))
        self._of_text, self._runs, self._updated, self._retrain = of_text, runs, updated, retrain
        offered = [each.name for each in overlay.runs_beside(of_text, runs.listings)]
        newest = sorted(offered, key=lambda name: name == of_text.name)[-_USUAL_RUNS:]
        self._names = list(names) or newest
        self._chosen, self._by, self._plot, self._top = self._names[-1], "step", 0, 0
        self._picture = Drawing(self._draw)

    def compose_box(self) -> ComposeResult:
        yield self._picture

    def on_mount(self) -> None:
        self._updated.subscribe(self, self._follow)
        self._update()

    @property
    def shown(self) -> list[Listing]:
        offered = overlay.runs_beside(self._of_text, self._runs.listings)
        return [each for each in offered if each.name in self._names]

    def action_choose(self, change: int) -> None:
        if shown := self.shown:
            self._chosen = shown[clamp(self._index(shown) + change, 0, len(shown) - 1)].name
            self._update()

    def action_turn_axis(self, change: int) -> None:
        axes = list(overlay.AXES)
        self._by = axes[(axes.index(self._by) + change) % len(axes)]
        self._update()

    def action_next_plot(self) -> None:
        self._plot = (self._plot + 1) % max(len(self._plots()), 1)
        self._update()

    def action_retrain(self) -> None:
        def started(name: str) -> None:
            self._names.append(name)
            self._chosen = name
            self._update()

        if shown := self.shown:
            self._retrain(shown[self._index(shown)], started)

    def action_timeline(self) -> None:
        if shown := self.shown:
            self.leave(shown[self._index(shown)].name)

    def action_models(self) -> None:
        def answered(names: list[str] | None) -> None:
            if names:
                self._names = names
                self._update()

        offered = overlay.runs_beside(self._of_text, self._runs.listings)
        rows = {each.name: model_choice(each, _ROW_WIDTH) for each in offered}
        hint = _("The networks of this text. Each that you tick has a line.")
        self.app.push_screen(Pick(_("Runs"), hint, rows, ticked=self._names), answered)

    def action_save(self) -> None:
        if plots := self._plots():
            ask_and_save_plots(self.app, plots, "runs")

    def _follow(self, runs: Runs) -> None:
        self._runs = runs
        self._update()

    def _index(self, shown: Sequence[Listing]) -> int:
        return next((index for index, each in enumerate(shown) if each.name == self._chosen), len(shown) - 1)

    def _plots(self) -> list[Plot]:
        return overlay.overlay(self.shown, self._runs.looks, self._by)

    def _update(self) -> None:
        left_out = len(overlay.runs_beside(self._of_text, self._runs.listings)) - len(self.shown)
        more = keyed(N_("{count} more under {choose_runs_key}"), count=left_out) if left_out else ""
        if more != (self.box.border_subtitle or ""):
            self.show_legend(line(more))
        self.hints.show(_("Each run is listed with its best perplexity, and the settings that differ."))
        self._picture.redraw()

    def _draw(self, width: int, height: int) -> Drawn:
        shown, plots = self.shown, self._plots()
        alone = keyed(
            N_("{retrain_overlaid_key} trains this run again with a setting changed, and plots both.")
        )
        head = [fit(alone if len(shown) == 1 else overlay.headline(shown), width, "bold")]
        table = self._table(shown, width, max(height // 4, 2))
        room = height - len(head) - len(table) - 1
        if plots:
            plot = plots[self._plot % len(plots)]
            axes = [(_(words), KEY if name == self._by else MUTED) for name, words in overlay.AXES.items()]
            title = as_many_as_fit([line(plot.title), dotted(axes if not plot.log_x else [])], width)
            picture = [title, *draw_plot(plot, width, room)]
        else:
            picture = wrap(_("There is nothing to plot by this axis yet."), width, MUTED)
        return [*head, *padded(picture, room + 1), *table]

    def _table(self, shown: Sequence[Listing], width: int, most: int) -> list[Text]:
        """Each run's name, best perplexity and state, and the settings in which it differs."""
        chosen, count = self._index(shown), min(len(shown), most)
        self._top = scrolled(self._top, chosen, len(shown), count)
        looks, differences = overlay.looks_in_overlay(shown, self._runs.looks), overlay.differences(shown)
        name_width = min(max((cell_len(each.name) for each in shown), default=0), width // 3)
        perplexity_width = max((len(shown_perplexity(each)) for each in shown), default=0)
        state_width = max((_state(each).cell_len for each in shown), default=0)
        lines = []
        for each in shown[self._top : self._top + count]:
            colour, is_chosen = colour_of(looks[each.name]), each is shown[chosen]
            name = tail(line((each.name, bold(colour) if is_chosen else colour)), name_width)
            cells = (
                line(pointer(is_chosen), fit(name, name_width)),
                fit(shown_perplexity(each), perplexity_width, right=True),
                fit(_state(each), state_width),
            )
            start = line(Text("  ").join(cells), "  ")
            settings = [line((words, colour)) for words in differences[each.name]]
            lines.append(line(start, as_many_as_fit(settings, width - start.cell_len, " · ")))
        return lines


def _state(listing: Listing) -> Text:
    trend = trend_of(listing.run.curve)
    if trend is None or listing.status not in ("done", "failed"):
        return status(listing)
    return line((_(SHAPE_LABELS[trend.shape]), MUTED))
