"""Replaces a file's contents in one step, keeping its owner, permissions and symbolic links."""

import os
import stat
import tempfile
from contextlib import suppress


def overwrite(path: str, data: bytes) -> None:
    """Write beside the file that `path` leads to, and then rename, so that none is ever half written."""
    target = os.path.realpath(path)
    before = os.stat(target)
    if not stat.S_ISREG(before.st_mode):
        raise OSError("it is not a regular file")
    if not os.access(target, os.W_OK):  # Renaming would get round that.
        raise OSError("it is read-only")
    handle, temporary = tempfile.mkstemp(prefix=".hlo-lsp-", dir=os.path.dirname(target))
    try:
        with open(handle, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(handle)
        if hasattr(os, "chown"):
            with suppress(PermissionError):
                os.chown(temporary, before.st_uid, before.st_gid)
        os.chmod(temporary, stat.S_IMODE(before.st_mode))
        os.replace(temporary, target)
    except BaseException:
        os.unlink(temporary)
        raise
