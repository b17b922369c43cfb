"""A session at the playground: a model, a sampler and a tree of text, all saved as they change.

A session is driven from one thread, and shows itself to others only as immutable `View`s.
"""

import itertools
import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from engine.base.errors import EXPECTED, UserError, describe
from engine.base.formatting import clamp, listed_in_full
from engine.base.messages import ENGLISH, Message, _, current_language, sentences
from engine.base.notes import Note
from engine.base.progress import Progress, silent
from engine.base.visible import label
from engine.corpus.codec import Encoded
from engine.corpus.files.named import STARTER, STARTER_PROMPTS, own_starter
from engine.homework import starter
from engine.kinds import NGRAM, check_room_for_torch
from engine.model import Model
from engine.models.mixture import Mixture
from engine.playground.beam_trace import BeamTrace, trace_beam
from engine.playground.comparison import RunningScore, pair
from engine.playground.explorer import Explorer
from engine.playground.gradient_sentences import sentences_of
from engine.playground.inside import Inspector, NeuronInspector, inspector_for
from engine.playground.samples import ListedSample, SampleList, SampleSetup
from engine.playground.saved_state import Choices, SavedState, corpus_keys, prompt_for, vocabulary_key
from engine.playground.smoothing import Smoothed, example_prompt, smoothed
from engine.playground.tree import Tree, text_of
from engine.playground.views import View
from engine.playground.why import Why, why
from engine.plugins import registry
from engine.plugins.findings import Setting
from engine.plugins.functions import SAMPLER, functions_in
from engine.store import files
from engine.store.journal import Journal
from engine.store.names import model_and_step
from engine.workspace import Workspace

if TYPE_CHECKING:
    from engine.playground.own_sampler import OwnSampler

_WEIGHT_STEP = 0.05
_FIRST_DRAWS = 0.02  # seconds that a view may spend on a student's sampler


