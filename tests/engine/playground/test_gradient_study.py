"""The gradients along a sentence, against finite differences; and what the headline makes of them."""

import copy
import math

import numpy as np
import pytest
import torch

from engine.base.errors import UserError
from engine.book.transformer import Transformer
from engine.models.neural.gradient import steps_back
from engine.playground.gradient_sentences import LONG, MOST_TOKENS, Sentence, sentences_of
from engine.playground.gradient_study import GradientStudy
from engine.playground.gradients import Fading, Gradients, Network
from engine.playground.session import Session

SENTENCE = "The old king gave the cat a fish and the dog"
NUDGE = 1e-5


@pytest.fixture
def study_of(workspace, adopt):
    def study_of(in_use, *others, prompt=None):
        adopt(*(name for name in (in_use, *others) if name not in workspace.home.names()))
        session = Session(workspace)
        session.use(in_use)
        if prompt is not None:
            session.set_prompt(prompt)
        return GradientStudy(session)

    return study_of


def measured(study, name, text=SENTENCE):
    sentence, _ = study.read(text)
    [fading] = study.measure(study.named([name]), sentence, len(sentence.ids) - 1).fadings
    return fading, [0, *sentence.ids]


def slopes(function, shape):
    """By central differences, at zero."""
    nudges = NUDGE * np.eye(math.prod(shape)).reshape(-1, *shape)
    return np.array([(function(each) - function(-each)) / (2 * NUDGE) for each in nudges]).reshape(shape)


def by_hand(network, ids, nudges):
    """A recurrent network in NumPy: the last token's log-probability, and the gates. The state is nudged."""
    weights = {name: tensor.double().numpy() for name, tensor in network.state_dict().items()}
    config, gates = network.config, np.zeros_like(nudges)
    h, c = np.zeros((2, config.layers, config.width))

    def norm(x, name):
        return (x - x.mean()) / np.sqrt(x.var() + 1e-5) * weights[f"{name}.weight"] + weights[f"{name}.bias"]

    def sigmoid(x):
        return 1 / (1 + np.exp(-x))

    for t, token in enumerate(ids[:-1]):
        x = norm(weights["embedding"][token], "norm_in")
        for n in range(config.layers):
            given = weights[f"cell.weight_ih_l{n}"] @ x + weights[f"cell.bias_ih_l{n}"]
            kept = weights[f"cell.weight_hh_l{n}"] @ h[n] + weights[f"cell.bias_hh_l{n}"]
            if config.cell == "rnn":
                gates[t, n] = np.cosh(given + kept) ** -2
                h[n] = np.tanh(given + kept) + nudges[t, n]
            elif config.cell == "gru":
                r, z, _ = np.split(sigmoid(given + kept), 3)
                candidate = np.tanh(np.split(given, 3)[2] + r * np.split(kept, 3)[2])
                gates[t, n], h[n] = z, z * h[n] + (1 - z) * candidate + nudges[t, n]
            else:
                i, f, g, o = np.split(given + kept, 4)
                gates[t, n] = sigmoid(f)
                c[n] = sigmoid(f) * c[n] + sigmoid(i) * np.tanh(g) + nudges[t, n]
                h[n] = sigmoid(o) * np.tanh(c[n])
            x = h[n]
    y = norm(x, "norm_out")
    y = weights["project.weight"] @ y if "project.weight" in weights else y
    logits = weights["embedding"] @ y + weights["bias"]
    return logits[ids[-1]] - np.logaddexp.reduce(logits), gates


