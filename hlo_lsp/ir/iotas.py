"""Writes out the devices that an iota such as `<=[2,4]T(1,0)` stands for. Callers bound its size."""

from collections.abc import Sequence

from hlo_lsp.syntax.values.devices import Iota


def iota_devices(iota: Iota) -> list[int]:
    """The numbers from 0, reshaped, transposed and flattened again."""
    strides, stride = [], 1
    for size in reversed(iota.sizes):
        strides.append(stride)
        stride *= size
    return strided_offsets([(iota.sizes[dimension], strides[-1 - dimension]) for dimension in iota.order])


def strided_offsets(dimensions: Sequence[tuple[int, int]]) -> list[int]:
    """Of every element of an array with these sizes and strides, the last dimension moving fastest."""
    offsets = [0]
    for size, stride in dimensions:
        if size != 1:
            offsets = [offset + step * stride for offset in offsets for step in range(size)]
    return offsets
