import itertools
import math
import mmap
from collections import Counter
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.base.errors import NoRoom, UserError
from engine.base.progress import silent
from engine.book.tokens import MARKERS
from engine.corpus.reading import Scheme
from engine.corpus.vocabulary import Vocabulary
from engine.models.ngram import counting, estimation
from engine.models.ngram.counting import count, unique
from engine.models.ngram.estimation import estimate
from engine.models.ngram.smoothing import SMOOTHERS
from engine.models.ngram.table import spell_out
from tests.support.texts import TINY, piped


def fit(corpus, order, smoothing, **options):
    counter = count(corpus.train, len(corpus.vocabulary.tokens))
    return estimate([next(counter) for _ in range(order)], corpus.vocabulary, smoothing, **options)[0]


@pytest.mark.parametrize("smoothing", SMOOTHERS)
@pytest.mark.parametrize("prompt", ["red fox", "blue fox", "newt newt", ""])
def test_seen_part_seen_and_unseen_contexts_sum_to_one(workspace, tiny, smoothing, prompt):
    model = workspace.train(tiny, order=3, smoothing=smoothing)
    assert sum(candidate.p for candidate in model.next(prompt, top=0)) == pytest.approx(1)


def test_add_one_by_hand(workspace, tiny):
    after_red = {c.token: c.p for c in workspace.train(tiny, order=2, smoothing="add").next("red", top=0)}
    assert after_red == pytest.approx(dict.fromkeys(after_red, 1 / 10) | {"fox": 2 / 10, "owl": 2 / 10})


@pytest.mark.parametrize(("text", "tokens"), [(TINY, "word"), (TINY * 50, "char")])
def test_kneser_ney_says_when_it_falls_back(workspace, text, tokens):
    model = workspace.train(piped(text), tokens=tokens, order=3)
    assert "fallback discounts" in str(model.run.notes[0])
    assert math.isfinite(model.evaluate(text="red owl sleeps").perplexity)


def test_an_unknown_word_is_counted(workspace, tiny):
    smoothed = workspace.train(tiny).evaluate(text="red newt runs")
    assert smoothed.tokens == 4
    assert smoothed.unknown == 1
    assert math.isfinite(smoothed.perplexity)
    assert smoothed.perplexity_known < smoothed.perplexity
    plain = workspace.train(tiny, smoothing="mle").evaluate(text="red newt runs")
    assert plain.perplexity == math.inf
    assert plain.impossible == "newt"


def test_the_default_order_is_the_lowest_near_the_best(workspace):
    corpus = workspace.read("starter", tokens="char")
    scores = [fit(corpus, n, "kneser-ney").score(corpus.valid.ids)[corpus.valid.known] for n in range(1, 13)]
    perplexities = [math.exp(-each.mean()) for each in scores]
    lowest = next(n for n, each in enumerate(perplexities, 1) if each <= 1.01 * min(perplexities))
    assert workspace.train(corpus).run.sizes["order"] == lowest


def test_the_chain_of_back_off_shows_counts(workspace, tiny):
    model = workspace.train(tiny, order=3)
    *context, token = model.codec.encode_prompt("red owl runs").ids.tolist()
    chain, _ = model.language_model.explain(context, token)
    assert [(row.label, row.detail) for row in chain.rows] == [
        ("3-gram  red owl runs", "1 of 1, smoothed to 50.0%"),
        ("2-gram  owl runs", "1 of 2*, smoothed to 25.0%"),
        ("1-gram  runs", "2 of 10*, smoothed to 10.0%"),
        ("any token", "1 of 8"),
    ]
    assert [row.weight for row in chain.rows[:3]] == pytest.approx([1, 0.5, 0.25])


def test_the_share_of_unseen_ngrams(workspace):
    corpus = workspace.read(piped(TINY))
    ids = corpus.vocabulary.encode(["blue owl runs\nowl fox runs"]).ids
    models = [fit(corpus, n, "mle") for n in (1, 2, 3, 4, 5)]
    shares = [model.table.unseen_share(ids) for model in models]
    assert shares == [0, 2 / 8, 4 / 8, 6 / 8, 6 / 8]


def test_scoring_in_blocks_changes_nothing(zoo):
    model = zoo.load("kn")
    whole = model.language_model.score(model.corpus.test.ids)
    assert (
        model.language_model.table.score(model.corpus.test.ids, silent, block_size=7).tolist()
        == whole.tolist()
    )


