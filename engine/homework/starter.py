"""The file that a student starts from: the lesson's signatures, with what each must do and no body."""

from pathlib import Path

from engine.base.messages import Message, _, sentences
from engine.base.wrapping import wrapped
from engine.corpus.files.named import own_starter
from engine.store.files import check_unused, write_new

FILE = "homework.py"

_WIDTH = 100
_CODE = """\
{about}
#
#     nextword check {file}
#
{corpus}

import math
from collections import Counter

import torch
import torch.nn as nn
import torch.nn.functional as F

{name}
STUDENT = ""


{first}
#
#     nextword --plugin {file} train {starter} --model BigramLM --name my-bigram
#     nextword --plugin {file} generate my-bigram --samples 10 --max-tokens 20
#     nextword --plugin {file} train {starter} --model BigramLM --name sharper --set alpha=0.001
#     nextword --plugin {file} generate sharper --samples 10 --max-tokens 20


class BigramLM:
    def __init__(self, alpha=1.0):
{bigram}
        raise NotImplementedError

    def train(self, sentences):
{train}
        raise NotImplementedError

    def prob(self, word, context):
{prob}
        raise NotImplementedError


{second}
#
#     nextword --plugin {file} train {starter} --model RNNLM --name my-lstm
#     nextword --plugin {file} compare my-bigram my-lstm


class RNNLM(nn.Module):
    def __init__(self, vocab_size, embed_dim, hidden_dim):
        super().__init__()
{layers}
        raise NotImplementedError

    def forward(self, x, hidden=None):
{forward}
        raise NotImplementedError


def perplexity(model, data, tokenizer):
{perplexity}
    raise NotImplementedError


{third}
#
#     nextword --plugin {file} lab decoding my-lstm
#
{playground}
#
#     nextword --plugin {file}


def sample_with_temperature(logits, temperature=1.0, top_p=0.9):
{sampler}
    raise NotImplementedError


def beam_search(next_log_probs, start, end, width, max_tokens):
{beam}
    raise NotImplementedError


{report}
#
#     nextword --plugin {file} report my-bigram my-lstm
"""  # not a message


def write_starter(folder: Path) -> Path:
    path = folder / FILE
    check_unused(path, _("It has been left as it is. Name another folder for a fresh one."))
    write_new(path, _CODE.format(file=FILE, starter=own_starter(), **_exercises(), **_instructions()))
    return path


def _exercises() -> dict[str, str]:
    comments = {
        "about": sentences(
            _("Homework: text generation before the Transformer."),
            _("Put your own code in the place of each `raise NotImplementedError`."),
            _(
                "Run this in the file's folder as often as you like. It names the likely mistake in each "
                "part:"
            ),
        ),
        "corpus": sentences(
            _(
                "The commands below use the built-in text, {name}. A text file can take its place.",
                name=own_starter(),
            ),
            _(
                'Put any trials of your own under `if __name__ == "__main__":`, where nextword does not run '
                "them."
            ),
        ),
        "name": _("Your name, for the report and for your teacher's table."),
        "first": _(
            "Exercise 1. Write a bigram model, train it, and have it write ten sentences. "
            "Read them, and judge how far each one makes sense. With alpha=1 they are close to random words. "
            "Train it again with less smoothing, and think why that helps."
        ),
        "second": _(
            "Exercise 2. Write an LSTM language model, and the perplexity by which models are judged. Train "
            "the LSTM on the same text. Set it against your bigram, by the numbers and by what it writes."
        ),
        "third": _(
            "Exercise 3. Write nucleus sampling and beam search. Then see what greedy decoding, beam search "
            "and sampling each gain in quality and lose in diversity."
        ),
        "playground": _(
            "In the playground, press m to choose your model, and @ to have your sampler draw the text:"
        ),
        "report": _(
            "Last, write the report and answer its three questions. Hand it in with this file. "
            "To train a model again, first run `nextword delete NAME`. "
            "To write the report again, add --force, which keeps your answers."
        ),
    }
    return {name: _comment(words, depth=0) for name, words in comments.items()}


def _instructions() -> dict[str, str]:
    in_methods = {
        "bigram": _("Keep alpha, which smoothing adds to every count, and make empty tables for the counts."),
        "train": _(
            'Each sentence is a list of tokens. Put "<s>" before it and "</s>" after it, '
            "and count each token and each pair of neighbours."
        ),
        "prob": _(
            "Return P(word | context), where context is the previous token: (count(context, word) + alpha) "
            '/ (count(context) + alpha × V). V is the number of different tokens, with "<s>" and "</s>". '
            "Either argument may be an unseen token."
        ),
        "layers": _(
            "Make an embedding, an LSTM with batch_first=True, and a linear layer with an output for each "
            "token."
        ),
        "forward": _(
            "x holds token ids, of shape (batch, time). hidden is None, or what the last call returned. "
            "Return the logits, of shape (batch, time, vocab_size), and the LSTM's new hidden state."
        ),
    }
    in_functions = {
        "perplexity": _(
            "model is a network like RNNLM: put it in evaluation mode. data is a list of sentences, and "
            "tokenizer.encode(sentence) gives the ids of one, from <s> to </s>. Score each id but the "
            "first, given those before it in its sentence. Return exp(−mean log-probability), with the mean "
            "over all tokens."
        ),
        "sampler": _(
            "logits is a tensor of shape (V,). Divide it by the temperature, and take the softmax. Keep the "
            "fewest tokens, most probable first, whose probabilities add up to top_p or more. Draw one of "
            "those by its probability, and return its id. At temperature 0, return the most probable."
        ),
        "beam": _(
            "next_log_probs(ids) gives a list with the log-probability of each of the V tokens that could "
            "follow ids. start is the list of ids so far. At each step, extend each hypothesis by every "
            "token, and keep the best `width` by total log-probability. A hypothesis is finished by the "
            "token `end`, or by having max_tokens new ids. Return the new ids of the best one, with `end` "
            "last if it has that."
        ),
    }
    return {name: _comment(words, depth=2) for name, words in in_methods.items()} | {
        name: _comment(words, depth=1) for name, words in in_functions.items()
    }


def _comment(words: Message, depth: int) -> str:
    margin = "    " * depth + "# "
    return "\n".join(margin + line for line in wrapped(words, _WIDTH - len(margin)))
