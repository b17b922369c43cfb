"""What is known of a model without loading it."""

from dataclasses import dataclass, field

from engine.corpus.summary import text_name
from engine.errors import describe
from engine.store.events import Run
from engine.store.folder import WEIGHTS, Folder, Manifest


@dataclass(frozen=True)
class Listing:
    name: str
    #: training, paused, interrupted, failed or done
    status: str
    #: None if the folder cannot be read.
    manifest: Manifest | None = None
    run: Run = field(default_factory=Run)
    #: Why it failed, or cannot be read.
    problem: str = ""

    @classmethod
    def of(cls, folder: Folder, earlier: "Listing | None" = None) -> "Listing":
        """A folder that cannot be read is listed as failed, so that it hides no other."""
        manifest = earlier.manifest if earlier and not earlier.problem else None
        try:
            manifest = manifest or folder.read_manifest()
            status, run = folder.follow()
            if status == "done" and not (earlier and earlier.status == "done"):
                folder.check_whole(manifest, WEIGHTS)
        except Exception as error:
            return cls(folder.name, "failed", manifest, problem=describe(error))
        problem = run.ended.reason if status == "failed" and run.ended else ""
        return cls(folder.name, status, manifest, run, problem)

    @property
    def kind(self) -> str | None:
        return self.manifest.kind if self.manifest else None

    @property
    def seconds(self) -> float | None:
        return self.run.ended.seconds if self.run.ended else None

    @property
    def corpus_key(self) -> str | None:
        """Equal for models of one text, split the same way."""
        return self.manifest.corpus.split_fingerprint if self.manifest and self.manifest.corpus else None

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
        elif self.manifest and self.manifest.corpus:
            text = self.manifest.corpus.valid_text
        else:
            text = "its validation text"
        return text if self.run.valid_share == 1 else f"{max(self.run.valid_share, 0.01):.0%} of {text}"

    @property
    def usable(self) -> bool:
        """Whether it has weights to generate with."""
        return self.status == "done" or self.run.version > 0


def baseline(corpus_key: str | None, listings: list[Listing]) -> Listing | None:
    """The best n-gram model of a corpus: the level for a network to beat."""
    rivals = [
        listing
        for listing in listings
        if (listing.kind, listing.status, listing.corpus_key) == ("ngram", "done", corpus_key)
    ]
    return min(rivals, key=lambda rival: rival.run.valid_perplexity or 0, default=None)
