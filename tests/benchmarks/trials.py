"""Default runs on a simulated clock, with some of the tuned recipe's constants changed.

A step moves the clock on by what the unchanged recipe says that it costs. So a trial gives the same
perplexity on any machine, however busy, and trials can run side by side. Only validation text is scored.
"""

import functools
import math
import pkgutil
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import torch

from engine import UserError, Workspace
from engine.evaluation.perplexity import perplexity
from engine.kinds import is_recurrent
from engine.training.loop import Reporter
from engine.training.schedule import DEFAULT_SECONDS, Stopwatch
from engine.training.tuned import sizing
from engine.training.validation import thinned
from tests.benchmarks.measure import text

TEXTS = {
    "starter": (None, {}),
    "story": ("books/alice.txt", {}),
    "novel": ("books/pride_and_prejudice.txt", {}),
    "plays": ("shakespeare.txt", {"tokens": "char", "unit": "none"}),
    "names": ("names.txt", {}),
    "poems": ("zh/tang_poems.txt", {}),
    "library": ("books", {}),
    "pieces": ("books/pride_and_prejudice.txt", {"tokens": "subword"}),
    "news": ("ptb/ptb.train.txt", {"tokens": "space", "unit": "line"}),
}
#: For fine-tuning: so many characters of another novel.
PAGES = {"pages": 25_000, "chapters": 130_000}
SCORED_TOKENS = 25_000
#: These act as a run goes. Any other constant acts through its plan, so the same plan need not be run again.
IN_THE_LEARNER = ("learner.", "optimisers.", "softmax.", "tricks.")
IN_THE_LEARNER += ("recurrent._INPUT_TO_OUTPUT_DROPOUT", "recurrent.TOKENS_FOR")
SAME_PLAN = "The change makes no difference to the plan."


class Case(NamedTuple):
    kind: str
    text: str
    #: What the minute buys. Two cores without bfloat16 do about 5e12.
    flops: float

    def __str__(self):
        return f"{self.kind} on the {self.text}, {self.flops:.0e}"


BASE_MODEL = Case("lstm", "novel", 1e12)
CASES = [
    Case("lstm", "starter", 5e12),
    Case("lstm", "story", 5e12),
    BASE_MODEL,
    Case("lstm", "plays", 1e12),
    Case("lstm", "names", 5e11),
    Case("lstm", "news", 1e12),
    Case("lstm", "poems", 2e12),
    Case("lstm", "novel", 4e12),
    Case("lstm", "plays", 4e12),
    Case("lstm", "plays", 8e12),
    Case("lstm", "library", 4e12),
    Case("lstm", "names", 5e10),
    Case("lstm", "pages", 5e12),
    Case("lstm", "chapters", 5e12),
    Case("gru", "novel", 1e12),
    Case("gru", "plays", 1e12),
    Case("rnn", "novel", 5e11),
    Case("transformer", "starter", 5e12),
    Case("transformer", "story", 5e12),
    Case("transformer", "news", 3e11),
    Case("transformer", "novel", 2e12),
    Case("transformer", "plays", 1e12),
    Case("feedforward", "story", 5e12),
    Case("feedforward", "novel", 1e12),
    Case("feedforward", "names", 5e11),
    Case("feedforward", "starter", 5e12),
    Case("feedforward", "pieces", 1e12),
    Case("feedforward", "plays", 3e12),
]


def cases_for(constant):
    """Those of the kinds of network that it can affect."""
    module = constant.partition(".")[0]
    if module not in ("recurrent", "transformer", "feedforward"):
        return CASES
    return [case for case in CASES if ("recurrent" if is_recurrent(case.kind) else case.kind) == module]


def locate(constant):
    """The module or class that holds a constant such as "rates._RATE", and its name there."""
    holder, _, name = constant.rpartition(".")
    return pkgutil.resolve_name(f"engine.training.tuned.{holder}"), name


@contextmanager
def changed(constants):
    with ExitStack() as stack:
        for constant, value in constants.items():
            stack.enter_context(patch.object(*locate(constant), value))
        yield


class Trials:
    def __init__(self, scratch):
        torch.set_num_threads(1)
        self._scratch, self._workspace = Path(scratch), Workspace(Path(scratch, "home"))
        self._plans = {}
        self.as_it_is = functools.cache(lambda case: self._train(case, {}))
        self._corpus = functools.cache(self._read)

    def ratio(self, case, constants):
        """Perplexity with these constants, over that with the recipe's own. None if they change nothing."""
        usual = self.as_it_is(case)
        only_in_plan = not any(constant.startswith(IN_THE_LEARNER) for constant in constants)
        try:
            ratio = self._train(case, constants, self._plans[case] if only_in_plan else None) / usual
        except UserError as error:
            if str(error).startswith(SAME_PLAN):
                return None
            if "diverged" in str(error):
                return math.inf
            raise
        return None if ratio == 1 else ratio

    def _read(self, name):
        file, options = TEXTS[name]
        return self._workspace.read(text(file) if file else name, **options)

    def _sources(self, case):
        if case.text in TEXTS:
            return self._corpus(case.text), {"model": case.kind}
        self.as_it_is(BASE_MODEL)
        pages = self._scratch / f"{case.text}.txt"
        pages.write_text(text("books/moby_dick.txt").read_text()[50_000:][: PAGES[case.text]])
        return pages, {"from_": "base"}

    def _train(self, case, constants, usual_plan=None):
        source, options = self._sources(case)
        usual = {constant: getattr(*locate(constant)) for constant in constants}
        flops_per_second, make_plan = case.flops / DEFAULT_SECONDS, sizing.Planner.plan
        seconds = seconds_per_token = 0.0

        def plan(planner, _timer, _precision):
            def cost(plan):
                with changed(usual):
                    return planner.flops_per_token(plan.config, plan.batch_size * plan.sequence_length)

            nonlocal seconds_per_token
            with patch.object(sizing, "_SHARE_FOR_STEPS", 1):  # on this clock nothing else takes time
                made = make_plan(planner, lambda trial: flops_per_second / cost(trial), "float32")
            if made == usual_plan:
                raise UserError(SAME_PLAN)
            self._plans.setdefault(case, made)
            seconds_per_token = cost(made) / flops_per_second
            return made

        def trained(_reporter, tokens):
            nonlocal seconds
            seconds += tokens * seconds_per_token

        name = "base" if case == BASE_MODEL and not constants else "trial"
        with (
            changed(constants),
            patch.object(sizing.Planner, "plan", plan),
            patch.object(Reporter, "trained", trained),
            patch.object(Stopwatch, "read", lambda _: seconds),
        ):
            try:
                model = self._workspace.train(source, name=name, **options)
                valid = thinned(model.corpus.valid, SCORED_TOKENS)
                return perplexity(model.language_model.score(valid.ids)[valid.known])
            finally:
                if name == "trial":
                    self._workspace.delete(name)
