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
from engine.lab.tasks.experiment import Race
from engine.library.history import Rewinding
from engine.playground import findings
from engine.playground.beam_trace import BeamTrace
from engine.playground.findings import (
    Family,
    Models,
    has_little_text,
    is_add_one,
    is_other_ngram,
    is_recurrent_network,
    is_transformer,
)
from engine.playground.game.guessing import GuessingGame
from engine.playground.gradients import Gradients
from engine.playground.parallel import Schedules
from engine.playground.repetition import ReadTwice
from engine.playground.session import Session
from engine.playground.smoothing import Smoothed
from engine.runs.presets import ADD_ONE, OVERFIT
from tui.transformer.pages import PARALLEL, RACE, TWICE


@dataclass(frozen=True)
class Step:
    #: What the user's place is stored as. It never changes, wherever the step is moved.
    key: int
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
    #: It is left out unless a pretrained model has been imported.
    needs_pretrained: bool = False
    #: Where it puts the cursor.
    begins_at: Callable[[Session], None] | None = None
    #: The id of the action that goes to its pane.
    pane: str = "generate"
    #: Where the view of why the Transformer won opens.
    page: str = RACE
    #: What the training form opens with.
    suggests: Mapping[str, Any] = field(default_factory=dict)


STEPS = (
    Step(
        0,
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
        begins_at=Session.go_to_example,
    ),
    Step(
        1,
        N_("Smoothing"),
        N_(
            "One zero would make a whole new sentence impossible. "
            "So a model takes some probability from what it has seen, and shares it among the rest."
        ),
        ask=N_("Press [{smoothing_key}] to see what is taken, and which tokens get it."),
        afterwards=N_("[{why_key}] shows how a probability adds up."),
        awaits=Smoothed,
        find=findings.smoothing,
        topic=Topic.SMOOTHING,
        uses=is_other_ngram,
        begins_at=Session.go_to_example,
    ),
    Step(
        2,
        N_("The sampler"),
        N_(
            "The model only gives probabilities. "
            "A sampler draws a token by them, and its temperature says how boldly."
        ),
        ask=N_("Press [{sliders_key}], and then [{slider_up_key}] a few times. Watch the bars."),
        afterwards=N_("[{play_key}] lets it generate."),
        awaits=Sampler,
        find=findings.sampling,
        topic=Topic.TEMPERATURE,
        uses=is_other_ngram,
        begins_at=Session.return_to_prompt,
    ),
    Step(
        3,
        N_("Beam search"),
        N_(
            "Greedy decoding takes the most probable token each time, which may lead nowhere. "
            "Beam search follows several texts at once, to find the most probable whole one."
        ),
        ask=N_("Press [{beam_key}] to see both in one tree."),
        afterwards=N_(
            "[{beam_on_key}] steps through the search, and [{beam_details_key}] lists its results."
        ),
        awaits=BeamTrace,
        find=findings.searching,
        topic=Topic.BEAM_SEARCH,
        uses=is_other_ngram,
        begins_at=Session.return_to_prompt,
    ),
    Step(
        15,
        N_("Guess the next word"),
        N_(
            "How good is a model? Find out by playing against it, on sentences that it has never seen. "
            "Claude Shannon used this game in 1951 to measure how predictable English is."
        ),
        ask=N_("Press [{game_key}], and play its ten rounds."),
        afterwards=N_("[{next_game_key}] has other games."),
        awaits=GuessingGame,
        find=findings.guessing,
        topic=Topic.PERPLEXITY,
        uses=is_other_ngram,
    ),
    Step(
        4,
        N_("Perplexity"),
        N_(
            "Perplexity 100 means that a model is as unsure as a choice among 100 tokens. "
            "Now play that game on every token of the validation set, which is kept out of training. "
            "Try the textbook's first model, which counts pairs and adds one to each."
        ),
        ask=N_("Press [{train_key}], and then [{submit_key}], to train this add-one bigram."),
        afterwards=N_("Lower is better. [{samples_key}] shows ten of its sentences."),
        awaits=Models,
        find=findings.training(is_add_one, is_other_ngram),
        topic=Topic.PERPLEXITY,
        uses=is_add_one,
        suggests={"preset": ADD_ONE},
    ),
    Step(
        5,
        N_("Sparsity"),
        N_("A longer context should make for a better guess. Why not count runs of eight tokens?"),
        ask=N_("Press [{sparsity_key}] to have the lab try every order from 1 to 8."),
        afterwards=N_("[{next_plot_key}] goes to the plot."),
        awaits=SparsityConclusion,
        find=findings.sparsity,
        topic=Topic.SPARSITY,
        uses=is_other_ngram,
    ),
    Step(
        6,
        N_("A network"),
        N_(
            "A neural network does not count. It adjusts its weights, step by step, to predict better. "
            "An LSTM is a recurrent one: it reads a token at a time, and carries a memory along. "
            "Watch its validation perplexity fall, against the n-gram's level."
        ),
        ask=N_("Press [{train_key}], and then [{submit_key}]. It trains for up to a minute."),
        afterwards=N_("[{timeline_key}] rewinds it, to see noise turn into language."),
        awaits=Models,
        find=findings.training(is_recurrent_network, is_other_ngram),
        topic=Topic.LSTM,
        uses=is_recurrent_network,
        pane="training",
    ),
    Step(
        10,
        N_("Rewinding and overfitting"),
        N_(
            "Is more training always better? Give an LSTM only a little of the text, over and over. "
            "Each run keeps checkpoints, so you can go back through what it wrote."
        ),
        ask=N_("Press [{train_key}] and [{submit_key}] to train it. Then press [{timeline_key}] to rewind."),
        afterwards=N_("[{earlier_checkpoint_key}] goes back, through the best to the noise of step 0."),
        awaits=Rewinding,
        find=findings.overfitting,
        topic=Topic.TIMELINE,
        uses=has_little_text,
        pane="training",
        suggests={"preset": OVERFIT},
    ),
    Step(
        7,
        N_("Forgetting"),
        N_("An n-gram sees only the last few tokens. An LSTM has no such limit, but how much does it keep?"),
        ask=N_("Press [{memory_key}] to have the lab cut each model's context short."),
        afterwards=N_("[{zoom_plot_key}] makes the plot larger."),
        awaits=MemoryConclusion,
        find=findings.forgetting,
        topic=Topic.LSTM,
        uses=is_recurrent_network,
        needs_network=True,
    ),
    Step(
        11,
        N_("The vanishing gradient"),
        N_(
            "A network learns from the gradient, which says how much each earlier token mattered. "
            "In a recurrent network it must pass back through every token between. "
            "Elman's RNN is the plainest such network, and the LSTM adds gates to hold its memory."
        ),
        ask=N_("Press [{gradient_key}] to follow it back along a sentence."),
        afterwards=N_("It can explode, too: [{train_key}] has a preset for that."),
        awaits=Gradients,
        find=findings.vanishing,
        topic=Topic.GRADIENT,
        uses=is_recurrent_network,
    ),
    Step(
        8,
        N_("A look inside"),
        N_(
            "The LSTM's memory, its hidden state, is a row of numbers called neurons. "
            "Some of them come to mean something."
        ),
        ask=N_("Press [{inside_key}] to see them as a heat map, with the most telling one on top."),
        afterwards=N_("[{play_key}] generates, so that you can watch it."),
        awaits=NeuronRow,
        find=findings.tracking,
        topic=Topic.INSIDE,
        begins_at=Session.go_to_sentence,
        uses=is_recurrent_network,
        needs_network=True,
    ),
    Step(
        9,
        N_("The Transformer"),
        N_(
            "In the end the Transformer won: today's chatbots are Transformers. It has no running memory. "
            "Its attention weighs up all the earlier tokens, and reads from those that matter. "
            "Does it beat the LSTM on your text?"
        ),
        ask=N_(
            "Press [{train_key}], and then [{submit_key}], to train a small one. It takes up to a minute."
        ),
        afterwards=N_(
            "[{inside_key}] shows its attention. So why are chatbots not LSTMs? Press [{next_step_key}]."
        ),
        awaits=Models,
        find=findings.transformer,
        topic=Topic.TRANSFORMER,
        uses=is_transformer,
        begins_at=Session.go_to_sentence,
        pane="training",
        suggests={"model": "transformer"},
    ),
    Step(
        12,
        N_("The copy race"),
        N_(
            "The first reason that it won is reach. Long texts refer far back, to a name or a phrase. "
            "The simplest test of that is to read some random letters, and write them again."
        ),
        ask=N_("Press [{transformer_key}] to watch an n-gram, an LSTM and a Transformer learn to."),
        afterwards=N_("[{replay_reason_key}] races again."),
        awaits=Race,
        find=findings.copying,
        topic=Topic.TRANSFORMER,
    ),
    Step(
        13,
        N_("A sentence read twice"),
        N_(
            "Does that matter in real text? "
            "A model that can look back should hardly be surprised by a sentence that it has just read."
        ),
        ask=N_("Press [{transformer_key}] to set your models beside the pretrained Transformer."),
        afterwards=N_("[{sentence_to_repeat_key}] tries a sentence of your own."),
        awaits=ReadTwice,
        find=findings.repeating,
        topic=Topic.TRANSFORMER,
        needs_pretrained=True,
        page=TWICE,
    ),
    Step(
        14,
        N_("In parallel"),
        N_(
            "The second reason is speed. An LSTM cannot start a token until it has finished the one before. "
            "Attention has no such chain, so in training all the tokens can be worked out at once."
        ),
        ask=N_(
            "Press [{transformer_key}] to see both on one core, and then [{switch_machine_key}] for a GPU."
        ),
        afterwards=N_("[{next_step_key}] ends the lesson."),
        awaits=Schedules,
        find=findings.in_parallel,
        topic=Topic.TRANSFORMER,
        page=PARALLEL,
    ),
)
