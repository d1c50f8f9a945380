"""What custom calls cost, where their target or their `backend_config` says enough. XLA gives them -1."""

import json
import re
from collections.abc import Callable
from math import prod
from typing import Any

from hlo_lsp.analysis.cost.figures import FREE, Cost, accessed, first_result, shape_of, size
from hlo_lsp.analysis.cost.products import convolution_flops, dot_flops
from hlo_lsp.analysis.sizes import data_bytes
from hlo_lsp.ir.attributes import backend_config, string
from hlo_lsp.ir.nodes import Instruction

# On a TPU this is JSON. On a GPU it is JSON within an MLIR string, where a quote is `\22`.
_ESTIMATE = re.compile(r"cost_estimate[^{}]{0,20}\{([^{}]{0,500})\}")
_FIGURE = re.compile(r'(flops|transcendentals|bytes_accessed)(?>\\22|[\\":= ])++([0-9]{1,30})')
_MARKER = re.compile(
    r"Sharding|SPMD(?:FullToShard|ShardToFull)Shape|xla\.sdy\..*|annotate_device_placement|MoveTo(?:Host|Device)"
    r"|LayoutConstraint|AllocateBuffer|CreateBuffer|Pin|Unpin|ConcatBitcast|AsyncCollective(?:Start|Done)"
    r"|AssumeGatherIndicesInBound|GatherScatterIndicesBitpacked"
)


def target_of(call: Instruction) -> str:
    return string(call, "custom_call_target")


def is_marker(instruction: Instruction) -> bool:
    """Whether it is a custom call that only tells the compiler something, and runs no kernel."""
    return instruction.kind == "custom-call" and bool(_MARKER.fullmatch(target_of(instruction)))


def custom_call_cost(call: Instruction) -> Cost | None:
    target = target_of(call)
    rule = next((rule for prefix, rule in _LIBRARIES.items() if target.startswith(prefix)), _estimated)
    try:
        return rule(call)
    except (LookupError, TypeError, ValueError, RecursionError):
        return None  # The verifier does not hold a library call's operands and config to its target.


def _estimated(call: Instruction) -> Cost | None:
    """A Pallas kernel's own `cost_estimate`. Protocol buffers leave a zero out."""
    estimate = _ESTIMATE.search(backend_config(call))
    if not estimate:
        return None
    figures = {name: int(digits) for name, digits in _FIGURE.findall(estimate[1])}
    return Cost(*(figures.get(name, 0) for name in ("flops", "transcendentals", "bytes_accessed")))


def _config(call: Instruction, section: str) -> Any:
    """Older dumps have the section at the top level."""
    config = json.loads(backend_config(call))
    return config[section] if section in config else config  # noqa: SIM401, as it may be no dictionary.


def _moved(call: Instruction) -> int:
    """A library's scratch space comes last among its results, and is not traffic."""
    results = shape_of(call).elements
    has_scratch = len(results) > 1 and results[-1].rank == 1 and results[-1].element_type in ("s8", "u8")
    return accessed(call) - (data_bytes(results[-1]) if has_scratch else 0)


def _gemm(call: Instruction) -> Cost:
    numbers = _config(call, "gemm_backend_config")["dot_dimension_numbers"]
    contracting = map(int, dict(numbers).get("lhs_contracting_dimensions", ()))
    flops = dot_flops(shape_of(call.operands[0]), contracting, first_result(call).element_count)
    return Cost(flops, 0, _moved(call))


def _block_scaled_dot(call: Instruction) -> Cost:
    return Cost(
        dot_flops(shape_of(call.operands[0]), [-1], first_result(call).element_count), 0, _moved(call)
    )


def _triangular_solve(call: Instruction) -> Cost:
    a, b = call.operands
    return Cost(dot_flops(shape_of(a), [-1], shape_of(b).element_count), 0, _moved(call) - size(a) // 2)


def _convolution(call: Instruction) -> Cost | None:
    """A backward call has the window and labels of the forward convolution, and the same products."""
    first, second, result = shape_of(call.operands[0]), shape_of(call.operands[1]), first_result(call)
    image, kernel, output = {
        "__cudnn$convBackwardInput": (result, second, first),
        "__cudnn$convBackwardFilter": (first, result, second),
    }.get(target_of(call), (first, second, result))
    flops = convolution_flops(call, image, kernel, output)
    return None if flops is None else Cost(flops, 0, _moved(call))


def _attention(call: Instruction) -> Cost:
    """Forward, scores are made and applied. Backward, they are made again, and there are four gradients."""
    dimensions = _config(call, "cudnn_fmha_backend_config")["intermediate_tensor_shape"]["dimensions"]
    scores = abs(prod(map(int, dimensions[:8])))
    query, value = (abs(shape_of(call.operands[number]).dims[-1]) for number in (0, 2))
    width = 3 * query + 2 * value if "Backward" in target_of(call) else query + value
    return Cost(2 * scores * width, scores, _moved(call))


_LIBRARIES: dict[str, Callable[[Instruction], Cost | None]] = {
    "__cublas$gemm": _gemm,
    "__cublas$lt$matmul": _gemm,
    "__cublas$triangularSolve": _triangular_solve,
    "__cudnn$convReorder": lambda call: Cost(bytes=accessed(call)),
    "__cudnn$conv": _convolution,
    "__cudnn$fmha": _attention,
    "__cudnn$blockScaledDot": _block_scaled_dot,
    "__xla_internal_call_marker_": lambda _: FREE,
}
