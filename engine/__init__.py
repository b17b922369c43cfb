"""N-gram and neural language models: train, score and generate. It prints nothing.

from engine import Workspace

model = Workspace().train("starter", order=3)
print(model.evaluate(text="The dog sat on the mat.").perplexity)
print(model.generate("The cat", temperature=0.8)[0].text)
"""

from typing import TYPE_CHECKING, Any

from engine.base.errors import UserError

if TYPE_CHECKING:
    from engine.workspace import Workspace

__all__ = ["UserError", "Workspace"]


def __getattr__(name: str) -> Any:
    """Import NumPy only when it is needed, so that the app can draw its first frame without it."""
    if name == "Workspace":
        from engine.workspace import Workspace

        return Workspace
    raise AttributeError(f"module 'engine' has no attribute {name!r}")
