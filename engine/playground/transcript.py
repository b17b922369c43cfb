"""The playground's text as JSON, with each token's figures."""

import json
import math
from dataclasses import asdict
from typing import Any

from engine.base.progress import Progress
from engine.decoding.settings import Sampler
from engine.models.inside import Clamp
from engine.playground.explorer import Explorer


def as_json(explorer: Explorer, model: str, sampler: Sampler, hold: Clamp | None, progress: Progress) -> str:
    path = explorer.tree.path
    copied = explorer.copied()
    tokens = []
    for position, node in enumerate(path):
        progress(position / len(path), "measuring each token")
        token: dict[str, Any] = {
            "token": node.spelling or explorer.model.codec.tokens[node.token],
            "text": node.piece,
            "typed": node.typed,
            "unknown": node.is_unknown,
            "copied": copied[position],
        }
        for name, figure in asdict(explorer.stats_at(position)).items():
            token[name] = figure if math.isfinite(figure) else None
        tokens.append(token)
    transcript = {
        "model": model,
        "sampler": asdict(sampler),
        "hold": asdict(hold) if hold else None,
        "prompt": explorer.tree.prompt,
        "text": explorer.tree.text(),
        "tokens": tokens,
    }
    return json.dumps(transcript, indent=1)
