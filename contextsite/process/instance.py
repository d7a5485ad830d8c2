"""One running Context per data folder."""

import os
import sys
from pathlib import Path

from contextsite.errors import Conflict


def claim(home: Path) -> int:
    """Lock the data folder for as long as the returned descriptor is open. It survives `exec`."""
    descriptor = os.open(home / "running.lock", os.O_RDWR | os.O_CREAT, 0o600)
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        os.close(descriptor)
        raise Conflict(f"The data folder {home} is in use by a running Context. Stop that one first.") from None
    os.set_inheritable(descriptor, True)
    return descriptor


def is_claimed(home: Path) -> bool:
    try:
        os.close(claim(home))
    except Conflict:
        return True
    return False
