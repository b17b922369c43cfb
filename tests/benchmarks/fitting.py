"""Fits the tuned recipe's constants again, on validation text: ONLY="rates._RATE softmax.SAMPLE_SIZE".

A constant is multiplied and divided by ever higher powers of 1.4, for as long as the geometric mean of the
perplexities falls, over each case that it affects. With no $ONLY, it lists the constants.
"""

import importlib
import inspect
import os
from statistics import geometric_mean

from tests.benchmarks.measure import tell
from tests.benchmarks.trials import Trials, cases_for, locate

MODULES = ("sizing", "rates", "recurrent", "transformer", "feedforward")
MODULES += ("learner", "optimisers", "softmax", "tricks")
STEP = 1.4


def constants():
    """Each number that a module of the recipe, or a planner in it, declares."""
    for name in MODULES:
        module = importlib.import_module(f"engine.training.tuned.{name}")
        own_code = [line for line in inspect.getsource(module).splitlines() if " = " in line]
        declared = {word.strip(" ,") for line in own_code for word in line.partition(" = ")[0].split()}
        planners = {f"{name}.{key}": each for key, each in vars(module).items() if key.endswith("Planner")}
        own_planners = {key: each for key, each in planners.items() if each.__module__ == module.__name__}
        for prefix, holder in {name: module, **own_planners}.items():
            for key, value in vars(holder).items():
                if type(value) in (int, float) and key in declared:
                    yield f"{prefix}.{key}"


def fit(trials, constant):
    """The best value, and its mean perplexity over that of the present one."""
    present, cases = getattr(*locate(constant)), cases_for(constant)
    best, least = present, 1.0
    for factor in (STEP, 1 / STEP):
        for power in range(1, 6):
            value = present * factor**power
            value = round(value) if isinstance(present, int) else float(f"{value:.2g}")
            ratios = {case: trials.ratio(case, {constant: value}) for case in cases}
            affected = {case: ratio for case, ratio in ratios.items() if ratio}
            print(
                f"{constant} = {value}:",
                *(f"{case}: {ratio:.3f}" for case, ratio in affected.items()),
                sep="\n  ",
            )
            mean = geometric_mean(affected.values() or [1])
            if mean >= least:
                break
            best, least = value, mean
        if best != present:
            break
    return best, least


def main(scratch):
    if not (wanted := os.environ.get("ONLY", "").split()):
        raise NotImplementedError(f"$ONLY names no constant. They are: {' '.join(constants())}")
    trials = Trials(scratch)
    for constant in wanted:
        best, ratio = fit(trials, constant)
        tell(f"{constant} is best at {best}: perplexity, as a ratio", ratio, at_least=0.99)
