"""An acrostic has the initials that were asked for, in the form of its corpus."""

import random
import re

import pytest

from engine import UserError

CHARACTERS = "春夏秋冬山水风月花鸟云天江雪人家"
WORDS = "cold clear air and tall trees stand silent over old roads"


def poems(length, between=""):
    rng = random.Random(0)

    def couplet():
        return "{}，{}。".format(*("".join(rng.choices(CHARACTERS, k=length)) for _ in range(2)))

    return "\n".join(between.join(couplet() for _ in range(rng.choice([2, 4]))) for _ in range(200))


def stanzas():
    rng = random.Random(0)
    lines = (" ".join(rng.choices(WORDS.split(), k=4)).capitalize() for _ in range(800))
    return "\n\n".join("{},\n{};\n{},\n{}.".format(*four) for four in zip(*[lines] * 4, strict=True))


def poem(model, text, **options):
    [sample] = model.generate(acrostic=text, seed=0, **options)
    return sample.text


@pytest.mark.parametrize("tokens", ["char", "jieba", "subword"])
@pytest.mark.parametrize("length", [5, 7])
def test_a_chinese_one_has_the_corpuss_line_length(workspace, write, length, tokens):
    model = workspace.train(write(poems(length)), tokens=tokens, order=2)
    shape = "春_，夏_。秋_，冬_。".replace("_", rf"\w{{{length - 1}}}")
    assert re.fullmatch(shape, poem(model, "春夏秋冬"))
    assert re.fullmatch(r"山\w\w，水\w\w。月\w\w。", poem(model, "山 水，月", line_length=3))


def test_a_corpus_of_couplets_gives_a_couplet_to_a_line(workspace, write):
    model = workspace.train(write(poems(5, between="\n")), order=2)
    assert re.fullmatch(r"春\w{4}，夏\w{4}。\n秋\w{4}，冬\w{4}。", poem(model, "春夏秋冬"))


def test_the_initials_are_read_in_the_corpuss_script(workspace, write):
    text = poems(5).translate(str.maketrans("风鸟云", "風鳥雲")).replace("\n山", "\n云", 3)
    found = workspace.train(write(text), order=2).generate(acrostic="云风", samples=20, seed=0)
    assert {sample.text[::6] for sample in found} == {"雲風"}


def test_chinese_prose_gives_couplets(workspace):
    found = poem(workspace.train("starter-zh"), "春夏秋冬", line_length=7)
    assert re.fullmatch(r"春\w{6}，夏\w{6}。秋\w{6}，冬\w{6}。", found)


def test_english_verse_has_its_words_to_a_line_and_its_punctuation(workspace, write):
    model = workspace.train(write(stanzas()), order=2)
    shape = r"C_,\nA_;\nT_,\nS_\.".replace("_", r"\w*( \w+){3}")
    assert re.fullmatch(shape, poem(model, "cats"))


@pytest.mark.parametrize("tokens", ["char", "subword"])
def test_english_verse_in_other_tokens(workspace, write, tokens):
    model = workspace.train(write(stanzas()), tokens=tokens)
    assert [line[0] for line in poem(model, "Cast, Rat" * 2).splitlines()] == list("CASTRAT" * 2)


@pytest.mark.parametrize("name", ["kn", "lstm"])
def test_english_prose_gives_a_sentence_to_a_line(zoo, name):
    lines = poem(zoo.load(name), "HAT", line_length=5).splitlines()
    assert [(line[0], len(line.split())) for line in lines] == [("H", 5), ("A", 5), ("T", 5)]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"acrostic": "春"}, "No token of this model begins with “春”"),
        ({"acrostic": " ,"}, "this has 0"),
        ({"acrostic": "a" * 33}, "this has 33"),
        ({"acrostic": "a", "pattern": "_"}, "a pattern of its own"),
        ({"acrostic": "a", "beam": 2}, "a pattern of its own"),
        ({"line_length": 5}, "is for an acrostic"),
    ],
)
def test_what_cannot_be_written_is_refused(zoo, options, cause):
    with pytest.raises(UserError, match=cause):
        zoo.load("kn").generate(**options)
