"""The keys of every screen. A letter, a digit or a sign has one meaning, and so one word, wherever it works.

The arrows, enter, space, tab, escape, + and - act on whatever is in front. A binding's tooltip is its line
in the help and in the palette; one without is another way to do what one with does.
"""

from dataclasses import replace

from textual.binding import Binding


def _key(key: str, action: str, word: str, tooltip: str = "", display: str | None = None) -> Binding:
    """One that the bottom line shows."""
    return Binding(key, action, word, key_display=display, tooltip=tooltip)


def _quiet(key: str, action: str, word: str = "", tooltip: str = "", display: str | None = None) -> Binding:
    return replace(_key(key, action, word, tooltip, display), show=False)


#: On the playground, in the lab, and in each view that fills the screen.
EVERYWHERE = [
    _key("L", "app.lesson", "lesson", "Take the guided lesson, or put it away. It keeps its place."),
    _quiet("N", "app.turn_lesson(1)", "next step", "Go to the lesson's next step."),
    _quiet("P", "app.turn_lesson(-1)", "previous step", "Go to the lesson's previous step."),
    _quiet("colon", "app.command_palette", "actions", "Find any action or term by its name."),
]

#: The digits go to a place: three panes, and then the lab's experiments.
_PANES = [
    _quiet("1", "go('corpus')", "corpus", "Go to the Corpus pane: how the text was read."),
    _quiet("2", "go('training')", "training", "Go to the Training pane: the models and their curves."),
    _quiet("3", "go('generate')", "generate", "Go to the Generate pane: the text and its candidates."),
]
_TABS = [
    _key("4", "go('compare')", "lab", "Lab: compare the models' perplexity."),
    _quiet("5", "go('decoding')", "decoding", "Lab: greedy, beam search and sampling against real text."),
    _quiet("6", "go('sparsity')", "sparsity", "Lab: why longer n-grams stop helping."),
    _quiet("7", "go('memory')", "memory", "Lab: how far back each model remembers."),
    _quiet("8", "go('units')", "units", "Lab: what a recurrent network's units keep track of."),
    _quiet("9", "go('tasks')", "tasks", "Lab: what each kind of model can learn to do."),
    _quiet("R", "go('report')", "report", "Write a report to hand in, with plots."),
]
PLACES = [*_PANES, *_TABS]

_HELP = _quiet("question_mark", "help", "help", "List every key, and what each term means.")
_QUIT = _key("q", "app.quit", "quit", "Quit. Training goes on, and all is saved.")

PLAYGROUND = [
    _key("o", "open", "open", "Open a text: a file, a folder or a named corpus."),
    _key("t", "train", "train", "Train a model on the open text."),
    _quiet("p", "pause", "pause", "Pause training, to stop it for now; or resume it."),
    _quiet("tab", "cycle(1)", "next", "Go to the next pane."),
    _quiet("shift+tab", "cycle(-1)"),
    _quiet("z", "zoom", "zoom", "Fill the screen with this pane, or undo that."),
    _HELP,
    _QUIT,
]

CORPUS = [
    _key(
        "O",
        "change_reading",
        "reopen",
        "Read the text another way: its tokens, units, column, encoding, or what to strip.",
    ),
    _key("enter", "details", "details", "See all that was taken, cut or skipped.", "enter"),
    _key("D", "dropped", "dropped", "List each notice, hidden passage, prefix or tag that was left out."),
    _key("escape", "cancel", "cancel", "Stop reading a text.", "esc"),
]

TRAINING = [
    _key("up", "move(-1)", "choose", "Choose a model.", "↑↓"),
    _quiet("down", "move(1)"),
    _key("enter", "use", "use", "Generate with the chosen model, even while it trains.", "enter"),
    _key("p", "pause", "pause"),
    _key("l", "manage('longer')", "longer", "Train the chosen network for longer."),
    _key("x", "manage('save')", "save", "Save the training curve, as a PNG or SVG plot."),
    _key("M", "manage('mix')", "mix", "Mix the chosen model with others, or with a cache."),
    _key("I", "import", "import", "Import GPT-2 or its kin, an ARPA file or a zip."),
    _key("d", "manage('delete')", "delete", "Delete the chosen model: remove it for good."),
]

