"""The model's probabilities at the forks of the explored texts."""

import numpy as np
import pytest

from engine.playground.branches import explored, go_to, measure_fork
from engine.playground.session import Session


def exploring(workspace, name, *prompts):
    session = Session(workspace)
    session.use(name)
    for prompt in prompts:
        session.set_prompt(prompt)
    return session


def test_forks_worked_by_hand(workspace, write):
    text = "go left home\n" * 5 + "go right home\n" * 2 + "go right back\n" + "go up\n" * 2
    workspace.train(write(text), name="ways", order=2, smoothing="mle")
    session = exploring(workspace, "ways", "go left", "go right")
    tree = explored(session.explorer)
    outline = list(tree.with_untried(5))
    assert [(branch.depth, branch.text.strip(), branch.untried is None) for branch in outline] == [
        (0, "go", True),
        (1, "left", True),
        (1, "right", True),
        (2, "home", False),
        (2, "back", False),
        (1, "up", False),
    ]
    assert tree.fans[outline[0].key].probabilities == pytest.approx([0.5, 0.3, 0.2])
    assert tree.fans[outline[2].key].probabilities == pytest.approx([2 / 3, 1 / 3])
    go_to(session.explorer, outline[-1])
    assert session.text() == "go up"


def test_a_fork_off_the_present_text_has_its_own_context(workspace, adopt):
    adopt("lstm")
    prompts = ["A cat ran", "A cat the"]
    session = exploring(workspace, "lstm", *prompts, "The old")
    model = session.model
    scores = [model.language_model.score(model.codec.encode_prompt(each).ids)[-1] for each in prompts]
    fork = measure_fork(
        session.explorer, next(each.key for each in session.tree.branches() if each.text == "A cat")
    )
    assert fork.probabilities[:2] == pytest.approx(np.exp(scores), rel=1e-3)
