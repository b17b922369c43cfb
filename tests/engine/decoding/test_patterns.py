"""Constrained generation: samples that match a pattern, held against a list of every text."""

import itertools
import math
import re
import string
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine import UserError
from engine.base.progress import Cancelled
from engine.corpus.tokenisers.spacing import without_gaps
from engine.corpus.vocabulary import Vocabulary
from engine.decoding.patterns import sampler as pattern_sampler
from engine.decoding.patterns.automaton import START, Automaton
from engine.decoding.patterns.lookahead import Bigrams
from engine.decoding.patterns.particle_filter import resample
from engine.decoding.patterns.pattern import parse
from engine.decoding.samples import samples
from engine.decoding.settings import Request, Sampler
from tests.support.models import Scripted
from tests.support.texts import piped

LETTERS = {2: "a", 3: "b", 4: "c"}


def long_memory(context):
    """Each context has odds of its own, so no bigram could stand in for it."""
    probs = np.random.default_rng([len(context), *context]).dirichlet([1, 1, 1, 1])
    return [probs[0], 0, *probs[1:]] if context else [0, 0, *probs[1:] / probs[1:].sum()]


def as_regex(pattern):
    return pattern.replace(" ", "").replace("_", ".").replace("*", ".*")


def enumerated(distribution, pattern, max_tokens, temperature=1.0):
    """P(text | it fits), from every text."""

    def probability(ids):
        tempered = [np.array(distribution(ids[:at])) ** (1 / temperature) for at in range(len(ids))]
        return math.prod(probs[token] / probs.sum() for probs, token in zip(tempered, ids, strict=True))

    weights = {}
    for length in range(1, max_tokens + pattern.endswith("*")):
        for body in itertools.product(LETTERS, repeat=length):
            if re.fullmatch(as_regex(pattern), "".join(map(LETTERS.get, body))):
                ids = body if length == max_tokens else (*body, 0)
                weights[ids] = probability(ids)
    return {ids: weight / sum(weights.values()) for ids, weight in weights.items()}


def drawn(distribution, pattern, max_tokens, count, **sampler):
    model = Scripted(distribution)
    request = Request(samples=count, pattern=pattern, max_tokens=max_tokens, seed=0)
    found = samples(model, model.codec.encode_prompt(""), Sampler(**sampler), request)
    return Counter(sample.ids for sample in found)


def assert_follows(counts, expected):
    """Pearson's test, with the rare texts pooled, at about four standard deviations."""
    total = counts.total()
    assert set(counts) <= set(expected)
    common = [ids for ids, p in expected.items() if p * total >= 5]
    observed = np.array([*(counts[ids] for ids in common), total - sum(counts[ids] for ids in common)])
    wanted = total * np.array([*(expected[ids] for ids in common), 1 - sum(expected[ids] for ids in common)])
    chi_square = ((observed - wanted) ** 2 / wanted.clip(min=1)).sum()
    assert chi_square < len(common) + 4 * math.sqrt(2 * len(common)) + 2


@pytest.mark.parametrize(
    ("pattern", "temperature"),
    [("* c", 1), ("a * b", 1), ("_ _ _ c", 1), ("* a b *", 1), ("* a * a", 1), ("* b _ _", 0.5), ("b *", 2)],
)
def test_samples_follow_the_models_distribution_given_the_pattern(pattern, temperature):
    counts = drawn(long_memory, pattern, 6, 700, temperature=temperature)
    assert_follows(counts, enumerated(long_memory, pattern, 6, temperature))


def test_the_last_word_is_worked_towards_and_not_forced():
    """Nearly every text begins with a, but one that ends in c nearly always began with b."""

    def distribution(context):
        if not context:
            return [0, 0, 0.98, 0.02, 0]
        if len(context) < 4:
            return [0, 0, 0.4, 0.3, 0.3]
        if len(context) == 4:
            return [0, 0, 0.999, 0, 0.001] if context[0] == 2 else [0, 0, 0.1, 0, 0.9]
        return [1, 0, 0, 0, 0]

    counts = drawn(distribution, "_ _ _ _ c", 6, 300)
    began_with_b = sum(count for ids, count in counts.items() if ids[0] == 3) / 300
    assert began_with_b == pytest.approx(0.018 / (0.018 + 0.00098), abs=0.06)


