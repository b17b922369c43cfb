"""The benchmarks take hours, so these check that they have kept up with the product."""

import inspect
from pathlib import Path

import pytest

from engine import Workspace
from engine.model import Model
from tests.benchmarks import ablation, everything, fitting, trials
from tui.cli.root import COMMANDS


def test_every_command_and_every_documented_call_is_timed():
    timed = {command.split()[0] for command in (*everything.COMMANDS, *everything.OTHER_COMMANDS)}
    assert set(COMMANDS) - timed == {"play"}  # the views are timed in that

    manual = (Path(__file__).parents[1] / "docs/python.md").read_text()
    source = inspect.getsource(everything)
    documented = {name for name in [*vars(Workspace), *vars(Model)] if f"`{name}(" in manual}
    assert {"score", "train"} < documented
    assert {name for name in documented if f".{name}(" not in source} == set()


def test_each_rule_names_constants_that_exist_and_a_value_that_changes_them():
    for constants, case in ablation.RULES:
        assert case in trials.CASES
        for constant, value in constants.items():
            assert getattr(*trials.locate(constant)) != value, constant
    listed = set(fitting.constants())
    assert {"rates._RATE", "recurrent.RecurrentPlanner.most_dropout"} < listed
    assert "learner.UNKNOWN" not in listed  # which is only imported there


def test_a_trial_needs_no_clock_and_tells_whether_a_change_made_a_difference(tmp_path):
    case, first, second = (
        trials.Case("lstm", "starter", 1e10),
        trials.Trials(tmp_path),
        trials.Trials(tmp_path),
    )
    assert first.as_it_is(case) == second.as_it_is(case)
    assert first.ratio(case, {"transformer._RATE_BY_EPOCHS": 0}) is None
    assert first.ratio(case, {"rates._RATE": 1e-4}) > 1.1


def test_fitting_finds_the_best_power_in_either_direction():
    class Bowl:
        def __init__(self, best):
            self.best = best

        def ratio(self, case, constants):
            [value] = constants.values()
            return None if case.kind != "lstm" else 1 + (value - self.best) ** 2 - (0.012 - self.best) ** 2

    for best in (0.006, 0.012, 0.024):
        assert fitting.fit(Bowl(best), "rates._RATE")[0] == pytest.approx(best, rel=0.03)
