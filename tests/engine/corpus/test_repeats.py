"""Held-out text is text that training never saw, however a text repeats itself."""

import re
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.corpus.split.spans import first_equal, hash_runs
from tests.support.texts import TALES, TINY, piped

BOOK, STORY = TALES[:60_000], TALES[60_000:]
WORDS = sorted(set(re.findall(r"\b[a-z]{3,}\b", TALES)))


def lines(corpus, *parts):
    spelled = [*corpus.vocabulary.tokens, *corpus.extra]
    tokens = [spelled[token] for part in parts for token in corpus.parts[part]]
    return [line.strip() for line in re.split("</s>|\n", " ".join(tokens)) if line.strip()]


def seen_share(corpus):
    """By the marks on copied text, which know nothing of origins."""
    return corpus.copies.mark(np.concatenate([corpus.valid.ids, corpus.test.ids])).mean()


def edited(text, share):
    rng = np.random.default_rng(0)
    return re.sub(
        r"\b[a-z]+\b",
        lambda word: rng.choice(["", "odd", "very old"]) if rng.random() < share else word[0],
        text,
    )


def songs(count, refrain_apart):
    rng = np.random.default_rng(0)

    def stanza(length):
        return "\n".join(" ".join(rng.choice(WORDS, 5)).capitalize() + "," for _ in range(length))

    choruses = [stanza(2) for _ in range(count)]
    between = "\n\n" if refrain_apart else "\n"
    return "\n\n".join(stanza(4) + between + chorus for chorus in choruses for _ in range(3))


@pytest.mark.parametrize(
    "second",
    [BOOK, edited(BOOK, 0.02), edited(BOOK, 0.15), BOOK.replace('"', "").upper(), BOOK[20_000:]],
    ids=["a copy", "a few words changed", "many changed", "other marks and case", "an excerpt"],
)
def test_a_second_edition_does_not_flatter_the_perplexity(workspace, second):
    alone = workspace.train(piped(BOOK), piped(STORY), order=5).run.valid_perplexity
    corpus = workspace.read(piped(BOOK), piped(second), piped(STORY))
    assert workspace.train(corpus, order=5).run.valid_perplexity > 0.85 * alone
    summary = corpus.summary
    assert summary.repeated_tokens == pytest.approx(workspace.read(piped(second)).summary.tokens, rel=0.1)
    assert summary.train_tokens > 0.85 * summary.tokens  # the repeats are trained on
    assert summary.valid_tokens + summary.test_tokens > 1500
    assert sum(map(len, corpus.parts.values())) == summary.tokens


@pytest.mark.parametrize("reading", [{"tokens": "char"}, {"unit": "none"}, {"unit": "paragraph"}])
def test_nor_does_it_however_the_text_is_read(workspace, reading):
    corpus = workspace.read(piped(BOOK), piped(edited(BOOK, 0.03)), piped(STORY), **reading)
    assert len(corpus.valid.ids) > 400
    assert seen_share(corpus) < 0.03


def test_many_copies_still_leave_both_held_out_sets(workspace):
    corpus = workspace.read(*[piped(STORY)] * 60)
    assert min(len(corpus.valid.ids), len(corpus.test.ids)) > 100
    assert seen_share(corpus) < 0.03


@pytest.mark.parametrize("refrain_apart", [True, False])
def test_a_chorus_is_trained_on_every_time_and_never_held_out(workspace, refrain_apart):
    corpus = workspace.read(piped(songs(80, refrain_apart)))
    held_out = lines(corpus, "valid", "test")
    trained = Counter(lines(corpus, "train"))
    assert len(held_out) > 50
    assert not set(held_out) & set(trained)
    assert list(trained.values()).count(3) == 2 * 80


