"""A model's folder as one zip file."""

import errno
import os
import re
import shutil
import zipfile
from collections.abc import Mapping
from pathlib import Path

from engine.base.errors import UserError
from engine.base.messages import N_, _, ngettext
from engine.store import folder as layout
from engine.store import kept
from engine.store.files import make_private
from engine.store.folder import Folder

_FILES = (
    layout.MANIFEST,
    layout.VOCABULARY,
    layout.EVENTS,
    layout.CORPUS,
    layout.WEIGHTS,
    layout.RESUME,
    layout.ORIGIN,
    layout.COUNTS,
)
_PRETRAINED_FILE = re.compile(rf"{layout.PRETRAINED_FILES}/\w[\w.-]*\.(json|safetensors|txt|model|jinja)")
#: Entries that are passed over: folders, what file managers add, and a worker's own files.
_CLUTTER = re.compile(
    r"/$|(^|/)(__MACOSX/.*|\._[^/]*|\.DS_Store|Thumbs\.db|desktop\.ini"
    rf"|{layout.LOCK}|{layout.STOP}|{re.escape(layout.WORKER_OUTPUT)})$"
)
_ASK_AGAIN = N_("Ask for a new copy, made with `nextword export NAME FILE.zip`.")


def _belongs(name: str) -> bool:
    """Only these names are packed or unpacked, so no entry can reach outside the folder."""
    return name in _FILES or bool(_PRETRAINED_FILE.fullmatch(name) or kept.FILE.fullmatch(name))


def files_in(folder: Folder) -> dict[str, Path]:
    """A model's files, by their names in a zip file."""
    named = {file.relative_to(folder.path).as_posix(): file for file in folder.path.rglob("*")}
    return {name: file for name, file in named.items() if _belongs(name)}


def pack(files: Mapping[str, Path], path: Path) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name in sorted(files):
            archive.write(files[name], name)


def unpack(path: Path, folder: Folder) -> None:
    try:
        with zipfile.ZipFile(path) as archive:
            entries = _model_entries(archive, path.name)
            size = sum(entry.file_size for entry in entries.values())
            if size > shutil.disk_usage(folder.path).free:
                raise UserError(
                    _(
                        "{file} unpacks to {size:,.0f} MB, which the disk has no room for.",
                        file=path.name,
                        size=size / 1e6,
                    ),
                    _("Free some space, or set NEXTWORD_HOME to another disk."),
                )
            for name, entry in entries.items():
                target = folder.path / name
                make_private(target.parent)
                handle = os.open(target, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
                with open(handle, "wb") as file, archive.open(entry) as source:
                    shutil.copyfileobj(source, file)
    except Exception as error:
        # Each decompressor has errors of its own. Only the system's own have a number,
        # and EINVAL is from seeking to an offset that a damaged zip gave.
        from_the_system = getattr(error, "errno", None) not in (None, errno.EINVAL)
        if from_the_system or isinstance(error, UserError | MemoryError):
            raise
        cause = _("{file} is not a sound zip file ({error}).", file=path.name, error=str(error))
        raise UserError(cause, _(_ASK_AGAIN)) from error


def _model_entries(archive: zipfile.ZipFile, zip_name: str) -> dict[str, zipfile.ZipInfo]:
    """The entries by their names in a model's folder, whichever folder they were zipped again under."""
    entries = {entry.filename.replace("\\", "/"): entry for entry in archive.infolist()}
    entries = {name: entry for name, entry in entries.items() if not _CLUTTER.search(name)}
    tops = [
        name.removesuffix(layout.MANIFEST) for name in entries if f"/{name}".endswith(f"/{layout.MANIFEST}")
    ]
    if not tops:
        raise UserError(_("{file} holds no model.", file=zip_name), _(_ASK_AGAIN))
    if len(tops) > 1:
        cause = ngettext(
            "{file} holds {count} model, and must hold one.",
            "{file} holds {count} models, and must hold one.",
            len(tops),
            file=zip_name,
        )
        raise UserError(cause, _(_ASK_AGAIN))
    for name in entries:
        if not (name.startswith(tops[0]) and _belongs(name.removeprefix(tops[0]))):
            cause = _("{file} holds {entry}, which is no part of a model.", file=zip_name, entry=name)
            raise UserError(cause, _(_ASK_AGAIN))
    return {name.removeprefix(tops[0]): entry for name, entry in entries.items()}
