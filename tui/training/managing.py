"""What can be done with the training pane's chosen model. Each asks something first."""

from dataclasses import dataclass

from engine.library.listing import Listing, mixable_with
from engine.training.budget import Budget
from tui.style import line
from tui.training.pane import TrainingPane
from tui.widgets.dialogs import Confirm, Pick
from tui.widgets.forms import BudgetForm
from tui.widgets.saving import ask_and_save_plots

_CACHE = "+ cache"  # no model can have this name


@dataclass
class Managing:
    pane: TrainingPane
    chosen: Listing

    def longer(self) -> None:
        def resume(budget: Budget | None) -> None:
            if budget:
                self.pane.do(lambda workspace: workspace.resume(name, **budget.changed()), lambda _: None)

        name = self.chosen.name
        self.pane.app.push_screen(BudgetForm(name), resume)

    def mix(self) -> None:
        pane = self.pane

        def mix(answer: list[str] | None) -> None:
            ticked = answer or []
            names = [name for name in ticked if name != _CACHE]
            if names:
                pane.say("Fitting the weights of the mixture…")
                pane.do(lambda workspace: workspace.mix(*names, cache=_CACHE in ticked).name, pane.started)

        mixable = [listing.name for listing in mixable_with(self.chosen, pane.listings)]
        rows = {name: row for name, row in pane.rows(56).items() if name in mixable}
        rows[_CACHE] = line("a cache of recent tokens")
        same_text = [each.name for each in pane.listings if each.corpus_key == self.chosen.corpus_key]
        hint = "A mixture averages its parts, which may be of different texts. s turns its weights by hand."
        pane.app.push_screen(Pick("Mix", hint, rows, ticked=[*same_text, _CACHE]), mix)

    def save(self) -> None:
        if curves := self.pane.curves(self.chosen):
            ask_and_save_plots(self.pane.app, [curves], f"{self.chosen.name}-training")
        else:
            self.pane.say("Only a network that has begun to train has a curve to save.")

    def delete(self) -> None:
        pane, name = self.pane, self.chosen.name

        def tell(_: None) -> None:
            if name == pane.in_use:
                pane.say(f"Deleted {name}. It can still generate until you switch model.")
            else:
                pane.say(f"Deleted {name}.")

        def delete(agreed: bool | None) -> None:
            if agreed:
                pane.do(lambda workspace: workspace.delete(name), tell)

        pane.app.push_screen(Confirm("Delete", f"Delete the model {name} for good?"), delete)
