from pathlib import Path

from tests.support.pilot import playing


async def test_experiments_run_cancel_and_apply(adopt):
    adopt("bigram")
    async with playing(size=(80, 24)) as user:
        await user.until(lambda: len(user.app.playground.training.listings) == 2)
        await user.press("4", then="starter-kn predicts best")
        await user.press("s", then="new ")
        await user.press("escape", "2", "escape", then="Cancelled")
        await user.press("3", then="Unseen n-grams")
        await user.press("4", then="tokens of context")
        await user.press("2", then="The closest to real text")
        await user.press("down", "a", then="Now generating with starter-kn: greedy")
        await user.until("greedy cuts here")


async def test_the_report_asks_before_overwriting(write):
    write("mine", "outputs/prompt-generation-designer.md")
    async with playing() as user:
        await user.until(lambda: user.app.playground.training.listings)
        await user.press("4", "5", "enter", "enter", then="Replace it?")
        await user.press("n")
    assert Path("outputs/prompt-generation-designer.md").read_text() == "mine"
