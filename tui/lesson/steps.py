"""The lesson's steps: what each says, what it asks for, and what it waits to see."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from engine.base.messages import N_
from engine.base.notes import Note
from engine.decoding.settings import Sampler
from engine.evaluation.counts import Listed
from engine.excerpts import Topic
from engine.lab.memory import MemoryConclusion
from engine.lab.neurons import NeuronRow
from engine.lab.sparsity import SparsityConclusion
from engine.playground import findings
from engine.playground.beam_trace import BeamTrace
from engine.playground.findings import (
    Family,
    Models,
    is_add_one,
    is_other_ngram,
    is_recurrent_network,
    is_transformer,
)
from engine.playground.session import Session
from engine.playground.why import Why


@dataclass(frozen=True)
class Step:
    title: str
    about: str
    #: What to do, and what to try once that is done. `[{ID_key}]` is the key of the action with that id.
    ask: str
    afterwards: str
    #: The kind of record that the screen shows when it is done, and what makes a finding of that.
    awaits: type
    find: Callable[[Session, Any], Note | None]
    #: What the code view shows during the step.
    topic: Topic
    #: The model that it puts in use, if the text has one.
    uses: Family | None = None
    needs_network: bool = False
    begins_at_prompt: bool = False
    #: What the training form opens with.
    suggests: Mapping[str, Any] = field(default_factory=dict)


STEPS = (
    Step(
        N_("Counting"),
        N_(
            "A language model guesses the next token: a word, punctuation or a character. "
            "The oldest way is to count what came next in a text."
        ),
        ask=N_("Press [{counts_key}] to see those counts."),
        afterwards=N_("Press [{next_step_key}] for the next step."),
        awaits=Listed,
        find=findings.counting,
        topic=Topic.COUNTS,
        uses=is_other_ngram,
        begins_at_prompt=True,
    ),
    Step(
        N_("Smoothing"),
        N_(
            "One zero would make a whole new sentence impossible. "
            "So a model takes a little from what it has seen, and shares that among the rest."
        ),
        ask=N_("Press [{why_key}] to see how the top token's probability adds up."),
        afterwards=N_("[{why_next_key}] tries another token."),
        awaits=Why,
        find=findings.smoothing,
        topic=Topic.SMOOTHING,
        uses=is_other_ngram,
        begins_at_prompt=True,
    ),
    Step(
        N_("The sampler"),
        N_(
            "The model only gives probabilities. "
            "A sampler draws a token by them, and its temperature says how boldly."
        ),
        ask=N_(
            "Press [{play_key}] to let it generate. "
            "Then press [{sliders_key}], and [{slider_up_key}] a few times."
        ),
        afterwards=N_("[{next_step_key}] turns it back."),
        awaits=Sampler,
        find=findings.sampling,
        topic=Topic.TEMPERATURE,
        uses=is_other_ngram,
        begins_at_prompt=True,
    ),
    Step(
        N_("Beam search"),
        N_(
            "Greedy decoding takes the most probable token each time, which may lead nowhere. "
            "Beam search follows several texts at once, to find the most probable whole one."
        ),
        ask=N_("Press [{beam_key}] to see both in one tree."),
        afterwards=N_("[{beam_on_key}] steps through the search."),
        awaits=BeamTrace,
        find=findings.searching,
        topic=Topic.BEAM_SEARCH,
        uses=is_other_ngram,
        begins_at_prompt=True,
    ),
    Step(
        N_("Perplexity"),
        N_(
            "Perplexity 100 means that a model is as unsure as a choice among 100 tokens. "
            "Try the textbook's first model, which counts pairs and adds one to each."
        ),
        ask=N_("Press [{train_key}], and then [{submit_key}], to train this add-one bigram."),
        afterwards=N_("Lower is better. [{samples_key}] shows ten of its sentences."),
        awaits=Models,
        find=findings.training(is_add_one, is_other_ngram),
        topic=Topic.PERPLEXITY,
        suggests={
            "model": "ngram",
            "preset": "add-one bigram",
            "order": 2,
            "smoothing": "add",
        },  # not a message
    ),
    Step(
        N_("Sparsity"),
        N_("A longer context should make for a better guess. Why not count runs of eight tokens?"),
        ask=N_("Press [{sparsity_key}] to have the lab try every order from 1 to 8."),
        afterwards=N_("[{zoom_plot_key}] shows the plot."),
        awaits=SparsityConclusion,
        find=findings.sparsity,
        topic=Topic.SPARSITY,
        uses=is_other_ngram,
    ),
    Step(
        N_("A network"),
        N_(
            "An LSTM does not count. It learns which tokens are alike, and keeps a memory as it reads. "
            "Watch its validation curve fall towards the n-gram's level."
        ),
        ask=N_("Press [{train_key}], and then [{submit_key}]. It trains for up to a minute."),
        afterwards=N_("[{play_key}] lets it generate."),
        awaits=Models,
        find=findings.training(is_recurrent_network, is_other_ngram),
        topic=Topic.LSTM,
    ),
    Step(
        N_("Forgetting"),
        N_("An n-gram sees only the last few tokens. An LSTM has no such limit, but how much does it keep?"),
        ask=N_("Press [{memory_key}] to have the lab cut each model's context short."),
        afterwards=N_("[{zoom_plot_key}] shows a plot, and [{next_plot_key}] the other."),
        awaits=MemoryConclusion,
        find=findings.forgetting,
        topic=Topic.LSTM,
        needs_network=True,
    ),
    Step(
        N_("A look inside"),
        N_(
            "The LSTM's memory, its hidden state, is a row of numbers called neurons. "
            "Some of them come to mean something."
        ),
        ask=N_("Press [{inside_key}] to see them as a heat map, with the most telling one on top."),
        afterwards=N_("[{play_key}] generates, and [{clamp_higher_key}] clamps the neuron high."),
        awaits=NeuronRow,
        find=findings.tracking,
        topic=Topic.INSIDE,
        uses=is_recurrent_network,
        needs_network=True,
    ),
    Step(
        N_("The Transformer"),
        N_(
            "A Transformer needs no running memory: it looks straight back at each recent token. "
            "It also learns from them all at once, and so can read billions."
        ),
        ask=N_(
            "Press [{train_key}], and then [{submit_key}], to train a small one. It takes up to a minute."
        ),
        afterwards=N_("It needs far more text to shine. [{inside_key}] shows where it looks."),
        awaits=Models,
        find=findings.training(is_transformer, is_recurrent_network, is_other_ngram),
        topic=Topic.TRANSFORMER,
        suggests={"model": "transformer"},
    ),
)
