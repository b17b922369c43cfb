"""The tokeniser that a scheme calls for, with what was learned from the corpus."""

from dataclasses import dataclass, field

from engine.corpus.reading import FIRST_EDITION, Scheme
from engine.corpus.tokenisers.base import Tokeniser
from engine.corpus.tokenisers.char import Characters
from engine.corpus.tokenisers.edition1 import FirstWords
from engine.corpus.tokenisers.space import Spaced
from engine.corpus.tokenisers.subword import Merge, Pieces
from engine.corpus.tokenisers.word import Words


@dataclass(frozen=True)
class Learned:
    """What a vocabulary keeps of its corpus, beside the tokens."""

    #: Whether the training text had a literal <unk>.
    knows_unk: bool = False
    #: Whether it quotes »so«, as German does, and not «so».
    guillemets_inwards: bool = False
    #: For `subword` tokens.
    merges: list[Merge] = field(default_factory=list)
    #: In the first edition, the sides on which each mark has no space.
    glue: dict[str, str] = field(default_factory=dict)

    @property
    def quotes_inwards(self) -> bool:
        return self.guillemets_inwards or self.glue.get("»") == "r"


def tokeniser_for(scheme: Scheme, learned: Learned) -> Tokeniser:
    if scheme.tokens == "char":
        return Characters()
    if scheme.tokens == "space":
        return Spaced()
    if scheme.tokens == "subword":
        return Pieces(learned.merges)
    if scheme.edition == FIRST_EDITION:
        return FirstWords(learned.glue, in_sentences=scheme.unit == "sentence")
    return Words()
