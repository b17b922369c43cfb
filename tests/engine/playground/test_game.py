"""The guessing game and "author or model?", without a screen."""

import math
import random
from dataclasses import replace

import numpy as np
import pytest

from engine import UserError
from engine.base.progress import silent
from engine.decoding.settings import Sampler
from engine.model import Model
from engine.playground import findings
from engine.playground.game.dealer import Dealer, Mode
from engine.playground.game.guessing import Guess, GuessingGame, Round
from engine.playground.game.imitation import ImitationGame, Passage
from engine.playground.session import Session
from tests.support.games import random_lines
from tests.support.texts import TALES


def dealer_for(workspace, model, seed=0, sampler=None):
    session = Session(workspace)
    session.use(model)
    session.rng, session.sampler = np.random.default_rng(seed), sampler or session.sampler
    return Dealer(session)


def deal(workspace, model, mode, **options):
    return dealer_for(workspace, model, **options).deal(mode, silent)[1]


def written(model, part):
    """The sentences of one set."""
    text = model.codec.restrict(model.corpus.parts[part], model.corpus.extra)
    return [each.strip() for each in model.codec.written_sequences(text.ids, text.spellings)]


def probabilities(model, played):
    """By `Model.next`, which reads the round's text afresh. A subword token holds the space before it."""
    holds_space = model.codec.has_subwords and played.before.endswith(" ")
    if holds_space and f" {played.word}" not in model.codec.tokens:  # the space is a token of its own
        reader, ids = model.language_model, model.codec.encode_prompt(played.before[:-1]).ids.tolist()
        [log_probs] = reader.log_probs([reader.read([*ids, model.codec.tokens.index(" ")])])
        return dict(zip(model.codec.tokens, np.exp(log_probs), strict=True))
    prompt = played.before[:-1] if holds_space else played.before
    fitting = [
        each
        for each in model.next(prompt, top=0)
        if not model.codec.has_subwords or each.token.startswith(" ") == holds_space
    ]
    return {each.token.removeprefix(" "): each.p for each in fitting}


def a_round(word, **probabilities):
    guesses = {
        model: Guess(word if p >= 0.5 else "other", math.log(p) if p else -math.inf, [])
        for model, p in probabilities.items()
    }
    return Round("It was ", word, ".", [], guesses)


def test_every_model_plays_the_same_rounds_of_the_test_set_with_its_own_probabilities(workspace, adopt):
    adopt("kn", "bigram", "lstm", "transformer", "mix", "list-kn")
    dealer = dealer_for(workspace, "lstm")
    mode, game = dealer.deal(None, silent)
    assert (mode, len(game.rounds), dealer.absences) == (Mode.TYPE, 10, [])
    assert game.models[0] == "lstm"
    assert set(game.models) == {"lstm", "kn", "bigram", "transformer", "mix", "starter-kn"}

    test_set = written(workspace.load("kn"), "test")
    shown = [each.before + each.word + each.after for each in game.rounds]
    assert len({next(one for one in test_set if one.startswith(each)) for each in shown}) == 10
    for name in game.models:
        model = workspace.load(name)
        product = 1.0
        for played in game.rounds:
            given, guess = probabilities(model, played), played.guesses[name]
            assert guess.probability == pytest.approx(given[played.word], rel=1e-4)
            words = [p for token, p in given.items() if token[0].isalnum()]
            assert given[guess.word] == pytest.approx(max(words), rel=1e-4)
            product /= given[played.word]
        assert game.perplexity(name) == pytest.approx(product ** (1 / 10), rel=1e-4)


@pytest.mark.parametrize(
    ("text", "reading", "first_mode"),
    [
        (TALES, {}, Mode.TYPE),
        (TALES, {"tokens": "char"}, Mode.CHOOSE),
        (TALES, {"pieces": 300}, Mode.CHOOSE),
        (random_lines("春花秋月何时了往事知多少", gap=""), {}, Mode.CHOOSE),
        (random_lines("春花秋月何时了往事知多少", gap=""), {"tokens": "word"}, Mode.CHOOSE),
    ],
    ids=["words", "characters", "subwords", "Chinese", "Chinese as words"],
)
def test_the_options_have_the_true_token_once_and_a_model_takes_the_most_probable(
    workspace, write, text, reading, first_mode
):
    model = workspace.train(write(text), name="model", **reading)
    dealer = dealer_for(workspace, "model")
    assert dealer.deal(None, silent)[0] is first_mode
    _mode, game = dealer.deal(Mode.CHOOSE, silent)
    assert len(game.rounds) == 10
    assert len({each.options.index(each.word) for each in game.rounds}) > 1
    for played in game.rounds:
        assert any(played.before + played.word + played.after in each for each in written(model, "test"))
        assert len(set(played.options)) == 4
        assert sum(map(played.is_right, played.options)) == 1
        given, guess = probabilities(model, played), played.guesses["model"]
        assert guess.probability == pytest.approx(given[played.word], rel=1e-5)
        assert dict(guess.candidates) == pytest.approx({each: given[each] for each in played.options})
        assert given[guess.word] == max(given[each] for each in played.options)


