"""The one thread that runs the model. Keys queue commands for it, and it answers with views."""

import queue
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from textual.message import Message
from textual.message_pump import MessagePump

from engine.base.errors import Abandoned, where_stopped
from engine.base.messages import _
from engine.base.notes import Note
from engine.base.progress import Cancelled, listening
from tui.jobs import Noted, failure

if TYPE_CHECKING:
    from engine.playground.session import Session
    from engine.playground.views import View

T = TypeVar("T")

SPEEDS = (1, 2, 5, 10, 20, 50, 100, 250)  # tokens a second
_SHOWS_THE_DRAW = 5  # up to this speed, a token's row lights up before the token joins the text
_LIT_SHARE = 0.6  # of a token's time
_FRAME = 1 / 12  # faster tokens are merged into frames this many seconds apart
_ANSWER_TIME = 0.025  # seconds that the screen may take to draw a key's answer
_SLICE = 0.01  # seconds of background work between looks at the queue
_SHORTEST_WAIT = 0.002  # seconds, so that waiting for the screen does not spin


class Opened(Message):
    def __init__(self, session: "Session") -> None:
        super().__init__()
        self.workspace, self.corpus = session.workspace, session.model.corpus
        self.sampler, self.preferences = session.sampler, dict(session.preferences)


class Viewed(Message):
    def __init__(self, view: "View") -> None:
        super().__init__()
        self.view = view


class Delayed(Message):
    """A prediction is taking long, as a user's own model's may. With no stage, it no longer is."""

    def __init__(self, share: float = 0, stage: str = "") -> None:
        super().__init__()
        self.share, self.stage = share, stage


