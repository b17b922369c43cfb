"""The two lines at the foot of every screen: a hint or a message, and the keys that work now."""

from rich.text import Text
from textual.geometry import Size

from tui.style import KEY, MUTED, line, wrap
from tui.widgets.canvas import Canvas, Drawn

# The keys that are kept when the bar is short of room: in a view that escape leaves, and otherwise.
_KEPT_IN_VIEW, _KEPT = ("q", "escape"), ("o", "t", "4", "L", "q")
_MOST_LINES = 5
_GAP = Text("  ")


class HintBar(Canvas):
    """Plain words on what is in focus. A message takes its place for a while."""

    def __init__(self) -> None:
        super().__init__()
        self.hint, self.message = "", Text()
        self._height = 1

    def show(self, hint: str | None = None, message: Text | None = None) -> None:
        if hint == self.hint and message is None:
            return
        if hint is not None:
            self.hint = hint
        if message is not None:
            self.message = message
        height = self.get_content_height(self.size, self.size, self.size.width)
        if height != self._height:
            self._height = height
            self.refresh(layout=True)
        self.redraw()

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return min(len(self.draw(width, 0)), _MOST_LINES) if width else 1

    def draw(self, width: int, height: int) -> Drawn:
        return wrap(self.message or line((self.hint, f"italic {MUTED}")), width)


class KeyBar(Canvas):
    """Built from the bindings that are really active, the focused widget's first."""

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self.redraw())

    def draw(self, width: int, height: int) -> Drawn:
        bindings = [active.binding for active in self.screen.active_bindings.values() if active.binding.show]
        firsts = {binding.action: binding for binding in reversed(bindings)}  # one key for an action
        keys = {
            binding.key: line((self.app.get_key_display(binding), KEY), " ", binding.description)
            for binding in bindings
            if firsts[binding.action] is binding
        }
        kept: tuple[str, ...] = _KEPT
        if "escape" in keys:
            kept = _KEPT_IN_VIEW
            keys.pop("L", None)  # it would come before the view's own
        last = [keys.pop(key) for key in kept if key in keys]
        shown = list(keys.values())
        while shown and _GAP.join(shown + last).cell_len > width:
            shown.pop()
        return [_GAP.join(shown + last)]