def test_a_word_that_training_never_saw_is_not_asked_for(workspace, write):
    lines = random_lines(["red", "fox", "owl", "runs", "sleeps", "blue"]).splitlines()
    text = "\n".join(f"{each} once{number} only{number}" for number, each in enumerate(lines))
    workspace.train(write(text), name="model", unit="line")
    game = deal(workspace, "model", Mode.TYPE)
    assert len(game.rounds) == 10
    assert all(each.word.isalpha() for each in game.rounds)


def test_an_option_does_not_show_how_its_token_is_spaced(workspace, write):
    workspace.train(
        write(random_lines(["#red", "#fox,#owl", "(#runs)", "#a  #b"])), name="model", unit="line"
    )
    game = deal(workspace, "model", Mode.CHOOSE)
    assert any("\u200b#" in token for token in workspace.load("model").codec.tokens)
    for played in game.rounds:
        assert played.word in played.options
        assert {word for word, _p in played.guesses["model"].candidates} == set(played.options)
        assert "\u200b" not in "".join(played.options)


def test_the_score_counts_right_guesses_and_perplexity_is_the_geometric_mean():
    rounds = [
        a_round("late", a=1 / 2, b=0.9),
        a_round("dark", a=1 / 4, b=0),
        a_round("cold", a=1 / 64, b=0.9),
    ]
    game = GuessingGame(rounds, {"a": 12.4, "b": None}).answered(" Late! ").answered("cold")
    assert (game.hits(), game.hits("a"), game.is_over) == ([True, False], [True, False], False)
    game = game.answered("cold")
    assert (game.hits(), game.hits("b"), game.is_over) == ([True, False, True], [True, False, True], True)
    assert game.perplexity("a") == pytest.approx(8)  # the cube root of 2 × 4 × 64
    assert "an even choice among 8.00 tokens" in game.meaning("a")
    assert game.caveat("a").endswith("it has 12.")
    assert game.perplexity("b") == math.inf
    assert "infinite" in game.meaning("b")
    finding = findings.guessing(None, game).text
    assert finding.startswith("You got 2 right, and a 1.")
    assert finding.endswith("perplexity, here 8.00.")


@pytest.mark.parametrize(
    ("word", "guess", "is_right"),
    [
        ("空", "空伤", True),
        ("空", "天空", False),
        ("don’t", "DON'T", True),
        ("mouse.", "mouse", True),
        ("7", "７", True),
        ("café", "cafe\u0301", True),
        ("café", "cafe", False),
        ("का", "की", False),
        ("cat", "cats", False),
        ("cat", "?", False),
    ],
)
def test_only_letters_and_digits_decide_a_guess(word, guess, is_right):
    assert a_round(word).is_right(guess) is is_right


def test_a_model_that_cannot_play_is_left_out_with_the_reason(workspace, adopt):
    adopt("kn", "bigram", "list-kn")
    workspace.train("starter", name="letters", tokens="char")
    dealer = dealer_for(workspace, "kn")
    workspace.delete("bigram")  # as another app may
    assert dealer.deal(None, silent)[1].models == ["kn", "starter-kn"]
    deleted, other_tokens = dealer.absences
    assert deleted.startswith("bigram is not playing: ")
    assert other_tokens == "letters is not playing, as it has other tokens."


def test_a_mixture_plays_unless_one_of_its_parts_has_seen_the_test_set(workspace, adopt, write):
    adopt("kn")
    read_too = "\n\n".join(written(workspace.load("kn"), "test")[:40])
    for name, text in (("fair", "The zebra ran home. It was late."), ("unfair", read_too)):
        workspace.train(write(text, f"{name}.txt"), name=f"{name}-part", tokens="word", unit="sentence")
        workspace.mix("kn", f"{name}-part", name=name)
    dealer = dealer_for(workspace, "kn")
    _mode, game = dealer.deal(None, silent)
    assert game.models == ["kn", "fair", "starter-kn"]
    assert dealer.absences == ["unfair is not playing, as it has seen the test set."]
    for played in game.rounds:
        given = probabilities(workspace.load("fair"), played)
        assert played.guesses["fair"].probability == pytest.approx(given[played.word], rel=1e-5)


def test_a_pretrained_model_leaves_the_game_to_those_of_the_newest_text(workspace, adopt, gpt):
    adopt("kn")
    dealer = dealer_for(workspace, "gpt")
    assert dealer.deal(None, silent)[1].models == ["kn", "starter-kn"]
    assert dealer.absences == ["gpt is not playing, as it has other tokens."]


def test_a_model_that_could_not_be_saved_plays(workspace):
    session = Session(workspace)
    session.model = Model.unsaved("in-memory", session.model.corpus, workspace.home.downloads)
    assert Dealer(session).deal(None, silent)[1].models == ["in-memory", "starter-kn"]


