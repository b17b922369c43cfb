"""What the lesson says must be so, on each of five texts. Its networks have short runs here."""

import re

import pytest

from engine import UserError
from engine.base.progress import silent
from engine.lab.tasks.experiment import copy_race
from engine.playground import findings
from engine.playground.parallel import Schedules
from tests.support.lesson import TEXTS, Walk


@pytest.fixture(params=TEXTS)
def walk(request, workspace):
    path = TEXTS[request.param]
    return Walk(workspace, request.getfixturevalue("corpora") / path if path else request.param)


def test_what_it_says_of_ngrams(walk):
    found = walk.session.smoothed()
    assert "<s>" not in walk.counting()
    assert len(found.counts.beginning) == walk.session.model.usual_order - 1
    assert 8 <= found.counts.total <= 60

    seen, unseen = found.seen.named[0], found.unseen.named[0]
    assert min(seen.counted - seen.smoothed, unseen.smoothed) > 0.02
    assert found.seen.whole.smoothed + found.unseen.whole.smoothed == pytest.approx(1, abs=1e-4)
    assert unseen.token not in [each.tokens[-1] for each in found.counts.counts]
    assert re.search("smoothing cuts that to .* never came here", walk.smoothing())

    sampled, given = map(float, re.search(r"drawn (.*)% of .* gave it (.*)%", walk.sampling()).groups())
    assert sampled < given  # higher is wilder
    trace = walk.session.beam(4, silent)
    assert trace.by_total.total >= trace.greedy.total - 1e-6
    assert re.match(r"You got (\d+) right, and kn \1\. .*perplexity, here \d", walk.guessing())
    assert "worse than kn" in walk.perplexity()
    bigrams, longest = map(int, re.findall(r"(\d+)% of the", walk.sparsity()))
    assert bigrams < longest > 25


def test_what_it_says_of_networks(walk):
    assert "lstm has perplexity" in walk.network(epochs=1)
    assert re.search("That is overfitting. By the end it recites", walk.overfitting())
    first, *_, last = walk.workspace.history("little")
    assert (
        first.copied < 0.5,
        last.valid_perplexity > 3 * walk.workspace.listing("little").run.valid_perplexity,
    ) == (True, True)
    order = walk.workspace.load("kn").usual_order
    assert re.search(f"kn can see only the last {order - 1} .*lstm", walk.forgetting())
    assert "gates slow that, but do not stop it" in walk.vanishing()
    # In the time of the LSTM's epoch, one core takes a Transformer through a half to three quarters of one.
    assert re.search("worse than lstm.* That is usual for a small text", walk.transformer(epochs=0.7))

    pytest.importorskip("transformers")
    try:
        finding = walk.repeating()
    except UserError:
        pytest.skip("DistilGPT2 cannot be downloaded")
    assert finding.endswith("its attention learned to copy. Your small models did not.")


def test_the_transformer_alone_wins_the_copy_race():
    seen = []
    race = copy_race(0, silent, seen.append)
    assert findings.copying(None, seen[-1]) is None
    assert [row.said == row.answer for row in race.rows] == [False, False, True]
    assert not any(row.said == row.answer for row in seen[0].rows)
    assert race.accuracy_of("ngram") < 0.2 < race.accuracy_of("lstm") < 0.8
    assert "Attention looks straight back" in findings.copying(None, race).text


@pytest.mark.parametrize("length", [1, 5, 12])
def test_only_many_cores_give_the_transformer_its_lead(length):
    one_core, gpu = (Schedules(("a",) * length, on_gpu) for on_gpu in (False, True))
    assert one_core.total(is_recurrent=True) == one_core.total(is_recurrent=False) == 2 * length
    assert gpu.rounds(is_recurrent=False) == [[1] * length, [2] * length]
    assert gpu.rounds(is_recurrent=True) == [list(range(1, length + 1)), list(range(2, length + 2))]
    assert findings.in_parallel(None, one_core) is None
