"""What the screen calls each setting and each choice. In English, that is how the command line spells it."""

from engine.base.messages import pgettext


def field_name(flag: str) -> str:
    names = [
        pgettext("field", "model"),
        pgettext("field", "recipe"),
        pgettext("field", "optimiser"),
        pgettext("field", "clip"),
        pgettext("field", "train-tokens"),
        pgettext("field", "width"),
        pgettext("field", "layers"),
        pgettext("field", "heads"),
        pgettext("field", "window"),
        pgettext("field", "dropout"),
        pgettext("field", "rate"),
        pgettext("field", "order"),
        pgettext("field", "smoothing"),
        pgettext("field", "alpha"),
        pgettext("field", "set"),
        pgettext("field", "seed"),
        pgettext("field", "device"),
        pgettext("field", "tokens"),
        pgettext("field", "unit"),
        pgettext("field", "encoding"),
        pgettext("field", "lowercase"),
        pgettext("field", "raw"),
        pgettext("field", "pieces"),
        pgettext("field", "column"),
        pgettext("field", "speaker"),
        pgettext("field", "language"),
        pgettext("field", "strip"),
        pgettext("field", "seconds"),
        pgettext("field", "epochs"),
        pgettext("field", "steps"),
        pgettext("field", "preset"),
        pgettext("field", "from"),
        pgettext("field", "name"),
        pgettext("field", "acrostic"),
        pgettext("field", "line-length"),
        pgettext("field", "task"),
        pgettext("field", "length"),
        pgettext("field", "embedding"),
        pgettext("field", "batch"),
        pgettext("field", "file"),
        pgettext("field", "student"),
        pgettext("field", "appendix"),
    ]
    return next((name for name in names if name.template == flag), flag)


def choice_name(value: str) -> str:
    """A name that is the same in every language, such as lstm or kneser-ney, is not listed."""
    names = [
        pgettext("choice", "ngram"),
        pgettext("choice", "feedforward"),
        pgettext("choice", "tuned"),
        pgettext("choice", "textbook"),
        pgettext("choice", "auto"),
        pgettext("choice", "backoff"),
        pgettext("choice", "add"),
        pgettext("choice", "mle"),
        pgettext("choice", "word"),
        pgettext("choice", "char"),
        pgettext("choice", "space"),
        pgettext("choice", "subword"),
        pgettext("choice", "sentence"),
        pgettext("choice", "line"),
        pgettext("choice", "paragraph"),
        pgettext("choice", "none"),
        pgettext("choice", "record"),
        pgettext("choice", "recall"),
        pgettext("choice", "copy"),
        pgettext("choice", "parity"),
    ]
    return next((name for name in names if name.template == value), value)
