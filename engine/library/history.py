"""A run's checkpoints: what was measured at each, what it wrote, and what the curves say."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from engine.base.arrays import exp_or_infinity
from engine.base.formatting import SIGNIFICANT, at_least_one_percent, show, show_perplexity
from engine.base.messages import N_, Message, _, pgettext, sentences
from engine.base.tables import Table
from engine.corpus.corpus import Corpus
from engine.library.curves import gradient_peaks
from engine.library.listing import Listing
from engine.library.retraining import given_settings
from engine.library.saved import as_trained, loadable_steps
from engine.store.events import Checkpoint, Run
from engine.store.folder import Folder
from engine.training.job import TUNED
from engine.training.trend import Shape, trend_of

# The share of a sample that must be copied. In a list of short items, even a good model repeats up to half.
_MEMORISED, _MEMORISED_IN_A_LIST = 0.5, 0.75
_EXPLODED = 10  # times the gradient's first norm
_DIVERGED = N_("{name} diverged: perplexity {best} at step {step:,}, but {last} at the end.")
_OVERFITTED = N_("{name} overfitted: perplexity {best} at step {step:,}, but {last} at the end.")


class Piece(NamedTuple):
    """A token's share of a sample's text."""

    text: str
    is_copied: bool


@dataclass(frozen=True)
class CheckpointRow:
    model: str
    step: int
    #: Formats 1 and 2 have neither these two nor the gradient's norm.
    epoch: float | None
    seconds: float | None
    train_perplexity: float | None
    valid_perplexity: float | None
    #: The mean over the steps since the checkpoint before, before any clipping.
    gradient_norm: float | None
    sample: str
    best: bool
    #: Whether its weights can be loaded.
    kept: bool
    #: Empty for a model that came without its text.
    pieces: tuple[Piece, ...]
    memorised_from: float = _MEMORISED

    @property
    def copied(self) -> float | None:
        """The share of the sample's tokens that repeat the training text word for word."""
        return sum(piece.is_copied for piece in self.pieces) / len(self.pieces) if self.pieces else None

    @property
    def is_memorised(self) -> bool:
        return (self.copied or 0) >= self.memorised_from

    @property
    def novelty(self) -> Message:
        if self.copied is None:
            return Message()
        if self.is_memorised:
            return _("memorised")
        return _("{share:.0%} copied", share=self.copied) if self.copied else _("new")


class Rewinding(NamedTuple):
    """A run, as its timeline shows it."""

    listing: Listing
    rows: Sequence[CheckpointRow]


