"""The one table of actions. The key bindings, the footer, the help, the palette and the lesson all read it.

To add a view, give it a `Place` here, and an action that opens it. Its class takes `bindings(PLACE)`, and has
a method `action_NAME` for each `NAME(...)` that the place calls.

A letter, a digit or a sign has one meaning, and so one label, wherever it works. The arrows, enter, space,
tab, escape, + and - act on whatever is in front.
"""

import re
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from engine.base.messages import N_, Message, _, pgettext

_ARROWS = {"up": "↑", "down": "↓", "left": "←", "right": "→"}
_KEY_NAMES = {**_ARROWS, "escape": "esc"}


class Reach(IntEnum):
    """From where an action's key works. From outside the action's place, the key goes there first."""

    PLACE = 0
    ANY_PANE = 1
    ANY_VIEW = 2


@dataclass(frozen=True, eq=False)
class Action:
    id: str
    #: The default keys, with | between. The first is the one that is shown.
    keys: str
    #: The function that it runs: `choose(-1)` is `action_choose(-1)` of its place's widget.
    call: str
    #: A word or two for the footer, and a line without which the help and the palette do not list it.
    label: str = ""
    description: str = ""
    footer: bool = False
    #: The id of the action that does the opposite, if their keys are shown together.
    pair: str = ""
    reach: Reach = Reach.PLACE
    #: Whether it takes its key before a text field, or any other action, can.
    priority: bool = False
    #: The id of the action that leads to where it works, if that is only a part of its place.
    opened_by: str = ""

    @property
    def key(self) -> str:
        """As the user reads it."""
        first = self.keys.split("|")[0]
        # Translators: the only key that does not have its English name printed on it.
        return pgettext("key", "space") if first == "space" else _KEY_NAMES.get(first, first)

    @property
    def only_moves(self) -> bool:
        """Whether it is one of a pair of arrows, which move about in a list."""
        return bool(self.pair) and self.key in _ARROWS.values()

    @property
    def paired_keys(self) -> str:
        if not self.pair:
            return self.key
        return ("" if self.only_moves else " ").join([self.key, ACTIONS[self.pair].key])

    @property
    def listed_key(self) -> str:
        """For the help, in which the opposite action has a line of its own unless it is an arrow."""
        return self.paired_keys if self.only_moves else self.key

    @property
    def place(self) -> "Place":
        return _PLACE_OF[self]

    @property
    def route(self) -> "list[Action]":
        """The actions that lead from the playground to where this one works."""
        opener = ACTIONS.get(self.opened_by or self.place.opened_by)
        return [*opener.route, opener] if opener else []


class Place:
    """A pane, a view or a dialog, with the actions that work there."""

    def __init__(self, *actions: Action, title: str = "", opened_by: str = "") -> None:
        self.actions, self.title, self.opened_by = actions, title, opened_by

    @property
    def heading(self) -> str:
        if not self.opened_by:
            return _(self.title)
        opener = ACTIONS[self.opened_by]
        if opener.place is PLAYGROUND:  # so this is a pane
            return f"{opener.key} {_(self.title)}"
        # Translators: a heading in the help, such as "Beam search, after b".
        return _("{view}, after {key}", view=_(self.title), key=opener.key)

    @property
    def listed(self) -> list[Action]:
        return [action for action in self.actions if action.description]


def keyed(template: str, /, **arguments: Any) -> Message:
    """Like `_`, where each `{ID_key}` in the template is the key of the action with that id."""
    keys = {f"{name}_key": ACTIONS[name].key for name in re.findall(r"\{(\w+)_key\}", template)}
    return _(template, **keys, **arguments)


ANY_PANE, ANY_VIEW = Reach.ANY_PANE, Reach.ANY_VIEW

# fmt: off
ANYWHERE = Place(
    Action("lesson", "L", "app.lesson", N_("lesson"),
           N_("Take the guided lesson, or put it away. It keeps its place."), footer=True),
    Action("next_step", "N", "app.turn_lesson(1)", N_("next step"), N_("Go to the lesson's next step.")),
    Action("previous_step", "P", "app.turn_lesson(-1)", N_("previous step"),
           N_("Go to the lesson's previous step.")),
    Action("code", "C", "app.code", N_("code"),
           N_("Show the code behind what is on screen, from the book."), footer=True),
    Action("help", "?", "app.help", N_("help"), N_("Show the keys that matter here, and then all of them.")),
    Action("theme", "Y", "app.next_theme", N_("theme"),
           N_("Change the theme: dark, light, projector or the terminal's.")),
    Action("language", "~", "app.next_language", N_("language"),
           N_("Change the language of the interface: 中文 or English.")),
    Action("screenshot", "E", "app.save_screen", N_("export"),
           N_("Export the screen: save it as an SVG picture.")),
    Action("palette", ":", "app.command_palette", N_("find"), N_("Find any action or term by its name.")),
    title=N_("Anywhere"),
)

