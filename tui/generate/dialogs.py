"""The dialogs that the generation pane opens. Each is imported when wanted, for a quick start."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from rich.text import Text
from textual.screen import Screen

from engine.base.errors import UserError
from tui.driver import Driver

if TYPE_CHECKING:
    from engine.playground.session import Session
    from tui.generate.pane import GeneratePane
    from tui.widgets.dialogs import AskText


class Dialogs:
    def __init__(self, pane: "GeneratePane", driver: Driver, models: Callable[[], dict[str, Text]]) -> None:
        self._pane, self._driver, self._models = pane, driver, models
        #: The last editor of each model's prompt, which may hold a draft.
        self._editors: dict[str, AskText] = {}
        #: The model that the user last chose. Another may have been put in use since, as when one is trained.
        self.chosen_model: str | None = None

    def prompt(self) -> None:
        from tui.widgets.dialogs import AskText

        view = self._pane.view
        hint = "Type or paste any text: it is scored token by token. The old text stays in the tree."
        earlier = self._editors.get(self._in_use)
        draft = earlier.draft if earlier else None
        editor = self._editors[self._in_use] = AskText("Prompt", hint, draft or (view.prompt if view else ""))
        self._open(editor, lambda session, text: session.set_prompt(text))

    def type(self) -> None:
        from tui.widgets.dialogs import AskLine

        question = AskLine("Your own words", "They go in at the cursor.")
        self._open(question, lambda session, text: session.type(text))

    def model(self) -> None:
        from tui.widgets.dialogs import Pick

        def use(session: "Session", names: list[str]) -> None:
            self.chosen_model = names[0]
            session.use(names[0])

        hint = "Models of one corpus share the text. Each figure is a held-out perplexity."
        picker = Pick("Generate with", hint, self._models(), self._in_use)
        self._open(picker, use)

    def versus(self) -> None:
        from tui.widgets.dialogs import Pick

        rows = {name: row for name, row in self._models().items() if name != self._in_use}
        if not rows:
            self._pane.say("There is no other model to set beside this one. Press t to train one.")
            return
        picker = Pick("Set beside it", "Both models read the same text; the first one writes it.", rows)
        self._open(picker, lambda session, names: session.set_rival(names[0]))

    def why(self) -> None:
        from tui.generate.why import WhyView

        self._open(WhyView(self._driver))

    def beam(self, width: int = 4) -> None:
        from tui.generate.beam import BeamView

        self._open(BeamView(self._driver, width), lambda session, tokens: session.take_all(tokens))

    def sheet(self) -> None:
        from tui.generate.samples import SheetView

        self._open(SheetView(self._driver), lambda session, entry: session.open_entry(entry))

    def counts(self) -> None:
        from tui.generate.counts import CountsView

        self._open(CountsView(self._driver))

    def tree(self) -> None:
        from tui.generate.tree import TreeView

        self._open(TreeView(self._driver))

    def save(self) -> None:
        from tui.widgets.saving import ask_and_save

        self._pane.play(False)
        ask_and_save(self._pane.app, self._driver)

    def ban(self) -> None:
        """The stream goes on meanwhile."""
        from tui.widgets.dialogs import AskLine

        pane = self._pane

        def ban(phrase: str | None) -> None:
            try:
                if phrase:
                    pane.dials.ban(phrase)
                    pane.set_sampler(pane.dials.sampler)
            except UserError as error:
                pane.complain(error.problem)

        chosen = pane.view.candidate_list.chosen.token.strip() if pane.view else ""
        hint = "A word or a phrase, in any letter case. The model will not write it."
        pane.app.push_screen(AskLine("Ban", hint, chosen if chosen.isalpha() else ""), ban)

    @property
    def _in_use(self) -> str:
        return self._pane.view.model if self._pane.view else ""

    def _open(self, screen: Screen[Any], then: "Callable[[Session, Any], object] | None" = None) -> None:
        """Stop the stream and open a dialog. If it gives an answer, the session acts on it."""

        def closed(answer: Any) -> None:
            if then and answer not in (None, []):
                self._pane.steer(lambda session: then(session, answer))

        self._pane.play(False)
        self._pane.app.push_screen(screen, closed)
