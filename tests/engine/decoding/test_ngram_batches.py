"""The sparse shortcut for sampling from an n-gram model is held to the dense distribution."""

import numpy as np
import pytest

from engine import Workspace
from engine.book.sampling import softmax
from engine.decoding.ngram_batches import NgramBatches
from engine.models.ngram.cumulative import CumulativeTable
from engine.models.ngram.smoothing import SMOOTHERS

#: Its trigram "a b c" has no bigram "b c".
PRUNED = """\\data\\
ngram 1=6
ngram 2=2
ngram 3=1

\\1-grams:
-1 <unk>
-99 <s> -0.2
-0.6 </s>
-0.6 a -0.3
-0.7 b -0.1
-0.7 c -0.1

\\2-grams:
-0.3 <s> a -0.2
-0.3 a b -0.4

\\3-grams:
-0.1 a b c

\\end\\
"""


@pytest.fixture(scope="module")
def shelf(tmp_path_factory):
    """Its text has <unk> in it, so that a token which is never generated has entries."""
    workspace = Workspace(tmp_path_factory.mktemp("ngrams"))
    text = workspace.home.path / "text.txt"
    text.write_text("\n".join(workspace.units("starter").texts[:150]).replace(" was ", " <unk> was "))
    return workspace, workspace.read(text, tokens="space", unit="line")


@pytest.mark.parametrize("temperature", [1, 0.8, 2])
@pytest.mark.parametrize("order", [1, 2, 4])
@pytest.mark.parametrize("smoothing", SMOOTHERS)
def test_each_token_has_just_its_stretch_of_the_line(shelf, tmp_path, smoothing, order, temperature):
    workspace, _ = shelf
    text = tmp_path / "text.txt"  # two tokens may follow each context, or mle would leave none beside <unk>
    lines = (workspace.home.path / "text.txt").read_text()
    text.write_text(f"{lines}\n{lines.replace(' <unk>', '')}")
    model = Workspace(tmp_path).train(text, tokens="space", valid=text, order=order, smoothing=smoothing)
    ngram, ids = model.language_model, model.corpus.train.tolist()
    table = CumulativeTable(ngram.table, temperature, model.codec.banned)
    seen = [ids[:stop] for stop in range(0, 200, 7)]
    for context in [*seen, [5, 5, 5], [9, 2, 7], [*ids[:3], 8]]:
        state = ngram.read(context)
        logits = ngram.log_probs([state])[0] / temperature
        logits[list(model.codec.banned)] = -np.inf
        probs = softmax(logits)
        tokens = np.flatnonzero(probs > 1e-8)
        stops, contexts = np.cumsum(probs)[tokens], np.tile(np.array(state, int), (len(tokens), 1))
        for share in (0.01, 0.99):  # just inside each end
            assert table.draw(contexts, stops - share * probs[tokens]).tolist() == tokens.tolist()


def both_ways(model, monkeypatch, **options):
    """The samples, the same without the shortcut, and whether it was taken."""
    batches, generate = [], NgramBatches.generate
    monkeypatch.setattr(NgramBatches, "generate", lambda *given: batches.append(1) or generate(*given))
    monkeypatch.setattr("engine.decoding.ngram_batches._MOST_SEQUENCES", 25)
    quick = model.generate(samples=60, seed=3, **options)
    monkeypatch.setattr(NgramBatches, "if_quicker", lambda *_: None)
    return quick, model.generate(samples=60, seed=3, **options), bool(batches)


@pytest.mark.parametrize(
    ("options", "is_taken"),
    [
        ({}, True),
        ({"novel": True, "mark": True}, True),
        ({"prompt": "The zebroid ran. Then the"}, True),
        ({"prompt": "The little sq", "min_tokens": 1}, True),
        ({"temperature": 0.7, "no_stop": True, "max_tokens": 70}, True),
        ({"max_tokens": 1}, True),
        ({"min_tokens": 5}, False),
        ({"top_p": 0.9}, False),
        ({"ban": "the"}, False),
        ({"temperature": 0}, False),
    ],
)
def test_a_seed_gives_the_same_samples_either_way(zoo, monkeypatch, options, is_taken):
    quick, plain, was_taken = both_ways(zoo.load("kn"), monkeypatch, **options)
    assert (quick, was_taken) == (plain, is_taken)


@pytest.mark.parametrize("reading", [{"unit": "none"}, {"unit": "line"}, {"tokens": "subword"}])
def test_so_it_does_for_other_tokens(workspace, monkeypatch, reading):
    model = workspace.train("starter", order=3, **{"tokens": "char"} | reading)
    quick, plain, was_taken = both_ways(model, monkeypatch, no_stop=True, max_tokens=40)
    assert (quick, was_taken) == (plain, True)


def test_a_model_with_dead_ends_is_sampled_the_plain_way(shelf, monkeypatch):
    workspace, corpus = shelf
    quick, plain, was_taken = both_ways(workspace.train(corpus, order=3, smoothing="mle"), monkeypatch)
    assert (quick, was_taken) == (plain, False)
    assert sum(sample.dead_ends for sample in quick) > 0


def test_a_pruned_model_gives_the_same_samples(workspace, write, monkeypatch):
    model = workspace.load(workspace.import_model(write(PRUNED, "pruned.arpa"), "pruned").name)
    quick, plain, _ = both_ways(model, monkeypatch)
    assert quick == plain
    assert any("a b c" in sample.text for sample in quick)
