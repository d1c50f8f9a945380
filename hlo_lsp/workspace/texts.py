"""A module's text, whichever form its file has. Reading plain text imports nothing of the others."""

from hlo_lsp.base.refusal import Refused
from hlo_lsp.workspace import bundles, disk
from hlo_lsp.workspace.forms import Form, binary_form, is_mlir


class PrintedText(str):
    """HLO that XLA has just printed from a proto or from StableHLO. It is in no file."""

    warning = ""
    proto = b""  # What it was printed from, unless that is StableHLO or a file that can be read again.


def read_hlo(path: str, with_stablehlo: bool = True) -> str:
    """A file's text, or for a proto or StableHLO the HLO that XLA prints. Raises `Refused`."""
    return hlo_of(disk.whole(path)[0], path, with_stablehlo)


def hlo_of(data: bytes | bytearray, path: str, with_stablehlo: bool = True) -> str:
    """The same, for contents that are at hand."""
    binary = binary_form(data)
    if not binary:
        text = disk.decoded(path, data).text
        return (
            _printed(path, text.encode(errors="replace"), None) if with_stablehlo and is_mlir(text) else text
        )
    if binary.form is Form.PROFILE:
        return hlo_of(_only_module(bytes(data), path), path)
    if binary.form is not Form.STABLEHLO_BYTECODE:
        return _printed(path, bytes(data), binary.form)
    if not with_stablehlo:
        raise disk.Unfit(path, "not-hlo", "This is StableHLO bytecode. 'hlo-lsp print' turns it into HLO.")
    return _printed(path, bytes(data), None)


def _only_module(profile: bytes, path: str) -> bytes:
    """A profile with several is read as a folder, which standard input cannot be."""
    with disk.naming(path):
        protos = list(bundles.members(profile).values())
        if len(protos) != 1:
            advice = "; name its file, and pick one with --module" if protos else ""
            raise Refused(f"this profile holds {len(protos) or 'no'} HLO modules{advice}")
    return protos[0]


def _printed(path: str, data: bytes, form: Form | None) -> PrintedText:
    """`form` is that of a proto, or None for StableHLO."""
    from hlo_lsp.workspace.printing import printed_proto, printed_stablehlo

    with disk.naming(path):
        text, warning = printed_proto(data, form, path) if form else printed_stablehlo(data, path)
    printed = PrintedText(text)
    printed.warning = warning
    printed.proto = data if form and not disk.is_file(path) else b""
    return printed
