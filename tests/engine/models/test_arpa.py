import gzip
import math
import os
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine import UserError
from engine.corpus.reading import Reading
from engine.models.ngram.arpa import COMMENT, read_arpa

VALID = """\\data\\
ngram 1=5
ngram 2=2
ngram 3=1

\\1-grams:
-1.0\t<unk>
-99\t<s>\t-0.5
-0.6\t</s>
-0.5\ta\t-0.2
-0.7\tb\t-0.1

\\2-grams:
-0.3\t<s> a\t-0.05
-0.4\tb </s>

\\3-grams:
-0.15\ta b a

\\end\\
"""


@pytest.fixture(scope="module")
def kenlm():
    if os.environ.get("CI"):
        return __import__("kenlm")
    return pytest.importorskip("kenlm")


def assert_agrees(scorer, model, lines):
    for line in lines:
        ours = model.language_model.score(model.codec.encode([line]).ids) / math.log(10)
        assert ours == pytest.approx([score for score, _, _ in scorer.full_scores(line)], abs=2e-4), line


def test_back_off_by_hand_with_a_context_that_is_not_listed(write):
    model = read_arpa(write(VALID), Reading())
    scores = model.score(model.codec.encode(["a b a zebra"]).ids) / math.log(10)
    assert scores == pytest.approx([-0.3, -0.05 - 0.2 - 0.7, -0.15, -0.2 - 1.0, -0.6])


@pytest.mark.parametrize("order", [1, 2, 4])
@pytest.mark.parametrize("smoothing", ["kneser-ney", "witten-bell", "backoff", "add"])
def test_kenlm_agrees_on_exported_models(workspace, kenlm, smoothing, order):
    name = "model.arpa.gz" if order == 2 else "model.arpa"
    model = workspace.train("starter", tokens="space", name="ours", order=order, smoothing=smoothing)
    workspace.export_model("ours", name)
    workspace.import_model(name, "back")
    lines = [
        "The cat sat on the wall and zebra",
        *model.codec.decode(model.corpus.test.ids[:400]).splitlines(),
    ]
    for each in (model, workspace.load("back")):
        assert_agrees(kenlm.Model(name), each, filter(None, lines))


def test_a_round_trip_keeps_the_way_text_is_read(zoo, workspace, kenlm):
    zoo.export_model("kn", "kn.arpa")
    workspace.import_model("kn.arpa", "back")
    text = '"Well, I never," said the owl. She left.'
    perplexities = [
        model.evaluate(text=text).perplexity for model in (zoo.load("kn"), workspace.load("back"))
    ]
    assert perplexities[1] == pytest.approx(perplexities[0], rel=1e-5)
    assert_agrees(kenlm.Model("kn.arpa"), workspace.load("back"), ["The cat sat on the wall ."])


@pytest.mark.parametrize(
    "name", ["test.arpa", "test_nounk.arpa", "irstlm_alice.arpa", "sphinx_quicklm_turtle.lm"]
)
def test_other_tools_files_load_and_kenlm_agrees(workspace, corpora, kenlm, write, name):
    workspace.import_model(corpora / "arpa" / name, "theirs")
    model = workspace.load("theirs")
    lines = [sample.text for sample in model.generate(samples=40, min_tokens=1, max_tokens=12, seed=0)]
    rng = np.random.default_rng(0)
    lines += [" ".join(rng.choice([*model.codec.tokens[2:], "zebra"], 8)) for _ in range(40)]
    lines.append("also would consider higher looking zebra however zebra")
    text = (corpora / "arpa" / name).read_text()
    if name.startswith("sphinx"):  # KenLM reads neither its preamble nor its spaces in place of tabs
        text = re.sub(r"(?m)^(-\S+) (.*?)(?: (-?\d\S*))?$", r"\1\t\2\t\3", text[text.index("\\data") :])
        text = text.replace("\t\n", "\n")
    assert_agrees(kenlm.Model(str(write(text, "kenlm.arpa"))), model, lines)


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("-0.5\ta", "high\ta", "line 10. A probability .* not a number"),
        ("-0.5\ta", "0.5\ta", "line 10. A log-probability is above 0"),
        ("-0.5\ta", "nan\ta", "line 10"),
        ("b </s>", "c </s>", "line 15. “c” is not among the 1-grams"),
        ("b </s>", "<s> a", "line 15. An n-gram is listed for the second time"),
        ("a b a", "a b", "line 18. A probability, 3 tokens"),
        ("ngram 2=2", "ngram 2=3", "line 17. The number of 2-grams is 2, where the header has 3"),
        ("\\end\\\n", "", "ends before"),
        ("\\data\\", "", "no .data. line"),
    ],
)
def test_a_damaged_file_is_refused_with_its_line(workspace, write, old, new, fault):
    with pytest.raises(UserError, match=fault):
        workspace.import_model(write(VALID.replace(old, new)), "bad")
    assert list(workspace.home.models.iterdir()) == []


