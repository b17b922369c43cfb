"""The product stores a network by its config. It scores in blocks, lanes and slices, as the book does."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from engine.base.progress import silent
from engine.corpus.tokenisers.base import END
from engine.corpus.vocabulary import Vocabulary
from engine.models.neural.config import from_header, to_header
from engine.models.neural.long_texts import BLOCK_TOKENS
from engine.models.neural.recurrent import RecurrentModel
from engine.models.neural.tensors import seeded
from tests.support.networks import CONFIGS

HEADERS = {
    "feedforward": {"embedding": 8, "width": 8, "window": 4},
    "gru": {"cell": "gru", "embedding": 8, "width": 8, "layers": 2},
    "transformer": {"width": 8, "layers": 1, "heads": 2, "window": 4},
}


@torch.no_grad()
def books_scores(network, ids):
    """Each token's log-probability, by the book's `forward`."""
    inputs, targets = torch.tensor([END, *ids[:-1]]).long(), torch.tensor(ids).long()
    scores, state = [], None
    for some_inputs, some_targets in zip(inputs.split(700), targets.split(700), strict=True):
        logits, state = network(some_inputs[None], state)
        scores.append(logits[0].log_softmax(dim=1).gather(1, some_targets[:, None]))
    return torch.cat(scores).flatten().numpy()


def random_model(zoo, size):
    codec = Vocabulary(["</s>", "<unk>", *map(str, range(size - 2))], zoo.load("lstm").codec.scheme)
    with seeded(0):
        network = RecurrentModel.network_class(replace(CONFIGS["lstm"], vocabulary_size=size))
    return RecurrentModel(codec, network)


@pytest.mark.parametrize("kind", HEADERS)
def test_a_config_is_stored_under_the_formats_keys(kind):
    config = CONFIGS[kind]
    assert to_header(replace(config, dropout=0.5)) == HEADERS[kind]
    assert from_header(type(config), HEADERS[kind], config.vocabulary_size) == config


def test_a_stored_size_of_the_wrong_type_is_refused():
    with pytest.raises(ValueError, match="heads"):
        from_header(type(CONFIGS["transformer"]), HEADERS["transformer"] | {"heads": 2.5}, 9)


@pytest.mark.parametrize("length", [5, 2600], ids=["one lane", "several lanes"])
def test_a_uniform_model_has_perplexity_v(zoo, length):
    model = random_model(zoo, size=4)
    torch.nn.init.zeros_(model.network.embedding)
    log_probs = model.score_for_validation(np.resize([2, 3, 0], length), silent)
    assert np.exp(-log_probs) == pytest.approx([4] * length)


@pytest.mark.parametrize("name", ["lstm", "feedforward", "transformer"])
def test_a_long_text_scores_as_in_the_book_and_next_to_the_same_in_lanes(zoo, name):
    model = zoo.load(name).language_model
    ids = np.resize(zoo.load(name).corpus.train, BLOCK_TOKENS + 500)
    expected = books_scores(model.network, ids)
    np.testing.assert_allclose(model.score(ids), expected, atol=1e-4)
    assert model.score_for_validation(ids, silent).mean() == pytest.approx(expected.mean(), abs=2e-3)


@pytest.mark.parametrize("name", ["list-lstm", "list-transformer"])
def test_a_long_list_scores_as_its_items_do_one_by_one(zoo, name):
    model, ids = zoo.load(name).language_model, zoo.load(name).corpus.train
    items = np.split(ids, np.flatnonzero(ids == END) + 1)[:40]
    expected = np.concatenate([books_scores(model.network, item) for item in items])
    repeats = BLOCK_TOKENS // len(expected) + 2
    scores = model.score(np.tile(np.concatenate(items), repeats))
    np.testing.assert_allclose(scores, np.tile(expected, repeats), atol=1e-4)


def test_a_large_vocabulary_scores_as_in_the_book(zoo):
    model, ids = random_model(zoo, size=5000), np.random.default_rng(0).integers(5000, size=600)
    np.testing.assert_allclose(model.score(ids), books_scores(model.network, ids), atol=1e-4)


def test_the_gradient_agrees_with_a_finite_difference(zoo):
    model = zoo.load("rnn").language_model
    [_, norm] = model.gradient_norms(np.array([[5, 6, 7]]))
    network = model.network.double()

    def loss(nudge):
        embedded = network.embed(torch.tensor([[5, 6]]))
        embedded[0, 0] += nudge
        outputs, _ = network.run(embedded)
        return -network.logits(outputs[0, -1]).log_softmax(0)[7].item()

    slopes = [(loss(1e-6 * axis) - loss(-1e-6 * axis)) / 2e-6 for axis in torch.eye(16).double()]
    assert norm == pytest.approx(np.linalg.norm(slopes), rel=1e-3)


@pytest.mark.parametrize(("name", "reach"), [("feedforward", 3), ("transformer", 2 * 3 + 1)])
def test_it_uses_every_token_in_its_receptive_field_and_none_beyond(zoo, name, reach):
    model = zoo.load(name)
    norms = model.language_model.gradient_norms(model.corpus.test.ids[None, :12])
    assert (norms > 0).tolist() == [True] * reach + [False] * (11 - reach)
    assert model.language_model.receptive_field == reach
