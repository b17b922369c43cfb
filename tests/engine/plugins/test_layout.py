"""However a network lays out its ids and its logits, it predicts the same, and it cannot see the future."""

from dataclasses import replace

import pytest
import torch
from torch import nn

from engine import UserError
from engine.models.neural.modules import StatefulModel, WindowedModel, on_trial, predict, trial_ids
from engine.plugins.layout import Layout
from engine.plugins.network import Blueprint
from engine.plugins.plugin import Plugin
from tests.support.plugins import CONFIGURED, NETWORK, changed
from tests.support.runs import resume_here

V, WIDTH = 11, 6


class Lessons(nn.Module):
    """The lesson's layout. Each subclass computes the same with the same weights."""

    is_bidirectional = False

    def __init__(self, vocab_size):
        super().__init__()
        self.table = nn.Embedding(vocab_size, WIDTH)
        self.lstm = nn.LSTM(WIDTH, WIDTH, bidirectional=self.is_bidirectional)
        self.head = nn.Linear(WIDTH * (1 + self.is_bidirectional), vocab_size)

    def along(self, ids, state=None):
        """From (time, batch) to (time, batch, V)."""
        outputs, state = self.lstm(self.table(ids), state)
        return self.head(outputs), state

    def forward(self, ids, state=None):
        logits, state = self.along(ids.transpose(0, 1), state)
        return logits.transpose(0, 1), state


class TimeFirst(Lessons):
    def forward(self, ids, state=None):
        return self.along(ids, state)


class FlatLogProbabilities(Lessons):
    def forward(self, ids, state):
        logits, state = self.along(ids, (state[0], state[1]))
        return logits.flatten(0, 1).log_softmax(1), state

    def init_hidden(self, batch_size):
        zeros = torch.zeros(1 + self.is_bidirectional, batch_size, WIDTH)
        return zeros, zeros


class FlatBatchFirst(Lessons):
    def forward(self, ids, state):
        logits, state = super().forward(ids, state)
        return logits.flatten(0, 1), state


class TransposedWithin(Lessons):
    def forward(self, ids, state):
        logits, state = self.along(ids.transpose(0, 1), state)
        return logits.flatten(0, 1), state


class ClassesSecond(Lessons):
    def forward(self, ids):
        return super().forward(ids)[0].transpose(1, 2)


class OneHot(Lessons):
    def forward(self, vectors, state=None):
        outputs, state = self.lstm((vectors @ self.table.weight).transpose(0, 1), state)
        return self.head(outputs).transpose(0, 1), state


class WithLengths(Lessons):
    def forward(self, ids, lengths):
        return {"logits": super().forward(ids[:, : lengths.max()])[0]}


class TargetsOrLast(Lessons):
    def forward(self, ids, targets=None):
        logits, _state = super().forward(ids)
        return (logits[:, -1:], None) if targets is None else (logits, logits.sum())


class BansAToken(Lessons):
    def forward(self, ids, state=None):
        logits, state = self.along(ids, state)
        return logits.index_fill(2, torch.tensor([1]), -torch.inf), state


class TwoStates(Lessons):
    def forward(self, ids, h, c):
        logits, (h, c) = super().forward(ids, (h + 0, c + 0))
        return logits, h, c


class OneToken(Lessons):
    def forward(self, token, state):
        logits, state = self.along(token.view(1, len(token)), (state[0], state[1]))
        return logits[0], state

    def init_hidden(self):
        return torch.zeros(1, 1, WIDTH), torch.zeros(1, 1, WIDTH)


LAYOUTS = {
    Lessons: Layout(),
    TimeFirst: Layout("t b", logits="t b v"),
    FlatLogProbabilities: Layout("t b", extra="own_state", logits="(t b) v"),
    FlatBatchFirst: Layout(logits="(b t) v"),
    TransposedWithin: Layout(logits="(t b) v"),
    ClassesSecond: Layout(extra="nothing", logits="b v t"),
    OneHot: Layout(is_one_hot=True),
    WithLengths: Layout(extra="lengths"),
    TargetsOrLast: Layout(extra="targets"),
    BansAToken: Layout("t b", logits="t b v"),
    TwoStates: Layout(extra="zero_state"),
    OneToken: Layout("b", extra="own_state"),
}


class Attends(nn.Module):
    """It is time-first, and its caller must mask it."""

    def __init__(self, vocab_size):
        super().__init__()
        self.table, self.head = nn.Embedding(vocab_size, WIDTH), nn.Linear(WIDTH, vocab_size)

    def masked(self, scores, mask):
        return scores + mask

    def forward(self, ids, mask=None):
        x = self.table(ids).transpose(0, 1)
        scores = x @ x.transpose(1, 2) / WIDTH
        weights = (scores if mask is None else self.masked(scores, mask)).softmax(2)
        return self.head(weights @ x).transpose(0, 1)


class Keeps(Attends):
    def masked(self, scores, mask):
        return scores.masked_fill(mask == 0, -torch.inf)


class MaskedBackwards(Attends):
    """Each token sees only the later ones. Were time taken for the batch, the first would reach no other."""

    def forward(self, ids):
        return super().forward(ids, nn.Transformer.generate_square_subsequent_mask(len(ids)).T)


