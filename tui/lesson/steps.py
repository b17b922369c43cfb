"""The lesson's steps: what each says, what it asks for, and what it waits to see."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from engine.base.notes import Note
from engine.decoding.settings import Sampler
from engine.evaluation.counts import Listed
from engine.lab.neurons import NeuronRow
from engine.lab.verdicts import MemoryFindings, SparsityGrows
from engine.playground.beam_trace import BeamTrace
from engine.playground.lesson import noticing
from engine.playground.lesson.noticing import (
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
    #: What to do, and what to try once that is done. Keys stand in square brackets.
    ask: str
    afterwards: str
    #: The kind of record that the screen shows when it is done, and what makes a finding of that.
    awaits: type
    find: Callable[[Session, Any], Note | None]
    #: The model that it puts in use, if the text has one.
    uses: Family | None = None
    needs_network: bool = False
    begins_at_prompt: bool = False
    #: What the training form opens with.
    suggests: Mapping[str, Any] = field(default_factory=dict)


STEPS = (
    Step(
        "Counting",
        "A language model guesses the next token: a word, a mark or a character. "
        "The oldest way is to count what came next in a text.",
        ask="Press [#] to see those counts.",
        afterwards="Press [N] for the next step.",
        awaits=Listed,
        find=noticing.counting,
        uses=is_other_ngram,
        begins_at_prompt=True,
    ),
    Step(
        "Smoothing",
        "One zero would make a whole new sentence impossible. "
        "So a model takes a little from what it has seen, and shares that among the rest.",
        ask="Press [w] to see how the top token's chance adds up.",
        afterwards="[→] tries another token.",
        awaits=Why,
        find=noticing.smoothing,
        uses=is_other_ngram,
        begins_at_prompt=True,
    ),
    Step(
        "The sampler",
        "The model only gives chances. A sampler draws a token by them, and its temperature says how boldly.",
        ask="Press [space] to let it write. Then press [s], and [↑] a few times.",
        afterwards="[N] turns it back.",
        awaits=Sampler,
        find=noticing.sampling,
        uses=is_other_ngram,
        begins_at_prompt=True,
    ),
    Step(
        "Beam search",
        "Greedy takes the likeliest token each time, which may lead nowhere. "
        "Beam search follows several texts at once, to find the likeliest whole one.",
        ask="Press [b] to set the two side by side.",
        afterwards="[→] steps through the search.",
        awaits=BeamTrace,
        find=noticing.searching,
        uses=is_other_ngram,
        begins_at_prompt=True,
    ),
    Step(
        "Perplexity",
        "Perplexity 100 means that a model is as unsure as a choice among 100 tokens. "
        "Try the textbook's first model, which counts pairs and adds one to each.",
        ask="Press [t], and then [enter], to train this add-one bigram.",
        afterwards="Lower is better. [S] shows ten of its sentences.",
        awaits=Models,
        find=noticing.training(is_add_one, is_other_ngram),
        suggests={"model": "ngram", "preset": "add-one bigram", "order": 2, "smoothing": "add"},
    ),
    Step(
        "Sparsity",
        "A longer context should make for a better guess. Why not count runs of eight tokens?",
        ask="Press [6] to have the lab try every order from 1 to 8.",
        afterwards="[z] shows the plot.",
        awaits=SparsityGrows,
        find=noticing.sparsity,
        uses=is_other_ngram,
    ),
    Step(
        "A network",
        "An LSTM does not count. It learns which tokens are alike, and keeps a memory as it reads. "
        "Watch its held-out curve fall towards the n-gram's level.",
        ask="Press [t], and then [enter]. It trains for up to a minute.",
        afterwards="[space] lets it write.",
        awaits=Models,
        find=noticing.training(is_recurrent_network, is_other_ngram),
    ),
    Step(
        "Forgetting",
        "An n-gram sees only the last few tokens. An LSTM has no such limit, but how much does it keep?",
        ask="Press [7] to have the lab cut each model's context short.",
        afterwards="[z] shows a plot, and [space] the other.",
        awaits=MemoryFindings,
        find=noticing.forgetting,
        needs_network=True,
    ),
    Step(
        "A look inside",
        "The LSTM's memory is a row of numbers, called units. Some of them come to mean something.",
        ask="Press [u] to colour the text by the most telling one.",
        afterwards="[space] writes, and [h] forces the unit up.",
        awaits=NeuronRow,
        find=noticing.tracking,
        uses=is_recurrent_network,
        needs_network=True,
    ),
    Step(
        "The Transformer",
        "A Transformer needs no running memory: it looks straight back at each recent token. "
        "It also learns from them all at once, and so can read billions.",
        ask="Press [t], and then [enter], to train a small one. It takes up to a minute.",
        afterwards="It needs far more text to shine. [u] shows where it looks.",
        awaits=Models,
        find=noticing.training(is_transformer, is_recurrent_network, is_other_ngram),
        suggests={"model": "transformer"},
    ),
)
