"""Every text for people is a whole template in the catalogue, as far as the source can show."""

import re
import string

import pytest

from engine.base.messages import use_language
from tests.support.catalogue import ROOT, TRANSLATED, extracted, po_and_mo, po_file, updated
from tests.support.templates import faults, placeholders
from tui.help.glossary import TERMS, glossary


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
    plurals = [
        message.id
        for message in extracted()
        if message.pluralizable and ("click", None) not in message.locations
    ]
    assert plurals
    assert [one for one, many in plurals if not placeholders(one) <= placeholders(many)] == []


@pytest.mark.parametrize("language", TRANSLATED)
def test_the_po_file_and_the_compiled_catalogue_are_up_to_date(language):
    files = po_file(language).read_bytes(), po_file(language).with_suffix(".mo").read_bytes()
    is_current = files == po_and_mo(updated(language))
    assert is_current, "run `make messages`"


def translations(language):
    """Each English template with each form of its translation. A plural goes by its English plural."""
    for message in filter(lambda message: message.id, updated(language)):
        if message.pluralizable:
            yield from ((message.id[1], form) for form in message.string or [""])
        else:
            yield message.id, message.string or ""


def fixed_parts(template):
    """The placeholders with their formats, and the flags that a user is told to type."""
    fields = {parts[1:] for parts in string.Formatter().parse(template) if parts[1] is not None}
    return fields, set(re.findall(r"--[a-z]+(?:-[a-z]+)*", template))


@pytest.mark.parametrize("language", TRANSLATED)
def test_every_message_is_translated(language):
    left = [
        english
        for english, translation in translations(language)
        if not translation
        or (translation == english and re.search(r"(?<![{-])\b[a-z]{3,} [a-z]{3,}", english))
    ]
    assert left == []


@pytest.mark.parametrize("language", TRANSLATED)
def test_a_translation_has_the_same_placeholders_and_flags(language):
    pairs = translations(language)
    assert [(english, ours) for english, ours in pairs if fixed_parts(english) != fixed_parts(ours)] == []


def test_the_glossary_has_the_lessons_terms_each_with_its_english():
    use_language("zh")
    terms = glossary()
    assert len(terms) == len(TERMS)  # no two have become one
    for chinese, english in [
        ("困惑度", "perplexity"),
        ("语料", "corpus"),
        ("词表", "vocabulary"),
        ("回退", "back-off"),
        ("平滑", "smoothing"),
        ("数据稀疏", "sparsity"),
        ("隐藏状态", "hidden state"),
        ("梯度消失", "vanishing gradient"),
        ("核采样", "nucleus sampling"),
        ("束搜索", "beam search"),
    ]:
        assert terms[chinese].startswith(f"（{english}）")
