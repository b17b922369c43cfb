"""What is known of a model without loading it."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from engine import kinds
from engine.base.errors import EXPECTED, NeedsPlugin, UserError, describe
from engine.base.formatting import part_of, show_perplexity
from engine.base.notes import Note
from engine.base.tables import Table, Tabular
from engine.corpus.reading import Scheme
from engine.corpus.remarks import ValidationSeen
from engine.corpus.summary import Summary, text_name
from engine.models.mixture import component_headers
from engine.plots.plot import looks_by_kind
from engine.store.events import Ended, Run, Status
from engine.store.folder import WEIGHTS, Folder, Manifest


class PluginPart(NamedTuple):
    """A user's class within a stored model, which is either the model itself or a part of a mixture."""

    kind: str
    #: Of its code when the perplexity was measured. Format 2 has none.
    digest: str | None
    is_counting: bool

    def has_changed(self) -> bool | None:
        """None if that cannot be told. It runs none of the user's code."""
        present = self._present_digest()
        return present != self.digest if present and self.digest else None

    def doubt(self) -> str | None:
        """Why that perplexity may not be the model's any more."""
        has_changed = self.has_changed()
        if has_changed is not None:
            return f"{self.kind} has been changed since it was measured." if has_changed else None
        if not self.is_counting:
            return None  # a network is its stored weights, unless its code is known to differ
        if self._present_digest():
            return f"It was stored with no record of the code of {self.kind}, which may have changed."
        return f"Without its plug-in, it cannot be told whether {self.kind} has changed."

    def _present_digest(self) -> str | None:
        if self.kind in kinds.KINDS and (find_digest := kinds.KINDS[self.kind].digest):
            with suppress(*EXPECTED):  # its file has gone
                return find_digest()
        return None


def plugin_parts(folder: Folder) -> tuple[PluginPart, ...]:
    header = folder.read_header(WEIGHTS)
    with folder.reading():
        return tuple(
            PluginPart(
                each["type"].removeprefix(kinds.PLUGIN_PREFIX), each.get("digest"), "has_excess" in each
            )
            for each in (*component_headers(header), header)
            if each["type"].startswith(kinds.PLUGIN_PREFIX)
        )


def as_it_stands(run: Run, parts: Sequence[PluginPart]) -> Run:
    """The log tells what was once measured. This leaves out what a plug-in's change may have made false."""
    doubt = next(filter(None, (part.doubt() for part in parts)), None)
    if doubt is None:
        warning = _warning_of(run)
        return replace(run, notes=(warning, *run.notes)) if warning else run
    unmeasured = Ended("done", seconds=run.seconds)
    note = Note(f"Its perplexity is not shown. {doubt} `nextword compare` measures it as it is now.")
    return replace(
        run,
        ended=unmeasured if run.ended and run.ended.status == "done" else run.ended,
        measured=unmeasured,
        curve=tuple(replace(point, valid_loss=None) for point in run.curve),
        notes=(note,) if run.valid_perplexity else (),
    )


def _warning_of(run: Run) -> Note | None:
    """A finished run has a hint only if it did no better than a uniform guess."""
    if run.ended and run.ended.status == "done" and run.ended.hint:
        return Note(run.ended.reason, run.ended.hint)
    return None


