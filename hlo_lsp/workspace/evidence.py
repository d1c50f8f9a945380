"""What is known of a module beyond its text: from the files beside its dump, or from a JAX `Compiled`."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Any

from hlo_lsp.analysis.cost.cycles import Key, cycles_in, cycles_key, own_cycles
from hlo_lsp.analysis.cost.mesh_axes import meshes_in, meshes_of
from hlo_lsp.analysis.device_table import Device, device_named
from hlo_lsp.analysis.memory.assignment import Allocation, Assignment, read_assignment
from hlo_lsp.analysis.sizes import HOST_SPACE
from hlo_lsp.base.refusal import Refused
from hlo_lsp.ir.document import Document
from hlo_lsp.ir.nodes import Instruction, Module
from hlo_lsp.syntax.values.meshes import NamedMesh, named_meshes
from hlo_lsp.workspace import disk
from hlo_lsp.workspace.devices import Capacity, device_beside, model_beside
from hlo_lsp.workspace.dump_name import dump_name
from hlo_lsp.workspace.dumps import assignment_path, stage_file
from hlo_lsp.workspace.forms import binary_form
from hlo_lsp.workspace.memory_logs import Failure, failures_beside
from hlo_lsp.workspace.partitioner import (
    Rematerialization,
    first_file,
    partitioned_file,
    rematerializations_beside,
    stating_lines,
)
from hlo_lsp.workspace.texts import read_hlo


class Evidence:
    """Each file is read when first needed. One that cannot be read is noted in `problems`."""

    def __init__(self, path: str | None, module: Module, proto: bytes = b"") -> None:
        """`proto` is what the module was printed from, if that is not at `path` to be read again."""
        self._path, self._module, self._proto = path, module, proto
        self.problems: list[str] = []

    def assignment(self) -> Assignment | None:
        """It may be that of another module: see `Assignment.mismatch`."""
        if self._proto:
            return _assignment_in("the proto", lambda: self._proto)
        return assignment_beside(self._path)

    def capacity(self) -> Capacity | None:
        return device_beside(self._path)

    def device(self) -> Device | None:
        return model_beside(self._path)

    def failures(self) -> tuple[Failure, ...]:
        return failures_beside(self._path)

    def rematerializations(self) -> tuple[Rematerialization, ...]:
        return rematerializations_beside(self._path)

    def first_stage(self) -> Module | None:
        return self._stage(first_file)

    def stating_stage(self) -> Module | None:
        """The first stage with little more than its constraints and sharded parameters."""
        return self._stage(first_file, stating_lines)

    def partitioned_stage(self) -> Module | None:
        return self._stage(partitioned_file)

    def _stage(
        self, find: Callable[[str | None], str | None], part: Callable[[str], str] = str
    ) -> Module | None:
        try:
            path = find(self._path)
            return _unchecked_module(path, disk.version(path), part) if path else None
        except Refused as refusal:
            self.problems.append(f"No causes of collectives: {refusal}")
            return None

    def meshes(self, near: Instruction | None = None) -> list[NamedMesh]:
        """With `near`, only the header and that instruction are searched, and not the whole module."""
        try:
            first = first_file(self._path)
            beside = _meshes(first, disk.version(first)) if first else []
        except Refused as refusal:
            self.problems.append(f"No mesh axes: {refusal}")
            beside = []
        own = meshes_in(self._module, [near]) if near else self._module.derived(meshes_of)
        return list(dict.fromkeys([*beside, *own]))

    def cycles(self, instruction: Instruction) -> int | None:
        """A TPU compiler's estimate."""
        if "backend_config" not in instruction.attributes:
            return None
        generated = self._generated_cycles
        return own_cycles(instruction) or (generated.get(cycles_key(instruction)) if generated else None)

    @cached_property
    def _generated_cycles(self) -> dict[Key, int]:
        """Only a TPU's last stages match what code was generated for, and their names have no backend."""
        name = dump_name(self._path or "")
        if not name or name.backend or "after_optimizations" not in name.stage:
            return {}
        try:
            last = stage_file(self._path, "after_codegen")
            return _cycles(last, disk.version(last)) if last else {}
        except Refused as refusal:
            self.problems.append(f"No estimated cycles: {refusal}")
            return {}