PLAYGROUND = Place(
    Action("open", "o", "open", N_("open"),
           N_("Open a text: a file, a folder or a named corpus."), footer=True, reach=ANY_VIEW),
    Action("train", "t", "train", N_("train"),
           N_("Train a model on the open text."), footer=True, reach=ANY_VIEW),
    Action("pause", "p", "pause", N_("pause"), N_("Pause training, to stop it for now; or resume it.")),
    Action("next_pane", "tab", "cycle(1)", N_("next"), N_("Go to the next pane.")),
    Action("previous_pane", "shift+tab", "cycle(-1)"),
    Action("zoom", "z", "zoom", N_("zoom"), N_("Fill the screen with this pane, or undo that.")),
    Action("corpus", "1", "pane('corpus')", N_("corpus"),
           N_("Go to the Corpus pane: how the text was read."), reach=ANY_VIEW),
    Action("training", "2", "pane('training')", N_("training"),
           N_("Go to the Training pane: the models and their curves."), reach=ANY_VIEW),
    Action("generate", "3", "pane('generate')", N_("generate"),
           N_("Go to the Generate pane: the text and its candidates."), reach=ANY_VIEW),
    title=N_("The playground"),
)

PLAYGROUND_AND_LAB = Place(
    Action("compare", "4", "tab('compare')", N_("lab"),
           N_("Lab: compare the models' perplexity."), footer=True, reach=ANY_VIEW),
    Action("decoding", "5", "tab('decoding')", N_("decoding"),
           N_("Lab: greedy, beam search and sampling against real text."), reach=ANY_VIEW),
    Action("sparsity", "6", "tab('sparsity')", N_("sparsity"),
           N_("Lab: why longer n-grams stop helping."), reach=ANY_VIEW),
    Action("memory", "7", "tab('memory')", N_("memory"),
           N_("Lab: how far back each model remembers."), reach=ANY_VIEW),
    Action("units", "8", "tab('units')", N_("neurons"),
           N_("Lab: what a recurrent network's neurons keep track of."), reach=ANY_VIEW),
    Action("tasks", "9", "tab('tasks')", N_("tasks"),
           N_("Lab: what each kind of model can learn to do."), reach=ANY_VIEW),
    Action("report", "R", "tab('report')", N_("report"),
           N_("Write a report to hand in, with plots."), reach=ANY_VIEW),
    Action("quit", "q", "app.quit", N_("quit"), N_("Quit. Training continues; all is saved."), footer=True),
    title=N_("The playground and the lab"),
)

