"""Word tokens, the spacing that they hold, and prompts."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.base.visible import label
from engine.book.tokens import MARKERS
from engine.corpus import plain_text
from engine.corpus.plain_text import normalise
from engine.corpus.tokenisers.base import Tokeniser
from engine.corpus.tokenisers.word import Words
from engine.playground.session import Session
from tests.support.plain_spacing import with_spacing_plainly
from tests.support.texts import in_words, piped

LINES = [
    "it was **so** cold :) see `ls -l`, or ~/.notes/a_b.md",
    r"Let $x_i^{2} = \frac{a}{b}$~\cite{k}. % so",
    "-Ya voy -dijo ella-, ¿vienes tú? —No—.",
    "Il dit\xa0: «\u202fnon\u202f» ; puis il part !",
    "我用 Python 写了3个 app，很好。第一回\u3000开始",
    "| a   |\tb |  two  spaces",
    "it cost .5 of his .txt, ok😂😂ok <:wave:12> (\"hi\"), 'no'",
    "»Wer?« fragte er. „Ich“, sagte sie.",
]
awkward = st.lists(
    st.sampled_from([*"ab 1  .,:;\"'*-—($#@/\\_\t\xa0\n山。ก😀\u0600\u0301\x1c", "http://a"])
    | st.characters(codec="utf-8"),
    max_size=40,
).map("".join)


def tokens(text):
    return Words().split([text]).tokens()


def labels(text):
    return " ".join(map(label, tokens(text)))


def test_any_spacing_is_written_back(sequences_of):
    assert sequences_of("\n".join(LINES), tokens="word", unit="line") == LINES
    stanza = "\n  ".join(LINES)
    assert sequences_of(json.dumps([stanza]), "a.json", tokens="word") == [stanza]


@settings(max_examples=1000)
@given(awkward)
def test_joining_undoes_splitting(text):
    text = normalise(text).strip()
    written, state = "", None
    for token in tokens(text):
        piece, state = Words().write(state, token)
        written += piece
    assert written == text


def test_spacing_survives_slicing(sequences_of, monkeypatch):
    text = " ".join(LINES * 20)
    monkeypatch.setattr(plain_text, "SLICE", 50)
    assert sequences_of(text, tokens="word", unit="line") == [text]


def test_a_trained_model_writes_the_spacing_of_its_text(workspace):
    model = workspace.train(piped("\n".join(LINES)), tokens="word", unit="line", order=12, smoothing="mle")
    assert {sample.text for sample in workspace.load(model.name).generate(samples=100, seed=0)} == set(LINES)


def test_only_what_departs_from_the_usual_is_spelled_out():
    assert labels("“Well (I think),” he said—no.") == "“ Well ( I think ) , ” he said — no ."
    assert labels("a **b** c") == "a ␣**‿ b ‿**␣ c"
    assert labels('"no" or "no", "no"') == '" no ‿"␣ or " no ‿"␣ , " no ‿"␣'
    assert labels("用 Python写") == "用 ␣ Python 写"


@pytest.mark.parametrize(
    "whole",
    [
        *["हिन्दी", "e.g.", "3.14", "snake_case", "’tis", "Mr.", "kit@example.org", r"\section"],
        *["👩‍🔬", "👍🏽", "🇳🇴", "1️⃣", "❤️", "😂😂", ":)", ":smile:", "<:wave:12>"],
        *["#ferry_day", "#café", "#猫の日", "@kit_9", "@_kit_", "@kit@example.social"],
        *["https://example.org/a_(b)?c=1&d=%20#e", "www.example.org/menu", "example.com/a-b"],
    ],
)
def test_what_stays_whole(whole):
    assert tokens(f"see {whole} now") == ["see", whole, "now"]


def test_an_address_or_a_handle_ends_before_the_punctuation_after_it():
    assert tokens("(https://a.org/b), @kit: 见https://a.org。") == [
        "(", "https://a.org/b", ")", ",", "@kit", ":", " ", "见", "https://a.org", "。",
    ]  # fmt: skip


def test_spacing_that_training_never_saw_makes_no_unknown_word(workspace):
    model = workspace.train(piped("we came, we saw.\nwe left.\n"), unit="line", tokens="word")
    odd = model.evaluate(text="we  came , we\xa0saw .")
    assert odd.unknown == 0
    assert odd.perplexity == model.evaluate(text="we came, we saw.").perplexity


def test_an_arpa_file_keeps_the_spacing(workspace):
    lines = [*LINES, "a ␣ of its own"]
    model = workspace.train(piped("\n".join(lines)), name="ours", tokens="word", unit="line")
    workspace.export_model("ours", "ours.arpa")
    workspace.import_model("ours.arpa", "back")
    assert workspace.load("back").codec.tokens == model.codec.tokens


PROMPTS = ["the  CAT , said:“well”", "lol :) **so** good", "It rained.  Then\nit stopped", "  猫 sat"]


@pytest.mark.parametrize(
    "reading", [{}, {"lowercase": True}, {"tokens": "char"}, {"tokens": "space"}, {"pieces": 300}]
)
def test_a_prompt_is_shown_as_it_was_typed(workspace, reading):
    model = workspace.train("starter", order=2, **reading)
    session = Session(workspace)
    session.use(model.name)
    for prompt in PROMPTS:
        [sample] = model.generate(prompt, max_tokens=1, seed=0)
        assert sample.lead.rstrip() == prompt
        session.set_prompt(prompt)
        session.save()
        assert session.text() == prompt
        assert Session(workspace).text() == prompt


def test_each_token_of_a_prompt_shows_its_own_part(zoo):
    prompt = zoo.load("kn").codec.encode_prompt("the  OWL ,said")
    assert prompt.as_typed == ("the", "  OWL", " ,", "said")
    assert prompt.known.all()
    assert in_words(prompt.prompt_notes()) == "Read “OWL” as “owl”."


def test_punctuation_that_ends_a_prompt_may_have_any_gap_after_it(workspace):
    codec = workspace.read(piped("a **b** c\na **d** c\na ** c\n"), tokens="word").vocabulary
    assert label(codec.tokens[codec.encode_prompt("a **").ids[-1]]) == "␣**‿"
    assert label(codec.tokens[codec.encode_prompt("a ** ").ids[-1]]) == "**"


def test_words_put_in_at_the_cursor_are_spaced_as_the_model_would(workspace):
    session = Session(workspace)
    for words in ("wall", ", and said", '"Good', "day"):
        session.type(words)
    assert session.text() == 'The cat sat on the wall, and said "Good day'


@pytest.mark.parametrize(
    "name", ["books/sherlock_holmes.txt", "other/de_verwandlung.latin1.txt", "shakespeare.txt"]
)
def test_every_sequence_of_a_real_text_has_its_own_spacing(workspace, corpora, name):
    source = " ".join((corpora / name).read_text("latin-1").split())
    position = 0
    for unit in workspace.units(corpora / name, raw=True, tokens="word", encoding="latin-1").texts:
        position = source.index(" ".join(unit.split()), position)
    assert position > 0.99 * len(source)


FRAGMENTS = [
    " ",
    " ",
    " ",
    " ",
    "a",
    "Mr.",
    "don’t",
    "-5",
    '"',
    "“",
    ",",
    ".",
    "(",
    "**",
    ":)",
    "#tag",
    "www.a.com/x",
]
FRAGMENTS += [
    "\0",
    "\n",
    "\t",
    "\xa0",
    "\x01",
    "春",
    "，",
    "👍",
    "\u0301",
    "\u0600",
    "e.g.",
    "'tis",
    "3.1",
    "--",
]


@settings(max_examples=400)
@given(st.lists(st.lists(st.sampled_from(FRAGMENTS), max_size=14).map("".join), max_size=3))
def test_the_quick_ways_to_find_and_spell_words_agree_with_the_plain_ones(slices):
    plainly = with_spacing_plainly(Tokeniser.split(Words(), slices), MARKERS)
    quickly = Words().split(slices)
    assert quickly.types == plainly.types
    assert quickly.ids.tolist() == plainly.ids.tolist()