def adapted(cls):
    return on_trial(Blueprint(Plugin(cls.__name__, "network", cls), {}, {}), V)


def name_of(cls):
    return cls.__name__


@pytest.mark.parametrize("cls", LAYOUTS, ids=name_of)
def test_each_layout_is_found_and_predicts_as_the_lessons_does(cls):
    network, ids = adapted(cls), trial_ids(V, 4, 4)  # a square, whose shape cannot show a transposition
    assert network.layout == LAYOUTS[cls]
    wanted, _state = Lessons.forward(network.own, ids)
    if cls is BansAToken:
        wanted[..., 1] = -torch.inf
    logits, state = predict(network, ids[:, :3])
    assert (state is not None) == network.layout.takes_state
    if state is not None:
        logits = torch.cat([logits, predict(network, ids[:, 3:], state)[0]], dim=1)
    torch.testing.assert_close(logits.softmax(2), wanted[:, : logits.shape[1]].softmax(2))


def test_attention_gets_the_kind_of_mask_that_it_understands():
    time_first, ids = Layout("t b", logits="t b v"), trial_ids(V, 2, 5)
    adds, keeps = adapted(Attends), adapted(Keeps)
    assert adds.layout == replace(time_first, extra="mask")
    assert keeps.layout == replace(time_first, extra="keep_mask")
    torch.testing.assert_close(predict(adds, ids)[0], predict(keeps, ids)[0])


def both_ways(cls):
    return type(cls.__name__, (cls,), {"is_bidirectional": True})


# The last two have no state that would fit a layer of two directions.
@pytest.mark.parametrize("cls", [*map(both_ways, list(LAYOUTS)[:-2]), MaskedBackwards], ids=name_of)
def test_a_network_that_sees_the_future_is_refused_in_every_layout(workspace, tiny, cls):
    failed = [each.check for each in workspace.check(cls, tiny) if not each.holds]
    assert failed == ["blind to the future"]
    with pytest.raises(UserError, match="sees the token that it is to predict"):
        workspace.train(tiny, model=cls, steps=1)


class NoHead(Lessons):
    def forward(self, ids):
        return self.table(ids)


class NoLogits(Lessons):
    def forward(self, ids):
        return super().forward(ids)[0].argmax(2)


class Translates(Lessons):
    def forward(self, source, wanted, padding):
        return self.table(wanted)


@pytest.mark.parametrize(
    ("cls", "detail"),
    [
        (NoHead, "shape (3, 8, 6). They must be (batch, time, V), which here is (3, 8, 8)."),
        (NoLogits, "NoLogits.forward returned no logits."),
        (Translates, "given ids of shape (3, 8), and None for wanted, padding."),
    ],
)
def test_where_no_layout_fits_the_message_names_the_shape_or_the_argument(workspace, tiny, cls, detail):
    [failed] = [each for each in workspace.check(cls, tiny) if not each.holds]
    assert detail in failed.detail


def test_check_says_how_a_network_is_called(workspace, tiny):
    findings = workspace.check(FlatLogProbabilities, tiny)
    assert [each for each in findings if not each.holds] == []
    assert "It takes (time, batch) and returns (time × batch, V)." in findings[1].detail
    assert "log-probabilities" in findings[2].detail


def test_a_network_trains_and_resumes_to_the_same_model_in_another_layout(workspace, tiny):
    def score(cls):
        name = workspace.train(tiny, model=cls, steps=3).name
        resume_here(workspace, name, steps=2)
        model = workspace.load(name)
        assert isinstance(model.language_model, StatefulModel)
        return model.score("red owl sleeps").log_prob

    assert score(FlatLogProbabilities) == pytest.approx(score(Lessons), abs=1e-4)


def test_a_network_with_a_config_and_targets_learns_and_generates_past_its_context(workspace, write, tiny):
    assert workspace.plug_in(write(CONFIGURED, "mine.py")) == ["Configured"]
    name = workspace.train(tiny, model="Configured", set={"block_size": 4}, steps=30, rate=0.03).name
    model = workspace.load(name)
    assert isinstance(model.language_model, WindowedModel)
    assert model.next("blue")[0].token == "owl"
    assert len(model.generate(min_tokens=9, max_tokens=9)[0].ids) == 9


def test_a_stored_layout_holds_until_the_class_is_changed(workspace, write, tiny):
    """Earlier versions stored none, and called even a time-first network in the lesson's layout."""
    workspace.plug_in(write(changed(NETWORK, ", batch_first=True", ""), "mine.py"))
    before = workspace.train(tiny, name="m", model="Recurrent", steps=2).score("red owl runs").log_prob
    write(NETWORK, "mine.py")
    assert workspace.load("m").score("red owl runs").log_prob == pytest.approx(before)

    write(changed(NETWORK, ", batch_first=True", ""), "mine.py")
    folder = workspace.home.folder("m")
    header, tensors = folder.read("weights.safetensors")
    assert header["layout"] == {"ids": "t b", "is_one_hot": False, "extra": "state", "logits": "t b v"}
    folder.write("weights.safetensors", {key: header[key] for key in ("type", "window")}, tensors)
    assert workspace.load("m").language_model.network.layout == Layout()
