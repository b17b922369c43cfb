"""Every Python call, command and view, for every kind of model, on a small and a large text.

Nothing was tuned on these texts. $ONLY narrows the run, as in ONLY="large python lstm ngram".
"""

import os
import time
from contextlib import chdir
from functools import partial
from pathlib import Path
from unittest.mock import patch

import psutil

from engine import UserError, Workspace
from tests.benchmarks.measure import seconds, text
from tests.support.homework import SOLUTION
from tests.support.processes import NEXTWORD, nextword
from tests.support.terminal import ENTER, LEFT, Terminal

#: The characters that are taken from each.
TEXTS = {"small": ("books/great_expectations.txt", 60_000), "large": ("books/war_and_peace.txt", None)}
UNSEEN, UNSEEN_CHARACTERS = "books/middlemarch.txt", 100_000
NETWORKS = ("feedforward", "rnn", "gru", "lstm", "transformer", "RNNLM")
#: BigramLM and RNNLM are a student's plug-ins.
KINDS = ("ngram", *NETWORKS, "BigramLM", "mixture", "pretrained")
PRETRAINED = "hf:distilbert/distilgpt2"
STEPS = 100  # a model that is barely trained takes as long to use as any other
PROMPT, SENTENCE = "It was", "It was a long time before he came home to his mother."

#: Each is given a workspace and a model that has been used once.
CALLS = {
    "load": lambda w, m: w.load(m.name),
    "next": lambda w, m: m.next(PROMPT),
    "score": lambda w, m: m.score(SENTENCE),
    "score, 1,000 lines": lambda w, m: m.score(Path("lines.txt").read_text().splitlines()),
    "evaluate, a sentence": lambda w, m: m.evaluate(text=SENTENCE),
    "evaluate, 100 kB": lambda w, m: m.evaluate("unseen.txt"),
    "generate, 100 samples": lambda w, m: m.generate(samples=100, max_tokens=30, seed=0),
    "generate, the same with top-p": lambda w, m: m.generate(samples=100, max_tokens=30, seed=0, top_p=0.9),
    "generate, a beam of 8": lambda w, m: m.generate(PROMPT, beam=8, max_tokens=20, min_tokens=20),
    "generate, a pattern": lambda w, m: m.generate(pattern="It _ _ the _.", seed=0),
    "stream, 200 tokens": lambda w, m: list(m.stream(no_stop=True, seed=0)),
    "why": lambda w, m: m.why(PROMPT, "a"),
    "counts": lambda w, m: m.counts(),
    "neighbours": lambda w, m: m.neighbours("he"),
    "history": lambda w, m: w.history(m.name),
    "export_model": lambda w, m: w.export_model(m.name, f"{m.name}.zip", force=True),
    "import_model": lambda w, m: w.delete(w.import_model(f"{m.name}.zip", "copy").name),
    "mix": lambda w, m: w.delete(w.mix(m, cache=True).name),
    "compare": lambda w, m: w.compare(m, "ngram"),
    "lab decoding": lambda w, m: w.lab("decoding", m),
    "lab sparsity": lambda w, m: w.lab("sparsity", m),
    "lab memory": lambda w, m: w.lab("memory", m),
    "lab units": lambda w, m: w.lab("units", m),
    "report": lambda w, m: w.report(m, force=True),
}
#: These are the same for every model.
OTHER_CALLS = {
    "read": lambda w: w.read("text.txt"),
    "units": lambda w: w.units("text.txt"),
    "dropped": lambda w: w.dropped("text.txt"),
    "models": lambda w: w.models(),
    "start, stop and wait": lambda w: (
        w.start("text.txt", name="run", model="lstm"),
        w.stop("run"),
        w.wait("run"),
    ),
    "resume and wait": lambda w: (w.resume("run", steps=1), w.wait("run")),
    "drop_checkpoints and delete": lambda w: (w.drop_checkpoints("run"), w.delete("run")),
    "homework": lambda w: w.homework("starter-for-python"),
    "plug_in": lambda w: w.plug_in("class/solution.py"),
    "check": lambda w: w.check("class/solution.py"),
    "grade": lambda w: w.grade("class"),
    "tasks": lambda w: w.tasks(task="parity"),
}
COMMANDS = (
    "next {}",
    "score {} Yes.",
    "score {} --lines lines.txt",
    "eval {} unseen.txt",
    "generate {} --samples 10 --max-tokens 30",
    "counts {}",
    "neighbours {} he",
    "history {}",
    "export {0} {0}.zip --force",
    "import {0}.zip --name copy-{0}",
    "mix {} --cache",
    "compare {} ngram",
    "lab memory {}",
    "report {} --force",
)
OTHER_COMMANDS = (
    "--help",
    "corpus text.txt",
    "models",
    "train text.txt --name run --model lstm --detach",
    "stop run",
    "resume run --steps 1",
    "watch run",
    "delete run",
    "homework starter-for-a-command",
    "check class/solution.py",
    "grade class",
)
#: The keys that open each. Its time is to the last byte that the app sends before it falls idle.
VIEWS = {
    "counts": "#",
    "smoothing": "%",
    "why": "w",
    "beam search": "b",
    "branches": "g",
    "samples": "S",
    "inside": "u",
    "the vanishing gradient": "B",
    "two models on one text": f"vngram{ENTER}",
    "the game": "Q",
    "why the Transformer won": "Z",
    "the code": "C",
    "the help": "?",
    "the lesson": "L",
    "the timeline": f"2{LEFT}",
    "the overlay": "A",
    "the decoding lab": "5",
    "side by side": "W",
}
QUIET = 0.4  # seconds


