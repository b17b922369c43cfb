"""Fine-tuning: a run that starts from a base model's weights, keeps its sizes and tokens."""

from dataclasses import dataclass, replace
from typing import Any

from engine import kinds
from engine.base.arrays import Ids, Tensors
from engine.base.assignments import assignments
from engine.base.errors import UserError
from engine.base.messages import _
from engine.base.records import checked
from engine.base.settings import specs
from engine.corpus.corpus import Corpus
from engine.corpus.joint_corpus import joined, union
from engine.corpus.vocabulary import Vocabulary
from engine.runs import provenance
from engine.store.folder import WEIGHTS, Folder, Manifest
from engine.store.home import Home
from engine.training.fine_tuning import BaseWeights, old_ids_of

#: Fine-tuning cannot change those of these settings that the header of the base model's weights has.
INHERITED_SIZES = ("width", "layers", "heads", "window")


@dataclass(frozen=True)
class BaseModel:
    """The network to fine-tune, as it stood when it was read. It is never changed, and may be deleted."""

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
    def read(cls, home: Home, name: str) -> "BaseModel":
        folder = home.folder(name)
        manifest = folder.read_manifest()
        kinds.check_known(folder, manifest)
        if not kinds.is_network(manifest.kind):
            raise UserError(
                _("{model} is not a network that nextword trained, so it cannot be fine-tuned.", model=name),
                _("Name a network, or train on both texts at once."),
            )
        if not folder.has(WEIGHTS):
            raise UserError(
                _("{model} has no checkpoint yet.", model=name), _("Let it train, then try again.")
            )
        vocabulary = folder.read_vocabulary()
        corpus = folder.read_corpus(manifest.corpus, vocabulary) if manifest.corpus else None
        is_repeatable = provenance.is_repeatable(manifest, folder.read_run())
        token_counts = folder.read_token_counts(corpus)
        return cls(name, manifest, is_repeatable, vocabulary, corpus, token_counts, *folder.read(WEIGHTS))

    def with_inherited(self, options: dict[str, Any], reads_text: bool) -> dict[str, Any]:
        """The options, with those that must be as the base model's are."""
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
                raise self._cannot_change(name, options[name])
        if "set" in own_settings:
            fixed["set"] = tuple(checked(self.header.get("set", []), list[str]))
            kept = assignments(fixed["set"])
            for name, value in assignments(options["set"]).items():
                if (name, value) not in kept.items():
                    raise self._cannot_change(name, value)
        return options | fixed

    def _cannot_change(self, setting: str, value: object) -> UserError:
        cause = _(
            "A network keeps its {setting} when it is fine-tuned, so that cannot be {value}.",
            setting=setting,
            value=value,
        )
        return UserError(cause, _("Leave it out, and it is taken from {model}.", model=self.name))

    def corpus_for(self, text: Corpus) -> Corpus:
        """The text, in a vocabulary that covers both, and holding out nothing that the base has seen."""
        old, new = self.vocabulary, text.vocabulary
        if not new.scheme.has_tokens_of(old.scheme):
            raise UserError(
                _(
                    "{model} reads {tokens}, and {corpus} has been read as {other_tokens}.",
                    model=self.name,
                    tokens=old.scheme.label,
                    corpus=text.summary.name,
                    other_tokens=new.scheme.label,
                ),
                _("Read it with the same kind of token."),
            )
        if old.scheme.tokens == "subword" or set(new.tokens) <= set(old.tokens):
            # The base model has a token for everything already, so it keeps them, in their order.
            learned = replace(new.learned, merges=old.learned.merges, knows_unk=old.learned.knows_unk)
            vocabulary = Vocabulary(old.tokens, new.scheme, learned)
        else:
            vocabulary = union([new, old])
        return joined(text, [self.corpus] if self.corpus else [], vocabulary)

    def copy_into(self, folder: Folder, vocabulary: Vocabulary) -> None:
        """Give the new run its own copy of the weights, with the old id of each token of `vocabulary`."""
        old_ids = old_ids_of(vocabulary, self.vocabulary)
        BaseWeights(self.header, self.weights, old_ids, self.token_counts).write(folder)