class Session:
    tree: Tree
    explorer: Explorer

    def __init__(self, workspace: Workspace) -> None:
        """Resume the last session, or begin with an n-gram of the starter corpus."""
        self.workspace = workspace
        self._saved = SavedState(workspace.home.sessions)
        choices = self._saved.choices
        self.sampler, self.samples = choices.sampler, self._saved.samples
        self.preferences = dict(choices.preferences)
        self._prompts = dict(choices.prompts)
        self.rng = np.random.default_rng()
        #: While a second model is set beside ours: the running score of each.
        self._ours: RunningScore | None = None
        self._rival: RunningScore | None = None
        #: While the user looks inside the network.
        self.inspector: Inspector | None = None
        #: While a student's sampler draws the tokens.
        self.own_sampler: OwnSampler | None = None
        self._has_news = self._save_failed = False
        #: The notes are for the user. Whoever shows them takes them from the list.
        self.model, self.notes = first_model(workspace, self._model_to_resume(choices.model))
        self._open_tree()
        self._restore_prompt()
        if choices.model == self.model.name:
            self._restore_weights(choices.weights)

    def use(self, name: str) -> None:
        """Switch model. The prompt stays if the corpus is the same, and the text if the vocabulary is too."""
        before, model = self.model, _load_with_corpus(self.workspace, name)
        self.save()
        self.model = model
        if set(corpus_keys(before)) & set(corpus_keys(model)):
            self._remember_prompt()
        else:
            self._prompts = self._saved.refreshed_prompts(self._prompts)
        if model.codec.fingerprint == before.codec.fingerprint:
            self.explorer.use(self.model.language_model, self.model.copies)
        else:
            self._open_tree()
        self._restore_prompt()
        if self._rival:
            self._ours = RunningScore(name, self.model.language_model)
        if earlier := self.inspector:
            self.inspector = inspector_for(self.model, self.explorer)
            if self.inspector and name == before.name:
                self.inspector.copy_choices(earlier)

    def refresh(self, improved: list[str]) -> None:
        """Load the newer checkpoint of any of these models that is in use."""
        if self.model.name in improved:
            self.use(self.model.name)
        if self._rival and self._rival.name in improved:
            self.set_rival(self._rival.name)

    @property
    def weights(self) -> dict[str, float]:
        """The current weights of a mixture's components."""
        model = self.explorer.model
        return model.named_weights() if isinstance(model, Mixture) else {}

    def adjust_weight(self, component: str, steps: int) -> None:
        """Move one component's weight to a multiple of a step. The saved mixture stays as it is."""
        mixture = self.explorer.model
        if not isinstance(mixture, Mixture) or component not in self.weights:
            return
        weight = _WEIGHT_STEP * (round(self.weights[component] / _WEIGHT_STEP) + steps)
        self.explorer.use_reweighted(mixture.reweighted(component, clamp(weight, 0.0, 1.0)))
        if self._ours:
            self._ours = RunningScore(self.model.name, self.explorer.model)

    def set_rival(self, name: str | None) -> None:
        if name is None:
            self._ours = self._rival = None
        else:
            self.stop_looking_inside()
            self._rival = RunningScore(name, self.workspace.load(name).language_model)
            self._ours = RunningScore(self.model.name, self.explorer.model)

    def look_inside(self) -> None:
        self.inspector = self.inspector or inspector_for(self.model, self.explorer)
        if self.inspector:
            self.set_rival(None)
        else:
            self._note(
                _(
                    "{model} has no neurons or attention that can be shown. "
                    "Switch to a network, or train one, to look inside.",
                    model=self.model.name,
                )
            )

    def stop_looking_inside(self) -> None:
        """No neuron stays clamped where it cannot be seen."""
        if isinstance(self.inspector, NeuronInspector):
            self.inspector.clamp_at(None)
        self.inspector = None

    def use_own_sampler(self, file: str) -> None:
        """Have this file's sampler draw the tokens, and show its tally. The file is read afresh."""
        function = functions_in(file).get(SAMPLER)
        if function is None:
            raise UserError(
                _("{file} has no function called {name}.", file=file, name=SAMPLER),
                _("`nextword homework FOLDER` writes a file to begin from."),
            )
        self.workspace.plug_in(file)  # so that the report has it too
        check_room_for_torch()
        from engine.playground.own_sampler import OwnSampler

        self.own_sampler = OwnSampler(function, Setting(self.workspace.read(STARTER), silent))
        self.stop_looking_inside()
        self.set_rival(None)

    def stop_own_sampler(self) -> None:
        self.own_sampler = None

    def measure_some(self, seconds: float) -> bool:
        """Work on the colouring, or on a tally, for about this long. Returns whether there was any to do."""
        if self.inspector and self.inspector.measure_some(seconds):
            self._has_news = True
            return True
        if self.explorer.measure_some(seconds):
            return True
        has_drawn = self._tally_some(seconds)
        self._has_news |= bool(has_drawn)
        return bool(has_drawn)

    def _tally_some(self, seconds: float) -> bool | None:
        """Whether there were draws to make. None if no tally is shown, as at a dead end."""
        if self.own_sampler is None or self._rival or self.inspector:
            return None
        logits = self.explorer.logits_before_top_p(self.sampler)
        if np.isneginf(logits).all():
            return None
        try:
            return self.own_sampler.tally_some(logits, self.sampler, seconds)
        except UserError as error:
            self._give_up_own_sampler(error)
            return None

    def _give_up_own_sampler(self, error: UserError) -> None:
        """Every later view and draw might fail too."""
        self.own_sampler, self._has_news = None, True
        self._note(sentences(_("The built-in sampler has taken over."), error.problem.text))

    @property
    def has_news(self) -> bool:
        return self._has_news or self.explorer.has_news

    def set_prompt(self, text: str) -> None:
        encoded = self.model.codec.encode_for_generation(text)
        self.tree.cursor = 0
        self.explorer.type(encoded)
        self.tree.cut()
        self.tree.set_prompt(text)
        self._remember_prompt()
        if isinstance(self.inspector, NeuronInspector):
            self.inspector.start_clamp_at(self.tree.cursor)
        self.notes += encoded.prompt_notes()

    def type(self, text: str) -> None:
        """Put the user's own words at the cursor."""
        encoded = self.model.codec.encode_prompt(self.tree.space_before(text) + text)
        self.explorer.type(encoded)
        self.notes += encoded.prompt_notes()

    def draw_next(self) -> None:
        """Draw a token, and hold it for the next `step`."""
        self._keep_clamp_within(self.tree.cursor)
        self.explorer.draw(self.sampler, self.rng)
        if self.own_sampler and self.explorer.drawn is not None:
            ours, self.explorer.drawn = self.explorer.drawn, None  # in case theirs is interrupted
            logits = self.explorer.logits_before_top_p(self.sampler)
            try:
                self.explorer.drawn = self.own_sampler.draw(logits, self.sampler, self.model.codec.tokens)
            except UserError as error:
                self._give_up_own_sampler(error)
                self.explorer.drawn = ours

    def step(self) -> None:
        if self.explorer.drawn is None:
            self.draw_next()
        if self.explorer.drawn is not None:
            self.explorer.take(self.explorer.drawn)

    def choose(self, change: int) -> None:
        self.explorer.select(self.explorer.selected + change)

    def take(self) -> None:
        """Take the selected candidate."""
        candidate = self.explorer.candidate_list(self.sampler).chosen
        if candidate.banned:
            self._note(
                _(
                    "{token} is never generated here. Type a word of your own instead.",
                    token=label(candidate.token),
                )
            )
        else:
            self.explorer.take(candidate.id)

    def take_all(self, tokens: tuple[int, ...]) -> None:
        for token in tokens:
            self.tree.add(token)
        self.tree.cut()

    def take_back(self) -> None:
        self.explorer.take_back()

    def move(self, change: int) -> None:
        self.tree.move(change)

    def return_to_prompt(self) -> None:
        """Move the cursor to the end of what the user typed first. The text after it stays."""
        typed = itertools.takewhile(lambda node: node.typed, self.tree.path)
        self.tree.cursor = len(list(typed))

    def go_to_example(self) -> None:
        """Begin a branch after which counting and smoothing are easy to see. The user's prompt stays."""
        self._begin_branch(example_prompt(self.model))

    def go_to_sentence(self) -> None:
        """Begin a branch with a long sentence of the corpus: one with a quotation in it, if there is one."""
        sentences = sentences_of(self.model.corpus) if self.model.corpus else []
        if sentences:
            self._begin_branch(max(sentences, key=lambda each: each.has_quotation).ids)

    def _begin_branch(self, ids: Sequence[int]) -> None:
        if ids:
            self.tree.cursor = 0
            self.explorer.type(Encoded(np.array(ids), np.ones(len(ids), bool)))
            self.tree.cut()

    def typed_beginning(self) -> str:
        return text_of(list(itertools.takewhile(lambda node: node.typed, self.tree.path)))

    def smoothed(self) -> Smoothed:
        return smoothed(self.model, self.explorer.context(), self.explorer.log_probs())

    def rewind(self) -> None:
        """Make ready to regenerate: from the cursor, or at the text's end from the last typed token."""
        if self.tree.cursor == len(self.tree.path):
            while self.tree.cursor and not self.tree.here.typed:
                self.tree.cursor -= 1
        self.tree.cut()

    def switch_branch(self, change: int) -> None:
        fork = self.tree.fork()
        if fork is None:
            self._note(_("There is no fork here yet. Go back and choose differently to make one."))
            return
        depth, node = fork
        index = node.children.index(self.tree.path[depth]) + change
        self.tree.visit(node.children[index % len(node.children)].key)
        self.tree.cursor = depth

    def clear(self) -> None:
        """Forget every branch, and keep the prompt."""
        prompt = self.tree.prompt or ""
        self.tree.clear()
        model = self.explorer.model if self.weights else self.model.language_model
        self.explorer = Explorer(model, self.model.copies, self.tree)
        if earlier := self.inspector:
            self.inspector = inspector_for(self.model, self.explorer)
            if self.inspector:
                self.inspector.copy_choices(earlier)
        self.set_prompt(prompt)

    def why(self) -> Why:
        return why(self.explorer, self.explorer.candidate_list(self.sampler).chosen, self.model.copies)

    def beam(self, width: int, progress: Progress) -> BeamTrace:
        model, context, here = self.explorer.model, self.explorer.context(), self.tree.here
        return trace_beam(model, context, here.join_state, width, self.sampler, progress, here.partial)

    def setup(self) -> SampleSetup:
        """For a list of samples. They begin from nothing unless the user has given a prompt."""
        prompt = "" if self.tree.prompt in STARTER_PROMPTS.values() else self.tree.prompt or ""
        labels = [self.sampler.label, *(f"{name} {weight:.0%}" for name, weight in self.weights.items())]
        return SampleSetup(self.model.name, prompt, listed_in_full(labels))

    def refresh_samples(self) -> SampleList:
        """The list of samples, with any that another app on this home has kept."""
        self.samples = self._saved.refreshed_samples(self.samples)
        return self.samples

    def draw(self, samples: SampleList, progress: Progress) -> Iterator[ListedSample]:
        return samples.draw(self.model, self.explorer.model, self.sampler, progress)

    def open_sample(self, sample: ListedSample) -> None:
        """Make a sample the text, as a new branch. One of other tokens is read as if it were typed."""
        codec = self.model.codec
        is_ours = sample.vocabulary == codec.fingerprint
        self.tree.cursor = 0
        if not is_ours:
            self.explorer.type(codec.encode_prompt(sample.whole_text))
            self.tree.cut()
            return
        prompt = codec.encode_for_generation(sample.prompt)
        if prompt.partial and prompt.partial.endings.keys().isdisjoint(sample.ids[:1]):
            prompt = codec.encode_prompt(sample.prompt)  # as format 2 read it when it drew this sample
        self.explorer.type(prompt)
        self.take_all(sample.ids)

    def text(self) -> str:
        return self.tree.text()

    def write(self, path: Path, progress: Progress = silent) -> None:
        """Save the text in a new file; in a .json one, with each token's statistics."""
        path = path.expanduser()
        files.check_unused(path)
        content = self._as_json(progress) if path.suffix.lower() == ".json" else self.text()
        files.write_new(path, content + "\n")

    def view(self) -> View:
        tree = self.tree
        self._keep_clamp_within(len(tree.path))
        self._has_news = False
        # Measured first, so that its statistics are among the changes.
        last = self.explorer.stats_at(tree.cursor - 1) if tree.cursor else None
        branch = pairing = None
        if fork := tree.fork():
            depth, node = fork
            branch = node.children.index(tree.path[depth]) + 1, len(node.children)
        if self._ours and self._rival:
            pairing = pair(self._ours, self._rival, tree.path, tree.cursor)
        listed, draws = self.explorer.candidate_list(self.sampler), None
        if self._tally_some(_FIRST_DRAWS) is not None and self.own_sampler:
            draws = self.own_sampler.tally([candidate.id for candidate in listed.candidates])
        return View(
            model=self.model.name,
            length=tree.shown_length,
            cursor=tree.shown_cursor,
            prompt=tree.prompt or "",
            inside=self.inspector.view() if self.inspector else None,
            candidate_list=listed,
            has_own_sampler=self.own_sampler is not None,
            draws=draws,
            last=last,
            branch=branch,
            pairing=pairing,
            weights=self.weights,
            changed_tokens=self.explorer.changes(),
        )

    def save(self) -> None:
        """Write whatever has changed. The session goes on even if it cannot."""
        is_reweighted = self.explorer.model is not self.model.language_model
        weights = self.weights if is_reweighted else {}
        choices = Choices(self.model.name, self.sampler, dict(self.preferences), weights, dict(self._prompts))
        try:
            self.tree.save()
            self._saved.update(choices, self.samples)
            self._save_failed = False
        except OSError as error:
            if not self._save_failed:
                self._note(sentences(_("This session cannot be saved."), describe(error).with_flags()))
            self._save_failed = True

    def _note(self, text: Message) -> None:
        self.notes.append(Note(text))

    def _as_json(self, progress: Progress) -> str:
        path, copied = self.tree.path, self.explorer.copied()
        tokens: list[dict[str, Any]] = []
        stage = _("measuring each token")
        for position, node in enumerate(path):
            progress(position / len(path), stage)
            stats = self.explorer.stats_at(position)
            tokens.append(
                {
                    "token": node.spelling or self.model.codec.tokens[node.token],
                    "text": node.piece,
                    "typed": node.typed,
                    "unknown": node.is_unknown,
                    "copied": copied[position],
                    "surprise": stats.surprisal if math.isfinite(stats.surprisal) else None,
                    "entropy": stats.entropy if math.isfinite(stats.entropy) else None,
                    "rank": stats.rank,
                }
            )
        clamped = self.inspector.clamp if isinstance(self.inspector, NeuronInspector) else None
        transcript = {
            "model": self.model.name,
            "sampler": asdict(self.sampler),
            "hold": clamped and {"unit": clamped.neuron, "value": clamped.value, "since": clamped.since},
            "prompt": self.tree.prompt,
            "text": self.tree.text(),
            "tokens": tokens,
        }
        return json.dumps(transcript, indent=1)

    def _model_to_resume(self, last_used: str | None) -> str | None:
        """A user who changes the language, and is still on a starter, gets the starter of that language."""
        has_changed = self.preferences.get("language", ENGLISH) != current_language()
        if has_changed:
            self.preferences["language"] = current_language()
        starters = [_first_model_of(each) for each in STARTER_PROMPTS]
        return None if has_changed and last_used in starters else last_used

    def _restore_weights(self, weights: dict[str, float]) -> None:
        """Weights that are not for this mixture's components are ignored."""
        mixture = self.explorer.model
        is_valid = list(weights) == list(self.weights) and math.isclose(sum(weights.values()), 1)
        if isinstance(mixture, Mixture) and is_valid:
            self.explorer.use_reweighted(Mixture(mixture.components, list(weights.values())))

    def _keep_clamp_within(self, depth: int) -> None:
        if isinstance(self.inspector, NeuronInspector):
            self.inspector.keep_clamp_within(depth)

    def _open_tree(self) -> None:
        """Each vocabulary has one."""
        codec = self.model.codec
        self.tree = Tree(codec, Journal(self._saved.folder / f"{codec.fingerprint}.jsonl"))
        self.explorer = Explorer(self.model.language_model, self.model.copies, self.tree)

    def _restore_prompt(self) -> None:
        """Begin again from the corpus's own prompt, unless the tree has that already."""
        prompt = prompt_for(self.model, self._prompts, self.tree.prompt)
        if prompt != self.tree.prompt:
            self.set_prompt(prompt)
        self._remember_prompt()

    def _remember_prompt(self) -> None:
        """As the model's corpus's, once the user has given that corpus a prompt of their own."""
        prompt = self.tree.prompt or ""
        keys = corpus_keys(self.model)
        if prompt not in ("", *STARTER_PROMPTS.values()) or any(key in self._prompts for key in keys):
            self._prompts |= dict.fromkeys([*keys, vocabulary_key(self.model)], prompt)


