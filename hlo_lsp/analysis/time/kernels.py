"""How long one kernel takes."""

from collections.abc import Callable

from hlo_lsp.analysis.cost.custom_calls import is_marker
from hlo_lsp.analysis.cost.figures import Cost, accessed
from hlo_lsp.analysis.cost.hlo_cost_analysis import TrueCosts
from hlo_lsp.analysis.device_table import Device
from hlo_lsp.analysis.time.figures import MICROSECONDS, Bound, Time
from hlo_lsp.ir.nodes import Instruction, Module

Cycles = Callable[[Instruction], int | None]


class Kernels:
    def __init__(self, module: Module, device: Device, cycles: Cycles | None) -> None:
        self._costs, self._device = module.derived(TrueCosts), device

    def time(self, step: Instruction) -> Time | None:
        cost, doubt = self._costs.of(step), ""
        if cost is None and not is_marker(step):
            cost, doubt = Cost(bytes=accessed(step)), "its arithmetic is unknown"
        if not cost or not any(cost):
            return None
        parts: dict[Bound, float] = {
            "compute": cost.flops / self._device.product_flops["bf16"] / 0.75 * MICROSECONDS,
            "memory": cost.bytes / self._device.memory_bandwidth / 0.85 * MICROSECONDS,
            "latency": 2.0,
        }
        return Time(
            parts["latency"] + max(parts["compute"], parts["memory"]),
            max(parts, key=parts.__getitem__),
            doubt,
        )
