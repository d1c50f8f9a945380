"""The verb that runs a module. The child imports it when it is first asked to."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from hlo_lsp.backend import xla
from hlo_lsp.backend.arrays import Array, Json, given_array, literal_array, random_array
from hlo_lsp.backend.messages import RESULT, Message
from hlo_lsp.backend.recorder import Recorder, expected_values
from hlo_lsp.base.refusal import Refused


def run(
    text: bytes,
    *blobs: bytes,
    build: Json,
    arguments: list[Json],
    probes: list[Any],
    wanted: Json,
    kept: list[Any],
) -> Message:
    """The blobs are the arguments that are given, and then the values that an earlier run `kept`."""
    given = sum(each["blob"] is not None for each in arguments)
    recorder = Recorder(probes, wanted, expected_values(kept, blobs[given:]))
    arrays = [_argument(each, blobs) for each in arguments]
    client = xla.cpu_client(build["replicas"] * build["partitions"])
    try:
        program = xla.compiled(client, text, build, recorder.probe if probes else None)
        *results, _ = xla.executed(client, program, arrays)
    except RuntimeError as error:
        if "RESOURCE_EXHAUSTED" in str(error):
            raise MemoryError from None
        return Message(
            {
                "failure": xla.reason_of(error, lines=4).partition(" <unknown>:0: note: ")[0],
                "is_internal": str(error).startswith("INTERNAL"),
            }
        )
    for device in range(client.device_count()):
        recorder.take((RESULT, device), [each[device] for each in results])
    return recorder.reply()


def _argument(fields: Json, blobs: Sequence[bytes]) -> Array:
    dtype, carried = (_dtype(fields[key]) for key in ("element_type", "carried_type"))
    if fields["blob"] is None:
        array = random_array(dtype, fields["dims"], fields["bound"], fields["seed"])
    elif fields["minor_to_major"] is None:
        array = given_array(blobs[fields["blob"]], fields["source"], dtype, fields["dims"])
    else:
        array = literal_array(blobs[fields["blob"]], dtype, fields["dims"], fields["minor_to_major"])
    return array.astype(carried, copy=False)


def _dtype(element_type: str) -> Any:
    names = {"f": "float", "bf": "bfloat", "s": "int", "u": "uint", "c": "complex", "pred": "bool"}
    match = re.fullmatch("([a-z]+)([0-9]*)(.*)", element_type)
    assert match
    letters, bits, rest = match.groups()
    try:
        return np.dtype(f"{names[letters]}{bits}{rest and '_'}{rest}")
    except TypeError:
        raise Refused(f"NumPy and jaxlib {xla.VERSION} have no type for {element_type}") from None