GENERATE = Place(
    Action("play", "space", "play", N_("play"),
           N_("Play or pause: let the model generate text."), footer=True, reach=ANY_PANE),
    Action("choose", "up", "choose(-1)", N_("choose"),
           N_("Choose a candidate; PgDn jumps ten."), footer=True, pair="choose_down"),
    Action("choose_down", "down", "choose(1)"),
    Action("choose_page_up", "pageup", "choose(-10)"),
    Action("choose_page_down", "pagedown", "choose(10)"),
    Action("take", "right|enter", "take", N_("take"), N_("Take the chosen candidate."), footer=True),
    Action("take_back", "left|backspace", "take_back", N_("back"),
           N_("Undo: take a token back. It stays in the tree."), footer=True),
    Action("prompt", "e", "prompt", N_("prompt"),
           N_("Edit the prompt, or paste a text to score."), footer=True, reach=ANY_PANE),
    Action("sliders", "s", "sliders", N_("sampler"),
           N_("Set temperature, top-k, top-p, min-p, bans or a mixture's weights."),
           footer=True, reach=ANY_PANE),
    Action("samples", "S", "samples", N_("samples"),
           N_("Generate ten samples."), footer=True, reach=ANY_PANE),
    Action("model", "m", "model", N_("model"), N_("Switch model."), footer=True, reach=ANY_PANE),
    Action("why", "w", "why", N_("why"),
           N_("Why this token? And what was copied from where?"), footer=True, reach=ANY_VIEW),
    Action("inside", "u", "inside", N_("inside"),
           N_("Look inside a network, at its neurons or its attention; or stop."),
           footer=True, reach=ANY_VIEW),
    Action("beam", "b", "beam", N_("beam"),
           N_("Beam search from the cursor, step by step."), footer=True, reach=ANY_VIEW),
    Action("gradient", "B", "gradient", N_("gradient"),
           N_("See the gradient vanish along a sentence, in each network."), reach=ANY_VIEW),
    Action("side_by_side", "W", "side_by_side", N_("side by side"),
           N_("Watch several models write from one prompt, side by side."), reach=ANY_VIEW),
    Action("transformer", "Z", "transformer", N_("why it won"),
           N_("See why the Transformer won: a copy race, and attention in parallel."), reach=ANY_VIEW),
    Action("game", "Q", "game", N_("game"),
           N_("Play a game against the models: guess the next word, or author or model?"), reach=ANY_VIEW),
    Action("details", "V", "details", N_("details"),
           N_("Show or hide the details: what training saw, and the last token's rank."),
           footer=True, reach=ANY_PANE),
    Action("counts", "#", "counts", N_("counts"), N_("Browse the n-grams and their counts."), reach=ANY_VIEW),
    Action("smoothing", "%", "smoothing", N_("smoothing"),
           N_("See what smoothing takes from seen tokens and gives to unseen ones."), reach=ANY_VIEW),
    Action("greedy", "G", "greedy", N_("greedy"), N_("Switch greedy decoding on or off."), reach=ANY_PANE),
    Action("own_sampler", "@", "own_sampler", N_("your sampler"),
           N_("Have your homework's sampler draw the text, beside the book's; or stop."), reach=ANY_PANE),
    Action("step", "n", "step", N_("one token"), N_("Sample one token."), reach=ANY_PANE),
    Action("type", "i", "type", N_("type"), N_("Put in words of your own."), reach=ANY_PANE),
    Action("regenerate", "r", "regenerate", N_("again"),
           N_("Regenerate from the cursor, or from what you typed."), reach=ANY_PANE),
    Action("cursor_back", ",", "move(-1)", N_("cursor back"), N_("Move the cursor back one token.")),
    Action("cursor_on", ".", "move(1)", N_("cursor on"), N_("Move the cursor on one token.")),
    Action("cursor_ten_back", "<", "move(-10)", N_("ten back"), N_("Move the cursor back ten tokens.")),
    Action("cursor_ten_on", ">", "move(10)", N_("ten on"), N_("Move the cursor on ten tokens.")),
    Action("cursor_start", "home", "move(-1000000000)", N_("start"), N_("Move the cursor to the start.")),
    Action("cursor_end", "end", "move(1000000000)", N_("end"), N_("Move the cursor to the end.")),
    Action("next_branch", "f", "branch(1)", N_("next branch"), N_("Go to the next branch at the last fork.")),
    Action("previous_branch", "F", "branch(-1)", N_("previous branch"),
           N_("Go to the previous branch at the last fork.")),
    Action("tree", "g", "tree", N_("branches"), N_("See the whole tree of branches."), reach=ANY_PANE),
    Action("colouring", "c", "colouring", N_("colouring"),
           N_("Colour the text by surprisal, entropy, copying or tokens."), reach=ANY_PANE),
    Action("versus", "v", "versus", N_("versus"), N_("Set a second model beside this one."), reach=ANY_PANE),
    Action("end_versus", "escape", "end_versus", N_("one model"), footer=True),
    Action("interrupt", "escape", "interrupt", N_("cancel"), footer=True, priority=True),
    Action("faster", "+|=", "speed(1)", N_("faster"), N_("Stream faster.")),
    Action("slower", "-", "speed(-1)", N_("slower"), N_("Stream slower.")),
    Action("copy", "y", "copy", N_("copy"), N_("Copy the text.")),
    Action("save_text", "x", "save", N_("save"), N_("Save the text, or as JSON with each token's scores.")),
    title=N_("Generate"), opened_by="generate",
)

