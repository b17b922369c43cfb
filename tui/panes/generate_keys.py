"""The generation pane's keys. A tooltip is the key's line in the help."""

from textual.binding import Binding

#: It works only while a model is being slow, and then comes before all others.
CANCEL_KEY = Binding("escape", "interrupt", "cancel", key_display="esc")

#: These come first, and work only while a dial is held.
DIAL_KEYS = [
    Binding("left", "shift_dial(-1)", "dial", key_display="←→", tooltip="Choose a dial."),
    Binding("right", "shift_dial(1)", show=False),
    Binding("up", "turn_dial(1)", "turn", key_display="↑↓", tooltip="Turn it; the candidates follow."),
    Binding("down", "turn_dial(-1)", show=False),
    Binding("g", "greedy", "greedy", tooltip="Switch greedy on or off."),
    Binding("escape,enter", "release_dial", "done", key_display="esc", tooltip="Let go of the dials."),
]

#: These work only in the inside view, and each only for its kind of network.
INSIDE_KEYS = [
    Binding("d", "look('next_feature')", "feature", tooltip="Go to the best unit for the next feature."),
    Binding(
        "j", "look('shift_unit', 1)", "unit", key_display="j k", tooltip="The next or previous unit, or head."
    ),
    Binding("k", "look('shift_unit', -1)", show=False),
    Binding(
        "h",
        "look('hold', 1)",
        "hold",
        key_display="h H",
        tooltip="Hold the unit higher or lower, from here on.",
    ),
    Binding("H", "look('hold', -1)", show=False),
    Binding("0", "look('let_go')", "let go", show=False, tooltip="Let the unit go."),
    Binding(
        "a",
        "look('ask_for_unit')",
        "ask",
        tooltip="Ask for a unit by number, or for one that answers to a word.",
    ),
    Binding("j", "look('shift_head', 1)", "head", key_display="j k"),
    Binding("k", "look('shift_head', -1)", show=False),
    Binding(
        "l",
        "look('shift_layer', 1)",
        "layer",
        key_display="l L",
        tooltip="A Transformer's next or previous layer.",
    ),
    Binding("L", "look('shift_layer', -1)", show=False),
]

KEYS = [
    Binding("space", "play", "play", tooltip="Play or pause."),
    Binding("up", "choose(-1)", "choose", key_display="↑↓", tooltip="Choose a candidate; PgDn jumps ten."),
    Binding("down", "choose(1)", show=False),
    Binding("pageup", "choose(-10)", show=False),
    Binding("pagedown", "choose(10)", show=False),
    Binding("enter", "take", show=False),
    Binding("right", "take", "take", key_display="→", tooltip="Take the chosen candidate."),
    Binding("backspace", "take_back", show=False),
    Binding("left", "take_back", "back", key_display="←", tooltip="Take a token back. It stays in the tree."),
    Binding("e", "prompt", "prompt", tooltip="Edit the prompt, or paste a text to score."),
    Binding(
        "s", "hold_dial", "sampler", tooltip="Set temperature, top-p, bans, repeats, or a mixture's weights."
    ),
    Binding("S", "sheet", "samples", tooltip="A sheet of ten samples, which may follow a pattern."),
    Binding("m", "model", "model", tooltip="Switch model."),
    Binding("w", "why", "why", tooltip="Why this token? And what was copied from where?"),
    Binding(
        "u", "inside", "inside", tooltip="Look inside a network: its units, or its attention. Again leaves."
    ),
    Binding("b", "beam", "beam", tooltip="Beam search from the cursor, step by step."),
    Binding(
        "number_sign", "counts", show=False, key_display="#", tooltip="Browse the n-grams and their counts."
    ),
    Binding("n", "step", "step", show=False, tooltip="Sample one token."),
    Binding("i", "type", "type", show=False, tooltip="Put in words of your own."),
    Binding(
        "comma", "move(-1)", show=False, key_display=", .", tooltip="Move the cursor; < > ten, Home End all."
    ),
    Binding("full_stop", "move(1)", show=False),
    Binding("less_than_sign", "move(-10)", show=False),
    Binding("greater_than_sign", "move(10)", show=False),
    Binding("home", "move(-1000000000)", show=False),
    Binding("end", "move(1000000000)", show=False),
    Binding("r", "regenerate", show=False, tooltip="Regenerate from the cursor, or from what you typed."),
    Binding(
        "f", "branch(1)", show=False, key_display="f F", tooltip="Next or previous branch at the last fork."
    ),
    Binding("F", "branch(-1)", show=False),
    Binding("g", "tree", show=False, tooltip="See the whole tree of branches."),
    Binding("c", "tint", show=False, tooltip="Tint by surprise, entropy, copying or pieces."),
    Binding("v", "versus", show=False, tooltip="Set a second model beside this one."),
    Binding("escape", "look('close')", "text", key_display="esc"),
    Binding("escape", "end_versus", "one model", key_display="esc"),
    Binding("plus,equals_sign", "pace(1)", show=False, key_display="+ -", tooltip="Stream faster or slower."),
    Binding("minus", "pace(-1)", show=False),
    Binding("y", "copy", show=False, tooltip="Copy the text."),
    Binding("x", "save", show=False, tooltip="Save it as text or JSON."),
]

#: On the sheet of samples.
SHEET_KEYS = [
    Binding("up", "choose(-1)", show=False, key_display="↑↓", tooltip="Choose a sample."),
    Binding("down", "choose(1)", show=False),
    Binding("pageup", "choose(-10)", show=False),
    Binding("pagedown", "choose(10)", show=False),
    Binding("space", "keep", "keep", tooltip="Keep it, or let it go."),
    Binding("r", "again", "again", tooltip="Draw again. Those that are kept stay."),
    Binding("enter", "open", "open", key_display="enter", tooltip="Open it in the explorer."),
    Binding("p", "pattern", "pattern", tooltip="Give a pattern that every sample must fit."),
    Binding("e", "prompt", "prompt", tooltip="Edit the prompt."),
    Binding("x", "save", "save", tooltip="Save those that are kept."),
    Binding("n", "only_new", "only new", tooltip="Throw away copies, or stop doing so."),
    Binding("plus,equals_sign", "resize(1)", "more", key_display="+ -", tooltip="Draw ten more, or fewer."),
    Binding("minus", "resize(-1)", show=False),
    Binding("S", "leave", show=False),
]
