"""The homework's two classes must be the lesson's models, wherever the student keeps them."""

import pytest

from engine.plugins.source import digest_of
from tests.support.homework import BEAM_SEARCH, BIGRAM, HEAD, NETWORK, SOLUTION
from tests.support.plugins import changed

FORMULA, IS_AN_LSTM = "the bigram's formula", "is an LSTM"
CELL = "states, hidden = self.cell(self.table(x), hidden)"
UNIGRAM = changed(
    BIGRAM,
    *("self.pairs[context, word]", "self.singles[word] * (word != '<s>')"),
    *("self.singles[context]", "self.pairs.total()"),
)
BY_HAND = """steps = []
        for each in self.table(x).unbind(1):
            hidden = self.cell(each, hidden)
            steps.append(hidden[0])
        states = torch.stack(steps, 1)"""


def failures(workspace, path):
    return {each.check: each.detail for each in workspace.check(path) if not each.holds}


@pytest.mark.parametrize(
    ("code", "check", "words"),
    [
        (UNIGRAM, FORMULA, "it is a unigram model"),
        (
            changed(BIGRAM, "= alpha,", "= 1,"),
            FORMULA,
            "It adds 1 to each count, and not alpha. With alpha=0.5",
        ),
        (changed(NETWORK, "nn.LSTM", "nn.GRU"), IS_AN_LSTM, "nn.GRU"),
        (
            changed(
                NETWORK,
                "LSTM(embed_dim, hidden_dim, batch_first=True)",
                "Linear(embed_dim, hidden_dim)",
                CELL,
                "states = self.cell(self.table(x))",
            ),
            IS_AN_LSTM,
            "Only the last token matters",
        ),
        (
            changed(NETWORK, "Linear(hidden_dim,", "Linear(embed_dim,"),
            IS_AN_LSTM,
            "embed_dim and hidden_dim differ",
        ),
        (changed(NETWORK, "head(states)", "head(states).relu()"), "logits, not probabilities", "ReLU"),
    ],
    ids=["unigram", "alpha", "gru", "no memory", "sizes", "relu"],
)
def test_a_sound_model_that_is_not_the_lessons_is_told_so(workspace, write, code, check, words):
    found = failures(workspace, write(HEAD + code + BEAM_SEARCH, "homework.py"))
    assert list(found) == [check]
    assert words in found[check]


@pytest.mark.parametrize(
    "code",
    [
        BIGRAM.replace("alpha=1.0", "alpha=0.1").replace("alpha", "k"),
        changed(
            NETWORK,
            "LSTM(embed_dim, hidden_dim, batch_first=True)",
            "LSTMCell(embed_dim, hidden_dim)",
            CELL,
            BY_HAND,
        ),
    ],
    ids=["another name for alpha", "a cell at a time"],
)
def test_the_lessons_model_passes_however_it_is_written(workspace, write, code):
    assert failures(workspace, write(HEAD + code + BEAM_SEARCH, "homework.py")) == {}


def test_a_model_that_is_no_homework_need_not_be_the_lessons(workspace, write):
    assert failures(workspace, write(HEAD + UNIGRAM, "mine.py")) == {}


def test_parts_may_be_imported_and_a_missing_one_is_named(workspace, write):
    write(HEAD + BIGRAM.replace("BigramLM", "Pairs") + BEAM_SEARCH, "li/parts/of_mine.py")
    path = write(HEAD + "from parts.of_mine import Pairs as BigramLM, beam_search", "li/homework.py")
    found = workspace.check(path)
    assert {(each.model, each.holds) for each in found} == {("BigramLM", True), ("beam_search", True)}
    assert "RNNLM is missing." in found[0].not_checked
    assert workspace.plug_in(path) == ["BigramLM"]
    assert workspace.train("starter", name="mine", model="BigramLM").run.valid_perplexity < 300


def test_filling_in_the_name_leaves_the_models_up_to_date(write):
    unnamed, named = write(changed(SOLUTION, "王小明", ""), "a.py"), write(SOLUTION, "b.py")
    assert digest_of("RNNLM", unnamed) == digest_of("RNNLM", named)


def test_a_pair_that_is_not_unpacked_is_named(workspace, write):
    path = write(HEAD + changed(NETWORK, "states, hidden =", "states =") + BEAM_SEARCH, "homework.py")
    [detail] = failures(workspace, path).values()
    assert "returns a pair" in detail
