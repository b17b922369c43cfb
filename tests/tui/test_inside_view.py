"""The inside view, the two labs that go with it, and importing from the app."""

import re
from dataclasses import replace

import pytest

from engine.base.progress import Cancelled
from engine.lab.tasks import experiment
from engine.playground.neuron_order import habits_of, similar_together
from tests.support.models import TINY_GPT
from tests.support.pilot import playing
from tests.support.texts import HOSTILE, piped
from tui import themes
from tui.inside.captions import story_of


async def look_inside(user, name):
    await user.ask(lambda session: session.use(name))
    await user.press("u")


def styles_in_use(user):
    """Of the first row of the text, by word."""
    row = user.generate.draw(*user.generate.size)[0]
    return {row.plain[span.start : span.end].strip(): str(span.style) for span in row.spans}


def test_a_neuron_of_quotations_is_described_in_words(zoo):
    [found] = zoo.lab("units", "lstm")
    row = replace(found.rows[0], feature="quotes", sign=1, found=True, is_innate=False)
    assert story_of(row) == "higher inside quotation marks than outside"


@pytest.mark.parametrize("size", [(80, 24), (120, 40)])
async def test_a_neuron_is_found_chosen_clamped_and_unclamped(adopt, zoo, size):
    adopt("lstm")
    [found] = zoo.lab("units", "lstm")
    best = found.rows[found.opening_row]
    async with playing(size=size) as user:
        await user.press("u", then="starter-kn has no neurons")
        await look_inside(user, "lstm")
        await user.until(f"neuron {best.unit} · {story_of(best)}")
        assert all(row in user.text for row in ("forget gate", "cell state, as tanh(c)", "next ▸ "))
        await user.until(lambda: user.view.inside.order[0] == user.view.inside.neuron)
        assert "untrained" in user.generate.hint()
        await user.press(",", then=lambda: "output gate 0." in user.generate.hint())
        await user.press(".")
        await user.press("a", "1", "2", "enter", then="neuron 12 ·")
        order = user.view.inside.order
        below = order[(order.index(12) + 1) % len(order)]
        await user.press("j", "j", "k", then=f"neuron {below} ·")
        await user.settle()
        free = user.view.candidate_list.best_p
        await user.press("H", "h", then=f"neuron {below} is clamped at -0.5")
        assert user.view.candidate_list.best_p != free
        assert "try ±4" in user.generate.hint()
        await user.press("n", "n")
        await user.until(lambda: re.search(rf"(?s)neuron {below} .* -0.50.* {below} → .*═{{6}}", user.text))
        await user.press("H", "H", "H", then="is clamped at -4.0")
        assert "try ±4" not in user.generate.hint()
        await user.press("a", "t", "h", "e", "enter", then="reading “the”")
        await user.press("a", "y", "a", "k", "enter", then="too rare")
        await user.press("a", "9", "9", "enter", then="There is no neuron 99")
        await user.press("a", "3", "enter", "0", "h", "0")
        assert user.view.inside.clamp is None
        await user.press("h", "escape", "left", "left", then=lambda: user.view.inside is None)
        await user.settle()
        assert user.view.candidate_list.best_p == pytest.approx(free)


async def test_keys_that_outrun_the_view_and_the_search_clamp_the_neuron_that_is_found(workspace, zoo):
    # With this seed the neuron that is found is not the first, on which the view opens.
    workspace.train(zoo.load("lstm").corpus, name="lstm", model="lstm", width=32, steps=60, seed=1)
    first = similar_together(habits_of(workspace.load("lstm").language_model))[0]
    async with playing() as user:
        await user.ask(lambda session: session.use("lstm"))
        await user.press("u", "h", "h", "h", then="is clamped at +4.0")
        await user.until(lambda: re.search(r"neuron \d+ · (rises|falls|marks|the best|high|low)", user.text))
        assert user.view.inside.clamp.neuron == user.view.inside.neuron != first


@pytest.mark.parametrize("colour", [True, False])
async def test_attention_follows_the_cursor_and_shows_without_colour(adopt, monkeypatch, colour):
    monkeypatch.setattr(themes, "has_256_colours", lambda app: colour)
    adopt("transformer")
    async with playing(size=(80, 24)) as user:
        await look_inside(user, "transformer")
        layer, head = 2 - user.view.inside.layer, 2 - user.view.inside.head
        await user.press("J", "j", then=f"layer {layer} of 2 · head {head} of 2")
        assert "best guess" in user.text
        assert "The" not in styles_in_use(user)  # it is five tokens back, and the window is four
        await user.press(",", ",", ",", ",", then="▸The")
        assert re.search(r" The  attends most to .* \(\d+%\)", user.text)
        assert ("on color" in styles_in_use(user)["The"]) == colour


