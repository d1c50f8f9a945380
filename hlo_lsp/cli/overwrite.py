"""Replaces a file's contents in one step, keeping its owner, permissions and symbolic links."""

import os
import stat
from contextlib import suppress
from typing import BinaryIO


def overwrite(path: str, data: bytes) -> None:
    """Write beside the file that `path` leads to, and then rename, so that no file is half written."""
    target = os.path.realpath(path)
    before = os.stat(path) if os.path.exists(path) else None
    if before and not stat.S_ISREG(before.st_mode):
        raise OSError("it is not a regular file")
    if before and not os.access(target, os.W_OK):  # Renaming would get round that.
        raise OSError("it is read-only")
    # The name is known before the file exists, so a signal at any point finds it to remove.
    temporary = os.path.join(os.path.dirname(target), f".hlo-lsp-{os.urandom(8).hex()}")
    mode = 0o600 if before else 0o666
    try:
        if not _create_when_complete(temporary, data, mode):
            with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
                _store(file, data)
        if before:
            _copy_access(before, temporary)
        os.replace(temporary, target)
    except BaseException:
        with suppress(OSError):
            os.unlink(temporary)
        raise


def _create_when_complete(path: str, data: bytes, mode: int) -> bool:
    """On most of Linux's file systems a file can be named last, so that even SIGKILL leaves no part."""
    if not hasattr(os, "O_TMPFILE"):
        return False
    try:
        with open(os.open(os.path.dirname(path), os.O_TMPFILE | os.O_WRONLY, mode), "wb") as file:
            _store(file, data)
            # Python follows the link in /proc only if it is given a descriptor, which is otherwise unused.
            os.link(f"/proc/self/fd/{file.fileno()}", path, src_dir_fd=file.fileno())
    except OSError:
        return False
    return True


def _store(file: BinaryIO, data: bytes) -> None:
    file.write(data)
    file.flush()
    os.fsync(file.fileno())


def _copy_access(before: os.stat_result, path: str) -> None:
    """This may fail: a container cannot name every owner, and some file systems have no owners."""
    if hasattr(os, "chown"):
        for owner, group in ((-1, before.st_gid), (before.st_uid, -1)):
            with suppress(OSError):
                os.chown(path, owner, group)
    with suppress(OSError):
        os.chmod(path, stat.S_IMODE(before.st_mode))