TRAINING = Place(
    Action("choose_model", "up", "move(-1)", N_("choose"),
           N_("Choose a model."), footer=True, pair="choose_model_down"),
    Action("choose_model_down", "down", "move(1)"),
    Action("timeline", "left|right", "timeline", N_("rewind"),
           N_("Rewind the chosen network: its timeline of checkpoints, from step 0."), footer=True),
    Action("use_model", "enter", "use", N_("use"),
           N_("Generate with the chosen model, even while it trains."), footer=True),
    Action("retrain", "r", "retrain", N_("again"),
           N_("Train the chosen model again, with one setting changed."), footer=True),
    Action("overlay", "A", "overlay", N_("overlay"),
           N_("Lay the runs of the chosen model's text over each other."), footer=True, reach=ANY_PANE),
    Action("pause_model", "p", "pause", N_("pause"), footer=True),
    Action("train_longer", "l", "longer", N_("longer"),
           N_("Train the chosen network for longer."), footer=True),
    Action("save_curve", "x", "save", N_("save"),
           N_("Save the training curve, as a PNG or SVG plot."), footer=True),
    Action("mix", "M", "mix", N_("mix"),
           N_("Mix the chosen model with others, or with a cache."), footer=True, reach=ANY_PANE),
    Action("import", "I", "import", N_("import"),
           N_("Import GPT-2 or its kin, an ARPA file or a zip."), footer=True, reach=ANY_PANE),
    Action("delete_model", "d", "delete", N_("delete"),
           N_("Delete the chosen model: remove it for good."), footer=True),
    title=N_("Training"), opened_by="training",
)

CORPUS = Place(
    Action("reopen", "O", "reopen", N_("reopen"),
           N_("Read the text another way: its tokens, sequences, column, encoding, or what to strip."),
           footer=True, reach=ANY_PANE),
    Action("corpus_details", "enter", "details", N_("details"),
           N_("See all that was taken, cut or skipped."), footer=True),
    Action("dropped", "D", "dropped", N_("dropped"),
           N_("List each notice, hidden passage, prefix or tag that was left out."), footer=True),
    Action("cancel_reading", "escape", "cancel", N_("cancel"), N_("Stop reading a text."), footer=True),
    title=N_("Corpus"), opened_by="corpus",
)

SLIDERS = Place(
    Action("previous_slider", "left", "choose_slider(-1)", N_("slider"),
           N_("Choose a slider."), footer=True, pair="next_slider"),
    Action("next_slider", "right", "choose_slider(1)"),
    Action("slider_up", "up", "move_slider(1)", N_("adjust"),
           N_("Adjust the slider; the candidates follow."), footer=True, pair="slider_down"),
    Action("slider_down", "down", "move_slider(-1)"),
    Action("sliders_greedy", "G", "sliders_greedy", N_("greedy"), footer=True),
    Action("leave_sliders", "escape|enter", "leave_sliders", N_("done"),
           N_("Leave the sliders."), footer=True),
    title=N_("The sampler"), opened_by="sliders",
)

SAMPLES = Place(
    Action("choose_sample", "up", "choose(-1)", N_("choose"),
           N_("Choose a sample."), pair="choose_sample_down"),
    Action("choose_sample_down", "down", "choose(1)"),
    Action("samples_page_up", "pageup", "choose(-10)"),
    Action("samples_page_down", "pagedown", "choose(10)"),
    Action("keep_sample", "space", "keep", N_("keep"),
           N_("Keep the chosen sample, or let it go."), footer=True),
    Action("resample", "r", "again", N_("again"),
           N_("Generate the samples again. Those that are kept stay."), footer=True),
    Action("open_sample", "enter", "open", N_("open"),
           N_("Open the chosen sample in the Generate pane."), footer=True),
    Action("pattern", "/", "pattern", N_("pattern"),
           N_("Give a pattern that every sample must fit."), footer=True),
    Action("acrostic", "&", "acrostic", N_("poem"),
           N_("Write acrostic poems, whose lines begin with the characters or letters that you give."),
           footer=True),
    Action("samples_prompt", "e", "prompt", N_("prompt"), N_("Edit the samples' prompt."), footer=True),
    Action("save_samples", "x", "save", N_("save"), N_("Save the samples that are kept."), footer=True),
    Action("only_new", "X", "only_new", N_("only new"),
           N_("Throw away copies of the text, or stop doing so."), footer=True),
    Action("more_samples", "+|=", "resize(1)", N_("more"),
           N_("Generate ten more samples at a time."), footer=True, pair="fewer_samples"),
    Action("fewer_samples", "-", "resize(-1)", N_("fewer"), N_("Generate ten fewer samples at a time.")),
    Action("leave_samples", "S", "leave", N_("samples")),
    title=N_("The samples"), opened_by="samples",
)

