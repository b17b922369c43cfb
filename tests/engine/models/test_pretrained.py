import json
import math
import os
import re
import sys

import numpy as np
import pytest
import torch

from engine import UserError, Workspace
from engine.lab.compare import compare
from engine.lab.conditions import Conditions
from engine.lab.settings import LabSettings
from engine.playground.session import Session
from tests.support.reports import report

DISTILGPT2 = "distilbert/distilgpt2"


def test_stepping_agrees_with_scoring_past_the_window(gpt):
    model, ids = gpt.language_model, gpt.codec.encode(["A text that is far longer than sixteen bytes."]).ids
    states = [model.start()]
    scores = []
    for token in ids.tolist():
        scores.append(model.log_probs(states[-1:])[0, token])
        states += model.advance(states[-1:], [token])
    assert model.score(ids) == pytest.approx(scores, abs=1e-4)
    assert states[-1] == model.read(ids.tolist())
    for back in (44, 43, 9, 7):  # taking back reuses what it can
        assert model.log_probs([states[back]])[0, ids[back]] == pytest.approx(scores[back], abs=1e-4)


def test_a_list_scores_as_each_of_its_texts_does(gpt, monkeypatch):
    monkeypatch.setattr("engine.models.pretrained.model._BATCH_TOKENS", 20)
    texts = ["Yes.", "Longer than sixteen bytes.", "No!!", "A", *("abcd", "x" * 15, "y" * 16) * 4, "z" * 17]
    for text, together in zip(texts, gpt.score(texts), strict=True):
        assert together.log_prob == pytest.approx(gpt.score(text).log_prob, abs=1e-3)


def test_beam_scores_agree_with_scoring_afresh(gpt):
    prompt = gpt.codec.encode_prompt("Hi").ids.tolist()
    for sample in gpt.generate("Hi", beam=3, samples=3, max_tokens=20):
        afresh = gpt.language_model.score(np.array([*prompt, *sample.ids]))[2:].sum()
        assert sample.log_prob == pytest.approx(afresh, abs=1e-3)


def test_a_character_is_written_when_its_last_byte_comes(gpt):
    assert gpt.codec.pieces(gpt.codec.encode_prompt("a猫é").ids.tolist()) == ["a", "", "", "猫", "", "é"]
    assert len(gpt.codec.encode_prompt("<|endoftext|>").ids) == 13  # users' text stays text


def test_it_is_ranked_with_word_and_character_models(workspace, gpt, adopt):
    adopt("kn")
    letters = workspace.train("starter", tokens="char", name="letters", order=4)
    rows = compare([gpt, workspace.load("kn"), letters], Conditions(LabSettings(samples=2))).rows
    assert [(row.model, row.rank) for row in rows] == [("kn", 1), ("letters", 2), ("gpt", 3)]
    text = letters.codec.decode(letters.corpus.test.ids)
    assert rows[2].bits_per_character == pytest.approx(gpt.evaluate(text=text).bits_per_character)


def test_the_report_weighs_it_in_bits_per_character(workspace, gpt):
    letters = workspace.train("starter", tokens="char", name="letters", order=3)
    text = report([gpt, letters], Conditions(LabSettings(samples=2)))
    assert "use letters" in text
    assert re.search(r"It needs \d\.\d\d bits per character on", text)


def test_it_works_in_the_explorer_beside_another_model(workspace, gpt):
    session = Session(workspace)
    session.use("gpt")
    session.set_rival("starter-kn")
    session.type("猫")
    for _ in range(20):
        session.step()
    assert session.text().startswith("The cat sat on the 猫")
    assert all(side.per_token > 0 for side in session.view().pairing.sides)


def test_it_travels_in_a_zip_file(workspace, gpt, tmp_path):
    workspace.export_model("gpt", "gpt.zip")
    other = Workspace(tmp_path / "other")
    other.import_model("gpt.zip", "copy")
    assert other.load("copy").next("Hi") == gpt.next("Hi")


def test_a_models_own_code_is_never_run(workspace, write):
    pytest.importorskip("transformers")
    own = {
        "model_type": "own",
        "auto_map": {"AutoConfig": "code.Config", "AutoModelForCausalLM": "code.Model"},
    }
    write("open('ran', 'w')", "remote/code.py")
    with pytest.raises(UserError, match="no code of its own"):
        workspace.import_model(f"hf:{write(json.dumps(own), 'remote/config.json').parent}", "own")
    assert not os.path.exists("ran")


def test_without_the_extra_it_says_how_to_install_it(workspace, monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(UserError, match=r"pip install '\.\[transformers\]'"):
        workspace.import_model(f"hf:{DISTILGPT2}", "gpt")


def test_distilgpt2_agrees_with_transformers_own_loss(workspace):
    transformers = pytest.importorskip("transformers")
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(DISTILGPT2)
        network = transformers.AutoModelForCausalLM.from_pretrained(DISTILGPT2)
    except OSError:
        pytest.skip(f"{DISTILGPT2} cannot be downloaded")
    text = "The cat sat on the mat, and the café’s 猫 did not."
    ids = torch.tensor([[tokenizer.bos_token_id, *tokenizer(text)["input_ids"]]])
    workspace.import_model(f"hf:{DISTILGPT2}", "gpt")
    result = workspace.load("gpt").evaluate(text=text)
    workspace.delete("gpt")
    assert result.tokens == ids.shape[1] - 1
    assert math.log(result.perplexity) == pytest.approx(network(ids, labels=ids).loss.item(), abs=1e-4)
