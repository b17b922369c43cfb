"""Runs of one text laid over each other, each named by the settings in which it differs."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from engine.base.arrays import exp_or_infinity
from engine.base.errors import UserError
from engine.base.formatting import listed_in_full, show_perplexity
from engine.base.messages import N_, Message, _
from engine.base.setting_names import choice_name, field_name
from engine.base.wrapping import cell_width
from engine.library.curves import ceiling_of, gradient_peaks
from engine.library.listing import Listing
from engine.library.retraining import given_settings
from engine.plots.plot import Plot, Series, distinct_looks
from engine.runs.fine_tuning import INHERITED_SIZES
from engine.store.events import Checkpoint

#: What runs can be set against each other by. Each is a field of a checkpoint.
AXES = {"step": N_("step"), "epoch": N_("epoch"), "seconds": N_("seconds")}

_FEW_DIFFERENCES = 2  # with more, a run's legend has only what that run was given
_LONGEST_LEGEND = 40  # characters; a run with a longer one goes by its name
_SPEAK_FOR_THEMSELVES = ("model", "recipe", "optimiser")


def runs_beside(chosen: Listing, listings: Sequence[Listing]) -> list[Listing]:
    """The networks of its text that were trained here, oldest first."""
    of_text = [each for each in listings if each.corpus and each.corpus_key == chosen.corpus_key]
    return [each for each in of_text if each.learns_in_steps]


def headline(runs: Sequence[Listing]) -> Message:
    """Which run's best checkpoint is the best of all."""
    measured = {each.name: perplexity for each in runs if (perplexity := each.run.valid_perplexity)}
    if len(measured) < 2:
        return Message()
    best = min(measured, key=measured.__getitem__)
    return _(
        "The lowest validation perplexity is {perplexity}, by “{run}”.",
        perplexity=show_perplexity(measured[best]),
        run=legend_of(runs)[best],
    )


def differences(runs: Sequence[Listing]) -> dict[str, list[str]]:
    """For each run, the settings that are not the same in all.

    A learning rate or a dropout that no run was given follows from the rest, and so is left out.
    """
    given = {each.name: given_settings(each) for each in runs}
    used = {each.name: {"clip": 0, **each.run.sizes, **given[each.name]} for each in runs}
    is_one_kind = len({each.kind for each in runs}) == 1
    names = [name for settings in given.values() for name in settings]
    if is_one_kind:
        names += INHERITED_SIZES
    differing = [name for name in dict.fromkeys(names) if len({each.get(name) for each in used.values()}) > 1]
    shown = used if len(differing) <= _FEW_DIFFERENCES else given
    words = {
        run: [_setting(name, settings[name]) for name in differing if _is_telling(name, settings, differing)]
        for run, settings in shown.items()
    }
    # After the first, those that fewest runs share come first, as a narrow screen drops the last.
    shared = Counter(each for settings in words.values() for each in settings)
    return {run: [*each[:1], *sorted(each[1:], key=shared.__getitem__)] for run, each in words.items()}


def _is_telling(name: str, settings: Mapping[str, Any], differing: Sequence[str]) -> bool:
    is_usual = (name, settings.get(name)) in (("optimiser", "adamw"), ("seed", 0))
    return name in settings and not (is_usual and len(differing) > _FEW_DIFFERENCES)


def _setting(name: str, value: object) -> str:
    shown = f"{value:g}" if isinstance(value, float) else choice_name(str(value))
    if name in _SPEAK_FOR_THEMSELVES:
        return shown
    flag = name.strip("_").replace("_", "-")
    return f"{field_name(flag)} {shown}"


def overlay(runs: Sequence[Listing], looks: Mapping[str, int], by: str = "step") -> list[Plot]:
    """Their validation perplexity, training perplexity and gradient norm, as far as they have any."""
    if len({each.corpus_key for each in runs}) > 1:
        raise UserError(
            _("These runs are of different texts or tokens, so their perplexities do not compare."),
            _("Name runs of one text."),
        )
    legend = legend_of(runs)
    looks = looks_in_overlay(runs, looks)

    def curves(title: Message, y_label: Message, loss: str) -> Plot:
        series = [
            Series(legend[each.name], _curve(each.run.curve, by, loss), look=looks[each.name])
            for each in runs
        ]
        series = [each for each in series if each.points]
        return Plot(title, _(AXES[by]), y_label, series, log_y=True, y_top=ceiling_of(series))

    title = _("Validation perplexity")
    if any(point.valid_share < 1 for each in runs for point in each.run.curve):
        title = _("Validation perplexity, on samples of the validation set")
    gradients = [Series(legend[each.name], gradient_peaks(each.run), look=looks[each.name]) for each in runs]
    plots = [
        curves(title, _("validation perplexity"), "valid_loss"),
        curves(_("Training perplexity"), _("training perplexity"), "train_loss"),
        # An explosion takes only a few steps, which a linear axis would hide beside a long run.
        Plot(
            _("The gradient's norm, before clipping"),
            _("step"),
            _("gradient norm"),
            [each for each in gradients if each.points],
            log_x=True,
            log_y=True,
        ),
    ]
    return [plot for plot in plots if plot.all_points]


def looks_in_overlay(runs: Sequence[Listing], looks: Mapping[str, int]) -> dict[str, int]:
    names = [each.name for each in runs]
    return dict(zip(names, distinct_looks([looks.get(name) for name in names]), strict=True))


def legend_of(runs: Sequence[Listing]) -> dict[str, str]:
    """Each run's differing settings, or its name where those are many, or do not tell it apart."""
    differing = {name: listed_in_full(settings) for name, settings in differences(runs).items()}
    words = list(differing.values())
    return {
        name: each if 0 < cell_width(each) <= _LONGEST_LEGEND and words.count(each) == 1 else name
        for name, each in differing.items()
    }


def _curve(curve: Sequence[Checkpoint], by: str, loss: str) -> list[tuple[float, float]]:
    pairs = ((getattr(point, by), getattr(point, loss)) for point in curve)
    return [(x, exp_or_infinity(y)) for x, y in pairs if x is not None and y is not None]
