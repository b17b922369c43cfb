import pytest

from engine import Workspace
from tests.support.pilot import playing
from tests.support.texts import HOSTILE, TALES, TINY, UNCLEAR


async def test_a_file_is_opened_with_completion_and_its_reading_changed(write):
    write(TINY, "texts/animals.txt")
    async with playing() as user:
        await user.press("o", then="pride_and_prejudice")
        await user.press("t", "e", "tab", "tab", then="texts/animals.txt")
        await user.press("enter", then="Generate · animals-kn")
        assert all(words in user.text for words in ("words in lines", "12 tokens"))
        assert "red fox runs </s>" in user.prose
        await user.press("O", "right", "right", "enter", then="characters in lines")
        await user.until("Generate · animals-kn-2")


@pytest.mark.parametrize(
    ("content", "message"), [(None, "no file or folder"), (b"", "is empty"), (b"%PDF-1.4", "a PDF file")]
)
async def test_a_bad_file_gets_a_message_and_nothing_is_lost(write, content, message):
    if content is not None:
        write(content, "bad.txt")
    async with playing("bad.txt") as user:
        await user.until(message)
        assert "nextword · starter" in user.text
        assert await user.written() == "The cat sat on the"


async def test_several_files_open_and_skipped_ones_are_listed(write):
    write("One came.", "a b.txt")
    write("Two came.", "more/b.txt")
    write(b"%PDF-1.4", "more/c.pdf")
    async with playing() as user:
        await user.press("o")
        await user.enter("'a b.txt' mo*", then="Skipped 1 file")
        await user.until("Generate · a-b-kn")
        await user.press("1", "enter", then="c.pdf is a PDF file")


async def test_reading_a_long_line_can_be_cancelled(write):
    async with playing(write("The day was long, and so it went. " * 300_000)) as user:
        await user.until("tokenising")
        await user.press("escape", then="vocabulary")
        assert "nextword · starter" in user.text


async def test_users_text_stays_text_in_every_pane(write):
    path = write("\n".join(HOSTILE), "[b]x\x1b[1m.txt")
    shown = [line.replace("\x1b", "␛") for line in HOSTILE]
    async with playing(path) as user:
        await user.until("[b]x␛[1m.txt")
        await user.until("Generate · b-x-1m-kn")
        await user.paste("\n".join(HOSTILE))
        await user.until(lambda: all(line in user.text for line in shown))
        for keys, sign in (
            ("w", "What each order adds"),
            ("b", "probability of the whole path"),
            ("g", "HAMLET"),
            ("e", "HAMLET"),
            ("t", "dropout"),
            ("o", "x␛"),
        ):
            await user.press(keys, then=sign)
            assert "\x1b" not in user.text
            await user.press("escape")


async def test_the_pane_says_how_much_is_repeated(write):
    async with playing(write(TALES * 2)) as user:
        await user.until("51% of the text is repeated")


async def test_an_unclear_encoding_is_picked_from_a_line_in_each(write):
    async with playing(write(UNCLEAR.encode("cp1252"))) as user:
        await user.until("Which encoding?")
        assert "--encoding" not in user.text
        rows = [row for row in user.text.split("\n") if UNCLEAR[:3] in row]
        place = next(number for number, row in enumerate(rows) if UNCLEAR in row)
        await user.press(*["down"] * place, "enter", then="text.txt · Windows-1252")


async def test_strip_is_given_in_the_form_and_what_it_cuts_is_listed(write):
    async with playing(write("We left.{12} It rained.\nWe came back.{3}\n")) as user:
        await user.until("Generate · text-kn")
        await user.press("O", "up", *"{[0-9]+}", "enter", then="After:  We left. It rained.")
        await user.until("Generate · text-kn")
        await user.press("1", "D", then="What was left out")
        assert "{12}" in user.text
        await user.press("escape", "O", then="How to read")
        assert "{[0-9]+}" in user.text


async def test_a_job_that_panics_gets_a_message_and_hangs_nothing(tiny, monkeypatch):
    def panic(*_, **__):
        raise BaseException("a library panicked")

    async with playing() as user:
        monkeypatch.setattr(Workspace, "read", panic)
        await user.press("o")
        await user.enter(tiny.name, then="a library panicked")
        assert "vocabulary 1,340" in user.text
        assert user.faults.pop()


async def test_an_unclear_column_and_an_unknown_speaker_are_asked_for(write):
    rows = [
        f"{who},Where is boat {n} kept?,It is in shed {n} now."
        for n, who in enumerate(["Kit", "[/b]", "Kit"])
    ]
    write("\n".join(["author,question,answer", *rows]), "pairs.csv")
    async with playing("pairs.csv") as user:
        await user.until("Which column?")
        await user.until("It is in shed 0 now.")
        await user.press("down", "enter", then="Taken: 3 records of the column answer")
        await user.until("Generate · pairs-kn")
        await user.press("O", *["down"] * 6, "A", "l", "enter", then="Which speaker?")
        await user.press("down", "enter", then="Taken: 1 record of the column answer")
        assert "[/b]" in user.text


async def test_opening_the_same_text_again_keeps_its_model_in_use(adopt):
    adopt("bigram")
    async with playing() as user:
        await user.until(lambda: len(user.app.playground.training.listings) == 2)
        await user.press("m", "up", "enter", then="Generate · bigram")
        await user.press("o", *"starter", "enter", then=lambda: user.app.playground.pane is user.generate)
        await user.settle()
        assert user.view.model == "bigram"
