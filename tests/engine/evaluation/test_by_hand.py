"""Counts, a sentence's probability, and the formula worked out: all that a student checks by hand."""

import math
import shutil
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine import UserError
from engine.evaluation.counts import NgramCounts
from engine.models.ngram.counting import count
from engine.models.ngram.estimation import estimate
from engine.models.ngram.smoothing import SMOOTHERS
from tests.support.models import FORMAT_1
from tests.support.texts import piped, units

lines = st.lists(st.lists(st.sampled_from("abcd"), min_size=1, max_size=6), min_size=1, max_size=25)


def read(workspace, text):
    return workspace.read(piped("\n".join(map(" ".join, text))), tokens="space", encoding="utf-8")


def by_calculator(derivation):
    """The last result, with each line's arithmetic done again from the numbers as they are shown."""
    for step in derivation.steps:
        for each in step.sums:
            _, *arithmetic, shown = str(each).split(" = ")
            if arithmetic:
                result = eval(arithmetic[0].replace("×", "*").replace("−", "-"))
                assert result == pytest.approx(float(shown), rel=3e-4)
    return float(shown)


@given(lines, st.lists(st.sampled_from(["a", "b", "z"]), max_size=3), st.booleans(), st.integers(1, 4))
def test_counts_agree_with_a_plain_count(workspace, text, prompt, at_start, order):
    corpus = read(workspace, text)
    prompt = ["<s>", *prompt] if at_start else prompt
    beginning = tuple(prompt[max(len(prompt) - order + 1, 0) :])
    padded = [["<s>", *each, "</s>"] for each in units(corpus)]
    ngrams = [tuple(each[at : at + order]) for each in padded for at in range(len(each) - order + 1)]
    expected = Counter(
        ngram for ngram in ngrams if ngram[: len(beginning)] == beginning and ngram != ("<s>",)
    )
    counts = NgramCounts(corpus)
    listed = counts.listed(order, counts.read(" ".join(prompt)), top=0)
    assert {each.tokens: each.count for each in listed.counts} == expected
    assert [each.count for each in listed.counts] == sorted(expected.values(), reverse=True)
    assert (listed.distinct, listed.total) == (len(expected), expected.total())


def test_the_counts_command(cli, workspace, tiny, adopt):
    workspace.train(tiny, name="m", order=3)
    assert cli("counts", "m", "--order", 2, "--top", 1, "--prompt", "<s>", "--json").rows == [
        {"tokens": ["<s>", "red"], "count": 2}
    ]
    assert workspace.load("m").counts("runs </s> red") == workspace.load("m").counts("<s> red") != []
    after_owl = cli("counts", "m", "--prompt", "owl", "--json").rows
    assert sorted(row["tokens"] for row in after_owl) == [["owl", "runs"], ["owl", "sleeps"]]
    assert "<s> red fox" in cli("counts", "m", "--top", 0).out
    assert "“newt”" in cli("counts", "m", "--prompt", "newt").err
    assert "order cannot be 33" in cli("counts", "m", "--order", 33).err
    adopt("lstm", "kn")
    assert workspace.load("lstm").counts(order=2) == workspace.load("kn").counts(order=2)


def test_the_score_command(cli, workspace, tiny):
    workspace.train(tiny, name="m", order=2, smoothing="add")
    scored = cli("score", "m", "red newt runs", "--json").json
    expected = {"red": 3 / 11, "<unk>": 1 / 10, "runs": 1 / 8, "</s>": 3 / 10}
    assert {step["token"]: step["p"] for step in scored["steps"]} == pytest.approx(expected)
    assert scored["log_prob"] == pytest.approx(math.log(math.prod(expected.values())))
    assert scored["unknown"] == ["newt"]
    shown = cli("score", "m", "red newt runs").out
    assert "<unk> (newt)" in shown
    assert "P = 0.0010227" in shown
    assert "no tokens" in cli("score", "m", " ").err


def test_an_impossible_sentence_and_one_too_long_for_a_float(cli, workspace, tiny, zoo):
    workspace.train(tiny, name="m", order=2, smoothing="mle")
    assert cli("score", "m", "blue fox", "--json").json["log_prob"] is None
    assert "P = 0, ln P = −∞" in cli("score", "m", "blue fox").out
    long = zoo.load("lstm").score("wall fox " * 100)
    assert long.log_prob < -800
    assert f"e-{math.ceil(-long.log_prob / math.log(10))}," in repr(long)


