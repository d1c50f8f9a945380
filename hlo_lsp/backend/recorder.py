"""Takes down what a program's probes hand over, and its result. It runs in the child."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from hlo_lsp.backend.arrays import Array, Json, difference, kind_of, summary, widened
from hlo_lsp.backend.messages import RESULT, Message

_MOST_KEPT_BYTES = 2**28

_Key = tuple[int, ...]  # A probe's number, the device, and the iteration of each loop around it.


class Recorder:
    """`wanted` has the fields of `reports.run.runner.Wanted`. `expected` is what an earlier run kept."""

    def __init__(
        self, probes: Sequence[Sequence[Any]], wanted: Json, expected: dict[_Key, list[Array]]
    ) -> None:
        self._probes, self._wanted, self._expected = probes, wanted, expected
        self._runs: Counter[_Key] = Counter()
        self._shown: Counter[_Key] = Counter()
        self._found: dict[str, list[Any]] = {"values": [], "flags": [], "differences": [], "kept": []}
        self._blobs: list[bytes] = []
        self._kept_bytes = 0

    def probe(self, number: Array, device: Array, *arrays: Array) -> tuple[()]:
        """The arrays are views of XLA's buffers, which it will use again."""
        depth, count, opcode = self._probes[int(number)]
        key = (int(number), int(device), *map(int, arrays[:depth]))
        self.take(key, arrays[depth : depth + count], opcode, arrays[depth + count :])
        return ()

    def take(
        self, key: _Key, leaves: Sequence[Array], opcode: str = "", extras: Sequence[Array] = ()
    ) -> None:
        wanted, found, is_result = self._wanted, self._found, key[0] == RESULT
        self._runs[key[:2]] += 1
        is_picked = key[1] == wanted["device"] and all(map(int.__eq__, key[2:], wanted["iterations"]))
        is_picked &= wanted["only"] is None or key[0] in wanted["only"]
        if is_result or (is_picked and self._shown[key[:2]] < wanted["most_runs"]):
            self._shown[key[:2]] += 1
            found["values"].append([key, [summary(leaf, wanted["most_values"]) for leaf in leaves]])
        if wanted["flags"] and any(flags := _flagged(leaves)):
            trips = int(extras[0]) if opcode == "while" else 0
            chosen = _chosen(opcode, leaves[0], extras) if extras and opcode != "while" else None
            found["flags"].append([key, flags, trips, chosen])
        if wanted["keeps"] and (is_result or self._kept_bytes < _MOST_KEPT_BYTES):
            found["kept"].append(
                [key, [[leaf.dtype.name, leaf.shape] for leaf in leaves], [leaf.tobytes() for leaf in leaves]]
            )
            self._kept_bytes += sum(leaf.nbytes + 200 for leaf in leaves)
        for number, (old, new) in enumerate(zip(self._expected.get(key, ()), leaves, strict=False)):
            if differs := difference(old, new, wanted["tolerance"]):
                found["differences"].append([key, number, differs])

    def reply(self) -> Message:
        blobs = [blob for entry in self._found["kept"] for blob in entry.pop()]
        return Message({**self._found, "runs": list(self._runs.items())}, blobs)


def expected_values(kept: Sequence[Sequence[Any]], blobs: Sequence[bytes]) -> dict[_Key, list[Array]]:
    data = iter(blobs)
    return {
        tuple(key): [np.frombuffer(next(data), dtype).reshape(dims) for dtype, dims in leaves]
        for key, leaves in kept
    }


def _flagged(leaves: Sequence[Array]) -> list[list[int]]:
    """The numbers of the leaves that have a NaN, and of those that have an infinity."""
    inexact = [(n, widened(leaf)) for n, leaf in enumerate(leaves) if kind_of(leaf.dtype) in "fc"]
    odd = [(n, leaf) for n, leaf in inexact if not np.isfinite(leaf).all()]
    return [[n for n, leaf in odd if test(leaf).any()] for test in (np.isnan, np.isinf)]


def _chosen(opcode: str, value: Array, operands: Sequence[Array]) -> list[list[int]]:
    """The numbers of the operands that have a NaN, and an infinity, at an element where the value has one.

    Of a select's operands, only the elements that it takes count.
    """
    taken = [False, operands[0], ~operands[0]] if opcode == "select" else [True] * len(operands)
    return [
        [
            n
            for n, each in enumerate(operands)
            if (test(widened(each)) & test(widened(value)) & taken[n]).any()
        ]
        for test in (np.isnan, np.isinf)
    ]
