"""The true figures where XLA's are plainly wrong. Those of a fusion are in `fusions.py`."""

from collections.abc import Callable
from math import prod

from hlo_lsp.analysis.cost.figures import FREE, Cost, elements, first_result, shape_of, size
from hlo_lsp.analysis.cost.products import real_flops
from hlo_lsp.analysis.cost.rules import Callees, whole_dimension
from hlo_lsp.analysis.sizes import data_bytes
from hlo_lsp.ir.attributes import integer, integers
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.ir.opcode_traits import Trait
from hlo_lsp.ir.opcodes import opcodes_with

Correction = Callable[[Instruction, Callees, Cost], Cost]  # The last argument is XLA's cost.


def _nothing(at: Instruction, callees: Callees, xla: Cost) -> Cost:
    """A barrier only hands its operand on, and a done only waits for what its start is counted for."""
    return FREE


def _start(at: Instruction, callees: Callees, xla: Cost) -> Cost:
    """Its state repeats its operands, which XLA counts as written."""
    state = shape_of(at).elements
    return xla._replace(bytes=sum(map(data_bytes, state[:2]))) if len(state) > 1 else xla


def _message(at: Instruction, callees: Callees, xla: Cost) -> Cost:
    """A send reads its data, and a recv writes it."""
    return Cost(bytes=data_bytes(first_result(at)))


def _product(at: Instruction, callees: Callees, xla: Cost) -> Cost:
    return xla._replace(flops=real_flops(xla.flops, shape_of(at)))


def _triangular_solve(at: Instruction, callees: Callees, xla: Cost) -> Cost:
    """Half of the matrix is zeros."""
    return xla._replace(flops=real_flops(xla.flops // 2, shape_of(at)))


def _fft(at: Instruction, callees: Callees, xla: Cost) -> Cost:
    """The dimensions are transformed in turn, so their levels add up. XLA multiplies them."""
    levels = sum(max(length.bit_length() - 1, 0) for length in integers(at, "fft_length"))
    return xla._replace(flops=8 * levels * elements(at.operands[0]))


def length_along(at: Instruction) -> int:
    """Of its first operand, along the dimension that it works on."""
    dims = shape_of(at.operands[0]).dims
    return abs(prod(dims[dimension] for dimension in integers(at, "dimensions") if dimension < len(dims)))


def _sort(at: Instruction, callees: Callees, xla: Cost) -> Cost:
    """Each row is sorted on its own. XLA sorts the whole array as one."""
    return xla._replace(flops=elements(at.operands[0]) * max(length_along(at) - 1, 0).bit_length())


def _topk(at: Instruction, callees: Callees, xla: Cost) -> Cost:
    """Each element goes through a heap of k. XLA counts nothing."""
    return xla._replace(flops=elements(at.operands[0]) * integer(at, "k", 1).bit_length())


def _scan(at: Instruction, callees: Callees, xla: Cost) -> Cost:
    """The callee runs once a step, on whole slices. XLA runs it once for each element of one operand."""
    return callees[0].times(length_along(at))._replace(bytes=xla.bytes)


def _reduce_window(at: Instruction, callees: Callees, xla: Cost) -> Cost:
    """Where each window is a whole row, XLA adds the rows to their length, and should multiply."""
    span = whole_dimension(at)
    return callees[0].times(elements(at) // span * (span - 1))._replace(bytes=xla.bytes) if span else xla


def _batch_norm(flops_an_element: int) -> Correction:
    """XLA counts nothing."""
    return lambda at, _, xla: xla._replace(flops=flops_an_element * elements(at.operands[0]))


CORRECTIONS: dict[str, Correction] = {
    **dict.fromkeys(opcodes_with(Trait.DONE), _nothing),
    "opt-barrier": _nothing,
    "get-dimension-size": lambda at, _, __: Cost(bytes=size(at)),
    "copy-start": _start,
    "all-gather-start": _start,
    "collective-permute-start": _start,
    "send": _message,
    "recv": _message,
    "dot": _product,
    "convolution": _product,
    "triangular-solve": _triangular_solve,
    "fft": _fft,
    "sort": _sort,
    "topk": _topk,
    "scan": _scan,
    "reduce-window": _reduce_window,
    # It subtracts the mean, divides, scales and shifts. Training also sums the elements and their squares.
    "batch-norm-inference": _batch_norm(4),
    "batch-norm-training": _batch_norm(7),
    # It centres, takes two sums and a product for one of them, and then five steps to the gradient.
    "batch-norm-grad": _batch_norm(9),
}