@pytest.mark.parametrize("smoothing", SMOOTHERS)
@given(lines, st.lists(st.sampled_from("abcz"), max_size=4), st.integers(1, 4))
def test_the_arithmetic_shown_comes_to_the_models_probability(workspace, smoothing, text, context, order):
    corpus = read(workspace, text)
    counter = count(corpus.train, len(corpus.vocabulary.tokens))
    model, _ = estimate([next(counter) for _ in range(order)], corpus.vocabulary, smoothing, 0.3)
    ids = corpus.vocabulary.encode_prompt(" ".join(context)).ids.tolist()
    for token, log_prob in enumerate(model.log_probs([model.read(ids)])[0]):
        _, derivation = model.explain(ids, token)
        assert by_calculator(derivation) == pytest.approx(math.exp(log_prob), rel=1e-4)


@pytest.mark.parametrize(
    ("smoothing", "formula", "sums"),
    [
        ("mle", ["P(w | h) = c(h w) / c(h)"], ["P = 0 / 2 = 0"]),
        ("add", ["P(w | h) = (c(h w) + α) / (c(h) + α × V)"], ["P = (0 + 1) / (2 + 1 × 8) = 0.1"]),
        (
            "witten-bell",
            ["P(w | h) = (c(h w) + T(h) × P′) / (c(h) + T(h))"],
            ["P = (0 + 2 × 0.15132) / (2 + 2) = 0.075658"],
        ),
        (
            "backoff",
            [
                "c(h w) > 0:  P(w | h) = (c(h w) − D) / c(h)",
                "c(h w) = 0:  P(w | h) = γ × P′",
                "γ = D × T(h) / c(h) / U",
            ],
            ["γ = 0.66667 × 2 / 2 / 0.80556 = 0.82759", "P = 0.82759 × 0.13889 = 0.11494"],
        ),
        (
            "kneser-ney",
            ["P(w | h) = (a(h w) − D) / a(h) + γ × P′", "γ = (D₁ × N₁ + D₂ × N₂ + D₃ × N₃) / a(h)"],
            ["γ = (0.5 × 2 + 1 × 0 + 1.5 × 0) / 2 = 0.5", "P = (0 − 0) / 2 + 0.5 × 0.1625 = 0.08125"],
        ),
    ],
)
def test_the_formula_and_its_arithmetic_are_the_books(workspace, tiny, smoothing, formula, sums):
    _, derivation = workspace.train(tiny, order=2, smoothing=smoothing).why("red", "runs")
    assert list(derivation.formula[: len(formula)]) == formula
    assert list(map(str, derivation.steps[-1].sums)) == sums


def test_kneser_ney_shows_its_continuation_counts_with_estimated_discounts(zoo):
    model = zoo.load("kn")
    _, derivation = model.why("The cat sat on the", "wall")
    before_wall = {each.tokens[0] for each in model.counts(order=2, top=0) if each.tokens[1] == "wall"}
    unigram, _, trigram = derivation.steps
    assert f"continuation counts: a(h w) = {len(before_wall)}," in unigram.facts
    assert trigram.heading == "P(wall | on the)"
    assert trigram.facts.startswith("plain counts")
    assert by_calculator(derivation) == pytest.approx(model.next("The cat sat on the")[0].p, rel=1e-4)


@pytest.mark.parametrize(("name", "title"), [("kn", "Kneser-Ney"), ("katz", "Katz"), ("arpa", "The table")])
def test_models_of_format_1_are_worked_out_too(workspace, home, name, title):
    shutil.copytree(FORMAT_1 / "models" / name, home / "models" / name)
    model = workspace.load(name)
    for candidate in model.next("red", top=0):
        _, derivation = model.why("red", candidate.token)
        assert derivation.title.startswith(title)
        assert by_calculator(derivation) == pytest.approx(candidate.p, rel=1e-4)
    if name == "arpa":
        with pytest.raises(UserError, match="nothing to count"):
            model.counts()
