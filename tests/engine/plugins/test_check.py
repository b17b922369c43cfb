"""`check` passes sound models, and finds each of the usual mistakes."""

import pytest
from torch import nn

from tests.support.plugins import COUNTING, NETWORK, STATELESS, ZEROED, changed

RETURN = COUNTING.splitlines()[-1].strip()
BASE = """
class Base:
    def train(self, units): pass
    def prob(self, word, context): raise NotImplementedError
"""
FEW_POSITIONS = changed(STATELESS, "nn.Embedding(32, 16)", "nn.Embedding(5, 16)")
MISTAKES = {
    "V lacks <unk>": (changed(COUNTING, '{"</s>", "<unk>"}', '{"</s>"}'), "sums to 1"),
    "a log": (changed(COUNTING, RETURN, "return -1.5"), "gives probabilities"),
    "no return": (changed(COUNTING, RETURN, "pass"), "gives probabilities"),
    "a count": (changed(COUNTING, RETURN, "return self.pairs[before, word]"), "gives probabilities"),
    "no smoothing": (
        changed(COUNTING, RETURN, "return self.pairs[before, word] / (self.contexts[before] or 1)"),
        "unseen word",
    ),
    "a missing key": (
        changed(COUNTING, "before = context[-1]", "before = context[-1]; dict(self.contexts)[before]"),
        "unseen context",
    ),
    "a table that grows": (
        changed(
            COUNTING,
            RETURN,
            f"self.contexts[before] += 0; {RETURN}",
            "len(self.vocabulary)",
            "len(self.contexts)",
        ),
        "asking changes nothing",
    ),
    "the wrong key": (changed(COUNTING, "before = context[-1]", "before = context[-1:]"), "learns"),
    "counts on the class": (
        changed(
            COUNTING,
            "k = 0.05",
            "k = 0.05; pairs = Counter(); contexts = Counter()",
            "self.pairs, self.contexts = Counter(), Counter()",
            "pass",
        ),
        "counts are its own",
    ),
    "swapped arguments": (changed(COUNTING, "word, context)", "context, word)"), "gives probabilities"),
    "hidden by zeros": (changed(STATELESS, *ZEROED, ".triu(1)", ".triu(2)"), "blind to the future"),
    "train crashes": (changed(COUNTING, "self.vocabulary.update(unit)", "1 / 0"), "runs"),
    "a misfit beside it": (COUNTING + "class Other:\n    def prob(self, word, context): pass", "is a model"),
    "only the last logits": (changed(NETWORK, "(states))", "(states[:, -1]))"), "shape of the logits"),
    "squeezed": (changed(NETWORK, "(states))", "(states)).squeeze()"), "shape of the logits"),
    "no state returned": (changed(NETWORK, "(states)), hidden", "(states))"), "shape of the logits"),
    "softmax": (changed(NETWORK, "(states))", "(states)).softmax(-1)"), "logits, not probabilities"),
    "dropout": (
        changed(NETWORK, "self.dropout(states)", "nn.functional.dropout(states)"),
        "same answer twice",
    ),
    "time first": (changed(NETWORK, ", batch_first=True", ""), "texts stay apart"),
    "both ways": (
        changed(NETWORK, "128, batch_first", "64, bidirectional=True, batch_first"),
        "blind to the future",
    ),
    "no mask": (changed(STATELESS, ".triu(1)", ".triu(1) & False"), "blind to the future"),
    "a mask out by one": (changed(STATELESS, ".triu(1)", ".triu(2)"), "blind to the future"),
    "state not passed in": (changed(NETWORK, "(ids), hidden)", "(ids))"), "state is carried"),
    "old state returned": (changed(NETWORK, "states, hidden =", "states, _ ="), "state is carried"),
    "a plain list": (changed(STATELESS, "nn.ModuleList(", "list("), "every layer learns"),
    "detached": (changed(NETWORK, "(states))", "(states)).detach()"), "loss falls"),
    "times zero": (changed(NETWORK, "(states))", "(states)) * 0"), "loss falls"),
}


def test_the_simplest_models_of_a_course_pass(workspace):
    class Uniform:
        def train(self, units):
            self.size = len({word for unit in units for word in unit}) + 2

        def prob(self, word, context):
            return 1 / self.size

    class Table(nn.Module):
        def __init__(self, size):
            super().__init__()
            self.table = nn.Embedding(size, size)

        def forward(self, ids, hidden=None):
            return self.table(ids), None

    assert [each for model in (Uniform, Table) for each in workspace.check(model) if not each.holds] == []


def test_sound_models_pass_and_a_layer_is_no_model(cli, write, tiny):
    file = write(BASE + changed(COUNTING, "Bigram:", "Bigram(Base):") + NETWORK + FEW_POSITIONS, "mine.py")
    for text in ([], [tiny], [tiny, "--tokens", "char"]):
        rows = cli("check", file, *text, "--json").rows
        assert {row["model"] for row in rows} == {"Bigram", "Recurrent", "Attentive"}
        assert all(row["holds"] and row["check"] and row["detail"] for row in rows)


@pytest.mark.parametrize("mistake", MISTAKES)
def test_each_mistake_is_found(workspace, write, mistake):
    source, check = MISTAKES[mistake]
    failed = [each for each in workspace.check(write(source, "mine.py")) if not each.holds]
    assert check in [each.check for each in failed]
    if check not in ("is a model", "every layer learns"):
        assert "mine.py, line" in next(each.detail for each in failed if each.check == check)


def test_a_failure_sets_the_exit_status(cli, write):
    ran = cli("check", write(MISTAKES["V lacks <unk>"][0], "mine.py"))
    assert ran.status == 1
    assert "✗  sums to 1" in ran.out
