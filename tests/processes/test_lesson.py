"""The lesson from end to end, in a real pty, by the keys that it asks for."""

import re

from tests.support.processes import NEXTWORD
from tests.support.terminal import DOWN, ENTER, LEFT, UP, Terminal

SIZE = (80, 24)


def lesson_in(screen):
    """Its lines as one, without the key bar under them."""
    _, _, panel = screen.partition(" Lesson ")
    return " ".join(panel.split())


def take(terminal, title, *keys, finds):
    """Each key must be one that the step names, apart from those that shorten a run. None waits."""
    terminal.until(lambda screen: f"of 15 · {title}" in screen and "Press" in lesson_in(screen))
    asked = lesson_in(terminal.text)
    assert "✓" not in asked
    for name, key in keys:
        assert not name or re.search(rf"(Press|press|then|and) {re.escape(name)}[ ,.]", asked)
        if name is None:
            terminal.until(key)
        else:
            terminal.press(key)
    terminal.until(lambda screen: re.search(f"✓ .*{finds}", lesson_in(screen)))
    terminal.press("N")


def test_the_lesson_is_offered_walked_left_and_taken_up_again(workspace):
    enter = ("enter", ENTER)
    with Terminal(NEXTWORD, size=SIZE) as terminal:
        terminal.until("Take the lesson")
        terminal.press("L")
        take(terminal, "Counting", ("#", "#"), finds="“she went” 8 times.*“to”.* 3 / 8 = 37.5%")
        take(
            terminal,
            "Smoothing",
            ("%", "%"),
            finds="“to” 37.5%, and smoothing cuts that to 27.4%. “on” never.* 5.7%",
        )
        take(
            terminal,
            "The sampler",
            ("s", "s"),
            ("↑", UP * 2),
            finds="At temperature 1 and top-p 0.9, .*“to”.* gave it 27.4%",
        )
        take(terminal, "Beam search", ("b", "b"), finds="[Bb]eam search found")
        rounds = ("", f"the{ENTER}{ENTER}" * 10)
        take(terminal, "Guess the next", ("Q", "Q"), (None, "round 1 of"), rounds, finds="perplexity, here")
        take(terminal, "Perplexity", ("t", "t"), enter, finds="212.2 .* worse than starter-kn, at 42.9")
        take(terminal, "Sparsity", ("6", "6"), finds="31% of the bigrams.* 85% of the 8-grams")
        terminal.until("A network")
        terminal.press("q")
        assert terminal.exit_status() == 0

    with Terminal(NEXTWORD, size=SIZE) as terminal:
        take(terminal, "A network", ("t", "t"), ("", f"{DOWN}3"), enter, finds="starter-lstm has perplexity")
        wait, rewind = (None, "starter-lstm-2"), ("←", LEFT)
        take(terminal, "Rewinding", ("t", "t"), enter, wait, rewind, finds="overfitting.* recites")
        take(terminal, "Forgetting", ("7", "7"), finds="starter-kn can see only the last 2 .*starter-lstm ")
        take(terminal, "The vanishing gradient", ("B", "B"), finds="(The bars shrink|10 tokens back)")
        take(terminal, "A look inside", ("u", "u"), finds=r"neuron \d+.*untrained")
        briefly = ("", f"{DOWN}2")
        take(terminal, "The Transformer", ("t", "t"), briefly, enter, finds="starter-lstm, at .*Press N")
        take(terminal, "The copy race", ("Z", "Z"), finds="Transformer gets 100% .* Attention looks straight")
        take(
            terminal, "In parallel", ("Z", "Z"), ("space", " "), finds="That is why it won.* ends the lesson"
        )
        terminal.until("That was the lesson")
        assert " Lesson " not in terminal.text
    assert [each.kind for each in workspace.models()] == ["ngram", "ngram", "lstm", "lstm", "transformer"]
