"""Convolution."""

from hlo_lsp.base.wording import counted
from hlo_lsp.ir.attributes import dim_labels, integer, value, window
from hlo_lsp.ir.value_kinds import SPARSITY
from hlo_lsp.syntax.shape import Shape
from hlo_lsp.syntax.values.basics import DimLabels
from hlo_lsp.verify.rules.dots import product_type
from hlo_lsp.verify.rules.operation import Operation, from_axes, rule
from hlo_lsp.verify.rules.packing import extra_operands
from hlo_lsp.verify.rules.reductions import window_sizes


@rule("convolution")
def convolution(op: Operation) -> Shape:
    op.at_least(2)
    image, kernel, labels = op.array(0), op.array(1), dim_labels(op.instruction)
    assert labels
    _check_labels(op, labels)
    extra_operands(op)
    batch_groups = _check_groups(op, labels)
    spans = [span.size for span in window(op.instruction)]
    if spans != (kernel_sizes := [kernel.dims[dimension] for dimension in labels.kernel_spatial]):
        wanted = f"size={'x'.join(map(str, kernel_sizes))}" if kernel_sizes else "no dimensions"
        raise op.bad_attribute("window", f"needs {wanted}, to match the kernel: {op.describe(1)}", 1)
    if kernel.dynamic[labels.kernel_output_feature]:
        raise op.bad_operand(1, "a kernel with a static number of output features")
    axes = [(0, False)] * image.rank
    axes[labels.output_batch] = (
        image.dims[labels.input_batch] // batch_groups,
        image.dynamic[labels.input_batch],
    )
    axes[labels.output_feature] = kernel.dims[labels.kernel_output_feature], False
    places = window_sizes(op, [image.dims[dimension] for dimension in labels.input_spatial])
    for n, size in enumerate(places):
        dynamic = image.dynamic[labels.input_spatial[n]] or kernel.dynamic[labels.kernel_spatial[n]]
        axes[labels.output_spatial[n]] = size, dynamic
    return from_axes(product_type(op), axes)


def _check_labels(op: Operation, labels: DimLabels) -> None:
    rank = len(labels.input_spatial) + 2
    for number in (0, 1):
        if op.shapes[number].rank != rank:
            raise op.bad_operand(number, f"operands of rank {rank} for these 'dim_labels'")
    for numbers in (
        (labels.input_batch, labels.input_feature, *labels.input_spatial),
        (labels.kernel_input_feature, labels.kernel_output_feature, *labels.kernel_spatial),
        (labels.output_batch, labels.output_feature, *labels.output_spatial),
    ):
        if sorted(numbers) != list(range(rank)):
            raise op.bad_attribute("dim_labels", "must label each dimension once, as in b01f_01io->b01f")


def _check_groups(op: Operation, labels: DimLabels) -> int:
    """Checks features and batch against the group counts, and gives the batch group count."""
    image, kernel = op.shapes[:2]
    outputs = kernel.dims[labels.kernel_output_feature]
    counts = {name: integer(op.instruction, name, 1) for name in ("feature_group_count", "batch_group_count")}
    for name, count in counts.items():
        if count < 1:
            raise op.bad_attribute(name, "must be at least 1")
        if outputs % count:
            raise op.bad_attribute(name, f"must divide the kernel's {counted(outputs, 'output feature')}", 1)
    feature_groups, batch_groups = counts.values()
    if feature_groups > 1 and batch_groups > 1:
        raise op.bad_attribute("batch_group_count", "must be 1 when 'feature_group_count' is not")
    if image.dims[labels.input_batch] % batch_groups:
        raise op.bad_attribute("batch_group_count", f"must divide the input's batch: {op.describe(0)}", 0)
    # A sparse kernel stores one input feature of each block.
    sides = value(op.instruction, "sparsity_config", SPARSITY, None) or {}
    kept, block = sides["rhs"].get("sparsity", (0, 0)) if "rhs" in sides else (1, 1)
    if kept != 1:
        raise op.bad_attribute("sparsity_config", "must keep one element of each block of rhs, as in 1x4")
    features = kernel.dims[labels.kernel_input_feature] * block
    if image.dims[labels.input_feature] != features * feature_groups:
        groups = f", in each of {feature_groups} groups" if feature_groups > 1 else ""
        raise op.bad_operand(1, f"the kernel's {features} input features to be the input's{groups}", 0)
    return batch_groups