@settings(max_examples=15)
@given(st.integers(0, 10**6), st.floats(0, 1.2), st.sampled_from(["char", "word"]))
def test_no_held_out_line_of_a_list_is_in_training(workspace, seed, skew, tokens):
    rng = np.random.default_rng(seed)
    frequencies = np.arange(1, 801) ** -skew
    items = [f"{WORDS[n]} {WORDS[-n]}" for n in rng.choice(800, 2500, p=frequencies / frequencies.sum())]
    corpus = workspace.read(piped("\n".join(items)), tokens=tokens)
    held_out = lines(corpus, "valid", "test")
    trained = Counter(lines(corpus, "train"))
    assert len(held_out) == len(set(held_out)) > 10
    assert not set(held_out) & set(trained)
    assert max(trained.values()) == max(Counter(items).values())


def phrases(count, length=5):
    rng = np.random.default_rng(1)
    return [" ".join(rng.choice(WORDS, length)) for _ in range(count)]


def poems(count):
    rng = np.random.default_rng(0)

    def five_ideographs():
        return "".join(map(chr, 0x4E00 + rng.integers(400, size=5)))

    return ["".join(five_ideographs() + mark for mark in "，。，。") for _ in range(count)]


def shuffled(items):
    return np.random.default_rng(0).permutation(items).tolist()


NEARLY_REPEATED = {
    "a short refrain": "\n\n".join(
        f"{line.capitalize()},\n{phrases(40)[n // 10].capitalize()},"
        for n, line in enumerate(phrases(440)[40:])
    ),
    "an added oh": "\n".join(line + end for line in phrases(400) for end in ("", ", oh")),
    "other numbers": "\n".join(f"{n}. {line}" for n, line in enumerate(shuffled(phrases(400) * 2))),
    "a full stop": "\n".join(shuffled([f"- {line}{end}" for line in phrases(400, 3) for end in ("", ".")])),
    "a changed character": "\n".join(
        poems(400) + shuffled([poem[:10] + "猫" + poem[11:] for poem in poems(400)])
    ),
}


@pytest.mark.parametrize("kind", NEARLY_REPEATED)
def test_short_lines_that_are_nearly_the_same_are_repeats(workspace, kind):
    corpus = workspace.read(piped(NEARLY_REPEATED[kind]))
    assert 0.43 < corpus.summary.repeated_tokens / corpus.summary.tokens < 0.6
    assert len(corpus.valid.ids) > 40
    assert workspace.train(corpus, order=3).run.valid_perplexity > 25


def couplets(count):
    return [poem[:12] for poem in poems(count)]


def with_changes(items, places, new):
    """Each list with its items at some places replaced by a list, which may be longer or empty."""
    changed = [list(item) for item in items]
    for number, item in enumerate(changed):
        for place in places(number):
            item[place : place + 1] = new
    return changed


TWINS = {
    "a character anywhere": (couplets(600), lambda n: [(0, 1, 2, 3, 4, 6, 7, 8, 9, 10)[n % 10]], ["之"]),
    "two characters": (couplets(600), lambda n: [n % 5, 6 + n % 4], ["之"]),
    "a character fewer": (couplets(600), lambda n: [n % 5], []),
    "a word anywhere": ([line.split() for line in phrases(600, 6)], lambda n: [n % 6], ["odd"]),
    "a word fewer": ([line.split() for line in phrases(600, 7)], lambda n: [n % 7], []),
}


@pytest.mark.parametrize("as_prose", [False, True])
@pytest.mark.parametrize("kind", TWINS)
def test_a_moved_near_duplicate_of_each_short_line_does_not_flatter_the_perplexity(workspace, kind, as_prose):
    def text_of(lines):
        if isinstance(originals[0], str):
            return ("" if as_prose else "\n").join("".join(line) for line in lines)
        if as_prose:
            return " ".join(" ".join(line).capitalize() + "." for line in lines)
        return "\n".join(" ".join(line) for line in lines)

    originals, places, new = TWINS[kind]
    both = [*originals, *with_changes(originals, places, new)]
    order = np.random.default_rng(0).permutation(len(both))
    unit = "sentence" if as_prose else "line"
    corpus = workspace.read(piped(text_of([both[index] for index in order])), unit=unit)
    assert corpus.summary.repeated_tokens / corpus.summary.tokens == pytest.approx(0.5, abs=0.03)
    alone = workspace.train(piped(text_of(originals)), unit=unit, order=3)
    assert alone.corpus.summary.repeated_tokens == 0
    assert workspace.train(corpus, order=3).run.valid_perplexity > 0.5 * alone.run.valid_perplexity


