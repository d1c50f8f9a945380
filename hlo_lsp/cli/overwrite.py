"""Replaces a file's contents, keeping its owner, permissions, ACL, extended attributes and links."""

import os
import stat
import sys
from contextlib import suppress
from io import FileIO
from typing import BinaryIO

from hlo_lsp.cli.signals import held_back


def overwrite(path: str, data: bytes) -> None:
    """Writes beside the file that `path` leads to, and then renames, so that no file is half written.

    Where a new file could not stand in for the old one, as with hard links, the old one is written into.
    """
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
        if not before or (before.st_nlink == 1 and _copy_access(target, before, temporary)):
            os.replace(temporary, target)
        else:
            _write_into(target, data, temporary)
    finally:
        with held_back(), suppress(OSError):
            os.unlink(temporary)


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


def _copy_access(source: str, before: os.stat_result, path: str) -> bool:
    """Gives `path` the owner, mode and extended attributes of `source`, and says whether it could.

    Linux keeps an ACL among the extended attributes. On other systems Python can read neither.
    """
    if sys.platform != "linux":
        return False
    try:
        os.chown(path, before.st_uid, before.st_gid)
        wanted, inherited = _attributes(source), _attributes(path)
        for name in inherited.keys() - wanted.keys():
            os.removexattr(path, name)
        for name, value in wanted.items() - inherited.items():
            os.setxattr(path, name, value)
        os.chmod(path, stat.S_IMODE(before.st_mode))
    except OSError:
        return False
    return True


def _attributes(path: str) -> dict[str, bytes]:
    return {name: os.getxattr(path, name) for name in os.listxattr(path)}


def _write_into(target: str, data: bytes, spare: str) -> None:
    """Changes the file itself. If that fails, as on a full disk, its old contents are put back.

    `spare` holds all of `data`. It is removed only once the file is whole, whether old or new.
    """
    with held_back(), open(target, "r+b", buffering=0) as file:
        old = file.readall()
        try:
            _fill(file, data)
        except OSError as error:
            try:
                _fill(file, old)
            except OSError:
                kept = f"{spare}.new"
                os.rename(spare, kept)
                raise OSError(f"{error.strerror}; it may be damaged, and its new text is in {kept}") from None
            raise


def _fill(file: FileIO, data: bytes) -> None:
    """The file is cut only at the end, so the room that its old contents take is never given up first."""
    file.seek(0)
    rest = memoryview(data)
    while rest:
        rest = rest[file.write(rest) :]
    os.fsync(file.fileno())
    file.truncate()