@pytest.mark.parametrize("mode", [None, Mode.IMITATION])
def test_a_text_with_no_test_set_is_refused(workspace, tiny, mode):
    workspace.train(tiny, name="tiny")
    with pytest.raises(UserError, match=r"needs a model with a test set.*Open a longer text"):
        deal(workspace, "tiny", mode)


@pytest.mark.parametrize("mode", list(Mode))
def test_a_test_set_with_no_context_to_go_by_is_refused(workspace, write, mode):
    workspace.train(write("\n".join(f"w{number}" for number in range(300))), name="list", tokens="space")
    with pytest.raises(UserError, match="no sentence to play with"):
        deal(workspace, "list", mode)


def test_a_seed_fixes_the_rounds_and_each_game_has_others(workspace, adopt):
    adopt("kn")
    dealer = dealer_for(workspace, "kn")
    first, second = (dealer.deal(Mode.CHOOSE, silent)[1] for _game in range(2))
    assert first == deal(workspace, "kn", Mode.CHOOSE) != second


@pytest.mark.parametrize("reading", [{}, {"tokens": "char"}, {"pieces": 300}], ids=str)
def test_a_models_passage_opens_as_the_authors_and_is_neither_the_authors_nor_copied(workspace, reading):
    # With so long a context, and so low a temperature, most of what they write is copied.
    models = [workspace.train("starter", name=f"order-{n}", order=n, **reading) for n in (6, 8)]
    test_set, codec, copies = written(models[0], "test"), models[0].codec, models[0].copies
    writers = set()
    for seed in range(3):
        game = deal(workspace, "order-6", Mode.IMITATION, seed=seed, sampler=Sampler(temperature=0.5))
        assert len(game.rounds) == 10
        for passage in game.rounds:
            writers.add(passage.model)
            assert passage.opening + passage.authors_rest in test_set
            assert (passage.rest == passage.authors_rest) == (passage.model is None)
            if passage.model:
                assert not copies.mark(codec.encode([passage.opening + passage.rest]).ids).any()
    assert writers >= {None, "order-6", "order-8"}


def test_in_one_stream_a_models_passage_is_as_long_as_the_authors(workspace):
    workspace.train("starter", name="stream", tokens="char", unit="none")
    game = deal(workspace, "stream", Mode.IMITATION)
    assert [len(each.rest) for each in game.rounds] == [len(each.authors_rest) for each in game.rounds]
    assert 0 < sum(each.model is None for each in game.rounds) < 10


def test_a_test_set_of_two_sentences_always_has_a_round_for_a_model(workspace, write):
    words = ["red", "fox", "owl", "runs", "sleeps", "blue"]
    valid = write("red fox owl runs blue blue fox\nowl owl runs red sleeps fox red\n", "valid.txt")
    workspace.train(write(random_lines(words)), valid=valid, name="model", unit="line")
    dealer = dealer_for(workspace, "model")
    for _game in range(30):
        assert any(each.model for each in dealer.deal(Mode.IMITATION, silent)[1].rounds)


def test_models_that_only_copy_leave_nothing_to_judge(workspace, write):
    rng = random.Random(0)
    text = "\n".join(f"one two three four five six seven eight {rng.randrange(10**6)}" for _line in range(9))
    valid = write("one two three four five six seven ten eleven", "valid.txt")
    workspace.train(write(text), valid=valid, name="parrot", unit="line", smoothing="mle")
    with pytest.raises(UserError, match=r"wrote no new sentence.*Raise the sampler's temperature"):
        deal(workspace, "parrot", Mode.IMITATION)


def test_judgements_are_scored_and_counted_by_writer():
    real = Passage("It was", " late.", None, " late.")
    game = ImitationGame([real, replace(real, model="kn"), replace(real, model="kn")])
    game = game.answered(is_authors=True).answered(is_authors=True).answered(is_authors=False)
    assert (game.hits(), game.is_over) == ([True, False, True], True)
    assert game.taken_for_the_author() == {None: [True], "kn": [True, False]}


def test_each_game_has_rare_words_and_common_ones(workspace, adopt):
    adopt("kn")
    corpus = workspace.load("kn").corpus
    counts = dict(zip(corpus.vocabulary.tokens, corpus.token_counts, strict=True))
    for seed in range(20):
        found = sorted(counts[each.word] for each in deal(workspace, "kn", Mode.TYPE, seed=seed).rounds)
        assert found[2] < 60
        assert found[-3] > 90


def test_no_sentence_comes_again_while_others_are_left_and_the_author_has_about_half(workspace, adopt):
    adopt("kn")
    dealer = dealer_for(workspace, "kn")
    games = [dealer.deal(mode, silent)[1] for mode in (Mode.TYPE, Mode.CHOOSE, Mode.TYPE)]
    assert len({each.before + each.word + each.after for game in games for each in game.rounds}) == 30
    for _ in range(12):
        rounds = dealer.deal(Mode.IMITATION, silent)[1].rounds
        assert len(rounds) == 10
        assert 4 <= sum(each.model is None for each in rounds) <= 6
