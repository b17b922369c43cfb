import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine import UserError
from engine.decoding.beam import batched_search, beam_search, beam_steps
from engine.decoding.generation import Prompt
from engine.decoding.rules import DeadEndError, Rules
from engine.decoding.sampler import LogitsProcessors
from engine.decoding.settings import PURE_SAMPLING, Sampler
from engine.playground.beam_trace import trace_beam
from engine.playground.session import Session
from tests.support.models import Scripted
from tests.support.spying import spy
from tests.support.texts import piped


def random_model(seed):
    return Scripted(
        lambda context: np.random.default_rng([seed, len(context), *context]).dirichlet(np.ones(4))
    )


@given(st.integers(0, 10**6), st.integers(1, 4), st.sampled_from([0, 0.6, 1, 2]), st.integers(0, 1))
def test_a_wide_beam_equals_exhaustive_search(seed, length, penalty, least):
    model = random_model(seed)
    texts = [(*body, 0) for n in range(least, length) for body in itertools.product([2, 3], repeat=n)]
    texts += itertools.product([2, 3], repeat=length)
    texts.sort(key=lambda text: -model.score((3, *text))[1:].sum() / len(text) ** penalty)
    found = beam_search(model, [3], 100, length, wanted=3, length_penalty=penalty, min_tokens=least)
    assert [hypothesis.tokens for hypothesis in found] == texts[:3]


@given(st.integers(0, 10**6), st.sampled_from([1, 3, 12, 40]), st.integers(1, 6), st.sampled_from([0, 2]))
def test_a_batched_search_finds_what_each_prompts_own_does(seed, width, length, no_repeat):
    model = random_model(seed)
    sampler = Sampler(no_repeat=no_repeat)
    prompts = [[], [2], [3, 0], [2, 3, 2], [3]]  # after an end token, a beam starts out narrower

    def alone(prompt, length):
        try:
            return beam_search(model, prompt, width, length, stop_at_end=False, penalties=sampler)[0]
        except DeadEndError:
            return alone(prompt, length - 1)

    read = [Prompt.read(model, prompt) for prompt in prompts]
    assert batched_search(model, read, width, length, sampler) == [alone(each, length) for each in prompts]


@pytest.mark.parametrize("name", ["lstm", "transformer", "mix"])
def test_a_networks_texts_do_not_disturb_each_other_in_a_batch(zoo, name):
    saved = zoo.load(name)
    model, texts = saved.language_model, ["The cat", "Once upon a time there was", "A"]
    prompts = [Prompt.read(model, saved.codec.encode_prompt(text).ids.tolist()) for text in texts]
    alone = [saved.generate(text, beam=4, max_tokens=8, no_stop=True)[0].ids for text in texts]
    assert [winner.tokens for winner in batched_search(model, prompts, 4, 8, PURE_SAMPLING)] == alone


def test_only_the_best_extensions_can_finish():
    model = Scripted(lambda _: [0.2, 0, 0.5, 0.3])
    processors = LogitsProcessors(Rules(model.codec))
    [first] = next(beam_steps(model, [Prompt.read(model, [2])], processors, 2, 5, runners_up=1))
    assert [hypothesis.tokens for hypothesis in first.live] == [(2,), (3,)]
    assert [hypothesis.tokens for hypothesis in first.pruned] == [(0,)]
    assert first.finished == []


@pytest.mark.parametrize("name", ["kn", "lstm", "mix"])
def test_width_one_is_greedy(zoo, name):
    model = zoo.load(name)
    assert model.generate("The cat", beam=1, max_tokens=20) == model.generate(
        "The cat", temperature=0, max_tokens=20
    )


@pytest.mark.parametrize("name", ["kn", "lstm"])
def test_the_prompt_is_in_neither_a_beams_length_nor_its_score(zoo, name):
    model = zoo.load(name)
    prompt = "The old woman went down to the river, and " * 20 + "the"
    context = model.codec.encode_prompt(prompt).ids.tolist()
    found = model.generate(prompt, beam=6, samples=5, length_penalty=1, max_tokens=12)
    for sample in found:
        afresh = model.language_model.score(np.array([*context, *sample.ids]))[len(context) :]
        assert sample.log_prob == pytest.approx(afresh.sum(), abs=1e-3)
    means = [sample.log_prob / len(sample.ids) for sample in found]
    assert means == sorted(means, reverse=True)


def test_a_trace_has_both_winners_and_the_greedy_text(zoo):
    model = zoo.load("kn")
    context = model.codec.encode_prompt("The cat").ids.tolist()
    trace = trace_beam(model.language_model, context, None, 4, PURE_SAMPLING)
    for line, options in (
        (trace.greedy, {"temperature": 0}),
        (trace.by_total, {"beam": 4}),
        (trace.per_token, {"beam": 4, "length_penalty": 1}),
    ):
        assert line.tokens == model.generate("The cat", max_tokens=24, **options)[0].ids


def test_an_add_one_bigram_never_gives_a_marker(workspace, tiny):
    [sample] = workspace.train(tiny, order=2, smoothing="add").generate(no_stop=True, max_tokens=3000, seed=0)
    assert set(sample.tokens) == {"red", "fox", "runs", "blue", "owl", "sleeps", "</s>"}


