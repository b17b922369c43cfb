"""A list of samples, some of which the user keeps while the others are drawn again."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated

from msgspec import Meta

from engine.base.formatting import clamp
from engine.base.limits import MAX_LINE_LENGTH
from engine.base.messages import Message, in_english
from engine.base.progress import Progress
from engine.base.records import Count
from engine.decoding.samples import samples
from engine.decoding.settings import Request, Sampler
from engine.library.saved import SavedModel
from engine.models.protocol import LanguageModel
from engine.store import files

MIN_SAMPLES, MAX_SAMPLES = 10, 100  # samples that are drawn at once
_WORDS_OF_A_STREAM = 40  # in a sample from a model whose text has no sequences to end one


@dataclass(frozen=True)
class ListedSample:
    model: str
    #: The fingerprint of the vocabulary that its ids are of.
    vocabulary: str
    prompt: str
    ids: tuple[Count, ...]
    #: The prompt with the space after it, and what was generated.
    lead: str
    text: str
    #: None for a model that came without its text.
    copied: bool | None
    kept: bool = False

    @property
    def whole_text(self) -> str:
        return (self.lead + self.text).strip()


@dataclass(frozen=True)
class SampleSetup:
    """What the session gives a list to generate with."""

    model: str = ""
    prompt: str = ""
    #: The sampler's label, with a mixture's weights.
    sampler: Message = field(default_factory=Message)

    @property
    def key(self) -> tuple[str, str, str]:
        """It tells setups apart, whatever language each was made in."""
        return self.model, self.prompt, in_english(self.sampler)


@dataclass(frozen=True)
class SampleList:
    """Its fields are stored under these names."""

    entries: tuple[ListedSample, ...] = ()
    setup: SampleSetup = field(default_factory=SampleSetup)
    pattern: str = ""
    size: Annotated[int, Meta(ge=MIN_SAMPLES, le=MAX_SAMPLES)] = MIN_SAMPLES
    only_new: bool = False
    #: In the place of a pattern.
    acrostic: str = ""
    line_length: Annotated[int, Meta(ge=1, le=MAX_LINE_LENGTH)] | None = None

    @property
    def kept(self) -> tuple[ListedSample, ...]:
        return tuple(entry for entry in self.entries if entry.kept)

    @property
    def prompt(self) -> str:
        """A poem begins with its first initial."""
        return "" if self.acrostic else self.setup.prompt

    def needs_drawing(self, setup: SampleSetup) -> bool:
        return setup.key != self.setup.key or self.entries == self.kept

    def cleared(self) -> "SampleList":
        """Ready for a new draw, with only those that are kept."""
        return replace(self, entries=self.kept)

    def with_sample(self, entry: ListedSample) -> "SampleList":
        return replace(self, entries=(*self.entries, entry))

    def with_keep_switched(self, index: int) -> "SampleList":
        entries = list(self.entries)
        entries[index] = replace(entries[index], kept=not entries[index].kept)
        return replace(self, entries=tuple(entries))

    def merged(self, before: "SampleList", stored: "SampleList") -> "SampleList":
        """This list, which was `before`, with what another app has since kept or released in `stored`."""
        ours, theirs, earlier = Counter(self.kept), Counter(stored.kept), Counter(before.kept)
        # What both apps have done counts once.
        to_keep = (theirs - earlier) - (ours - earlier)
        to_release = (earlier - theirs) - (earlier - ours)
        entries = list(self.entries)
        for entry in to_release.elements():
            entries[entries.index(entry)] = replace(entry, kept=False)
        for entry in to_keep.elements():
            if (unkept := replace(entry, kept=False)) in entries:
                entries[entries.index(unkept)] = entry
            else:
                entries.append(entry)
        return replace(self, entries=tuple(entries))

    def resized(self, tens: int) -> "SampleList":
        return replace(self, size=clamp(self.size + tens * MIN_SAMPLES, MIN_SAMPLES, MAX_SAMPLES))

    def draw(
        self, model: SavedModel, language_model: LanguageModel, sampler: Sampler, progress: Progress
    ) -> Iterator[ListedSample]:
        """`language_model` is the model as it now stands, with any weights that were set by hand."""
        codec, corpus, prompt = model.codec, model.corpus, self.prompt
        request = Request(
            samples=self.size,
            pattern=self.pattern or None,
            acrostic=self.acrostic or None,
            line_length=self.line_length if self.acrostic else None,
            mark=corpus is not None,
            novel=self.only_new and corpus is not None,
        )
        if codec.segmentation.unit == "none":
            request = replace(request, max_tokens=_WORDS_OF_A_STREAM * codec.tokens_per_word)
        encoded = codec.encode_for_generation(prompt)
        for each in samples(language_model, encoded, sampler, request, corpus, progress):
            yield ListedSample(
                model.name, codec.fingerprint, prompt, each.ids, each.lead, each.text, each.copied
            )

    def write_kept(self, path: Path) -> None:
        """One a line or, if any has several lines, with a blank one between."""
        texts = [entry.whole_text for entry in self.kept]
        between = "\n\n" if any("\n" in text for text in texts) else "\n"
        files.write_new(path.expanduser(), between.join(texts) + "\n")
