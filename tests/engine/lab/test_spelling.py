"""One scale: every model pays for every character."""

import itertools
import math

import numpy as np
import pytest

from engine.lab.compare import compare
from engine.lab.conditions import Conditions
from engine.lab.settings import LabSettings
from engine.lab.spelling import log_probs_of_corrections, log_probs_of_flags, log_probs_of_unknowns
from tests.support.texts import given_text, in_words

QUICK = Conditions(LabSettings(samples=2))


def test_the_flags_of_all_texts_of_a_length_add_up_to_one():
    every = itertools.product([True, False], repeat=6)
    log_probs = [log_probs_of_flags(np.array(flags)).sum() for flags in every]
    assert np.exp(log_probs).sum() == pytest.approx(1)


def test_a_word_like_the_vocabularys_is_cheaper_to_spell_and_any_can_be(zoo):
    codec = zoo.load("kn").codec

    def price(word):
        return -log_probs_of_unknowns(codec, codec.encode([f"The {word} sat."])).sum()

    assert 0 == price("cat") < price("stonely") < price("xqzvkjw") < price("猫猫猫猫猫猫猫") < math.inf


def test_spacing_and_case_cost_something_and_other_letters_cannot_be_paid_for():
    assert log_probs_of_corrections("a b “c”", 'a b "c"\n').sum() == 0
    assert log_probs_of_corrections("a b c", "a b d") is None
    assert log_probs_of_corrections("a b", "a b c") is None
    # After no gap: nothing, which takes a byte to name. After a space: a space, twice, and then a new line.
    expected = math.log(1 * 1 / 2 * 1 / 3) - (1 + 2 + 2) * math.log(256)
    assert log_probs_of_corrections("a b c d", "a b c\nd").sum() == pytest.approx(expected)
    assert log_probs_of_corrections("a b c d", "a b c D").sum() == pytest.approx(expected)


def test_a_word_model_pays_for_its_known_words_and_for_spelling_the_rest(workspace, zoo):
    words, letters = zoo.load("kn"), workspace.train("starter", tokens="char", order=3, name="letters")
    result = compare([words, letters], QUICK)
    rows = {row.model: row for row in result.rows}
    test, characters = words.corpus.test, len(letters.codec.decode(letters.corpus.test.ids))
    of_known = words.language_model.score(test.ids)[test.known].sum()
    of_unknown = log_probs_of_unknowns(words.codec, test).sum()
    assert rows["kn"].spelling_bits == pytest.approx(-of_unknown / math.log(2) / characters)
    assert rows["kn"].bits_per_character == pytest.approx(-(of_known + of_unknown) / math.log(2) / characters)
    assert rows["letters"].spelling_bits == 0
    assert [row.ranked_by for row in result.rows] == ["bits_per_character"] * 2
    assert "to spell it" in in_words(result.notes)


def test_every_reading_of_a_text_is_ranked_and_none_gains_by_what_it_leaves_out(workspace):
    readings = {
        "lower": {"lowercase": True},
        "space": {"tokens": "space", "unit": "sentence"},
        "words": {},
        "subwords": {"tokens": "subword"},
        "letters": {"tokens": "char", "unit": "none"},
    }
    models = [workspace.train("starter", name=name, order=2, **how) for name, how in readings.items()]
    text = "The owl met a yak.\n\nThe fox paid 5 € for the mill. It was  not his.\n"
    rows = {row.model: row for row in compare(models, Conditions(QUICK.settings, given_text(text * 3))).rows}
    assert sorted(row.rank for row in rows.values()) == [1, 2, 3, 4, 5]
    assert np.isfinite([row.bits_per_character for row in rows.values()]).all()
    assert rows["lower"].spelling_bits > rows["words"].spelling_bits > rows["letters"].spelling_bits > 0


def test_a_pretrained_model_reads_the_capitals_that_a_lower_case_model_then_pays_for(workspace, zoo, gpt):
    lower = workspace.train("starter", name="lower", order=2, lowercase=True)
    conditions = Conditions(QUICK.settings, given_text("The Owl sat. The Fox sat on the Mill. " * 5))
    beside_lower = {row.model: row for row in compare([lower, gpt], conditions).rows}
    beside_cased = {row.model: row for row in compare([zoo.load("kn"), gpt], conditions).rows}
    assert beside_lower["gpt"].bits_per_character == beside_cased["gpt"].bits_per_character
    assert beside_lower["lower"].spelling_bits > 0
    assert "lower kept its held-out text in lower case" in in_words(compare([lower, gpt], QUICK).warnings)


def test_a_model_of_other_sequences_is_told_why_it_has_seen_the_test_set(workspace, zoo):
    whole = workspace.train("starter", name="whole", order=2, unit="paragraph")
    warnings = in_words(compare([zoo.load("kn"), whole], QUICK).warnings)
    assert "With the unit “paragraph” it held out other parts" in warnings
