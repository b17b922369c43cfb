"""One sitting at the playground: a model, a sampler and a tree of text, all saved as they change.

A session is driven from one thread, and shows itself to others only as immutable `View`s.
"""

import itertools
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from engine.base.errors import describe
from engine.base.progress import Progress, silent
from engine.corpus.files.named import STARTER_PROMPT
from engine.playground import transcript, weighing
from engine.playground.beam_trace import BeamTrace, trace_beam
from engine.playground.explorer import Explorer
from engine.playground.inside import Lens, NeuronLens, lens_on
from engine.playground.keeping import Choices, Kept
from engine.playground.opening import corpus_keys, first_model, load_whole, prompt_for, vocabulary_key
from engine.playground.remarks import NeverGenerated, NoFork, NoInside, SessionNotSaved
from engine.playground.samples import Entry, Setup, Sheet
from engine.playground.tree import Tree
from engine.playground.versus import RunningScore, pair
from engine.playground.views import View
from engine.playground.why import Why, why
from engine.store import files
from engine.store.journal import Journal
from engine.workspace import Workspace


class Session:
    tree: Tree
    explorer: Explorer

    def __init__(self, workspace: Workspace) -> None:
        """Take up the last session, or begin with an n-gram of the starter corpus."""
        self.workspace = workspace
        self._kept = Kept(workspace.home.sessions)
        choices = self._kept.choices
        self.sampler, self.sheet = choices.sampler, self._kept.sheet
        self.preferences = dict(choices.preferences)
        self._prompts = dict(choices.prompts)
        self.rng = np.random.default_rng()
        #: While a second model is set beside ours: the running score of each.
        self._ours: RunningScore | None = None
        self._rival: RunningScore | None = None
        #: While the user looks inside the network.
        self.lens: Lens | None = None
        self._lens_has_news = self._save_failed = False
        #: The remarks are for the user, to be taken by whoever shows them.
        self.model, self.remarks = first_model(workspace, choices.model)
        self._open_tree()
        self._take_up_prompt()
        if choices.model == self.model.name:
            self.explorer.reweigh(weighing.with_weights(self.explorer.model, choices.weights))

    def use(self, name: str) -> None:
        """Switch model. The prompt stays if the corpus is the same, and the text if the vocabulary is too."""
        before, model = self.model, load_whole(self.workspace, name)
        self.save()
        self.model = model
        if set(corpus_keys(before)) & set(corpus_keys(model)):
            self._remember_prompt()
        else:
            self._prompts = self._kept.refreshed_prompts(self._prompts)
        if model.codec.fingerprint == before.codec.fingerprint:
            self.explorer.use(self.model.language_model, self.model.copies)
        else:
            self._open_tree()
        self._take_up_prompt()
        if self._rival:
            self._ours = RunningScore(name, self.model.language_model)
        if earlier_lens := self.lens:
            self.lens = lens_on(self.model, self.explorer)
            if self.lens and name == before.name:
                self.lens.take_over(earlier_lens)

    def refresh(self, improved: list[str]) -> None:
        """Take up the newer checkpoint of any of these models that is in use."""
        if self.model.name in improved:
            self.use(self.model.name)
        if self._rival and self._rival.name in improved:
            self.set_rival(self._rival.name)

    @property
    def weights(self) -> dict[str, float]:
        """Of a mixture's parts, as they now stand."""
        return weighing.weights_of(self.explorer.model)

    def turn_weight(self, part: str, steps: int) -> None:
        self.explorer.reweigh(weighing.turned(self.explorer.model, part, steps))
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
        self.lens = self.lens or lens_on(self.model, self.explorer)
        if self.lens:
            self.set_rival(None)
        else:
            self.remarks.append(NoInside(self.model.name))

    def stop_looking_inside(self) -> None:
        """No unit stays held where it cannot be seen."""
        if isinstance(self.lens, NeuronLens):
            self.lens.clamp_at(None)
        self.lens = None

    def measure_some(self, seconds: float) -> bool:
        """Work on the tint for about this long. Returns whether there was any to do."""
        if self.lens and self.lens.measure_some(seconds):
            self._lens_has_news = True
            return True
        return self.explorer.measure_some(seconds)

    @property
    def has_news(self) -> bool:
        return self._lens_has_news or self.explorer.has_news

    def set_prompt(self, text: str) -> None:
        encoded = self.model.codec.encode_for_generation(text)
        self.tree.cursor = 0
        self.explorer.type(encoded)
        self.tree.cut()
        self.tree.set_prompt(text)
        self._remember_prompt()
        if isinstance(self.lens, NeuronLens):
            self.lens.begin_hold_at(self.tree.cursor)
        self.remarks += encoded.prompt_remarks()

    def type(self, text: str) -> None:
        """Put the user's own words at the cursor."""
        encoded = self.model.codec.encode_prompt(self.tree.space_before(text) + text)
        self.explorer.type(encoded)
        self.remarks += encoded.prompt_remarks()

    def step(self) -> None:
        self._keep_hold_within(self.tree.cursor)
        self.explorer.sample(self.sampler, self.rng)

    def choose(self, change: int) -> None:
        self.explorer.select(self.explorer.selected + change)

    def take(self) -> None:
        """Take the selected candidate."""
        candidate = self.explorer.candidate_list(self.sampler).chosen
        if candidate.banned:
            self.remarks.append(NeverGenerated(candidate.token))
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

    def rewind(self) -> None:
        """Make ready to regenerate: from the cursor, or at the text's end from the last typed token."""
        if self.tree.cursor == len(self.tree.path):
            while self.tree.cursor and not self.tree.here.typed:
                self.tree.cursor -= 1
        self.tree.cut()

    def switch_branch(self, change: int) -> None:
        fork = self.tree.fork()
        if fork is None:
            self.remarks.append(NoFork())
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
        if self.lens:
            self.lens = lens_on(self.model, self.explorer)
        self.set_prompt(prompt)

    def why(self) -> Why:
        return why(self.explorer, self.explorer.candidate_list(self.sampler).chosen, self.model.copies)

    def beam(self, width: int, progress: Progress) -> BeamTrace:
        model, context, here = self.explorer.model, self.explorer.context(), self.tree.here
        restraints = self.sampler.restraints
        return trace_beam(model, context, here.join_state, width, restraints, progress, here.partial)

    def setup(self) -> Setup:
        """For a sheet of samples. They begin from nothing unless the user has given a prompt."""
        prompt = "" if self.tree.prompt == STARTER_PROMPT else self.tree.prompt or ""
        weights = [f"{part} {weight:.0%}" for part, weight in self.weights.items()]
        return Setup(self.model.name, prompt, ", ".join([str(self.sampler), *weights]))

    def open_sheet(self) -> Sheet:
        """The sheet, with any samples that another app on this home has kept."""
        self.sheet = self._kept.refreshed_sheet(self.sheet)
        return self.sheet

    def draw(self, sheet: Sheet, progress: Progress) -> Iterator[Entry]:
        return sheet.draw(self.model, self.explorer.model, self.sampler, progress)

    def open_entry(self, entry: Entry) -> None:
        """Make a sample the text, as a new branch. One of other tokens is read as if it were typed."""
        codec = self.model.codec
        is_ours = entry.vocabulary == codec.fingerprint
        self.tree.cursor = 0
        if not is_ours:
            self.explorer.type(codec.encode_prompt(entry.whole_text))
            self.tree.cut()
            return
        prompt = codec.encode_for_generation(entry.prompt)
        if prompt.partial and prompt.partial.endings.keys().isdisjoint(entry.ids[:1]):
            prompt = codec.encode_prompt(entry.prompt)  # as format 2 read it when it drew this sample
        self.explorer.type(prompt)
        self.take_all(entry.ids)

    def text(self) -> str:
        return self.tree.text()

    def write(self, path: Path, progress: Progress = silent) -> None:
        """Save the text in a new file; in a .json one, with each token's figures."""
        path = path.expanduser()
        files.check_unused(path)
        if path.suffix.lower() == ".json":
            hold = self.lens.hold if isinstance(self.lens, NeuronLens) else None
            content = transcript.as_json(self.explorer, self.model.name, self.sampler, hold, progress)
        else:
            content = self.text()
        files.write_new(path, content + "\n")

    def view(self) -> View:
        tree = self.tree
        self._keep_hold_within(len(tree.path))
        self._lens_has_news = False
        # Measured first, so that its figures are among the changes.
        last = self.explorer.stats_at(tree.cursor - 1) if tree.cursor else None
        branch = pairing = None
        if fork := tree.fork():
            depth, node = fork
            branch = node.children.index(tree.path[depth]) + 1, len(node.children)
        if self._ours and self._rival:
            pairing = pair(self._ours, self._rival, tree.path, tree.cursor)
        return View(
            model=self.model.name,
            length=tree.shown_length,
            cursor=tree.shown_cursor,
            prompt=tree.prompt or "",
            inside=self.lens.view() if self.lens else None,
            candidate_list=self.explorer.candidate_list(self.sampler),
            last=last,
            branch=branch,
            pairing=pairing,
            weights=self.weights,
            changed_tokens=self.explorer.changes(),
        )

    def save(self) -> None:
        """Write whatever has changed. The session goes on even if it cannot."""
        were_turned = self.explorer.model is not self.model.language_model
        weights = self.weights if were_turned else {}
        choices = Choices(self.model.name, self.sampler, dict(self.preferences), weights, dict(self._prompts))
        try:
            self.tree.save()
            self._kept.update(choices, self.sheet)
            self._save_failed = False
        except OSError as error:
            if not self._save_failed:
                self.remarks.append(SessionNotSaved(describe(error)))
            self._save_failed = True

    def _keep_hold_within(self, depth: int) -> None:
        if isinstance(self.lens, NeuronLens):
            self.lens.keep_hold_within(depth)

    def _open_tree(self) -> None:
        """Each vocabulary has one."""
        codec = self.model.codec
        self.tree = Tree(codec, Journal(self._kept.folder / f"{codec.fingerprint}.jsonl"))
        self.explorer = Explorer(self.model.language_model, self.model.copies, self.tree)

    def _take_up_prompt(self) -> None:
        """Begin again from the corpus's own prompt, unless the tree has that already."""
        prompt = prompt_for(self.model, self._prompts, self.tree.prompt)
        if prompt != self.tree.prompt:
            self.set_prompt(prompt)
        self._remember_prompt()

    def _remember_prompt(self) -> None:
        """As the model's corpus's, once the user has given that corpus a prompt of their own."""
        prompt = self.tree.prompt or ""
        keys = corpus_keys(self.model)
        if prompt not in ("", STARTER_PROMPT) or any(key in self._prompts for key in keys):
            self._prompts |= dict.fromkeys([*keys, vocabulary_key(self.model)], prompt)
