"""The settings of the sampler, and of a request for text."""

from dataclasses import dataclass

from engine.limits import MAX_BEAM, MAX_SEED
from engine.settings import Settings, setting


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

    def __str__(self) -> str:
        if self.temperature == 0:
            return "greedy"
        named = [f"{name.replace('_', '-')} {value:g}" for name, value in self.changed().items()]
        return ", ".join(named) or "pure sampling"


#: Reads far better than pure sampling, so the playground opens with it.
DEFAULT_SAMPLER = Sampler(temperature=0.8, top_p=0.9)


@dataclass(frozen=True)
class Request(Settings):
    samples: int = setting(1, "How many texts to generate.", low=1, high=1_000_000)
    min_tokens: int = setting(0, "Allow no end token before this many.", low=0, high=1_000_000)
    max_tokens: int = setting(200, "Stop after this many tokens.", low=1, high=1_000_000)
    no_stop: bool = setting(False, "Go on past end tokens.")
    novel: bool = setting(False, "Throw away samples that are in the model's text, or repeats.")
    seed: int | None = setting(None, "The same seed gives the same text.", low=0, high=MAX_SEED)
    beam: int | None = setting(
        None, "Search for the likeliest text, keeping this many at each step.", low=1, high=MAX_BEAM
    )
    length_penalty: float = setting(
        0.0, "Beam search ranks by log-probability / length^A. 1 is per token.", low=0, high=10
    )