def test_for_a_bigram_the_lookahead_is_exact_so_one_particle_will_do(workspace, monkeypatch):
    monkeypatch.setattr(pattern_sampler, "MAX_PARTICLES", 1)
    monkeypatch.setattr(pattern_sampler, "MIN_PARTICLES", 1)
    text = piped("a a a b\na a b c\na a a a\nb c c\nb b a c\na a\nc b\n")
    model = workspace.train(text, tokens="space", order=2, smoothing="mle")
    assert model.codec.tokens[2:] == ["a", "b", "c"]

    def distribution(context):
        return np.exp(model.language_model.log_probs([model.language_model.read(context)])[0])

    found = model.generate(pattern="_ _ _ c", samples=1500, seed=0)
    assert_follows(Counter(each.ids for each in found), enumerated(distribution, "_ _ _ c", 5))


@pytest.mark.parametrize("name", ["kn", "bigram"])
def test_the_stand_in_sums_over_the_next_token_as_a_bigram_does(zoo, name):
    model = zoo.load(name)
    bigrams = Bigrams.standing_in_for(model.language_model, model.corpus)
    ones = np.ones(len(model.codec.tokens))
    assert bigrams.expectation(ones) == pytest.approx(ones, rel=1e-4)
    if name == "bigram":
        values = np.random.default_rng(0).random(len(ones))
        probs = np.exp(model.language_model.log_probs([model.language_model.read([v]) for v in range(20)]))
        assert bigrams.expectation(values)[:20] == pytest.approx(probs @ values, rel=1e-4)


@given(st.text("ab_*", min_size=1, max_size=6), st.text("abc", min_size=1, max_size=8))
def test_the_automaton_takes_just_the_texts_that_a_regular_expression_does(pattern, text):
    codec = Scripted(long_memory).codec
    automaton, state = Automaton(parse(" ".join(pattern), codec), codec), START
    for token in [*codec.encode_prompt(" ".join(text)).ids, codec.end]:
        state = automaton.after(state, token)
    assert (automaton.goal in state) == bool(re.fullmatch(as_regex(pattern), text))


def test_resampling_keeps_each_weight_on_average_and_the_heavy_ones_always():
    weights, rng = np.array([50, 0, 9, 3, 2, 1, 1, 0.5]), np.random.default_rng(0)
    totals = np.zeros(len(weights))
    for _ in range(4000):
        kept, keep_probs = resample(weights, 4, 0, rng)
        assert len(kept) == 4
        assert kept[:2].tolist() == [0, 2]
        totals[kept] += weights[kept] / keep_probs
    assert totals / 4000 == pytest.approx(weights, rel=0.12)


@pytest.mark.parametrize(
    ("weights", "count"), [([0.9, 0.8, 0.8, 0.1, 0.1], 3), ([0.9, 0.9, 0.6, 0.4, 0.2], 4)]
)
def test_resampling_ends_where_a_weight_equals_the_threshold_but_for_rounding(weights, count):
    kept, keep_probs = resample(np.array(weights), count, 0, np.random.default_rng(0))
    assert len(kept) == count
    assert keep_probs[0] == pytest.approx(1)


@pytest.mark.parametrize("name", ["kn", "lstm", "feedforward", "transformer", "mix"])
def test_every_kind_fits_a_pattern_and_reports_its_own_probability(zoo, name):
    model = zoo.load(name)
    for sample in model.generate(
        "The", pattern="_ * fox * home.", samples=2, max_tokens=12, seed=0, top_p=0.5
    ):
        assert re.fullmatch(r"(?s).+fox.*home\.", sample.text)
        assert sample.tokens[-1] == "</s>"
        ids = np.array([*model.codec.encode_prompt("The").ids, *sample.ids])
        assert sample.log_prob == pytest.approx(model.language_model.score(ids)[1:].sum(), abs=1e-3)


