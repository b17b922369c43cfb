"""The decoding lab: every strategy continues the same held-out prompts, beside what really came."""

import math
from collections.abc import Iterator
from dataclasses import asdict
from statistics import fmean, median

import numpy as np

from engine.corpus.codec import Encoded
from engine.corpus.split import unit_starts
from engine.decoding.beam import beam_search
from engine.decoding.settings import PLEASANT, Sampler
from engine.decoding.steps import Step, gather, generate
from engine.errors import UserError
from engine.evaluation import diversity
from engine.evaluation.perplexity import perplexity
from engine.evaluation.result import Column, Plot, Result, Row, Series, show_perplexity
from engine.evaluation.trial import Trial
from engine.models.loading import SavedModel
from engine.progress import Progress, portion, silent

HELD_OUT, BEAM_WIDTH = "held-out", 8
SAMPLERS = [
    Sampler(temperature=0),
    Sampler(),
    *(Sampler(temperature=temperature) for temperature in (0.5, 0.7, 0.9, 1.2)),
    *(Sampler(top_k=k) for k in (5, 40, 200)),
    *(Sampler(top_p=p) for p in (0.5, 0.8, 0.95)),
    PLEASANT,
]
COLUMNS = [
    Column("strategy", "strategy", "", "How each token is picked. held-out is what the author wrote."),
    Column(
        "perplexity",
        "perplexity",
        ",.1f",
        "How surprising the text is to the model. Far below held-out is dull.",
    ),
    Column("self_bleu", "self-BLEU", ".2f", "How much the samples resemble each other, from 0 to 1."),
    Column("distinct_2", "distinct", ".2f", "The share of token pairs that are not repeats of another."),
    Column("zipf", "Zipf", ".2f", "How steeply word frequency falls with rank; higher leans on few words."),
    Column("repetition", "loops", ".0%", "The share of samples that end in three copies of a phrase."),
    Column("copied", "copied", ".0%", "The share of tokens copied word for word from the training text."),
    Column(
        "length", "length", ".0f", "The median number of tokens up to the first end token, if it may stop."
    ),
    Column(
        "distance",
        "off by",
        ".2f",
        "How far perplexity, self-BLEU, distinct and loops are from held-out, in all.",
    ),
]


def decoding(model: SavedModel, trial: Trial, progress: Progress = silent) -> Result:
    lm, codec, unseen = model.language_model, model.codec, trial.unseen(model)
    text = unseen.text
    starts, lead, length = _prompts(model, text, trial.effort.samples)
    prompts = [text.ids[start : start + lead].tolist() for start in starts]

    def row(strategy: str, sequences: list[list[int]], log_probs: list[float]) -> Row:
        wholes = [prompt + tokens for prompt, tokens in zip(prompts, sequences, strict=True)]
        copied = [model.copies.mark(whole)[lead:] for whole in wholes] if model.copies else None
        samples = []
        for i, (start, whole) in enumerate(zip(starts[:5], wholes, strict=False)):
            real = range(len(whole) if strategy == HELD_OUT else lead)
            pieces = codec.pieces(
                whole, {p: text.spellings[start + p] for p in real if not text.known[start + p]}
            )
            sample: Row = {"prompt": "".join(pieces[:lead]), "text": "".join(pieces[lead:]), "copied": None}
            if strategy == HELD_OUT:
                sample["real"] = True
            elif copied:
                sample["copied"] = bool(copied[i].any())
            samples.append(sample)
        return {
            "model": model.name,
            "strategy": strategy,
            "perplexity": perplexity(np.array(log_probs)),
            "self_bleu": diversity.self_bleu(sequences),
            "distinct_2": diversity.distinct(sequences),
            "zipf": diversity.zipf(sequences),
            "repetition": fmean(map(diversity.ends_in_loop, sequences)),
            "copied": float(np.mean(copied)) if copied else None,
            "length": median(s.index(codec.end) + 1 if codec.end in s else len(s) for s in sequences),
            "samples": samples,
        }

    def sampled(sampler: Sampler, progress: Progress) -> Row:
        def watched() -> Iterator[dict[int, Step]]:
            rngs = np.random.default_rng(trial.effort.seed).spawn(len(prompts))
            for done, batch in enumerate(generate(lm, prompts, sampler, rngs, length, stop=False)):
                progress(done / length, str(sampler))
                yield batch

        runs = gather(watched(), len(prompts))
        tokens = [[step.token for step in run] for run in runs]
        log_probs = [step.log_prob for run in runs for step in run]
        return row(str(sampler), tokens, log_probs) | {"sampler": asdict(sampler)}

    def searched(progress: Progress) -> Row:
        winners, stopped, name = [], [], f"beam {BEAM_WIDTH}"
        for index, prompt in enumerate(prompts):
            part = portion(progress, index, len(prompts), name)
            winners += beam_search(lm, prompt, BEAM_WIDTH, length, stop=False, progress=part)
            stopped += beam_search(lm, prompt, BEAM_WIDTH, length)
        log_probs = [log_prob for winner in winners for _, log_prob in winner.steps]
        figures = row(name, [winner.tokens for winner in winners], log_probs)
        return figures | {"length": median(h.length for h in stopped), "beam": BEAM_WIDTH}

    truths = [slice(start, start + lead + length) for start in starts]
    true_scores = [s for t in truths for s in lm.score(text.ids[t])[lead:][text.known[t][lead:]]]
    first_half, second_half = portion(progress, 0, 2), portion(progress, 1, 2)
    rows = [
        row(HELD_OUT, [text.ids[truth][lead:].tolist() for truth in truths], true_scores),
        *(sampled(s, portion(first_half, i, len(SAMPLERS))) for i, s in enumerate(SAMPLERS)),
    ]
    rows.insert(2, searched(second_half))
    for each, distance in zip(rows, _distances(rows), strict=True):
        each["distance"] = distance
    details = [f"Each strategy continued the same {len(starts)} prompts for {length} tokens."]
    title, plots = f"Decoding with {model.name}", [_plot(rows)]
    return Result(title, COLUMNS, rows, plots, _conclude(rows), unseen.name, details, unseen.cautions)


