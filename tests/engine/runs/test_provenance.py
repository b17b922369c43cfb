"""The commands that make several models again are combined into one list."""

from engine.runs.provenance import combine
from engine.store.folder import Manifest

TRAIN, RESUME, MIX = "train a.txt --name net", "resume net --steps 5", "mix net --name both --cache"


def combined(**commands):
    manifests = [
        Manifest(kind, None, commands=[line.split() for line in lines]) for kind, lines in commands.items()
    ]
    return [" ".join(command) for command in combine(manifests)]


def test_a_repeated_command_stays_repeated():
    assert combined(rnn=[TRAIN, RESUME, RESUME]) == [TRAIN, RESUME, RESUME]


def test_a_part_is_mixed_as_it_stood_and_then_trained_on():
    found = combined(rnn=[TRAIN, RESUME, RESUME], mixture=[TRAIN, RESUME, MIX])
    assert found == [TRAIN, RESUME, MIX, RESUME]


def test_a_name_that_was_used_twice_is_freed_between():
    other = "train b.txt --name net"
    assert combined(rnn=[other], mixture=[TRAIN, MIX]) == [TRAIN, MIX, "delete net", other]