@pytest.mark.parametrize("name", ["transformer", "feedforward"])
def test_a_tokens_share_is_what_nudging_its_keys_and_values_or_its_embedding_finds(study_of, zoo, name):
    fading, ids = measured(study_of(name), name)
    network = copy.deepcopy(zoo.load(name).language_model.network).double().requires_grad_(False)
    embedded = network.embed(torch.tensor([ids[:-1]]))
    projections = [module for path, module in network.named_modules() if path.endswith(("W_K", "W_V"))]

    def log_prob(nudges):
        nudges = torch.from_numpy(nudges)
        hooks = [
            module.register_forward_hook(lambda module, x, made, nudge=nudge: made + nudge)
            for module, nudge in zip(projections, nudges, strict=False)
        ]
        outputs, _ = Transformer.run(network, embedded) if projections else network.run(embedded + nudges)
        for hook in hooks:
            hook.remove()
        return network.logits(outputs[0, -1]).log_softmax(0)[ids[-1]].item()

    shape = len(projections) or 1, *embedded.shape[1:]
    sizes = np.linalg.norm(slopes(log_prob, shape), axis=(0, 2))[:0:-1]
    assert fading.shares == pytest.approx(sizes / sizes[0], rel=1e-3, abs=1e-7)
    assert [fading.sees(back) for back in range(1, len(sizes) + 1)] == [share > 0 for share in fading.shares]
    assert fading.shares[-1] == 0


@pytest.mark.parametrize("name", ["rnn", "gru", "lstm"])
def test_the_shares_factors_and_gates_are_what_nudging_the_state_finds(study_of, zoo, name):
    fading, ids = measured(study_of(name), name, "The old king gave the cat")
    network = zoo.load(name).language_model.network
    shape = len(ids) - 1, network.config.layers, network.config.width
    gradients = slopes(lambda nudges: by_hand(network, ids, nudges)[0], shape)
    _, gates = by_hand(network, ids, np.zeros(shape))

    sizes = np.linalg.norm(gradients, axis=(1, 2))
    steps = range(len(sizes) - 1, 1, -1)
    assert fading.factors == pytest.approx([sizes[t - 1] / sizes[t] for t in steps], rel=1e-3)
    assert fading.shares == pytest.approx(sizes[:0:-1] / sizes[-1], rel=1e-3)
    passed = [np.linalg.norm(gates[t] * gradients[t]) / sizes[t] for t in steps]
    assert fading.gates == pytest.approx(passed, rel=1e-3)


def test_the_steps_end_where_the_gradient_underflows(study_of):
    study = study_of("rnn")
    [elman] = study.named(["rnn"])
    study._model(elman).network.cell.weight_hh_l0.data *= 0.001
    fading, _ = measured(study, "rnn", "the cat " * 20)
    assert 3 < len(fading.factors) < 15
    assert all(0 < factor < 0.01 for factor in fading.factors)
    assert fading.share_at(30) == 0


def test_untrained_networks_stand_in_for_those_that_are_missing(study_of):
    def usual(*names):
        return [each.name for each in study_of(*names).usual_networks]

    assert usual("kn", "list-lstm") == ["untrained Elman RNN", "untrained LSTM"]
    assert usual("kn", "gru") == ["untrained Elman RNN", "gru"]
    assert usual("mix", "transformer", "lstm", "rnn") == ["rnn", "lstm", "transformer"]
    assert usual("feedforward") == ["rnn", "lstm", "feedforward"]


def test_an_untrained_lstm_keeps_what_an_untrained_elman_network_loses(study_of):
    study = study_of("kn")
    sentence = study.sentences[0]
    elman, lstm = study.measure(study.usual_networks, sentence, sentence.last_word).fadings
    assert elman.shares[20] < 1e-4 < 1e-2 < lstm.shares[20]


def test_two_networks_of_a_kind_go_by_their_names_and_may_differ_in_vocabulary(study_of, workspace, tiny):
    workspace.train(tiny, name="fewer", model="lstm", width=8, steps=1, tokens="word", unit="sentence")
    study = study_of("lstm")
    sentence, _ = study.read(SENTENCE)
    fadings = study.measure([Network("lstm", "lstm"), Network("fewer", "lstm")], sentence, 8).fadings
    assert sorted(each.label for each in fadings) == ["fewer", "lstm"]
    fewer = workspace.load("fewer")
    own_ids = fewer.codec.encode_prompt(SENTENCE).ids[:9].tolist()
    assert own_ids != list(sentence.ids[:9])
    factors, _ = steps_back(fewer.language_model.network, np.array([0, *own_ids]))
    assert next(each for each in fadings if each.label == "fewer").factors == pytest.approx(factors[:7])


