"""The Generate pane: the text, the sliders and the candidates, and the actions that steer them.

The views and dialogs that it opens are imported when they are wanted, so that the first frame comes sooner.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

from rich.text import Text
from textual.events import Paste
from textual.screen import Screen

from engine.base.errors import UserError
from engine.base.formatting import bits, clamp, percent
from engine.base.messages import N_, Message, _, ngettext, sentences
from engine.base.visible import label
from engine.decoding.settings import Sampler
from engine.excerpts import Topic
from tui import actions
from tui.actions import keyed
from tui.bindings import bindings
from tui.corpus.drawing import gap_legend
from tui.driver import SPEEDS, Driver
from tui.generate import candidates
from tui.generate.distribution import DistributionPicture
from tui.generate.sliders import Sliders
from tui.generate.text import MEANINGS, Colouring, TextLayout, legend
from tui.style import KEY, MUTED, dotted, fit, line, padded, rule
from tui.transformer.pages import RACE
from tui.widgets.canvas import Drawn
from tui.widgets.page import Shown, Subject
from tui.widgets.pane import Pane

if TYPE_CHECKING:
    from engine.playground.session import Session
    from engine.playground.views import View
    from tui.inside.view import Inside
    from tui.widgets.dialogs import AskText

#: What the hint line is about, which follows from the last action.
HintTopic = Literal["start", "candidate", "entropy", "colouring"]

_SLIDER_ACTIONS = ("choose_slider", "move_slider", "sliders_greedy", "leave_sliders")
#: The text's share of the pane's height, under which the picture has the rest.
_TEXT_SHARE, _TEXT_SHARE_WITH_INSIDE, _LEAST_TEXT_HEIGHT = 0.28, 0.17, 2
_WELCOME_HEIGHT, _MOST_TEXT_HEIGHT, _TALL_SLIDERS = 6, 11, 3
_SHORT, _TALL = 16, 26  # rows; a short pane does without the legend, and a tall one has larger sliders
#: What the first screen offers, by the id of the action.
_WELCOME = {
    "play": N_("Watch it generate text, a word at a time."),
    "open": N_("Open a text of your own."),
    "lesson": N_("Take the lesson: from counting words to the Transformer."),
}


class GeneratePane(Pane):
    PLACE = actions.GENERATE
    BINDINGS = bindings(actions.SLIDERS, actions.INSIDE, PLACE)

    def __init__(self, driver: Driver, models: Callable[..., dict[str, Text]]) -> None:
        """`models` gives a row for each model that the user may switch to, and for any checkpoints named."""
        super().__init__(id="generate")
        self._driver, self._models = driver, models
        self.view: View | None = None
        self.sliders = Sliders()
        self.text = TextLayout()
        self.colouring = Colouring.SURPRISAL
        self.playing = self.is_delayed = self.shows_details = False
        #: Each model's colour.
        self.looks: Mapping[str, int] = {}
        #: The model that the user last chose. Another may have been put in use since, as when one is trained.
        self.chosen_model: str | None = None
        #: One that has been asked for, and is still loading.
        self.awaited_model: str | None = None
        #: Where the view of why the Transformer won opens. The lesson sets it.
        self.first_page = RACE
        self._inside: Inside | None = None
        #: The last editor of each model's prompt, which may hold a draft.
        self._editors: dict[str, AskText] = {}
        self._hint_topic: HintTopic = "start"
        self._distribution = DistributionPicture()
        self._saved_preferences = self._preferences()

    def begin(self, sampler: Sampler, preferences: dict[str, Any]) -> None:
        self.sliders.sampler = sampler
        if preferences.get("pace") in SPEEDS:
            self.sliders.speed = preferences["pace"]
        if preferences.get("tint") in list(Colouring):
            self.colouring = Colouring(preferences["tint"])
        self.shows_details = preferences.get("details") is True
        self._saved_preferences = self._preferences()
        if self.playing:
            self.play(True)

    def show(self, view: "View") -> None:
        enabled_before = self._enabled_by_view()
        self.view = view
        if view.model == self.awaited_model:
            self.awaited_model = None
        self.sliders.show_weights(view.weights)
        self.text.update(view.length, view.changed_tokens)
        if view.inside or view.pairing or not all(token.typed for token in view.changed_tokens.values()):
            self.is_introducing = False
        if self._inside:
            self._inside.show(view.model, view.inside)
        self.redraw()
        if enabled_before != self._enabled_by_view():
            self.refresh_bindings()

    def on_unmount(self) -> None:
        if self._inside:
            self._inside.stop_searching()

    @property
    def paired(self) -> list[str]:
        """The names of two models that are reading one text."""
        return [side.name for side in self.view.pairing.sides] if self.view and self.view.pairing else []

    @property
    def is_inside(self) -> bool:
        return bool(self.view and self.view.inside)

    def play(self, playing: bool) -> None:
        self.playing = playing
        self._driver.play(self.sliders.speed if playing else 0)
        self.redraw()

    def steer(self, command: "Callable[[Session], object]", hint_topic: HintTopic = "candidate") -> None:
        """Stop the stream, and have the session do something."""
        self._hint_topic = hint_topic
        if self.playing:
            self.play(False)
        self._driver.do(command)

    def use(self, name: str, hint_topic: HintTopic = "candidate") -> None:
        self.awaited_model = name
        self.steer(lambda session: session.use(name), hint_topic)

    def set_sampler(self, sampler: Sampler) -> None:
        self.sliders.sampler = sampler
        self._apply_settings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "interrupt":
            return self.is_delayed
        if action == "end_versus":
            return bool(self.view and self.view.pairing)
        if action == "colouring":
            return not self.is_inside
        if action == "look":
            return self._inside is not None and parameters[0] in self._inside.enabled()
        return action not in _SLIDER_ACTIONS or self.sliders.focused is not None

    def _enabled_by_view(self) -> tuple[bool, tuple[str, ...] | None]:
        """It differs whenever a view has changed which actions are enabled."""
        return bool(self.view and self.view.pairing), self._inside.enabled() if self._inside else None

    # The text

    def action_play(self) -> None:
        self._hint_topic = "entropy"
        self.play(not self.playing)

    def action_step(self) -> None:
        self.steer(lambda session: session.step(), "entropy")

    def action_choose(self, change: int) -> None:
        self.steer(lambda session: session.choose(change))

    def action_take(self) -> None:
        self.steer(lambda session: session.take())

    def action_take_back(self) -> None:
        self.steer(lambda session: session.take_back())

    def action_move(self, change: int) -> None:
        self.steer(lambda session: session.move(change))

    def action_branch(self, change: int) -> None:
        self.steer(lambda session: session.switch_branch(change))

    def action_regenerate(self) -> None:
        self.steer(lambda session: session.rewind(), "entropy")
        self.play(True)

    def action_interrupt(self) -> None:
        self.playing = False
        self._driver.interrupt()
        self.redraw()

    def action_copy(self) -> None:
        self._driver.ask(lambda session: session.text(), self.app.copy_to_clipboard)
        self.say(
            keyed(N_("Copied, if your terminal allows it; tmux often does not. {save_text_key} saves it."))
        )

    def on_paste(self, event: Paste) -> None:
        if self.colouring is Colouring.OFF:
            self.colouring = Colouring.SURPRISAL
        self.shows_details = True  # a text is pasted for its scores
        self.end_introduction()
        self.steer(lambda session: session.set_prompt(event.text), "colouring")

    # The settings

    def action_colouring(self) -> None:
        choices = list(Colouring)
        self.colouring = choices[(choices.index(self.colouring) + 1) % len(choices)]
        self._hint_topic = "colouring"
        self.end_introduction()
        self._apply_settings()

    def action_details(self) -> None:
        self.shows_details = not self.shows_details
        self._hint_topic = "entropy"
        self.end_introduction()
        self._apply_settings()

    def action_sliders(self) -> None:
        self.sliders.focused = None if self.sliders.focused else "temperature"
        self.end_introduction()
        self.refresh_bindings()
        self.redraw()

    def action_leave_sliders(self) -> None:
        if self.sliders.focused:
            self.action_sliders()

    def action_choose_slider(self, change: int) -> None:
        self.sliders.choose(change)
        self.redraw()

    def action_move_slider(self, change: int) -> None:
        if part := self.sliders.focused_part:
            self._driver.do(lambda session: session.adjust_weight(part, change))
        elif self.sliders.focused == "ban" and change > 0:
            self._ask_for_ban()
        elif self.sliders.focused == "ban":
            self.sliders.lift_last_ban()
            self._apply_settings()
        else:
            self.sliders.move(self.sliders.focused or "speed", change)
            self._apply_settings()
            self.post_message(Shown(self.sliders.sampler))

    def action_speed(self, change: int) -> None:
        self.sliders.move("speed", change)
        self._apply_settings()

    def action_greedy(self) -> None:
        self.sliders.toggle_greedy()
        self._apply_settings()

    action_sliders_greedy = action_greedy  # while the sliders have the focus, the footer shows its key

    def action_own_sampler(self) -> None:
        from engine.playground.session import likely_sampler_file
        from tui.widgets.dialogs import AskLine

        def begin(file: str | None) -> None:
            if file and (name := file.strip()):
                self.say(_("Checking your sampler…"))
                self._driver.ask(lambda session: session.use_own_sampler(name), lambda _nothing: self.say())

        self.end_introduction()
        if self.view and self.view.has_own_sampler:
            self._driver.do(lambda session: session.stop_own_sampler())
            self.say(_("The built-in sampler has taken over."))
        else:
            hint = _("The Python file that has your sample_with_temperature. It will be run.")
            self.app.push_screen(AskLine(_("Your sampler"), hint, likely_sampler_file()), begin)

    def _preferences(self) -> dict[str, object]:
        """Under the names that they are stored by."""
        return {"pace": self.sliders.speed, "tint": self.colouring.value, "details": self.shows_details}

    def _apply_settings(self) -> None:
        """Pass the sliders and the like on to the session, which saves them."""
        sampler = self.sliders.sampler
        # Only those that were changed here, as another app on this home may have changed the others.
        preferences = dict(self._preferences().items() - self._saved_preferences.items())
        self._saved_preferences = self._preferences()

        def apply(session: "Session") -> None:
            session.sampler = sampler
            session.preferences |= preferences

        self._driver.do(apply)
        self.play(self.playing)

    # Views and dialogs

    def action_prompt(self) -> None:
        from tui.widgets.dialogs import AskText

        hint = _("Type or paste any text: it is scored token by token. The old text stays in the tree.")
        earlier = self._editors.get(self._in_use)
        text = (earlier.draft if earlier else None) or (self.view.prompt if self.view else "")
        editor = self._editors[self._in_use] = AskText(_("Prompt"), hint, text)
        self.end_introduction()
        self._open(editor, lambda session, text: session.set_prompt(text))

    def action_type(self) -> None:
        from tui.widgets.dialogs import AskLine

        question = AskLine(_("Your own words"), _("They go in at the cursor."))
        self._open(question, lambda session, text: session.type(text))

    def action_model(self) -> None:
        from tui.widgets.dialogs import Pick

        def use(names: list[str] | None) -> None:
            if names:
                self.chosen_model = names[0]
                self.use(names[0])

        hint = _("Models of one corpus share the text. Each number is a validation perplexity.")
        self.play(False)
        self.app.push_screen(Pick(_("Generate with"), hint, self._models(), self._in_use), use)

    def action_versus(self, checkpoints: Sequence[str] = ()) -> None:
        from tui.widgets.dialogs import Pick

        in_use = self.awaited_model or self._in_use
        rows = {name: row for name, row in self._models(*checkpoints).items() if name != in_use}
        if not rows:
            self.say(
                keyed(N_("There is no other model to set beside this one. Press {train_key} to train one."))
            )
            return
        first = next((name for name in checkpoints if name in rows), "")
        picker = Pick(
            _("Set beside it"), _("Both models read the same text; the first one generates it."), rows, first
        )
        self._open(picker, lambda session, names: session.set_rival(names[0]))

    def action_end_versus(self) -> None:
        self._driver.do(lambda session: session.set_rival(None))

    def action_why(self) -> None:
        from tui.generate.why import WhyView

        self._open(WhyView(self._driver))

    def action_beam(self, width: int = 4) -> None:
        from tui.generate.beam import BeamView

        self._open(BeamView(self._driver, width), lambda session, tokens: session.take_all(tokens))

    def action_gradient(self) -> None:
        from tui.gradient.view import GradientView

        self._open(GradientView(self._driver, self._models(), self.looks))

    def action_side_by_side(self, checkpoints: Sequence[str] = ()) -> None:
        from tui.generate.side_by_side import SideBySideView

        view = SideBySideView(self._driver, self._models(), self.looks, self.sliders.speed, checkpoints)
        self._open(view, lambda session, command: command(session))

    def action_transformer(self) -> None:
        from tui.transformer.view import WhyItWonView

        self._open(WhyItWonView(self._driver, self.looks, self.first_page))

    def action_game(self) -> None:
        from tui.game.view import GameView

        self._open(GameView(self._driver, self.looks))

    def action_samples(self) -> None:
        from tui.generate.samples import SamplesView

        self._open(SamplesView(self._driver), lambda session, sample: session.open_sample(sample))

    def action_counts(self) -> None:
        from tui.generate.counts import CountsView

        self._open(CountsView(self._driver))

    def action_smoothing(self) -> None:
        from tui.generate.smoothing import SmoothingView

        self._open(SmoothingView(self._driver))

    def action_tree(self) -> None:
        from tui.generate.tree import TreeView

        self._open(TreeView(self._driver))

    def action_save(self) -> None:
        from tui.generate.saving import ask_and_save

        self.play(False)
        ask_and_save(self.app, self._driver)

    def action_inside(self) -> None:
        from tui.inside.view import Inside

        self._inside = self._inside or Inside(self, self._driver)
        self._inside.toggle()

    def action_look(self, method: str, *arguments: int) -> None:
        """An action of the inside view."""
        getattr(self._inside, method)(*arguments)

    def _ask_for_ban(self) -> None:
        """The stream goes on meanwhile."""
        from tui.widgets.dialogs import AskLine

        def ban(phrase: str | None) -> None:
            try:
                if phrase:
                    self.sliders.ban(phrase)
                    self._apply_settings()
            except UserError as error:
                self.complain(error.problem)

        chosen = self.view.candidate_list.chosen.token.strip() if self.view else ""
        hint = _("A word or a phrase, in any letter case. The model will not generate it.")
        self.app.push_screen(AskLine(_("Ban"), hint, chosen if chosen.isalpha() else ""), ban)

    @property
    def _in_use(self) -> str:
        return self.view.model if self.view else ""

    def _open(self, screen: Screen[Any], then: "Callable[[Session, Any], object] | None" = None) -> None:
        """Stop the stream and open a dialog. If it gives an answer, the session acts on it."""

        def closed(answer: Any) -> None:
            if then and answer not in (None, []):
                self.steer(lambda session: then(session, answer))

        self.play(False)
        self.app.push_screen(screen, closed)

    # Drawing

    def heading(self) -> Text:
        if not self.view:
            return super().heading()
        playing = ngettext("playing {count} token/s", "playing {count} tokens/s", self.sliders.speed)
        state = playing if self.playing else _("paused")
        sampler = [_("your sampler")] if self.view.has_own_sampler else []
        return line(" · ".join([self.PLACE.heading, self.view.model, *sampler, state]))

    def subject(self) -> Subject:
        if self.sliders.focused:
            return Subject(self.sliders.topic, self._in_use)
        if self.is_inside:
            return Subject(Topic.INSIDE, self._in_use)
        if card := self.page.lesson.card:
            return Subject(card.topic, self._in_use)
        is_scoring = self._hint_topic == "colouring" or (self.view and self.view.pairing)
        return Subject(Topic.SURPRISAL if is_scoring else Topic.MODEL, self._in_use)

    def hint(self) -> str:
        if self.sliders.focused:
            return self.sliders.hint()
        if self._inside and self._inside.view:
            return self._inside.hint()
        if self.view and self.view.draws:
            return keyed(
                N_("Your sampler draws the text. {sliders_key} adjusts it; {own_sampler_key} ends this.")
            )
        if self._hint_topic == "start" and self.page.lesson.card:
            return ""  # the lesson says what to press
        if not self.view or self._hint_topic == "start":
            return keyed(N_("Press {play_key} to generate, or choose the next word with ↑↓ and {take_key}."))
        if self._hint_topic == "colouring":
            return _(MEANINGS[self.colouring])
        if pairing := self.view.pairing:
            if pairing.same_tokens or all(side.per_character for side in pairing.sides):
                return _("The model with the lower surprisal found this text more natural.")
            return _("These models have different vocabularies, so their surprisals do not compare.")
        if self._hint_topic == "candidate":
            return _about_chosen_candidate(self.view)
        if self.shows_details:
            return _(MEANINGS[Colouring.ENTROPY])
        return keyed(
            N_("Tokens are drawn by these bars. {sliders_key} reshapes them; {slower_key} slows the draw.")
        )

    def draw(self, width: int, height: int) -> Drawn:
        """The text, and under it the picture: the distribution, two models' candidates, or the inside."""
        view = self.view
        if view is None:
            return [line((_("loading the model…"), MUTED))]
        share = _TEXT_SHARE_WITH_INSIDE if view.inside else _TEXT_SHARE
        least = _WELCOME_HEIGHT if self.is_introducing and height >= _SHORT else _LEAST_TEXT_HEIGHT
        text_height = clamp(int(share * height), least, _MOST_TEXT_HEIGHT)
        if self._inside and self._inside.view:
            self.text.overlay(self._inside.styles())
            below = self._inside_picture(view, self._inside, width, height - text_height)
        else:
            self.text.overlay(None)
            below = self._picture(view, width, height, height - text_height)
        colouring = Colouring.OFF if self.is_introducing else self.colouring
        text = self.text.draw(width, max(height - len(below), 1), view.cursor, colouring, self.heat)
        return [*(_with_welcome(text) if self.is_introducing else text), *below]

    def _inside_picture(self, view: "View", inside: "Inside", width: int, room: int) -> list[Text]:
        sliders = self.sliders.draw(width) if self.sliders.focused else []
        briefly = partial(candidates.draw_briefly, view.candidate_list)
        return [*inside.draw(width, room - len(sliders), briefly, is_streaming=self.playing), *sliders]

    def _picture(self, view: "View", width: int, height: int, room: int) -> list[Text]:
        listed, is_tall = view.candidate_list, height >= _TALL
        above = []
        if not self.is_introducing and height >= _SHORT:
            above.append(legend(self.colouring, self.heat, bool(self.text.unknown), self.shows_details))
        above.append(rule(line((_("what could come next"), "bold")), width))
        if self.sliders.focused or not view.pairing:
            sliders = self.sliders.draw(width, is_tall)
            above += padded(sliders, max(len(sliders), _TALL_SLIDERS)) if is_tall else sliders
        status = _status(view, self.shows_details)
        below = [status] if status else []
        room -= len(above) + len(below)
        if view.pairing:
            from tui.generate.pairing import draw_pairing

            return [*above, *draw_pairing(view.pairing, listed.chosen.token, self.looks, width, room), *below]
        if view.draws:
            from tui.generate.draws import draw_tally

            return [*above, *draw_tally(listed, view.draws, width, room), *below]
        self._distribution.show(listed, self.sliders.focused, is_mixture=bool(view.weights))
        picture = self._distribution.draw(width, room, self.shows_details, not self.is_introducing)
        return [*above, *picture, *below]


