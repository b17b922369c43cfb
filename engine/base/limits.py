"""The stated limits."""

from engine.base.errors import TooLarge, UserError
from engine.base.messages import _

MAX_CORPUS_BYTES = 200_000_000
MAX_VOCABULARY = 500_000
MIN_SUBWORDS, MAX_SUBWORDS = 257, 100_000  # the fewest are the bytes and <unk>
MAX_ORDER = 32
MAX_WIDTH = 2048
MAX_LAYERS = 4
MAX_HEADS = 16
MAX_BEAM = 1000
MAX_PROMPT_CHARACTERS = 100_000
MAX_BANNED_CHARACTERS = 200
MAX_ACROSTIC_LINES, MAX_LINE_LENGTH = 32, 60
MAX_PATTERN_CHARACTERS = 1000
MAX_SEED = 2**32 - 1


def check_corpus_size(name: str, size: int) -> None:
    if size > MAX_CORPUS_BYTES:
        raise TooLarge(
            _(
                "{name} holds more than {limit} MB of text, which is the limit.",
                name=name,
                limit=MAX_CORPUS_BYTES // 10**6,
            ),
            _("Use a part of it: `head -c 50M` takes the first 50 MB."),
        )


def check_prompt(text: str) -> None:
    if not isinstance(text, str):
        raise UserError(_("A prompt must be one string."), _("Give the prompts one at a time."))
    if len(text) > MAX_PROMPT_CHARACTERS:
        raise UserError(
            _(
                "The prompt has {length:,} characters, and the limit is {limit:,}.",
                length=len(text),
                limit=MAX_PROMPT_CHARACTERS,
            ),
            _("Shorten it, or score a long text with `nextword eval`."),
        )
