"""Fine-tuning: a network starts from a base model's weights, and trains on a new text."""

import shlex
import shutil

import numpy as np
import pytest

from engine import UserError, Workspace
from engine.runs import provenance
from engine.training.tuned.recurrent import RecurrentLearner
from tests.support.models import FORMAT_1
from tests.support.runs import resume_here, stop_after, weights
from tests.support.texts import TALES, in_words

CUT = TALES.index("\n\n", len(TALES) * 85 // 100)
#: The new text is the last few tales, with two words of its own.
OLD, NEW = TALES[:CUT], TALES[CUT:].replace(" the ", " ye ").replace(" and ", " ond ")


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    (folder / "old.txt").write_text(OLD)
    Workspace(folder).train(folder / "old.txt", name="first", model="lstm", width=48, steps=400)
    return folder / "models/first"


@pytest.fixture
def texts(first, home, write):
    shutil.copytree(first, home / "models/first")
    return write(OLD, "old.txt"), write(NEW, "new.txt")


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_it_beats_training_from_scratch_learns_new_words_and_leaves_the_base_model_alone(
    workspace, texts, home, write
):
    before = contents(home / "models/first")
    cut = NEW.index("\n\n", len(NEW) * 2 // 3)
    small, unseen = write(NEW[:cut], "small.txt"), write(NEW[cut:], "unseen.txt")
    model = workspace.train(small, name="on", from_="first", steps=100, valid=unseen)
    workspace.train(small, name="afresh", model="lstm", steps=100, valid=unseen)
    rows = workspace.compare("afresh", "first", "on", text=unseen, samples=2).rows
    assert rows[0].model == "on"
    assert rows[0].perplexity < 0.7 * next(row.perplexity for row in rows if row.model == "afresh")
    assert model.next("The cat sat on")[0].token == "ye"
    assert set(workspace.load("first").codec.tokens) < set(model.codec.tokens)
    assert contents(home / "models/first") == before


@pytest.mark.parametrize("kind", ["lstm", "gru", "feedforward", "transformer"])
def test_each_old_token_keeps_its_own_weights(workspace, adopt, write, kind):
    adopt(kind)
    old = workspace.load(kind)
    new = workspace.train(write("zebra zebra zebra THE cat\n" * 3), from_=kind, steps=1, rate=1e-9)
    assert new.manifest.kind == kind

    def vector(model, token):
        return model.language_model.embedding[model.codec.tokens.index(token)]

    for token, was in {"cat": "cat", "fox": "fox", "</s>": "</s>", "THE": "the"}.items():
        assert vector(new, token) == pytest.approx(vector(old, was), abs=1e-6)
    assert np.isfinite(vector(new, "zebra")).all()


def test_what_the_base_model_saw_is_not_held_out_and_counts_as_seen(workspace, texts, write):
    old, _ = texts
    half_seen = write(OLD[len(OLD) * 4 // 5 :] + NEW, "half.txt")
    first, as_read = workspace.load("first"), workspace.read(half_seen)
    model = workspace.train(half_seen, name="on", from_="first", steps=2)
    corpus = model.corpus

    def seen_by_first(corpus):
        held_out = corpus.vocabulary.decode([*corpus.valid.ids, *corpus.test.ids])
        return first.evaluate(text=held_out).seen_share

    assert seen_by_first(as_read) > 0.3
    assert seen_by_first(corpus) < 0.03
    assert corpus.summary.valid_tokens == len(corpus.valid.ids) > 0
    assert "are not held out" in in_words(corpus.summary.remarks)
    assert model.evaluate(old).trained_on
    early_tale = model.codec.encode([OLD[:300]]).ids
    assert model.copies.mark(early_tale).any()


def test_a_text_that_it_has_all_seen_gives_no_perplexity_and_a_seen_valid_is_flagged(workspace, texts, write):
    _, new = texts
    first = workspace.load("first")
    seen = write(first.codec.decode(first.corpus.train[:6000].tolist()), "seen.txt")
    model = workspace.train(seen, from_="first", steps=2)
    assert model.run.valid_perplexity is None
    assert "has seen what would be held out" in str(model.corpus.summary.why_no_perplexity)
    flattered = workspace.train(new, from_="first", valid=seen, steps=2)
    assert flattered.corpus.summary.valid_seen


def test_it_says_so_if_it_keeps_the_weights_that_it_began_with(workspace, texts, write):
    _, new = texts
    model = workspace.train(
        write("wall wall wall wall.\n" * 3), from_="first", valid=new, steps=60, rate=0.01
    )
    assert "gained nothing" in model.run.ended.reason


def test_it_resumes_to_the_same_weights_after_the_base_model_is_deleted(workspace, texts, monkeypatch):
    _, new = texts
    workspace.train(new, name="whole", from_="first", steps=20)
    stop_after(monkeypatch, RecurrentLearner, steps=10, stop=lambda: workspace.stop("broken"))
    workspace.train(new, name="broken", from_="first", steps=20)
    workspace.delete("first")
    workspace.export_model("broken", "broken.zip", with_text=True)
    workspace.import_model("broken.zip", "moved")
    resume_here(workspace, "moved")
    assert weights(workspace, "moved") == weights(workspace, "whole")


def test_its_commands_make_it_again(cli, workspace, tiny, write, monkeypatch, tmp_path):
    workspace.train(tiny, name="a", model="gru", width=8, steps=3, threads=1)
    model = workspace.train(write("red newt runs\nblue fox digs\n"), name="b", from_="a", steps=3, threads=1)
    resume_here(workspace, "a", steps=2)
    commands = provenance.combine([workspace.load("a").manifest, model.manifest])
    assert [shlex.join(command).split()[0] for command in commands] == ["train", "train", "resume"]
    monkeypatch.setenv("NEXTWORD_HOME", str(tmp_path / "again"))
    for command in commands[:2]:
        assert cli(*command).status == 0
    assert weights(Workspace(), "b") == weights(workspace, "b")


def test_subword_tokens_stay_as_they_were_and_spell_the_new_text(workspace, write):
    first = workspace.train(
        write(OLD[:9000]), name="first", model="lstm", tokens="subword", width=16, steps=2
    )
    model = workspace.train(write("Zoë wrote 春.\n", "new.txt"), from_="first", steps=2)
    assert model.codec.tokens == first.codec.tokens
    assert model.codec.decode(model.corpus.train.tolist()).strip() == "Zoë wrote 春."


def test_a_network_of_format_1_is_fine_tuned(workspace, home, write):
    shutil.copytree(FORMAT_1 / "models/lstm", home / "models/lstm")
    model = workspace.train(write("red newt runs\n" * 2), from_="lstm", steps=30)
    assert "newt" in model.codec.tokens
    assert model.next("red")[0].token == "newt"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"from_": "kn"}, "not a network"),
        ({"from_": "none"}, "no model called none"),
        ({"from_": "lstm", "width": 64}, "keeps its width"),
        ({"from_": "lstm", "model": "gru"}, "keeps its model"),
        ({"from_": "lstm", "tokens": "char"}, "keeps its tokens"),
    ],
)
def test_what_cannot_be_is_refused_and_leaves_no_model(workspace, adopt, tiny, options, message):
    adopt("kn", "lstm")
    with pytest.raises(UserError, match=message):
        workspace.train(tiny, **options)
    assert len(workspace.models()) == 2


def test_a_corpus_of_other_tokens_or_of_another_model_is_refused(workspace, adopt, tiny):
    adopt("lstm")
    with pytest.raises(UserError, match="same kind of token"):
        workspace.train(workspace.read(tiny, tokens="char"), from_="lstm")
    joined = workspace.train(workspace.read(tiny), from_="lstm", steps=1).corpus
    with pytest.raises(UserError, match="Read the text again"):
        workspace.train(joined)
