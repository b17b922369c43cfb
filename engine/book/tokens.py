r"""Tokens: how a text becomes a list of numbers.

A language model does not read letters on a page. It reads *tokens*, which here are words and punctuation.
The *vocabulary* lists the V different tokens that the model knows, and a token's *id* is its place in
that list. Three tokens are written in no text:

    <s>     stands before a sentence. It is never predicted, so it is not in the vocabulary and has no id.
    </s>    stands after a sentence. By predicting it, a model decides that the sentence is over.
    <unk>   stands for any token that is out of the vocabulary.

>>> sentences = tokenise("the cat sat.\nthe dog sat.")
>>> sentences[0]
['the', 'cat', 'sat', '.', '</s>']
>>> vocabulary = build_vocabulary(sentences)
>>> vocabulary
['</s>', '<unk>', 'the', 'sat', '.', 'cat', 'dog']
>>> ids = encode(tokenise("the owl sat."), vocabulary)
>>> ids
[2, 1, 3, 4, 0]
>>> decode(ids, vocabulary)
['the', '<unk>', 'sat', '.', '</s>']
>>> encode_prompt("the cat", vocabulary)
[2, 5]
"""

import re
from collections import Counter

START = "<s>"
END = "</s>"
UNKNOWN = "<unk>"
#: Every vocabulary begins with these, so </s> has id 0 and <unk> has id 1.
MARKERS = (END, UNKNOWN)

Sentence = list[str]


def tokenise(text: str) -> list[Sentence]:
    """Cut a text with one sentence on each line into tokens, and close each sentence with </s>."""
    word_or_punctuation = r"\w+|[^\w\s]"
    return [[*re.findall(word_or_punctuation, line), END] for line in text.splitlines() if line.strip()]


def build_vocabulary(sentences: list[Sentence]) -> list[str]:
    """</s> and <unk>, and then each token of the training text, from the most frequent down."""
    counts = Counter(token for sentence in sentences for token in sentence if token not in MARKERS)
    return [*MARKERS, *(token for token, count in counts.most_common())]


def encode(sentences: list[Sentence], vocabulary: list[str]) -> list[int]:
    """The id of each token, in one long list. A token that is out of the vocabulary gets the id of <unk>."""
    id_of = {token: index for index, token in enumerate(vocabulary)}
    return [id_of.get(token, id_of[UNKNOWN]) for sentence in sentences for token in sentence]


def encode_prompt(text: str, vocabulary: list[str]) -> list[int]:
    """The ids of a text that a model is to continue. Its last sentence is left open, with no </s>."""
    return encode(tokenise(text), vocabulary)[:-1]


def decode(ids: list[int], vocabulary: list[str]) -> list[str]:
    """The token that each id stands for."""
    return [vocabulary[index] for index in ids]
