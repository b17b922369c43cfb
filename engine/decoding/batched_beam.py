"""Beam search's fast twin, for many prompts and texts of one length.

A network reads all its weights for each call, however few texts it is given. So the beams of several
prompts go through the model together. Each is still extended by itself, as in `beam.py`.
"""

from collections.abc import Sequence

from engine.base.progress import Progress, portion, silent
from engine.decoding.beam import Hypothesis, best_extensions, require_memory_for_beam
from engine.decoding.chain import Chain
from engine.decoding.generation import Prompt
from engine.decoding.history import Rules
from engine.decoding.samples import BATCH_SIZE
from engine.decoding.settings import Sampler
from engine.models.protocol import LanguageModel


def batched_search(
    model: LanguageModel,
    prompts: Sequence[Prompt],
    width: int,
    length: int,
    restraints: Sampler,
    progress: Progress = silent,
) -> list[Hypothesis]:
    """For each prompt, the winner of a `beam_search` that does not stop at an end token.

    Where a whole beam reaches a dead end, its best text so far stands in for that, and is shorter.
    """
    require_memory_for_beam(model, width)
    chain = Chain.of(restraints, Rules(model.codec))
    group_size = max(BATCH_SIZE // width, 1)
    groups = [prompts[start : start + group_size] for start in range(0, len(prompts), group_size)]
    winners = []
    for index, group in enumerate(groups):
        winners += _search_group(model, group, width, length, chain, portion(progress, index, len(groups)))
    return winners


def _search_group(
    model: LanguageModel, prompts: Sequence[Prompt], width: int, length: int, chain: Chain, progress: Progress
) -> list[Hypothesis]:
    beams = [[Hypothesis()] for _ in prompts]
    leaders = [Hypothesis() for _ in prompts]
    states = [prompt.state for prompt in prompts]  # one for each hypothesis, beam after beam
    for done in range(1, length + 1):
        log_probs = model.log_probs(states)
        new_beams, parent_states = [], []
        first_row = 0
        for prompt, beam in zip(prompts, beams, strict=True):
            own_log_probs = log_probs[first_row : first_row + len(beam)]
            new_beam = []
            for parent, token, total in best_extensions(beam, own_log_probs, width, chain, prompt.tokens):
                new_beam.append(beam[parent].extend(token, float(own_log_probs[parent, token]), total))
                parent_states.append(states[first_row + parent])
            new_beams.append(new_beam)
            first_row += len(beam)

        beams = new_beams
        leaders = [beam[0] if beam else leader for beam, leader in zip(beams, leaders, strict=True)]
        progress(done / length, "searching")
        if not parent_states:
            break
        if done < length:
            last_tokens = [hypothesis.tokens[-1] for beam in beams for hypothesis in beam]
            states = model.advance(parent_states, last_tokens)
    return leaders
