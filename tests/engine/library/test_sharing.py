"""An exported model holds no text, names or paths, unless the text is asked for."""

import gzip
import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest

from engine import UserError, Workspace
from engine.library.listing import base_models_for, mixable_with
from engine.store import files
from tests.support.models import TINY_GPT
from tests.support.plugins import COUNTING, NETWORK
from tests.support.runs import weights
from tests.support.texts import TALES

SPEAKER, OTHER, COLUMN = "Zenobia Quill", "Barnaby Thorn", "message"
SECRET = "Zebras yodel while ultramarine trombones snore."
PRIVATE = (SPEAKER, OTHER, "Zenobia", "confidential", "Zebras yodel")
FIXTURES = Path(__file__).parents[2] / "fixtures"


@pytest.fixture
def chat(write):
    sentences = [sentence.strip() + "." for sentence in " ".join(TALES.split()).split(".")[:500]]
    records = [{"from": (SPEAKER, OTHER)[n % 2], COLUMN: text} for n, text in enumerate([SECRET, *sentences])]
    return write(json.dumps(records), "confidential/Zenobia.json")


def contents(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def private_in(path):
    return {word for content in contents(path).values() for word in PRIVATE if word.encode() in content}


def make(workspace, chat, kind):
    """Every model gets its default name, which comes from the file's."""
    network = {"width": 16, "steps": 3, "speaker": SPEAKER}
    if kind == "ngram":
        return workspace.train(chat, speaker=SPEAKER).name
    if kind == "plug-in":
        Path("own.py").write_text(NETWORK)
        [own] = workspace.plug_in("own.py")
        return workspace.train(chat, model=own, steps=3).name
    lstm = workspace.train(chat, model="lstm", **network).name
    if kind == "fine-tuned":
        return workspace.train(chat, from_=lstm, steps=3, speaker=OTHER).name
    if kind == "mixture":
        ngrams = [workspace.train(chat, speaker=OTHER, order=order).name for order in (2, 3)]
        return workspace.mix(lstm, *ngrams, cache=True).name
    return lstm


@pytest.mark.parametrize("kind", ["ngram", "lstm", "fine-tuned", "mixture", "plug-in"])
def test_the_model_goes_alone_and_generates_the_same(workspace, chat, tmp_path, kind):
    name = make(workspace, chat, kind)
    original = workspace.load(name)
    assert "without its training text" in workspace.export_model(name, "shared.zip")

    shared = contents("shared.zip")
    assert shared.keys() - {"counts.safetensors"} == {
        "model.json",
        "vocabulary.json",
        "events.jsonl",
        "weights.safetensors",
    }
    assert private_in("shared.zip") == set()
    assert not any(str(tmp_path).encode() in content for content in shared.values())
    assert b"sample" not in shared["events.jsonl"]
    assert not list(tmp_path.glob(".*"))

    friend = Workspace(tmp_path / "friend")
    assert friend.import_model("shared.zip", "gift").status == "done"
    gift = friend.load("gift")
    assert gift.corpus is None
    assert [each.text for each in gift.generate(seed=1, samples=3, max_tokens=20)] == [
        each.text for each in original.generate(seed=1, samples=3, max_tokens=20)
    ]
    assert gift.evaluate(text=TALES[-900:]).perplexity == original.evaluate(text=TALES[-900:]).perplexity
    friend.export_model("gift", "again.zip")
    assert contents("again.zip").keys() == shared.keys()


def test_the_order_of_the_vocabulary_does_not_retell_the_text(workspace, chat):
    rare_words = SECRET.rstrip(".").split()
    rare_words.remove("while")
    tokens = workspace.read(chat).vocabulary.tokens
    assert sorted(rare_words, key=tokens.index) == sorted(rare_words) != rare_words


def test_a_shared_network_is_fine_tuned_and_mixed_as_the_original_is(workspace, adopt, write):
    adopt("lstm", "kn")
    workspace.export_model("lstm", "shared.zip")
    gift = workspace.import_model("shared.zip", "gift")
    letters = workspace.read(write("Dear whale, the tide is late. The gull cries for the tide. " * 3))
    for base in ("lstm", "gift"):
        workspace.train(letters, name=f"from-{base}", from_=base, steps=5)
    assert weights(workspace, "from-gift") == weights(workspace, "from-lstm")
    assert gift in base_models_for(letters.summary, workspace.models())
    assert gift in mixable_with(workspace.listing("kn"), workspace.models())
    assert workspace.mix("kn", "gift").run.sizes["gift"] == workspace.mix("kn", "lstm").run.sizes["lstm"]
    with pytest.raises(UserError, match=r"without its training text.*--from"):
        workspace.resume("gift", steps=5)


def test_it_says_what_cannot_be_kept_back_and_what_cannot_be_told(workspace, tiny):
    name = workspace.train(tiny, model="lstm", width=8, steps=1).name
    assert "gives away all of it" in workspace.export_model(name, "shared.zip")
    gift = workspace.load(workspace.import_model("shared.zip", "gift").name)
    assert "gift came without its training text" in gift.evaluate(tiny).notes[0]


def test_with_text_moves_everything(cli, workspace, chat):
    name = make(workspace, chat, "lstm")
    assert "holds the whole training text" in cli("export", name, "all.zip", "--with-text").err
    assert private_in("all.zip") >= {SPEAKER, "confidential"}
    workspace.import_model("all.zip", "moved")
    assert np.array_equal(workspace.load("moved").corpus.train, workspace.load(name).corpus.train)
    assert workspace.load("moved").run.curve == workspace.load(name).run.curve


@pytest.mark.parametrize("mixed", [False, True])
def test_a_counting_plugin_is_its_text_and_needs_the_flag(workspace, chat, write, mixed):
    [own] = workspace.plug_in(write(COUNTING, "own.py"))
    name = workspace.train(chat, model=own).name
    if mixed:
        name = workspace.mix(workspace.train(chat), name).name
    with pytest.raises(UserError, match="give --with-text"):
        workspace.export_model(name, "shared.zip")
    assert not Path("shared.zip").exists()
    assert "whole training text" in workspace.export_model(name, "shared.zip", with_text=True)


def test_an_arpa_file_names_no_speaker_and_holds_no_text(workspace, chat):
    name = make(workspace, chat, "ngram")
    assert "every n-gram" in workspace.export_model(name, "shared.arpa.gz")
    assert SPEAKER.encode() not in gzip.decompress(Path("shared.arpa.gz").read_bytes())
    with pytest.raises(UserError, match="no place for the text"):
        workspace.export_model(name, "other.arpa", with_text=True)


def test_an_imported_model_does_not_say_where_it_lay(workspace):
    pytest.importorskip("transformers")
    workspace.import_model(f"hf:{shutil.copytree(TINY_GPT, 'confidential')}", "gpt")
    workspace.export_model("gpt", "shared.zip")
    assert private_in("shared.zip") == set()


@pytest.mark.parametrize("model", ["format-1/models/lstm", "format-1/models/mix", "format-2-made/models/on"])
def test_a_stored_model_is_shared_alone_and_an_old_zip_imports_whole(workspace, model):
    old_zip = shutil.make_archive("old", "zip", FIXTURES / model)
    whole = workspace.load(workspace.import_model(old_zip).name)
    assert len(whole.corpus.train)
    workspace.export_model(whole.name, "shared.zip")
    alone = workspace.load(workspace.import_model("shared.zip").name)
    assert alone.corpus is None
    assert [each.p for each in alone.next("")] == [each.p for each in whole.next("")]


def test_counts_that_do_not_fit_are_refused(workspace, zoo):
    zoo.export_model("lstm", "shared.zip")
    shutil.unpack_archive("shared.zip", "unpacked")
    files.write_tensors(Path("unpacked/counts.safetensors"), {}, {"counts": np.ones(3, int)})
    with pytest.raises(UserError, match="cannot be imported"):
        workspace.import_model(shutil.make_archive("changed", "zip", "unpacked"))