class History:
    """One model's. It reads the training text once, so it can be asked again and again as the run goes on."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        manifest, self._corpus = folder.read_manifest(), None
        if manifest.corpus:
            self._corpus = as_trained(folder.read_corpus(manifest.corpus, folder.read_vocabulary()), manifest)
        self._pieces: dict[str, tuple[Piece, ...]] = {}

    def rows(self, run: Run) -> list[CheckpointRow]:
        loadable = loadable_steps(self._folder, run)
        is_list = self._corpus is not None and not self._corpus.vocabulary.scheme.is_running_text
        for point in run.curve:
            if self._corpus and point.sample not in self._pieces:
                self._pieces[point.sample] = _marked(point.sample, self._corpus)
        return [
            CheckpointRow(
                model=self._folder.name,
                step=point.step,
                epoch=point.epoch,
                seconds=point.seconds,
                train_perplexity=_perplexity(point.train_loss),
                valid_perplexity=_perplexity(point.valid_loss),
                gradient_norm=point.gradient_norm,
                sample=point.sample,
                best=point is run.best,
                kept=point.step in loadable,
                pieces=self._pieces.get(point.sample, ()),
                memorised_from=_MEMORISED_IN_A_LIST if is_list else _MEMORISED,
            )
            for point in run.curve
        ]


def _marked(sample: str, corpus: Corpus) -> tuple[Piece, ...]:
    read = corpus.vocabulary.encode_prompt(sample)
    texts = read.as_typed or corpus.vocabulary.pieces(read.ids.tolist(), read.spellings)
    return tuple(map(Piece, texts, corpus.copies.mark(read.ids).tolist()))


def _perplexity(loss: float | None) -> float | None:
    return None if loss is None else exp_or_infinity(loss)


def verdict(run: Run) -> Message | None:
    """What the curves say, in a sentence."""
    trend = trend_of(run.curve)
    if trend is None:
        return None
    step = trend.since.step
    norms = [norm for _step, norm in gradient_peaks(run)]
    if (
        trend.shape is Shape.DIVERGING
        and norms
        and max(norms) > _EXPLODED * norms[0]
        and "clip" not in run.sizes
    ):
        return _("It diverges after step {step:,}: its gradient explodes, and nothing clips it.", step=step)
    if trend.shape is Shape.DIVERGING:
        return _("It diverges after step {step:,}: even its training perplexity goes up.", step=step)
    if trend.shape is Shape.OVERFITTING:
        return _(
            "It overfits after step {step:,}: validation perplexity climbs to {perplexity}.",
            step=step,
            perplexity=_shown(trend.last),
        )
    if trend.shape is Shape.UNSTABLE:
        return _("It is unstable: its perplexity jumps about. A lower learning rate may help.")
    if trend.shape is Shape.IMPROVING and trend.last.valid_loss is None:
        return _("Its training perplexity is still falling. It has no validation set.")
    if trend.shape is Shape.IMPROVING:
        return _("It is still improving, so more training would help.")
    return _("It has levelled off: its last steps gained under 1%.")


def standing(listing: Listing, rows: Sequence[CheckpointRow], index: int) -> Message:
    """What one checkpoint is, within its run."""
    row = rows[index]
    if row.step == 0:
        settings = given_settings(listing)
        if "from_" in settings:
            return _("This is step 0, with the weights of its base model.")
        if settings.get("recipe") == TUNED:
            return _("This is step 0. The tuned recipe starts it off with the tokens' frequencies.")
        return _("This is step 0, where its weights are random.")
    if row.best and row.valid_perplexity is None:
        return _("This is the checkpoint that is used.")
    if row.best:
        return _("This is its best checkpoint on the validation set, and so it is used.")
    if row.is_memorised:
        return _("Here it recites: most of its sample is in the training text word for word.")
    if (row.train_perplexity or 0) > (rows[0].train_perplexity or math.inf):
        return _("Here it is worse than before any training.")
    if any(earlier.best for earlier in rows[:index]):
        return _("Here it is past its best.")
    return _("Here it is still learning.")


def setback(listing: Listing) -> Message | None:
    """For a run that ended well past its best, which is the checkpoint that its perplexity is of."""
    trend, best = trend_of(listing.run.curve), listing.run.best
    if not (trend and best and trend.shape in (Shape.DIVERGING, Shape.OVERFITTING)):
        return None
    template = _DIVERGED if trend.shape is Shape.DIVERGING else _OVERFITTED
    last = _shown(trend.last)
    if (
        best.valid_share < listing.run.valid_share
    ):  # the curve's own perplexities would differ from the list's
        factor = exp_or_infinity((trend.last.valid_loss or 0) - (best.valid_loss or 0))
        last = _("{factor} times that", factor=show(factor, SIGNIFICANT))
    return _(
        template,
        name=listing.name,
        best=show_perplexity(listing.run.valid_perplexity),
        step=best.step,
        last=last,
    )


def _shown(point: Checkpoint) -> str:
    return show_perplexity(_perplexity(point.valid_loss))


def caveat(listing: Listing) -> Message | None:
    """Why a checkpoint's perplexities may differ from those that are given elsewhere."""
    if not listing.learns_in_steps:
        return _("{model} was not trained here in steps, so there is nothing to rewind.", model=listing.name)
    if not listing.run.curve and listing.status == "done":
        return _("{model} came without its history.", model=listing.name)
    if not listing.run.curve:
        return _("{model} has no checkpoint yet.", model=listing.name)
    last = listing.run.curve[-1]
    part = _(
        "Its checkpoints are measured on {share:.0%} of the validation set.",
        share=at_least_one_percent(last.valid_share),
    )
    with_dropout = _("Its training perplexity was measured with dropout on.")
    is_older = last.train_loss is not None and last.train_share is None
    return sentences(part if last.valid_share < 1 else None, with_dropout if is_older else None) or None


def tabulate_history(rows: Sequence[CheckpointRow]) -> Table:
    numeric = _("step"), _("epoch"), _("seconds"), _("training"), _("validation"), _("‖gradient‖")
    cells = [
        (
            f"{row.step:,}",
            show(row.epoch, ".1f"),
            show(row.seconds, ".1f"),
            show_perplexity(row.train_perplexity),
            show_perplexity(row.valid_perplexity),
            show(row.gradient_norm, SIGNIFICANT),
            _("best") if row.best else _("yes") if row.kept else _("no"),
            row.novelty,
            " / ".join(row.sample.splitlines()),
        )
        for row in rows
    ]
    return Table((*numeric, _("kept"), pgettext("novelty", "text"), _("sample")), cells, numeric)
