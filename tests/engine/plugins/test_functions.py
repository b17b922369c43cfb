"""The homework's three functions: correct ones pass, and each usual mistake is told from the others."""

import random

import numpy as np
import pytest
import torch

from engine.base.progress import silent
from engine.plugins import check_perplexity, check_sampler
from engine.plugins.check import check_one, names_of_checks
from engine.plugins.draws import agree, all_seeded
from engine.plugins.findings import Finding, Setting
from engine.plugins.functions import functions_in
from tests.support.homework import BEAM_SEARCH, HEAD, PERPLEXITY, SAMPLER
from tests.support.plugins import changed, line_of


@pytest.fixture
def findings(write):
    """Those of a file's one function, as they come."""

    def findings(code):
        [function] = functions_in(write(HEAD + code, "mine.py")).values()
        outcomes = check_one(function, Setting(None, silent))  # a function's checks read no corpus
        return (each for each in outcomes if isinstance(each, Finding))

    return findings


CORRECT = {
    "sampler": SAMPLER,
    "sampler that masks the logits in place, with a top_k between": """
def sample_with_temperature(logits, temperature=1.0, top_k=0, top_p=0.9):
    logits /= temperature + 1e-9
    ranked, ids = logits.sort(descending=True)
    is_cut = (ranked.softmax(-1).cumsum(-1) > top_p).roll(1)
    is_cut[0] = False
    logits[ids[is_cut]] = -math.inf
    return logits.softmax(-1).multinomial(1)
""",
    "sampler by NumPy's own generator, with keywords only, whose sum may fall short of 1": """
import numpy as np
rng = np.random.default_rng()

def sample_with_temperature(logits, *, temperature=1.0, top_p=0.9):
    if not temperature:
        return np.argmax(logits.numpy())
    weights = np.exp(logits.double().numpy() / temperature)
    ids = np.argsort(-weights)
    ids = ids[: np.argmax(weights[ids].cumsum() / (weights.sum() + 1e-9) >= top_p) + 1]
    return rng.choice(ids, p=weights[ids] / weights[ids].sum())
""",
    "sampler in plain Python, with names of its own": """
import random

def sample_with_temperature(scores, t=1.0, p=0.9):
    scores = scores.tolist()
    weights = [math.exp((score - max(scores)) / max(t, 1e-6)) for score in scores]
    kept = {}
    for token in sorted(range(len(weights)), key=weights.__getitem__, reverse=True):
        if sum(kept.values()) < p * sum(weights):
            kept[token] = weights[token]
    return random.choices(list(kept), kept.values())[0]
""",
    "perplexity": PERPLEXITY,
    "perplexity of a padded batch, as a tensor": """
@torch.no_grad()
def perplexity(model, data, tokenizer):
    device = next(model.eval().parameters()).device
    rows = [torch.tensor(tokenizer.encode(each), device=device) for each in data]
    ids = nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=-100)
    logits, _ = model(ids[:, :-1].clamp(min=0))
    model.train()
    return F.cross_entropy(logits.view(-1, logits.size(-1)), ids[:, 1:].flatten()).exp()
""",
    "perplexity token by token, in bits": """
import numpy as np

def perplexity(model, data, tokenizer):
    model.eval()
    bits = []
    for sentence in data:
        ids, hidden = tokenizer.encode(sentence), None
        for token, target in zip(ids, ids[1:]):
            logits, hidden = model(torch.tensor([[token]]), hidden)
            bits.append(-np.log2(logits.softmax(-1).detach().numpy()[0, 0, target] + 1e-12))
    return 2 ** np.mean(bits)
""",
    "beam in which a finished hypothesis keeps its place": BEAM_SEARCH,
    "beam that narrows as hypotheses finish": """
import heapq

def beam_search(next_log_probs, start, end, width, max_tokens):
    beam, done = [(0.0, ())], []
    while beam and len(beam[0][1]) < max_tokens:
        grown = [(s + x, (*ids, t)) for s, ids in beam for t, x in enumerate(next_log_probs([*start, *ids]))]
        best = heapq.nlargest(width - len(done), grown)
        done += [each for each in best if each[1][-1] == end]
        beam = [each for each in best if each[1][-1] != end]
    return max(done or beam)[1]
""",
    "beam that sets every finished hypothesis aside, and stops early": """
def beam_search(next_log_probs, start, end, width, max_tokens):
    beam, done = [(0.0, start)], []
    for _ in range(max_tokens):
        grown = [(s + x, ids + [t]) for s, ids in beam for t, x in enumerate(next_log_probs(ids))]
        done += [each for each in grown if each[1][-1] == end]
        beam = sorted(each for each in grown if each[1][-1] != end)[-width:]
        if max(done) > max(beam):
            break
    return max(done + beam)[1][len(start):]
""",
    "beam of tensors, with the top tokens of each hypothesis": """
def beam_search(next_log_probs, start, end, width, max_tokens):
    beam, done = [(0.0, torch.tensor(start))], []
    for _ in range(max_tokens):
        grown = [
            (total + x, torch.cat([ids, token[None]]))
            for total, ids in beam
            for x, token in zip(*torch.tensor(next_log_probs(ids)).topk(width))
        ]
        best = sorted(grown, key=lambda each: -each[0])[:width]
        done += [each for each in best if each[1][-1] == end]
        beam = [each for each in best if each[1][-1] != end]
    return max(done + beam, key=lambda each: each[0])[1][len(start):]
""",
}


