"""What is known of a model without loading it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from engine import kinds
from engine.corpus.summary import Summary, text_name
from engine.errors import NeedsPlugin, UserError, describe
from engine.figures import part_of, show_perplexity
from engine.remarks import Worded
from engine.store.events import Run, Status
from engine.store.folder import WEIGHTS, Folder, Manifest
from engine.tables import Table, Tabular


@dataclass(frozen=True, repr=False)
class Listing(Tabular):
    name: str
    status: Status
    #: None if the folder cannot be read.
    manifest: Manifest | None = None
    run: Run = field(default_factory=Run)
    #: Why it failed, or cannot be read.
    problem: Worded | None = None
    #: Whether the problem is only that its plug-in has not been named.
    needs_plugin: bool = False

    @classmethod
    def of(cls, folder: Folder, earlier: "Listing | None" = None) -> "Listing":
        """A folder that cannot be read is listed as failed, so that it hides no other."""
        manifest = earlier.manifest if earlier and not earlier.problem else None
        was_checked = earlier is not None and earlier.status == "done" and not earlier.problem
        try:
            manifest = manifest or folder.read_manifest()
            status, run = folder.follow()
            if status == "done" and not was_checked:
                kinds.check_whole(folder, manifest, WEIGHTS)
            if status in ("paused", "interrupted") and manifest.is_plugin:
                kinds.check_known(folder, manifest)
        except NeedsPlugin as error:
            return cls(folder.name, status, manifest, run, describe(error), needs_plugin=True)
        except Exception as error:
            return cls(folder.name, "failed", manifest, problem=describe(error))
        if status == "failed" and run.ended:
            return cls(folder.name, status, manifest, run, Worded(run.ended.reason, run.ended.remedy))
        return cls(folder.name, status, manifest, run)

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
                each.valid_text or "–",
                each.status,
                str(each.problem or ""),
            )
            for each in listings
        ]
        headings = ("name", "kind", "corpus", "perplexity", "measured on", "status", "problem")
        return Table(headings, rows, figures=("perplexity",))

    def raise_problem(self) -> None:
        if self.problem:
            raise UserError(self.problem.text, self.problem.remedy)

    @property
    def kind(self) -> str | None:
        return self.manifest.kind if self.manifest else None

    @property
    def corpus(self) -> Summary | None:
        return self.manifest.corpus if self.manifest else None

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
    return min(rivals, key=lambda rival: rival.run.valid_perplexity or 0, default=None)


def mixable_with(chosen: Listing, listings: list[Listing]) -> list[Listing]:
    """The model itself, and the others with its kind of token that are not mixtures already."""

    def fits(listing: Listing) -> bool:
        if listing.kind == kinds.MIXTURE or not (listing.corpus and chosen.corpus):
            return False
        return listing.corpus.scheme.tokens == chosen.corpus.scheme.tokens

    return [listing for listing in listings if listing is chosen or fits(listing)]


def origins_for(corpus: Summary, listings: list[Listing]) -> list[Listing]:
    """The networks that could go on training on this corpus."""
    return [
        listing
        for listing in listings
        if kinds.is_network(listing.kind)
        and listing.usable
        and listing.corpus
        and listing.corpus.scheme.has_tokens_of(corpus.scheme)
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
    return {listing.name: number for number, listing in enumerate(listings)}
