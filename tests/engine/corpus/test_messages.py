"""The account of a reading is in the user's language, and what scripts read of it is not."""

import json
import re
from dataclasses import asdict, replace

import pytest

from engine.base.messages import in_english
from engine.base.records import checked, to_json
from engine.corpus.summary import Summary
from tests.support.catalogue import pseudo_catalogue, speaking
from tests.support.documents import zipped
from tests.support.formats import WRITERS
from tests.support.texts import piped

# No Latin letter is the user's own here, so any in a message is ours.
CHAT = [("Ян" if n % 3 else "Ия", f"Лодка {'а' * n} ушла на остров.") for n in range(1, 9)]
#: What a message may quote from a file.
QUOTED = re.compile(
    r"(?<![a-z])(?:messages\.|author\.)?(?:id|author|text|type|from|name|content|sender_name|ts|user|kit\S*)"
)


def account(summary):
    return [*summary.damage, *summary.taken, *summary.left, *summary.cuts, *summary.skipped]


@pytest.fixture
def folder(write):
    """It has something taken, left out, cut, damaged and skipped."""
    members = {
        "1.csv": "Опись\nid,text\n1,The ferry left. [1]\n2,\n3,It came back.\n",
        "2.csv": "Опись\nid,text\n1,The gulls followed. [2]\n2,\n3,They cried. [3]\n",
        "3.txt": "Café, café, café.\n".encode() + b"\xff\n",
        ".4": "hidden",
    }
    return write(zipped(members), "5.zip")


@pytest.mark.parametrize("name", [name for name in WRITERS if name != "a.pdf"])  # its font has no Cyrillic
def test_each_format_gives_its_account_in_the_users_language(workspace, write, name):
    path = write(WRITERS[name](CHAT), name)
    english = workspace.read(path).summary
    with speaking(pseudo_catalogue()):
        summary = workspace.read(path).summary
    assert account(summary)
    assert not re.search("[A-Za-z]", QUOTED.sub("", " ".join(account(summary))))
    assert list(map(in_english, account(summary))) == account(english)


def test_tallies_add_up_across_files(workspace, folder):
    summary = workspace.read(folder, strip=r"\[\d\]").summary
    assert summary.taken == ["4 records of the column text"]
    assert summary.left == ["the column id", "2 rows above the table", "2 records with no text"]
    assert summary.cuts == [r"3 pieces matching \[\d\]"]


def test_notes_can_be_put_back_into_english_however_long_their_lists(workspace, folder):
    def notes():
        summary = workspace.read(folder).summary
        return [note.text for note in replace(summary, left=summary.left * 500).remarks]

    english = notes()
    with speaking(pseudo_catalogue()):
        assert list(map(in_english, notes())) == english


def test_a_stored_summary_shows_in_the_language_of_whoever_opens_it(workspace, folder):
    def read():
        return workspace.read(piped("One more line."), folder, strip=r"\[\d\]").summary

    written = read()
    assert all([written.damage, written.taken, written.left, written.cuts, written.skipped])
    with speaking(pseudo_catalogue()):
        opened = checked(to_json(written), Summary)
        fresh = read()
    assert [opened.name, *account(opened)] == [fresh.name, *account(fresh)]
    assert not {opened.name, *account(opened)} & {written.name, *account(written)}
    assert list(map(in_english, account(opened))) == account(written)


def test_a_summary_that_was_stored_as_plain_text_still_shows(workspace, folder):
    summary = workspace.read(folder).summary
    plain = json.loads(json.dumps(asdict(summary)))
    assert plain["taken"] == ["4 records of the column text"]
    assert checked(plain, Summary).remarks == summary.remarks


def test_what_is_dropped_has_a_stable_kind_and_a_translated_heading(workspace, folder):
    english = workspace.dropped(folder)
    with speaking(pseudo_catalogue()):
        dropped = workspace.dropped(folder)
    assert [(kind, in_english(text), times) for kind, text, times in dropped] == english
    assert {each.kind: each.heading for each in english} == {
        "file": "files",
        "row above the table": "2 rows above the table",
        "not listed one by one": "not listed one by one",
    }
    assert not re.search("[A-Za-z]", " ".join(each.heading for each in dropped))