async def test_the_map_fills_its_page_when_the_stream_stops(adopt):
    adopt("transformer")
    async with playing(size=(80, 24)) as user:
        await look_inside(user, "transformer")
        await user.press("space", "+", "+", then=lambda: user.view.length > 20)
        await user.press("space")
        await user.settle()
        await user.until(lambda: user.text.count(" ↓") == 10)  # as many columns as there is room for


async def test_a_network_that_came_without_its_text_can_be_looked_inside(workspace, adopt):
    adopt("lstm")
    folder = workspace.home.folder("lstm")
    folder.write_manifest(replace(folder.read_manifest(), corpus=None, training=None))
    (folder.path / "corpus.safetensors").unlink()
    async with playing() as user:
        await look_inside(user, "lstm")
        await user.until("No neuron can be tested. lstm has no held-out text")
        await user.press("j", "h", then="is clamped")
        await user.press("8", then="Give a test text by pressing T")


async def test_tokens_stay_text_inside(workspace):
    for kind in ("lstm", "transformer"):
        workspace.train(piped("\n".join(HOSTILE)), tokens="space", model=kind, name=kind, steps=2)
    async with playing() as user:
        for kind in ("lstm", "transformer"):
            await user.ask(lambda session, kind=kind: session.use(kind))
            await user.paste("a [/ b \x1b[31m")
            if not user.view.inside:
                await user.press("u")
            await user.until("nearest to  ␛[31m ")
            assert "\x1b" not in user.text


async def test_the_lab_finds_neurons_of_the_recurrent_model_and_trains_on_a_task(adopt, monkeypatch):
    monkeypatch.setattr(experiment, "STEPS", 50)
    monkeypatch.setattr(experiment, "TIMED_LENGTHS", (2, 4))
    adopt("lstm")
    async with playing(size=(80, 24)) as user:
        await user.until(lambda: len(user.app.playground.training.listings) == 2)
        await user.press("8", then="┊ untrained")
        assert "lstm on the held-out part" in user.text
        await user.press("9", then="Learning recall at length 60")
        await user.press("escape", then="Cancelled")
        assert "Learning recall" in user.text
        await user.press("t", "right", "down", "3", "enter", then="The task is copy, at length 3.")
        assert "target" in user.text
        await user.press("space", "space", then="ms a step")


async def test_a_pretrained_model_is_imported_in_the_app_and_then_generates():
    pytest.importorskip("transformers")
    async with playing() as user:
        await user.press("I", then="hf:openai-community/gpt2")
        await user.enter("no-such.zip", then="There is no file called no-such.zip")
        await user.press("I")
        await user.enter(f"hf:{TINY_GPT}", then="Generate · pretrained")
        await user.press("u", then="attends ")
        await user.press("4", then="bits per character")


def test_a_download_reports_its_bytes_and_a_cancelled_import_leaves_nothing(workspace):
    pytest.importorskip("transformers")
    from engine.models.pretrained.hub import reporting_to

    reports = []
    with reporting_to(lambda *report: reports.append(report))(total=8e6, initial=1e6, unit="B") as bar:
        bar.update(1e6)
    assert reports == [(0.25, "downloading 2 of 8 MB")]

    def cancel_at_the_trial(share, stage):
        if share == 1:
            raise Cancelled

    with pytest.raises(Cancelled):
        workspace.import_model(f"hf:{TINY_GPT}", progress=cancel_at_the_trial)
    assert list(workspace.home.models.iterdir()) == []


def test_the_commands_list_neurons_and_neighbours(cli, adopt):
    adopt("lstm")
    rows = cli("lab", "units", "lstm", "--word", "the", "--json").rows
    assert {row["feature"] for row in rows} == {"quotes", "position", "position_in_unit", "word:the"}
    assert rows[0].keys() >= {"unit", "score", "untrained", "gain"}
    nearest = cli("neighbours", "lstm", "cat", "--top", 3, "--json").rows
    assert [list(row) for row in nearest] == [["token", "similarity"]] * 3
    shown = cli("neighbours", "lstm", "CAT")
    assert shown.out.splitlines()[1].startswith(nearest[0]["token"])
    assert "“CAT” as “cat”" in shown.err
