"""A counting class is given its context in whatever form it wants, and then has the right perplexity."""

import pytest

from engine.plugins import counting
from engine.plugins.counting import CountingModel
from engine.plugins.plugin import plugins_in
from tests.support.plugins import PREVIOUS_WORD, changed
from tests.support.spying import spy
from tests.support.texts import TALES

# It counts under the key that train makes, and looks up whatever it is given.
NGRAM = """
from collections import Counter


class Counts:
    def train(self, sentences):
        self.grams, self.totals, self.types = Counter(), Counter(), {{"</s>", "<unk>"}}
        for sentence in sentences:
            self.types.update(sentence)
            marked = ["<s>"] * {markers} + sentence + ["</s>"]
            for end in range({markers}, len(marked)):
                key = tuple(marked[max(end - {length}, 0) : end])
                self.grams[key, marked[end]] += 1
                self.totals[key] += 1

    def prob(self, x, y):
        key = {key}
        return (self.grams[key, x] + 1) / (self.totals[key] + len(self.types))
"""
GROWING = changed(
    PREVIOUS_WORD,
    "import Counter",
    "import Counter, defaultdict",
    "Counter(), set()",
    "defaultdict(int), set()",
    "self.singles.update(marked)",
    "for each in marked: self.singles[each] += 1",
    "len(self.types)",
    "len(self.singles)",
)
CLASSES = {
    "the previous word": (PREVIOUS_WORD, 2),
    "a string's method": (changed(PREVIOUS_WORD, "pairs[b, a]", "pairs[b.rstrip('@'), a]"), 2),
    "a tuple of one": (NGRAM.format(markers=1, length=1, key="y"), 2),
    "a tuple of two": (NGRAM.format(markers=1, length=2, key="y"), 3),
    "a padded tuple of three": (NGRAM.format(markers=3, length=3, key="y"), 4),
    "padded only in train": (NGRAM.format(markers=2, length=2, key="y[-2:]"), 3),
    "the whole tuple": (NGRAM.format(markers=1, length=2, key="y[-2:]"), 3),
    "a list": (NGRAM.format(markers=1, length=2, key="tuple([] + y)"), 3),
    "a list that it empties": (NGRAM.format(markers=1, length=1, key="(y.pop(),)"), 2),
}


def both(workspace, write, source, corpus, order=2):
    [kind] = workspace.plug_in(write(source, "mine.py"))
    return workspace.train(corpus, model=kind), workspace.train(corpus, order=order, smoothing="add")


@pytest.mark.parametrize("wanted", CLASSES)
def test_each_form_gives_our_add_one_perplexity(workspace, write, wanted):
    source, order = CLASSES[wanted]
    theirs, ours = both(workspace, write, source, workspace.read("starter"), order)
    assert theirs.run.valid_perplexity == pytest.approx(ours.run.valid_perplexity, rel=1e-6)
    text = "The fox saw the crow."
    assert theirs.score(text).log_prob == pytest.approx(ours.score(text).log_prob, rel=1e-6)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (TALES.lower().replace(" fox ", " <unk> "), {"tokens": "space", "unit": "line"}),
        (TALES, {"tokens": "char"}),
        (TALES[:9000], {"tokens": "subword", "pieces": 300}),
        ("白日依山尽，黄河入海流。\n欲穷千里目，更上一层楼。\n", {}),
        ("abab\nbbaa\nabba\n", {"tokens": "char"}),
    ],
    ids=["a literal <unk>", "characters", "subwords", "two lines", "two letters"],
)
def test_the_previous_word_gives_our_bigram_on_any_text(workspace, write, text, options):
    theirs, ours = both(workspace, write, PREVIOUS_WORD, workspace.read(write(text), **options))
    assert theirs.run.valid_perplexity == pytest.approx(ours.run.valid_perplexity)
    unseen = text[:200] + " zorp the"
    assert theirs.evaluate(text=unseen).perplexity == pytest.approx(ours.evaluate(text=unseen).perplexity)
    for prompt in ("", text[:3], "zorp "):
        wanted = {each.token: each.p for each in ours.next(prompt, top=0)}
        assert {each.token: each.p for each in theirs.next(prompt, top=0)} == pytest.approx(wanted)


def test_the_forms_that_were_tried_leave_no_keys_in_a_defaultdict(workspace, write, tiny):
    theirs, ours = both(workspace, write, GROWING, workspace.read(tiny))
    fresh = CountingModel(*plugins_in("mine.py")[0], theirs.codec, theirs.corpus.train, ())
    assert fresh.score(ours.corpus.train) == pytest.approx(ours.language_model.score(ours.corpus.train))


def test_in_one_stream_it_differs_only_by_the_end_that_it_counts(workspace, write):
    theirs, ours = both(workspace, write, PREVIOUS_WORD, workspace.read("starter", unit="none"))
    assert theirs.run.valid_perplexity == pytest.approx(ours.run.valid_perplexity, rel=1e-4)


def test_a_class_that_understands_a_tuple_is_shown_nothing_else(workspace, write):
    source = NGRAM.format(markers=1, length=1, key="y[-1:] if isinstance(y, tuple) else exit()")
    theirs, ours = both(workspace, write, source, workspace.read("starter"))
    assert theirs.run.valid_perplexity == pytest.approx(ours.run.valid_perplexity, rel=1e-6)


def test_the_form_is_found_again_after_a_change(workspace, write):
    _, ours = both(workspace, write, PREVIOUS_WORD, workspace.read("starter"))
    write(changed(CLASSES["a tuple of one"][0], "Counts", "Laplace"), "mine.py")
    assert workspace.load("starter-Laplace").score("The fox").log_prob == pytest.approx(
        ours.score("The fox").log_prob
    )


def test_a_class_is_asked_about_a_context_that_it_can_tell_apart_only_once(workspace, write, monkeypatch):
    workspace.plug_in(write(PREVIOUS_WORD, "laplace.py"))
    model = workspace.train("starter", model="Laplace")
    monkeypatch.setattr(counting, "_PROBABILITIES_REMEMBERED", 2 * len(model.codec.tokens))
    asked = spy(monkeypatch, counting.CountingModel, "_ask_about")
    first, same, other = (model.next(prompt) for prompt in ("It was the ", "On the ", "It was a "))
    assert first == same != other
    assert len(asked) == 2
    for prompt in ("He said ", "It was a ", "On the "):  # by then the oldest has been forgotten
        model.next(prompt)
    assert len(asked) == 4
