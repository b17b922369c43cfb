import itertools

from hypothesis import given
from hypothesis import strategies as st

from tests.support.texts import piped

TEXT = "One day, the old grey goose went down to the mill by the river. It rained."


def copied(corpus, text):
    prompt = corpus.vocabulary.encode_prompt(text)
    pieces = corpus.vocabulary.pieces(prompt.ids, prompt.spellings)
    is_copied = corpus.copies.mark(prompt.ids)
    return "".join(itertools.compress(pieces, is_copied)).strip()


def test_eight_words_or_a_whole_sequence_are_a_copy(workspace):
    corpus = workspace.read(piped(TEXT))
    assert (
        copied(corpus, "So day, the old grey goose went down to it") == "day, the old grey goose went down to"
    )
    assert copied(corpus, "So day, the old grey goose went down it") == ""  # a comma is no word
    assert copied(corpus, "The mill. It rained. So") == "It rained."
    assert copied(corpus, "So It rained. So") == ""


def test_forty_characters_are_a_copy(workspace):
    corpus = workspace.read(piped(TEXT), tokens="char")
    assert copied(corpus, "y" + TEXT[9:49] + "y") == TEXT[9:49].strip()
    assert copied(corpus, "y" + TEXT[9:48] + "y") == ""


@given(
    st.lists(st.sampled_from("ab"), min_size=30, max_size=90), st.lists(st.sampled_from("ab"), max_size=40)
)
def test_copied_tokens_agree_with_a_plain_search(workspace, train, text):
    corpus = workspace.read(piped(" ".join(["a", "b", *train])), tokens="space")
    whole = "ab" + "".join(train)
    expected = [False] * len(text)
    for start in range(len(text) - 7):
        if "".join(text[start : start + 8]) in whole:
            expected[start : start + 8] = [True] * 8
    assert corpus.copies.mark(corpus.vocabulary.encode_prompt(" ".join(text)).ids).tolist() == expected


def test_passages_show_the_source(workspace):
    corpus = workspace.read(piped(TEXT))
    ids = corpus.vocabulary.encode_prompt("rained to the mill").ids.tolist()
    assert corpus.copies.longest_ending(ids) == 3
    count, [passage] = corpus.copies.passages(ids[1:])
    assert count == 1
    assert passage.match == " to the mill"
    assert passage.before.endswith("went down")
