"""Mistakes that a user can mend, and the words to tell them with."""

import errno


class UserError(Exception):
    """Something is wrong with what was asked. The message gives the cause, then the remedy."""

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(f"{cause} {remedy}".strip())
        self.cause = cause


class NoRoom(UserError):
    """Some work was refused because it would not fit in memory."""


#: What the user can mend. Anything else is a bug.
EXPECTED = (UserError, OSError, MemoryError)

_MAKE_ROOM = "Free some space, delete a model, or set NEXTWORD_HOME to another disk."
_GO_ELSEWHERE = "Change its permissions, or use another place (NEXTWORD_HOME moves the models)."
_REMEDIES = {
    errno.ENOSPC: _MAKE_ROOM,
    errno.EDQUOT: _MAKE_ROOM,
    errno.EFBIG: _MAKE_ROOM,
    errno.EACCES: _GO_ELSEWHERE,
    errno.EPERM: _GO_ELSEWHERE,
    errno.EROFS: _GO_ELSEWHERE,
    errno.ENOLCK: "This disk cannot lock files. Set NEXTWORD_HOME to a local one.",
}


def describe(error: BaseException) -> str:
    """One message for an error, with its cause and its remedy."""
    if isinstance(error, MemoryError):
        return "The machine ran out of memory. Use a shorter text or a smaller model."
    if isinstance(error, OSError):
        place = f": {error.filename}" if error.filename else ""
        remedy = _REMEDIES.get(error.errno or 0, "Check the path and try again.")
        return f"{error.strerror or error}{place}. {remedy}"
    if isinstance(error, UserError):
        return str(error)
    return f"That failed unexpectedly, by a fault in nextword or a library: {error!r}."