def test_a_network_that_is_deleted_or_has_diverged_hides_no_other(study_of, workspace):
    study = study_of("kn", "rnn", "gru", "lstm")
    workspace.delete("rnn")
    study._model(study.named(["gru"])[0]).network.cell.weight_hh_l0.data.fill_(math.nan)
    gradients = study.measure(study.named(["rnn", "gru", "lstm"]), study.sentences[0], 5)
    deleted, diverged, whole = gradients.fadings
    assert "rnn" in deleted.problem
    assert "not a number" in gradients.headline(diverged, 5)
    assert len(whole.shares) == 5
    assert "Elman" not in gradients.headline(whole, 5)


def test_the_text_before_the_cursor_comes_first_if_it_is_long_enough(study_of):
    assert study_of("kn", prompt="The cat sat").sentences[0].source == "from the validation set"
    own = study_of("kn", prompt="the cat saw " * 50 + "a xyzzy dog.").sentences[0]
    assert (own.source, len(own.ids)) == ("the text before the cursor", MOST_TOKENS)
    assert own.tokens[own.last_word - 1 :] == ("xyzzy", "dog", ".")


def test_an_imported_model_borrows_the_newest_text_or_says_that_there_is_none(study_of, workspace, gpt):
    session = Session(workspace)
    session.use("gpt")
    session.set_prompt("the cat saw the dog and " * 30)
    assert GradientStudy(session).sentences[0].tokens[-2:] == ("dog", "and")
    workspace.delete("starter-kn")
    with pytest.raises(UserError, match="no gradient to show"):
        GradientStudy(session)


def test_a_network_without_its_corpus_follows_even_a_short_text(workspace, zoo, tmp_path):
    zoo.export_model("lstm", tmp_path / "shared.zip")
    workspace.import_model(tmp_path / "shared.zip", "shared")
    session = Session(workspace)
    session.use("shared")
    session.set_prompt("The cat sat")
    study = GradientStudy(session)
    assert [each.tokens for each in study.sentences] == [("The", "cat", "sat")]
    assert [each.name for each in study.usual_networks] == ["untrained Elman RNN", "shared"]


def test_a_list_is_read_an_item_at_a_time(study_of):
    study = study_of("list-lstm")
    assert not any(0 in each.ids for each in study.sentences)
    assert "".join(study.read("apple\nbanana")[0].tokens) == "banana"
    with pytest.raises(UserError, match="too short"):
        study.read("apple\nba")


@pytest.mark.parametrize("reading", [{}, {"tokens": "char"}, {"tokens": "subword"}, {"unit": "none"}])
def test_the_corpus_gives_long_stretches_of_its_validation_set(workspace, reading):
    corpus = workspace.read("starter", **reading)
    first, second, *_ = sentences_of(corpus)
    valid = "\0".join(corpus.valid.spelled(corpus.vocabulary.tokens))
    for sentence in (first, second):
        assert len(sentence.ids) >= LONG
        assert "\0".join(sentence.tokens) in valid
    assert first != second


def test_the_headline_sets_elman_against_a_gated_cell_that_is_trained_alike():
    def recurrent(label, kind, factor, is_trained=True):
        return Fading(Network(label, kind, is_trained), label, (1, factor, factor**2), (factor, factor))

    elman, lstm = recurrent("A", "rnn", 0.001), recurrent("C", "lstm", 0.5)
    fadings = (elman, recurrent("B", "lstm", 0.9, is_trained=False), lstm)
    gradients = Gradients(Sentence(tuple("abcd"), (5, 6, 7, 8), ""), 3, fadings)
    assert gradients.headline(lstm, 3).endswith("C keeps 25% of its gradient, and A 0.0001%.")
    assert gradients.headline(elman, 2).endswith("A keeps 0.1% of its gradient, and C 50%.")
