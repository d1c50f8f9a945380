"""What other stages of a dump know about a module: its device, its mesh, and a TPU's estimated cycles."""

from functools import cached_property, lru_cache

from hlo_lsp.analysis.cost.cycles import Key, cycles_in, cycles_key, own_cycles
from hlo_lsp.analysis.cost.mesh_axes import meshes_in, meshes_of
from hlo_lsp.analysis.cost.overlap import assumed_device
from hlo_lsp.analysis.device_table import Device
from hlo_lsp.base.refusal import Refused
from hlo_lsp.ir.document import Document
from hlo_lsp.ir.nodes import Instruction, Module
from hlo_lsp.syntax.values.meshes import NamedMesh, named_meshes
from hlo_lsp.workspace import disk
from hlo_lsp.workspace.devices import model_beside
from hlo_lsp.workspace.dump_name import dump_name
from hlo_lsp.workspace.dumps import module_file


class Beside:
    """Each file is read when first needed. One that cannot be read is noted in `problems`."""

    def __init__(self, module: Module, path: str | None) -> None:
        self._module, self._path = module, path
        self._cycles: dict[Key, int] | None = None
        self.problems: list[str] = []

    @cached_property
    def named_device(self) -> Device | None:
        return model_beside(self._path)

    @cached_property
    def device(self) -> Device:
        return self.named_device or assumed_device(self._module)

    def meshes(self, near: Instruction | None = None) -> list[NamedMesh]:
        """With `near`, only the header and that instruction are searched, and not the whole module."""
        try:
            first = module_file(self._path or "", "before_optimizations.txt")
            beside = _meshes(first, disk.version(first)) if first else []
        except Refused as refusal:
            self.problems.append(f"No mesh axes: {refusal}")
            beside = []
        own = meshes_in(self._module, [near]) if near else self._module.derived(meshes_of)
        return list(dict.fromkeys([*beside, *own]))

    def cycles(self, instruction: Instruction) -> int | None:
        if "backend_config" not in instruction.attributes:
            return None
        if self._cycles is None:
            self._cycles = self._generated()
        return own_cycles(instruction) or (
            self._cycles.get(cycles_key(instruction)) if self._cycles else None
        )

    def _generated(self) -> dict[Key, int]:
        """Only a TPU's last stages match what code was generated for, and their names have no backend."""
        name = dump_name(self._path or "")
        if not name or name.backend or "after_optimizations" not in name.stage:
            return {}
        try:
            last = module_file(self._path or "", "after_codegen.txt")
            return _cycles(last, disk.version(last)) if last else {}
        except Refused as refusal:
            self.problems.append(f"No estimated cycles: {refusal}")
            return {}


@lru_cache(maxsize=4)
def _meshes(path: str, version: tuple[int, int] | None) -> list[NamedMesh]:
    return named_meshes(disk.read_text(path))


@lru_cache(maxsize=4)
def _cycles(path: str, version: tuple[int, int] | None) -> dict[Key, int]:
    modules = Document(disk.read_text(path), is_dump=True).modules
    return cycles_in(modules[0]) if modules else {}