def chosen(names):
    return [name for name in names if name in os.environ.get("ONLY", "").split()] or list(names)


def row(title, cells):
    print(f"{title:<48}{''.join(f'{cell:>12}' for cell in cells)}", flush=True)


def milliseconds(work):
    """A dash if the work is not for this kind of model. Quick work is done again, and the best time kept."""
    try:
        times = [seconds(work)]
        while sum(times) < 0.1 and len(times) < 50:
            times.append(seconds(work))
    except UserError:
        return "–"
    return f"{1000 * min(times):,.{2 if min(times) < 0.01 else 0}f}"


def prepare(size, kinds):
    file, characters = TEXTS[size]
    Path("text.txt").write_text(text(file).read_text()[:characters])
    Path("unseen.txt").write_text(text(UNSEEN).read_text()[5000:][:UNSEEN_CHARACTERS])
    Path("class").mkdir()
    Path("class/solution.py").write_text(SOLUTION)
    workspace = Workspace(plugins="class/solution.py")
    Path("lines.txt").write_text("\n".join(workspace.units(text(UNSEEN)).texts[:1000]))
    corpus = workspace.read("text.txt")

    def make(kind):
        if kind == "pretrained":
            return workspace.import_model(PRETRAINED, kind)
        if kind == "mixture":
            return workspace.mix("ngram", "lstm", cache=True, name=kind)
        # The sizes are those of a default run, which a budget of a few steps would not choose.
        budget = {"steps": STEPS} if kind in NETWORKS else {}
        if kind in NETWORKS[:-1]:
            budget["width"] = 128 if kind == "transformer" else 192
        return workspace.train(corpus, model=kind, name=kind, **budget)

    times = {kind: seconds(partial(make, kind)) for kind in KINDS if kind in (*kinds, "ngram", "lstm")}
    row(f"train {STEPS} steps, mix or import", (f"{1000 * times[kind]:,.0f}" for kind in kinds))
    return workspace


def time_python(workspace, kinds):
    models = [workspace.load(kind) for kind in kinds]
    for model in models:
        model.evaluate(text=SENTENCE)
    for name, call in CALLS.items():
        row(name, [milliseconds(partial(call, workspace, model)) for model in models])
    for name, call in OTHER_CALLS.items():
        row(name, [f"{1000 * seconds(partial(call, workspace)):,.0f}"])


def time_command(command):
    began = time.perf_counter()
    failed = nextword(*command.split(), check=False).returncode
    return "–" if failed else f"{1000 * (time.perf_counter() - began):,.0f}"


def time_commands(workspace, kinds):
    for command in COMMANDS:
        cells = []
        for kind in kinds:
            with plugged_in(kind):
                cells.append(time_command(command.format(kind)))
        row(f"nextword {command.format('NAME')}"[:47], cells)
    for command in OTHER_COMMANDS:
        row(f"nextword {command}"[:47], [time_command(command)])


def plugged_in(kind):
    file = str(Path("class/solution.py").absolute()) if kind in ("BigramLM", "RNNLM") else ""
    return patch.dict(os.environ, NEXTWORD_PLUGINS=file)


def until_idle(terminal):
    """Returns when the last byte came."""
    process, last_byte = psutil.Process(terminal.process.pid), time.perf_counter()
    while True:
        worked, heard = sum(process.cpu_times()[:2]), False
        deadline = time.perf_counter() + QUIET
        while (left := deadline - time.perf_counter()) > 0:
            if terminal.receive(left):
                last_byte, heard = time.perf_counter(), True
        if not heard and sum(process.cpu_times()[:2]) - worked < QUIET / 8:
            return last_byte


def time_views(workspace, kinds):
    columns = []
    for kind in kinds:
        times = {}
        with plugged_in(kind), Terminal(NEXTWORD) as terminal:
            terminal.until("could come next")
            until_idle(terminal)
            for name, keys in {"switching to the model": f"m{kind}{ENTER}e{PROMPT}{ENTER}", **VIEWS}.items():
                began = time.perf_counter()
                terminal.process.send(keys)
                times[name] = until_idle(terminal) - began
                for key in ("L",) if keys == "L" else ("\x1b", "\x1b", "3"):  # back to the playground
                    terminal.press(key)
                until_idle(terminal)
        columns.append(times)
    for name in columns[0]:
        row(f"view: {name}", (f"{1000 * times[name]:,.0f}" for times in columns))


INTERFACES = {"python": time_python, "commands": time_commands, "views": time_views}


def main(scratch):
    kinds = chosen(KINDS)
    for size in chosen(TEXTS):
        folder = Path(scratch, size)
        folder.mkdir()
        with chdir(folder), patch.dict(os.environ, NEXTWORD_HOME=str(folder / "home")):
            row(f"the {size} text, ms", kinds)
            workspace = prepare(size, kinds)
            for interface in chosen(INTERFACES):
                INTERFACES[interface](workspace, kinds)
