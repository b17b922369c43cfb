"""Real processes: the installed command, and the workers that it leaves."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from engine.store.folder import Folder

NEXTWORD = str(Path(sys.executable).with_name("nextword"))
#: Seconds after which a wait is taken for a hang. It is so long that no load on the machine explains it.
PATIENCE = 300


def nextword(*words, check=True, **options):
    done = subprocess.run(
        [NEXTWORD, *map(str, words)], capture_output=True, text=True, timeout=1800, **options
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert not check or done.returncode == 0, done.stderr
    return done


def rows(*words, **options):
    return [json.loads(line) for line in nextword(*words, "--json", **options).stdout.splitlines()]


def wait_for(condition, seconds=PATIENCE):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
    return result


def worker_pid(folder):
    lines = (folder / "events.jsonl").read_text().splitlines()
    return [json.loads(line)["pid"] for line in lines if '"launched"' in line][-1]


def kill_worker(folder):
    """SIGKILL the worker that holds this model's folder, if one does, and wait until it has gone."""
    if Folder(folder).is_locked():
        pid = worker_pid(folder)
        if pid != os.getpid():
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
            wait_for(lambda: not Folder(folder).is_locked())


def end_workers(under):
    for lock in Path(under).glob("**/models/[!.]*/lock"):
        with suppress(FileNotFoundError):
            kill_worker(lock.parent)
