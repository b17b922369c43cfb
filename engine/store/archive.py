"""A model's folder as one zip file."""

import os
import re
import shutil
import zipfile
import zlib
from pathlib import Path

from engine.errors import UserError
from engine.store import folder as layout
from engine.store.files import make_private
from engine.store.folder import Folder

_FILES = (
    layout.MANIFEST, layout.VOCABULARY, layout.EVENTS, layout.CORPUS, layout.WEIGHTS, layout.RESUME,
)  # fmt: skip
_PRETRAINED_FILE = re.compile(rf"{layout.PRETRAINED}/\w[\w.-]*\.(json|safetensors|txt|model|jinja)")


def _belongs(name: str) -> bool:
    """Only these names are packed or unpacked, so no entry can reach outside the folder."""
    return name in _FILES or bool(_PRETRAINED_FILE.fullmatch(name))


def pack(folder: Folder, path: Path) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for file in sorted(folder.path.rglob("*")):
            if _belongs(name := file.relative_to(folder.path).as_posix()):
                archive.write(file, name)


def unpack(path: Path, folder: Folder) -> None:
    remedy = "Ask for a new copy, made with `nextword export NAME FILE.zip`."
    try:
        with zipfile.ZipFile(path) as archive:
            entries = [entry for entry in archive.infolist() if not entry.is_dir()]
            if strays := [entry.filename for entry in entries if not _belongs(entry.filename)]:
                raise UserError(f"{path.name} holds {strays[0]}, which is no part of a model.", remedy)
            if (size := sum(entry.file_size for entry in entries)) > shutil.disk_usage(folder.path).free:
                raise UserError(
                    f"{path.name} unpacks to {size / 1e6:,.0f} MB, which the disk has no room for.",
                    "Free some space, or set NEXTWORD_HOME to another disk.",
                )
            for entry in entries:
                target = folder.path / entry.filename
                make_private(target.parent)
                handle = os.open(target, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
                with open(handle, "wb") as file, archive.open(entry) as source:
                    shutil.copyfileobj(source, file)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise UserError(f"{path.name} is not a sound zip file ({error}).", remedy) from error
