"""The settings of the sampler, and of a request for text."""

from dataclasses import dataclass
from typing import Any

from engine.base.errors import UserError
from engine.base.formatting import listed
from engine.base.limits import MAX_BANNED_CHARACTERS, MAX_BEAM, MAX_LINE_LENGTH, MAX_SEED
from engine.base.messages import N_, Message, _, in_english, ngettext
from engine.base.settings import Settings, setting

_SETTING_NAMES = {
    "greedy": N_("greedy"),
    "temperature": N_("temperature"),
    "top-k": N_("top-k"),
    "top-p": N_("top-p"),
    "min-p": N_("min-p"),
    # Translators: a noun. It is the setting that forbids a word or phrase.
    "ban": N_("ban"),
    "no-repeat": N_("no-repeat"),
    "repetition-penalty": N_("repetition-penalty"),
    "min-tokens": N_("min-tokens"),
}


@dataclass(frozen=True)
class Sampler(Settings):
    """With these defaults everything is off, and tokens are drawn by the model's own probabilities."""

    temperature: float = setting(
        1.0, N_("Below 1 sharpens the distribution, above flattens. 0 is greedy."), low=0, high=1000
    )
    top_k: int = setting(0, N_("Keep only the k most probable tokens. 0 is off."), low=0, high=10**9)
    top_p: float = setting(
        1.0, N_("Keep the fewest tokens whose probabilities add up to p. 1 is off."), low=0, high=1
    )
    min_p: float = setting(
        0.0,
        N_("Keep tokens with at least this share of the best one's probability. 0 is off."),
        low=0,
        high=1,
    )
    ban: tuple[str, ...] = setting(
        (), N_("Never generate this word or phrase, in any letter case. It may be repeated.")
    )
    no_repeat: int = setting(
        0, N_("Never generate the same n-gram of this length twice. 0 is off."), low=0, high=1000
    )
    repetition_penalty: float = setting(
        1.0, N_("Above 1, tokens that the text already has grow less likely. 1 is off."), low=0.1, high=100
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        for phrase in self.ban:
            if not 0 < len(phrase) <= MAX_BANNED_CHARACTERS:
                raise UserError(
                    ngettext(
                        "A ban cannot have {count:,} character.",
                        "A ban cannot have {count:,} characters.",
                        len(phrase),
                    ),
                    _("Give a word, or a phrase of up to {limit} characters.", limit=MAX_BANNED_CHARACTERS),
                )

    @property
    def penalties(self) -> "Sampler":
        """Only the settings that look at the text so far, which apply to beam search too."""
        return Sampler(ban=self.ban, no_repeat=self.no_repeat, repetition_penalty=self.repetition_penalty)

    @property
    def label(self) -> Message:
        """Such as "temperature 0.8, top-p 0.9"."""
        settings = self.changed()
        if self.temperature == 0:
            settings = {"temperature": 0, **self.penalties.changed()}
        if not settings:
            return _("pure sampling")
        return listed([_setting_label(name, value) for name, value in settings.items()])

    def __str__(self) -> str:
        """Scripts read this as a strategy's name, so it is always in English."""
        return in_english(self.label)


def setting_name(flag: str) -> Message:
    """What users call the setting that is spelled so on the command line, such as "top-p"."""
    return _(_SETTING_NAMES[flag]) if flag in _SETTING_NAMES else Message(flag)


def _setting_label(name: str, value: Any) -> Message:
    if name == "temperature" and value == 0:
        return setting_name("greedy")
    shown = " ".join(f"“{phrase}”" for phrase in value) if name == "ban" else f"{value:g}"
    # Translators: a setting and its value, such as "top-p 0.9".
    return _("{setting} {value}", setting=setting_name(name.replace("_", "-")), value=shown)


PURE_SAMPLING = Sampler()
#: Its text reads far better than pure sampling's, so the playground opens with it.
DEFAULT_SAMPLER = Sampler(temperature=0.8, top_p=0.9)


@dataclass(frozen=True)
class Request(Settings):
    samples: int = setting(1, N_("How many texts to generate."), low=1, high=1_000_000)
    min_tokens: int = setting(0, N_("Allow no end token before this many."), low=0, high=1_000_000)
    max_tokens: int = setting(200, N_("Stop after this many tokens."), low=1, high=1_000_000)
    no_stop: bool = setting(False, N_("Go on past end tokens."))
    novel: bool = setting(False, N_("Throw away samples that are in the model's text, or repeats."))
    mark: bool = setting(False, N_("Say of each sample whether it is new, or copied from the model's text."))
    pattern: str | None = setting(
        None,
        N_(
            "The shape that each sample must have: _ is one word or character, \\p is one punctuation token, "
            "and * is any run of tokens."
        ),
    )
    acrostic: str | None = setting(
        None, N_("Write a poem with a line for each of these characters or letters, which begins with it.")
    )
    line_length: int | None = setting(
        None,
        N_("The length of an acrostic's lines, in Chinese characters or in words. By default, the corpus's."),
        low=1,
        high=MAX_LINE_LENGTH,
    )
    seed: int | None = setting(None, N_("The same seed gives the same text."), low=0, high=MAX_SEED)
    beam: int | None = setting(
        None, N_("Search for the most probable text, keeping this many at each step."), low=1, high=MAX_BEAM
    )
    length_penalty: float = setting(
        0.0, N_("Beam search ranks by log-probability / length^A. 1 is per token."), low=0, high=10
    )

    @property
    def needs_corpus(self) -> bool:
        """Whether it makes use of the text that the model was trained on."""
        return self.novel or self.mark or self.has_pattern

    @property
    def has_pattern(self) -> bool:
        return bool(self.pattern) or self.acrostic is not None
