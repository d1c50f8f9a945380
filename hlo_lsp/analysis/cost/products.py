"""The FLOPs of dots and convolutions. A multiplication and its addition count as two."""

from collections.abc import Iterable
from functools import lru_cache
from math import gcd, prod

from hlo_lsp.base.cancellation import paced
from hlo_lsp.ir.attributes import dim_labels, integer, window
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.syntax.shape import Shape
from hlo_lsp.syntax.values.basics import WindowDimension

_MOST_STEPS = 2**20


def dot_flops(lhs: Shape, contracting: Iterable[int], result_elements: int) -> int:
    return 2 * result_elements * prod(abs(lhs.dims[dimension]) for dimension in contracting)


def real_flops(flops: int, result: Shape) -> int:
    """A complex product with its addition is four real multiplications and four additions."""
    return 4 * flops if result.element_type in ("c64", "c128") else flops


def convolution_flops(instruction: Instruction, image: Shape, kernel: Shape, output: Shape) -> int | None:
    """Products with padding, or with the holes of a dilation, do not count."""
    labels = dim_labels(instruction)
    if labels is None:
        return None
    features = image.dims[labels.input_feature] // max(integer(instruction, "feature_group_count", 1), 1)
    batch = image.dims[labels.input_batch] // max(integer(instruction, "batch_group_count", 1), 1)
    count = abs(features * batch * output.dims[labels.output_feature])
    spatial = labels.input_spatial, labels.kernel_spatial, labels.output_spatial
    for along, of_image, of_kernel, of_output in zip(window(instruction), *spatial, strict=False):
        sizes = abs(image.dims[of_image]), abs(kernel.dims[of_kernel]), abs(output.dims[of_output])
        if min(sizes[1:]) > _MOST_STEPS or min(along.stride, along.base_dilation, along.window_dilation) < 1:
            return None
        count *= valid_positions(along, *sizes)
    return 2 * count


@lru_cache(maxsize=1024)
def valid_positions(along: WindowDimension, image: int, kernel: int, output: int) -> int:
    """How many pairs of a kernel index and an output index fall on a real element of the image.

    A pair falls on `output index * stride + kernel index * window dilation - low padding`. The loop takes
    the shorter of the two ranges, and the other is counted by solving for it.
    """
    (few, few_step), (many, step) = sorted([(kernel, along.window_dilation), (output, along.stride)])
    dilation, count = along.base_dilation, 0
    common = gcd(step, dilation)
    period = dilation // common
    inverse = pow(step // common, -1, period)
    for index in paced(range(few)):
        offset = index * few_step - along.padding_low
        if offset % common == 0:
            first = max(0, -(offset // step))
            first += (-offset // common * inverse - first) % period
            last = min(many - 1, ((image - 1) * dilation - offset) // step)
            count += max(0, (last - first) // period + 1)
    return count
