"""The training form gives a user's class its arguments."""

import pytest

from tests.support.pilot import playing
from tests.support.plugins import COUNTING, changed


async def test_the_form_asks_for_a_missing_argument_and_offers_it_again(workspace, write):
    source = changed(COUNTING, "    k = 0.05", "    def __init__(self, k, times): self.k = k * times")
    workspace.plug_in(write(source, "mine.py"))
    async with playing() as user:
        await user.press("t", "right", "right", then="[Bigram]")
        await user.press("enter", then="Bigram needs the arguments k, times")
        await user.press("down")
        await user.enter("k=0.5 times=2", then=lambda: user.view.model == "starter-Bigram")
        await user.press("2", "r", then="k=0.5|times=2")
    ours = workspace.train("starter", order=2, smoothing="add")
    theirs = workspace.listing("starter-Bigram")
    assert theirs.run.valid_perplexity == pytest.approx(ours.run.valid_perplexity, rel=1e-5)
