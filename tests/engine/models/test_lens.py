"""The inside of imported networks whose layers are not all of one shape. Each is tiny and random."""

import re
import shutil

import numpy as np
import pytest
import torch

from engine.playground.session import Session
from tests.support.models import TINY_GPT
from tui.heat import Heat
from tui.inside.drawing import draw_inside
from tui.inside.frame import Frame
from tui.inside.paging import Paging

transformers = pytest.importorskip("transformers")

SIZES = {"hidden_size": 16, "num_hidden_layers": 3, "num_attention_heads": 2, "vocab_size": 257}
NARROW_EMBEDDING = {"embedding_size": 8, "intermediate_size": 16, "is_decoder": True}
GEMMA = {"intermediate_size": 16, "num_key_value_heads": 1, "head_dim": 8, "num_kv_shared_layers": 0}
GEMMA |= {"vocab_size_per_layer_input": 257, "hidden_size_per_layer_input": 4}
#: Each one's settings, and how many of its three layers have a prediction to show.
ARCHITECTURES = {
    "opt": ({"word_embed_proj_dim": 8, "ffn_dim": 16, "do_layer_norm_before": False}, 3),
    "electra": (NARROW_EMBEDDING, 1),
    "roformer": (NARROW_EMBEDDING, 1),
    "gemma3n_text": (GEMMA, 1),
    "gemma4_text": (GEMMA, 3),
}


def imported(workspace, architecture, **changes):
    shutil.copytree(TINY_GPT, "source")
    config = transformers.AutoConfig.for_model(
        architecture, **SIZES | ARCHITECTURES[architecture][0] | changes
    )
    with torch.random.fork_rng():
        torch.manual_seed(0)
        transformers.AutoModelForCausalLM.from_config(config).save_pretrained("source")
    workspace.import_model("hf:source", "m")
    return workspace.load("m")


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_the_views_have_every_layer_that_can_be_shown(workspace, architecture):
    model, shown = imported(workspace, architecture), ARCHITECTURES[architecture][1]
    by_layer, by_token = model.language_model.explain([5, 6, 7], 8)
    assert len(by_layer.rows) == shown
    assert by_layer.rows[-1].label == "layer 3"
    assert by_token.total == pytest.approx(1, abs=1e-4)

    session = Session(workspace)
    session.use("m")
    session.set_prompt("A cat")
    session.look_inside()
    frame = Frame(120, 30, Heat(), lambda width, height: [], Paging())
    drawn = "\n".join(line.plain for line in draw_inside(session.view().inside, frame))
    assert re.search("layer . of 3 · head . of 2", drawn)
    assert drawn.count("cannot be shown") == 3 - shown


@pytest.mark.parametrize("norm_first", [False, True])
def test_a_layers_prediction_in_opt_is_what_the_network_gives_without_its_later_layers(workspace, norm_first):
    network = imported(workspace, "opt", do_layer_norm_before=norm_first).language_model
    state = network.read([5, 6, 7])
    shallow = transformers.AutoModelForCausalLM.from_pretrained("source", num_hidden_layers=2)
    expected = shallow(torch.tensor([state])).logits[0, -1].log_softmax(0).detach()
    np.testing.assert_allclose(network.attention(state).predictions[1], expected, atol=1e-5)
