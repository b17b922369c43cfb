"""Beam search as a growing tree."""

import math
import re

import pytest

from engine.base.progress import silent
from engine.decoding.settings import Sampler
from engine.playground.beam_trace import Fate
from engine.playground.session import Session
from tests.support.pilot import playing
from tui.generate.beam import headline, opening_step
from tui.generate.beam_tree import BeamTree, legend

#: The room for the tree at 80×24 with the lesson, at 80×24, at 120×40 and at 200×55.
ROOMS = [(76, 11), (76, 17), (116, 31), (196, 46)]
#: Greedy takes "left", which leads to many improbable words.
FORK = [f"go left {word} now" for word in "abcdefg"] + ["go right home"] * 4 + ["go right back"] * 2
CHINESE = "孫悟空道：師父，我們走罷。\n八戒道：哥哥，你那裏去？\n三藏道：徒弟，我們那裏去？\n" * 3


def search(workspace, name, prompt, width, ban=()):
    session = Session(workspace)
    session.use(name)
    session.sampler = Sampler(ban=ban)
    session.set_prompt(prompt)
    return session.beam(width, silent)


@pytest.fixture
def fork(workspace, write):
    workspace.train(write("\n".join(FORK)), name="fork", order=2, smoothing="mle")
    return search(workspace, "fork", "go", 2)


def plain(lines):
    return [each.plain.rstrip() for each in lines]


def test_a_search_worked_by_hand(fork):
    prompt, ruler, *lines = plain(BeamTree(fork, "go", 4, 100, 12).draw(3))
    rows = [re.sub("[█▉▊▋▌▍▎▏]+ ?", "", each).rstrip() for each in lines[::2]]  # they are evenly spaced
    assert [prompt, ruler, *rows] == [
        "go",
        "┃  step 1        step 2       step 3        probability of the whole path",
        "┡━ left 54% ━━┯━ a 14% ✗ ╍╍╍╍ now 100%      7.7% ← greedy",
        "│             ├─ b 14% ✗",
        "│             ╰─ c 14% ✗",
        "╰─ right 46% ─┬─ home 67% ─── </s> 100% ✓    31% ← best",
        "              ╰─ back 33% ─── </s> 100% ✓    15%",
    ]


def test_the_headline_compares_the_best_with_greedy(fork):
    assert headline(fork, 1)[0] == "So far greedy's text is also the beam's best."
    assert headline(fork, 2) == (
        "So far the beam's best is 4 times as probable as greedy's text.",  # 4/13 against 1/13
        "They part at step 1, where greedy took the most probable token.",
    )
    assert headline(fork, 3)[1].startswith("The best has finished.")
    assert [opening_step(fork, width) for width in (80, 200)] == [2, 2]  # one short of the last


def test_the_headline_owns_up_when_greedy_wins(workspace, write):
    lines = [f"go left {word}" for word in "abc"] * 7
    lines += [f"go right {way} {number}" for way in ("up", "down") for number in "pqrstuvwxy"]
    workspace.train(write("\n".join(lines)), name="trap", order=2, smoothing="mle")
    trace = search(workspace, "trap", "go", 2)
    assert headline(trace, len(trace.steps)) == (
        "Greedy's text is 7 times as probable as the beam's best.",
        "The beam pruned it too soon.",
    )


@pytest.mark.parametrize(
    ("name", "prompt", "width"),
    [("kn", "The old", 1), ("kn", "The old", 4), ("lstm", "", 64), ("list-kn", "s", 8), ("zh", "八戒", 4)],
)
def test_every_step_fits_and_shows_the_best_and_greedy(workspace, adopt, write, name, prompt, width):
    if name == "zh":
        workspace.train(write(CHINESE), name="zh")
    else:
        adopt(name)
    trace = search(workspace, name, prompt, width)
    for room in ROOMS:
        tree = BeamTree(trace, prompt * 100, len(trace.steps), *room)
        for step, now in enumerate(trace.steps, 1):
            lines = tree.draw(step)
            assert len(lines) == room[1]
            assert max(each.cell_len for each in lines) <= room[0]
            assert max(map(len, headline(trace, step))) <= 76
            for node, mark in (
                (now.best, "← best"),
                (now.greedy, "← best" if now.best is now.greedy else "← greedy"),
            ):
                [marked] = [each for each in plain(lines) if mark in each]
                if node.path_log_prob > -12:
                    shown = re.findall(r"([\d.]+)%", marked)[-1]
                    assert float(shown) == pytest.approx(100 * math.exp(node.path_log_prob), rel=0.05)

            live = sum(node.fate is Fate.LIVE for node in now.nodes)
            kept = live + sum(node.fate is Fate.FINISHED for node in now.nodes)
            lit = sum(any("reverse" in str(span.style) for span in each.spans) for each in lines)
            hidden = re.search(r"(\d+) more live", lines[0].plain)
            assert live <= lit + (int(hidden[1]) if hidden else 0) <= kept
            assert width > 4 or not hidden


