"""Keyword options become one typed request, or are refused before anything is read or started."""

import pytest

from engine import UserError
from engine.base.messages import in_english
from engine.corpus.reading import Reading
from engine.runs.fine_tuning import BaseModel
from engine.runs.request import RunRequest, Texts, training_specs
from engine.training.schedule import Budget
from tests.support.catalogue import pseudo, pseudo_catalogue, speaking


def parse(*sources, base=None, **options):
    return RunRequest.parse(sources, name="m", valid="valid.txt", base=base, options=options)


def test_each_option_goes_to_its_group():
    request = parse("a.txt", model="gru", width=24, seed=3, steps=5, lowercase=True)
    assert request.corpus == Texts(("a.txt",), Reading(lowercase=True), "valid.txt")
    assert request.budget == Budget(steps=5)
    settings = request.settings
    assert (settings.model, settings.own.width, settings.common.seed) == ("gru", 24, 3)


def test_a_base_model_settles_the_kind_the_sizes_and_the_tokens(zoo):
    request = parse("a.txt", base=BaseModel.read(zoo.home, "gru"))
    settings = request.settings
    assert (settings.model, settings.own.width, settings.own.layers) == ("gru", 16, 2)
    assert request.corpus.reading.tokens == "word"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"orders": 2}, "There is no option called orders"),
        ({"model": "lstm", "order": 2}, "order is not a setting of the lstm model.*--model ngram"),
        ({"width": 8}, "--model one of feedforward, rnn"),
        ({"tokens": "syllable"}, "tokens cannot be syllable"),
    ],
)
def test_a_wrong_option_is_refused(options, words):
    with pytest.raises(UserError, match=words):
        parse("a.txt", **options)


def test_the_reading_of_the_text_reports_its_progress(workspace, tiny):
    stages = []
    workspace.train(tiny, progress=lambda share, stage: stages.append(stage))
    assert stages


def test_help_that_is_made_of_several_kinds_follows_the_language():
    declared = training_specs()
    with speaking(pseudo_catalogue()):
        assert declared["window"].help.startswith(pseudo("For "))
        assert "For rnn, gru, lstm: " in in_english(declared["window"].help)
        assert declared["model"].help.startswith(pseudo("An n-gram counts."))