@pytest.mark.parametrize("name", CORRECT)
def test_a_correct_function_passes_every_check(findings, name):
    found = list(findings(CORRECT[name]))
    assert [each.detail for each in found if not each.holds] == []
    assert [each.check for each in found] == names_of_checks(found[0].model)


DIVIDE, SIZE, DRAW = "logits / temperature", "< top_p).sum()) + 1", "torch.multinomial(ranked[:size], 1)"
SORT, FIRST = "probs.sort(descending=True)", "draws by probability"
#: The first check to fail, the words that its detail has, and then each change to the solution.
SAMPLER_MISTAKES = [
    (FIRST, "a place in the sorted order", "int(ids[place])", "int(place)"),
    (FIRST, "always gives the same token", DRAW, "0"),
    (FIRST, "set no seed", DRAW, "torch.multinomial(ranked[:size], 1, generator=torch.manual_seed(3))"),
    (FIRST, "softmax is taken twice", DIVIDE, "logits.softmax(0) / temperature"),
    (FIRST, "draws evenly", DRAW, "torch.randint(min(size, len(ids)), ())"),
    (FIRST, "in proportion to the logits", f"F.softmax({DIVIDE}, dim=0)", "logits / logits.sum()"),
    ("temperature", "temperature is multiplied", DIVIDE, "logits * temperature"),
    ("temperature", "temperature has no effect", DIVIDE, "logits"),
    ("temperature", "probabilities are divided", f"{DIVIDE}, dim=0)", "logits, dim=0) / temperature"),
    ("temperature 0 is greedy", "divided by 0", "temperature == 0", "False"),
    ("nucleus", "top_p has no effect", "[:size]", ""),
    ("nucleus", "drops the token that crosses p", SIZE, "< top_p).sum())"),
    ("nucleus", "Even the first token may", SIZE, f"{SIZE} if ranked[0] < top_p or top_p > 0.5 else 0"),
    ("temperature 0 is greedy", "is multiplied", "int(logits.argmax())", "int(torch.randint(5, ()))"),
    ("nucleus", "one token too many", SIZE, "< top_p).sum()) + 2"),
    ("nucleus", "in the order of the ids", SORT, "probs, range(len(probs))"),
    ("nucleus", "smallest first", SORT, "probs.sort()"),
    ("temperature before nucleus", "is chosen before", "ranked.cumsum", "logits.softmax(0)[ids].cumsum"),
    ("runs", "must return one token's id", "int(ids[place])", "probs"),
    ("runs", "a whole number below 5", "int(ids[place])", "5"),
    ("runs", "does not take (logits, temperature, top_p)", ", top_p=0.9", ""),
]

