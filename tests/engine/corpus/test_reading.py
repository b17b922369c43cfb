"""Layouts, sequences, tokens, the vocabulary and the split."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine import UserError
from engine.corpus import corpus as corpus_module
from engine.corpus import plain_text
from engine.corpus.plain_text import normalise
from engine.corpus.tokenisers.base import END, UNKNOWN
from tests.support.texts import TINY, in_words, piped, sentences, units

BOOK = """The Project Gutenberg EBook of Tales

*** START OF {0} PROJECT GUTENBERG EBOOK TALES ***

Produced by a volunteer and the Online
Distributed Proofreading Team

It was a _very long_ night, and the lamp by the door had long since gone
out. Nobody came.

End of the Project Gutenberg EBook of Tales

*** END OF {0} PROJECT GUTENBERG EBOOK TALES ***
Licence words.
"""
any_text = st.text(
    st.sampled_from("ab Z.,!?'\"’“”-_\n\t山の。é<>/1😀\x1b") | st.characters(codec="utf-8"), max_size=80
)


@pytest.mark.parametrize("article", ["THIS", "THE"])
def test_gutenberg_additions_are_cut_and_announced(workspace, article):
    corpus = workspace.read(piped(BOOK.format(article) * 2))
    night = "It was a very long night, and the lamp by the door had long since gone out."
    assert sentences(corpus) == [night, "Nobody came."] * 2
    assert corpus.summary.cuts == ["Project Gutenberg header, credits, footer", "_emphasis_ marks"]


def test_raw_cuts_nothing(workspace):
    corpus = workspace.read(piped(BOOK.format("THE")), raw=True)
    assert {"Licence", "Produced"} <= set(corpus.vocabulary.tokens)
    assert "a _very long_ night" in corpus.vocabulary.decode(corpus.train)
    assert corpus.summary.cuts == []


@pytest.mark.parametrize(
    "expected",
    [
        ["Mr. Bennet met Mrs. Long at St. Mary’s.", "“Oh!” she said.", "It cost $3.50 (or so), didn’t it?"],
        ['"Come in," said the well-known fox.', "The dogs' bowls were empty--all of them."],
        ["»Wer ist da?« fragte er.", "Niemand antwortete."],
        ["« Bonjour », dit-elle.", "Il partit."],
        ["他说：「你好。」", "猫走了，狗也没有再回来。"],
    ],
)
def test_sentences_split_and_join_naturally(workspace, expected):
    assert sentences(workspace.read(piped(" ".join(expected)))) == expected


def test_a_play_keeps_its_speakers_and_line_breaks(workspace):
    speeches = ["KING:\nWho comes here?\nSpeak, I say.", "First Fool:\nOnly I.", "KING:\nThen go."]
    assert sentences(workspace.read(piped("\n\n".join(speeches)))) == speeches


def test_verse_keeps_its_lines(workspace):
    stanzas = ["The wind is up,\nThe sky is grey\nAnd we must go;", "The road is long,\nAnd so\nGood night."]
    assert sentences(workspace.read(piped("\n\n".join(stanzas)))) == stanzas


def test_no_line_is_dropped(workspace):
    assert "owls (mostly) sleep" in sentences(workspace.read(piped(TINY + "owls (mostly) sleep\n")))


def test_markers_stay_text_except_in_tokenised_text(workspace):
    text = piped("a <unk> b </s> c\n")
    for tokens in ("word", "char"):
        corpus = workspace.read(text, tokens=tokens, unit="line")
        assert corpus.summary.units == 1
        assert UNKNOWN not in corpus.train
    tokenised = workspace.read(text, tokens="space").vocabulary
    assert tokenised.encode(["a <unk> new"]).known.tolist() == [True, True, False, True]
    assert not workspace.read(piped(TINY), tokens="space").vocabulary.encode(["<unk>"]).known[0]


def test_one_stream_has_every_character_and_no_end_token(workspace):
    text = "A:\n  Go.\n\n\nB:\nNo.\n"
    corpus = workspace.read(piped(text), tokens="char", unit="none")
    assert corpus.vocabulary.decode(corpus.train) == text
    assert END not in corpus.train


@given(
    any_text, st.sampled_from(["word", "char"]), st.sampled_from(["sentence", "line", "paragraph", "none"])
)
def test_reading_and_joining_lose_nothing_but_white_space(workspace, text, tokens, unit):
    text = f"a {text} z"
    corpus = workspace.read(piped(text.replace("\0", "")), tokens=tokens, unit=unit, encoding="utf-8")
    assert "".join(corpus.vocabulary.decode(corpus.train).split()) == "".join(normalise(text).split())
    is_end = corpus.train == END
    assert not np.any(is_end[1:] & is_end[:-1])  # no blank sequence


@pytest.mark.parametrize("unit", ["sentence", "line", "paragraph", "none"])
def test_slicing_a_long_text_changes_nothing(workspace, monkeypatch, unit):
    text = piped("The hen came home. Mr. Fox was not in, so she left a note. " * 300)
    whole = workspace.read(text, unit=unit).summary.fingerprint
    monkeypatch.setattr(plain_text, "SLICE", 500)
    assert workspace.read(text, unit=unit).summary.fingerprint == whole


def test_a_tenth_is_held_out_in_spread_blocks(workspace):
    corpus = workspace.read(piped("".join(f"w{n} a b c\n" for n in range(4000))))
    assert len(corpus.valid.ids) == 1000
    assert len(corpus.test.ids) == 1000
    held = sorted(int(word[1:]) for word in corpus.extra)
    assert held[0] < 200 < 3800 < held[-1]
    assert len(corpus.vocabulary.tokens) == 3600 + 3 + 2  # from the training part alone


def test_a_valid_file_leaves_all_of_the_corpus_to_train(workspace):
    summary = workspace.read(piped(TINY * 50), valid=piped("red newt runs\n")).summary
    assert summary.train_tokens == 600
    assert summary.valid_tokens == 4
    assert summary.test_tokens == 0


def test_a_tiny_corpus_is_trained_on_whole_and_says_so(workspace):
    summary = workspace.read(piped(TINY)).summary
    assert summary.tokens == 12
    assert summary.train_tokens == 12
    assert summary.vocabulary == 8
    assert "no validation perplexity" in str(summary.remarks[0])


def test_the_vocabulary_has_a_cap(workspace, monkeypatch):
    monkeypatch.setattr(corpus_module, "MAX_VOCABULARY", 5)
    corpus = workspace.read(piped(TINY))
    assert units(corpus)[0] == ["red", "<unk>", "runs"]
    assert "3 rarest words" in corpus.summary.cuts[0]


def test_a_prompt_is_respelled_and_left_open(workspace):
    codec = workspace.read(piped("“I don’t know,” said Alice. She left.")).vocabulary
    prompt = codec.encode_prompt('She left. "I don\'t zorp," said alice')
    assert codec.decode(prompt.ids, prompt.spellings) == "She left. “I don’t zorp,” said Alice"
    assert list(prompt.spellings.values()) == ["zorp"]
    assert prompt.ids.tolist().count(END) == 1
    assert "Read “don't” as “don’t”." in in_words(prompt.prompt_notes())


def test_a_prompt_keeps_the_white_space_at_its_end(workspace):
    play = workspace.read(piped("A:\nGo on.\n\nB:\nI will not.\n")).vocabulary
    assert [play.tokens[t] for t in play.encode_prompt("A:\n").ids] == ["A", ":", "\n"]
    letters = workspace.read(piped(TINY), tokens="char").vocabulary
    assert letters.decode(letters.encode_prompt("red ").ids) == "red "


def test_a_prompt_past_the_limit_is_refused(workspace):
    with pytest.raises(UserError, match="limit is 100,000"):
        workspace.read(piped(TINY)).vocabulary.encode_prompt("a " * 50_001)


def test_the_starter_is_long_enough(workspace):
    corpus = workspace.read("starter")
    assert sum(corpus.vocabulary.tokens[token].isalpha() for token in corpus.train) >= 12_000


@pytest.mark.parametrize(
    ("name", "scheme", "opening"),
    [
        ("books/alice.txt", "words in sentences", "ALICE’S ADVENTURES"),
        ("books/sherlock_holmes.txt", "words in sentences", "THE ADVENTURES"),
        ("books/war_and_peace.txt", "words in sentences", "WAR AND PEACE"),
        ("other/de_verwandlung.latin1.txt", "words in sentences", "DIE VERWANDLUNG"),
        ("shakespeare.txt", "words in paragraphs", "First Citizen:\nBefore"),
        ("names.txt", "characters in lines", "emma\nolivia"),
        ("ptb/ptb.valid.txt", "space-separated tokens in lines", "consumers may"),
        ("zh/tang_poems.txt", "characters in lines", "天地降雷雨"),
        ("zh/sanguoyanyi.gbk.txt", "ideographs in sentences", "第一回\u3000宴桃园"),
        ("zh/xiyouji.txt", "ideographs in sentences", "第一回"),
    ],
)
def test_real_texts_read_rightly_with_no_flags(workspace, corpora, name, scheme, opening):
    corpus = workspace.read(corpora / name)
    assert str(corpus.summary.scheme) == scheme
    assert corpus.vocabulary.decode(corpus.train[:20]).startswith(opening)
    assert not {"Gutenberg", "\ufffd"} & set(corpus.vocabulary.tokens)


@pytest.mark.parametrize(
    "lines",
    [
        [f"{n}. The cat came home on day {n}." for n in range(1, 9)],
        [f"- feed the hens at {n}. then rest" for n in range(1, 9)],
        [f"[12:0{n}] are you there? come soon" for n in range(8)],
        ["小红：你去哪里了", "小明：我在家。你呢"] * 4,
        ["a cold wind. rain", "on the old tin roof again", "night comes down slowly"] * 3,
    ],
    ids=["numbered", "bullets", "times", "Chinese chat", "short lines"],
)
@pytest.mark.parametrize("between", ["\n", "\n\n"])
def test_items_a_line_each_are_not_joined(workspace, lines, between):
    summary = workspace.read(piped(between.join(lines))).summary
    assert (summary.scheme.tokens, summary.scheme.unit) == ("word", "line")
    assert summary.units == len(lines)


def test_headings_and_bullets_in_wrapped_prose_stand_alone(workspace):
    text = (
        "# Hens\nThe hens are fed early, and they have the run of the yard\nuntil "
        "dark. They need:\n- corn\n2. clean water\n"
    )
    found = sentences(workspace.read(piped(text), unit="sentence"))
    assert found[0] == "# Hens"
    assert found[-2:] == ["- corn", "2. clean water"]


def test_lyrics_keep_their_stanzas_and_code_its_indents(workspace):
    stanzas = [f"We walk along the {place}\nAnd sing it all again" for place in ("road", "shore", "wall")]
    assert sentences(workspace.read(piped("\n\n".join(stanzas)))) == stanzas
    code = "import os\n\ndef size(path):\n    found = os.stat(path)\n    return found.st_size\n"
    assert sentences(workspace.read(piped(code))) == [code]


def test_other_text_in_a_file_with_a_book_is_kept(workspace, corpora):
    book, mine = (corpora / "books/alice.txt").read_text("utf-8-sig"), "My own few words.\n"
    alone = workspace.read(piped(book)).summary.tokens
    assert workspace.read(piped(mine + book + mine + book + mine)).summary.tokens == 2 * alone + 3 * 6


def test_validating_on_the_training_text_is_flagged(workspace):
    assert "flatter" in str(workspace.read("starter", valid="starter").summary.remarks[-1])
    assert not workspace.read("starter", valid=piped(TINY * 9)).summary.valid_seen