#: The Generate pane passes these on to its inside view. Each works only for its kind of network.
INSIDE = Place(
    Action("next_feature", "U", "look('next_feature')", N_("feature"),
           N_("Go to the best neuron for the next feature."), footer=True),
    Action("next_neuron", "j", "look('shift', 1)", N_("neuron/head"),
           N_("Go to the map's next neuron, or a Transformer's next head."),
           footer=True, pair="previous_neuron"),
    Action("previous_neuron", "k", "look('shift', -1)", N_("previous"),
           N_("Go to the previous neuron or head.")),
    Action("next_layer", "J", "look('shift_layer', 1)", N_("layer"),
           N_("Go to a Transformer's next layer."), footer=True, pair="previous_layer"),
    Action("previous_layer", "K", "look('shift_layer', -1)", N_("previous layer"),
           N_("Go to a Transformer's previous layer.")),
    Action("clamp_higher", "h", "look('clamp_neuron', 1)", N_("clamp"),
           N_("Clamp the neuron at a higher value, from here on."), footer=True, pair="clamp_lower"),
    Action("clamp_lower", "H", "look('clamp_neuron', -1)", N_("clamp lower"),
           N_("Clamp the neuron at a lower value.")),
    Action("unclamp", "0", "look('unclamp')", N_("unclamp"), N_("Unclamp the neuron.")),
    Action("ask_for_neuron", "a", "look('ask_for_neuron')", N_("ask"),
           N_("Ask for a neuron by number, or by a word that it responds to."), footer=True),
    Action("leave_inside", "escape", "look('close')", N_("text"), footer=True),
    title=N_("Inside a network"), opened_by="inside",
)

COUNTS = Place(
    Action("lower_order", "left", "order(-1)", N_("order"),
           N_("Change the order of the n-grams."), footer=True, pair="higher_order"),
    Action("higher_order", "right", "order(1)"),
    Action("what_follows", "enter", "follow", N_("what follows"),
           N_("List what follows the chosen n-gram."), footer=True),
    Action("counts_prompt", "e", "begin_with", N_("prompt"),
           N_("List the n-grams that begin with words of your own."), footer=True),
    Action("all_counts", "*", "all", N_("all"), N_("List all the n-grams."), footer=True),
    Action("leave_counts", "#", "leave", N_("counts")),
    title=N_("The counts"), opened_by="counts",
)

SMOOTHING = Place(
    Action("leave_smoothing", "%", "leave", N_("smoothing")), title=N_("Smoothing"), opened_by="smoothing"
)

WHY = Place(
    Action("why_previous", "left", "choose(-1)", N_("other candidates"),
           N_("Explain another candidate."), footer=True, pair="why_next"),
    Action("why_next", "right", "choose(1)"),
    Action("leave_why", "w", "leave", N_("why")),
    title=N_("Why this token"), opened_by="why",
)

BEAM = Place(
    Action("beam_back", "left", "step(-1)", N_("step"),
           N_("Step through the search; Home and End go to its ends."), footer=True, pair="beam_on"),
    Action("beam_on", "right|space", "step(1)"),
    Action("beam_start", "home", "step(-1000)"),
    Action("beam_end", "end", "step(1000)"),
    Action("wider_beam", "+|=", "widen(1)", N_("beam width"),
           N_("Widen the beam."), footer=True, pair="narrower_beam"),
    Action("narrower_beam", "-", "widen(-1)", N_("narrower"), N_("Narrow the beam.")),
    Action("choose_result", "up", "choose(-1)", N_("result"),
           N_("Choose a result."), footer=True, pair="choose_result_down"),
    Action("choose_result_down", "down", "choose(1)"),
    Action("take_result", "enter", "take", N_("take it"),
           N_("Take the chosen result of the search into the text."), footer=True),
    Action("beam_details", "V", "details", N_("details"),
           N_("List the search's results, with and without the length penalty."), footer=True),
    Action("leave_beam", "b", "leave", N_("beam")),
    title=N_("Beam search"), opened_by="beam",
)

TREE = Place(
    Action("choose_branch", "up", "choose(-1)", N_("choose"),
           N_("Choose a branch."), footer=True, pair="choose_branch_down"),
    Action("choose_branch_down", "down", "choose(1)"),
    Action("branches_page_up", "pageup", "choose(-10)"),
    Action("branches_page_down", "pagedown", "choose(10)"),
    Action("towards_root", "left", "descend(-1)", N_("fork"),
           N_("Go to an earlier or a later fork."), footer=True, pair="towards_leaves"),
    Action("towards_leaves", "right", "descend(1)"),
    Action("visit_branch", "enter", "visit", N_("go there"), N_("Go to the chosen branch."), footer=True),
    Action("delete_branches", "d", "clear", N_("delete"), N_("Delete all the branches."), footer=True),
    Action("leave_tree", "g", "leave", N_("branches")),
    title=N_("The branches"), opened_by="tree",
)

