"""Runs, with real workers and real commands."""

import fcntl
import glob
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from engine.store.folder import RESUME
from tests.support.kills import kill_and_resume
from tests.support.processes import NEXTWORD, PATIENCE, nextword, rows, wait_for, worker_pid
from tests.support.texts import TINY

ENDLESS = ["--model", "rnn", "--width", 8, "--seconds", 600]


def test_a_killed_worker_loses_nothing(workspace):
    kill_and_resume(workspace, kills=3, steps=150)
    assert workspace.listing("killed-1").status == "done"


def test_a_run_is_detached_stopped_and_resumed_on_its_own_copy_of_the_text(cli, workspace, tiny):
    assert cli("train", tiny, "--name", "old", *ENDLESS, "--detach", "--json").json["status"] == "training"
    assert "still training" in cli("resume", "old").err
    tiny.write_text("green newt swims\n")
    assert cli("train", tiny, "--name", "new").status == 0
    assert cli("stop", "old", "--json").json["status"] == "paused"
    assert cli("resume", "old", "--steps", 5, "--device", "cpu", "--json").json["status"] == "done"
    assert set(workspace.load("old").codec.tokens) == {*TINY.split(), "</s>", "<unk>"}
    assert "newt" in workspace.load("new").codec.tokens


def test_a_finished_model_trains_for_longer(cli, adopt, workspace):
    adopt("lstm")
    before = cli("resume", "lstm", "--json")
    assert "already finished" in before.err
    after = cli("resume", "lstm", "--steps", 80, "--json").json
    assert after["valid_perplexity"] < before.json["valid_perplexity"]
    assert workspace.listing("lstm").run.curve[-1].step == 140


def test_ctrl_c_pauses_train_but_only_detaches_watch(workspace, tiny):
    def interrupt(*words):
        with subprocess.Popen(
            [NEXTWORD, *map(str, words)], stderr=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        ) as command:
            command.stderr.readline()
            command.send_signal(signal.SIGINT)
            return "".join(command.communicate(timeout=PATIENCE))

    assert "nextword resume m" in interrupt("train", tiny, "--name", "m", *ENDLESS)
    assert workspace.listing("m").status == "paused"
    workspace.resume("m")
    assert "nextword stop m" in interrupt("watch", "m")
    assert workspace.listing("m").status == "training"


def test_deleting_a_model_that_is_training_ends_its_worker(workspace, tiny):
    workspace.start(tiny, name="m", model="rnn", seconds=600)
    wait_for(lambda: workspace.listing("m").usable)
    in_use = workspace.load("m")
    lock = (workspace.home.models / "m/lock").open()
    nextword("delete", "m")
    with lock:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)  # raises if a worker still holds it
    assert list(workspace.home.models.iterdir()) == []
    assert in_use.generate()


def test_of_several_runs_with_one_name_one_wins(tiny):
    with ThreadPoolExecutor() as pool:
        ran = list(
            pool.map(lambda n: nextword("train", tiny, "--name", "m", "--order", n, check=False), (1, 2, 3))
        )
    [winner] = [order for order, done in enumerate(ran, 1) if done.returncode == 0]
    assert sum("already a model called m" in done.stderr for done in ran) == 2
    assert [(row["status"], row["sizes"]["order"]) for row in rows("models")] == [("done", winner)]


@pytest.mark.parametrize("name", ["kn", "lstm"])
def test_the_same_seed_in_two_processes_gives_the_same_text(cli, adopt, name):
    adopt(name)
    words = ["generate", name, "--seed", 7, "--samples", 3]
    assert nextword(*words, env={**os.environ, "PYTHONHASHSEED": "1"}).stdout == cli(*words).out


def test_standard_input_trains_from_a_folder_that_holds_an_engine_py(write):
    write("raise SystemExit('the wrong engine')", "engine.py")
    assert rows("train", "-", "--name", "m", input=TINY)[0]["status"] == "done"


def test_a_closed_pipe_ends_quietly(adopt):
    adopt("kn")
    for words in (["generate", "kn", "--samples", "100000"], ["next", "kn", "--top", "0"]):
        with subprocess.Popen([NEXTWORD, *words], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as command:
            command.stdout.close()
            assert command.stderr.read() == b""


def test_a_closed_standard_stream_is_no_error(adopt):
    adopt("kn")
    done = subprocess.run(["sh", "-c", '"$0" generate kn >&- <&-', NEXTWORD], capture_output=True)
    assert done.returncode == 0
    assert done.stderr == b""


def test_runs_started_at_once_with_no_name_each_get_one(tiny):
    with ThreadPoolExecutor(5) as pool:
        names = pool.map(lambda _: rows("train", tiny)[0]["name"], range(5))
    assert sorted(names) == ["tiny-kn", *(f"tiny-kn-{n}" for n in range(2, 6))]


@pytest.mark.parametrize("request_", ["stop", "SIGTERM"])
def test_a_stop_is_heeded_even_in_a_step_that_never_ends(workspace, tiny, write, monkeypatch, request_):
    stuck = """
import hashlib, pathlib
import engine.training.ngram
def stuck(*_):
    pathlib.Path("stuck").touch()
    hashlib.pbkdf2_hmac("sha256", b"", b"", 2**31 - 1)  # like torch, it runs no handler of signals
engine.training.ngram.estimate = stuck
"""
    with monkeypatch.context() as patch:
        patch.setenv("PYTHONPATH", str(write(stuck, "site/sitecustomize.py").parent))
        folder = workspace.home.folder(workspace.start(tiny, name="m"))
    wait_for(Path("stuck").exists)
    if request_ == "stop":
        workspace.stop("m")
    else:
        os.kill(worker_pid(folder.path), signal.SIGTERM)
    wait_for(lambda: not folder.is_locked())
    assert workspace.listing("m").status == "paused"
    workspace.resume("m")
    assert workspace.wait("m").status == "done"


def test_a_suspended_worker_keeps_its_budget(workspace):
    folder = workspace.home.folder(workspace.start("starter", name="m", model="rnn", width=8, seconds=600))
    wait_for(lambda: folder.has(RESUME))
    os.kill(worker_pid(folder.path), signal.SIGSTOP)
    saved_at = (folder.path / RESUME).stat().st_mtime
    spent_before = folder.read_header(RESUME)["position"]["seconds"]
    time.sleep(4)
    workspace.stop("m")
    os.kill(worker_pid(folder.path), signal.SIGCONT)
    spent = workspace.wait("m").seconds - spent_before
    assert spent < time.time() - saved_at - 3  # a slow machine only widens the gap


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_a_worker_holds_no_file_once_its_lock_is_free(workspace, tiny):
    folder = workspace.home.folder(workspace.start(tiny, name="m", model="rnn", seconds=600))
    wait_for(lambda: workspace.listing("m").usable)
    pid = worker_pid(folder.path)
    workspace.stop("m")
    with (folder.path / "lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert glob.glob(f"/proc/{pid}/fd/*") == []
