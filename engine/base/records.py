"""The ranges of the numbers in stored records, and the check of what is read against its declared type.

A folder may come from anyone, so nothing in it is used until it is known to be what its type says.
"""

from typing import Annotated, Any, TypeVar

import msgspec

from engine.base.errors import UserError
from engine.base.messages import Message, from_stored, to_stored

T = TypeVar("T")

Count = Annotated[int, msgspec.Meta(ge=0, le=10**15)]
#: Seconds, or a speed. Like the others, it cannot be NaN.
Amount = Annotated[float, msgspec.Meta(ge=0, le=1e15)]
Share = Annotated[float, msgspec.Meta(ge=0, le=1)]
Token = Annotated[str, msgspec.Meta(min_length=1)]


def to_json(record: Any) -> Any:
    """A record as plain lists and dictionaries. A field that holds a `Message` must be declared as one."""
    return msgspec.to_builtins(record, enc_hook=to_stored)


def checked(saved: Any, kind: type[T]) -> T:
    """Parsed JSON as a `kind`, or a ValueError that says where it differs."""
    try:
        return msgspec.convert(saved, kind, dec_hook=_message)
    except msgspec.ValidationError as error:
        raise ValueError(str(error)) from None
    except UserError as error:  # a record of settings checks itself
        raise ValueError(error.cause) from None


def _message(kind: type, saved: Any) -> Message:
    """`Message` is the one type in a record that msgspec does not know."""
    return from_stored(saved)
