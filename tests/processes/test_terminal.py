"""The installed app in a real pty."""

import re
import shlex
import signal

import pytest

from engine.playground.session import Session
from tests.support.processes import NEXTWORD, nextword, wait_for
from tests.support.terminal import DOWN, ENTER, RIGHT, Terminal
from tests.support.texts import HOSTILE, TINY

RESTORED = b"\x1b[?1049l"


def train_lstm(terminal, seconds):
    terminal.press(f"t{DOWN}{seconds}{ENTER}")  # in one burst, as a slow link delivers it


def test_open_a_file_train_an_lstm_stream_and_quit(workspace, write):
    write(TINY * 100, "animals.txt")
    with Terminal(NEXTWORD) as terminal:
        terminal.until("▸ wall")
        terminal.press("o", then="Open a text")
        terminal.press("ani\t", then="animals.txt")
        terminal.press(ENTER, then="Generate · animals-kn")
        train_lstm(terminal, 2)
        terminal.until("animals-lstm finished")
        terminal.press(ENTER, then="Generate · animals-lstm")
        terminal.press(
            " ", then=lambda text: len(re.findall(r"││ (?:red|blue) \w+ (?:runs|sleeps)", text)) >= 2
        )
        terminal.press("q")
        assert terminal.exit_status() == 0
        assert RESTORED in terminal.received


def test_a_dropped_connection_ends_the_app_and_loses_nothing(workspace):
    with Terminal(NEXTWORD) as terminal:
        terminal.until("▸ wall")
        train_lstm(terminal, 900)
        terminal.until("↑ perplexity")
        terminal.press(" ", then="playing")
        terminal.listen(1)
        opening = re.search(r"The cat sat on the.{12}", terminal.text)[0]
        terminal.drop()
        wait_for(lambda: not terminal.process.isalive())
    listing = workspace.listing("starter-lstm")
    assert listing.status == "training"
    text = Session(workspace).text()
    with Terminal(NEXTWORD) as terminal:
        terminal.until(opening)
        terminal.until("↑ perplexity")
        terminal.press("q")
        assert terminal.exit_status() == 0
        assert b"nextword stop starter-lstm" in terminal.received
    assert Session(workspace).text() == text
    assert workspace.listing("starter-lstm").run.curve[: len(listing.run.curve)] == listing.run.curve


def test_two_apps_and_a_command_share_one_home(workspace, tiny):
    with Terminal(NEXTWORD) as first, Terminal(NEXTWORD) as second:
        for terminal in (first, second):
            terminal.until("▸ wall")
        first.press(RIGHT, then="the wall▌")
        second.press(DOWN + RIGHT, then=lambda text: "on the▌" not in text)
        nextword("train", tiny, "--name", "newcomer")
        nextword("delete", "starter-kn")
        for terminal in (first, second):
            terminal.until("newcomer")
            terminal.press("nq")
            assert terminal.exit_status() == 0
    workspace.train("starter", name="starter-kn")
    assert len(list(Session(workspace).tree.branches())) == 3  # the prompt, and each app's choice


def test_a_piped_text_opens_and_sigterm_restores_the_terminal(write):
    path = write("白日依山尽，黄河入海流。\n欲穷千里目，更上一层楼。\n")
    with Terminal("bash", "-c", f"exec {shlex.quote(NEXTWORD)} - < {path}", size=(80, 24)) as terminal:
        terminal.until("characters in lines")
        terminal.until("is ready")
        terminal.press(" ", then="，")
        terminal.process.kill(signal.SIGTERM)
        terminal.exit_status()
        assert RESTORED in terminal.received


@pytest.mark.parametrize(
    ("environment", "forbidden"),
    [
        ({"NO_COLOR": "1"}, rb"\x1b\[(\d+;)*(3[0-8]|4[0-8]|9\d|10\d)(;\d+)*m"),
        ({"TERM": "xterm"}, rb"[34]8;[25];"),
    ],
    ids=["NO_COLOR", "16 colours"],
)
def test_few_colours_and_silence_while_idle(environment, forbidden):
    with Terminal(NEXTWORD, size=(80, 24), **environment) as terminal:
        terminal.until("▸ wall")
        wait_for(lambda: terminal.listen(2) == 0)
        assert not re.search(forbidden, terminal.received)
        assert not re.search(rb"\x1b\[>\d+u", terminal.received)  # kitty's keys would outlast a dropped link


def test_users_text_stays_text_on_a_terminals_standard_output(workspace, write):
    path = write("\n".join(HOSTILE))
    workspace.train(path, name="m", tokens="char", unit="line", order=9, smoothing="mle")
    with Terminal(NEXTWORD, "generate", "m", "--samples", 30, "--seed", 0) as terminal:
        assert terminal.exit_status() == 0
        assert set(terminal.text.split()) == set(" ".join(HOSTILE).replace("\x1b", "␛").split())
    with Terminal(NEXTWORD, "corpus", path, "--tokens", "space") as terminal:
        assert terminal.exit_status() == 0
        assert "a│[/│b│</s>│[Enter│HAMLET]│</s>│:smile:│</s>│bell│␛[31m│" in terminal.text


def test_a_way_of_reading_with_no_text_is_refused():
    with Terminal(NEXTWORD, "--tokens", "char") as terminal:
        assert terminal.exit_status() == 1
        assert "--tokens says how to read a text" in terminal.text
