"""Runs one module in the child process, as often as a question needs."""

import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from math import prod
from typing import Any

from hlo_lsp.analysis.cost.custom_calls import target_of
from hlo_lsp.analysis.memory.timeline import peaks
from hlo_lsp.backend.client import Limits, TimedOut, ask
from hlo_lsp.backend.messages import Message
from hlo_lsp.base.refusal import Refused
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.base.wording import counted, shortened, size_text
from hlo_lsp.ir.attributes import integer, partition_count, replica_groups, source_target_pairs
from hlo_lsp.ir.nodes import Instruction, Module
from hlo_lsp.ir.opcode_traits import Family, Trait
from hlo_lsp.ir.opcodes import opcodes_with
from hlo_lsp.reports.report import NoAnswer, measured, require_entry
from hlo_lsp.reports.run.arguments import Argument, arguments_of
from hlo_lsp.reports.run.records import RunOptions
from hlo_lsp.rewrite.runnable.lowering import Unrunnable, lowered
from hlo_lsp.rewrite.runnable.probes import Probed
from hlo_lsp.rewrite.runnable.shard_maps import MOST_DEVICES, SHARD_MAP_TARGETS, mesh_of
from hlo_lsp.rewrite.runnable.signature import Devices, array_leaves, flat_text
from hlo_lsp.verify.checked import Checked
from hlo_lsp.verify.rules.groups import numbering_of

_PER_DEVICE = opcodes_with(Family.COLLECTIVE) | opcodes_with(Trait.NAMES_DEVICE)
_PARTITIONER = ("spmd-partitioner", "spmd-partitioning", "sharding-propagation")
_SHARE_OF_MEMORY = 0.75
_MOST_SECONDS = 10**6  # The child's timer takes no infinity.
_SMALL_BYTES = 2**20


class XlaFailed(Refused):
    """XLA gave an error as it compiled or ran the module."""

    is_internal = False  # XLA's own checks failed, so the fault is XLA's.


class Wanted(NamedTuple):
    """What the child takes down."""

    most_values: int = 4096  # A larger array is only summed up.
    most_runs: int = 0  # Of each probe.
    iterations: tuple[int, ...] = ()  # The runs to take: those whose iterations start so.
    device: int = 0
    only: tuple[int | None, ...] | None = None  # The probes to take them from, if not all.
    flags: bool = False  # Every value with a NaN or an infinity.
    keeps: bool = False  # All values, to compare another run with.
    tolerance: float | None = None


_USUAL = Wanted()


