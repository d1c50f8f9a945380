"""Has XLA print a proto or StableHLO as HLO text."""

import json
import os

from hlo_lsp.backend.client import Limits, ask
from hlo_lsp.base.refusal import Refused
from hlo_lsp.syntax.lexis import MAX_CHARACTERS
from hlo_lsp.workspace import device_counts
from hlo_lsp.workspace.forms import Form
from hlo_lsp.workspace.protos import assigned_devices, hlo_proto


def printed_proto(data: bytes, form: Form, path: str | None) -> tuple[str, str]:
    """The text, and a warning about it or "". Raises `Refused`, with a reason that does not name the file."""
    module = hlo_proto(data, form).module
    text, warning = _ask("print-proto", module)
    stated = device_counts.known(*assigned_devices(module), "its device assignment")
    return device_counts.added(text, stated or device_counts.beside(path)), warning


def printed_stablehlo(program: bytes, path: str) -> tuple[str, str]:
    text, warning = _ask("print-stablehlo", program)
    # An operation that has no location is given its place in the StableHLO, in a file called `-`.
    name = json.dumps(os.path.basename(path))
    text = text.replace('source_file="-"', f"source_file={name}")
    return device_counts.added(text, device_counts.of_stablehlo(program)), warning


def _ask(verb: str, data: bytes) -> tuple[str, str]:
    # A model's proto takes XLA 0.1 s and 25 MB for each MB. Only damage or a bug gets near these limits.
    limits = Limits(seconds=30 + len(data) / 2**20, memory_bytes=2 * 2**30 + 50 * len(data))
    reply = ask(verb, [data], limits)
    if len(reply.blobs[0]) > MAX_CHARACTERS:
        raise Refused(f"its text is over {MAX_CHARACTERS >> 20} MB, which is the limit")
    return reply.blobs[0].decode(errors="replace"), reply.fields.get("warning", "")
