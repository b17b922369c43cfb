"""Saves plots in a file that the user names. matplotlib is loaded only once there is one to draw."""

from collections.abc import Sequence
from pathlib import Path

from engine.errors import UserError
from engine.plots.plot import Plot
from engine.remarks import Remark
from engine.store.files import check_unused, write_new

_FORMATS = {".svg": "svg", ".png": "png"}


def check_picture_path(path: Path, overwrite: bool = False, remedy: str = "Choose another name.") -> None:
    """Before the work that would fill it."""
    if path.suffix.lower() not in _FORMATS:
        raise UserError(f"A plot cannot be saved as {path.name}.", "End the name in .svg or .png.")
    if not overwrite:
        check_unused(path, remedy)


def save_plots(plots: Sequence[Plot], path: Path, *, overwrite: bool = False) -> list[Remark]:
    """All in one picture. It returns what the user should know of that."""
    check_picture_path(path, overwrite)
    from engine.plots.picture import draw_picture

    picture = draw_picture(plots, _FORMATS[path.suffix.lower()])
    write_new(path, picture.content, overwrite=overwrite)
    return picture.remarks
