"""An hf: model works, or is refused when it is imported. Each is tiny, random and made here."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
import torch

from engine import UserError
from engine.lab.compare import compare
from engine.lab.conditions import Conditions
from engine.lab.memory import memory as memory_lab
from engine.lab.settings import LabSettings
from engine.machine import memory
from engine.playground.session import Session
from tests.support.models import TINY_GPT

transformers = pytest.importorskip("transformers")

SIZES = {"hidden_size": 16, "num_hidden_layers": 2, "intermediate_size": 32, "vocab_size": 257}
HEADS = {"num_attention_heads": 2, "num_key_value_heads": 1}
ARCHITECTURES = {
    "gemma3_text": HEADS | {"head_dim": 8, "sliding_window": 4},
    "mamba": {"state_size": 4},
    "lfm2": HEADS | {"layer_types": ["conv", "full_attention"]},
    "mpt": {"num_attention_heads": 2, "max_seq_len": 20},
    "rwkv": {"attention_hidden_size": 16},
}


@pytest.fixture
def folder():
    return Path(shutil.copytree(TINY_GPT, "source"))


def refused(workspace, cause):
    with pytest.raises(UserError, match=cause):
        workspace.import_model("hf:source", "m")
    return workspace.models() == []


def test_weights_under_other_names_are_refused(workspace, folder):
    tensors = safetensors.numpy.load_file(folder / "model.safetensors")
    renamed = {f"_orig_mod.{name}": tensor for name, tensor in tensors.items()}
    safetensors.numpy.save_file(renamed, folder / "model.safetensors", {"format": "pt"})
    assert refused(workspace, "weights are missing or misnamed")


def test_a_model_without_its_tokenizer_is_refused(workspace, folder):
    for path in folder.glob("tokenizer*"):
        path.unlink()
    assert refused(workspace, "tokenizer files are missing")


def test_truncated_weights_are_refused(workspace, folder):
    os.truncate(folder / "model.safetensors", 5000)
    assert refused(workspace, "Could not get source")


def test_bin_weights_are_refused_and_no_service_is_asked_to_convert_them(workspace, folder, monkeypatch):
    monkeypatch.delenv("DISABLE_SAFETENSORS_CONVERSION", raising=False)
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    assert refused(workspace, "must have safetensors weights")
    assert transformers.modeling_utils.is_env_variable_true("DISABLE_SAFETENSORS_CONVERSION")


@pytest.mark.parametrize("cached", [False, True])
def test_a_download_leaves_no_second_copy_and_one_in_the_hubs_cache_is_used(workspace, monkeypatch, cached):
    import huggingface_hub

    hubs_cache = Path("hub").absolute()
    repository = hubs_cache / "models--someone--tiny"
    if cached:
        shutil.copytree(TINY_GPT, repository / "snapshots/abc")
        (repository / "refs").mkdir()
        (repository / "refs/main").write_text("abc")
    downloaded = set()

    def pretend_to_download(auto_class):
        load = auto_class.from_pretrained

        def from_pretrained(name, cache_dir=None, **options):
            if name == "someone/tiny" and (cache_dir or not cached):
                target = Path(cache_dir or hubs_cache, "tiny")
                downloaded.add(shutil.copytree(TINY_GPT, target, dirs_exist_ok=True))
            return load(TINY_GPT, **options)

        monkeypatch.setattr(auto_class, "from_pretrained", from_pretrained)

    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(hubs_cache))
    for auto_class in (
        transformers.AutoConfig,
        transformers.AutoTokenizer,
        transformers.AutoModelForCausalLM,
    ):
        pretend_to_download(auto_class)
    workspace.import_model("hf:someone/tiny", "m")
    assert len(downloaded) == (0 if cached else 1)
    assert len(list(Path().rglob("model.safetensors"))) == (2 if cached else 1)


def test_a_gated_model_says_to_log_in(workspace, monkeypatch):
    from huggingface_hub.errors import GatedRepoError

    def gated(*_, **__):
        raise OSError("You are trying to access a gated repo.") from GatedRepoError.__new__(GatedRepoError)

    monkeypatch.setattr(transformers.AutoConfig, "from_pretrained", gated)
    assert refused(workspace, "gated repo.*hf auth login")


def test_a_model_too_large_for_memory_is_refused_before_its_weights_are_read(workspace, folder):
    config = json.loads((folder / "config.json").read_text()) | {"n_embd": 2**18}
    (folder / "config.json").write_text(json.dumps(config))
    assert refused(workspace, r"It needs about [\d,]+ MB")


def test_loading_counts_a_transformers_weights(workspace, folder, monkeypatch):
    workspace.import_model("hf:source", "m")
    monkeypatch.setattr(memory, "SMALLEST_CHECKED", 0)
    monkeypatch.setattr(memory, "free_memory", lambda: (folder / "model.safetensors").stat().st_size)
    with pytest.raises(UserError, match="not enough memory to load m"):
        workspace.load("m")


def test_several_chat_templates_do_no_harm(workspace, folder):
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    tokenizer.chat_template = {"default": "a", "tools": "b"}
    tokenizer.save_pretrained(folder)
    workspace.import_model("hf:source", "m")
    workspace.export_model("m", "m.zip")
    workspace.import_model("m.zip", "again")
    assert workspace.load("again").next("Hi") == workspace.load("m").next("Hi")


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_other_architectures_step_go_back_and_search_as_they_score(workspace, folder, architecture):
    """Each tokenizer has one more token than its network has logits, as Gemma 3's does."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    tokenizer.add_special_tokens({"extra_special_tokens": ["<picture>"]})
    tokenizer.save_pretrained(folder)
    config = transformers.AutoConfig.for_model(architecture, **SIZES, **ARCHITECTURES[architecture])
    with torch.random.fork_rng():
        torch.manual_seed(0)
        transformers.AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    workspace.import_model("hf:source", "m")
    model = workspace.load("m")
    network, ids = model.language_model, model.codec.encode_prompt("Hello there").ids
    scores = network.score(ids)
    for length in (8, 9, 10, 7, 2, 6):
        state = network.read(ids[:length].tolist())
        assert network.log_probs([state])[0, ids[length]] == pytest.approx(scores[length], abs=1e-3)
    for sample in model.generate("Hello there", beam=3, samples=2, max_tokens=5):
        afresh = network.score(np.array([*ids, *sample.ids]))[len(ids) :].sum()
        assert sample.log_prob == pytest.approx(afresh, abs=1e-3)
    weights, guesses = network.attention(network.read(ids[:9].tolist()))
    assert guesses[-1, ids[9]] == pytest.approx(scores[9], abs=1e-3)
    if architecture in ("gemma3_text", "mpt"):
        assert weights.sum(axis=-1) == pytest.approx(np.ones((2, 2)))
    else:
        assert weights is None
    assert len(model.next("A prompt of more than twenty bytes.", top=0)) == 257


