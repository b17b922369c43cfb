"""Every text for people is a whole template in the catalogue, as far as the source can show."""

import pytest

from tests.support.catalogue import ROOT, TEMPLATE, extracted, template_text
from tests.support.templates import faults, placeholders


def test_no_text_bypasses_the_catalogue_and_every_template_can_be_filled_in():
    found = []
    for file in [*ROOT.glob("engine/**/*.py"), *ROOT.glob("tui/**/*.py")]:
        path = file.relative_to(ROOT)
        if not path.is_relative_to("engine/book"):
            is_command = path.is_relative_to(
                "tui/cli"
            )  # a command's language is settled before it is imported
            each = faults(file.read_text(), may_translate_on_import=is_command)
            found += [f"{path}:{line}: {fault}" for line, fault in each]
    assert found == []


@pytest.mark.parametrize(
    ("statement", "fault"),
    [
        ('say("It is empty.")', "not in the catalogue"),
        ('say(f"{count} tokens")', "not in the catalogue"),
        ('say(_("{count} token", count=count) + "s")', "joined to a fragment"),
        ('say(_(f"{name} is empty."))', "one literal"),
        ('say(_("{name} is empty.", model=name))', "placeholders differ"),
        ("say(f'* {_(\"Empty\")}')", "inside an f-string"),
        ('say(_("{} is empty."))', "plain name"),
        ('name, _ = pair; say(_("It is empty."))', "throwaway"),
    ],
)
def test_each_kind_of_fault_is_found(statement, fault):
    assert any(fault in found for _, found in faults(f"def function():\n    {statement}"))


def test_a_constant_may_be_marked_but_not_translated():
    assert list(faults('TITLE = N_("The lab")')) == []
    assert list(faults('TITLE = _("The lab")')) == [(1, "translated on import: mark it with N_")]


def test_a_singular_names_nothing_that_its_plural_lacks():
    plurals = [message.id for message in extracted() if message.pluralizable]
    assert plurals
    assert [one for one, many in plurals if not placeholders(one) <= placeholders(many)] == []


def test_the_translators_template_is_up_to_date():
    is_current = TEMPLATE.read_text("utf-8") == template_text()
    assert is_current, "run `make messages`"
