"""Like is compared with like, and each sentence follows from the numbers beside it."""

import math
import re
import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from engine import UserError
from engine.base.progress import silent
from engine.lab.compare import compare
from engine.lab.conditions import Conditions
from engine.lab.decoding import decoding
from engine.lab.experiments import EXPERIMENTS
from engine.lab.memory import memory
from engine.lab.report import markdown
from engine.lab.result import Origin
from engine.lab.settings import LabSettings
from tests.support.reports import report
from tests.support.texts import TALES, given_text, in_words, piped

QUICK = Conditions(LabSettings(samples=2))
GERMAN = "Der alte Müller wohnte am Fluß, und jeden Morgen ging er vor das Haus. " * 30


def on(text):
    return Conditions(LabSettings(samples=2), given_text(text))


def column(result, title):
    """The values that the table shows under a title, by model."""
    [shown] = [each for each in result.columns if each.title == title]
    return {row.model: shown.value(row) for row in result.rows if shown.value(row) is not None}


def test_eval_gives_no_perplexity_for_a_text_that_is_mostly_unknown(cli, adopt, write):
    adopt("kn")
    ran = cli("eval", "kn", write(GERMAN))
    assert ran.out.split()[-3:] == ["–", "–", "–"]
    assert "81% of this text is unknown" in ran.err
    row = cli("eval", "kn", write(GERMAN), "--json").json
    assert row["perplexity_known"] is None
    assert row["mostly_unknown"] is True


def test_nor_does_the_lab(zoo):
    models = [zoo.load("kn"), zoo.load("bigram")]
    result = compare(models, on(GERMAN))
    assert [(row.rank, row.perplexity) for row in result.rows] == [(None, None)] * 2
    assert "81% of the text is unknown" in str(result.warnings[0])
    assert "has no perplexity" in str(compare(models[:1], on(GERMAN)).conclusion)
    for name in ("decoding", "sparsity", "memory"):
        with pytest.raises(UserError, match=r"81% of .* is unknown to kn"):
            EXPERIMENTS[name].run(models, on(GERMAN), silent)


def test_nor_does_training(cli, write):
    """Each line is one new word, so only the end token is known, and it would score about 2."""
    words = write("\n".join(f"w{n}" for n in range(500)))
    for source in ([words, "--tokens", "word"], ["starter", "--valid", write(GERMAN, "de.txt")]):
        ran = cli("train", *source, "--json")
        assert ran.json["valid_perplexity"] is None
        assert "unknown to training, so there is no validation perplexity" in ran.err


def test_a_model_does_not_win_by_knowing_fewer_words(workspace):
    """The second has the same counts of common words, and has met no rare one."""
    book, story = TALES[:60_000], TALES[60_000:]
    common = set(workspace.read(piped(book)).vocabulary.tokens[:150])
    pruned = re.sub(r"[A-Za-z']+", lambda word: word[0] if word[0] in common else "", book)
    whole, small = (workspace.train(piped(text), order=1, unit="sentence") for text in (book, pruned))
    assert small.evaluate(text=story).perplexity_known < whole.evaluate(text=story).perplexity_known
    rows = compare([small, whole], on(story)).rows
    assert [(row.model, row.rank) for row in rows] == [(whole.name, 1), (small.name, 2)]


def test_a_word_that_only_another_model_knows_is_paid_for_out_of_unk(workspace):
    models = [workspace.train(piped(text), order=1, smoothing="add") for text in ("a b\n", "a b c d\n")]
    rows = {row.model: row for row in compare(models, on("a b c zebra")).rows}
    # The first gives <unk> 1/7, to share among c, d and all other words. Neither is scored on zebra.
    assert rows[models[0].name].perplexity == pytest.approx((2 / 7 * 2 / 7 * 1 / 21 * 2 / 7) ** -0.25)
    assert rows[models[1].name].perplexity == pytest.approx(11 / 2)


def test_perplexities_of_other_tokens_share_no_column(workspace, zoo):
    letters = workspace.train("starter", tokens="char", order=3, name="letters")
    result = compare([zoo.load("bigram"), letters, zoo.load("kn")], QUICK)
    assert column(result, "perplexity") == column(result, "95% interval") == {}
    assert list(column(result, "bits/char")) == ["kn", "bigram", "letters"]
    assert "perplexity" not in markdown.table(result)