RESULT, TOTAL, COUNT = "math.exp(-total / count)", "total += scores.sum().item()", "count += len(targets)"
FORMULA, NEXT, MEAN = "the formula", "scores the next token", "mean over tokens"
IN_BITS = "-total / count / math.log(2)"
PER_SENTENCE = COUNT, "count += 1"
PERPLEXITY_MISTAKES = [
    (FORMULA, "is the cross-entropy. ", RESULT, "-total / count"),
    (FORMULA, "cross-entropy in bits", RESULT, IN_BITS),
    (FORMULA, "minus sign is missing", "-total", "total"),
    (FORMULA, "the power is of 2", RESULT, "2 ** (-total / count)"),
    (FORMULA, "the power is of e", RESULT, f"math.exp({IN_BITS})"),
    (FORMULA, "logits are used as they are", ".log_softmax(dim=1)", ""),
    (FORMULA, "taken over the positions", "log_softmax(dim=1)", "log_softmax(dim=0)"),
    ("runs", "It returns a pair", "model(inputs[None])[0][0]", "model(inputs[None])"),
    (FORMULA, "adds up probabilities", "log_softmax", "softmax"),
    (FORMULA, "divided by the number of sentences", "/ count", "/ len(data)"),
    (FORMULA, "<s> is counted", COUNT, "count += len(ids)"),
    (FORMULA, "scored but not counted", COUNT, "count += len(sentence.split())"),
    (NEXT, "</s>, is not scored", "ids[:-1], ids[1:]", "ids[:-2], ids[1:-1]"),
    (NEXT, "targets are not shifted", "ids[:-1], ids[1:]", "ids, ids"),
    (MEAN, "a mean over sentences", "scores.sum()", "scores.mean()", *PER_SENTENCE),
    (MEAN, "sentences' perplexities", "scores.sum()", "(-scores.mean()).exp()", RESULT, "total / len(data)"),
    (MEAN, "Only the first sentence", "    return", "        return"),
    (MEAN, "Only the last sentence", "total +=", "total =", "count +=", "count ="),
    ("a long sentence", "Add up their logs", "scores.sum()", "scores.exp().prod().log()"),
    ("a long sentence", "Add up their logs", "scores.sum().item()", "math.log(scores.exp().prod().item())"),
    (
        "the whole context",
        "each sentence whole",
        "model(inputs[None])[0][0]",
        "model(inputs[:, None])[0][:, 0]",
    ),
    (
        "the whole context",
        "must begin with no hidden state",
        *("count = 0.0, 0", "count, state = 0.0, 0, None"),
        *("logits = model(inputs[None])[0][0]", "[logits], state = model(inputs[None], state)"),
    ),
    ("dropout is off", "Call model.eval()", "model.eval()", "pass"),
    ("runs", "must return one number", "return math", "math"),
]

BEST, PRUNE, KEEP = (
    "beam[0][1]",
    "beam = sorted(candidates, reverse=True)[:width]",
    "candidates.append((total, ids))",
)
NEW_IDS, FINISHED = "returns the new ids", "finished hypotheses"
BEAM_MISTAKES = [
    (NEW_IDS, "returns the start too", BEST, f"start + {BEST}"),
    (NEW_IDS, "end token is left out", BEST, f"[token for token in {BEST} if token != end]"),
    (NEW_IDS, "stop at the end token", "ids and ids[-1] == end", "False"),
    (NEW_IDS, "passes over a token of probability 1", ", reverse=True", ""),
    (NEW_IDS, "return inside the loop", "    return beam", "        return beam"),
    ("the model sees the start", "do not begin with the start", "start + ids", "ids"),
    ("beats greedy", "greedy decoding's answer", "[:width]", "[:1]"),
    (
        "ranks by the total",
        "by the last token alone",
        "total + log_prob",
        "total * (token == end) + log_prob",
    ),
    ("keeps to the width", "more hypotheses than `width`", "[:width]", "[: width + 1]"),
    (FINISHED, "finished early was forgotten", KEEP, f"{KEEP[:-1]}) if len(ids) > 1 else None"),
    (FINISHED, "divided by their lengths", BEST, "max(beam, key=lambda h: h[0] / len(h[1]))[1]"),
    (
        FINISHED,
        "stops at the first hypothesis to finish",
        *(PRUNE, f"{PRUNE}\n        for _, ids in beam:\n            if ids[-1] == end: return ids"),
    ),
    ("stops at max_tokens", "max_tokens new ids", "range(max_tokens)", "range(max_tokens + 1)"),
    ("runs", "with no score beside it", BEST, "beam[0]"),
]
MISTAKES = [
    pytest.param(changed(solution, *changes), check, words, id=f"{check}: {words}")
    for solution, mistakes in (
        (SAMPLER, SAMPLER_MISTAKES),
        (PERPLEXITY, PERPLEXITY_MISTAKES),
        (BEAM_SEARCH, BEAM_MISTAKES),
    )
    for check, words, *changes in mistakes
]


@pytest.mark.parametrize(("code", "check", "words"), MISTAKES)
def test_a_mistake_gets_its_own_diagnosis(findings, code, check, words):
    failure = next(each for each in findings(code) if not each.holds)
    assert failure.check == check
    assert words in failure.detail
    assert "mine.py, line " in failure.detail


