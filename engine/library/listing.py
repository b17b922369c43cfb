"""What is known of a model without loading it, and how a list of models is kept up to date."""

import math
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from engine import kinds
from engine.base.errors import EXPECTED, NeedsPlugin, UserError, describe
from engine.base.formatting import at_least_one_percent, show_perplexity
from engine.base.messages import N_, Message, _, ngettext, pgettext, sentences
from engine.base.notes import Note
from engine.base.tables import Table, Tabular
from engine.corpus.files.sources import text_name
from engine.corpus.reading import Scheme
from engine.corpus.summary import Summary, validation_seen_note
from engine.models.mixture import component_headers
from engine.plots.plot import looks_by_kind
from engine.store.events import Ended, Run, Status
from engine.store.folder import WEIGHTS, Folder, Manifest
from engine.store.home import Home, Identity
from engine.store.names import checkpoint_name, model_and_step

STATUS_LABELS: dict[Status, str] = {
    "paused": N_("paused"),
    "interrupted": N_("interrupted"),
    "failed": N_("failed"),
    "done": N_("done"),
}

_POLL_SECONDS = 0.01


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

    def doubt(self) -> Message | None:
        """Why that perplexity may not be the model's any more."""
        has_changed = self.has_changed()
        if has_changed:
            return _("{plugin} has been changed since it was measured.", plugin=self.kind)
        if has_changed is False or not self.is_counting:
            return None  # a network is its stored weights, unless its code is known to differ
        if self._present_digest():
            return _(
                "It was stored with no record of the code of {plugin}, which may have changed.",
                plugin=self.kind,
            )
        return _("Without its plug-in, it cannot be told whether {plugin} has changed.", plugin=self.kind)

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


def current_run(run: Run, parts: Sequence[PluginPart]) -> Run:
    """The log tells what was once measured. This leaves out what a plug-in's change may have made false."""
    doubt = next(filter(None, (part.doubt() for part in parts)), None)
    if doubt is None:
        warning = _warning_of(run)
        return replace(run, notes=(warning, *run.notes)) if warning else run
    unmeasured = Ended("done", seconds=run.seconds)
    note = Note(
        sentences(_("Its perplexity is not shown."), doubt, _("`nextword compare` measures it as it is now."))
    )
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
            run = current_run(run, parts)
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

    def at(self, step: int) -> "Listing":
        """One of its checkpoints, as a model of its own."""
        if step not in (point.step for point in self.run.curve):
            cause = _("{model} has no checkpoint at step {step}.", model=self.name, step=step)
            raise UserError(cause, _("Its history lists those that it has."))
        return Listing(checkpoint_name(self.name, step), "done", self.manifest, self.run.up_to(step))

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
                each.status_label,
                str(each.problem or ""),
            )
            for each in listings
        ]
        headings = (
            _("name"),
            _("kind"),
            _("corpus"),
            _("perplexity"),
            _("measured on"),
            _("status"),
            _("problem"),
        )
        footer = "\n".join(f"{each.name}: {note}" for each in listings for note in each.caveats)
        return Table(headings, rows, numeric=(_("perplexity"),), footer=footer)

    def raise_problem(self) -> None:
        if self.problem:
            raise UserError(self.problem.text, self.problem.hint)

    @property
    def status_label(self) -> Message:
        return pgettext("status", "training") if self.status == "training" else _(STATUS_LABELS[self.status])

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
            return [validation_seen_note()]
        return []

    @property
    def measured_on(self) -> Message | None:
        """`valid_text`, with the tokens. Only perplexities of the same tokens can be set side by side."""
        if not (self.valid_text and self.scheme):
            return self.valid_text
        count = self.run.measured.valid_tokens if self.run.measured else 0
        text, tokens = self.valid_text, self.scheme.label
        if not count:
            # Translators: such as "a.txt (words in sentences)".
            return _("{text} ({tokens})", text=text, tokens=tokens)
        return ngettext(
            "{text} ({count:,} known token, as {tokens})",
            "{text} ({count:,} known tokens, as {tokens})",
            count,
            text=text,
            tokens=tokens,
        )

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
        """The text that its perplexity was measured on, if that was given apart from its corpus."""
        return self.run.measured.valid_source if self.run.measured else None

    @property
    def perplexity_key(self) -> tuple[str | None, str | None]:
        """Equal for models whose validation perplexities are of the same tokens."""
        return self.corpus_key, self.valid_source

    @property
    def valid_text(self) -> Message | None:
        """What the validation perplexity is measured on, if there is one."""
        if self.run.valid_perplexity is None:
            return None
        if self.valid_source:
            text = text_name(self.valid_source)
        elif self.corpus:
            text = self.corpus.valid_text
        else:
            text = _("its validation text")
        if self.run.valid_share == 1:
            return text
        return _("{share:.0%} of {text}", share=at_least_one_percent(self.run.valid_share), text=text)

    @property
    def learns_in_steps(self) -> bool:
        """A network's log tells, even while its plug-in has not been named."""
        return kinds.is_network(self.kind) or any(point.step for point in self.run.curve)

    @property
    def usable(self) -> bool:
        """Whether it has weights to generate with."""
        return not self.needs_plugin and (self.status == "done" or self.run.version > 0)


# Choosing among listings.


def with_checkpoints(listings: Sequence[Listing], names: Iterable[str]) -> list[Listing]:
    """Each checkpoint among the names is listed too, before its model."""
    named = set(map(model_and_step, names))
    listed = []
    for each in listings:
        listed += [each.at(point.step) for point in each.run.curve if (each.name, point.step) in named]
        listed.append(each)
    return listed


def best_ngram(corpus_key: str | None, listings: list[Listing]) -> Listing | None:
    """The best n-gram model of a corpus: the baseline for a network to beat."""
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


def base_models_for(corpus: Summary, listings: list[Listing]) -> list[Listing]:
    """The networks that could be fine-tuned on this corpus."""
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
    checkpoints_last = sorted(listings, key=lambda each: model_and_step(each.name)[1] is not None)
    return looks_by_kind({listing.name: listing.kind for listing in checkpoints_last})


# Keeping listings up to date, reading only what is new.


def follow_one(folder: Folder) -> Iterator[Listing]:
    """Yield one model's listing many times a second, until its worker has gone."""
    listing = Listing.of(folder)
    yield listing
    while listing.status == "training":
        time.sleep(_POLL_SECONDS)
        listing = Listing.of(folder, listing)
        yield listing


def watch_all(home: Home) -> Iterator[list[Listing]]:
    """Yield all the models, oldest first, each time that it is asked."""
    known: dict[Identity, tuple[Folder, Listing]] = {}
    while True:
        earlier, known = known, {}
        for identity in home.identities():
            if identity in earlier:
                folder, listing = earlier[identity]
                known[identity] = folder, Listing.of(folder, listing)
            else:
                folder = Folder(home.models / identity.name)
                known[identity] = folder, Listing.of(folder)
        listings = [listing for _, listing in known.values()]
        yield sorted(listings, key=lambda listing: listing.created)
