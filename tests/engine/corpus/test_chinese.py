"""Chinese in words: by jieba, by a model's own vocabulary, and with punctuation of either width."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.corpus.tokenisers.chinese import Jieba, KnownWords

SEGMENTED = "我们 喜欢 研究 生命 的 起源 。\n研究生 在 北京 大学 学习 ， 我们 也 学习 。\n" * 20


def read(model, prompt):
    return model.codec.encode_prompt(prompt).spelled(model.codec.tokens)


def test_jieba_cuts_chinese_into_words_and_leaves_the_rest():
    tokens = Jieba().split(["我们用 Python 3.11 学习语言模型。"]).tokens()
    assert [each for each in tokens if each.strip()] == [
        "我们",
        "用",
        "Python",
        "3.11",
        "学习",
        "语言",
        "模型",
        "。",
    ]


@given(st.text("我们学习语言の，。“” ab1.", min_size=1, max_size=30).map(str.strip))
def test_jieba_tokens_write_the_text_back(text):
    tokeniser, written, state = Jieba(), "", None
    for token in tokeniser.split([text]).tokens():
        piece, state = tokeniser.write(state, token)
        written += piece
    assert written == text


def test_word_and_character_models_are_compared_in_bits_per_character(cli):
    cli("train", "starter-zh", "--name", "words", "--tokens", "jieba")
    cli("train", "starter-zh", "--name", "characters")
    assert cli("next", "words", "--prompt", "小猫坐在", "--json").json["candidates"][0]["token"] == "墙头"
    bits = [row["bits_per_character"] for row in cli("compare", "words", "characters", "--json").rows]
    assert bits == pytest.approx([5.4, 5.4], abs=0.4)


def test_a_word_that_a_jieba_model_lacks_is_read_as_words_that_it_has(workspace, write):
    model = workspace.train(write("我们去北京。他们上大学。" * 20), tokens="jieba")
    assert read(model, "我们去北京大学") == ["我们", "去", "北京", "大学"]


def test_the_most_probable_cut_wins_over_the_longest_first_word():
    known = KnownWords(["</s>", "<unk>", "研究", "生命", "研究生", "命"])
    assert known.cut("研究生命GPT2啊") == ["研究", "生命", "GPT2", "啊"]


def test_a_model_of_segmented_text_reads_unsegmented_text(workspace, write):
    model = workspace.train(write(SEGMENTED))
    assert read(model, "我们喜欢研究生命,") == ["我们", "喜欢", "研究", "生命", "，"]
    text = "我们 在 北京 大学 研究 生命 。\n研究生 也 喜欢 学习 。\n"
    as_written = write(text.replace(" ", ""), "test.txt")
    assert model.evaluate(as_written).perplexity == model.evaluate(text=text).perplexity
    assert model.score("我们也学习。").log_prob == model.score("我们 也 学习 。").log_prob


def test_an_unknown_word_of_a_segmented_test_file_stays_whole(workspace, write):
    model = workspace.train(write(SEGMENTED))
    assert list(model.codec.encode(["我们 在 北京大学 学习 。"]).spellings.values()) == ["北京大学"]


@pytest.mark.parametrize("tokens", ["word", "char", "jieba", "subword"])
def test_punctuation_in_a_prompt_or_a_pattern_is_read_as_the_corpus_writes_it(workspace, tokens):
    model = workspace.train("starter-zh", tokens=tokens, order=2)
    assert read(model, "小狗问:你好吗?好, 真好.") == read(model, "小狗问：你好吗？好，真好。")
    [sample] = model.generate(pattern="小猫＿,_.", seed=0)
    assert (sample.text[:2], "，" in sample.text, sample.text[-1]) == ("小猫", True, "。")


def test_punctuation_within_a_number_stays_and_an_english_corpus_takes_full_width(workspace, zoo):
    assert read(workspace.train("starter-zh", order=1), "是3.14,对") == ["是", "3.14", "，", "对"]
    assert read(zoo.load("kn"), "Yes， said the cat。") == ["Yes", ",", "said", "the", "cat", "."]


def test_no_space_is_written_after_a_sentence_that_ends_in_a_quotation(workspace):
    corpus = workspace.read("starter-zh")
    written = corpus.vocabulary.decode(corpus.train[:500].tolist())
    assert ("。”小猫说" in written, " " in written) == (True, False)
