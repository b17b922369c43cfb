"""Subwords of words."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine import UserError
from engine.corpus.plain_text import normalise
from engine.corpus.tokenisers.subword import Subwords
from engine.lab.compare import compare
from engine.lab.conditions import Conditions
from engine.lab.settings import LabSettings
from tests.support.models import TINY_GPT
from tests.support.texts import TALES, given_text, piped

PIECES = Subwords.fit([TALES[:5000] + "山里的猫" * 9], 400)


@given(st.text(st.sampled_from("the cat \n山猫😀\\xe5</s>") | st.characters(codec="utf-8")))
def test_any_text_is_spelled_exactly(text):
    text = normalise(text)
    written, state = "", None
    for token in PIECES.find(text):
        assert token in PIECES.types
        piece, state = PIECES.write(state, token)
        written += piece
    assert written == text


def test_the_commonest_pair_is_merged_first():
    assert Subwords.fit(["hug hug hug pug pug bun"], 259).merges == [("u", "g"), ("h", "ug")]


def test_subwords_are_learned_from_the_training_set_alone(workspace):
    corpus = workspace.read("starter", valid=piped("A zyzzyva came. " * 500), pieces=600)
    assert len(corpus.vocabulary.tokens) == 600
    assert not any("zy" in token for token in corpus.vocabulary.tokens)
    assert corpus.valid.known.all()

    letters = workspace.read("starter", tokens="char")
    held_out = max(letters.vocabulary.written_sequences(letters.test.ids), key=len).split()
    changed = re.sub(
        r"\s+".join(map(re.escape, held_out[:6])), lambda words: words[0] + " zyzzyva" * 7, TALES
    )
    corpus = workspace.read(piped(changed), tokens="subword")
    assert corpus.vocabulary.decode(corpus.test.ids).count("zyzzyva") == 7
    assert not any("zy" in token for token in corpus.vocabulary.tokens)


@pytest.mark.parametrize("unit", ["sentence", "none"])
def test_the_text_is_held_out_as_it_is_from_a_character_model(workspace, unit):
    pieces, letters = (workspace.read("starter", tokens=tokens, unit=unit) for tokens in ("subword", "char"))
    for part in ("train", "test"):
        assert pieces.vocabulary.decode(pieces.parts[part]) == letters.vocabulary.decode(letters.parts[part])
    assert pieces.summary.tokens < letters.summary.tokens / 2


@pytest.mark.parametrize("kind", ["ngram", "rnn", "gru", "lstm"])
def test_every_kind_of_model_takes_them(workspace, kind):
    budget = {} if kind == "ngram" else {"steps": 5, "width": 16}
    workspace.train("starter", name="pieces", model=kind, pieces=400, **budget)
    workspace.mix("pieces", name="cached", cache=True)
    workspace.export_model("cached", "cached.zip")
    workspace.import_model("cached.zip", "copy")
    model = workspace.load("copy")
    result = model.evaluate(text="The 猫 sat ☂.")
    assert result.unknown == 0
    assert 0 < result.bits_per_character < 30
    assert sum(candidate.p for candidate in model.next("The", top=0)) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("text", [None, "The owl came home late. She was not glad.\n\nNobody spoke."])
def test_they_are_ranked_beside_characters_and_a_transformer(workspace, text):
    pytest.importorskip("transformers")
    workspace.import_model(f"hf:{TINY_GPT}", "gpt")
    readings = [{"pieces": 300}, {"pieces": 700}, {"tokens": "char"}]
    models = [
        *(workspace.train("starter", order=3, **reading) for reading in readings),
        workspace.load("gpt"),
    ]
    rows = compare(models, Conditions(LabSettings(samples=2), given_text(text) if text else None)).rows
    assert sorted(row.rank for row in rows) == [1, 2, 3, 4]
    assert {row.to_json()["ranked_by"] for row in rows} == {"bits_per_character"}


def test_part_of_a_character_never_shows_in_finished_text(workspace):
    model = workspace.train(
        piped("山里有猫。\n河里有鱼。\n"), pieces=257, order=1, smoothing="add", unit="line"
    )
    samples = model.generate(samples=30, seed=0)
    assert any("\\x" in token for sample in samples for token in sample.tokens)
    text = "".join(sample.text for sample in samples)
    assert "\ufffd" not in text
    assert "\x1b" not in text


def test_a_prompts_last_space_is_left_to_the_next_token(workspace):
    codec = workspace.read("starter", tokens="subword").vocabulary
    assert codec.encode_prompt("The cat ").ids.tolist() == codec.encode_prompt("The cat").ids.tolist()


def test_other_tokens_have_no_pieces(workspace):
    with pytest.raises(UserError, match="word tokens have no subword vocabulary"):
        workspace.read("starter", tokens="word", pieces=500)
