"""Every topic and every kind of model leads to functions that the book really has."""

import importlib
import inspect
import subprocess
import sys
from functools import reduce

import pytest

from engine.base.settings import specs
from engine.decoding.settings import Sampler
from engine.excerpts import Topic, excerpts
from engine.kinds import KINDS
from engine.lab.experiments import EXPERIMENTS
from engine.library.listing import Listing
from engine.models.ngram.smoothing import SMOOTHERS
from engine.store.folder import Manifest


def listing(kind, **fields):
    return Listing("model", "done", Manifest(kind, None, **fields))


NGRAMS = {name: listing("ngram", training={"smoothing": name}) for name in SMOOTHERS}
PLUGIN = listing("Bigram", is_plugin=True)
MODELS = [None, Listing("damaged", "failed"), PLUGIN, *NGRAMS.values(), *map(listing, KINDS)]


def test_every_name_resolves_to_the_lines_of_that_function():
    found = {each for topic in Topic for model in MODELS for each in excerpts(topic, model).functions}
    assert len(found) > 50
    for excerpt in found:
        chapter = importlib.import_module(excerpt.path.removesuffix(".py").replace("/", "."))
        source, first = inspect.getsourcelines(reduce(getattr, excerpt.name.split("."), chapter))
        assert excerpt.lines == range(first, first + len(source))


@pytest.mark.parametrize("smoothing", SMOOTHERS)
def test_an_ngram_shows_the_smoother_that_it_runs(smoothing):
    functions, caveat = excerpts(Topic.MODEL, NGRAMS[smoothing])
    assert (functions[0].name, caveat) == (SMOOTHERS[smoothing].equation.__name__, None)


@pytest.mark.parametrize(
    ("model", "function", "is_exact"),
    [
        (listing("rnn"), "elman", True),
        (listing("gru"), "gru", True),
        (listing("lstm"), "lstm", True),
        (listing("feedforward"), "FeedForwardNetwork.run", True),
        (listing("transformer"), "attend", True),
        (listing("pretrained"), "attend", False),
        (listing("mixture"), "witten_bell", False),
        (listing("ngram"), "katz", False),  # from an ARPA file
        (PLUGIN, "generate", False),
    ],
)
def test_a_model_with_no_chapter_of_its_own_says_so(model, function, is_exact):
    functions, caveat = excerpts(Topic.MODEL, model)
    assert (functions[0].name, caveat is None) == (function, is_exact)


def test_training_shows_the_step_of_a_network_and_the_counting_of_an_ngram():
    assert excerpts(Topic.TRAINING, listing("lstm")).functions[0].name == "train_step"
    assert excerpts(Topic.TRAINING, NGRAMS["add"]).functions[0].name == "count_ngrams"


def test_each_experiment_and_each_setting_of_the_sampler_is_a_topic():
    assert {*EXPERIMENTS, *specs(Sampler)} <= {topic.value for topic in Topic}


def test_a_networks_code_is_read_without_torch_or_numpy():
    script = "import sys, engine.excerpts as e; e.excerpts(e.Topic.LSTM); "
    script += "print({'torch', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
