"""The time that products need on the matrix unit: dots, convolutions and attention."""

from math import prod

from hlo_lsp.analysis.cost.custom_calls import (
    CUDNN_ATTENTION,
    GEMM_TARGETS,
    TRANSFORMER_ENGINE_ATTENTION,
    target_of,
)
from hlo_lsp.analysis.cost.figures import first_result, shape_of
from hlo_lsp.analysis.device_table import Device
from hlo_lsp.analysis.time.figures import MICROSECONDS
from hlo_lsp.ir.attributes import config_of, integers
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.syntax.shape import ELEMENT_BITS
from hlo_lsp.syntax.values.backend_config import integer_of

# A GPU cuts the result into square tiles. Each side has its cost for a FLOP, fitted to XLA's table.
_TILES = ((128, 1.0), (64, 1.15))
_LEAST_SPLIT = 512  # Terms of a sum that are worth a core of their own.
# The FlashAttention-3 paper measures cuDNN at 0.4 to 0.65 of an H100's peak, by mask and direction.
_ATTENTION_SHARE = 0.5
_CAUSAL_MASKS = (2, 3, 4, 5)  # In Transformer Engine's NVTE_Mask_Type.
_TPU_ROWS = 128
_TPU_PASSES = {"highest": 6, "high": 3}  # Of bf16, that make up a product of f32.


def product_us(product: Instruction, flops: int, device: Device) -> float:
    at_peak = flops / _peak(product, device) * MICROSECONDS
    if target_of(product).startswith((CUDNN_ATTENTION, TRANSFORMER_ENGINE_ATTENTION)):
        return at_peak / _ATTENTION_SHARE * (0.5 if _is_causal(product) else 1)
    terms = max(flops // (2 * max(first_result(product).element_count, 1)), 1)
    if device.is_gpu:
        sizes = _sizes(product)
        factor = _idle_factor(*sizes, terms, device.cores) if sizes else 1
    else:  # A short sum leaves rows of the matrix unit empty.
        factor = max(_TPU_ROWS / terms, 1) if product.kind != "custom-call" else 1
    return at_peak / device.product_share * factor


def _idle_factor(batch: int, rows: int, columns: int, terms: int, cores: int) -> float:
    """How much longer a product takes for its partly filled tiles, and for cores that are left without one.

    The cores take tiles in waves. If there are too few for one wave, long sums are split among the cores.
    """
    results = batch * rows * columns
    factors = []
    for side, cost in _TILES:
        tiles = batch * -(-rows // side) * -(-columns // side)
        splits = max(min(cores // tiles, terms // _LEAST_SPLIT), 1)
        waves = -(-tiles * splits // cores)
        factors.append(cost * (waves * cores * side * side / (splits * results)))
    return min(factors)


def _sizes(product: Instruction) -> tuple[int, int, int] | None:
    """The batch, rows and columns of a plain dot or of a call to cuBLAS."""
    result = first_result(product)
    if product.kind == "dot":
        batch_rank = len(integers(product, "lhs_batch_dims"))
        columns_from = shape_of(product.operands[0]).rank - len(integers(product, "lhs_contracting_dims"))
    elif target_of(product).startswith(GEMM_TARGETS) and result.rank >= 2:
        batch_rank, columns_from = result.rank - 2, result.rank - 1
    else:
        return None
    parts = result.dims[:batch_rank], result.dims[batch_rank:columns_from], result.dims[columns_from:]
    batch, rows, columns = (abs(prod(part)) for part in parts)
    return batch, rows, columns


def _is_causal(attention: Instruction) -> bool:
    """Then the kernel skips half of the scores."""
    mask = config_of(attention).find("mask_type")
    return integer_of(mask) in _CAUSAL_MASKS or "CAUSAL" in str(mask)


def _peak(product: Instruction, device: Device) -> float:
    """FLOPs a second, for the wider of its two factors."""
    factors = [each for each in map(first_result, product.operands) if each.is_array and each.rank][:2]
    widest = max((each.element_type for each in factors), key=ELEMENT_BITS.__getitem__, default="bf16")
    bits, rates = ELEMENT_BITS[widest], device.product_flops
    if bits <= 16:
        unit = "bf16" if bits == 16 else "f8" if widest.startswith("f") else "s8"
        return rates.get(unit, rates["bf16"])
    asked = product.attributes.get("operand_precision") or str(config_of(product).find("operand_precision"))
    precision = next((word for word in _TPU_PASSES if word in asked.lower()), "")
    if not device.is_gpu:
        return rates["bf16"] / _TPU_PASSES.get(precision, 1)
    is_tf32 = widest == "f32" and precision != "highest"
    return rates.get("f32", device.vector_flops) if is_tf32 else device.vector_flops