@pytest.mark.parametrize(
    ("reading", "pattern", "regex"),
    [
        ({"tokens": "char"}, "* fox *.", r"(?s).* fox .*\."),
        ({"tokens": "subword"}, "* hill * home.", r"(?s).* hill\b.* home\."),
        ({"tokens": "char", "unit": "none"}, "a_*t", r"(?s)a.[^t]*t"),
        ({"tokens": "char", "unit": "none"}, "a__", r"a\w\w"),
        ({"tokens": "char"}, r"___ ___ ___\p", r"\w{3} \w{3} \w{3}[^\w\s]"),
        ({"tokens": "subword"}, r"The _ _ _\p", r"The( \w+){3} ?[^\w\s]+"),
        ({}, r"_ _ _ _ \p", r"[\w'.-]+( [\w'.-]+){3} ?[^\w\s]+"),
        ({"tokens": "char", "unit": "none"}, "a*", r"(?s)a.{59}"),
        ({}, '"*," said *', r'(?s)".*," said.*'),
        ({}, "the FOX * ran. She *", r"(?s)the fox\b.*ran\. She.*"),
    ],
)
def test_each_kind_of_token_and_sequence(workspace, reading, pattern, regex):
    model = workspace.train("starter", order=3, **reading)
    found = model.generate(pattern=pattern, samples=4, max_tokens=60, seed=0)
    assert [bool(re.fullmatch(regex, each.text)) for each in found] == [True] * 4, found


def test_an_acrostic_in_chinese_and_one_over_several_lines(workspace, zoo):
    model = workspace.train(piped("春眠不覺曉，處處聞啼鳥。\n夜來風雨聲，花落知多少。\n"), order=2)
    [poem] = model.generate(pattern="花____，风____。", seed=0)
    assert re.fullmatch("花.{4}，風.{4}。", poem.text)
    [lines] = zoo.load("list-kn").generate(pattern=r"c*\na*\nt*", seed=0)
    assert [line[0] for line in lines.text.splitlines()] == list("cat")


def verse(count):
    """Lines of five characters and of three, in two-character words, so that punctuation comes anywhere."""
    rng = np.random.default_rng(0)
    words = ["明月", "江水", "青山", "白雲", "春風", "秋雨"]

    def line():
        return "".join(rng.choice(words, rng.integers(1, 3))) + rng.choice(list("花鳥春秋"))

    return piped("".join(f"{line()}，{line()}。\n" for _ in range(count)))


@pytest.mark.parametrize("tokens", ["char", "word", "subword"])
@pytest.mark.parametrize("sampler", [{}, {"temperature": 0}, {"temperature": 3}, {"top_k": 2}])
def test_a_blank_is_one_chinese_character_under_any_tokens_and_sampler(workspace, tokens, sampler):
    model = workspace.train(verse(200), tokens=tokens, order=2)
    found = model.generate(pattern=r"____花，_______\p", samples=12, seed=0, **sampler)
    assert [bool(re.fullmatch(r"\w{4}花，\w{7}\W", each.text)) for each in found] == [True] * 12, found
    if tokens == "subword" and not sampler:
        assert any(len(token) == 2 for each in found for token in each.tokens)


def taken_by(wildcard, codec):
    automaton = Automaton(parse(wildcard, codec), codec)
    return {codec.tokens[token] for token in np.flatnonzero(automaton.transitions(START)[1])}


def test_among_words_the_wildcards_look_past_a_tokens_spacing(workspace):
    text = piped("Mr. Fox don't **run** , or pay $5!\n春 眠 🦊\n\n" * 3)
    codec = workspace.read(text, tokens="word", unit="none").vocabulary
    assert {"\n", " "} <= set(codec.tokens)
    assert taken_by("_", codec) == {"Mr.", "Fox", "don't", "run", "or", "pay", "5", "春", "眠", "🦊"}
    assert {without_gaps(token) for token in taken_by(r"\p", codec)} == {"**", ",", "$", "!"}
    assert any(token != without_gaps(token) for token in taken_by(r"\p", codec))


def test_among_bytes_no_wildcard_takes_a_part_of_a_character(gpt):
    assert {token for token in taken_by("_", gpt.codec) if token.isprintable()} == set(
        string.ascii_letters + string.digits
    )
    assert taken_by(r"\p", gpt.codec) == set(string.punctuation)


