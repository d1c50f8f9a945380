"""Tells by a file's first bytes which of XLA's binary forms it has, so that one cut short is known too.

A proto does not name its type. But XLA writes fields in order, so a module starts with its name and its
entry's name, and each envelope around it adds a tag and a length.
"""

import re
from enum import Enum

from hlo_lsp.base.tuples import NamedTuple

_LENGTH = rb"[\x80-\xff]{0,4}[\x00-\x7f]"
_FIRST_FIELD = rb"\n" + _LENGTH
_NAME = rb"[^\x00-\x1f]"
_MODULE = _FIRST_FIELD + rb"(" + _NAME + rb"+)\x12" + _LENGTH + _NAME + rb"+\x1a"
_PLANE = rb"(?:\x08[\x80-\xff]{0,9}[\x00-\x7f])?\x12[\x01-\x7f](?:/host:|/device:|Task Env|Host )()"
_SECOND_FIELD = b"\x12"  # No text has this byte, and each of the protos has it early on.
_MLIR_BYTECODE = b"ML\xefR"
_MLIR_TEXT = r"""(?>\s++|//.*+)*+(?:module\b.*\{|func\.func\b|[#!]\w++ = |"builtin\.module")"""
_BINARY_NAME = r"(?:hlo|hlo_module|xplane|snapshot(?:\.-?[0-9]+)?)\.pb(?:\.gz|\.xz)?\Z"
START_BYTES = 4096  # Enough to tell.


class Form(Enum):
    MODULE = "HloModuleProto"
    HLO_PROTO = "HloProto"  # Or an HloUnoptimizedSnapshot, which has its module in the same field.
    SNAPSHOT = "HloSnapshot"
    STREAMED_SNAPSHOT = "HloUnoptimizedSnapshot"  # As XLA dumps it: a length, the proto, and raw arguments.
    PROFILE = "profile"
    STABLEHLO_BYTECODE = "StableHLO bytecode"


_PATTERNS = {
    Form.MODULE: _MODULE,
    Form.HLO_PROTO: _FIRST_FIELD + _MODULE,
    Form.SNAPSHOT: _FIRST_FIELD * 2 + _MODULE,
    Form.STREAMED_SNAPSHOT: _LENGTH + _FIRST_FIELD + _MODULE,
    Form.PROFILE: _FIRST_FIELD + _PLANE,
}


class Binary(NamedTuple):
    form: Form
    module_name: str  # Empty unless it is a proto of one module.


def binary_form(data: bytes | bytearray) -> Binary | None:
    start = bytes(data[:START_BYTES])
    if start.startswith(_MLIR_BYTECODE):
        return Binary(Form.STABLEHLO_BYTECODE, "")
    if _SECOND_FIELD in start:
        for form, pattern in _PATTERNS.items():
            if match := re.match(pattern, start):
                return Binary(form, match[1].decode(errors="replace"))
    return None


def is_mlir(text: str) -> bool:
    return not text.startswith("HloModule") and bool(re.match(_MLIR_TEXT, text))


def has_binary_name(path: str) -> bool:
    """Such a file counts as one of ours even if its start is damaged, so that the damage is reported."""
    return ".pb" in path and bool(re.search(_BINARY_NAME, path))
