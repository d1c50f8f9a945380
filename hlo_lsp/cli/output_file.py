"""Writes the file that a flag such as `--html` asks for."""

import os

from hlo_lsp.base.refusal import Refused
from hlo_lsp.cli.overwrite import overwrite
from hlo_lsp.workspace.disk import outer_file
from hlo_lsp.workspace.file import File


def write_output(out: str, source: File, text: str, flag: str = "--html") -> None:
    if source.path and os.path.exists(out) and os.path.samefile(out, outer_file(source.path)):
        raise Refused(f"{out} is the dump itself; give {flag} another file")
    page = text.encode(errors="replace")
    try:
        if os.path.exists(out) and not os.path.isfile(out):  # A pipe or device has no old page to keep.
            with open(out, "wb") as stream:
                stream.write(page)
        else:
            overwrite(out, page)
    except OSError as error:
        raise Refused(f"cannot write {out}: {error.strerror or error}") from None