def test_sentencepiece_tokens_keep_their_space(workspace, folder):
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers

    pieces = ["<|endoftext|>", "▁one", "one", "▁", *map(chr, range(33, 286))]
    backend = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], 0))
    backend.pre_tokenizer = pre_tokenizers.Metaspace()
    backend.decoder = decoders.Metaspace()
    transformers.PreTrainedTokenizerFast(tokenizer_object=backend, eos_token=pieces[0]).save_pretrained(
        folder
    )
    workspace.import_model("hf:source", "m")
    assert workspace.load("m").codec.tokens[:4] == ["</s>", " one", "one", " "]


def test_it_shares_only_bits_with_a_word_model_and_takes_part_in_the_memory_lab(workspace, adopt, folder):
    adopt("kn")
    workspace.import_model("hf:source", "gpt")
    models = [workspace.load("kn"), workspace.load("gpt")]
    conditions = Conditions(LabSettings(samples=2))
    result = compare(models, conditions)
    assert "perplexity" not in [column.title for column in result.shown_columns]
    assert [(row.model, row.ranked_by) for row in result.rows] == [
        ("kn", "bits_per_character"),
        ("gpt", "bits_per_character"),
    ]
    result = memory_lab(models, conditions)
    assert [column.full_title for column in result.shown_columns[1:]] == [
        "perplexity 1: kn",
        "perplexity 2: gpt",
    ]
    assert models[1].language_model.blank() == ()


def test_pasted_lines_hold_no_returns(workspace, folder):
    workspace.import_model("hf:source", "gpt")
    session = Session(workspace)
    session.use("gpt")
    session.set_prompt("one\rtwo\r\nthree")
    assert session.text() == "one\ntwo\nthree"