@pytest.mark.parametrize(
    "save",
    [
        lambda b: b.replace(b"\n", b"\r\n"),
        lambda b: b.replace(b"\n", b"\r"),
        lambda b: b"\xef\xbb\xbf" + b,
        gzip.compress,
    ],
)
def test_a_file_as_people_save_it_loads(write, save):
    assert read_arpa(write(save(VALID.encode())), Reading()).codec.tokens == ["</s>", "<unk>", "a", "b"]


@given(
    st.lists(st.tuples(st.integers(0, len(VALID)), st.integers(0, 3), st.binary(max_size=2)), max_size=3),
    st.booleans(),
)
def test_any_damage_gives_a_model_or_a_line(write, edits, packed):
    data = bytearray(gzip.compress(VALID.encode(), mtime=0) if packed else VALID.encode())
    for place, length, replacement in edits:
        data[place : place + length] = replacement
    try:
        model = read_arpa(write(bytes(data)), Reading())
    except UserError as error:
        outcome = "at line" in str(error)
    else:
        outcome = not np.isnan(model.log_probs([model.start()])).any()
    assert outcome


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"smoothing": "mle"}, "probabilities of zero"),
        ({"tokens": "char"}, "' '"),
        ({"model": "rnn", "steps": 1}, "not an n-gram"),
    ],
)
def test_what_arpa_cannot_express_is_refused(workspace, tiny, options, reason):
    with pytest.raises(UserError, match=reason):
        workspace.export_model(workspace.train(tiny, **options).name, "out.arpa")
    assert not os.path.exists("out.arpa")


def test_a_preamble_that_describes_the_format_is_passed_over(write):
    preamble = "Data begin at: \\data\\\nngram 1=nr  # how many\n\\1-grams:\np wd bo\n\n"
    assert read_arpa(write(preamble + VALID), Reading()).order == 3


@pytest.mark.parametrize("glue", ['{"!": 1}', "[]"])
def test_a_comment_with_a_wrong_type_is_refused(write, glue):
    comment = (
        f'{COMMENT}{{"scheme": {{"tokens": "word", "unit": "line", "layout": "lines"}}, "glue": {glue}}}\n'
    )
    with pytest.raises(UserError, match=r"line 1\. The comment"):
        read_arpa(write(comment + VALID), Reading())


def test_a_model_without_unk_gives_a_readable_perplexity_and_says_why(cli, write):
    without = VALID.replace("-1.0\t<unk>\n", "").replace("1=5", "1=4")
    assert cli("import", write(without, "m.arpa"), "--name", "m").status == 0
    ran = cli("eval", "m", write("a big red b ran"))
    assert re.search(r" \d\.\d×10⁵⁰ +3.41 ", ran.out)
    assert "lists no <unk>" in ran.err


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_another_encoding_is_asked_for_and_then_read(write, encoding):
    path = write(VALID.replace("b", "é\xa0b").encode(encoding))
    with pytest.raises(UserError, match="--encoding"):
        read_arpa(path, Reading())
    assert read_arpa(path, Reading(encoding=encoding)).codec.tokens[-1] == "é\xa0b"
