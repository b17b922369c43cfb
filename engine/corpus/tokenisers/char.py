"""`char` tokens: each character is one."""

from typing import Any

from engine.corpus.tokenisers.base import Tokeniser


class Characters(Tokeniser):
    def find(self, text: str) -> list[str]:
        return list(text)

    def write(self, join_state: Any, token: str) -> tuple[str, Any]:
        return token, None