class Driver:
    def __init__(self, owner: MessagePump) -> None:
        self._owner = owner
        self._commands: queue.SimpleQueue[Callable[[Session], object]] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._closed = False
        self._speed = 0  # 0 is paused
        self._next_token = self._next_frame = self._streamed = self._shown = 0.0
        # Streaming waits for the screen to catch up, so a stalled link piles nothing up.
        self._sent = self._seen = 0
        self._model_shown: str | None = None
        self._is_delayed = self._is_interrupted = self._is_in_command = self._has_left_a_model = False

    def start(self) -> None:
        self._thread.start()

    def close(self) -> None:
        self._closed = True
        self.do(lambda session: None)
        if self._thread.is_alive():
            self._thread.join(timeout=1)

    def do(self, command: "Callable[[Session], object]") -> None:
        """Run a command on the session, and then show the result."""
        self._commands.put(command)

    def ask(self, question: "Callable[[Session], T]", answer: Callable[[T], Any]) -> None:
        """As `do`, and then pass what the command returned to `answer`, on the event loop."""

        def deliver(value: T) -> None:
            answer(value)

        self.do(lambda session: self._owner.call_later(deliver, question(session)))

    def attempt(self, question: "Callable[[Session], T]", answer: Callable[[T | Note], Any]) -> None:
        """As `ask`, for a view that waits: if the question fails, the answer is why."""

        def answer_or_failure(session: "Session") -> T | Note:
            try:
                return question(session)
            except Exception as error:
                return failure(error)

        self.ask(answer_or_failure, answer)

    def play(self, speed: int) -> None:
        """Stream at this many tokens a second, or pause at 0."""

        def set_speed(session: "Session") -> None:
            now = time.monotonic()
            self._next_token = min(self._next_token, now + 1 / speed) if speed and self._speed else now
            self._speed = speed

        self.do(set_speed)

    def interrupt(self) -> None:
        """Give up a slow prediction, and do nothing more until the next command."""
        self._is_interrupted = self._is_delayed

    def seen(self) -> None:
        self._seen += 1

    def _run(self) -> None:
        try:
            # Imported here so that the first frame is drawn while NumPy loads.
            from engine.playground.session import Session
            from engine.workspace import Workspace

            with listening(self._report_opening):
                session = Session(Workspace())
            self._owner.post_message(Opened(session))
            with listening(self._report_delay):
                self._loop(session)
        except BaseException as error:
            self._owner.post_message(Noted([failure(error)], error=True))

    def _loop(self, session: "Session") -> None:
        """Commands come first, then the stream, and then the measuring of tokens for their colouring."""
        changed = measuring = True
        while not self._closed:
            try:
                if changed:
                    self._show(session)
                    changed = False
                self._end_delay()
                if self._run_commands(session, 0 if measuring else self._time_to_wait()):
                    changed = measuring = True
                elif self._stream(session):
                    measuring |= self._run_commands(session, 0)  # a key that came meanwhile shares the frame
                    changed = True
                elif measuring:
                    measuring = session.measure_some(_SLICE)
                    due = not measuring or time.monotonic() > self._shown + 3 * _FRAME
                    changed = due and not self._speed and session.has_news
            except Cancelled as error:
                changed = self._commands.empty()  # a command that waits comes first, and is then shown
                if self._is_interrupted:
                    changed = measuring = False
                    self._speed = 0
                    self._end_delay()
                    self._owner.post_message(Noted([Note(where_stopped(error))]))
                    self._leave_a_model_never_shown(session)
            except BaseException as error:  # a Rust library's panic is no Exception
                self._end_delay()
                self._owner.post_message(Noted([failure(error)], error=True))
                # Whatever failed would fail again, so wait for a command.
                measuring = False
                self._speed = 0
                showing_failed = changed
                changed = not showing_failed
                self._leave_a_model_never_shown(session)

    def _leave_a_model_never_shown(self, session: "Session") -> None:
        """If a model makes no first prediction, go back to the one on screen, or to the starter's."""
        from engine.playground.session import first_model

        on_screen = self._model_shown
        if session.model.name != on_screen and not self._has_left_a_model:
            self._has_left_a_model = True
            self.do(lambda session: session.use(on_screen or first_model(session.workspace, None)[0].name))

    def _report_opening(self, share: float, stage: str) -> None:
        """To give up loading the last model is a failure of that model, so that the session takes another."""
        if self._is_interrupted or self._closed:
            self._end_delay()
            raise Abandoned(_("The last model was not loaded."))
        self._is_delayed = True
        self._owner.post_message(Delayed(share, stage))

    def _report_delay(self, share: float, stage: str) -> None:
        """Work that no one asked for gives way to a command, such as one to switch to a quicker model."""
        gives_way = not self._is_in_command and not self._commands.empty()
        if self._is_interrupted or self._closed or gives_way:
            raise Cancelled
        self._is_delayed = True
        self._owner.post_message(Delayed(share, stage))

    def _end_delay(self) -> None:
        if self._is_delayed:
            self._owner.post_message(Delayed())
        self._is_delayed = self._is_interrupted = False

    def _time_to_wait(self) -> float | None:
        """How long to wait for a command before there are tokens to stream."""
        if not self._speed:
            return None
        return max(self._next_due() - time.monotonic(), _SHORTEST_WAIT)

    def _next_due(self) -> float:
        return max(self._next_token, self._next_frame)

    def _run_commands(self, session: "Session", timeout: float | None) -> bool:
        try:
            command = self._commands.get(timeout=timeout)
        except queue.Empty:
            return False
        self._is_in_command = True
        session.explorer.drawn = None  # the command may change what it was drawn from
        try:
            command(session)
            while not self._commands.empty():
                self._commands.get()(session)
        finally:
            self._is_in_command = False
        # The stream lets the answer be drawn first, but a key that is held down does not stop it.
        answered = min(time.monotonic() + _ANSWER_TIME, self._streamed + 2 * _FRAME)
        self._next_frame = max(self._next_frame, answered)
        return True

    def _stream(self, session: "Session") -> bool:
        now = time.monotonic()
        screen_is_behind = self._sent > self._seen + 1
        if not self._speed or now < self._next_due() or screen_is_behind:
            return False
        self._next_token = max(self._next_token, now - 2 * _FRAME)  # a slow model runs up no debt
        self._streamed, self._next_frame = now, now + _FRAME
        if self._speed <= _SHOWS_THE_DRAW:
            if session.explorer.drawn is None:
                session.draw_next()
                self._next_token += _LIT_SHARE / self._speed
            else:
                session.step()
                self._next_token += (1 - _LIT_SHARE) / self._speed
            return True
        while self._next_token <= now:
            session.step()
            self._next_token += 1 / self._speed
            if time.monotonic() > self._next_frame or not self._commands.empty():
                break
        return True

    def _show(self, session: "Session") -> None:
        view = session.view()
        session.save()
        self._sent += 1
        self._model_shown, self._has_left_a_model = session.model.name, False
        self._owner.post_message(Viewed(view))
        self._shown = time.monotonic()
        if session.notes:
            self._owner.post_message(Noted(list(session.notes)))
            session.notes.clear()