@pytest.mark.parametrize(("prompt", "unknown"), [("blue fox", []), ("猫 Ω", ["猫", "Ω"]), ("", [])])
def test_any_prompt_generates(workspace, tiny, prompt, unknown):
    model = workspace.train(tiny)
    [sample] = model.generate(prompt, min_tokens=2, seed=0)
    assert len(sample.tokens) > 2
    assert sample.lead.replace(" ", "") == prompt.replace(" ", "")
    assert list(model.codec.encode_prompt(prompt).spellings.values()) == unknown


def test_generation_stops_at_the_end_token_within_its_bounds(zoo):
    model = zoo.load("kn")
    for sample in model.generate(samples=40, min_tokens=4, max_tokens=9, seed=1):
        assert "</s>" not in sample.tokens[:-1]
        assert len(sample.tokens) == 9 or (sample.tokens[-1] == "</s>" and len(sample.tokens) > 4)
    assert model.generate(samples=40, seed=1)[:3] == model.generate(samples=3, seed=1)


def test_novel_samples_are_new_and_distinct(zoo):
    model = zoo.load("list-kn")
    found = model.generate(samples=60, novel=True, seed=0)
    texts = {sample.text for sample in found}
    assert len(texts) == 60
    assert not texts & {"", *model.codec.decode(model.corpus.train).split()}
    assert sum(sample.discarded for sample in found) > 0


def test_novel_gives_up_when_nothing_is_new(workspace):
    assert workspace.train(piped("ab\ncd\n"), order=4, smoothing="mle").generate(samples=3, novel=True) == []


@pytest.mark.parametrize(
    "options",
    [{"beam": 2, "top_k": 5}, {"length_penalty": 1}, {"min_tokens": 9, "max_tokens": 3}, {"beam": 1001}],
)
def test_requests_that_make_no_sense_are_refused(zoo, options):
    with pytest.raises(UserError):
        zoo.load("kn").generate(**options)


@pytest.mark.parametrize("options", [{}, {"temperature": 0}, {"top_k": 2}, {"beam": 5}])
def test_no_sequence_is_empty_however_likely_the_model_finds_it(workspace, options):
    model = workspace.train(piped("a\nb\nc\n" * 5), order=1, tokens="space")
    assert all(sample.text for sample in model.generate(samples=5, seed=0, **options))
    [long] = model.generate(no_stop=True, max_tokens=60, seed=0, **options)
    assert ("</s>", "</s>") not in itertools.pairwise(long.tokens)
    end = model.next("", top=1)[0]
    assert end.token == "</s>"
    assert end.p_sampled == 0
    assert end.cut == "never generated"
    assert end.p > 0.4  # the model's own probability, which scoring uses, is as it was


def test_no_sequence_is_only_white_space(workspace):
    model = workspace.train(piped("a b c\nd e f\n"), order=1, tokens="char", unit="line")
    assert all(sample.text.strip() for sample in model.generate(samples=200, seed=0))


def test_novel_samples_are_not_in_the_held_out_text_either(workspace):
    words = ["".join(letters) for letters in itertools.product("abcdefg", repeat=3)]
    np.random.default_rng(0).shuffle(words)
    model = workspace.train(piped("\n".join(words[:300])), order=2)
    assert len(model.corpus.valid.ids)
    texts = {sample.text for sample in model.generate(samples=300, novel=True, seed=0)}
    assert texts & set(words[300:])
    assert not texts & set(words[:300])


def test_novel_samples_of_one_stream_are_nowhere_in_it(workspace):
    text = "abcabdabeacd\n"
    model = workspace.train(piped(text), tokens="char", unit="none", order=2)
    found = model.generate(samples=10, max_tokens=3, novel=True, seed=0)
    assert len(found) == 10
    assert not any(sample.text in text for sample in found)


@pytest.mark.parametrize("name", ["kn", "lstm"])
def test_the_playground_generates_what_generate_does(workspace, adopt, name):
    adopt(name)
    session = Session(workspace)
    session.use(name)
    [session.rng] = np.random.default_rng(3).spawn(1)
    for _ in range(40):
        session.step()
    options = session.sampler.changed() | {"no_stop": True, "max_tokens": 40, "seed": 3}
    [sample] = session.model.generate(session.tree.prompt, **options)
    assert tuple(session.explorer.context()[-40:]) == sample.ids


def test_a_prompt_is_read_once_however_many_samples_follow(zoo, monkeypatch):
    model = zoo.load("kn")
    readings = spy(monkeypatch, type(model.language_model), "read")
    assert len(model.generate("The cat", samples=100, max_tokens=2)) == 100
    assert len(readings) == 1


def test_greedy_is_named_as_the_cut_even_where_only_one_token_was_possible(workspace, tiny):
    model = workspace.train(tiny, order=2, smoothing="mle")
    only, impossible = model.next("fox", top=2, temperature=0)
    assert only.p == pytest.approx(1)
    assert impossible.cut == "greedy"
