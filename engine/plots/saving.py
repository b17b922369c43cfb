"""Saves plots in a file that the user names. matplotlib is loaded only once there is one to draw."""

import os
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from engine.base.errors import UserError
from engine.base.messages import Message, _
from engine.base.notes import Note
from engine.plots.plot import Plot
from engine.store.files import check_unused, write_new

if TYPE_CHECKING:
    from engine.plots.picture import Picture

_FORMATS = {".svg": "svg", ".png": "png"}
_LOADING = threading.Lock()


def check_picture_path(path: Path, overwrite: bool = False, hint: Message | None = None) -> None:
    """Call this before the work that the picture is to show."""
    if path.suffix.lower() not in _FORMATS:
        raise UserError(
            _("A plot cannot be saved as {name}.", name=path.name), _("End the name in .svg or .png.")
        )
    if not overwrite:
        check_unused(path, hint or _("Choose another name."))


def save_plots(plots: Sequence[Plot], path: Path, *, overwrite: bool = False) -> list[Note]:
    """All in one picture. It returns what the user should know of that."""
    check_picture_path(path, overwrite)
    picture = picture_of(plots, _FORMATS[path.suffix.lower()])
    write_new(path, picture.content, overwrite=overwrite)
    return picture.notes


def picture_of(plots: Sequence[Plot], file_format: str) -> "Picture":
    with _LOADING:
        if "matplotlib" not in sys.modules:
            _load_matplotlib()
    from engine.plots.picture import draw_picture

    return draw_picture(plots, file_format)


def _load_matplotlib() -> None:
    """matplotlib refuses to load if $MPLBACKEND names a backend that it lacks, as a notebook's often does.

    A file needs no backend. A valid one is set all the same, for the user's own plots in this process.
    """
    backend = os.environ.pop("MPLBACKEND", None)
    try:
        import matplotlib
    except UnicodeDecodeError as error:
        problem = _("matplotlib cannot read its settings, so no plot can be drawn.")
        raise UserError(problem, _("Save your matplotlibrc file as UTF-8.")) from error
    finally:
        if backend is not None:
            os.environ["MPLBACKEND"] = backend
    if backend:
        with suppress(ValueError):
            matplotlib.rcParams["backend"] = backend
