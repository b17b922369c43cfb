"""Kills a real ssh client while training and streaming. The server is a throwaway one on loopback."""

import os
import re
import shutil
import signal
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import psutil

from engine import Workspace
from engine.playground.session import Session
from tests.benchmarks.measure import tell
from tests.support.processes import NEXTWORD, wait_for
from tests.support.terminal import DOWN, ENTER, Terminal


@contextmanager
def server(folder):
    """Yields the server's process, and the words of a client that logs in to it."""
    sshd = shutil.which("sshd", path=os.environ["PATH"] + ":/usr/sbin")
    if not sshd:
        raise NotImplementedError("OpenSSH's server is not installed")
    for key in ("host", "user"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key], check=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (folder / "config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host\nAuthorizedKeysFile {folder}/user.pub\n"
        "PasswordAuthentication no\nStrictModes no\nUsePAM no\nPidFile none\n"
    )
    (folder / "known").write_text(f"[127.0.0.1]:{port} {(folder / 'host.pub').read_text()}")
    if os.getuid() == 0:
        os.makedirs("/run/sshd", exist_ok=True)
    process = psutil.Popen([sshd, "-D", "-f", folder / "config"])
    try:
        wait_for(process.net_connections, 10)
        options = ["-F", "none", "-i", folder / "user", "-o", f"UserKnownHostsFile={folder}/known"]
        yield process, ["ssh", "-t", *options, "-p", port, "127.0.0.1"]
    finally:
        process.terminate()


def main(scratch):
    workspace = Workspace()
    with server(Path(scratch)) as (sshd, client):
        command = [*client, f"NEXTWORD_HOME={workspace.home.path} LANG=C.UTF-8 exec {NEXTWORD}"]
        with Terminal(*command) as terminal:
            terminal.until("▸ wall")
            terminal.press(f"t{DOWN}120{ENTER}")
            terminal.until("↑ perplexity")
            terminal.press(" ", then="playing")
            terminal.listen(3)
            opening = re.search(r"The cat sat on the.{40}", terminal.text)[0]
            [app] = [child for child in sshd.children(recursive=True) if NEXTWORD in child.cmdline()]
            began = time.perf_counter()
            terminal.process.kill(signal.SIGKILL)
            wait_for(lambda: not app.is_running() or app.status() == psutil.STATUS_ZOMBIE, 10)
            tell("the app exits after the client is killed, s", time.perf_counter() - began)
        before = workspace.listing("starter-lstm")
        text = Session(workspace).text()
        with Terminal(*command) as terminal:
            terminal.until(opening)
            terminal.until("↑ perplexity")
            terminal.press("q")
            assert terminal.exit_status() == 0
    after = workspace.listing("starter-lstm")
    assert before.status == "training"
    assert after.status == "training"
    assert Session(workspace).text() == text
    assert after.run.curve[: len(before.run.curve)] == before.run.curve
    print("Training went on, and the next start showed the same curve and the same text.")
