"""Rewinding a run, laying runs over each other, and training one again."""

import math
import re
from dataclasses import replace

import pytest

from engine.base.formatting import percent
from engine.library.curves import learning_curves
from engine.library.history import CheckpointRow, Piece, setback
from engine.library.listing import Listing
from engine.plots.plot import Landmark, Plot, Series
from engine.runs.presets import EXPLODING, OVERFIT, PRESETS
from engine.store.events import Checkpoint, Ended, Run
from tests.support.pilot import playing
from tui.training.status import outcome
from tui.training.timeline_picture import Predictions, draw_timeline
from tui.widgets.plot import draw_plot


def plain(lines):
    return "\n".join(each.plain for each in lines)


async def rewinding(user, name="lstm"):
    await user.until(lambda: name in [each.name for each in user.app.playground.training.listings])
    user.app.playground.training.select(name)
    await user.press("2", "left", then="checkpoint ")


@pytest.mark.parametrize("size", [(80, 24), (120, 40)])
async def test_the_sample_and_the_candidates_follow_the_arrows(adopt, workspace, size):
    adopt("lstm")
    rows = workspace.history("lstm")

    def shows(index, prompt):
        step = rows[index].step
        best = workspace.load("lstm", step).next(prompt)[0]
        marks = rf"▸ step +{step} ★? +{re.escape(rows[index].sample[:20])}", f"┊ at {step}:"
        candidate = rf"{re.escape(best.token)} +{percent(best.p)}"
        return lambda: all(re.search(each, user.text) for each in (*marks, candidate))

    async with playing(size=size) as user:
        await rewinding(user)
        await user.until(shows(-1, "The cat sat on the"))
        assert all(words in user.text for words in ("best", "still improving"))
        await user.press("home", then=shows(0, "The cat sat on the"))
        await user.press("right", "e")
        await user.enter("She could", then=shows(1, "She could"))
        await user.press("space", then="gradient norm")


async def test_a_checkpoint_writes_is_looked_into_and_comes_back_at_the_next_start(adopt, workspace):
    adopt("lstm")
    async with playing() as user:
        await rewinding(user)
        await user.press("home", "enter", then="Generate · lstm@0")
        expected = workspace.load("lstm", 0).next("The cat sat on the")[0]
        assert user.view.candidate_list.candidates[0].p == pytest.approx(expected.p)
        await user.press("C", then="def lstm")
        await user.press("B", then="forget gate f")
        assert "lstm@0" in [each.network.name for each in user.app.screen.shown.fadings]
        await user.press("4", then="95% interval")
        assert "lstm@0" in user.text
        await user.press("2", "left", then="Timeline · lstm")
        await user.press("home", "right", "u", then="── neuron")
        second = f"lstm@{workspace.history('lstm')[1].step}"
        assert user.view.model == second
    async with playing() as user:
        assert user.view.model == second
        await rewinding(user)
        await user.press("home", "enter", then="Generate · lstm@0")
    workspace.drop_checkpoints("lstm")
    async with playing() as user:
        assert user.view.model == "lstm"


async def test_checkpoints_stand_beside_each_other(adopt, workspace):
    adopt("lstm")
    second = workspace.history("lstm")[1].step
    async with playing() as user:
        await rewinding(user)
        await user.press("home", "right", "W", then="only the model differs")
        assert [each.entrant.name for each in user.app.screen.columns] == ["lstm@0", f"lstm@{second}", "lstm"]
        await user.press("escape", "left", then="Timeline")
        await user.press("end", "v", then="Set beside it")
        await user.press("enter", then=lambda: user.view.pairing)
        assert [side.name for side in user.view.pairing.sides] == ["lstm", "lstm@0"]
        await user.press("4", then="95% interval")
        assert "lstm@0" in user.text


async def test_dropped_checkpoints_keep_their_samples_and_cannot_be_used(adopt, workspace):
    adopt("lstm")
    async with playing() as user:
        await rewinding(user)
        await user.press("d", "y", then="Freed")
        await user.press("home", then="Its weights were not kept")
        await user.press("enter", then="The weights of step 0 were not kept")
        workspace.delete("lstm")
        await user.until("lstm has been deleted")
        await user.press("left", "enter", "r", "x", "escape", "left", then="has no steps to rewind")


async def test_the_timeline_follows_a_run_until_the_user_goes_back(workspace):
    async with playing() as user:
        await user.press("t", "down", "down", "down", *"99999", "down", *"16", "enter", then="tokens/s")
        await user.press("left", then=lambda: len(getattr(user.app.screen, "rows", ())) > 1)
        view = user.app.screen
        assert view.chosen == len(view.rows) - 1
        await user.press("home")
        workspace.stop("starter-lstm")
        workspace.wait("starter-lstm")
        count = len(view.rows)
        workspace.resume("starter-lstm", steps=4)
        await user.until(lambda: len(view.rows) > count)
        assert view.chosen == 0