def test_a_model_that_reads_other_characters_is_kept_out_of_the_columns(workspace, zoo):
    """It reads &amp; as it stands, and the others as one mark."""
    letters = workspace.train("starter", tokens="char", order=3, name="letters", raw=True)
    result = compare([zoo.load("bigram"), letters, zoo.load("kn")], on("The owl &amp; the fox sat. " * 20))
    assert list(column(result, "perplexity")) == list(column(result, "bits/char")) == ["kn", "bigram"]
    assert str(result.conclusion).startswith("Only 2 of these models can be ranked. kn")
    assert f"other characters from this text. Its own perplexity is {result.rows[2].perplexity:.1f}"[:-1] in (
        in_words(result.warnings)
    )


def test_a_transformer_that_loses_to_an_lstm_is_explained(zoo):
    for rival, is_explained in (("lstm", True), ("kn", False)):
        result = compare([zoo.load("transformer"), zoo.load(rival)], QUICK)
        assert result.rows[0].model == rival
        assert ("favours a recurrent network" in in_words(result.notes)) == is_explained


def test_a_significant_gap_between_overlapping_intervals_shows_the_interval_of_the_difference(workspace, zoo):
    result = compare([zoo.load("kn"), workspace.train("starter", order=2)], QUICK)
    first, second = result.rows
    assert first.interval[1] > second.interval[0]
    low, high = second.gap_interval
    assert f"interval of {low:.2f} to {high:.2f}. The lead is significant." in str(result.conclusion)
    assert 0 < low < second.perplexity - first.perplexity < high


def test_no_winner_is_named_for_a_gap_that_is_not_significant(workspace, zoo):
    twins = [zoo.load("kn"), workspace.train("starter", order=3)]
    few_tokens = compare([zoo.load("kn"), zoo.load("bigram")], on("The owl sat on the mill."))
    for result in (compare(twins, QUICK), few_tokens):
        assert "its lead is not significant" in str(result.conclusion)
        assert "best" not in str(result.conclusion)


def test_closes_is_left_out_where_few_samples_have_any_quotes(workspace):
    rng = np.random.default_rng(0)
    poems = [
        "".join(rng.choice(list("山水花月风云"), 10)) + ("[注]" if n % 40 == 0 else "") for n in range(600)
    ]
    result = compare([workspace.train(piped("\n".join(poems)), order=2)], Conditions())
    assert result.rows[0].closed is None
    assert "closes" not in in_words(result.notes)


def test_a_network_reads_a_memory_window_from_a_zero_state(zoo):
    model = zoo.load("lstm")
    network, text = model.language_model, "the cat " * 40
    [first, *_] = memory([model], on(text)).rows
    the, cat = model.codec.encode_prompt("the cat").ids.tolist()
    zero = network.blank()
    assert not zero.hidden.any()
    after_the, after_cat = network.log_probs(network.advance([zero, zero], [the, cat]))
    losses = [-after_the[cat], -after_cat[the], -after_cat[0]]
    # The loss is a mean over 24 targets, each of which is one of these three.
    means = [np.dot([a, 24 - a - end, end], losses) / 24 for a in range(25) for end in (0, 1)]
    assert min(abs(mean - first.loss) for mean in means) < 1e-5


def test_memory_names_the_bptt_length_and_the_gradient_and_keeps_other_tokens_apart(workspace, zoo):
    letters = workspace.train("starter", tokens="char", order=3, name="letters")
    result = memory([zoo.load("kn"), zoo.load("lstm"), letters], QUICK)
    assert re.search(r"lstm (needs|may need) .* BPTT length of 16\. Its gradient", str(result.conclusion))
    titles = [column.full_title for column in result.columns[1:]]
    assert titles == ["perplexity 1: kn", "perplexity 1: lstm", "perplexity 2: letters", "gradient: lstm"]


