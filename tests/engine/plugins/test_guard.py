"""Code that never returns, or that reads the keyboard, is ended with its file and line."""

import io
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from engine import UserError
from engine.base.errors import where_stopped
from engine.base.messages import Message
from engine.base.progress import Cancelled, listening
from engine.plugins import guard
from engine.plugins.guard import Place
from tests.support.pilot import User, playing
from tests.support.plugins import COUNTING, SIZED, changed, line_of
from tests.support.processes import NEXTWORD, wait_for
from tests.support.terminal import ENTER, ESCAPE, UP, Terminal
from tui.app import Nextword

OCCASION = Message("This was in a test.")
SPIN = "while True: pass"
SLEEP = "__import__('time').sleep(1e6)"
#: Where a line can be put: the class, and the line that it goes before.
PLACES = {
    "file": (COUNTING, "class Bigram"),
    "train": (COUNTING, "        self.pairs, self"),
    "prob": (COUNTING, "        before = context"),
    "init": (SIZED, "        self.table ="),
    "forward": (SIZED, "        outputs, state ="),
}


def with_line(place, line):
    source, before = PLACES[place]
    indent = before[: len(before) - len(before.lstrip())]
    source = changed(source, before, f"{indent}{line}\n{before}")
    return source, f"mine.py, line {line_of(source, line)}: "


@pytest.fixture
def impatient(monkeypatch):
    """The line that is put in is the only one to run out of time, however busy the machine."""
    monkeypatch.setenv("NEXTWORD_PLUGIN_SECONDS", "0.1")
    monkeypatch.setattr(
        guard, "is_importing_a_library", lambda stack: not any(frame.line in (SPIN, SLEEP) for frame in stack)
    )


@pytest.mark.parametrize("line", [SPIN, SLEEP], ids=["loop", "sleep"])
@pytest.mark.parametrize("place", PLACES)
def test_the_time_limit_ends_it_and_the_next_file_is_checked(workspace, write, tiny, impatient, place, line):
    source, where = with_line(place, line)
    findings = workspace.check(write(source, "mine.py"), write(COUNTING, "good.py"), tiny)
    [failed] = [each for each in findings if not each.holds]
    assert failed.detail.startswith(f"{where}The code had not returned")
    assert sum(each.file.endswith("good.py") for each in findings) == 8


def test_the_limit_is_for_each_call_and_can_be_set(monkeypatch):
    monkeypatch.setenv("NEXTWORD_PLUGIN_SECONDS", "0.9")
    turns, reports = threading.Semaphore(0), []

    class Ticks:
        """Each wait lets one call be made, so the ten together wait for twice the limit."""

        def wait(self, seconds):
            made = len(calls.returned)
            if made < 10:
                turns.release()
                wait_for(lambda: len(calls.returned) > made)
            return made == 10

        def set(self):
            pass

    calls = guard.Calls(turns.acquire, [()] * 10, Place(__file__, 1), "Slow", str, finished=Ticks())
    with listening(lambda share, stage: reports.append(share)):
        assert calls.results() == [True] * 10
    assert reports == [made / 10 for made in range(1, 11)]
    with pytest.raises(UserError, match="had not returned after 1 s"):
        guard.call(turns.acquire, Place(__file__, 1), "Stuck", OCCASION)
    turns.release()
    monkeypatch.setenv("NEXTWORD_PLUGIN_SECONDS", "soon")
    with pytest.raises(UserError, match="NEXTWORD_PLUGIN_SECONDS cannot be soon"):
        guard.call(int, Place(__file__, 1), "Quick", OCCASION)


@pytest.mark.parametrize("catches_all", [False, True])
def test_a_call_that_is_cancelled_stops_running(catches_all):
    threads = []

    def spin():
        threads.append(threading.current_thread())
        while True:
            try:
                while True:
                    sum(range(100))
            except BaseException:
                if not catches_all:
                    raise

    def cancel(share, stage):
        if threads:
            raise Cancelled

    with listening(cancel), pytest.raises(Cancelled) as raised:
        guard.call(spin, Place(__file__, 1), "Spinner", OCCASION)
    assert where_stopped(raised.value).startswith("test_guard.py, line ")
    [thread] = threads
    wait_for(lambda: not thread.is_alive() or [frame.name for frame in thread.stack()[-1:]] == ["wait"])


