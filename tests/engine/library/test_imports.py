"""A zip file is imported whole and working, or refused with the cause. No folder can break the list."""

import json
import zipfile

import pytest

from engine import UserError
from engine.store import files


@pytest.fixture
def entries(zoo):
    zoo.export_model("lstm", "sound.zip", with_text=True)
    with zipfile.ZipFile("sound.zip") as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(entries, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile("model.zip", "w", method) as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    return "model.zip"


def changed(content, path, value):
    """A file of JSON lines, with the value at a path changed in each line that has it."""
    records = [json.loads(line) for line in content.splitlines()]
    for holder in records:
        for key in path[:-1]:
            holder = holder[key]
        if isinstance(holder, list) or path[-1] in holder:
            holder[path[-1]] = value
    return "".join(json.dumps(record) + "\n" for record in records).encode()


WRONG = [
    ("model.json", ["created"], "yesterday"),
    ("model.json", ["created"], float("nan")),
    ("model.json", ["kind"], 7),
    ("model.json", ["commands"], "train"),
    ("model.json", ["corpus", "name"], None),
    ("model.json", ["corpus", "size"], 10**400),
    ("model.json", ["corpus", "scheme", "unit"], "chapter"),
    ("model.json", ["training", "width"], "wide"),
    ("model.json", ["budgets"], []),
    ("events.jsonl", ["sizes"], [1]),
    ("events.jsonl", ["status"], "training"),
    ("events.jsonl", ["seconds"], "long"),
    ("events.jsonl", ["train_loss"], "low"),
    ("events.jsonl", ["share"], float("nan")),
    ("vocabulary.json", ["glue"], {"!": 1}),
    ("vocabulary.json", ["glue"], ["!"]),
    ("vocabulary.json", ["tokens", 5], ""),
    ("vocabulary.json", ["tokens", 5], 5),
]


@pytest.mark.parametrize(("file", "path", "value"), WRONG, ids=lambda value: str(value)[:20])
def test_a_value_of_the_wrong_type_is_refused_and_in_a_folder_harms_no_other(
    cli, adopt, home, entries, file, path, value
):
    entries[file] = changed(entries[file], path, value)
    refused = cli("import", zipped(entries), "--name", "gift")
    assert refused.status == 1
    assert "cannot be imported" in refused.err
    assert list((home / "models").iterdir()) == []

    adopt("kn", "lstm")
    (home / "models/lstm" / file).write_bytes(entries[file])
    assert "kn" in cli("models").out
    assert len(cli("models", "--json").rows) == 2


@pytest.mark.parametrize("file", ["corpus.safetensors", "weights.safetensors"])
def test_tensors_that_do_not_fit_are_refused(workspace, adopt, home, file):
    adopt("kn")
    header, tensors = files.read_tensors(home / "models/kn" / file)
    if file == "corpus.safetensors":
        tensors["valid"] += 10**6
    else:
        tensors["2.log_prob"] = tensors["2.log_prob"][:3]
    files.write_tensors(home / "models/kn" / file, header, tensors)
    entries = {path.name: path.read_bytes() for path in (home / "models/kn").iterdir()}
    with pytest.raises(UserError, match="cannot be imported"):
        workspace.import_model(zipped(entries), "gift")


@pytest.mark.parametrize(
    "method", [zipfile.ZIP_LZMA, zipfile.ZIP_BZIP2, zipfile.ZIP_DEFLATED, zipfile.ZIP_STORED]
)
def test_a_damaged_member_gets_a_message(workspace, tmp_path, entries, method):
    data = bytearray((tmp_path / zipped(entries, method)).read_bytes())
    data[60:200] = b"\x55" * 140
    (tmp_path / "model.zip").write_bytes(data)
    with pytest.raises(UserError, match="not a sound zip file"):
        workspace.import_model("model.zip", "gift")


@pytest.mark.parametrize("top", ["", "lstm/", "Downloads/lstm 2/", "lstm\\"])
def test_an_export_that_was_zipped_again_imports(workspace, zoo, entries, top):
    clutter = [
        "__MACOSX/lstm/._model.json",
        f"{top}.DS_Store",
        f"{top}Thumbs.db",
        f"{top}lock",
        f"{top}worker.log",
    ]
    again = {top + name: content for name, content in entries.items()} | dict.fromkeys(clutter, b"x")
    workspace.import_model(zipped(again), "gift")
    assert workspace.load("gift").next("The cat") == zoo.load("lstm").next("The cat")


def test_a_zip_of_no_model_or_two_says_so(workspace, entries):
    two = {f"{top}/{name}": content for top in "ab" for name, content in entries.items()}
    for content, count in (({"book.txt": "text"}, "no model"), (two, "2 models")):
        with pytest.raises(UserError, match=f"holds {count}"):
            workspace.import_model(zipped(content), "gift")


@pytest.mark.parametrize(
    ("name", "path"), [("lstm", ["type"]), ("lstm", ["cell"]), ("mix", ["parts", 1, "type"])]
)
def test_an_unknown_kind_of_model_needs_a_newer_version_and_is_not_called_damaged(
    cli, adopt, home, name, path
):
    adopt(name)
    weights = home / "models" / name / "weights.safetensors"
    header, tensors = files.read_tensors(weights)
    files.write_tensors(weights, json.loads(changed(json.dumps(header), path, "mamba")), tensors)
    message = cli("generate", name).err
    assert "mamba. It needs a newer version of nextword" in message
    assert "delete" not in message


def test_the_list_says_what_an_unknown_kind_needs(workspace, adopt, home):
    adopt("kn")
    files.write_tensors(home / "models/kn/weights.safetensors", {"type": "mamba"}, {})
    assert "newer version" in str(workspace.listing("kn").problem)
