"""The Python interface honours an option or refuses it, and raises only UserError for a mistake."""

import errno
import shutil
from pathlib import Path

import numpy as np
import pytest

from engine import UserError
from engine.store import files
from engine.store.folder import Folder
from engine.store.home import Home


@pytest.mark.parametrize(
    ("more", "options"), [(["starter"], {}), ([], {"tokens": "char"}), ([], {"valid": "starter"})]
)
def test_a_corpus_that_is_read_already_takes_nothing_more(workspace, tiny, more, options):
    with pytest.raises(UserError, match="read already"):
        workspace.train(workspace.read(tiny), *more, **options)
    assert workspace.models() == []


def test_a_default_way_of_reading_is_refused_only_if_the_corpus_was_read_otherwise(workspace, tiny):
    assert workspace.train(workspace.read(tiny), lowercase=False).generate()
    with pytest.raises(UserError, match="read already"):
        workspace.train(workspace.read(tiny, lowercase=True), lowercase=False)


def test_lists_and_numpy_numbers_work(workspace, tiny, write):
    paths = [tiny, write("green newt swims\n")]
    model = workspace.train(
        np.array(paths), name="m", order=np.int64(2), smoothing="add", alpha=np.float32(0.5)
    )
    assert model.run.sizes["order"] == 2
    assert model.manifest.corpus.files == 2
    assert model.evaluate(paths).tokens == 16
    assert len(model.next(top=np.int64(2), top_k=np.int32(1))) == 2
    assert workspace.mix(["m"], cache=True).status == "done"


MISTAKES = {
    "read": lambda workspace, model: workspace.read("starter", token="char"),
    "no text": lambda workspace, model: workspace.read([]),
    "not a path": lambda workspace, model: workspace.read(7),
    "a string for a switch": lambda workspace, model: workspace.read("starter", lowercase="no"),
    "a switch for a number": lambda workspace, model: workspace.train("starter", order=True),
    "train": lambda workspace, model: workspace.train("starter", orders=2),
    "name": lambda workspace, model: workspace.train("starter", name=7),
    "resume": lambda workspace, model: workspace.resume("kn", minutes=2),
    "mix": lambda workspace, model: workspace.mix("kn", caches=True),
    "an encoding of nothing": lambda workspace, model: workspace.mix("kn", cache=True, encoding="gbk"),
    "import": lambda workspace, model: workspace.import_model("m.arpa", "m", token="char"),
    "export": lambda workspace, model: workspace.export_model("kn", "kn.zip", overwrite=True),
    "next": lambda workspace, model: model.next(temp=1),
    "top": lambda workspace, model: model.next(top=-1),
    "prompts": lambda workspace, model: model.generate(["The", "A"]),
    "generate": lambda workspace, model: model.generate(temp=1),
    "evaluate": lambda workspace, model: model.evaluate(text="The cat.", resets=True),
    "an encoding of a string": lambda workspace, model: model.evaluate(text="The cat.", encoding="gbk"),
    "no such folder": lambda workspace, model: workspace.export_model("kn", "nowhere/kn.zip"),
    "texts": lambda workspace, model: model.evaluate(text=["The cat."]),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_is_a_user_error(workspace, adopt, mistake):
    adopt("kn")
    with pytest.raises(UserError):
        MISTAKES[mistake](workspace, workspace.load("kn"))
    assert workspace.home.names() == ["kn"]


@pytest.mark.parametrize("name", ["kn.zip", "kn.arpa"])
def test_an_export_overwrites_only_if_forced(zoo, write, name):
    path = write("mine", name)
    with pytest.raises(UserError, match="already exists"):
        zoo.export_model("kn", name)
    assert path.read_text() == "mine"
    zoo.export_model("kn", name, force=True)
    assert path.read_bytes() != b"mine"


def test_a_file_that_appears_during_the_writing_is_not_overwritten():
    with pytest.raises(UserError, match="already exists"), files.replacing(Path("out"), overwrite=False):
        Path("out").write_text("mine")
    assert Path("out").read_text() == "mine"


def test_a_default_name_that_is_taken_meanwhile_gives_way_to_the_next(workspace, tiny, monkeypatch):
    def fill_after_a_rival(*arguments):
        monkeypatch.setattr(Folder, "write_corpus", fill)
        workspace.train(tiny)
        fill(*arguments)

    fill = Folder.write_corpus
    monkeypatch.setattr(Folder, "write_corpus", fill_after_a_rival)
    model = workspace.train(tiny)
    assert model.name == "tiny-kn-2"
    assert model.manifest.commands[0][-1] == "tiny-kn-2"


def test_a_stop_that_comes_before_the_worker_does_is_not_lost(workspace, tiny, monkeypatch):
    def create_and_stop(*arguments, **options):
        folder = create(*arguments, **options)
        assert workspace.stop(folder.name)
        return folder

    create = Home.create
    monkeypatch.setattr(Home, "create", create_and_stop)
    assert workspace.wait(workspace.start(tiny)).status == "paused"


def test_delete_outlasts_a_file_that_nfs_still_holds(workspace, adopt, monkeypatch):
    def fail_once(folder):
        monkeypatch.setattr(shutil, "rmtree", remove)
        raise OSError(errno.ENOTEMPTY, "Directory not empty")

    adopt("kn")
    remove = shutil.rmtree
    monkeypatch.setattr(shutil, "rmtree", fail_once)
    workspace.delete("kn")
    assert list(workspace.home.models.iterdir()) == []
