"""The versions that are asked for can be installed on the systems that the README names."""

import tomllib
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

ROOT = Path(__file__).parents[1]
PINS = [line for line in (ROOT / "constraints.txt").read_text().splitlines() if not line.startswith("#")]
DEPENDENCIES = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
PYTHONS = [f"3.{minor}.{patch}" for minor in range(11, 15) for patch in range(15)]


def that_apply(lines, **environment):
    requirements = map(Requirement, lines)
    return [each for each in requirements if not each.marker or each.marker.evaluate(environment)]


def test_no_pinned_version_rules_out_a_python_that_is_promised():
    installed = {(each.name, each.version.partition("+")[0]): each for each in metadata.distributions()}
    checked = 0
    for python in PYTHONS:
        for pin in that_apply(PINS, python_full_version=python):
            if package := installed.get((pin.name, str(pin.specifier).removeprefix("=="))):
                assert python in SpecifierSet(package.metadata.get("Requires-Python", "")), pin
                checked += 1
    assert checked > 50 * len(PYTHONS)


@pytest.mark.parametrize(
    ("kernel", "newest"),
    [
        ("Darwin Kernel Version 20.6.0: Thu Jul  6 22:12:47 PDT 2023", "5.9.0"),
        ("Darwin Kernel Version 21.6.0: Mon Jun 24 00:56:10 PDT 2024", "5.11.0"),
        ("Darwin Kernel Version 22.6.0: Mon Jun 24 01:22:14 PDT 2024", "5.16.1"),
        ("#1 SMP PREEMPT_DYNAMIC Debian 6.1.76-1", "5.16.1"),
    ],
    ids=["macOS 11", "macOS 12", "macOS 13", "Linux"],
)
def test_an_older_mac_gets_the_last_pdf_reader_that_has_a_wheel_for_it(kernel, newest):
    releases = ["5.9.0", "5.10.1", "5.11.0", "5.12.1", "5.16.1"]
    for requirement in that_apply(DEPENDENCIES, platform_version=kernel):
        if requirement.name == "pypdfium2":
            releases = list(requirement.specifier.filter(releases))
    assert releases[-1] == newest