@pytest.mark.parametrize(
    "line",
    [
        "input('Name? ')",
        "sys.stdin.readline()",
        "list(sys.stdin)",
        "sys.stdin.buffer.read()",
        "builtins.input()",
    ],
)
def test_standard_input_is_not_read(workspace, write, tiny, monkeypatch, line):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"typed\n")))
    source, where = with_line("train", f"import builtins, sys; {line}")
    workspace.plug_in(write(source, "mine.py"))
    with pytest.raises(UserError, match=f"{where}A plug-in cannot read from the keyboard"):
        workspace.train(tiny, model="Bigram")
    assert input() == "typed"


@pytest.mark.parametrize("place", ["file", "prob", "forward"])
def test_stop_pauses_a_worker_and_says_where_it_was(cli, workspace, write, tiny, place):
    [kind] = workspace.plug_in(write(PLACES[place][0], "mine.py"))
    source, where = with_line(place, SPIN)
    write(source, "mine.py")
    name = workspace.start(tiny, model=kind)
    wait_for(lambda: workspace.listing(name).run.working.stage.endswith(f"line {line_of(source, SPIN)}"))
    assert f"is paused. {where}The code was stopped there" in cli("stop", name).out


def test_ctrl_c_ends_a_command_cleanly_even_inside_torch(write):
    source, _ = with_line(
        "forward", "while True: open('begun', 'w').close(); nn.Linear(999, 999).weight.inverse()"
    )
    with subprocess.Popen([NEXTWORD, "check", write(source, "mine.py")], stderr=subprocess.PIPE) as command:
        wait_for(Path("begun").exists)
        command.send_signal(signal.SIGINT)
        said = command.stderr.read().decode()
    assert "Traceback" not in said
    assert f"mine.py, line {line_of(source, 'while True')}: The code was stopped there" in said
    assert command.returncode == 130


@pytest.mark.parametrize("place", ["train", "prob"])
async def test_escape_frees_the_app_and_so_it_does_at_the_next_start(workspace, write, adopt, place):
    adopt("kn")
    workspace.plug_in(write(COUNTING, "mine.py"))
    workspace.train("starter", name="stuck", model="Bigram")
    source, where = with_line(place, SLEEP)
    waiting = f"waiting for Bigram, at line {line_of(source, SLEEP)}"
    async with playing() as user:
        await user.ask(lambda session: session.use("stuck"))
        await user.settle()
        write(source, "mine.py")
        user.app.playground.driver.do(lambda session: session.use("stuck"))
        await user.until(waiting)
        await user.press("escape", then=where)

    app = Nextword()
    async with app.run_test(size=(120, 40)) as pilot:
        user = User(app, pilot)
        await user.until(waiting)
        await user.press("escape", then=where)
        await user.until(lambda: user.view and user.view.model != "stuck")
        await user.press("space", then=lambda: user.view.length > 10)


async def test_escape_frees_the_lab(workspace, write):
    workspace.plug_in(write(COUNTING, "mine.py"))
    workspace.train("starter", name="stuck", model="Bigram")
    source, where = with_line("prob", SPIN)
    async with playing() as user:
        await user.ask(lambda session: session.use("stuck"))
        await user.settle()
        write(source, "mine.py")
        await user.press("4", then="waiting for Bigram")
        await user.press("escape", then=where)


def test_even_the_first_descriptor_gives_no_keys_and_the_app_quits_while_it_waits(workspace, write):
    file = write(COUNTING, "mine.py")
    workspace.plug_in(file)
    workspace.train("starter", name="thief", model="Bigram")
    source, where = with_line("train", "while True: __import__('os').read(0, 99)")
    write(source, "mine.py")
    with Terminal(NEXTWORD, "--plugin", file) as terminal:
        terminal.until("what could come next")
        terminal.press("2", then="thief")
        terminal.press(UP + ENTER, then="waiting for Bigram")
        terminal.press(ESCAPE, then=where)
        terminal.press("2" + ENTER, then="waiting for Bigram")
        terminal.press("q")
        assert terminal.exit_status() == 0
