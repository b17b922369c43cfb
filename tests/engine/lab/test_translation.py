"""In another language, all that the lab shows is translated, and nothing that scripts read changes."""

import json
import re

import pytest

from engine.lab.conditions import Conditions
from engine.lab.settings import LabSettings
from engine.lab.tasks import experiment
from tests.support.catalogue import pseudo_catalogue, speaking
from tests.support.reports import report

#: The names of models, kinds, smoothers, metrics and the corpus, and a word that the user typed.
NOT_OUR_WORDS = re.compile(
    r"kn|bigram|starter|ngram|feedforward|rnn|gru|lstm|transformer|kneser|ney|witten|bell|backoff|add|mle|AUC|r|ascii|the"
)
TIMES = ("seconds", "step_seconds")


def english_in(text):
    return {word for word in re.findall("[A-Za-z]+", text) if not NOT_OUR_WORDS.fullmatch(word)}


def words_of(result):
    words = [result.table().as_text(), *(column.help for column in result.columns)]
    for plot in result.plots:
        words += [plot.title, plot.x_title, plot.y_title]
        for series in plot.series:
            words += [plot.name_of(series), *series.labels.values()]
    return "\n".join(words)


def json_of(result):
    rows = [{key: value for key, value in row.items() if key not in TIMES} for row in result.json_rows()]
    return json.dumps(rows)


@pytest.mark.parametrize(
    ("name", "models"),
    [
        ("compare", ["kn", "bigram"]),
        ("decoding", ["kn"]),
        ("sparsity", ["kn"]),
        ("memory", ["kn", "lstm"]),
        ("units", ["lstm"]),
    ],
)
def test_an_experiment_is_translated_and_its_json_is_not(zoo, name, models):
    [in_english] = zoo.lab(name, models, word="the", samples=2)
    with speaking(pseudo_catalogue()):
        [translated] = zoo.lab(name, models, word="the", samples=2)
        assert english_in(words_of(translated)) == set()
        assert json_of(translated) == json_of(in_english)


def test_a_task_is_translated_and_its_json_is_not(workspace, monkeypatch):
    monkeypatch.setattr(experiment, "STEPS", 25)
    monkeypatch.setattr(experiment, "TIMED_LENGTHS", (2, 4))
    [in_english] = workspace.tasks(task="parity", length=2)
    with speaking(pseudo_catalogue()):
        [translated] = workspace.tasks(task="parity", length=2)
        assert english_in(words_of(translated)) == set()
        assert json_of(translated) == json_of(in_english)


def test_the_report_is_translated_but_for_its_samples_commands_and_links(zoo):
    with speaking(pseudo_catalogue()):
        text = report(
            [zoo.load(name) for name in ("bigram", "kn", "lstm")], Conditions(LabSettings(samples=2))
        )
    assert "```sh\nnextword " in text
    assert "[real]" not in text
    assert (
        english_in(re.sub(r"(?s)```.*?```|\(report-plot-\d+\.png\)|### [QA]\d|\[//\].*", "", text)) == set()
    )