def test_counts_are_right_where_a_key_and_its_position_overflow_64_bits():
    size, rng = 200_000, np.random.default_rng(0)
    phrases = rng.integers(2, size, (1_000_000, 5), np.int32)
    ids = np.concatenate([phrases, phrases[rng.integers(len(phrases), size=1_000_000)]]).ravel()
    counter = count(ids, size)
    levels = [next(counter) for _ in range(5)]
    assert (len(levels[3].key) * size).bit_length() + len(ids).bit_length() > 64

    firsts = np.flatnonzero(ids[:-4] < 40)  # check every 5-gram that begins with one of these
    expected = Counter(map(tuple, ids[firsts[:, None] + np.arange(5)].tolist()))
    below = [level.key for level in levels[:4]]
    grams = spell_out(below, levels[4].key[: len(expected)], size)
    assert dict(zip(map(tuple, grams.tolist()), levels[4].count.tolist(), strict=False)) == expected
    assert levels[4].count.sum() == len(ids) - 3


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"order": 2, "smoothing": "add"}, 824.03),
        ({"order": 2, "smoothing": "add", "alpha": 0.01}, 274.27),
        ({"order": 2}, 185.70),
        ({"order": 3}, 148.28),
        ({"order": 5}, 141.19),
    ],
)
def test_penn_treebank(workspace, corpora, options, expected):
    model = workspace.train(corpora / "ptb/ptb.train.txt", valid=corpora / "ptb/ptb.valid.txt", **options)
    result = model.evaluate(corpora / "ptb/ptb.test.txt")
    assert result.tokens == 82_430
    assert result.unknown == 0
    assert not result.trained_on
    assert result.perplexity == pytest.approx(expected, abs=0.006)


@given(st.lists(st.integers(0, 5) | st.integers(2**58, 2**58 + 2) | st.integers(0, 2**62), max_size=30))
def test_unique_agrees_with_numpys(listed):
    keys = np.array(listed, np.int64)
    distinct, rows, counts = unique(keys.copy(), block_size=4)
    expected = np.unique(keys, return_inverse=True, return_counts=True)
    assert [distinct.tolist(), rows.tolist(), counts.tolist()] == [array.tolist() for array in expected]


def test_the_example_of_counting_is_as_it_is_written():
    _, bigrams = itertools.islice(count(np.array([2, 3, 2, 3, 0]), vocabulary_size=9), 2)
    assert bigrams.key.tolist() == [23, 30, 32, 92]
    assert bigrams.count.tolist() == [2, 1, 1, 1]


@pytest.mark.parametrize("smoothing", SMOOTHERS)
def test_smoothing_in_blocks_fills_the_same_table(workspace, smoothing):
    corpus = workspace.read("starter")
    _, at_once = fit(corpus, 4, smoothing, block_size=10**9).save()
    _, in_blocks = fit(corpus, 4, smoothing, block_size=97).save()
    np.testing.assert_equal(in_blocks, at_once)


def test_counts_that_wait_on_disk_give_the_same_model(workspace, monkeypatch):
    in_memory = workspace.train("starter")
    monkeypatch.setattr("engine.store.files.SMALLEST_SPILLED", 1)
    with mock.patch("mmap.mmap", wraps=mmap.mmap) as mapped:
        spilled = workspace.train("starter")
    assert mapped.called
    np.testing.assert_equal(spilled.language_model.save(), in_memory.language_model.save())
    assert not spilled.folder.is_being_written()


@pytest.mark.parametrize("times", [2**15 - 1, 2**15])
def test_a_count_is_kept_whole_however_large(times):
    counts = list(itertools.islice(count(np.array([2] * times + [0]), vocabulary_size=3), 1))
    model, _ = estimate(counts, Vocabulary([*MARKERS, "a"], Scheme("space", "line", "tokenised")), "mle")
    assert model.levels[0].count.tolist() == [1, 0, times, 0]


@pytest.mark.parametrize("error", [NoRoom("No room."), MemoryError()])
@pytest.mark.parametrize(("module", "calls"), [(counting, 2), (estimation, 6)], ids=["counting", "smoothing"])
def test_an_order_search_that_runs_out_of_memory_keeps_the_best_so_far(
    workspace, monkeypatch, error, module, calls
):
    def run_out_once(tokens):
        if next(counter) == calls:
            raise error

    counter = itertools.count()
    monkeypatch.setattr(module, "check_room", run_out_once)
    model = workspace.train("starter", tokens="char")
    assert model.run.sizes["order"] == model.language_model.order == 3
    assert "Order 4 would not fit in memory" in str(model.run.notes[0])


def test_an_order_that_was_asked_for_is_not_lowered(workspace, monkeypatch):
    def no_room(tokens):
        raise NoRoom("No room.")

    monkeypatch.setattr(counting, "check_room", no_room)
    with pytest.raises(UserError, match="No room"):
        workspace.train("starter", order=3)
