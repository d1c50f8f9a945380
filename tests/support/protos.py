"""Small protos and a profile, which `tests/data/protos/make.py` made, and ways to wrap and spoil them."""

import lzma
import venv

from hlo_lsp.workspace.forms import Form
from hlo_lsp.workspace.protos import hlo_proto
from tests.support.modules import DATA

PROTOS = DATA / "protos"
HLO_PROTO = (PROTOS / "layer.hlo.pb").read_bytes()
MODULE = hlo_proto(HLO_PROTO, Form.HLO_PROTO).module
PROFILE = lzma.decompress((PROTOS / "host.xplane.pb.xz").read_bytes())
TEXT = (PROTOS / "layer.txt").read_text()


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, value):
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def saved(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def chain(opcodes, first_id, more=b""):
    """A module of scalars: a parameter, and then each opcode in turn. `more` is added to the last one."""
    scalar = field(2, 11)
    instructions = [
        field(1, b"v%d" % at) + field(2, opcode) + field(3, scalar) + field(35, first_id + at)
        for at, opcode in enumerate([b"parameter", *opcodes])
    ]
    for at in range(1, len(instructions)):
        instructions[at] += field(36, varint(first_id + at - 1))
    instructions[-1] += more
    signature = field(1, scalar) + field(2, scalar) + field(3, b"v0")
    body = b"".join(field(2, each) for each in instructions)
    main = field(1, b"main") + body + field(4, signature) + field(5, 1) + field(6, first_id + len(opcodes))
    return field(1, b"chain") + field(2, b"main") + field(3, main) + field(4, signature) + field(6, 1)


def bare_python(folder):
    """One without jaxlib."""
    venv.create(folder, symlinks=True)
    return str(folder / "bin" / "python")
