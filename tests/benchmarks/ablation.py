"""What each rule of the tuned recipe earns: the validation perplexity without it, over that with it.

A rule must earn 1% somewhere. It is tried first where it last did, and then on each other case until it does.
$ONLY may name the constants whose rules are wanted.
"""

import os
from math import inf

from tests.benchmarks.measure import tell
from tests.benchmarks.trials import Case, Trials, cases_for

STARTER, STORY = Case("lstm", "starter", 5e12), Case("lstm", "story", 5e12)
NOVEL, LONG_NOVEL = Case("lstm", "novel", 1e12), Case("lstm", "novel", 4e12)
PLAYS, NEWS = Case("lstm", "plays", 1e12), Case("lstm", "news", 1e12)
NAMES, BRIEF, PAGES = Case("lstm", "names", 5e11), Case("lstm", "names", 5e10), Case("lstm", "pages", 5e12)
ATTENDING, WINDOWED = Case("transformer", "story", 5e12), Case("feedforward", "novel", 1e12)

#: Each rule, as the values that switch it off, and a case in which it matters.
RULES = [
    ({"rates._RATE_BY_TOKENS": 0}, STORY),
    ({"rates._HIGHEST_RATE": inf}, PLAYS),
    ({"rates._EMBEDDING_RATE_BY_TOKENS": 0}, Case("lstm", "poems", 2e12)),
    ({"rates._RATE_BY_TYPES": 0}, STORY),
    ({"rates._EPOCHS_PER_ROOT_TOKEN": inf}, STORY),
    ({"rates._EPOCHS_FOR_AVERAGING": inf}, STORY),
    ({"rates._EPOCHS_REMEMBERED": inf}, Case("feedforward", "starter", 5e12)),
    ({"rates._FORGETTINGS": 1}, NEWS),
    ({"rates.USUAL_EMBEDDING_RATE": 1}, Case("transformer", "news", 3e11)),
    ({"sizing._SMALL_BATCH_TOKENS": 1024}, Case("feedforward", "starter", 5e12)),
    ({"sizing._WIDTH_FOR_ONE_TOKEN": inf}, ATTENDING),
    ({"sizing._EPOCHS_WITHOUT_DROPOUT": 1}, NOVEL),
    ({"sizing._DROPOUT_BY_WEIGHTS": 0}, ATTENDING),
    ({"sizing._LEAST_FINE_TUNING_RATE": 0}, PAGES),
    ({"sizing._LEAST_FINE_TUNING_EPOCHS": 0}, PAGES),
    ({"sizing._MOST_FINE_TUNING_DROPOUT": 1}, PAGES),
    ({"sizing._LOGIT_OVERHEAD": 0}, WINDOWED),
    ({"sizing._DISTINCT_TARGETS": 0}, WINDOWED),
    ({"sizing._STEP_OVERHEAD": 0}, BRIEF),
    ({"recurrent._RELATIVE_RATES": {"rnn": 1, "gru": 1, "lstm": 1}}, Case("gru", "plays", 1e12)),
    ({"recurrent._GATE_OVERHEAD": 0}, NAMES),
    ({"recurrent._ROOT_VOCABULARY_PER_STEP": 1e-3}, PLAYS),
    ({"recurrent._SHORT_BPTT": 32}, STORY),
    ({"recurrent._BATCH_TOKENS": (512,)}, LONG_NOVEL),
    ({"recurrent._STEPS_PER_EPOCH": 1}, PAGES),
    ({"recurrent._INPUT_TO_OUTPUT_DROPOUT": 1}, STORY),
    ({"recurrent.TOKENS_FOR_TOPICS": inf}, NEWS),
    ({"recurrent.RecurrentPlanner.narrowest": 32}, BRIEF),
    ({"recurrent.RecurrentPlanner.enough_epochs": 12}, NOVEL),
    ({"recurrent.RecurrentPlanner.most_dropout": 0.7}, STORY),
    (
        {
            "recurrent.RecurrentPlanner.tokens_for_budget": 1.9e6,
            "recurrent.RecurrentPlanner.tokens_by_flops": 0.4,
        },
        Case("lstm", "library", 4e12),
    ),
    ({"transformer._RATE_BY_EPOCHS": 0, "transformer._RATE_AT_ONE_EPOCH": 1}, ATTENDING),
    (
        {"transformer._NEURON_OVERHEAD": 0, "transformer._STEP_OVERHEAD_PER_LAYER": 0},
        Case("transformer", "novel", 2e12),
    ),
    (
        {
            "transformer.TransformerPlanner.enough_epochs": 12,
            "transformer.TransformerPlanner.tokens_for_budget": 1.9e6,
        },
        Case("transformer", "plays", 1e12),
    ),
    ({"feedforward._CONTEXT_FOR_SUBWORDS": 4}, Case("feedforward", "names", 5e11)),
    ({"feedforward._FOURTH_ROOT_PER_STEP": 1e-3}, WINDOWED),
    ({"feedforward.FeedForwardPlanner.relative_width": 1}, WINDOWED),
    ({"learner._UNKNOWN_PROBABILITY": 0}, STARTER),
    ({"learner._OLD_SHARE": 1}, PAGES),
    ({"learner._NEW_WORDS_EXTRA_RATE": 0}, Case("lstm", "chapters", 5e12)),
    ({"tricks._RARITY": 1}, LONG_NOVEL),
    ({"tricks._FIRST_OUTPUT_GAIN": 1}, LONG_NOVEL),
    ({"recurrent._SOAP_PRODUCTS": 0}, LONG_NOVEL),
]


def main(scratch):
    trials, wanted = Trials(scratch), set(os.environ.get("ONLY", "").split())
    for constants, first in RULES:
        if wanted and not wanted & set(constants):
            continue
        name, most, where = next(iter(constants)), 0, first
        for case in dict.fromkeys([first, *cases_for(name)]):
            ratio = trials.ratio(case, constants)
            most, where = max((most, where), (ratio or 0, case))
            if most >= 1.01:
                break
            print(f"  {name}: {case}: {f'{ratio:.3f}' if ratio else 'no effect'}", flush=True)
        tell(f"{name}: {where}", most, at_least=1.01)