class CompiledEvidence(Evidence):
    """From a `jax.stages.Compiled`. JAX is not imported, so its objects have no types here."""

    def __init__(self, module: Module, compiled: Any) -> None:
        super().__init__(None, module)
        self._compiled = compiled

    def assignment(self) -> Assignment | None:
        """It has the totals, but no buffer's place."""
        totals = self._compiled.memory_analysis()
        return Assignment("memory_analysis()", list(_allocations(totals))) if totals else None

    def capacity(self) -> Capacity | None:
        if not self._devices:
            return None
        kind, count = self._devices[0].device_kind, len(self._devices)
        with suppress(RuntimeError, TypeError, KeyError):  # A CPU has no limit, nor has an absent device.
            return Capacity(self._devices[0].memory_stats()["bytes_limit"], f"JAX's allocator on the {kind}")
        if model := self.device():
            return Capacity(model.memory_bytes, kind, model.is_gpu)
        if kind == "cpu" and hasattr(os, "sysconf"):
            source = "this machine" if count == 1 else f"each of {count} devices on this machine"
            return Capacity(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") // count, source)
        return None

    def device(self) -> Device | None:
        return device_named(self._devices[0].device_kind) if self._devices else None

    @cached_property
    def _devices(self) -> list[Any]:
        """Its shardings name them even where it was compiled for devices that are not there."""
        shardings = filter(None, self._compiled.out_tree.flatten_up_to(self._compiled.output_shardings))
        return list({device for sharding in shardings for device in sharding.device_set})


def _allocations(totals: object) -> Iterator[Allocation]:
    for space, prefix in ((0, ""), (HOST_SPACE, "host_")):
        arguments, outputs, donated, temporaries, code = (
            getattr(totals, f"{prefix}{part}_size_in_bytes", 0)
            for part in ("argument", "output", "alias", "temp", "generated_code")
        )
        # A donated argument is counted among the outputs too.
        sizes = {"parameter": arguments, "output": outputs - donated, "temporary": temporaries, "code": code}
        yield from (Allocation(0, size, space, role) for role, size in sizes.items() if size)


def assignment_beside(path: str | None) -> Assignment | None:
    report = assignment_path(path)
    return _assignment(report, disk.version(report)) if report else None


@lru_cache(maxsize=4)
def _assignment(path: str, version: tuple[int, int] | None) -> Assignment | None:
    return _assignment_in(os.path.basename(path), lambda: disk.read_bytes(path))


def _assignment_in(name: str, read: Callable[[], bytes]) -> Assignment | None:
    try:
        if binary_form(data := read()):
            from hlo_lsp.workspace.proto_assignment import proto_assignment

            return proto_assignment(name, data)
        return read_assignment(name, disk.decoded(name, data).text)
    except Refused as refusal:
        return Assignment(name, [], fault=str(refusal))


@lru_cache(maxsize=3)
def _unchecked_module(
    path: str, version: tuple[int, int] | None, part: Callable[[str], str]
) -> Module | None:
    return _first_module(part(read_hlo(path)))


def _first_module(text: str) -> Module | None:
    return next(iter(Document(text, is_dump=True).modules), None)


@lru_cache(maxsize=4)
def _meshes(path: str, version: tuple[int, int] | None) -> list[NamedMesh]:
    return named_meshes(read_hlo(path))


@lru_cache(maxsize=4)
def _cycles(path: str, version: tuple[int, int] | None) -> dict[Key, int]:
    module = _first_module(read_hlo(path))
    return cycles_in(module) if module else {}