GENERATE = [
    _key("space", "play", "write", "Play or pause: let the model write."),
    _key("up", "choose(-1)", "choose", "Choose a candidate; PgDn jumps ten.", "↑↓"),
    _quiet("down", "choose(1)"),
    _quiet("pageup", "choose(-10)"),
    _quiet("pagedown", "choose(10)"),
    _key("right", "take", "take", "Take the chosen candidate."),
    _quiet("enter", "take"),
    _key("left", "take_back", "back", "Undo: take a token back. It stays in the tree."),
    _quiet("backspace", "take_back"),
    _key("e", "dialog('prompt')", "prompt", "Edit the prompt, or paste a text to score."),
    _key("s", "hold_dial", "sampler", "Set temperature, top-k, top-p, min-p, bans or a mixture's weights."),
    _key("S", "dialog('sheet')", "samples", "Draw a sheet of ten samples."),
    _key("m", "dialog('model')", "model", "Switch model."),
    _key("w", "dialog('why')", "why", "Why this token? And what was copied from where?"),
    _key("u", "inside", "inside", "Look inside a network: its units, or its attention. Again leaves."),
    _key("b", "dialog('beam')", "beam", "Beam search from the cursor, step by step."),
    _key("V", "details", "figures", "Show or hide the details: the sampler's cut, entropy and rank."),
    _quiet("number_sign", "dialog('counts')", "counts", "Browse the n-grams and their counts."),
    _quiet("G", "greedy", "greedy", "Switch greedy decoding on or off."),
    _quiet("n", "step", "step", "Sample one token."),
    _quiet("i", "dialog('type')", "type", "Put in words of your own."),
    _quiet("r", "regenerate", "again", "Regenerate from the cursor, or from what you typed."),
    _quiet("comma", "move(-1)", "cursor back", "Move the cursor back one token."),
    _quiet("full_stop", "move(1)", "cursor on", "Move the cursor on one token."),
    _quiet("less_than_sign", "move(-10)", "ten back", "Move the cursor back ten tokens."),
    _quiet("greater_than_sign", "move(10)", "ten on", "Move the cursor on ten tokens."),
    _quiet("home", "move(-1000000000)", "start", "Move the cursor to the start."),
    _quiet("end", "move(1000000000)", "end", "Move the cursor to the end."),
    _quiet("f", "branch(1)", "next branch", "Go to the next branch at the last fork."),
    _quiet("F", "branch(-1)", "previous branch", "Go to the previous branch at the last fork."),
    _quiet("g", "dialog('tree')", "tree", "See the whole tree of branches."),
    _quiet("c", "tint", "tint", "Colour the text by surprise, entropy, copying or pieces."),
    _quiet("v", "dialog('versus')", "versus", "Set a second model beside this one."),
    _key("escape", "look('close')", "text", display="esc"),
    _key("escape", "end_versus", "one model", display="esc"),
    _quiet("plus,equals_sign", "pace(1)", "faster", "Stream faster."),
    _quiet("minus", "pace(-1)", "slower", "Stream slower."),
    _quiet("y", "copy", "copy", "Copy the text."),
    _quiet("x", "dialog('save')", "save", "Save the text, or as JSON with each token's figures."),
]

#: It works only while a model is being slow, and then comes before all others.
INTERRUPT = _key("escape", "interrupt", "cancel", display="esc")

#: These work only while a dial is held.
DIALS = [
    _key("left", "shift_dial(-1)", "dial", "Choose a dial.", "←→"),
    _quiet("right", "shift_dial(1)"),
    _key("up", "turn_dial(1)", "turn", "Turn it; the candidates follow.", "↑↓"),
    _quiet("down", "turn_dial(-1)"),
    _key("G", "held_greedy", "greedy"),
    _key("escape,enter", "release_dial", "done", "Let go of the dials.", "esc"),
]

#: These work only in the inside view, and each only for its kind of network.
INSIDE = [
    _key("U", "look('next_feature')", "feature", "Go to the best unit for the next feature."),
    _key("j", "look('shift', 1)", "next", "Go to the next unit, or a Transformer's next head.", "j k"),
    _quiet("k", "look('shift', -1)", "previous", "Go to the previous unit or head."),
    _key("J", "look('shift_layer', 1)", "layer", "Go to a Transformer's next layer.", "J K"),
    _quiet("K", "look('shift_layer', -1)", "previous layer", "Go to its previous layer."),
    _key("h", "look('hold', 1)", "hold", "Hold the unit higher, from here on.", "h H"),
    _quiet("H", "look('hold', -1)", "hold lower", "Hold the unit lower."),
    _quiet("0", "look('let_go')", "let go", "Let the unit go."),
    _key("a", "look('ask_for_unit')", "ask", "Ask for a unit by number, or by a word that it answers to."),
]

SHEET = [
    _quiet("up", "choose(-1)", "choose", "Choose a sample.", "↑↓"),
    _quiet("down", "choose(1)"),
    _quiet("pageup", "choose(-10)"),
    _quiet("pagedown", "choose(10)"),
    _key("space", "keep", "keep", "Keep the chosen sample, or let it go."),
    _key("r", "again", "again", "Draw the samples again. Those that are kept stay."),
    _key("enter", "open", "open", "Open the chosen sample in the Generate pane.", "enter"),
    _key("slash", "pattern", "pattern", "Give a pattern that every sample must fit."),
    _key("e", "prompt", "prompt", "Edit the samples' prompt."),
    _key("x", "save", "save", "Save the samples that are kept."),
    _key("X", "only_new", "only new", "Throw away copies of the text, or stop doing so."),
    _key("plus,equals_sign", "resize(1)", "more", "Draw ten more samples at a time.", "+ -"),
    _quiet("minus", "resize(-1)", "fewer", "Draw ten fewer samples at a time."),
    _quiet("S", "leave", "samples"),
]