def likely_sampler_file() -> str:
    """The last file that was plugged in, or else the homework's."""
    path = next((each for each in reversed(registry.SOURCES) if isinstance(each, Path)), Path(starter.FILE))
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def first_model(workspace: Workspace, last_used: str | None) -> tuple[Model, list[Note]]:
    """The last model used, or else the newest n-gram that loads, or else the starter."""
    names: list[str] = []
    if last_used:
        for listing in reversed(workspace.models()):
            if listing.name == model_and_step(last_used)[0]:  # its checkpoints may have been dropped since
                names[:0] = dict.fromkeys([last_used, listing.name])
            elif listing.usable and listing.kind == NGRAM:
                names.append(listing.name)
    problems: list[Note] = []
    for name in names:
        try:
            return _load_with_corpus(workspace, name), problems
        except EXPECTED as error:
            problems.append(describe(error))

    corpus = workspace.read(own_starter())
    name = _first_model_of(own_starter())
    for _attempt in range(2):  # another app may be making it at this very moment
        try:
            if name not in workspace.home.names():
                return workspace.train(corpus, name=name), problems
            workspace.wait(name)
            return workspace.load(name), problems
        except EXPECTED as error:
            problem = describe(error)
    not_saved = Note(sentences(_("The starter model is not saved."), problem.text), problem.hint)
    return Model.unsaved(name, corpus, workspace.home.downloads), [*problems, not_saved]


def _first_model_of(starter: str) -> str:
    return f"{starter}-kn"


def _load_with_corpus(workspace: Workspace, name: str) -> Model:
    """So that a damaged corpus is found now, and not in the middle of a step."""
    model = workspace.load(name)
    model.corpus  # noqa: B018
    return model