def test_nothing_moves_while_a_page_grows(workspace, adopt):
    adopt("kn")
    tree = BeamTree(search(workspace, "kn", "The old", 4), "The old", 24, 116, 31)

    def tokens(step):
        found = ((y, re.finditer(r"[a-z]+ \d+%", text)) for y, text in enumerate(plain(tree.draw(step))))
        return {(y, match.start(), match[0]) for y, matches in found for match in matches}

    assert tokens(1) < tokens(2) < tokens(3) < tokens(4) < tokens(5)


def test_a_path_that_finished_earlier_runs_off_the_scale(fork):
    lines = plain(BeamTree(fork, "go", 4, 100, 7).draw(4))
    [greedy], [best] = ([each for each in lines if mark in each] for mark in ("← greedy", "← best"))
    assert greedy.count("█") == best.count("█") + best.count("▶") > best.count("█")


def test_a_deep_search_folds_its_shared_beginning_into_the_prompt(workspace, write):
    counting = "one two three four five six seven eight nine ten eleven twelve"
    workspace.train(write(f"{counting} a\n{counting} b\n"), name="count", order=2, smoothing="mle")
    lines = plain(BeamTree(search(workspace, "count", "one", 2), "one", 12, 76, 17).draw(12))
    assert lines[0].startswith("one two three four five six seven")
    assert "step 12" in lines[1]
    assert "three" not in "".join(lines[1:])


@pytest.mark.parametrize(
    ("ban", "who", "row"),
    [(("now",), "Greedy", "a 14% ✗ .* ← greedy"), (("home", "back", "now"), "The beam", "right 46% ✗ ")],
)
def test_a_dead_end_is_named_and_marked(workspace, fork, ban, who, row):
    trace = search(workspace, "fork", "go", 12, ban)
    last = len(trace.steps)
    picture = "\n".join(plain(BeamTree(trace, "go", last, 76, 17).draw(last)))
    assert headline(trace, last)[1] == f"{who} reached a dead end."
    assert re.search(row, picture)


def test_a_tiny_room_and_a_narrow_legend(fork):
    assert all(BeamTree(fork, "go", 4, 76, height).draw(3)[0].plain == "go" for height in range(-2, 5))
    assert legend(40).plain == "━━ greedy · ── live · ✗ pruned"


async def test_the_keys_grow_the_tree_widen_it_and_take_a_result(workspace, fork):
    session = Session(workspace)
    session.use("fork")
    session.set_prompt("go")
    session.save()
    async with playing(size=(80, 24)) as user:
        await user.press("b", then="width 4 · step 2 of 3")
        assert "home 67%" in user.text
        assert "Result" not in user.text
        await user.press("right", "right", then="Result of beam: right home")
        await user.press("home", then="step 1 of 3")
        assert "home 67%" not in user.text
        await user.press("-", "-", "-", then="A beam of width 1 is greedy decoding.")
        await user.press("+", then="width 2 · step 1")
        await user.press("V", then="Results")
        assert re.search(r"▸ beam +-1\.18 +-0\.39 +right home </s>", user.text)  # log 4/13
        assert "beam, penalty 1" in user.text
        await user.press("V", "up", then="Result of greedy: left a now")
        assert "step 4 of 4" in user.text
        await user.press("enter")
        assert (await user.written()).strip() == "go left a now"
