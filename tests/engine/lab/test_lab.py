import math
import re
from dataclasses import replace

import numpy as np
import pytest

from engine import UserError
from engine.base.progress import Cancelled
from engine.lab.compare import compare
from engine.lab.conditions import Conditions
from engine.lab.decoding import about_as_close, closest, decoding
from engine.lab.experiments import EXPERIMENTS, models_to_compare
from engine.lab.memory import ContextRow, context_needed, memory
from engine.lab.settings import LabSettings
from engine.lab.sparsity import sparsity
from engine.lab.strategies import GREEDY
from tests.support.texts import TALES, in_words

QUICK = Conditions(LabSettings(samples=6))


def test_scoring_training_text_is_flagged(zoo):
    model = zoo.load("kn")
    assert model.evaluate("starter").trained_on
    result = sparsity(model, Conditions(LabSettings(samples=2), given=zoo.given_text("starter")))
    assert "flatter" in str(result.warnings[0])
    fresh = model.evaluate(text="The owl sold the mill to a duck.")
    assert not fresh.trained_on
    assert "only 10 tokens" in fresh.notes[0]


def test_compare_ranks_on_the_test_set(zoo):
    models = [zoo.load(name) for name in ("bigram", "kn", "mix")]
    result, test = compare(models, QUICK), models[0].corpus.test
    assert [(row.model, row.rank) for row in result.rows] == [("mix", 1), ("kn", 2), ("bigram", 3)]
    row = result.rows[1]
    assert row.perplexity == pytest.approx(
        math.exp(-models[1].language_model.score(test.ids)[test.known].mean())
    )
    assert row.interval[0] < row.perplexity < row.interval[1]
    assert row.unknown == len(test.spellings)
    assert len(row.samples) == 10
    assert result.tested_on == "the test part of starter"


def test_compare_does_not_rank_seen_text(zoo):
    seen = compare(
        [zoo.load("kn"), zoo.load("bigram")],
        Conditions(LabSettings(samples=2), given=zoo.given_text("starter")),
    )
    assert [row.rank for row in seen.rows] == [None, None]
    assert "trained on this text" in in_words(seen.notes)


def test_decoding_orders_the_strategies_as_the_textbooks_say(zoo):
    result = decoding(zoo.load("kn"), Conditions(LabSettings(samples=12)))
    rows = {str(row.strategy): row for row in result.rows}
    order = ["greedy", "top-p 0.5", "top-p 0.8", "pure sampling", "temperature 1.2"]
    assert [rows[name].perplexity for name in order] == sorted(rows[name].perplexity for name in order)
    assert rows["greedy"].repetition > 0.5 > rows["held-out"].repetition
    assert rows["beam 8"].self_bleu > rows["held-out"].self_bleu
    assert rows["beam 8"].length < rows["held-out"].length
    assert len({tuple(sample.prompt for sample in row.samples) for row in result.rows}) == 1


def test_sparsity_grows_with_the_order(zoo):
    model = zoo.load("kn")
    rows, test = sparsity(model, QUICK).rows, model.corpus.test
    assert [row.order for row in rows] == list(range(1, 9))
    assert [row.unseen for row in rows] == sorted(row.unseen for row in rows)
    assert rows[0].copied < 0.1 < 0.8 < rows[-1].copied
    assert rows[-1].perplexities["mle"] == math.inf
    assert rows[2].perplexities["kneser-ney"] == pytest.approx(
        np.exp(-model.language_model.score(test.ids)[test.known].mean())
    )


def test_memory_ends_at_an_ngrams_order_and_a_gradient_fades(zoo):
    rows = memory([zoo.load("kn"), zoo.load("rnn")], QUICK).rows
    trigram, elman = rows[:8], rows[8:]
    assert [row.context for row in trigram] == [1, 2, 5, 10, 20, 50, 100, 200]
    assert trigram[0].loss != trigram[1].loss == trigram[-1].loss
    assert trigram[0].gradient is None
    assert elman[5].gradient < elman[0].gradient / 10


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_an_experiment_can_be_cancelled_and_needs_unseen_text(zoo, workspace, tiny, name):
    def cancel_midway(share, stage):
        if share > 0.1:
            raise Cancelled

    with pytest.raises(Cancelled):
        EXPERIMENTS[name].run([zoo.load("lstm")], QUICK, cancel_midway)
    with pytest.raises(UserError, match=r"no held-out text.*--text"):
        EXPERIMENTS[name].run([workspace.train(tiny, model="rnn", steps=1)], QUICK, cancel_midway)


def test_memory_claims_only_the_bounds_that_its_few_tokens_show():
    """Ten tokens of context are truly enough, but the loss of each token is noisy below a hundred."""
    rng = np.random.default_rng(0)
    true_costs = {1: 1.0, 2: 0.05, 5: 0.03, 10: 0, 20: 0, 50: 0}
    right = []
    for _ in range(100):
        with_most = -rng.exponential(4, 360)
        log_probs = {size: with_most - rng.normal(cost, 0.5, 360) for size, cost in true_costs.items()}
        log_probs |= {100: with_most, 200: with_most}
        rows = [
            ContextRow(model="", context=n, loss=-each.mean(), gradient=None) for n, each in log_probs.items()
        ]
        found = context_needed(rows, log_probs)
        right.append(1 <= found.too_few < 10 <= found.tokens <= 100)
    assert np.mean(right) >= 0.93


def test_the_closest_strategy_names_those_that_another_seed_could_put_first(zoo):
    results = [decoding(zoo.load("kn"), Conditions(LabSettings(seed, 12))) for seed in range(3)]
    winners = {closest(result.rows).strategy for result in results}
    assert len(winners) > 1
    for result in results:
        rivals = about_as_close(result.rows)
        assert winners <= {closest(result.rows).strategy, *rivals}
        assert GREEDY not in rivals
        assert re.search(f"Its lead over “{rivals[0]}”.* is not significant", str(result.conclusion))


def test_models_that_came_without_their_text_are_tested_on_a_file_or_refused(workspace, adopt, write):
    names = ["kn", "lstm", "transformer"]
    adopt(*names)
    for name in names:
        folder = workspace.home.folder(name)
        folder.write_manifest(replace(folder.read_manifest(), corpus=None, training=None, commands=[]))
        for file in ("corpus.safetensors", "resume.safetensors"):
            (folder.path / file).unlink(missing_ok=True)
    for experiment in EXPERIMENTS:
        with pytest.raises(UserError, match=r"no held-out text|without its training text"):
            workspace.lab(experiment, "lstm")

    text = write(TALES[:8000])
    assert workspace.lab("units", "lstm", text=text)[0].rows
    written = workspace.report(names, text=text, samples=2).read_text()
    assert "lstm came without its training text" in written
    assert "First import kn, lstm, transformer" in written


def test_of_too_many_models_the_worst_are_left_out_of_a_comparison(workspace):
    corpus = workspace.read("starter")
    for order in (3, 2):
        workspace.train(corpus, name=f"kn{order}", order=order)
    for alpha in range(1, 7):
        workspace.train(corpus, name=f"add{alpha}", order=2, smoothing="add", alpha=alpha)
    assert models_to_compare("add4", workspace.models()) == ["kn3", "kn2", "add1", "add2", "add4", "add6"]
