"""`space` tokens: whatever white space separates, for text that is already tokenised."""

from engine.corpus.tokenisers.base import BREAK, Tokeniser


class Spaced(Tokeniser):
    def find(self, text: str) -> list[str]:
        return text.replace(BREAK, f" {BREAK} ").split()

    def write(self, join_state: bool | None, token: str) -> tuple[str, bool]:
        """The state says whether the unit has a token yet."""
        if join_state:
            return f" {token}", True
        return token, True
