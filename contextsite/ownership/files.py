"""Walking and writing folders. Nothing here follows a symbolic link."""

import hashlib
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from django.conf import settings

from contextsite.errors import Unavailable

CHUNK = 1024 * 1024
DRAFTS = ".context-*.part"


def walk(root: Path, unreadable: list[str]) -> Iterator[tuple[str, Path]]:
    """Each file and its path from `root`, less Git's own, our drafts and a data folder that lies inside."""

    def note(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError):
            unreadable.append(error.filename)

    ours = (settings.CONTEXT_HOME, settings.CONTEXT_HOME / "backups")
    for place, folders, names in os.walk(root, onerror=note):
        folders[:] = sorted(name for name in folders if name != ".git" and Path(place, name) not in ours)
        for file in (Path(place, name) for name in sorted(names) if not name.startswith(".context-")):
            if os.path.isfile(file) and not os.path.islink(file):
                yield file.relative_to(root).as_posix(), file


def checksum(file: Path) -> str:
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()


def draft_in(folder: Path) -> Path:
    return folder / DRAFTS.replace("*", secrets.token_hex(6))


@contextmanager
def written_whole(target: Path) -> Iterator[IO[bytes]]:
    """A private file that takes the place of `target` only once all of it is on disk."""
    draft = draft_in(target.parent)
    try:
        with open(draft, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
    with suppress(OSError):  # Windows cannot open a folder.
        folder = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


@contextmanager
def failing_as(doing: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Unavailable(f"Cannot {doing}: {error.strerror or error}.") from None
