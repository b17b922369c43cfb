"""The inside view in words: what a neuron has been found to do, and the hint at the foot of the screen."""

from engine.base.messages import N_, _, sentences
from engine.lab.neurons import NeuronRow
from engine.playground.inside_views import AttentionView, InsideView, NeuronView
from tui.actions import keyed
from tui.inside.frame import bare
from tui.inside.neurons import GATE_NAMES

_TELLING_CLAMP = 4  # a weaker one is outvoted
# Translators: these follow "neuron 3", and say what it does. The feature is what the neuron tracks.
_STORIES = {
    ("quotes", 1): N_("higher inside quotation marks than outside"),
    ("quotes", -1): N_("lower inside quotation marks than outside"),
    ("brackets", 1): N_("higher inside brackets than outside"),
    ("brackets", -1): N_("lower inside brackets than outside"),
}


def story_of(row: NeuronRow) -> str:
    """It follows the neuron's number."""
    if row.is_innate:
        return _("marks {feature}, as an untrained one can", feature=row.about)
    if not row.found:
        return _("the best for {feature}, but poor", feature=row.about)
    general = N_("rises with {feature}") if row.sign > 0 else N_("falls with {feature}")
    return _(_STORIES.get((row.feature, row.sign), general), feature=row.about)


def hint_for(inside: InsideView | None, row: NeuronRow | None) -> str:
    """`row` is what has been found about the chosen neuron."""
    if isinstance(inside, NeuronView):
        return _about_neuron(inside, row)
    if isinstance(inside, AttentionView):
        keys = keyed(N_("The {cursor_back_key} and {cursor_on_key} keys choose the row."))
        if guess := inside.predictions[inside.layer]:
            template = N_("This layer's best guess, at {share:.0%}: {token}")
            return sentences(keys, _(template, share=guess.share, token=bare(guess.token)))
        return keys
    return _("The hidden layer is made afresh for each token, from the embeddings alone.")


def _about_neuron(inside: NeuronView, row: NeuronRow | None) -> str:
    if inside.clamp and abs(inside.clamp.value) < _TELLING_CLAMP:
        return keyed(
            N_(
                "Other neurons outvote one, so try ±4, with {clamp_higher_key} or {clamp_lower_key}. "
                "{unclamp_key} unclamps it."
            )
        )
    if inside.clamp:
        return keyed(
            N_("Press {play_key} to see what the clamp does to the text. {unclamp_key} unclamps it.")
        )
    index = inside.position - inside.first
    if inside.gates and 0 <= index < len(inside.tokens) - 1:
        gates = inside.gates.items()
        return " · ".join(f"{_(GATE_NAMES.get(gate, gate))} {along[index]:.2f}" for gate, along in gates)
    if row:
        # Translators: the measure is AUC or r.
        template = N_("Its {measure} for {feature} is {score:.2f}; untrained, {untrained:.2f}.")
        return _(template, feature=row.about, measure=row.measure, score=row.score, untrained=row.untrained)
    if inside.tokens and not inside.gates:
        return _("With no gates, each token rewrites every neuron.")
    return keyed(N_("The {cursor_back_key} and {cursor_on_key} keys give the gates at another token."))
