"""A list of texts, or a file's lines, is scored just as each would be alone."""

import gzip
import io
import json
import math
import sys

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from engine import UserError, Workspace
from engine.corpus.corpus import Corpus
from engine.corpus.plain_text import normalise
from tests.support.plugins import COUNTING

PIECES = ["the", "The", " ", " ", " ", "cat", "fox", ".", ". ", "?", ",", '"', "“", "”", "’", "'", "«", "Mr."]
PIECES += ["<unk>", "<s>", "</s>", "&amp;", "a/DT ", "b_NN ", "(x)", "<br />", "12:30 ", "1:2 ", "# ", "\t"]
PIECES += ["春", "眠不觉晓", "。", "\u3000", "\n", "\n\n", "\f", "e\u0301", "Σ", "-", "|", "zq", "\u200b"]
texts = st.lists(st.lists(st.sampled_from(PIECES), max_size=9).map("".join), min_size=1, max_size=6)

TAGGED = "the/DT cat/NN sat/VB down/RP\na/DT fox/NN ran/VB off/RP\n" * 3
READINGS = {
    "words": ("starter", {}),
    "lower case lines": ("starter", {"unit": "line", "lowercase": True}),
    "paragraphs": ("starter", {"unit": "paragraph"}),
    "records": ("starter", {"unit": "record"}),
    "tokenised": ("starter", {"tokens": "space", "unit": "line"}),
    "characters": ("starter", {"tokens": "char", "unit": "line"}),
    "one stream": ("starter", {"tokens": "char", "unit": "none"}),
    "subwords": ("starter", {"tokens": "subword"}),
    "stripped": ("starter", {"strip": "cat", "unit": "line"}),
    "Chinese": ("starter-zh", {}),
    "segmented": ("春眠 不觉 晓 。\n处处 闻 啼鸟 。\n", {"tokens": "space", "unit": "line"}),
    "tagged": (TAGGED, {}),
}


@pytest.fixture(scope="module", params=READINGS)
def codec(request, tmp_path_factory):
    source, options = READINGS[request.param]
    folder = tmp_path_factory.mktemp("readings")
    if "\n" in source:
        (folder / "text.txt").write_text(source)
        source = folder / "text.txt"
    return Workspace(folder).read(source, **options).vocabulary


@settings(max_examples=100)
@given(texts)
@example(
    ["the/DT cat/NN sat/VB on/IN it/PR", "a &amp; b", "<s> the cat </s>", "“The fox,” he said. It’s so."]
)
@example(["", " ", "春眠不觉晓。", "the cat"])
def test_each_text_is_tokenised_as_it_is_alone(codec, texts):
    texts = list(map(normalise, texts))
    together, edges = codec.encode_each(texts)
    tokens = together.spelled(codec.tokens)
    assert len(edges) == len(texts) + 1
    for text, start, stop in zip(texts, edges, edges[1:], strict=False):
        assert tokens[start:stop] == codec.encode([text]).spelled(codec.tokens), repr(text)


LINES = ["The cat sat on the wall.", "", "A zebroid ran. The fox ran.", "  ", "fox", "The fo\xadx.\n\nNo."]


def assert_as_alone(model):
    for text, listed in zip(LINES, model.score(LINES), strict=True):
        if listed.tokens:
            alone = model.score(text)
            assert (listed.tokens, listed.unknown) == (len(alone.steps), alone.unknown)
            assert listed.log_prob == pytest.approx(alone.log_prob, abs=1e-3)
            assert listed.perplexity == pytest.approx(alone.perplexity, rel=1e-3)
            assert [(step.token, step.spelling) for step in listed.steps] == [
                (step.token, step.spelling) for step in alone.steps
            ]
            assert [step.p for step in listed.steps] == pytest.approx([s.p for s in alone.steps], rel=1e-3)
        else:
            assert (text.strip(), listed.log_prob, listed.steps) == ("", -math.inf, ())


@pytest.mark.parametrize(
    "name", ["kn", "lstm", "gru", "feedforward", "transformer", "mix", "list-kn", "list-lstm", "list-mix"]
)
def test_each_text_is_scored_as_it_is_alone(zoo, name):
    assert_as_alone(zoo.load(name))


@pytest.mark.parametrize("options", [{"order": 4}, {"model": "lstm", "width": 16, "steps": 5}])
def test_so_is_it_by_a_model_that_has_no_end_token(workspace, options):
    assert_as_alone(workspace.train("starter", tokens="char", unit="none", **options))


def test_so_is_it_by_a_pretrained_model_and_a_plug_in(workspace, gpt, write):
    assert_as_alone(gpt)
    [kind] = workspace.plug_in(write(COUNTING, "mine.py"))
    assert_as_alone(workspace.train("starter", model=kind))


