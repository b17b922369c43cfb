"""What the screen calls each setting and each choice. In English, that is how the command line spells it."""

from engine.base.messages import pgettext

#: `make messages` puts these in the catalogue, under the contexts "field" and "choice".
FIELDS = (
    "model",
    "recipe",
    "optimiser",
    "clip",
    "train-tokens",
    "width",
    "layers",
    "heads",
    "window",
    "dropout",
    "rate",
    "order",
    "smoothing",
    "alpha",
    "set",
    "seed",
    "device",
    "tokens",
    "unit",
    "encoding",
    "lowercase",
    "raw",
    "pieces",
    "column",
    "speaker",
    "language",
    "strip",
    "seconds",
    "epochs",
    "steps",
    "preset",
    "from",
    "name",
    "acrostic",
    "line-length",
    "task",
    "length",
    "embedding",
    "batch",
    "precision",
    "file",
    "student",
    "appendix",
)
#: A name that is the same in every language, such as lstm or kneser-ney, is not listed.
CHOICES = (
    "ngram",
    "feedforward",
    "tuned",
    "textbook",
    "auto",
    "backoff",
    "add",
    "mle",
    "word",
    "char",
    "space",
    "subword",
    "sentence",
    "line",
    "paragraph",
    "none",
    "record",
    "recall",
    "copy",
    "parity",
)


def field_name(flag: str) -> str:
    return pgettext("field", flag) if flag in FIELDS else flag


def choice_name(value: str) -> str:
    return pgettext("choice", value) if value in CHOICES else value