class Runner:
    def __init__(
        self, checked: Checked, module: Module, options: RunOptions, deadline: float | None = None
    ) -> None:
        """Raises `Refused` if the module cannot run here. It must be a real one, and not a string's mask."""
        require_entry(module, "result")
        if checked.has_errors(module):
            raise NoAnswer(f"'{shortened(module.name)}' has errors, so it cannot run")
        self.checked, self.module, self.options = checked, module, options
        self.deadline = deadline or time.monotonic() + min(options.timeout, _MOST_SECONDS)
        assert module.entry and module.entry.root and module.entry.root.shape
        self.shape, self.compiles = module.entry.root.shape, 0
        self.lowered = lowered(module)
        self.devices = _devices(module)
        if self.devices.total > MOST_DEVICES:
            raise Refused(f"it needs {self.devices.total:,} devices, and a run may have {MOST_DEVICES}")
        copies = self.devices.total
        self._bytes = copies * sum(peak.bytes for peak in measured(module).derived(peaks).values())
        if self._bytes > _memory_bytes():
            on = f" on {counted(copies, 'device')}" if copies > 1 else ""
            raise Refused(
                f"it would need {size_text(self._bytes)} of memory{on} (our estimate), and a run may have "
                f"{size_text(_memory_bytes())} of this machine's. Extract a smaller part"
            )
        self.arguments: Sequence[Argument] = arguments_of(
            module, options.inputs, options.seed, self.devices.total
        )

    def probed(self, wanted: Callable[[Instruction], bool] = lambda _: True) -> Probed:
        return Probed(self.lowered, self.devices, wanted)

    def run(
        self,
        wanted: Wanted = _USUAL,
        probed: Probed | None = None,
        earlier: Message | None = None,
        without: Sequence[str] = (),
        dump_to: str = "",
    ) -> Message:
        """`without` names passes. With `earlier`, a run that kept its values, it finds the differences."""
        stacked = [n for n, each in enumerate(self.arguments) if each.is_stacked]
        text = flat_text(probed.draft if probed else self.lowered.draft, self.devices, stacked)
        blobs, arguments = [text.encode()], []
        for each in self.arguments:
            arguments.append(
                {**each._asdict(), "data": None, "blob": None if each.data is None else len(blobs) - 1}
            )
            blobs += [] if each.data is None else [each.data]
        probes = [
            (site.frame.depth, len(list(array_leaves(site.line.shape))), site.line.opcode)
            for site in (probed.probes if probed else ())
        ]
        self.compiles += 1
        try:
            reply = ask(
                "run",
                [*blobs, *(earlier.blobs if earlier else ())],
                Limits(max(self.deadline - time.monotonic(), 0.01), _memory_bytes()),
                build=self._build(without, dump_to, bool(probed)),
                arguments=arguments,
                probes=probes,
                wanted=wanted._replace(tolerance=self.options.tolerance)._asdict(),
                kept=earlier.fields["kept"] if earlier else [],
            )
        except TimedOut:
            raise TimedOut(f"the run was stopped at its time limit of {self.options.timeout:g} s") from None
        if "failure" in reply.fields:
            raise self._failure(reply.fields["failure"], reply.fields["is_internal"])
        return reply

    def _failure(self, reason: str, is_internal: bool) -> Refused:
        """It names the instruction if XLA's message does."""
        for (_, name), each in self.lowered.instructions.items():
            if f"opcode `{each.kind}`" in reason:
                return Unrunnable(each, f"XLA has no {each.kind} there")
            if detail := reason.partition(f'loc("{name}"): ')[2]:
                return Unrunnable(each, f"jaxlib cannot take it by way of StableHLO ({detail})")
        failure = XlaFailed(f"XLA's CPU back end cannot run it: {reason}")
        failure.is_internal = is_internal
        return failure

    def _build(self, without: Sequence[str], dump_to: str, has_probes: bool) -> dict[str, Any]:
        # A loop whose trip count is known never runs its condition, nor the probes in it.
        off = [*without, *_PARTITIONER, *(["while-loop-trip-count-annotator"] if has_probes else [])]
        flags: dict[str, object] = {"xla_disable_hlo_passes": ",".join(off)}
        if dump_to:
            flags |= {"xla_dump_to": dump_to, "xla_dump_hlo_pass_re": ".*"}
        if has_probes and self._bytes < _SMALL_BYTES:  # Each instruction is a kernel, and too short to tune.
            flags["xla_backend_optimization_level"] = 0
        return {**self.devices._asdict(), "flags": flags}


def _memory_bytes() -> int:
    with suppress(AttributeError, ValueError):  # Windows has no `sysconf`.
        return int(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") * _SHARE_OF_MEMORY)
    return 2**33


def _devices(module: Module) -> Devices:
    """A module that never tells devices apart has the same values on one. Its shardings change none."""
    named = {
        "replica": max(integer(module, "replica_count", 1), 1),
        "partition": max(partition_count(module), 1),
        "device": 1,
    }
    own = [each for each in module.instructions() if (each.wrapped or each.kind) in _PER_DEVICE]
    edges = [each for each in module.instructions() if target_of(each) in SHARD_MAP_TARGETS]
    if not own and not edges:
        return Devices(1, 1)
    for each in edges[:1]:
        with suppress(ValueError):  # Lowering has passed it, so nothing calls it.
            named["partition"] = prod(size for _, size in mesh_of(each).axes)
    for each in own:  # A test often sets the counts in its code.
        groups, noun = replica_groups(each), numbering_of(each).noun
        highest = max(
            (number for group in groups.listed or source_target_pairs(each) for number in group), default=0
        )
        named[noun] = max(
            named[noun], highest + 1, 0 if groups.listed else groups.group_count * groups.group_size
        )
    return Devices(named["replica"], max(named["partition"], named["device"] // named["replica"]))
