"""A message remembers its template, so it can be stored in one language and read in another."""

import copy
import gettext
import json
import math
import pickle
from pathlib import Path

import numpy as np
import pytest

from engine.base.messages import _, from_stored, in_english, ngettext, sentences, to_stored
from tests.support.catalogue import speaking


class French(gettext.NullTranslations):
    def gettext(self, message):
        return {
            "{name} is {share:.0%} done.": "{name} est fait à {share:.0%}.",
            "Wait.": "Attendez.",
            "{first} {second}": "".join(["{first} ", "{second}"]),  # translated, and the same
        }.get(message, message)

    def ngettext(self, singular, plural, count):
        if singular == "{count:,} file":
            return "{count:,} fichiers" if count > 1 else "{count:,} fichier"
        return super().ngettext(singular, plural, count)


def progress(share=0.5):
    return sentences(_("{name} is {share:.0%} done.", name=Path("{x}"), share=share), None, _("Wait."))


def through_json(message):
    return json.loads(json.dumps(to_stored(message), allow_nan=False))


def test_what_is_stored_in_one_language_reads_in_the_other():
    stored_in_english = through_json(progress(np.float32(0.5)))
    with speaking(French()):
        assert through_json(progress()) == stored_in_english
        read = from_stored(stored_in_english)
    assert read == "{x} est fait à 50%. Attendez."
    assert in_english(read) == from_stored(stored_in_english) == "{x} is 50% done. Wait."
    assert through_json(read) == stored_in_english


@pytest.mark.parametrize(
    ("count", "english", "french"),
    [
        (0, "0 files", "0 fichier"),
        (1, "1 file", "1 fichier"),
        (np.int64(1200), "1,200 files", "1,200 fichiers"),
    ],
)
def test_each_language_has_its_own_plurals(count, english, french):
    with speaking(French()):
        message = ngettext("{count:,} file", "{count:,} files", count)
        assert from_stored(through_json(message)) == message == french
    assert in_english(message) == english


def test_text_from_formats_1_and_2_shows_as_it_is():
    with speaking(French()):
        assert to_stored(from_stored("It kept {these} braces.")) == "It kept {these} braces."


@pytest.mark.parametrize(
    "template", ["{name.__class__}", "{name:>999999999}", "", "{name} is {share:.0%} done."]
)
def test_a_stored_template_that_is_not_ours_or_does_not_fit_gives_the_stored_text(template):
    with speaking(French()):
        read = from_stored({"text": "As stored.", "template": template, "arguments": {"name": "a"}})
    assert read == in_english(read) == "As stored."


def test_an_infinite_argument_is_stored_as_strict_json():
    assert from_stored(through_json(progress(math.inf))) == "{x} is inf% done. Wait."


@pytest.mark.parametrize("saved", [3, None, {"text": "a"}, {"text": "a", "template": "a", "arguments": []}])
def test_anything_else_is_no_message(saved):
    with pytest.raises(ValueError, match="Expected a message"):
        from_stored(saved)


def test_a_message_keeps_its_template_between_processes():
    for same in (pickle.loads(pickle.dumps(progress())), copy.deepcopy(progress())):
        assert to_stored(same) == to_stored(progress())