GRADIENT = Place(
    Action("earlier_target", "left", "move(-1)", N_("token"),
           N_("Choose the token whose prediction is explained."), footer=True, pair="later_target"),
    Action("later_target", "right", "move(1)"),
    Action("choose_network", "up", "choose(-1)", N_("network"),
           N_("Choose a network, and see why its gradient fades."), footer=True, pair="choose_network_down"),
    Action("choose_network_down", "down", "choose(1)"),
    Action("another_sentence", "r", "again", N_("again"),
           N_("Take another sentence of the text."), footer=True),
    Action("gradient_prompt", "e", "prompt", N_("prompt"), N_("Give a sentence of your own."), footer=True),
    Action("gradient_models", "m", "models", N_("model"), N_("Choose the networks."), footer=True),
    Action("leave_gradient", "B", "leave", N_("gradient")),
    title=N_("The gradient"), opened_by="gradient",
)

SIDE_BY_SIDE = Place(
    Action("play_all", "space", "play", N_("play"), N_("Play or pause all the models."), footer=True),
    Action("step_all", "n", "step", N_("one token"), N_("Sample one token from each model."), footer=True),
    Action("restart_all", "r", "again", N_("again"), N_("Begin again from the prompt."), footer=True),
    Action("shared_prompt", "e", "prompt", N_("prompt"), N_("Edit the prompt that they share."), footer=True),
    Action("choose_columns", "m", "models", N_("model"), N_("Choose the models that write."), footer=True),
    Action("hotter", "up", "adjust_temperature(1)", N_("temperature"),
           N_("Change the temperature of all the models."), footer=True, pair="colder"),
    Action("colder", "down", "adjust_temperature(-1)"),
    Action("previous_writer", "left", "choose(-1)", N_("column"),
           N_("Choose a column."), footer=True, pair="next_writer"),
    Action("next_writer", "right", "choose(1)"),
    Action("use_writer", "enter", "use", N_("use"),
           N_("Take the chosen column's model and text to the Generate pane."), footer=True),
    Action("all_faster", "+|=", "speed(1)", N_("faster"), N_("Stream all the models faster.")),
    Action("all_slower", "-", "speed(-1)", N_("slower"), N_("Stream all the models slower.")),
    Action("leave_side_by_side", "W", "leave", N_("side by side")),
    title=N_("Side by side"), opened_by="side_by_side",
)

TIMELINE = Place(
    Action("earlier_checkpoint", "left", "move(-1)", N_("checkpoint"),
           N_("Go through the checkpoints; Home and End go to the first and the last."),
           footer=True, pair="later_checkpoint"),
    Action("later_checkpoint", "right", "move(1)"),
    Action("checkpoint_above", "up", "move(-1)"),
    Action("checkpoint_below", "down", "move(1)"),
    Action("first_checkpoint", "home", "move(-1000000)"),
    Action("last_checkpoint", "end", "move(1000000)"),
    Action("use_checkpoint", "enter", "take('use')", N_("use"),
           N_("Generate with this checkpoint."), footer=True),
    Action("checkpoint_prompt", "e", "prompt", N_("prompt"),
           N_("Give the prompt whose candidates are shown."), footer=True),
    Action("timeline_plot", "space", "next_plot", N_("plots"),
           N_("Plot the gradient's norm, or the perplexity."), footer=True),
    Action("checkpoints_side_by_side", "W", "take('side_by_side')", N_("side by side"),
           N_("Watch this checkpoint write beside the first, the best and the last."), footer=True),
    Action("inside_checkpoint", "u", "take('inside')", N_("inside"),
           N_("Look inside this checkpoint."), footer=True),
    Action("checkpoint_versus", "v", "take('versus')", N_("versus"),
           N_("Set another checkpoint or model beside this one."), footer=True),
    Action("retrain_rewound", "r", "retrain", N_("again"),
           N_("Train this run again, with one setting changed."), footer=True),
    Action("save_timeline", "x", "save", N_("save"), N_("Save the run's plots, as PNG or SVG."), footer=True),
    Action("drop_checkpoints", "d", "drop", N_("delete"),
           N_("Delete the weights of all checkpoints but the best, to free the disk."), footer=True),
    title=N_("The timeline"), opened_by="timeline",
)