def test_every_diagnosis_in_the_tables_is_tried_above():
    tried = [words for _check, words, *_changes in SAMPLER_MISTAKES + PERPLEXITY_MISTAKES]
    diagnoses = [*check_sampler._MISTAKES, *check_perplexity._FORMULA, *check_perplexity._OVER_SENTENCES]
    diagnoses += check_perplexity._MISCOUNTS
    assert [each for each in diagnoses if not any(words in each for words in tried)] == []


@pytest.mark.parametrize(
    ("code", "example"),
    [
        (
            changed(SAMPLER, DRAW, "0"),
            "shares 0%, 100%, 0%, 0%, 0%, where the book has 6%, 46%, 2%, 28%, 17%.",
        ),
        (changed(PERPLEXITY, "-total", "total"), "it returned 0.25 where the book has 4."),
        (
            changed(BEAM_SEARCH, "[:width]", "[:1]"),
            "[0, 3, 2] (probability 0.6 × 0.4 = 0.24) where the book finds [1, 3, 2] (probability 0.4 × 0.9",
        ),
    ],
    ids=["sampler", "perplexity", "beam"],
)
def test_a_diagnosis_has_a_small_example_and_the_line(findings, code, example):
    [failure] = [each for each in findings(code) if not each.holds]  # the later checks would only repeat it
    assert example in failure.detail
    assert failure.detail.endswith(f"mine.py, line {line_of(HEAD + code, 'def ')}.")


@pytest.mark.parametrize(
    ("code", "failures"),
    [
        (changed(PERPLEXITY, COUNT, "count += len(ids)"), [FORMULA]),
        (changed(PERPLEXITY, COUNT, "count += len(ids)", "model.eval()", ""), [FORMULA, "dropout is off"]),
        (changed(PERPLEXITY, "ids[:-1], ids[1:]", "ids[:-2], ids[1:-1]"), [NEXT]),
        (changed(BEAM_SEARCH, BEST, f"start + {BEST}"), [NEW_IDS]),
        (changed(BEAM_SEARCH, BEST, f"[token for token in {BEST} if token != end]"), [NEW_IDS]),
        (
            changed(BEAM_SEARCH, BEST, f"start + {BEST}", "[:width]", "[:3]"),
            [NEW_IDS, "keeps to the width", "ranks by the total"],
        ),
    ],
)
def test_a_slip_costs_only_its_own_check_and_hides_no_other_mistake(findings, code, failures):
    found = list(findings(code))
    assert [each.check for each in found if not each.holds] == failures
    assert len(found) == found[0].out_of


def test_a_mistake_that_fits_no_diagnosis_is_given_none(findings):
    [failure] = [each for each in findings(changed(PERPLEXITY, RESULT, "17")) if not each.holds]
    assert failure.detail.startswith("For ['a b'], whose tokens have the probabilities")


def test_the_draws_are_seeded_and_leave_the_callers_generators_alone():
    def draws():
        return random.random(), np.random.rand(), torch.rand(1).item()  # noqa: NPY002

    with all_seeded(1):
        undisturbed = draws(), draws()
    with all_seeded(1):
        first = draws()
        with all_seeded(1):
            assert draws() == first
            draws()
        assert (first, draws()) == undisturbed


def test_counts_agree_with_their_own_distribution_and_not_with_a_near_one():
    probs = np.array([0.6, 0.3, 0.099, 0.001, 0])
    assert all(agree(counts, probs) for counts in np.random.default_rng(0).multinomial(2000, probs, 2000))
    assert not agree(np.array([1000, 800, 198, 2, 0]), probs)
    assert not agree(np.array([1200, 600, 197, 2, 1]), probs)


def test_a_function_is_checked_from_a_notebook(workspace):
    scope = {}
    exec(BEAM_SEARCH, scope)
    found = workspace.check(scope["beam_search"])
    assert {(each.model, each.holds, each.file) for each in found} == {("beam_search", True, None)}


def test_a_function_imported_from_a_library_is_not_the_students(write):
    path = write("from engine.book.beam import beam_search\n" + HEAD + PERPLEXITY, "mine.py")
    assert list(functions_in(path)) == ["perplexity"]


def test_a_step_copied_without_the_lessons_imports_passes_and_is_told_of_them(workspace, write):
    found = workspace.check(write("import torch\n" + PERPLEXITY, "step.py"))
    assert [each.holds for each in found] == [True] * 7
    [note] = found[0].not_checked
    assert "needs `import math`" in note


def test_a_file_that_is_no_homework_is_given_no_imports(workspace, write):
    [finding] = workspace.check(write("HALF = math.log(0.5)", "other.py"))
    assert "NameError: name 'math'" in finding.detail
