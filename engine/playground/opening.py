"""Chooses the model that a sitting opens with, and the prompt that a model opens with."""

from collections.abc import Mapping

from engine.base.errors import EXPECTED, describe
from engine.base.notes import Note
from engine.corpus.files.named import STARTER, STARTER_PROMPT
from engine.kinds import NGRAM
from engine.model import Model
from engine.playground.remarks import StarterNotSaved
from engine.workspace import Workspace


def load_whole(workspace: Workspace, name: str) -> Model:
    """With its corpus, so that a damaged one is found now, and not in the middle of a step."""
    model = workspace.load(name)
    model.corpus  # noqa: B018
    return model


def first_model(workspace: Workspace, last_used: str | None) -> tuple[Model, list[Note]]:
    """The last model used, or else the newest n-gram that loads, or else the starter."""
    names: list[str] = []
    if last_used:
        for listing in reversed(workspace.models()):
            if listing.name == last_used:
                names.insert(0, listing.name)
            elif listing.usable and listing.kind == NGRAM:
                names.append(listing.name)
    problems: list[Note] = []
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


def corpus_keys(model: Model) -> list[str]:
    """Two models that share any of these are of one text, and so share a prompt.

    The files tell that whatever the tokens, and the tokens tell it wherever the files are. A model that came
    without its text has only its vocabulary to go by.
    """
    corpus = model.manifest.corpus
    if corpus is None:
        return [vocabulary_key(model)]
    files = [f"{corpus.size} bytes of input" if source == "-" else source for source in corpus.sources]
    if corpus.scheme.column:
        files.append(corpus.scheme.column)
    return ["files " + "\n".join(files), f"tokens {corpus.fingerprint}"]


def vocabulary_key(model: Model) -> str:
    """Under it stands the prompt that was last given in the vocabulary's tree, for whichever corpus."""
    return f"vocabulary {model.codec.fingerprint}"


def prompt_for(model: Model, prompts: Mapping[str, str], in_tree: str | None) -> str:
    """The prompt of the model's corpus. `in_tree` is the one that its vocabulary's tree has now."""
    for key in corpus_keys(model):
        if key in prompts:
            return prompts[key]
    is_of_another_corpus = prompts.get(vocabulary_key(model)) == in_tree
    if in_tree is not None and not is_of_another_corpus:  # format 2 kept a prompt nowhere else
        return in_tree
    return STARTER_PROMPT if model.codec.encode_prompt(STARTER_PROMPT).known.all() else ""
