"""A model of one style of quotation marks reads a text in another."""

import re

import pytest

from engine.lab.compare import compare
from engine.lab.conditions import Conditions
from engine.lab.settings import LabSettings
from tests.support.texts import TALES, given_text, piped

BOOK, STORY = TALES[:60_000], TALES[60_000:]
STYLES = {"straight": '""\'', "curly": "“”’", "low": "„“’", "French": "«»’", "German": "»«’"}


def styled(text, style):
    opening, closing, apostrophe = STYLES[style]
    text = re.sub(r'(?<!\S)"', "\0", text).replace('"', closing).replace("\0", opening)
    return text.replace("'", apostrophe)


@pytest.mark.parametrize("tokens", ["word", "char"])
@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("curly", "straight"),
        ("straight", "curly"),
        ("low", "straight"),
        ("German", "curly"),
        ("curly", "German"),
    ],
)
def test_a_text_scores_the_same_in_any_style(workspace, ours, theirs, tokens):
    model = workspace.train(piped(styled(BOOK, ours)), order=3, tokens=tokens)
    own, other = (model.evaluate(text=styled(STORY, style)) for style in (ours, theirs))
    assert other.perplexity == pytest.approx(own.perplexity, rel=0.002)
    assert any(note.startswith("Quotation marks are read") for note in other.notes)
    assert not any(note.startswith("Quotation marks are read") for note in own.notes)


def test_a_stray_quote_in_training_does_not_pass_for_knowing_its_style(workspace):
    book = 'It was 6" long. ' + styled(BOOK, "curly")
    model = workspace.train(piped(book), order=3)
    own, other = (model.evaluate(text=styled(STORY, style)).perplexity for style in ("curly", "straight"))
    assert other == pytest.approx(own, rel=0.002)
    assert not model.codec.encode([book]).respelled


def test_space_separated_tokens_stay_exact(workspace):
    model = workspace.train(piped("“ a ” don’t\n"), tokens="space")
    assert model.codec.encode(['" a " don\'t']).known.tolist() == [False, True, False, False, True]


def test_a_valid_file_is_read_in_the_corpus_style(workspace):
    book = piped(styled(BOOK, "curly"))
    own, other = (workspace.read(book, valid=piped(styled(STORY, style))) for style in ("curly", "straight"))
    assert other.valid.ids.tolist() == own.valid.ids.tolist()


def test_models_of_two_styles_are_compared_on_the_same_tokens(cli, workspace, write):
    for style in ("curly", "straight"):
        workspace.train(piped(styled(BOOK, style)), name=style, order=3)
    for text in ([], ["--text", write(STORY)]):
        first, second = cli("compare", "curly", "straight", *text, "--samples", 2, "--json").rows
        assert second["rank"] == 2
        assert second["perplexity"] == pytest.approx(first["perplexity"], rel=0.03)


def test_the_order_of_the_names_changes_no_score(workspace):
    """Both styles are known, but this word only in one."""
    halves = piped(styled(TALES[:35_000], "curly") + " Zorp’s hat."), piped(TALES[35_000:])
    twins = [workspace.train(*halves, order=2) for _ in range(2)]
    first, second = compare(twins, Conditions(LabSettings(samples=2), given_text("It was Zorp's hat."))).rows
    assert first.perplexity == second.perplexity
    assert first.unknown == second.unknown