def _distances(rows: list[Row]) -> list[float]:
    """Each row's distance from the held-out text, with each figure scaled by its range over all the rows."""
    figures = np.array(
        [[r["perplexity"], r["self_bleu"], r["distinct_2"], r["repetition"]] for r in rows], float
    )
    figures[:, 0] = np.log(figures[:, 0])
    figures = figures[:, np.isfinite(figures).all(axis=0)]  # an unsmoothed model's perplexity is no guide
    distances = np.abs(figures - figures[0]) / np.ptp(figures, axis=0).clip(min=1e-9)
    return list(distances.sum(axis=1).tolist())


def closest(rows: list[Row]) -> Row:
    return min(rows[1:], key=lambda row: row["distance"])


def why_closest(rows: list[Row]) -> str:
    """The figure that decides which strategy is closest, and those that it is made of."""
    real, best = rows[0], closest(rows)
    figures = [
        f"self-BLEU {best['self_bleu']:.2f} against {real['self_bleu']:.2f}",
        f"distinct {best['distinct_2']:.2f} against {real['distinct_2']:.2f}",
        f"loops {best['repetition']:.0%} against {real['repetition']:.0%}",
    ]
    if all(math.isfinite(row["perplexity"] or math.inf) for row in rows):
        ours, theirs = show_perplexity(best["perplexity"]), show_perplexity(real["perplexity"])
        figures.insert(0, f"perplexity {ours} against {theirs}")
    return f"off by {best['distance']:.2f} in all ({', '.join(figures)})"


def sound(rows: list[Row]) -> list[Row]:
    """The strategies that neither loop nor stop short, beside the held-out text."""
    real, *others = rows
    return [
        row
        for row in others
        if row["repetition"] <= real["repetition"] + 0.1 and row["length"] >= 0.6 * real["length"]
    ]


def steadiest(rows: list[Row]) -> Row:
    """The strategy with the likeliest text, among the sound ones if there are any."""
    return min(sound(rows) or rows[1:], key=lambda row: row["perplexity"])


def _prompts(model: SavedModel, text: Encoded, wanted: int) -> tuple[list[int], int, int]:
    """Where distinct prompts start, their length, and the continuations', which do not overlap."""
    running = not model.manifest.corpus or model.manifest.corpus.scheme.running
    lead = 4 * model.codec.tokens_per_word if running else 3
    length = min(48 * model.codec.tokens_per_word, 96, max(len(text.ids) // 8 - lead, 6))
    openings = unit_starts(text.ids, model.codec.end)
    if len(openings) < 10:
        openings = np.arange(len(text.ids))
    starts: dict[bytes, int] = {}
    start = 0
    while (index := int(np.searchsorted(openings, start))) < len(openings):
        if (start := int(openings[index])) + lead + length > len(text.ids):
            break
        is_new = starts.setdefault(text.ids[start : start + lead].tobytes(), start) == start
        start += lead + length if is_new else 1
    if len(starts) < 2:
        raise UserError(
            f"The {len(text.ids):,} tokens of unseen text hold too few distinct prompts.",
            "Give a longer text with --text FILE.",
        )
    found, count = list(starts.values()), min(wanted, len(starts))
    return [found[i * len(found) // count] for i in range(count)], lead, length


def _plot(rows: list[Row]) -> Plot:
    families: dict[str, list[tuple[float, float]]] = {}
    for row in rows:
        family = "both" if "," in row["strategy"] else row["strategy"].split()[0]
        families.setdefault(family, []).append((row["distinct_2"], row["perplexity"]))
    series = [
        Series(name, points, "star" if name == HELD_OUT else "dots")
        for name, points in families.items()
        if name != "both"
    ]
    return Plot("diversity (distinct pairs)", "perplexity", series, log_y=True)


def _conclude(rows: list[Row]) -> str:
    (real, greedy, beam, *_), best = rows, closest(rows)
    return (
        f"The closest to real text is {best['strategy']}, {why_closest(rows)}. "
        f"Greedy ends in a loop {greedy['repetition']:.0%} "
        f"of the time, and beam search, if it may stop, writes {beam['length']:.0f} tokens where "
        f"the author wrote {real['length']:.0f}."
    )