def test_a_list_longer_than_one_batch_keeps_its_order(zoo, monkeypatch):
    model = zoo.load("kn")
    whole = model.score(LINES * 3)
    monkeypatch.setattr("engine.evaluation.sentence._COUNTED_AT_ONCE", 4)
    assert model.score(iter(LINES * 3)) == whole
    assert whole[2].unknown == ("zebroid",)
    assert "zebroid" in repr(whole)


def test_a_list_may_be_empty_or_blank_but_must_be_of_text(zoo):
    model = zoo.load("lstm")
    assert model.score([]) == []
    blanks = [(each.tokens, each.log_prob, each.perplexity) for each in model.score(["", " "])]
    assert blanks == [(0, -math.inf, math.inf)] * 2
    for wrong in (["The cat.", None], [["The", "cat"]], 3, b"cat"):
        with pytest.raises(UserError, match="Only text can be scored"):
            model.score(wrong)


def test_unknown_punctuation_is_named_as_it_was_written(zoo):
    model = zoo.load("kn")
    assert model.score("The _cat_ sat.").unknown == model.score(["The _cat_ sat."])[0].unknown == ("_", "_")
    assert "“_”." in str(model.codec.encode_prompt("The _cat").prompt_notes()[-1])


def test_the_training_text_is_searched_only_for_whoever_asks(zoo, monkeypatch):
    searches, search = [], Corpus.seen_share
    monkeypatch.setattr(Corpus, "seen_share", lambda *given: searches.append(1) or search(*given))
    model = zoo.load("kn")
    result = model.evaluate(text=model.codec.decode(model.corpus.train[:60].tolist()))
    assert result.perplexity > 1
    assert not searches
    assert result.trained_on
    assert "was trained on this text" in result.notes[-1]
    assert len(searches) == 1


# The command.


@pytest.mark.parametrize(
    "saved",
    [
        str.encode,
        lambda text: text.removesuffix("\n").encode(),
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.encode("utf-16"),
        lambda text: gzip.compress(text.encode()),
    ],
)
def test_each_line_of_a_file_has_a_record_however_it_was_saved(cli, adopt, zoo, write, saved):
    adopt("kn")
    lines = ["", "The cat, the fox", "", "A page\fends\u2028here", "The café, the 猫", "The cat, the fox"]
    rows = cli("score", "kn", "--lines", write(saved("\n".join(lines) + "\n"), "a.csv"), "--json").rows
    blank = {"log_prob": None, "perplexity": None, "tokens": 0, "unknown": []}
    assert rows == [
        {"log_prob": s.log_prob, "perplexity": s.perplexity, "tokens": s.tokens, "unknown": list(s.unknown)}
        if s.tokens
        else blank
        for s in zoo.load("kn").score(lines)
    ]
    assert rows[4]["unknown"] == ["café", "猫"]


def test_standard_input_gives_columns_that_sort(cli, adopt, zoo, monkeypatch):
    adopt("kn")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"\xef\xbb\xbfThe zebroid sat.\n\n")))
    alone = zoo.load("kn").score("The zebroid sat.")
    first, blank = (line.split("\t") for line in cli("score", "kn", "--lines", "-").out.splitlines())
    assert first == [f"{alone.log_prob:.4f}", f"{alone.perplexity:.2f}", "5", "1", "The zebroid sat."]
    assert blank == [""] * 5


def test_an_impossible_line_is_null_in_json_which_is_all_ascii(cli, workspace, write):
    model = workspace.train("starter", smoothing="mle", name="mle")
    assert model.score(["猫 cat"])[0].log_prob == -math.inf
    out = cli("score", "mle", "--lines", write("猫 cat \x9b 😀"), "--json").out
    assert out.isascii()
    assert json.loads(out) == {
        "log_prob": None,
        "perplexity": None,
        "tokens": 5,
        "unknown": ["猫", "\x9b", "😀"],
    }


def test_mistakes_in_the_command_are_named(cli, adopt, write, tmp_path):
    adopt("kn")
    file = write("a\n", "two/a.txt")
    write("b\n", "two/b.txt")
    assert cli("score", "kn", "--lines", write("", "empty.txt")).rows == []
    assert "either a sentence or --lines" in cli("score", "kn").err
    assert "put --lines before it" in cli("score", "kn", file).err
    assert "--lines" not in cli("score", "kn", "cat " * 500).err
    assert "either a sentence or --lines" in cli("score", "kn", "cat", "--lines", file).err
    assert "two is not one file" in cli("score", "kn", "--lines", file.parent).err
    assert "no file or folder called" in cli("score", "kn", "--lines", tmp_path / "none").err
    assert "no file to read" in cli("score", "kn", "cat", "--encoding", "gbk").err
