"""From a notebook: signatures, docstrings, and results that show as tables."""

import inspect

import pytest

from engine import Workspace
from engine.model import Model
from tests.support.texts import piped


@pytest.mark.parametrize("owner", [Workspace, Model])
def test_every_method_has_a_docstring_and_names_its_options(owner):
    for name, method in vars(owner).items():
        if inspect.isfunction(method) and not name.startswith("_"):
            kinds = [each.kind for each in inspect.signature(method).parameters.values()]
            assert inspect.Parameter.VAR_KEYWORD not in kinds, name
            assert method.__doc__, name


def test_a_signature_has_the_real_defaults_and_the_docstring_their_help(zoo):
    model = zoo.load("kn")
    parameters = inspect.signature(model.generate).parameters
    defaults = {name: each.default for name, each in parameters.items()}
    assert {"prompt", "pattern", "ban", "no_repeat", "top_p", "beam"} <= defaults.keys()
    assert model.generate(**defaults | {"seed": 1}) == model.generate(seed=1)
    assert "top_k: Keep only the k most probable" in model.generate.__doc__
    assert {"from_", "model", "seconds", "tokens"} <= inspect.signature(zoo.train).parameters.keys()


def test_results_show_as_tables_and_are_still_lists(zoo):
    model = zoo.load("kn")
    shown = {
        "p_sampled": model.next("The cat"),
        "log_prob": model.generate(samples=2, mark=True),
        "ln p": model.score("The cat sat."),
        "count": model.counts(),
        "worked out": model.why("The", "cat"),
        "on known words": model.evaluate(text="The cat sat."),
        "similarity": zoo.load("lstm").neighbours("cat"),
        "status": zoo.models(),
        "vocabulary": model.corpus,
        "predicts best": zoo.compare(model, "bigram", samples=2),
        "unseen": zoo.lab("sparsity", "kn", samples=2),
    }
    for words, result in shown.items():
        assert words in repr(result)
        assert str(result) == repr(result)
        assert "<table>" in result._repr_html_()
    assert shown["count"][0].count == max(each.count for each in model.counts(top=0))
    assert repr(model.next(top=0)).endswith("more")
    assert len(repr(model)) < 100


def test_users_text_stays_text_and_columns_line_up(workspace):
    model = workspace.train(piped("<b>x</b> \x1b[31m 春天\n"), tokens="space", raw=True, order=1)
    counts = model.counts()
    assert "<b>" not in counts._repr_html_()
    assert "&lt;b&gt;x" in counts._repr_html_()
    assert "\x1b" not in repr(counts) + counts._repr_html_()
    assert {len(line) + 2 * ("春" in line) for line in repr(counts).splitlines()} == {15}


def test_the_decoding_lab_has_rows_for_bans_and_repeats(zoo):
    [result] = zoo.lab("decoding", "bigram", samples=6)
    rows = {str(row.strategy): row for row in result.rows}
    assert rows["greedy"].repetition > 0.5
    assert rows["greedy, no-repeat 3"].repetition == rows["beam 8, no-repeat 3"].repetition == 0
    assert rows["greedy, repetition-penalty 1.3"].distinct_2 > rows["greedy"].distinct_2
    assert not any(" the " in each.text.lower() for each in rows["ban “the”"].samples)
    assert rows["beam 8, no-repeat 3"].strategy.flags() == ["--beam", "8", "--no-repeat", "3"]
