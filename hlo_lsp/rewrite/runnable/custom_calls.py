"""Writes the custom calls of other devices as plain HLO, where their meaning is public."""

from collections.abc import Callable, Sequence
from math import pi, sqrt

from hlo_lsp.analysis.cost.custom_calls import GEMM_TARGETS, config_integers, target_of
from hlo_lsp.ir.attributes import config_of
from hlo_lsp.ir.element_types import COMPLEX, FLOATS
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.rewrite.runnable.lines import Lines, braced
from hlo_lsp.rewrite.runnable.shard_maps import SHARD_MAP_TARGETS, write_shard_map_edge
from hlo_lsp.syntax.shape import Shape, array

_UNCHANGED = frozenset(
    {"Sharding", "xla.sdy.FuncResultSharding", "xla.sdy.PropagationBarrier", "LayoutConstraint"}
    | {"annotate_device_placement", "MoveToHost", "MoveToDevice"}
    | {"AssumeGatherIndicesInBound", "GatherScatterIndicesBitpacked"}
)
_CPU_TARGETS = ("lapack_", "TopK")


def runs_on_cpu(call: Instruction) -> bool:
    return target_of(call).startswith(_CPU_TARGETS)


def write_custom_call(lines: Lines, call: Instruction, operands: Sequence[str], result: Shape) -> bool:
    """False if there is no way to."""
    target = target_of(call)
    try:
        if target in _UNCHANGED:
            (operand,) = operands
            lines.add("copy", result.bare, operand)
        elif target == "AllocateBuffer":
            lines.filled(result, 0)
        elif target == "ConcatBitcast":
            (dimension,) = (
                n for n, size in enumerate(lines.shape(operands[0]).dims) if size != result.dims[n]
            )
            lines.add("concatenate", result.bare, *operands, dimensions=braced([dimension]))
        elif target in SHARD_MAP_TARGETS:
            write_shard_map_edge(lines, call, operands, result.bare)
        elif target in GEMM_TARGETS:
            _gemm(lines, call, operands, result)
        else:
            return False
    except (LookupError, TypeError, ValueError):
        return False  # The verifier does not hold a library call's operands and config to its target.
    return True


def _gemm(lines: Lines, call: Instruction, operands: Sequence[str], result: Shape) -> None:
    """`activation(alpha * dot(a, b) + beta * c + bias)`, and then any scratch space."""
    config, output = config_of(call), result.elements[0] if result.is_tuple else result
    alpha, imaginary, beta = (
        float(str(config.find(key) or 0)) for key in ("alpha_real", "alpha_imag", "beta")
    )
    steps = str(config.find("epilogue") or "DEFAULT").split("_")
    if imaginary or len(result.elements) > 2:
        raise ValueError
    # cuBLAS sums narrow floats in f32.
    is_narrow = output.element_type in FLOATS - {"f64"}
    shape, (a, b, *rest) = array("f32" if is_narrow else output.element_type, output.dims), operands
    dimensions = {
        f"{side}_{role}_dims": braced(
            config_integers(call, "dot_dimension_numbers", f"{side}_{role}_dimensions")
        )
        for side in ("lhs", "rhs")
        for role in ("batch", "contracting")
    }

    def widened(name: str) -> str:
        return lines.converted(name, shape.element_type)

    def scaled(name: str, factor: float) -> str:
        return name if factor == 1 else lines.add("multiply", shape, name, lines.filled(shape, factor))

    value = scaled(lines.add("dot", shape, widened(a), widened(b), **dimensions), alpha)
    if beta:
        value = lines.add("add", shape, value, scaled(widened(rest.pop(0)), beta))
    for step in steps:
        if step == "BIAS":
            along = output.layout.minor_to_major[0] if output.layout else output.rank - 1
            bias = lines.add("broadcast", shape, widened(rest.pop(0)), dimensions=braced([along]))
            value = lines.add("add", shape, value, bias)
        elif step != "DEFAULT" and shape.element_type not in COMPLEX:
            value = _ACTIVATIONS[step](lines, value)
    value = lines.add("convert", output.bare, value)
    if result.is_tuple:
        lines.joined([value, *(lines.filled(each, 0) for each in result.elements[1:])])


def _relu(lines: Lines, x: str) -> str:
    return lines.add("maximum", lines.shape(x), x, lines.filled(lines.shape(x), 0))


def _gelu(lines: Lines, x: str) -> str:
    """The approximation by tanh, which is the one that XLA folds into a product."""
    shape = lines.shape(x)

    def apply(opcode: str, *operands: str | float) -> str:
        names = [each if isinstance(each, str) else lines.filled(shape, each) for each in operands]
        return lines.add(opcode, shape, *names)

    cube = apply("multiply", x, apply("multiply", x, x))
    inner = apply("multiply", sqrt(2 / pi), apply("add", x, apply("multiply", 0.044715, cube)))
    return apply("multiply", x, apply("multiply", 0.5, apply("add", 1, apply("tanh", inner))))


_ACTIVATIONS: dict[str, Callable[[Lines, str], str]] = {"RELU": _relu, "GELU": _gelu}