@pytest.mark.parametrize(
    "forms",
    [
        ["{line}", "RT @user{n}: {line}"],
        ["{line}", "{line} sent from my phone"],
        ["{line} " + name for name in ("ann", "bob", "cy", "di", "ed", "flo")],
        ["{line}", "fwd from bob {line} sent by phone"],
        [f"{{line}} order {number}" for number in range(14)],
    ],
    ids=["a retweet", "a signature", "six names", "both ends", "fourteen orders"],
)
@pytest.mark.parametrize("length", [5, 7])
def test_a_short_line_with_something_added_is_never_held_out_from_itself(workspace, forms, length):
    messages = phrases(500, length)
    text = shuffled([form.format(line=line, n=n) for n, line in enumerate(messages) for form in forms])
    corpus = workspace.read(piped("\n".join(text)), unit="line")
    held_out, trained = ("\n".join(lines(corpus, *parts)) for parts in (["valid", "test"], ["train"]))
    held_out_messages = [line for line in messages if line in held_out]
    assert len(held_out_messages) > 10
    assert not any(line in trained for line in held_out_messages)


def test_lines_from_one_template_are_no_repeats(workspace):
    lines = [f"the cat came home late with {word}" for word in WORDS[:100]] + phrases(1000)
    assert workspace.read(piped("\n".join(shuffled(lines)))).summary.repeated_tokens == 0


@pytest.mark.parametrize(
    "second", [edited(BOOK, 0.18), re.sub(r"[,'\"]", "", BOOK).lower()], ids=["edited", "plain"]
)
def test_another_edition_of_the_training_text_was_trained_on(workspace, second):
    assert workspace.train(piped(BOOK), order=2).evaluate(text=second).trained_on


def test_one_repeated_line_in_a_list_is_enough(workspace):
    [first, *_] = lines(workspace.read(piped("\n".join(WORDS))), "valid")
    corpus = workspace.read(piped("\n".join([*WORDS, first.replace(" ", "")])))
    assert lines(corpus, "train").count(first) == 2


def test_a_long_passage_counts_however_small_a_share_it_is(workspace):
    passage = TALES[1000:3000]
    summary = workspace.read(piped(TALES + "\n\n" + passage)).summary
    assert 0.02 < summary.repeated_tokens / summary.tokens < 0.03
    assert summary.split_fingerprint != summary.fingerprint


def test_a_text_without_repeats_keeps_its_plain_split(workspace):
    summary = workspace.read("starter").summary
    assert summary.repeated_tokens == 0
    assert summary.remarks == []
    assert summary.valid_tokens == 972
    assert summary.test_tokens == 1016
    assert summary.split_fingerprint == summary.fingerprint


def test_runs_that_repeat_by_chance_are_no_repeats(workspace):
    chords = " ".join(np.random.default_rng(0).choice(["C", "F", "G"], 20_000))
    summary = workspace.read(piped(chords), tokens="space").summary
    assert summary.repeated_tokens == 0
    assert summary.valid_tokens == 1000


def test_where_all_lines_share_phrases_training_keeps_most_of_the_text(workspace):
    rng = np.random.default_rng(0)
    phrases = [" ".join(rng.choice(WORDS, 9)) for _ in range(1500)]
    text = "\n".join(" ".join(rng.choice(phrases, 6)) for _ in range(3000))
    summary = workspace.read(piped(text), unit="line").summary
    assert summary.train_tokens > 0.75 * summary.tokens


