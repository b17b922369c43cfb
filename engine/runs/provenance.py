"""Where a model came from: the commands that make it again, each as a list of words."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from engine import kinds
from engine.store.events import Run
from engine.store.folder import Manifest

Command = list[str]


@dataclass(frozen=True)
class _Stage:
    """A model as it stood at one time: the command that made it, and each `resume` up to then."""

    name: str
    commands: tuple[Command, ...]
    #: The models that it was made from, as they stood then: a mixture's components, or a base model.
    parts: "tuple[_Stage, ...]" = ()


def combine(manifests: Iterable[Manifest]) -> list[Command]:
    """One list of commands for all these models, to be run in an empty home. What they share is made once."""
    commands: list[Command] = []
    standing: dict[str, _Stage] = {}

    def reach(stage: _Stage) -> None:
        done = 0
        if earlier := standing.get(stage.name):
            done = len(earlier.commands)
            leads_to_stage = earlier.commands == stage.commands[:done] and earlier.parts == stage.parts
            if not leads_to_stage:
                commands.append(["delete", stage.name])  # the name has been used for another model
                done = 0
        if not done:
            for part in stage.parts:
                reach(part)
        commands.extend(stage.commands[done:])
        standing[stage.name] = stage

    # Models that are made from others come first, as those may have been trained further since.
    for manifest in sorted(manifests, key=lambda manifest: (_stands_alone(manifest), manifest.created)):
        if manifest.commands:
            reach(_last_stage(manifest.commands))
    return commands


def is_repeatable(manifest: Manifest, run: Run) -> bool:
    """Whether a model's commands give the very same model again."""
    for command in manifest.commands:
        if _trains_network(command) and "--steps" not in command and "--epochs" not in command:
            return False  # a clock decided where it ended
    cut_short = run.finished < len(manifest.budgets)
    split_otherwise = manifest.corpus is not None and manifest.corpus.may_hold_out_repeats
    return manifest.repeatable and not cut_short and not split_otherwise


def _stands_alone(manifest: Manifest) -> bool:
    return manifest.kind != kinds.MIXTURE and manifest.origin is None


def _trains_network(command: Command) -> bool:
    if command[0] == "train" and "--model" in command:
        return kinds.is_network(command[command.index("--model") + 1])
    return command[0] == "resume"


def _last_stage(commands: Sequence[Command]) -> _Stage:
    standing: dict[str, _Stage] = {}
    for command in commands:
        if command[0] == "delete":
            continue
        if command[0] == "resume":
            earlier = standing[command[1]].commands if command[1] in standing else ()
            stage = _Stage(command[1], (*earlier, command))
        else:
            flag = command.index("--name")
            named = command[1:flag] if command[0] == "mix" else []
            if "--from" in command:
                named = [command[command.index("--from") + 1]]
            parts = [standing[name] for name in named if name in standing]
            stage = _Stage(command[flag + 1], (command,), tuple(parts))
        standing[stage.name] = stage
    return stage
