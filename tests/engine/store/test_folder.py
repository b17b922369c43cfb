"""Damage to one model's folder gets a clear message, and harms no other."""

import json
import os
import stat
import zipfile

import numpy as np
import pytest

from engine import UserError, Workspace
from engine.library.listing import best_ngram
from engine.playground.session import Session
from engine.store import files
from engine.store.events import Checkpoint, Ended, from_record
from engine.store.folder import FORMAT
from engine.store.journal import Journal

DAMAGE = {
    "missing": lambda path: path.unlink(),
    "truncated": lambda path: path.write_bytes(path.read_bytes()[: path.stat().st_size // 2]),
    "zeroed": lambda path: path.write_bytes(path.read_bytes()[:-2000].ljust(path.stat().st_size, b"\0")),
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize(
    "file", ["model.json", "vocabulary.json", "weights.safetensors", "corpus.safetensors"]
)
def test_a_damaged_file_is_named(cli, adopt, home, tiny, file, damage):
    adopt("kn", "bigram")
    DAMAGE[damage](home / "models/kn" / file)
    failed = cli("eval", "kn", tiny)
    assert failed.status == 1
    assert f"kn is damaged. {file}" in failed.err
    assert len(cli("models", "--json").rows) == 2
    assert cli("eval", "bigram", tiny).status == cli("delete", "kn").status == 0


def test_a_model_whose_log_is_lost_still_works(cli, adopt, home):
    adopt("kn")
    (home / "models/kn/events.jsonl").unlink()
    assert cli("models", "--json").json["status"] == "interrupted"
    assert cli("generate", "kn").status == 0
    assert cli("resume", "kn", "--json").json["status"] == "done"


def test_a_folder_from_a_newer_version_says_to_upgrade(cli, adopt, home):
    adopt("kn", "bigram")
    (home / "models/kn/model.json").write_text(json.dumps({"format": FORMAT + 1, "anything": "else"}))
    for command in ("generate", "resume"):
        assert "newer version" in cli(command, "kn").err
    assert {row["name"]: row["status"] for row in cli("models", "--json").rows} == {
        "kn": "failed",
        "bigram": "done",
    }


@pytest.mark.parametrize(
    "name", ["../x", "a/b", "..", ".hidden", "", "-rf", "a b", "x\n", "x" * 61, "/tmp/x"]
)
def test_a_name_cannot_reach_outside_the_home(workspace, tiny, name):
    with pytest.raises(UserError, match="cannot be a model's name"):
        workspace.train(tiny, name=name)
    with pytest.raises(UserError, match="no model called"):
        workspace.delete(name)
    assert [path.name for path in tiny.parent.iterdir()] == ["tiny.txt"]


def test_a_taken_name_is_refused_and_default_names_are_numbered(workspace, tiny):
    assert [workspace.train(tiny).name for _ in range(2)] == ["tiny-kn", "tiny-kn-2"]
    with pytest.raises(UserError, match="already a model"):
        workspace.train(tiny, name="tiny-kn")


def test_only_the_owner_can_read_what_is_stored(workspace, tiny):
    workspace.wait(workspace.start(tiny, name="one"))
    workspace.export_model("one", "one.zip")
    workspace.import_model("one.zip", "two")
    Session(workspace).save()
    shared = [path for path in workspace.home.path.rglob("*") if stat.S_IMODE(path.stat().st_mode) & 0o077]
    assert shared == []


def test_a_torn_line_is_passed_over_and_spoils_no_later_one(tmp_path):
    reader = Journal(tmp_path / "log")
    path = tmp_path / "log"
    path.write_text('{"a": 1}\n{"b"')
    assert reader.read_new() == [{"a": 1}]
    Journal(path).append([{"c": 3}])
    assert reader.read_new() == [{"c": 3}]


def test_the_log_is_strict_json_and_a_repeated_step_counts_once(workspace, tiny):
    folder = workspace.home.folder(workspace.train(tiny).name)
    for step in (5, 10, 5, 10):
        folder.log(Checkpoint(step, 1.0, float("inf"), False, ""))
    folder.log(Ended("done", valid_perplexity=float("inf")))
    assert "Infinity" not in (folder.path / "events.jsonl").read_text()
    run = folder.read_run()
    assert [point.step for point in run.curve] == [0, 5, 10]
    assert run.valid_perplexity == float("inf")


def test_a_hint_from_a_later_version_costs_only_itself():
    record = {"event": "ended", "status": "failed", "reason": "No.", "remedy": {"action": "pray"}}
    assert from_record(record) == Ended("failed", "No.")


def test_a_strided_array_is_saved_rightly(tmp_path):
    array = np.arange(12).reshape(3, 4).T
    files.write_tensors(tmp_path / "t", {}, {"a": array})
    assert files.read_tensors(tmp_path / "t")[1]["a"].tolist() == array.tolist()


@pytest.mark.parametrize("name", ["kn", "lstm", "mix"])
def test_a_zip_file_carries_a_model_to_another_user(zoo, workspace, name):
    assert "holds the whole training text" in zoo.export_model(name, "model.zip", with_text=True)
    workspace.import_model("model.zip", "gift")
    assert workspace.load("gift").next("The cat") == zoo.load(name).next("The cat")


@pytest.mark.parametrize("entry", ["../escape", "/tmp/escape", "pretrained/../../escape.json", "code.py"])
def test_a_zip_file_writes_nothing_outside_the_models_folder(zoo, workspace, tmp_path, entry):
    zoo.export_model("kn", "model.zip")
    with zipfile.ZipFile("model.zip", "a") as archive:
        archive.writestr(entry, "text")
    with pytest.raises(UserError, match="no part of a model"):
        workspace.import_model("model.zip", "gift")
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["model.zip"]


def test_a_cut_zip_file_is_refused(zoo, tmp_path):
    zoo.export_model("kn", "model.zip")
    DAMAGE["truncated"](tmp_path / "model.zip")
    with pytest.raises(UserError, match="not a sound zip"):
        Workspace().import_model("model.zip", "gift")


@pytest.mark.parametrize("damage", ["missing", "truncated"])
def test_a_network_without_its_last_checkpoint_is_not_trained_over(cli, adopt, home, damage):
    adopt("lstm")
    before = cli("next", "lstm", "--json").json
    DAMAGE[damage](home / "models/lstm/resume.safetensors")
    assert "damaged. resume.safetensors" in cli("resume", "lstm", "--steps", 3).err
    assert cli("next", "lstm", "--json").json == before
    assert cli("models", "--json").json["status"] == "done"


def test_a_damaged_model_is_not_exported(cli, adopt, home, tmp_path):
    adopt("kn")
    DAMAGE["truncated"](home / "models/kn/corpus.safetensors")
    assert cli("export", "kn", "kn.zip").status == 1
    assert not (tmp_path / "kn.zip").exists()


def test_a_file_reaches_the_disk_before_it_takes_its_name(tmp_path, monkeypatch):
    flushed, path = [], tmp_path / "file"
    monkeypatch.setattr(os, "fsync", lambda handle: flushed.append((os.fstat(handle).st_size, path.exists())))
    files.write_json(path, {"a": 1})
    assert flushed == [(path.stat().st_size, False)]


def test_a_line_that_is_read_while_it_is_being_written_is_not_lost(tmp_path):
    reader = Journal(tmp_path / "log")
    path = tmp_path / "log"
    path.write_text('{"a": ')
    assert reader.read_new() == []
    path.write_text('{"a": 1}\n')
    assert reader.read_new() == [{"a": 1}]


def test_the_baseline_is_the_best_ngram_of_the_same_text(zoo):
    assert best_ngram(zoo.listing("lstm").corpus_key, zoo.models()).name == "kn"


def test_only_old_half_made_folders_are_swept_up(workspace, write, tiny):
    old, new = (write("", f"home/models/.new-{name}/model.json").parent for name in ("old", "new"))
    os.utime(old, (0, 0))
    workspace.train(tiny)
    assert not old.exists()
    assert new.exists()
