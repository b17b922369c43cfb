"""Chooses the model that a sitting opens with."""

from engine.corpus.named import STARTER
from engine.errors import EXPECTED, describe
from engine.kinds import NGRAM
from engine.model import Model
from engine.playground.remarks import StarterNotSaved
from engine.remarks import Remark
from engine.workspace import Workspace


def load_whole(workspace: Workspace, name: str) -> Model:
    """With its corpus, so that a damaged one is found now, and not in the middle of a step."""
    model = workspace.load(name)
    model.corpus  # noqa: B018
    return model


def first_model(workspace: Workspace, last_used: str | None) -> tuple[Model, list[Remark]]:
    """The last model used, or else the newest n-gram that loads, or else the starter."""
    names: list[str] = []
    if last_used:
        for listing in reversed(workspace.models()):
            if listing.name == last_used:
                names.insert(0, listing.name)
            elif listing.usable and listing.kind == NGRAM:
                names.append(listing.name)
    problems: list[Remark] = []
    for name in names:
        try:
            return load_whole(workspace, name), problems
        except EXPECTED as error:
            problems.append(describe(error))

    corpus = workspace.read(STARTER)
    name = f"{STARTER}-kn"
    for _ in range(2):  # another app may be making it at this very moment
        try:
            if name not in workspace.home.names():
                return workspace.train(corpus, name=name), problems
            workspace.wait(name)
            return workspace.load(name), problems
        except EXPECTED as error:
            problem = describe(error)
    return Model.unsaved(name, corpus, workspace.home.downloads), [*problems, StarterNotSaved(problem)]
