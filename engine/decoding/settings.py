"""The settings of the sampler, and of a request for text."""

from dataclasses import dataclass
from typing import Any

from engine.base.errors import UserError
from engine.base.limits import MAX_BANNED_CHARACTERS, MAX_BEAM, MAX_SEED
from engine.base.settings import Settings, setting


@dataclass(frozen=True)
class Sampler(Settings):
    """With these defaults every filter is off, and tokens are drawn as the model rates them."""

    temperature: float = setting(
        1.0, "Below 1 favours likely tokens, above 1 rare ones. 0 is greedy.", low=0, high=1000
    )
    top_k: int = setting(0, "Keep only the k likeliest tokens. 0 is off.", low=0, high=10**9)
    top_p: float = setting(
        1.0, "Keep the fewest tokens whose probabilities add up to p. 1 is off.", low=0, high=1
    )
    min_p: float = setting(
        0.0, "Keep tokens at least this share as likely as the best. 0 is off.", low=0, high=1
    )
    ban: tuple[str, ...] = setting(
        (), "Never write this word or phrase, in any letter case. It may be repeated."
    )
    no_repeat: int = setting(
        0, "Never write the same run of this many tokens twice. 0 is off.", low=0, high=1000
    )
    repetition_penalty: float = setting(
        1.0, "Above 1, tokens that the text already has grow less likely. 1 is off.", low=0.1, high=100
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        for phrase in self.ban:
            if not 0 < len(phrase) <= MAX_BANNED_CHARACTERS:
                raise UserError(
                    f"A ban cannot have {len(phrase):,} characters.",
                    f"Give a word, or a phrase of up to {MAX_BANNED_CHARACTERS}.",
                )

    @property
    def restraints(self) -> "Sampler":
        """Only the settings that look at the text so far, which beam search heeds too."""
        return Sampler(ban=self.ban, no_repeat=self.no_repeat, repetition_penalty=self.repetition_penalty)

    def __str__(self) -> str:
        settings = self.changed()
        if self.temperature == 0:
            settings = {"temperature": 0, **self.restraints.changed()}
        return ", ".join(in_words(name, value) for name, value in settings.items()) or "pure sampling"


def in_words(name: str, value: Any) -> str:
    """One of the sampler's settings."""
    if name == "temperature" and value == 0:
        return "greedy"
    if name == "ban":
        return "ban " + " ".join(f"“{phrase}”" for phrase in value)
    return f"{name.replace('_', '-')} {value:g}"


PURE_SAMPLING = Sampler()
#: Reads far better than pure sampling, so the playground opens with it.
DEFAULT_SAMPLER = Sampler(temperature=0.8, top_p=0.9)


@dataclass(frozen=True)
class Request(Settings):
    samples: int = setting(1, "How many texts to generate.", low=1, high=1_000_000)
    min_tokens: int = setting(0, "Allow no end token before this many.", low=0, high=1_000_000)
    max_tokens: int = setting(200, "Stop after this many tokens.", low=1, high=1_000_000)
    no_stop: bool = setting(False, "Go on past end tokens.")
    novel: bool = setting(False, "Throw away samples that are in the model's text, or repeats.")
    mark: bool = setting(False, "Say of each sample whether it is new, or copied from the model's text.")
    pattern: str | None = setting(
        None,
        r"The shape that each sample must have: _ is one word or character, \p is one punctuation token, "
        "and * is any run of tokens.",
    )
    seed: int | None = setting(None, "The same seed gives the same text.", low=0, high=MAX_SEED)
    beam: int | None = setting(
        None, "Search for the likeliest text, keeping this many at each step.", low=1, high=MAX_BEAM
    )
    length_penalty: float = setting(
        0.0, "Beam search ranks by log-probability / length^A. 1 is per token.", low=0, high=10
    )

    @property
    def looks_at_text(self) -> bool:
        """Whether it is of use to load the text that the model was trained on."""
        return self.novel or self.mark or bool(self.pattern)