async def test_a_preset_fails_and_one_key_trains_it_again_beside_the_first(workspace):
    async with playing(size=(80, 24)) as user:
        await user.press("t", "up", "left", then="Nothing bounds the gradient")
        await user.press("enter", then="Training diverged")
        assert (
            PRESETS[EXPLODING].options.items()
            <= (workspace.listing("starter-rnn").manifest.training | {"steps": 300}).items()
        )
        await user.press("r", *"0.25", "enter", then="Overlay")
        await user.until(lambda: re.search(r"starter-rnn .* diverging +clip 0", user.text))
        await user.until("by “clip 0.25”")
        await user.press("right", then="→ epoch")
        await user.press("space", "space", then="before clipping")
        await user.press("up", "enter", then="after step 0: its gradient explodes")


async def test_the_overlay_offers_the_texts_networks(adopt):
    async with playing() as user:
        await user.press("A", then="no network to plot yet")
        adopt("lstm", "rnn", "list-lstm")
        await user.until(lambda: len(user.app.playground.training.listings) == 4)
        await user.press("A", then="Overlay")
        assert [each.name for each in user.app.screen.shown] == ["lstm", "rnn"]
        await user.press("m", "space", "enter", then="trains this run again")
        assert "1 more under m" in user.text


async def test_the_longest_form_shows_its_last_field_in_a_small_window():
    async with playing(size=(80, 24)) as user:
        await user.press("t", "up", "right", "right", then="[overfit]")
        await user.press("up", then="What to call the model")
        await user.until(lambda: re.search(r"name +auto", user.text))
        await user.press("down", "right", "right", "right", then="[none]")
        assert "3000" not in user.text


def test_the_caption_of_an_overfit_run_says_so(workspace):
    workspace.train("starter", name="little", **PRESETS[OVERFIT].options | {"steps": 120})
    listing = workspace.listing("little")
    last = workspace.history("little")[-1].valid_perplexity
    assert re.fullmatch(
        rf"little overfitted: .* step {listing.run.best.step}, but {last:.1f} at the end.",
        outcome(listing)[0].text,
    )


@pytest.mark.parametrize("width", [40, 76, 116])
@pytest.mark.parametrize("since", [0, 50, 97])
def test_a_stretch_is_named_whole_over_the_steps_that_it_covers(width, since):
    marks = [Landmark((since, 5), "best"), Landmark((since, 1), "still improving", is_stretch=True)]
    plot = Plot("", "step", "y", [Series("a", [(0, 9), (since, 5), (100, 8)])], landmarks=marks)
    lines = plain(draw_plot(plot, width, 14)).split("\n")
    [arrow], [star] = ([each for each in lines if glyph in each] for glyph in "▶★")
    assert "still improving" in arrow
    assert arrow.index("├") == star.index("★")
    assert max(map(len, lines)) <= width


@pytest.mark.parametrize(("width", "height"), [(76, 13), (76, 20), (116, 36), (196, 50)])
@pytest.mark.parametrize("chosen", [0, 20, 39])
def test_the_timeline_fits_every_room_and_shows_a_text_as_it_is(zoo, width, height, chosen):
    pieces = (Piece("[b]\x1b", False), *[Piece("行者\n", True)] * 60)
    rows = [CheckpointRow("m", 999 * n, 1, 1, 1, 1, 1, "", n == 3, True, pieces) for n in range(40)]
    run = zoo.listing("lstm").run
    found = {
        row.step: tuple(replace(each, p=4e-19) for each in zoo.load("kn").next("", 6))
        for row in rows[chosen : chosen + 1]
    }
    plot = learning_curves("m", run, None, {})
    lines = draw_timeline(
        zoo.listing("lstm"), plot, rows, chosen, Predictions("很长" * 99, found), width, height
    )
    assert len(lines) == height
    assert max(each.cell_len for each in lines) <= width
    assert re.search(rf"▸ step +{999 * chosen:,} +\[b\]␛行者 / .*memorised", plain(lines))
    assert "→ step" in plain(lines)
    assert "4×10⁻¹⁷%" in plain(lines)


def test_the_caption_gives_a_factor_where_the_curve_is_of_a_part_of_the_validation_set():
    losses = (7, 7), (4, 5), (3, 6), (1, 5 + math.log(8))
    curve = tuple(Checkpoint(n, *pair, n == 1, "", valid_share=0.2) for n, pair in enumerate(losses))
    run = Run(curve=curve, measured=Ended("done", valid_perplexity=140))
    assert setback(Listing("m", "done", run=run)).endswith("140.0 at step 1, but 8 times that at the end.")


def test_names_keep_the_order_of_their_lines_in_a_plot_of_four_rows():
    series = [
        Series("validation", [(0, 200), (100, 35), (1758, 26)]),
        Series("n-gram", [(0, 43)], "level"),
        Series("training", [(0, 200), (100, 30), (1758, 12)], "faint"),
    ]
    drawn = plain(draw_plot(Plot("", "step", "y", series, log_y=True), 76, 7))
    assert re.findall("validation|n-gram|training", drawn) == ["n-gram", "validation", "training"]
