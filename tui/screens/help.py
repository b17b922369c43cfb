"""The help, built from the real bindings."""

from collections.abc import Mapping, Sequence
from functools import partial

from rich.text import Text
from textual.app import App
from textual.binding import Binding, BindingType

from tui.drawing.style import KEY, beside, column_width, fit, line, rule, wrap
from tui.screens.base import Reader

_WORDS = {
    "token": "What a model predicts, one at a time: a word, a mark or a character.",
    "</s>": "The end token. It closes each sentence, line or paragraph.",
    "<unk>": "Stands for any word that the model has never seen. It is never generated.",
    "held-out": "Text that is kept from training, to see how well the model does on new text.",
    "perplexity": "The model is as unsure as if it chose evenly among this many tokens.",
    "surprise": "How unlikely a token was, in bits: 1 bit is 50%, 2 bits 25%, 10 bits 0.1%.",
    "entropy": "The surprise that the model expects, before the token comes.",
}
_NAME_WIDTH = 12
_TWO_COLUMNS = 110  # the width that has room for them


def help_view(app: App[None], sections: Mapping[str, Sequence[BindingType]]) -> Reader:
    """A binding is listed if it has a tooltip, which is its line of help."""

    glossaries = {}
    for title, bindings in sections.items():
        listed = [binding for binding in bindings if isinstance(binding, Binding) and binding.tooltip]
        glossaries[title] = {app.get_key_display(binding): binding.tooltip for binding in listed}
    glossaries["Words"] = _WORDS
    return Reader("Help", partial(_draw, glossaries), "The bottom line always shows the keys that work now.")


def _draw(glossaries: Mapping[str, Mapping[str, str]], width: int) -> list[Text]:
    columns = 2 if width >= _TWO_COLUMNS else 1
    width = column_width(width, columns)
    lines: list[Text] = []
    section_ends = []
    for title, entries in glossaries.items():
        lines.append(rule(line((title, "bold")), width))
        for name, words in entries.items():
            first, *others = wrap(words, width - _NAME_WIDTH)
            lines.append(line(fit(name, _NAME_WIDTH, KEY), first))
            lines += [line(" " * _NAME_WIDTH, other) for other in others]
        lines.append(Text())
        section_ends.append(len(lines))
    if columns == 1:
        return lines
    half = min(section_ends, key=lambda end: abs(end - len(lines) / 2))
    return beside([lines[:half], lines[half:]], width)