def _with_welcome(text: list[Text]) -> list[Text]:
    """It stands in the room under the prompt, if there is enough."""
    about = line(_("nextword learns from a text how to guess the next word."))
    offers = [
        line("  ", fit(actions.ACTIONS[name].key, 7, KEY), _(words)) for name, words in _WELCOME.items()
    ]
    written = max((number for number, each in enumerate(text, 1) if each), default=1)
    spare = len(text) - written - 1 - len(offers)
    if spare < 1:
        return text
    welcome = [about, Text(), *offers] if spare > 2 else [about, *offers]
    return padded([*text[:written], *[Text()] * (spare // 2), *welcome], len(text))


def _status(view: "View", details: bool) -> Text:
    parts = []
    if details and view.last:
        parts.append(
            _("last token: rank {rank:,}, {bits}", rank=view.last.rank, bits=bits(view.last.surprisal))
        )
    if view.branch:
        branch, branches = view.branch
        parts.append(_("branch {branch} of {branches}", branch=branch, branches=branches))
    return dotted(parts)


def _about_chosen_candidate(view: "View") -> str:
    chosen = view.candidate_list.chosen
    token, p = label(chosen.token), percent(chosen.p)
    given = _("The model gives “{token}” {p}; the sampler never picks it.", token=token, p=p)
    if chosen.p_sampled:
        sampled = percent(chosen.p_sampled)
        given = _("The model gives “{token}” {p}; the sampler, {sampled}.", token=token, p=p, sampled=sampled)
    return sentences(given, Message(gap_legend([chosen.token])) or keyed(N_("{why_key} says why.")))