COUNTS = [
    _key("left", "order(-1)", "order", "Change the order of the n-grams.", "←→"),
    _quiet("right", "order(1)"),
    _key("enter", "follow", "what follows", "List what follows the chosen n-gram.", "enter"),
    _key("e", "begin_with", "prompt", "List the n-grams that begin with words of your own."),
    _key("asterisk", "all", "all", "List all the n-grams."),
    _quiet("number_sign", "leave", "counts"),
]

BEAM = [
    _key("left", "step(-1)", "step", "Step through the search; Home and End go to its ends.", "←→"),
    _quiet("right,space", "step(1)"),
    _quiet("home", "step(-1000)"),
    _quiet("end", "step(1000)"),
    _key("plus,equals_sign", "widen(1)", "width", "Widen the beam.", "+ -"),
    _quiet("minus", "widen(-1)", "narrower", "Narrow the beam."),
    _key("up", "choose(-1)", "result", "Choose a result.", "↑↓"),
    _quiet("down", "choose(1)"),
    _key("enter", "take", "take it", "Take the chosen result of the search into the text.", "enter"),
    _quiet("b", "leave", "beam"),
]

TREE = [
    _key("enter", "visit", "go there", "Go to the chosen branch.", "enter"),
    _key("d", "clear", "delete", "Delete all the branches."),
    _quiet("g", "leave", "tree"),
]

WHY = [
    _key("left", "choose(-1)", "other candidates", "Explain another candidate.", "←→"),
    _quiet("right", "choose(1)"),
    _quiet("w", "leave", "why"),
]

TASK = _key("t", "task", "train", "Train on another task, length or seed, under 9.")
_APPLY = _key("enter", "apply", "use", "Generate with the chosen decoding strategy.", "enter")
#: The way to each of the lab's keys that works in one experiment only.
EXPERIMENT_OF = {_APPLY: "5", TASK: "9"}
#: These need an experiment's result.
ON_RESULT = [
    _key("space", "move(0, 0, 1)", "plots", "Show the next plot, or the samples."),
    _key("z", "zoom", "zoom", "Fill the screen with the plot, or undo that."),
    _key("x", "save", "save", "Save the experiment's plots, as PNG or SVG."),
    _key("S", "samples", "samples", "Read all the experiment's samples and notes."),
]
LAB = [
    _key("tab", "turn(1)", "next", "Go to the next experiment."),
    _quiet("shift+tab", "turn(-1)"),
    _key("up", "move(-1, 0)", "row", "Choose a row, and see its samples.", "↑↓"),
    _quiet("down", "move(1, 0)"),
    _APPLY,
    _key("enter", "run", "write", display="enter"),
    TASK,
    *ON_RESULT,
    _key("m", "models", "model", "Choose the models to test."),
    _key("left", "move(0, -1)", "figure", "Choose a figure, and read what it means.", "←→"),
    _quiet("right", "move(0, 1)"),
    _key("T", "text", "test on", "Test on a file instead of the held-out text."),
    _key("r", "again", "again", "Run the experiment again."),
    _key("escape", "back", "back", "Cancel the experiment, or leave the lab.", "esc"),
]


def _from_any_pane(pane: str, bindings: list[Binding], keys: str) -> list[Binding]:
    chosen = [binding for binding in bindings if binding.key in keys.split()]
    return [_quiet(each.key, f"in_pane({pane!r}, {each.action!r})", each.description) for each in chosen]


#: A pane's keys that bring it forward, and work, from the other two.
FROM_ANY_PANE = [
    *_from_any_pane("corpus", CORPUS, "O"),
    *_from_any_pane("training", TRAINING, "M I"),
    *_from_any_pane("generate", GENERATE, "space e s S m w u b V number_sign G n i r g c v"),
]


#: These leave the lab or a view that has no use of its own for them, and then do as they always do.
FROM_ANY_VIEW = [
    _quiet(each.key, f"app.in_playground({each.key!r})", each.description)
    for each in (*PLACES, *PLAYGROUND, *GENERATE)
    if each in PLACES or each.key in ("o", "t", "w", "b", "u", "number_sign")
]
#: The playground's own, which work in the lab too.
ALSO_IN_LAB = [
    *(replace(each, show=False) for each in (*_TABS, _HELP, _QUIT)),
    *(each for each in FROM_ANY_VIEW if each.key == TASK.key),
]