def test_a_text_that_is_tiny_but_for_its_repeats_says_so(workspace):
    summary = workspace.read(piped(TINY * 400)).summary
    assert summary.train_tokens == summary.tokens
    assert "apart from its repeats, is too small" in str(summary.remarks[1])


def test_a_valid_file_is_taken_as_given(workspace):
    corpus = workspace.read(piped(BOOK * 2), valid=piped(STORY + BOOK[:3000]))
    assert len(corpus.train) == corpus.summary.tokens
    assert len(corpus.valid.ids) == workspace.read(piped(STORY + BOOK[:3000])).summary.tokens


def test_the_command_says_how_much_is_repeated(cli, write):
    paths = write(BOOK, "a.txt"), write(BOOK, "a copy.txt")
    assert "51% of the text is repeated" in cli("corpus", *paths).out
    row = cli("corpus", *paths, "--json").json
    parts = ("train_tokens", "valid_tokens", "test_tokens", "set_aside_tokens")
    assert sum(row[part] for part in parts) == row["tokens"]


@pytest.mark.parametrize("seen", [0.3, 0.45, 0.55, 0.8])
def test_every_command_agrees_on_whether_a_text_was_trained_on(cli, workspace, write, seen):
    """A shuffled list, of which a few probes would find nothing."""
    order = np.random.default_rng(0).permutation(WORDS).tolist()
    known, fresh = order[:500], order[500:]
    words = known[: int(300 * seen)] + fresh[: int(300 * (1 - seen))]
    text = write("\n".join(np.random.default_rng(1).permutation(words)))
    corpus = workspace.read(piped("\n".join(known)), valid=text)
    model = workspace.train(corpus, name="m", order=2)
    verdicts = {
        corpus.summary.valid_seen,
        model.evaluate(text).trained_on,
        cli("compare", "m", "--text", text, "--samples", 2, "--json").json["trained_on"],
        "was trained on" in cli("lab", "memory", "m", "--text", text, "--samples", 2, "--json").err,
        "was trained on" in cli("mix", "m", "--cache", "--valid", text).err,
    }
    assert verdicts == {seen > 0.5}


@pytest.mark.parametrize(
    ("name", "expected"), [("alice", 61.31), ("pride_and_prejudice", 104.34), ("moby_dick", 202.06)]
)
def test_novels_keep_their_perplexities(workspace, corpora, name, expected):
    model = workspace.train(corpora / f"books/{name}.txt")
    assert model.run.valid_perplexity == pytest.approx(expected, abs=0.01)


@given(st.lists(st.integers(0, 2), max_size=60), st.integers(1, 11), st.integers(0, 30))
def test_equal_runs_are_found_as_by_a_plain_search(ids, length, asked_from):
    runs = [ids[start : start + length] for start in range(len(ids) - length + 1)]
    found = first_equal(hash_runs(np.array(ids, np.int32), length), asked_from)
    assert found[asked_from:].tolist() == [runs.index(run) for run in runs[asked_from:]]


def test_one_character_over_and_over_reads(workspace):
    summary = workspace.read(piped("山 " * 5000)).summary
    assert summary.repeated_tokens > 0.9 * summary.tokens


def test_a_long_training_text_is_searched_in_stretches_with_the_same_result(workspace, monkeypatch):
    corpus = workspace.read(piped(BOOK))
    asked = [corpus.vocabulary.encode([BOOK[start : start + 1500]]) for start in range(0, len(BOOK), 1500)]
    at_once = [corpus.seen_share(text) for text in asked]
    monkeypatch.setattr("engine.corpus.split.repeats.STRETCH", 1)
    monkeypatch.setattr("engine.corpus.split.repeats.OVERLAP", 400)
    assert [corpus.seen_share(text) for text in asked] == pytest.approx(at_once, abs=0.03)
    assert np.median(at_once) > 0.8  # a tenth of the book is held out
