"""What a session saves for the next start, beside its trees: the user's choices, prompts and samples.

Several apps may share one home. So none writes all that it holds: under a lock, it reads the file again and
writes in only what it has itself changed.
"""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

from engine.base.records import Share, checked, to_json
from engine.corpus.files.named import CHINESE_STARTER, STARTER, STARTER_PROMPTS
from engine.decoding.settings import DEFAULT_SAMPLER, Sampler
from engine.machine.locks import locked
from engine.model import Model
from engine.playground.samples import SampleList
from engine.store import files

T = TypeVar("T")

_CHOICES, _SAMPLES, _LOCK = "session.json", "sheet.json", "lock"


@dataclass(frozen=True)
class Choices:
    model: str | None = None
    sampler: Sampler = DEFAULT_SAMPLER
    #: Whatever the screen wants kept, such as its pace.
    preferences: dict[str, Any] = field(default_factory=dict)
    #: Of a mixture's components, if they were set by hand.
    weights: dict[str, Share] = field(default_factory=dict)
    #: Each corpus's prompt, under each of its `corpus_keys`.
    prompts: dict[str, str] = field(default_factory=dict)

    def merged(self, before: "Choices", stored: "Choices") -> "Choices":
        """What is `stored`, with the changes that led from `before` to these."""
        has_switched = (self.model, self.weights) != (before.model, before.weights)
        settings = _changes(asdict(before.sampler), asdict(self.sampler))
        return Choices(
            model=self.model if has_switched else stored.model,
            weights=self.weights if has_switched else stored.weights,
            sampler=replace(stored.sampler, **settings),
            preferences=stored.preferences | _changes(before.preferences, self.preferences),
            prompts=stored.prompts | _changes(before.prompts, self.prompts),
        )


def _changes(before: dict[str, T], after: dict[str, T]) -> dict[str, T]:
    return {key: value for key, value in after.items() if key not in before or before[key] != value}


class SavedState:
    """What this session last read or wrote. A file that cannot be read counts as none."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.choices = self._read(_CHOICES, Choices())
        self.samples = self._read(_SAMPLES, SampleList())

    def update(self, choices: Choices, samples: SampleList) -> None:
        """Write whichever has changed."""
        if choices != self.choices:
            with self._locked():
                self._write(_CHOICES, choices.merged(self.choices, self._read(_CHOICES, self.choices)))
            self.choices = choices
        if samples is not self.samples:
            with self._locked():
                self._write(_SAMPLES, samples.merged(self.samples, self._read(_SAMPLES, self.samples)))
            self.samples = samples

    def refreshed_prompts(self, prompts: dict[str, str]) -> dict[str, str]:
        """The prompts, with those that other apps have been given meanwhile."""
        stored = self._read(_CHOICES, self.choices).prompts
        merged = stored | _changes(self.choices.prompts, prompts)
        self.choices = replace(self.choices, prompts=stored)
        return merged

    def refreshed_samples(self, samples: SampleList) -> SampleList:
        """The samples, with what other apps have kept or released meanwhile."""
        stored = self._read(_SAMPLES, self.samples)
        merged = samples.merged(self.samples, stored)
        self.samples = stored
        return merged

    def _read(self, name: str, default: T) -> T:
        try:
            return checked(files.read_json(self.folder / name), type(default))
        except (files.Damaged, OSError, ValueError):
            return default

    def _write(self, name: str, content: Choices | SampleList) -> None:
        files.write_json(self.folder / name, to_json(content), durable=False)

    def _locked(self) -> AbstractContextManager[None]:
        return locked(files.make_private(self.folder) / _LOCK)


def corpus_keys(model: Model) -> list[str]:
    """Two models that share any of these are of one text, and so share a prompt.

    The files tell that whatever the tokens, and the tokens tell it wherever the files are. A model that came
    without its text has only its vocabulary to go by.
    """
    corpus = model.manifest.corpus
    if corpus is None:
        return [vocabulary_key(model)]
    piped = f"{corpus.size} bytes of input"  # not a message
    sources = [piped if source == "-" else source for source in corpus.sources]
    if corpus.scheme.column:
        sources.append(corpus.scheme.column)
    return ["files " + "\n".join(sources), f"tokens {corpus.fingerprint}"]  # not a message


def vocabulary_key(model: Model) -> str:
    """The key of the prompt that was last given in the vocabulary's tree, for whichever corpus."""
    return f"vocabulary {model.codec.fingerprint}"  # not a message


def prompt_for(model: Model, prompts: Mapping[str, str], in_tree: str | None) -> str:
    """The prompt of the model's corpus. `in_tree` is the one that its vocabulary's tree has now."""
    for key in corpus_keys(model):
        if key in prompts:
            return prompts[key]
    is_of_another_corpus = prompts.get(vocabulary_key(model)) == in_tree
    if in_tree is not None and not is_of_another_corpus:  # format 2 kept a prompt nowhere else
        return in_tree
    if model.manifest.corpus and model.manifest.corpus.sources == [CHINESE_STARTER]:
        return STARTER_PROMPTS[CHINESE_STARTER]  # any Chinese text has its characters, but not its cat
    prompt = STARTER_PROMPTS[STARTER]
    return prompt if model.codec.encode_prompt(prompt).known.all() else ""
