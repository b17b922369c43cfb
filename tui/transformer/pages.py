"""The view's pages, with their titles. The first frame needs only these."""

from engine.base.messages import N_

RACE, TWICE, PARALLEL = "race", "twice", "parallel"
PAGES = {RACE: N_("copy race"), TWICE: N_("read twice"), PARALLEL: N_("in parallel")}
