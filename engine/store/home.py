"""The user's home for models: it names, creates and deletes their folders."""

import errno
import os
import re
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from engine.base.errors import UserError
from engine.base.formatting import listed
from engine.base.hints import Fix, Hint
from engine.base.messages import _
from engine.machine.places import home_path
from engine.store.files import SCRATCH, make_private
from engine.store.folder import MANIFEST, Folder
from engine.store.names import model_and_step

_NAME = re.compile(r"\w[\w.+-]{0,59}")
_LONGEST_STEM = 50  # leaves room in a name for a number
_NAMES_OFFERED = 12
_ABANDONED = 24 * 3600  # the age in seconds at which a half-made folder is nobody's


class Identity(NamedTuple):
    """A model's name, with numbers that change if it is deleted and another takes the name."""

    name: str
    inode: int
    modified: int


class Home:
    def __init__(self, path: str | Path | None = None) -> None:
        self.path = home_path(path)
        self.models = self.path / "models"
        self.downloads = self.path / "corpora"
        self.sessions = self.path / "sessions"

    def names(self) -> list[str]:
        found = self.models.iterdir() if self.models.is_dir() else ()
        return sorted(path.name for path in found if _NAME.fullmatch(path.name) and path.is_dir())

    def identities(self) -> Iterator[Identity]:
        for name in self.names():
            try:
                manifest = (self.models / name / MANIFEST).stat()
            except OSError:
                if (self.models / name).exists():
                    yield Identity(name, inode=0, modified=0)
            else:
                yield Identity(name, manifest.st_ino, manifest.st_mtime_ns)

    def folder(self, name: str) -> Folder:
        names = self.names()
        if name not in names and (model := model_and_step(name)[0]) in names:
            cause = _("{name} is one checkpoint, and this takes a whole model.", name=name)
            raise UserError(cause, _("Name {model}.", model=model))
        if name not in names:
            choose = _("Choose from {choices}.", choices=listed(names, _NAMES_OFFERED))
            cause = _("There is no model called {name}.", name=name)
            raise UserError(cause, choose if names else Hint(Fix.TRAIN_ONE))
        return Folder(self.models / name)

    def check_free(self, name: str) -> None:
        if not (isinstance(name, str) and _NAME.fullmatch(name)):
            raise UserError(
                _("“{name}” cannot be a model's name.", name=name),
                _("Use up to 60 letters, digits, dots, dashes and underscores, a letter or digit first."),
            )
        if (self.models / name).exists():
            raise _NameTaken(name)

    def free_name(self, wish: str) -> str:
        """A valid name like `wish`, numbered if that one is taken."""
        allowed = re.sub(r"[^\w.+-]+", "-", wish)
        stem = allowed[-_LONGEST_STEM:].lstrip(".+-") or "model"
        name, number = stem, 1
        while (self.models / name).exists():
            number += 1
            name = f"{stem}-{number}"
        return name

    def create(self, name: str | None, fill: Callable[[Folder], None], wish: str = "") -> Folder:
        """Fill a hidden folder, which then appears whole or not at all.

        With no name given, it takes the first free one like `wish`.
        """
        while True:
            chosen = self.free_name(wish) if name is None else name
            try:
                return self._create(chosen, fill)
            except _NameTaken:
                if name is not None:
                    raise
                # Another process chose the same free name at the same moment, so try the next.

    def delete(self, name: str) -> None:
        """Stop the model's worker, if it has one, wait until it has gone, and remove the folder."""
        folder = self.folder(name)
        if folder.is_locked():
            folder.ask_to_stop()
            folder.lock(patience=120).close()
        # Renamed first, so that no reader meets half a model. It needs no room on a full disk.
        hidden = folder.path.rename(self.models / f"{SCRATCH}{os.getpid()}-{name}")
        if hidden.is_symlink():
            hidden.unlink()
        else:
            _remove(hidden)

    def _create(self, name: str, fill: Callable[[Folder], None]) -> Folder:
        self.check_free(name)
        scratch = self._scratch()
        try:
            fill(Folder(scratch, name))
            try:
                return Folder(scratch.rename(self.models / name))
            except OSError as error:
                if error.errno in (errno.EEXIST, errno.ENOTEMPTY):
                    raise _NameTaken(name) from None
                raise
        finally:
            shutil.rmtree(scratch, ignore_errors=True)

    def _scratch(self) -> Path:
        make_private(self.models)
        for old in self.models.glob(f"{SCRATCH}*"):
            try:
                if time.time() - old.stat().st_mtime > _ABANDONED:
                    shutil.rmtree(old)
            except OSError:
                continue  # another process has just finished with it
        try:
            return Path(tempfile.mkdtemp(prefix=SCRATCH, dir=self.models))
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(self.models)) from error


def _remove(folder: Path) -> None:
    """On NFS, a file that a reader still has open stays until it is closed, so try for five seconds."""
    for _attempt in range(50):
        try:
            shutil.rmtree(folder)
        except OSError as error:
            if error.errno not in (errno.ENOTEMPTY, errno.EBUSY):
                raise
            time.sleep(0.1)
        else:
            return
    # What is left is hidden, and is swept up with the half-made folders.


class _NameTaken(UserError):
    def __init__(self, name: str) -> None:
        super().__init__(
            _("There is already a model called {name}.", name=name), Hint(Fix.RENAME_OR_DELETE, name)
        )