@pytest.mark.parametrize("pattern", ["_ _ _", r"_ \p _", r"* \p _", r"_ * \p"])
def test_samples_follow_the_models_distribution_given_where_the_punctuation_is(pattern):
    model = Scripted(long_memory)
    model.codec = Vocabulary(["</s>", "<unk>", "a", "b", ","], model.codec.scheme)
    request = Request(samples=700, pattern=pattern, max_tokens=5, seed=0)
    counts = Counter(each.ids for each in samples(model, model.codec.encode_prompt(""), Sampler(), request))
    with_c_for_the_comma = pattern.replace(r"\p", "c").replace("_", "[ab]")
    assert_follows(counts, enumerated(long_memory, with_c_for_the_comma, 5))


def test_among_subwords_a_word_after_the_prompt_gets_its_space(workspace):
    [sample] = workspace.train("starter", tokens="subword").generate(
        "He looked", pattern="at _ door.", seed=0
    )
    assert (sample.lead + sample.text).startswith("He looked at")


def test_a_backslash_escapes(workspace):
    model = workspace.train(piped("a_b\na*b\na\\b\n"), tokens="char", order=2)
    assert [model.generate(pattern=rf"a\{sign}b")[0].text for sign in "_*\\"] == ["a_b", "a*b", "a\\b"]
    assert {each.text for each in model.generate(pattern=r"a\pb", samples=30, seed=0)} == {
        "a_b",
        "a*b",
        "a\\b",
    }


def test_a_pretrained_model_needs_no_end_token(gpt):
    [sample] = gpt.generate(pattern="ab*z", max_tokens=8, seed=0)
    assert re.fullmatch(r"(?s)ab.*z", sample.text)
    assert sample.tokens[-1] == "z"


def test_a_seed_gives_the_same_samples_and_more_leave_the_first_alone(zoo):
    few, more = (zoo.load("list-kn").generate(pattern="s*e", samples=count, seed=3) for count in (3, 30))
    assert few == more[:3]
    assert len({each.text for each in more}) > 15


def test_novel_and_a_ban_go_with_a_pattern(zoo):
    model = zoo.load("list-kn")
    found = model.generate(pattern="s*", samples=20, novel=True, mark=True, ban="t", seed=0)
    assert [(each.copied, "t" in each.text) for each in found] == [(False, False)] * 20


@pytest.mark.parametrize(
    ("pattern", "options", "named"),
    [
        ("* newt *", {}, "does not know “newt”"),
        ("red * sleeps fox", {}, "“sleeps fox”"),
        ("blue * fox *", {}, "“fox”"),
        ("red _", {}, "the end of the pattern"),
        (r"red \p *", {}, r"“\\p”"),
        ("red _ runs", {"max_tokens": 2}, "no room for “runs”"),
        ("* owl *", {"ban": "OWL"}, "ban forbids “owl”"),
        ("* owl runs", {"ban": "owl"}, "forbids “owl” in “owl runs”"),
        ("owl *", {"prompt": "red", "ban": "red owl"}, "ban forbids “owl”"),
        ("red _ runs", {"min_tokens": 4}, "min-tokens at 4"),
        ("red * red *", {"no_repeat": 1}, "“red”"),
        ("red\\", {}, "backslash"),
        (" ", {}, "no tokens"),
        ("_" * 1001, {}, "limit is 1,000"),
        ("*", {"beam": 2}, "not both"),
        ("*", {"no_stop": True}, "no-stop"),
    ],
)
def test_a_pattern_that_cannot_be_met_is_refused_by_its_part(workspace, tiny, pattern, options, named):
    model = workspace.train(tiny, order=2, smoothing="mle")
    with pytest.raises(UserError, match=named):
        model.generate(pattern=pattern, **options)


def test_a_search_can_be_cancelled(zoo):
    def cancel(share, stage):
        if share > 0:
            raise Cancelled

    with pytest.raises(Cancelled):
        next(zoo.load("kn").stream(pattern="* fox", progress=cancel))
