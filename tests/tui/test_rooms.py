"""The pictures of the corpus, perplexity, the counts and the samples, and the room that each gets."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from rich.text import Text

from engine.base.visible import label
from engine.corpus.frequencies import frequencies
from engine.decoding.settings import Sampler
from engine.evaluation.concordance import concordance
from engine.evaluation.counts import NgramCounts
from engine.playground.sample_detail import DrawnToken, copied_spans, drawn_tokens
from engine.playground.samples import ListedSample, SampleList, SampleSetup
from tests.support.pilot import playing
from tui.corpus.picture import draw_corpus
from tui.generate.counts import draw_bars as draw_counts
from tui.generate.counts import draw_places, draw_shorter, headline
from tui.generate.samples import draw_tokens
from tui.heat import Heat
from tui.style import MUTED
from tui.themes import DARK, LOOKS
from tui.training.drawing import model_choice, model_table
from tui.training.perplexities import draw_bars, draw_dots, ranked_with
from tui.widgets.form import Choice
from tui.widgets.tiles import Tile, tiled

ROOMS = [(76, 3), (76, 13), (76, 19), (116, 35), (196, 50)]
FOXES = "red fox runs\nred fox sleeps\na red fox runs\nred hen runs\n"
CHINESE = "行者道：师父放心。\n行者笑道：师父莫怕。\n八戒道：师父饿了。\n"


def plain(lines):
    return "\n".join(each.plain for each in lines)


def fits(lines, width, height):
    return len(lines) <= height and all(each.cell_len <= width for each in lines)


def listed_after(corpus, prompt, order):
    counts = NgramCounts(corpus)
    return counts.listed(order, counts.read(prompt), top=1000)


def test_frequencies_agree_with_counting_by_hand(workspace):
    corpus = workspace.read("starter")
    tokens = corpus.vocabulary.tokens
    by_hand = Counter(tokens[token] for token in corpus.train)
    ranked = sorted(by_hand.values(), reverse=True)
    found = frequencies(corpus)
    assert [each.times for each in found.commonest] == ranked[:100]
    assert all(each.times == by_hand[each.token] for each in [*found.commonest, *found.opening])
    assert all(tokens[each.id] == (each.token if each.times else "<unk>") for each in found.opening)
    assert sum(ranked[: found.half - 1]) < len(corpus.train) / 2 <= sum(ranked[: found.half])
    assert found.once == ranked.count(1)


@pytest.mark.parametrize("heat", [DARK.heat, Heat()])
@pytest.mark.parametrize("text", [None, CHINESE, "x" * 300 + " y\n"])
def test_the_corpus_picture_fits_every_room(workspace, write, text, heat):
    corpus = workspace.read(write(text) if text else "starter")
    for width, height in ROOMS[1:]:
        assert fits(draw_corpus(corpus.summary, [], frequencies(corpus), heat, width, height), width, height)


def test_the_split_is_drawn_to_scale(workspace):
    corpus = workspace.read("starter")
    summary = replace(corpus.summary, train_tokens=900, valid_tokens=70, test_tokens=30)
    drawn = plain(draw_corpus(summary, [], frequencies(corpus), Heat(), 100, 30))
    assert "█" * 90 + "▒" * 7 + "░" * 3 in drawn.split("\n")


def test_a_caption_stands_under_its_tile_whatever_the_width_of_its_characters():
    tiles = [Tile("行者", 1, "7"), Tile("\n", 0, "1234"), Tile("[b]", 0, "5")]
    assert [(a.plain, b.plain) for a, b, _ in tiled(tiles, Heat(), 13, 2)] == [
        (" 行者 │ ↵  │", "  7    1234 "),
        (" [b] │", "  5   "),
    ]


@pytest.mark.parametrize(("prompt", "order"), [("", 1), ("", 3), ("<s>", 2), ("<s> The", 4), ("on the", 3)])
def test_a_concordance_has_as_many_places_as_were_counted(workspace, prompt, order):
    corpus = workspace.read("starter")
    ngrams = listed_after(corpus, prompt, order).counts[-30:] + listed_after(corpus, prompt, order).counts[:2]
    entries = concordance(corpus, ngrams, most=10**6, most_each=10**6)
    assert [len(places) for _, places in entries] == [ngram.count for ngram in ngrams]


def test_few_counts_are_tallies(workspace, write):
    corpus = workspace.read(write(FOXES))
    listed = listed_after(corpus, "red", 2)
    entries = concordance(corpus, listed.counts, 60, 30)
    assert entries[1].occurrences[0][1:] == ("red", " hen", " runs\n")
    words, division = headline(listed, 0, 76)
    assert words.plain == "After  red  comes  fox  in 3 of 4 cases."
    assert division.plain == "P(fox | red) ≈ 3 / 4 = 75.0%"
    assert [len(re.findall("▆+", row.plain)) for row in draw_counts(listed, range(9), 0, 50)] == [3, 1]
    assert draw_places(entries, listed.counts[0], 50, 5)[4].plain[21:].startswith("red hen")


@pytest.mark.parametrize(("text", "prompt", "order"), [(None, "the", 2), (None, "", 6), (CHINESE, "师父", 3)])
def test_the_counts_fit_and_the_chosen_ones_places_are_in_sight(workspace, write, text, prompt, order):
    corpus = workspace.read(write(text) if text else "starter")
    listed = listed_after(corpus, prompt, order)
    entries = concordance(corpus, listed.counts, 60, 30)
    chosen = entries[-1].ngram
    for width, height in [(49, 4), *ROOMS[1:]]:
        places = draw_places(entries, chosen, width, height)
        assert fits(places, width, height)
        assert any("reverse" in str(span.style) for row in places for span in row.spans)
        assert fits(draw_counts(listed, range(height), 0, width), width, height)
        assert fits(draw_shorter([listed] * 5, width, height), width, height)
        assert fits(headline(listed, 0, width), width, 3)


def test_bars_are_in_proportion_to_the_perplexities_of_one_text(zoo):
    chosen = zoo.listing("kn")
    ranked = ranked_with(chosen, zoo.models())
    assert not any(each.name.startswith("list") for each in ranked)
    perplexities = [each.run.valid_perplexity for each in ranked]
    assert perplexities == sorted(perplexities)
    rows = plain(draw_bars(ranked, chosen, {}, 200, len(ranked) + 1)).split("\n")[1:]
    lengths = [row.count("█") for row in rows]
    assert lengths == pytest.approx([lengths[-1] * p / perplexities[-1] for p in perplexities], abs=1)
    for width, height in [(40, 4), *ROOMS]:
        drawn = draw_bars(ranked, ranked[-1], {}, width, height)
        assert fits(drawn, width, height)
        assert f"▸ {ranked[-1].name}" in plain(drawn)


def test_as_many_dots_are_lit_as_the_perplexity(zoo):
    listing = zoo.listing("kn")
    drawn = plain(draw_dots(listing, 116, 30))
    assert (drawn.count("●"), drawn.count("○")) == (43, 1340 - 43)
    drawn = plain(draw_dots(listing, 40, 12))
    each = int(re.search(r"A\s+dot\s+is\s+(\d+)", drawn)[1])
    assert (drawn.count("●"), drawn.count("●") + drawn.count("○")) == (round(42.9 / each), -(-1340 // each))
    assert all(fits(draw_dots(listing, width, height), width, height) for width, height in ROOMS)


def test_the_list_of_models_drops_columns_and_cuts_no_heading(zoo):
    listings = zoo.models()
    for width, last in [(40, "state"), (76, "text"), (196, "sizes")]:
        table = model_table(listings, listings[0], "", "model", width, slice(None))
        assert fits(table, width, len(listings) + 1)
        assert table[0].plain.split()[-1] == last
    assert model_choice(listings[0], 66).plain.rstrip().endswith("42.9 on starter, words in sentences")
    assert model_choice(listings[0], 50).plain.rstrip().endswith("42.9 on starter")


def test_a_samples_probabilities_are_those_that_the_model_gives_step_by_step(zoo):
    model = zoo.load("kn")
    language_model = model.language_model
    wanted = SampleList(setup=SampleSetup("kn", "The cat"))
    sample = next(wanted.draw(model, language_model, Sampler(), lambda share, stage: None))
    state, expected = language_model.start(), []
    for token in [*model.codec.encode_prompt("The cat").ids.tolist(), *sample.ids]:
        expected.append(np.exp(language_model.log_probs([state])[0][token]))
        [state] = language_model.advance([state], [token])
    assert [each.p for each in drawn_tokens(sample, language_model)] == pytest.approx(expected[2:], rel=1e-4)


def test_only_the_copied_stretch_of_a_sample_is_marked(zoo):
    model = zoo.load("kn")
    copied = "miller went by with a sack on his back"
    text = f"dog {copied} cat cat."
    ids = (*model.codec.encode_prompt(text).ids.tolist(), model.codec.end)
    sample = ListedSample("kn", model.codec.fingerprint, "The", ids, "The ", text, copied=True)
    assert [text[start:stop].strip() for start, stop in copied_spans(sample, model)] == [copied]
    assert copied_spans(replace(sample, vocabulary="another"), model) == []


def test_a_long_sample_shows_that_it_has_more_tokens():
    tokens = [DrawnToken("行者", 0.5), DrawnToken("\n", 0.0)] * 200
    for width, height in [(76, 7), (116, 11), (196, 16)]:
        drawn = draw_tokens(tokens, DARK.heat, width, height)
        assert fits(drawn, width, height)
        assert "50.0%" in plain(drawn)
        assert drawn[-1] == Text.assemble(Text("…", MUTED))


def test_a_tokens_column_is_as_tall_as_its_probability():
    drawn = draw_tokens([DrawnToken("cat", 1.0), DrawnToken("sat", 0.25)], Heat(), 76, 12)
    columns = [row.plain for row in drawn[2:-2]]
    assert ["".join(row[x] for row in columns) for x in (0, 7)] == ["█" * 8, " " * 6 + "██"]


def test_options_that_do_not_fit_are_left_out_whole():
    options = {name: name for name in ("first", "second", "third", "fourth")}
    assert plain(Choice(options, "first").draw(20, 1)) == "[first] second ›"
    assert plain(Choice(options, "third").draw(20, 1)) == "‹ second [third]›"


async def test_the_panes_follow_the_window():
    async with playing() as user:
        playground = user.app.playground
        assert playground.generate.outer_size.width == 76
        await user.pilot.resize_terminal(200, 55)
        await user.until(lambda: playground.corpus.outer_size == (66, 16))
        await user.press("1", "z", then="A model sees only the id")
        assert playground.corpus.outer_size.width == 200
        await user.press("2", then="A dot is 1 token.")


async def test_the_places_follow_the_chosen_count():
    async with playing() as user:
        await user.press("number_sign", then="P(wall | on the) ≈ 6 / 86 = 7.0%")
        await user.until("86 in all.")
        await user.until("The cat sat on the wall and")
        await user.press(*["pagedown"] * 9)
        last = re.search(r"P\((\S+) \| on the\) ≈ 1 /", user.text)[1]
        await user.until(f"on the {last}")
        assert "where the text has them" in user.text


async def test_few_counts_are_followed_by_those_of_shorter_contexts(write):
    async with playing(write(FOXES), size=(80, 24)) as user:
        await user.until(lambda: user.view.model == "text-kn")
        await user.press("3", "number_sign", "e")
        await user.enter("a red", then="P(fox | a red) ≈ 1 / 1")
        assert re.search(r"red +4 cases .* no context 17 cases", user.text)
        await user.press("e")
        await user.enter("hen red", then="No 3-gram begins  hen red ")
        assert re.search(r"fox +3 +75.0%", user.text)


async def test_the_chosen_sample_is_shown_token_by_token():
    async with playing() as user:
        await user.press("S", then="probability of each token")
        await user.until(lambda: len(user.app.screen.samples.entries) == 10)
        second = user.app.screen.samples.entries[1]
        tokens = await user.ask(
            lambda session: [label(session.model.codec.tokens[each]) for each in second.ids]
        )
        await user.press("down", then=lambda: " ".join(tokens[:4]) in user.prose.split("each token")[-1])


@pytest.mark.parametrize("theme", LOOKS)
async def test_the_palettes_chosen_row_has_a_background_of_its_own(theme):
    async with playing() as user:
        user.app.theme = theme
        await user.press(":", then="Go to the lesson's next step")
        y = next(number for number, row in enumerate(user.text.split("\n")) if "guided lesson" in row)
        style_at = user.app.screen.get_style_at
        await user.until(lambda: style_at(30, y).bgcolor != style_at(30, y + 1).bgcolor)


async def test_a_model_without_its_text_has_no_counts_and_says_so(gpt):
    async with playing() as user:
        await user.ask(lambda session: session.use("gpt"))
        await user.press("number_sign", "down", "enter", then="✗")
        assert "where the text has them" not in user.text
