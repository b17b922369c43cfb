"""The foot of every screen: the lesson's step if it is open, a hint or a message, and the keys that work."""

from typing import Any, NamedTuple

from rich.text import Text
from textual.binding import ActiveBinding
from textual.geometry import Size
from textual.screen import Screen

from engine.base.messages import _
from engine.excerpts import Topic
from tui.actions import ACTIONS, Action
from tui.bindings import working_on
from tui.style import GOOD, KEY, MUTED, bold, line, run_on, with_keys_marked, wrap
from tui.widgets.canvas import Canvas, Drawn

_MOST_HINT_LINES, _MOST_LESSON_LINES = 5, 6
#: The actions that end the key bar, and stay when it is short of room. In a view, quit and escape do.
_KEPT = ("open", "train", "compare", "lesson", "quit")
_WIDE = 100  # columns; with so many, the key for the code stays too
_HINT_STYLE = f"italic {MUTED}"  # not a message
_GAP = Text("  ")
_TABLE_ORDER = {action: index for index, action in enumerate(ACTIONS.values())}


class Card(NamedTuple):
    title: str
    #: What the step is about or, once it is done, what happened. It may hold users' text.
    words: str
    is_done: bool
    #: What to do, and the lesson's own keys. These have each key in square brackets.
    ask: str
    keys: str
    #: What the code view shows during the step.
    topic: Topic


class LessonPanel(Canvas):
    """It never has the focus."""

    def __init__(self) -> None:
        super().__init__()
        self.card: Card | None = None
        self.display = False

    def show(self, card: Card | None) -> None:
        if card != self.card:
            self.card, self.display = card, card is not None
            self.refresh(layout=True)
            self.redraw()

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self.draw(width, 0))

    def draw(self, width: int, height: int) -> Drawn:
        card = self.card
        if card is None:
            return []
        title, keys = line((f" {card.title} ", bold("reverse"))), with_keys_marked(card.keys)
        rule = "─" * (width - title.cell_len - keys.cell_len - 2)
        words = line(("✓ ", bold(GOOD)), card.words) if card.is_done else line(card.words)
        ask = with_keys_marked(card.ask, "" if card.is_done else "bold")
        body = [run_on([words, ask])] if card.is_done else [words, ask]
        lines = [each for paragraph in body for each in wrap(paragraph, width)]
        return [line(title, (f" {rule} ", MUTED), keys), *lines[: _MOST_LESSON_LINES - 1]]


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
        return min(len(self.draw(width, 0)), _MOST_HINT_LINES) if width else 1

    def draw(self, width: int, height: int) -> Drawn:
        return wrap(self.message or line((self.hint, _HINT_STYLE)), width)


class KeyBar(Canvas):
    """The actions that work now, those nearest to the focus first."""

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda screen: self.redraw())

    def draw(self, width: int, height: int) -> Drawn:
        working = nearest_first(self.screen)
        keys = {action: labelled(action) for action, active in working.items() if active.binding.show}
        kept = [ACTIONS[name] for name in _KEPT]
        if escapes := [action for action in keys if action.key == "esc"]:
            kept = [ACTIONS["quit"], *escapes]
            keys.pop(ACTIONS["lesson"], None)
        last = [keys.pop(action) for action in kept if action in keys]
        asking = ACTIONS["help"]
        has_top_line = self.screen is self.app.screen_stack[0]  # which names the help's key
        if asking in working and not has_top_line:
            last.append(labelled(asking))
        if code := keys.pop(ACTIONS["code"], None):
            if width >= _WIDE:
                last.insert(0, code)
            else:
                keys[ACTIONS["code"]] = code  # last, and so the first to go
        shown = list(keys.values())
        while shown and sum(each.cell_len + len(_GAP) for each in shown + last) - len(_GAP) > width:
            shown.pop()
        return [_GAP.join(shown + last)]


def labelled(action: Action) -> Text:
    return line((action.paired_keys, KEY), " ", _(action.label))


def nearest_first(screen: Screen[Any]) -> dict[Action, ActiveBinding]:
    """The actions that work there, from the focus outwards."""
    working = working_on(screen)
    outwards = (screen.focused or screen).ancestors_with_self

    def order(action: Action) -> tuple[bool, int, int, int]:
        distance = outwards.index(working[action].node)
        return action.id != "play", distance, -len(action.route), _TABLE_ORDER[action]

    return {action: working[action] for action in sorted(working, key=order)}
