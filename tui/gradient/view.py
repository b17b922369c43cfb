"""The view that shows the gradient vanish along a sentence, in each network of the text."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from rich.text import Text
from textual.app import ComposeResult

from engine.base.formatting import clamp
from engine.base.messages import N_, Message, _
from engine.base.notes import Note
from engine.excerpts import Topic
from engine.playground.gradient_sentences import FIRST_TARGET, Sentence
from engine.playground.gradient_study import GradientStudy
from engine.playground.gradients import ELMAN, GATED, Gradients, Network
from engine.plots.plot import KIND_LOOKS
from tui import actions
from tui.actions import keyed
from tui.bindings import bindings
from tui.driver import Driver
from tui.gradient.picture import draw_picture
from tui.hints import with_keys
from tui.jobs import Job
from tui.style import MUTED, colour_of, line, wrap
from tui.widgets.canvas import Drawing, Drawn
from tui.widgets.dialogs import AskText, Pick
from tui.widgets.page import Shown, View

#: So many targets on each side are measured before they are asked for, so that an arrow is answered at once.
_AHEAD = 6


class _Question(NamedTuple):
    networks: tuple[Network, ...]
    sentence: Sentence
    target: int


class GradientView(View[None]):
    """The last picture stays until the next has been measured."""

    BINDINGS = bindings(actions.GRADIENT)
    TOPIC = Topic.GRADIENT

    def __init__(self, driver: Driver, models: Mapping[str, Text], looks: Mapping[str, int]) -> None:
        super().__init__(_("Vanishing gradient"))
        self._driver, self._models, self._looks = driver, models, looks
        self._picture = Drawing(self._draw)
        self._study: GradientStudy | None = None
        self._networks: tuple[Network, ...] = ()
        self._chosen: Network | None = None
        #: The sentences that `r` goes round, and the place in them of the last that it took.
        self._sentences: list[Sentence] = []
        self._turn = 0
        self._typed = ""
        self._wanted: _Question | None = None
        self._answers: dict[_Question, Gradients] = {}
        self._job: Job[Gradients] | None = None
        self.shown: Gradients | None = None
        #: What stands in the picture's place until there is one.
        self._notice = _("working it out…")

    def compose_box(self) -> ComposeResult:
        yield self._picture

    def on_mount(self) -> None:
        self.takes_keys.clear()
        self._driver.attempt(GradientStudy, self._begin)

    def on_unmount(self) -> None:
        if self._job:
            self._job.cancel()

    def action_move(self, change: int) -> None:
        if wanted := self._wanted:
            self._ask(_moved(wanted, change))

    def action_choose(self, change: int) -> None:
        if self._chosen:
            index = self._networks.index(self._chosen) + change
            self._chosen = self._networks[clamp(index, 0, len(self._networks) - 1)]
            self._update()

    def action_again(self) -> None:
        if self._sentences:
            self._turn += 1
            self._ask(self._about(self._sentence_at(self._turn)))
        elif self._study:
            self.say(_no_sentence())

    def action_prompt(self) -> None:
        if (study := self._study) is None:
            return

        def take(read: tuple[Sentence, list[Note]]) -> None:
            sentence, notes = read
            self._ask(self._about(sentence))
            self.say(*notes)

        def answered(text: str | None) -> None:
            if text:
                self._typed = text
                self._driver.ask(lambda session: study.read(text), take)

        hint = _("Its last word is predicted. The longer it is, the more the networks differ.")
        self.app.push_screen(AskText(_("Your sentence"), hint, self._typed), answered)

    def action_models(self) -> None:
        if (study := self._study) is None:
            return

        def answered(names: list[str] | None) -> None:
            if names:
                self._use(study.named(names))
                if self._wanted:
                    self._ask(self._wanted._replace(networks=self._networks))

        rows = {each.name: self._models.get(each.name) or line(each.name) for each in study.networks}
        hint = _("The networks of this text. Each that you tick has a row.")
        ticked = [each.name for each in self._networks]
        self.app.push_screen(Pick(_("Networks"), hint, rows, ticked=ticked), answered)

    def _begin(self, study: GradientStudy | Note) -> None:
        self.takes_keys.set()
        if not self.is_attached:
            return
        if isinstance(study, Note):
            self._fail(study)
            return
        self._study, self._sentences = study, study.sentences
        self._use(study.usual_networks)
        if self._sentences:
            self._ask(self._about(self._sentences[0]))
        else:
            self._notice = _no_sentence()
            self._update()

    def _use(self, networks: tuple[Network, ...]) -> None:
        """The LSTM is the one to explain first."""
        self._networks = networks
        if self._chosen not in networks:
            self._chosen = max(networks, key=lambda each: (each.kind in GATED, each.kind == "lstm"))

    def _sentence_at(self, turn: int) -> Sentence:
        return self._sentences[turn % len(self._sentences)]

    def _about(self, sentence: Sentence) -> _Question:
        return _Question(self._networks, sentence, sentence.last_word)

    # Measuring

    def _ask(self, question: _Question) -> None:
        self._wanted = question
        likely = set(self._likely_questions(question))
        self._answers = {each: answer for each, answer in self._answers.items() if each in likely}
        self._show(self._answers.get(question))
        self._measure_next()

    def _likely_questions(self, wanted: _Question) -> Iterator[_Question]:
        """The one that is wanted, and then those that a key or a few would lead to."""
        yield wanted
        for distance in range(1, _AHEAD + 1):
            yield from (_moved(wanted, -distance), _moved(wanted, distance))
            if distance == 1 and self._sentences:
                yield self._about(self._sentence_at(self._turn + 1))

    def _measure_next(self) -> None:
        study, wanted = self._study, self._wanted
        if self._job or not study or not wanted:
            return
        question = next((each for each in self._likely_questions(wanted) if each not in self._answers), None)
        if question is None:
            return

        def done(gradients: Gradients) -> None:
            self._job, self._answers[question] = None, gradients
            is_overtaken = self._wanted in self._answers and question != self._wanted
            if question in (wanted, self._wanted) and not is_overtaken:
                self._show(gradients)
            self._measure_next()

        self._job = Job(self, lambda progress: study.measure(*question), done, self._fail)

    def _fail(self, problem: Note) -> None:
        self._job, self.shown, self._notice = None, None, with_keys(problem)
        self._update()

    # Showing

    def _show(self, gradients: Gradients | None) -> None:
        if gradients:
            self.shown = gradients
            self.post_message(Shown(gradients))
        self._update()

    def _update(self) -> None:
        if wanted := self._wanted:
            place = _("predicting token {number}", number=wanted.target + 1)
            self.box.border_title = line(" · ".join([_("Vanishing gradient"), wanted.sentence.source, place]))
            self.hints.show(self._hint())
        self._picture.redraw()

    def _hint(self) -> Message:
        """What to train, if a network is missing; and otherwise which model is chosen."""
        trained = {each.kind for each in self._study.networks if each.is_trained} if self._study else set()
        if trained.isdisjoint(GATED):
            return keyed(
                N_("Untrained: random weights, and some forget gates open. {train_key} trains an LSTM.")
            )
        if ELMAN not in trained:
            return keyed(
                N_("For a fair contest, train Elman's too: press {train_key}, and set model to rnn.")
            )
        if not (self._chosen and self._chosen.is_trained):
            return _("Untrained: random weights and, in an LSTM, some forget gates open.")
        return _(
            "A bar is the gradient that gets back to a token. The chosen model is {model}.",
            model=self._chosen.name,
        )

    def _draw(self, width: int, height: int) -> Drawn:
        if self.shown is None:
            return wrap(self._notice, width, MUTED)
        networks = [fading.network for fading in self.shown.fadings]
        chosen = networks.index(self._chosen) if self._chosen in networks else 0
        colours = colours_for(networks, self._looks)
        return draw_picture(self.shown, colours, chosen, self._picture.heat, width, height)


def colours_for(networks: Sequence[Network], looks: Mapping[str, int]) -> list[str]:
    """Each keeps its colour, or else takes its kind's or any other, so that no two rows look alike."""
    colours: dict[Network, str] = {}
    for network in sorted(networks, key=lambda each: not each.is_trained):
        usual = KIND_LOOKS[network.kind]
        wishes = map(colour_of, [looks.get(network.name, usual), usual, *KIND_LOOKS.values()])
        colours[network] = min(wishes, key=lambda colour: colour in colours.values())
    return [colours[network] for network in networks]


def _moved(question: _Question, change: int) -> _Question:
    last = len(question.sentence.ids) - 1
    return question._replace(target=clamp(question.target + change, FIRST_TARGET, last))


def _no_sentence() -> Message:
    return keyed(N_("There is no text to take a sentence from. Press {gradient_prompt_key} to give one."))