OVERLAY = Place(
    Action("choose_run", "up", "choose(-1)", N_("choose"),
           N_("Choose a run."), footer=True, pair="choose_run_down"),
    Action("choose_run_down", "down", "choose(1)"),
    Action("previous_axis", "left", "turn_axis(-1)", N_("axis"),
           N_("Plot the runs by step, by epoch or by seconds."), footer=True, pair="next_axis"),
    Action("next_axis", "right", "turn_axis(1)"),
    Action("overlay_plot", "space", "next_plot", N_("plots"),
           N_("Plot validation perplexity, training perplexity or the gradient's norm."), footer=True),
    Action("retrain_overlaid", "r", "retrain", N_("again"),
           N_("Train the chosen run again, and lay the new one over these."), footer=True),
    Action("rewind_run", "enter", "timeline", N_("rewind"),
           N_("Open the chosen run's timeline."), footer=True),
    Action("choose_runs", "m", "models", N_("model"),
           N_("Choose the runs to lay over each other."), footer=True),
    Action("save_overlay", "x", "save", N_("save"), N_("Save these plots, as PNG or SVG."), footer=True),
    Action("leave_overlay", "A", "leave", N_("overlay")),
    title=N_("The overlay"), opened_by="overlay",
)

WHY_IT_WON = Place(
    Action("previous_reason", "left", "turn(-1)", N_("page"),
           N_("Turn between the copy race, a sentence read twice, and the parallel picture."),
           footer=True, pair="next_reason"),
    Action("next_reason", "right", "turn(1)"),
    Action("switch_machine", "space", "switch_machine", N_("CPU/GPU"),
           N_("In the parallel picture, switch between one core and a GPU's thousands."), footer=True),
    Action("replay_reason", "r", "again", N_("again"),
           N_("Race from another seed, read another sentence, or replay the picture."), footer=True),
    Action("sentence_to_repeat", "e", "prompt", N_("prompt"),
           N_("Give a sentence of your own to be read twice."), footer=True),
    Action("leave_transformer", "Z", "leave", N_("why it won")),
    title=N_("Why the Transformer won"), opened_by="transformer",
)

GAME = Place(
    Action("previous_answer", "left|up", "choose(-1)", N_("choose"),
           N_("Choose an answer."), footer=True, pair="next_answer"),
    Action("next_answer", "right|down", "choose(1)"),
    Action("give_answer", "enter", "answer", N_("answer"),
           N_("Give your answer, and then go to the next round."), footer=True, priority=True),
    Action("next_round", "enter", "next_round", N_("next"), footer=True, priority=True),
    Action("previous_player", "up", "explain(-1)", N_("model"),
           N_("Choose the model whose perplexity is explained."), footer=True, pair="next_player"),
    Action("next_player", "down", "explain(1)"),
    Action("play_again", "r", "again", N_("again"), N_("Play again, with other sentences."), footer=True),
    Action("next_game", "tab", "turn", N_("other game"),
           N_("Turn between typing the word, choosing it, and author or model."), footer=True, priority=True),
    Action("leave_game", "Q", "leave", N_("game")),
    title=N_("The game"), opened_by="game",
)

HELP = Place(
    Action("all_keys", "*", "all", N_("all"), N_("List every key, and what each term means."), footer=True),
    Action("leave_help", "?", "leave", N_("help"), priority=True),
    title=N_("The help"), opened_by="help",
)

CODE = Place(
    Action("previous_function", "left", "turn(-1)", N_("related"),
           N_("Go to a related function."), footer=True, pair="next_function"),
    Action("next_function", "right", "turn(1)"),
    Action("chapter", "enter", "chapter", N_("whole chapter"),
           N_("Show the function's whole chapter, or only the function."), footer=True),
    Action("leave_code", "C", "leave", N_("code")),
    title=N_("The code"), opened_by="code",
)

