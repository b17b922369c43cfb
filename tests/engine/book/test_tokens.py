import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.book.tokens import build_vocabulary, decode, encode, tokenise
from tests.support.texts import piped


def texts(words):
    lines = st.lists(st.sampled_from(words), min_size=1, max_size=6).map(" ".join)
    return st.lists(lines, min_size=1, max_size=8, unique=True).map("\n".join)


def test_punctuation_is_a_token_and_a_blank_line_is_no_sentence():
    assert tokenise("Hi, you.\n\n  \ncafé 42") == [["Hi", ",", "you", ".", "</s>"], ["café", "42", "</s>"]]


def test_no_text_can_write_a_marker():
    assert tokenise("</s>") == [["<", "/", "s", ">", "</s>"]]


def test_a_token_out_of_the_vocabulary_becomes_unk():
    vocabulary = build_vocabulary(tokenise("b a a"))
    assert vocabulary == ["</s>", "<unk>", "a", "b"]
    assert decode(encode(tokenise("a z b"), vocabulary), vocabulary) == ["a", "<unk>", "b", "</s>"]


@pytest.mark.parametrize("tokens", ["word", "space"])
@given(texts(["red", "fox", "owl", "café"]), texts(["red", "owl", "newt"]))
def test_the_product_has_the_same_vocabulary_and_ids(workspace, tokens, training, other):
    corpus = workspace.read(piped(training), tokens=tokens, unit="line", raw=True, encoding="utf-8")
    vocabulary = build_vocabulary(tokenise(training))
    assert list(corpus.vocabulary.tokens) == vocabulary
    assert corpus.train.tolist() == encode(tokenise(training), vocabulary)
    assert corpus.vocabulary.encode([other]).ids.tolist() == encode(tokenise(other), vocabulary)


def test_the_product_cuts_punctuation_in_the_same_places(workspace):
    text = "The fox ran, and ran.\nDid the owl (an old one) see? Yes!"
    corpus = workspace.read(piped(text), tokens="word", unit="line", raw=True, encoding="utf-8")
    assert corpus.train.tolist() == encode(tokenise(text), build_vocabulary(tokenise(text)))
