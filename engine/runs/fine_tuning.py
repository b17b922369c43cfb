"""Prepares a run that goes on from another network: with its kind, sizes and tokens, and a new text."""

from dataclasses import dataclass, replace
from typing import Any

from engine import kinds
from engine.base.arrays import Ids, Tensors
from engine.base.errors import UserError
from engine.base.settings import specs
from engine.corpus.corpus import Corpus
from engine.corpus.split.joining import joined, union
from engine.corpus.vocabulary import Vocabulary
from engine.runs import recipes
from engine.store.folder import WEIGHTS, Folder, Manifest
from engine.store.home import Home
from engine.training.origin import Origin, old_ids_of

INHERITED_SIZES = ("width", "layers", "heads", "window")  # those that its weights' header has cannot change


@dataclass(frozen=True)
class FirstNetwork:
    """As it stood when it was read. Nothing of it is changed, and it may be deleted afterwards."""

    name: str
    manifest: Manifest
    is_repeatable: bool
    vocabulary: Vocabulary
    #: None if it was shared without its text. How often it met each token is known even so.
    corpus: Corpus | None
    token_counts: Ids
    header: dict[str, Any]
    weights: Tensors

    @classmethod
    def read(cls, home: Home, name: str) -> "FirstNetwork":
        folder = home.folder(name)
        manifest = folder.read_manifest()
        kinds.check_known(folder, manifest)
        if not kinds.is_network(manifest.kind):
            raise UserError(
                f"{name} is not a network that nextword trained, so it cannot go on training.",
                "Name a network, or train on both texts at once.",
            )
        if not folder.has(WEIGHTS):
            raise UserError(f"{name} has no checkpoint yet.", "Let it train, then try again.")
        vocabulary = folder.read_vocabulary()
        corpus = folder.read_corpus(manifest.corpus, vocabulary) if manifest.corpus else None
        is_repeatable = recipes.is_repeatable(manifest, folder.read_run())
        token_counts = folder.read_token_counts(corpus)
        return cls(name, manifest, is_repeatable, vocabulary, corpus, token_counts, *folder.read(WEIGHTS))

    def inherited(self, options: dict[str, Any], reads_text: bool) -> dict[str, Any]:
        """The options, with those that must be as this network's are."""
        own_settings = specs(kinds.KINDS[self.manifest.kind].settings)
        fixed = {
            name: self.header[name]
            for name in INHERITED_SIZES
            if name in self.header and name in own_settings
        }
        fixed["model"] = self.manifest.kind
        if reads_text:
            scheme = self.vocabulary.scheme
            fixed |= {"tokens": scheme.tokens, "lowercase": scheme.lowercase, "pieces": None}
            options = options | {"strip": options.get("strip") or scheme.strip}
        for name, value in fixed.items():
            if options.get(name) not in (None, value):
                raise UserError(
                    f"A network keeps its {name} when it goes on, so that cannot be {options[name]}.",
                    f"Leave it out, and it is taken from {self.name}.",
                )
        return options | fixed

    def corpus_for(self, text: Corpus) -> Corpus:
        old, new = self.vocabulary, text.vocabulary
        if not new.scheme.has_tokens_of(old.scheme):
            raise UserError(
                f"{self.name} reads {old.scheme}, and {text.summary.name} has been read as {new.scheme}.",
                "Read it with the same kind of token.",
            )
        if old.scheme.tokens == "subword" or set(new.tokens) <= set(old.tokens):
            # It has a token for everything already, so it keeps them, in their order.
            learned = replace(new.learned, merges=old.learned.merges, knows_unk=old.learned.knows_unk)
            vocabulary = Vocabulary(old.tokens, new.scheme, learned)
        else:
            vocabulary = union([new, old])
        return joined(text, [self.corpus] if self.corpus else [], vocabulary)

    def write_origin(self, folder: Folder, corpus: Corpus) -> None:
        old_ids = old_ids_of(corpus.vocabulary, self.vocabulary)
        Origin(self.header, self.weights, old_ids, self.token_counts).write(folder)
