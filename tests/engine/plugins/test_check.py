"""`check` passes sound models, and finds each of the usual mistakes."""

import json
import re

import pytest
from torch import nn

from engine.base.messages import in_english
from tests.support.catalogue import pseudo_catalogue, speaking
from tests.support.plugins import COUNTING, NETWORK, PREVIOUS_WORD, SIZED, STATELESS, ZEROED, changed

RETURN = COUNTING.splitlines()[-1].strip()
BASE = """
class Base:
    def train(self, sentences): pass
    def prob(self, word, context): raise NotImplementedError
"""
FEW_POSITIONS = changed(STATELESS, "nn.Embedding(32, 16)", "nn.Embedding(5, 16)")
MISTAKES = {
    "V lacks <unk>": (changed(COUNTING, '{"</s>", "<unk>"}', '{"</s>"}'), "sums to 1"),
    "V has <s> too": (changed(COUNTING, '{"</s>", "<unk>"}', '{"<s>", "</s>", "<unk>"}'), "sums to 1"),
    "a word's own count": (changed(PREVIOUS_WORD, "self.singles[b]", "self.singles[a]"), "sums to 1"),
    "a pair the wrong way round": (changed(PREVIOUS_WORD, "pairs[b, a]", "pairs[a, b]"), "sums to 1"),
    "other markers": (PREVIOUS_WORD.replace("</s>", "<EOS>").replace("<s>", "<BOS>"), "learns"),
    "a detached layer": (changed(NETWORK, "self.dropout(states)", "states.detach()"), "every layer learns"),
    "no V": (changed(PREVIOUS_WORD, " * len(self.types)", ""), "sums to 1"),
    "no k": (changed(PREVIOUS_WORD, "(count + self.k)", "count"), "unseen word"),
    "torch's train replaced": (
        NETWORK + "\n    def train(self, text):\n        return text[0]",
        "shape of the logits",
    ),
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
    "train crashes": (changed(COUNTING, "self.vocabulary.update(sentence)", "1 / 0"), "runs"),
    "a misfit beside it": (COUNTING + "class Other:\n    def prob(self, word, context): pass", "is a model"),
    "only the last logits": (changed(STATELESS, "output(x)", "output(x[:, -1])"), "shape of the logits"),
    "squeezed": (changed(NETWORK, "(states))", "(states)).squeeze()"), "shape of the logits"),
    "no state returned": (changed(NETWORK, "(states)), hidden", "(states))"), "state is carried"),
    "softmax": (changed(NETWORK, "(states))", "(states)).softmax(-1)"), "logits, not probabilities"),
    "dropout": (
        changed(NETWORK, "self.dropout(states)", "nn.functional.dropout(states)"),
        "same answer twice",
    ),
    "a mean over the batch": (
        changed(NETWORK, "(states))", "(states - states.mean(0)))"),
        "texts stay apart",
    ),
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
        def train(self, sentences):
            self.size = len({word for sentence in sentences for word in sentence}) + 2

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


@pytest.mark.parametrize(
    ("spoiled", "check"),
    [
        ((", batch_first=True", ""), "texts stay apart"),
        (("(states))", "(states[:, -1]))"), "shape of the logits"),
    ],
    ids=["time first", "only the last logits"],
)
def test_only_the_homeworks_network_must_have_the_lessons_layout(workspace, write, tiny, spoiled, check):
    network = changed(NETWORK, "Recurrent", "RNNLM", *spoiled)
    exercise = "def beam_search(next_log_probs, start, end, width, max_tokens): raise NotImplementedError"

    def failed(source):
        findings = workspace.check(write(source, "mine.py"), tiny)
        return [each.check for each in findings if each.model == "RNNLM" and not each.holds]

    assert failed(network) == []
    assert failed(network + exercise) == [check]


def test_a_failure_sets_the_exit_status(cli, write):
    ran = cli("check", write(MISTAKES["V lacks <unk>"][0], "mine.py"))
    assert ran.status == 1
    assert "✗  sums to 1" in ran.out


@pytest.mark.parametrize(
    "options", [{}, {"tokens": "char"}, {"unit": "none"}, {"tokens": "subword"}], ids=str
)
def test_a_class_that_takes_the_previous_word_is_not_blamed(workspace, write, options):
    file = write(PREVIOUS_WORD, "mine.py")
    with_unknown = write("the <unk> sat on the mat\na dog saw the <unk>\nthe dog sat\n")
    for findings in (workspace.check(file, **options), workspace.check(file, with_unknown, **options)):
        assert len(findings) == 8
        assert [each for each in findings if not each.holds] == []


def test_every_python_file_is_checked_whatever_the_others_do(cli, workspace, write, tiny):
    write(COUNTING, "a.py")
    write("def broken(:", "b.py")
    write(MISTAKES["V lacks <unk>"][0], "c.py")
    write("import math", "d.py")
    arguments = ["a.py", "b.py", "missing.py", tiny, "c.py", "d.py", "a.py"]
    ran = cli("check", *arguments, "--json")
    rows = [json.loads(line) for line in ran.out.splitlines()]
    assert ran.status == 1
    assert sum(row["file"] == "a.py" for row in rows) == 8
    failed = {row["file"]: row for row in reversed(rows) if not row["holds"]}
    assert {file: row["check"] for file, row in failed.items()} == {
        "b.py": "runs",
        "missing.py": "runs",
        "c.py": "sums to 1",
        "d.py": "is a model",
    }
    assert "b.py, line 1: SyntaxError" in failed["b.py"]["detail"]
    assert "Here V is 8." in failed["c.py"]["detail"]  # so the text was the one named
    assert [each.detail for each in workspace.check(arguments)] == [row["detail"] for row in rows]


def test_each_file_is_checked_with_the_files_beside_it(workspace, write, tiny):
    source = "from markers_of_mine import MARKERS\n" + changed(COUNTING, '{"</s>", "<unk>"}', "set(MARKERS)")
    write("MARKERS = ['</s>', '<unk>']", "ann/markers_of_mine.py")
    write("MARKERS = ['</s>']", "bob/markers_of_mine.py")
    ann, bob = write(source, "ann/mine.py"), write(source, "bob/mine.py")
    assert {each.file for each in workspace.check(ann, bob, tiny) if not each.holds} == {str(bob)}


def test_what_was_not_checked_is_listed(cli, workspace, write, tiny):
    assert cli("check", write(COUNTING, "plain.py"), tiny).err.splitlines() == ["All checks hold."]

    methods = "\n    def sample(self): return 1 / 0\n    def size(self): return len(self.vocabulary)\n"
    counting = changed(COUNTING, "len(self.vocabulary)", "self.size()") + methods
    file = write(counting + SIZED + "\ndef nucleus(logits): return 0\nclass _Draft(Bigram): pass", "mine.py")
    ran = cli("check", file, tiny, "--json")
    assert all(row["holds"] for row in ran.rows)
    assert [line.split()[0] for line in ran.rows[0]["not_checked"]] == ["Bigram.sample", "_Draft", "nucleus"]
    assert "All checks hold" not in ran.err
    for shown in (ran.err, repr(workspace.check(file, tiny))):
        assert "mine.py: nucleus is a function." in shown

    [*_, last] = workspace.check(write(MISTAKES["a log"][0], "stopped.py"), tiny)
    assert "must pass `gives probabilities` before `sums to 1`, `unseen word`" in last.not_checked[0]


def test_every_file_is_checked_even_if_one_changes_the_working_folder(cli, write):
    write(f"import os; os.chdir('/')\n{COUNTING}", "students/ann.py")
    write(changed(COUNTING, RETURN, "pass"), "students/bob.py")
    ran = cli("check", "students/ann.py", "students/bob.py", "--json")
    rows = [json.loads(line) for line in ran.out.splitlines()]
    assert {row["file"] for row in rows} == {"students/ann.py", "students/bob.py"}
    assert [(row["file"], row["check"]) for row in rows if not row["holds"]] == [
        ("students/bob.py", "gives probabilities")
    ]
    assert "the text of starter" in rows[0]["detail"]


def test_python_files_in_a_folder_are_never_run_and_are_listed_as_not_checked(cli, write, tmp_path):
    write(f"open('ran', 'w').close()\n{COUNTING}", "project/script.py")
    ran = cli("check", write(COUNTING, "mine.py"), "project")
    assert not (tmp_path / "ran").exists()
    assert "The folder project was read as text" in ran.err
    assert "All checks hold" not in ran.err


def test_a_run_says_that_a_class_has_other_markers(workspace, write):
    [kind] = workspace.plug_in(write(PREVIOUS_WORD.replace("</s>", "<EOS>"), "mine.py"))
    assert "takes </s> for an unknown word" in str(workspace.train("starter", model=kind).run.notes[-1])


def test_a_model_that_is_measured_with_other_code_says_so(cli, workspace, write, tiny):
    workspace.plug_in(write(COUNTING, "mine.py"))
    workspace.train("starter", name="old", model="Bigram")
    write(changed(COUNTING, "k = 0.05", "k = 1"), "mine.py")
    workspace.train("starter", name="new", model="Bigram")
    for words in (
        ["compare", "old", "new", "--samples", 2],
        ["eval", "old", tiny],
        ["score", "old", "A cat."],
    ):
        ran = cli(*words)
        said = " ".join((ran.out + ran.err).split())
        assert "old was trained with other code for Bigram" in said
        assert "new was trained" not in said


@pytest.mark.parametrize(
    "mistake", ["V lacks <unk>", "a log", "train crashes", "a misfit beside it", "softmax", "both ways"]
)
def test_a_finding_is_translated_but_keeps_its_name_and_its_json(cli, workspace, write, tiny, mistake):
    file = write(MISTAKES[mistake][0], "mine.py")
    english, english_json = workspace.check(file, tiny), cli("check", file, tiny, "--json").out
    with speaking(pseudo_catalogue()):
        translated = workspace.check(file, tiny)
        assert cli("check", file, tiny, "--json").out == english_json
    assert [each.check for each in translated] == [each.check for each in english]
    for ours, theirs in zip(english, translated, strict=True):
        assert not set(re.findall(r"\b(?:the|a|is|it|at|was)\b", theirs.detail))
        assert in_english(theirs.detail) == ours.detail != theirs.detail
