"""The help, built from the real bindings."""

from collections.abc import Mapping, Sequence

from rich.text import Text
from textual.app import App
from textual.binding import Binding, BindingType

from tui.drawing.ink import KEY, beside, fit, line, rule, wrap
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
_NAMES = 12


def help_view(app: App[None], sections: Mapping[str, Sequence[BindingType]]) -> Reader:
    """A binding is listed if it has a tooltip, which is its line of help."""

    def entry(name: str, words: str, width: int) -> list[Text]:
        lines = wrap(words, width - _NAMES)
        return [line(fit("" if index else name, _NAMES, KEY), each) for index, each in enumerate(lines)]

    def section(title: str, entries: Mapping[str, str], width: int) -> list[Text]:
        body = [each for name, words in entries.items() for each in entry(name, words, width)]
        return [rule(line((title, "bold")), width), *body, Text()]

    def content(width: int) -> list[Text]:
        columns = 2 if width >= 110 else 1
        each = (width - 3 * (columns - 1)) // columns
        parts = [
            section(
                title,
                {app.get_key_display(b): b.tooltip for b in bindings if isinstance(b, Binding) and b.tooltip},
                each,
            )
            for title, bindings in sections.items()
        ]
        lines = [each_line for part in [*parts, section("Words", _WORDS, each)] for each_line in part]
        if columns == 1:
            return lines
        gaps = [index + 1 for index, text in enumerate(lines) if not text]
        half = min(gaps, key=lambda gap: abs(gap - len(lines) / 2))
        return beside([lines[:half], lines[half:]], each)

    return Reader("Help", content, "The bottom line always shows the keys that work now.")