@dataclass(frozen=True, repr=False)
class Listing(Tabular):
    name: str
    status: Status
    #: None if the folder cannot be read.
    manifest: Manifest | None = None
    run: Run = field(default_factory=Run)
    #: Why it failed, or cannot be read.
    problem: Note | None = None
    #: Whether the problem is only that its plug-in has not been named.
    needs_plugin: bool = False
    plugin_parts: tuple[PluginPart, ...] = ()

    @classmethod
    def of(cls, folder: Folder, earlier: "Listing | None" = None) -> "Listing":
        """A folder that cannot be read is listed as failed, so that it hides no other."""
        manifest = earlier.manifest if earlier and not earlier.problem else None
        was_checked = earlier is not None and earlier.status == "done" and not earlier.problem
        parts = earlier.plugin_parts if earlier and was_checked else ()
        try:
            manifest = manifest or folder.read_manifest()
            status, run = folder.follow()
            may_have_plugins = manifest.is_plugin or manifest.kind == kinds.MIXTURE
            if status == "training":
                parts = ()  # its worker measures the code that it runs
            elif may_have_plugins and not was_checked and folder.has(WEIGHTS):
                parts = plugin_parts(folder)
            run = as_it_stands(run, parts)
            if status == "done" and not was_checked:
                kinds.check_whole(folder, manifest, WEIGHTS)
            if status in ("paused", "interrupted") and manifest.is_plugin:
                kinds.check_known(folder, manifest)
        except NeedsPlugin as error:
            return cls(folder.name, status, manifest, run, describe(error), needs_plugin=True)
        except Exception as error:
            return cls(folder.name, "failed", manifest, problem=describe(error))
        if status == "failed" and run.ended:
            return cls(folder.name, status, manifest, run, Note(run.ended.reason, run.ended.hint))
        return cls(folder.name, status, manifest, run, plugin_parts=parts)

    def table(self) -> Table:
        return self.tabulate([self])

    @staticmethod
    def tabulate(listings: Sequence["Listing"]) -> Table:
        rows = [
            (
                each.name,
                each.kind or "–",
                each.corpus.name if each.corpus else "–",
                show_perplexity(each.run.valid_perplexity),
                each.measured_on or "–",
                each.status,
                str(each.problem or ""),
            )
            for each in listings
        ]
        headings = ("name", "kind", "corpus", "perplexity", "measured on", "status", "problem")
        footer = "\n".join(f"{each.name}: {note}" for each in listings for note in each.caveats)
        return Table(headings, rows, numeric=("perplexity",), footer=footer)

    def raise_problem(self) -> None:
        if self.problem:
            raise UserError(self.problem.text, self.problem.hint)

    @property
    def warning(self) -> Note | None:
        """If it finished, and does no better than a uniform guess."""
        return _warning_of(self.run) if self.status == "done" else None

    @property
    def caveats(self) -> list[Note]:
        """What a list of models must say beside its perplexity, or in its place."""
        if self.warning:
            return [self.warning]
        if any(part.doubt() for part in self.plugin_parts):
            return list(self.run.notes)
        if self.corpus and self.corpus.valid_seen and self.valid_text and not self.valid_source:
            return [Note(str(ValidationSeen()))]
        return []

    @property
    def measured_on(self) -> str | None:
        """`valid_text`, with the tokens. Only perplexities of the same tokens can be set side by side."""
        if not (self.valid_text and self.scheme):
            return self.valid_text
        count = self.run.measured.valid_tokens if self.run.measured else 0
        tokens = f"{count:,} known tokens, as {self.scheme}" if count else str(self.scheme)
        return f"{self.valid_text} ({tokens})"

    @property
    def kind(self) -> str | None:
        return self.manifest.kind if self.manifest else None

    @property
    def corpus(self) -> Summary | None:
        return self.manifest.corpus if self.manifest else None

    @property
    def scheme(self) -> Scheme | None:
        """How it reads text, if nextword trained it, here or elsewhere."""
        if self.corpus:
            return self.corpus.scheme
        return self.manifest.scheme if self.manifest else None

    @property
    def created(self) -> float:
        return self.manifest.created if self.manifest else 0

    @property
    def seconds(self) -> float | None:
        return self.run.seconds

    @property
    def corpus_key(self) -> str | None:
        """Equal for models of one text, split the same way."""
        return self.corpus.split_fingerprint if self.corpus else None

    @property
    def valid_source(self) -> str | None:
        """The text that its figure was measured on, if that was given apart from its corpus."""
        return self.run.measured.valid_source if self.run.measured else None

    @property
    def figure_key(self) -> tuple[str | None, str | None]:
        """Equal for models whose validation perplexities are of the same tokens."""
        return self.corpus_key, self.valid_source

    @property
    def valid_text(self) -> str | None:
        """What the validation perplexity is measured on, if there is one."""
        if self.run.valid_perplexity is None:
            return None
        if self.valid_source:
            text = text_name(self.valid_source)
        elif self.corpus:
            text = self.corpus.valid_text
        else:
            text = "its validation text"
        return part_of(text, self.run.valid_share)

    @property
    def usable(self) -> bool:
        """Whether it has weights to generate with."""
        return not self.needs_plugin and (self.status == "done" or self.run.version > 0)


def baseline(corpus_key: str | None, listings: list[Listing]) -> Listing | None:
    """The best n-gram model of a corpus: the level for a network to beat."""
    rivals = [
        listing
        for listing in listings
        if listing.kind == kinds.NGRAM and listing.status == "done" and listing.corpus_key == corpus_key
    ]
    return min(rivals, key=lambda rival: rival.run.valid_perplexity or math.inf, default=None)


def mixable_with(chosen: Listing, listings: list[Listing]) -> list[Listing]:
    """The model itself, and the others with its kind of token that are not mixtures already."""

    def fits(listing: Listing) -> bool:
        if listing.kind == kinds.MIXTURE or not (listing.scheme and chosen.scheme):
            return False
        return listing.scheme.tokens == chosen.scheme.tokens

    return [listing for listing in listings if listing is chosen or fits(listing)]


def origins_for(corpus: Summary, listings: list[Listing]) -> list[Listing]:
    """The networks that could go on training on this corpus."""
    return [
        listing
        for listing in listings
        if kinds.is_network(listing.kind)
        and listing.usable
        and listing.scheme
        and listing.scheme.has_tokens_of(corpus.scheme)
    ]


def rivals_of(name: str, listings: list[Listing]) -> list[str]:
    """A model and the others of its corpus. One that was trained elsewhere joins those of the newest."""
    corpus_keys = {listing.name: listing.corpus_key for listing in listings if listing.corpus_key}
    if name in corpus_keys:
        return [other for other, key in corpus_keys.items() if key == corpus_keys[name]]
    if not corpus_keys:
        return [name]
    return [*rivals_of(list(corpus_keys)[-1], listings), name]


def looks_of(listings: Sequence[Listing]) -> dict[str, int]:
    """Each model's number among the colours, which is the same in every plot. They come oldest first."""
    return looks_by_kind({listing.name: listing.kind for listing in listings})
