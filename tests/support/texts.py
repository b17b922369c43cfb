"""Small texts that several tests share."""

from engine.corpus.files.documents import GivenText
from engine.corpus.files.named import STARTER, fetch
from engine.corpus.files.sources import Piped
from engine.corpus.reading import Reading
from engine.corpus.tokenisers.base import END

TALES = fetch(STARTER, None, None).read_text()
TINY = "red fox runs\nblue owl sleeps\nred owl runs\n"
#: Too little to tell a code page by.
UNCLEAR = "No. 7 ¼ ¶ ø"
HOSTILE = ["a [/ b", "[Enter HAMLET]", ":smile:", "bell \x1b[31m rings"]


def piped(text):
    return Piped(text.encode())


def given_text(text):
    return GivenText(piped(text), Reading(encoding="utf-8"), downloads=None)


def units(corpus):
    """A small corpus's training units, each as its tokens."""
    found = [[]]
    for token in corpus.train:
        if token == END:
            found.append([])
        else:
            found[-1].append(corpus.vocabulary.tokens[token])
    return [unit for unit in found if unit]


def sentences(corpus):
    """A small corpus's training units, each joined back into text."""
    ids = {token: number for number, token in enumerate(corpus.vocabulary.tokens)}
    return [corpus.vocabulary.decode([ids[token] for token in unit]) for unit in units(corpus)]


def in_words(remarks):
    return " ".join(map(str, remarks))