LAB = Place(
    Action("next_experiment", "tab", "turn(1)", N_("next"), N_("Go to the next experiment."), footer=True),
    Action("previous_experiment", "shift+tab", "turn(-1)"),
    Action("choose_row", "up", "move(-1, 0)", N_("row"),
           N_("Choose a row, and see its samples."), footer=True, pair="choose_row_down"),
    Action("choose_row_down", "down", "move(1, 0)"),
    Action("use_strategy", "enter", "apply", N_("use"),
           N_("Generate with the chosen decoding strategy."), footer=True, opened_by="decoding"),
    Action("write_report", "enter", "report", N_("write"), footer=True, opened_by="report"),
    Action("read_report", "space", "read_report", N_("read"),
           N_("Read the report that was last written."), footer=True, opened_by="report"),
    Action("set_task", "t", "task", N_("train"),
           N_("In the tasks experiment, train on another task, length or seed."),
           footer=True, opened_by="tasks"),
    Action("next_plot", "space", "move(0, 0, 1)", N_("plots"),
           N_("Show the next plot, or the samples."), footer=True),
    Action("lab_table", "V", "details", N_("details"),
           N_("Show or hide the table of all the numbers."), footer=True),
    Action("all_strategies", "*", "all", N_("all"),
           N_("Show all the decoding strategies, or only the lesson's five."),
           footer=True, opened_by="decoding"),
    Action("zoom_plot", "z", "zoom", N_("zoom"),
           N_("Fill the screen with the plot, or undo that."), footer=True),
    Action("save_plots", "x", "save", N_("save"),
           N_("Save the experiment's plots, as PNG or SVG."), footer=True),
    Action("lab_samples", "S", "samples", N_("samples"),
           N_("Read all the experiment's samples and notes."), footer=True),
    Action("lab_models", "m", "models", N_("model"), N_("Choose the models to test."), footer=True),
    Action("previous_column", "left", "move(0, -1)", N_("column"),
           N_("Choose a column, and read what it means."), footer=True, pair="next_column"),
    Action("next_column", "right", "move(0, 1)"),
    Action("test_text", "T", "text", N_("test on"),
           N_("Test on a file instead of the held-out text."), footer=True),
    Action("rerun", "r", "again", N_("again"), N_("Run the experiment again."), footer=True),
    Action("leave_lab", "escape", "back", N_("back"),
           N_("Cancel the experiment, or leave the lab."), footer=True),
    title=N_("The lab"), opened_by="compare",
)

REPORT = Place(
    Action("previous_section", "left", "turn(-1)", N_("section"),
           N_("Go to another section of the report."), footer=True, pair="next_section"),
    Action("next_section", "right", "turn(1)"),
    title=N_("The report"), opened_by="read_report",
)

# The places of shared widgets and small dialogs have no title, and only the footer shows their keys.
APP = Place(Action("force_quit", "ctrl+c", "quit", priority=True))
PALETTE = Place(Action("palette_choose", "enter", "choose", priority=True))
MENU = Place(
    Action("menu_up", "up", "move(-1)", N_("choose"), footer=True, pair="menu_down"),
    Action("menu_down", "down", "move(1)"),
    Action("menu_page_up", "pageup", "move(-10)"),
    Action("menu_page_down", "pagedown", "move(10)"),
)
PAGER = Place(
    Action("scroll_up", "up", "scroll_by(-1)", N_("scroll"), footer=True, pair="scroll_down"),
    Action("scroll_down", "down", "scroll_by(1)"),
    Action("scroll_start", "home", "scroll_by(-1000000)"),
    Action("scroll_end", "end", "scroll_by(1000000)"),
    Action("page_up", "pageup", "turn_page(-1)"),
    Action("page_down", "pagedown|space", "turn_page(1)"),
)
CHOICE = Place(
    Action("previous_option", "left", "turn(-1)", N_("change"), footer=True, pair="next_option"),
    Action("next_option", "right|space", "turn(1)"),
)
FORM = Place(
    Action("previous_field", "up", "field(-1)", N_("field"), footer=True, pair="next_field"),
    Action("next_field", "down", "field(1)"),
)
PICK = Place(
    Action("pick_up", "up", "move(-1)", N_("choose"), footer=True, pair="pick_down", priority=True),
    Action("pick_down", "down", "move(1)", priority=True),
    Action("pick_page_up", "pageup", "move(-10)"),
    Action("pick_page_down", "pagedown", "move(10)"),
    Action("tick", "space", "tick", N_("tick"), footer=True, priority=True),
)
PATH = Place(
    Action("complete_path", "tab", "complete", N_("complete"), footer=True, priority=True),
    Action("path_up", "up", "move(-1)", N_("choose"), footer=True, pair="path_down", priority=True),
    Action("path_down", "down", "move(1)", priority=True),
    Action("open_path", "enter", "submit", N_("open"), footer=True, priority=True),
)
QUESTION = Place(Action("submit", "enter", "submit", N_("ok"), footer=True, priority=True))
EDITOR = Place(Action("new_line", "ctrl+n", "new_line", N_("new line"), footer=True, priority=True))
CONFIRM = Place(
    Action("yes", "y", "agree", N_("yes"), footer=True),
    Action("no", "n", "leave", N_("no"), footer=True),
)
DIALOG = Place(Action("close", "escape", "leave", N_("close"), footer=True))
PROGRESS = Place(Action("cancel", "escape", "leave", N_("cancel"), footer=True))
# fmt: on

#: Every place above, in that order, which is the order of the help and of the footer.
PLACES = [value for value in list(globals().values()) if isinstance(value, Place)]
_PLACE_OF = {action: place for place in PLACES for action in place.actions}
ACTIONS = {action.id: action for action in _PLACE_OF}