@pytest.mark.parametrize("experiment", ["decoding", "memory"])
def test_an_imported_model_borrows_held_out_text(workspace, zoo, experiment):
    zoo.export_model("kn", "kn.arpa")
    workspace.import_model("kn.arpa", "back")
    results = EXPERIMENTS[experiment].run([workspace.load("back"), zoo.load("kn")], QUICK, silent)
    metric = {"decoding": "perplexity", "memory": "loss"}[experiment]
    values = [getattr(row, metric) for result in results for row in result.rows]
    assert values[0] == pytest.approx(values[len(values) // 2], rel=1e-5)
    assert results[0].tested_on == "the held-out part of starter"


def test_the_closest_strategy_is_quoted_with_what_decided_and_real_text_is_called_real(zoo):
    result = decoding(zoo.load("kn"), Conditions(LabSettings(samples=6)))
    real, *others = result.rows
    best = min(others, key=lambda row: row.distance)
    assert f"is {best.strategy}, off by {best.distance:.2f}" in str(result.conclusion)
    assert all(name in str(result.conclusion) for name in ("perplexity", "self-BLEU", "distinct", "loops"))
    spans = {
        key: np.ptp([getattr(row, key) for row in result.rows])
        for key in ("self_bleu", "distinct_2", "repetition")
    }
    log_span = np.ptp(np.log([row.perplexity for row in result.rows]))
    distance = abs(math.log(best.perplexity / real.perplexity)) / log_span
    distance += sum(abs(getattr(best, key) - getattr(real, key)) / span for key, span in spans.items())
    assert best.distance == pytest.approx(distance)
    assert {sample.origin for sample in real.samples} == {Origin.REAL}


def test_each_perplexity_names_its_text(cli, adopt, write):
    adopt("kn", "bigram")
    other = write("The owl sold the mill to a duck. The fox did not like that. " * 5, "other.txt")
    assert "on the validation part of starter" in cli("watch", "kn").out
    assert "on other.txt" in cli("train", "starter", "--name", "given", "--valid", other).out
    assert "on other.txt" in cli("mix", "kn", "bigram", "--name", "both", "--valid", other).out
    assert cli("compare", "given", "--samples", 2, "--json").json["tested_on"] == "other.txt"
    assert "Tested on the test part of starter." in cli("lab", "sparsity", "kn", "--samples", 2).out
    listed = [row["valid_text"] for row in cli("models", "--json").rows]
    assert listed == ["the validation part of starter"] * 2 + ["other.txt"] * 2


def test_a_mixture_is_not_fitted_on_its_training_text_or_on_a_sliver(workspace, adopt):
    adopt("kn", "bigram")
    with pytest.raises(UserError, match=r"kn was trained on starter.*leave it out"):
        workspace.mix("kn", "bigram", valid="starter")
    with pytest.raises(UserError, match="too few of the words"):
        workspace.mix("kn", "bigram", valid=piped(GERMAN))
    assert workspace.home.names() == ["bigram", "kn"]


def test_a_text_that_is_partly_training_text_says_how_much(zoo, workspace, adopt):
    fresh = " ".join(np.random.default_rng(0).permutation(TALES[:4000].split()))
    result = zoo.load("kn").evaluate(text=TALES[:2000] + fresh)
    assert not result.trained_on
    assert f"saw {result.seen_share:.0%} of this text" in " ".join(result.notes)
    adopt("kn")
    mixed = workspace.mix("kn", cache=True, valid=piped(TALES[:2000] + fresh))
    assert f"kn saw {result.seen_share:.0%} of this text" in str(mixed.run.notes[0])


def test_the_reports_commands_give_the_same_results(cli, monkeypatch, tmp_path):
    for command in (
        "train starter --name net --model rnn --width 8 --steps 5",
        "resume net --steps 5",
        "mix net --cache --name both",
        "resume net --steps 5",
    ):
        assert cli(*command.split()).status == 0
    assert cli("report", "net", "both", "--samples", 2).status == 0
    text = Path("outputs/prompt-generation-designer.md").read_text()
    assert "these commands give the same results" in text

    def perplexities():
        return [row["perplexity"] for row in cli("compare", "net", "both", "--samples", 2, "--json").rows]

    before = perplexities()
    monkeypatch.setenv("NEXTWORD_HOME", str(tmp_path / "elsewhere"))
    for line in text.split("```sh\n")[-1].splitlines()[:4]:
        assert cli(*shlex.split(line)[1:]).status == 0
    assert perplexities() == before


def test_the_report_says_when_a_clock_decided_the_weights(workspace):
    model = workspace.train("starter", name="timed", model="rnn", width=8, seconds=0.2)
    assert "The results of timed may differ" in report([model], QUICK)


def test_the_report_says_when_a_part_of_a_mixture_was_cut_short(workspace, adopt):
    adopt("kn", "rnn")
    folder = workspace.home.folder("rnn")
    folder.write_manifest(replace(folder.read_manifest(), budgets=[{"steps": 8}, {"steps": 10**6}]))
    workspace.mix("kn", "rnn", name="both")
    assert "The results of both may differ" in report([workspace.load("both")], QUICK)
