"""The only file that knows jaxlib's private API. Each verb takes bytes and options, and gives a reply."""

import re
import sys
from collections.abc import Callable
from typing import Any

from jaxlib import version, xla_client

from hlo_lsp.backend.messages import Message
from hlo_lsp.backend.module_proto import prepared
from hlo_lsp.base.refusal import Refused

VERSION: str = version.__version__

# The module that holds the HLO classes has had several names.
_hlo: Any = sys.modules[xla_client.XlaComputation.__module__]
_DAMAGED = "this HLO proto is cut short or damaged"
_NEWER = f"comes from a newer XLA than that of jaxlib {VERSION}"
_UPGRADE = "Upgrade jaxlib, or name a Python that has a newer one"
_PARTLY_NEWER = f"the proto {_NEWER}, so its text lacks the attributes that were added since. {_UPGRADE}"
_MOST_CONSTANT_BYTES = 4 * 2**20
_STATUS = re.compile(r"^(?:[A-Z_]+: )?(?:RET_CHECK failure \(\S+\) )?")
_MLIR_PLACE = re.compile(r"^(?:-|<unknown>):([0-9]+)(?::[0-9]+)?: error: ")


def _print_proto(proto: bytes) -> Message:
    try:
        ready = prepared(proto, _round_trip, wants_local_ids=version.__version_info__ >= (0, 7, 2))
    except ValueError:
        raise Refused(_DAMAGED) from None
    try:
        module = _hlo.HloModule.from_serialized_hlo_module_proto(ready.proto)
        text = _text(module, len(proto))
    except (RuntimeError, UnicodeDecodeError) as error:
        _require_whole(ready.proto)
        if opcode := re.search(r"Unknown opcode: ([a-z0-9-]+)$", str(error), re.MULTILINE):
            raise Refused(f"it {_NEWER}, which has no '{opcode[1]}'. {_UPGRADE}") from None
        raise Refused(f"it is damaged, or from an XLA unlike jaxlib {VERSION}'s: {_reason(error)}") from None
    if module.name in ("", "_"):  # What XLA calls a module without a name.
        _require_whole(ready.proto)
    return Message({"warning": _PARTLY_NEWER if ready.has_unknown_fields else ""}, [text])


def _require_whole(prepared_proto: bytes) -> None:
    if not xla_client.XlaComputation(prepared_proto).name():
        raise Refused(_DAMAGED) from None


def _round_trip(proto: bytes) -> bytes:
    return bytes(xla_client.XlaComputation(proto).as_serialized_hlo_module_proto())


def _print_stablehlo(program: bytes) -> Message:
    """It may be text or bytecode."""
    try:
        computation = xla_client._xla.mlir.mlir_module_to_xla_computation(
            program, use_tuple_args=False, return_tuple=False
        )
        text = _text(computation.get_hlo_module(), len(program))
    except (RuntimeError, UnicodeDecodeError) as error:
        raise Refused(f"jaxlib {VERSION} cannot turn this StableHLO into HLO: {_reason(error)}") from None
    return Message({}, [text])


def _text(module: Any, source_bytes: int) -> bytes:
    """As XLA dumps it, but with its constants written out, unless they are megabytes of weights."""
    options = _hlo.HloPrintOptions()
    text: str = module.to_string(options)
    if "{...}" in text and source_bytes < len(text) + _MOST_CONSTANT_BYTES:
        options.print_large_constants = True
        text = module.to_string(options)
    return text.encode()


def _reason(error: Exception) -> str:
    reason = _STATUS.sub("", str(error).strip().partition("\n")[0])
    return _MLIR_PLACE.sub(lambda place: f"line {place[1]}: " if place[1] != "0" else "", reason)[:300]


VERBS: dict[str, Callable[..., Message]] = {"print-proto": _print_proto, "print-stablehlo": _print_stablehlo}
