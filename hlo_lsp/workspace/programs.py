"""The programs in a folder: each is one module's dumps at all their stages."""

import os
from typing import NamedTuple

from hlo_lsp.base.cancellation import checkpoint
from hlo_lsp.workspace import disk
from hlo_lsp.workspace.dump_name import DumpName, dump_name
from hlo_lsp.workspace.dumps import dumps_in


class DumpedProgram(NamedTuple):
    folder: str
    stages: dict[str, DumpName]  # By path, in order.

    @property
    def name(self) -> str:
        return self._first.module[2]

    @property
    def label(self) -> str:
        return f"{self._first.prefix}module_{self._first.module_number:04}.{self.name}"

    @property
    def pass_count(self) -> int:
        return sum(name.pass_number is not None for name in self.stages.values())

    @property
    def optimized(self) -> str | None:
        return next((path for path, name in self.stages.items() if name.is_optimized), None)

    @property
    def unoptimized(self) -> str | None:
        return next((path for path, name in self.stages.items() if name.is_first), None)

    @property
    def latest(self) -> str:
        return self.optimized or next(reversed(self.stages))

    def is_called(self, wanted: str) -> bool:
        """By its name, its number, or both as in the names of its files."""
        number = str(self._first.module_number)
        is_number = wanted.isdecimal() and (wanted.lstrip("0") or "0") == number
        labels = (self.label, self.label.removeprefix(self._first.prefix))
        return is_number or any(label in (wanted, f"{wanted}.{self.name}") for label in (self.name, *labels))

    @property
    def _first(self) -> DumpName:
        return next(iter(self.stages.values()))


def programs_in(folder: str) -> tuple[list[DumpedProgram], list[str]]:
    """The dumped programs in a folder and below it, and the paths of its other files, which are not read."""

    def refuse(error: OSError) -> None:
        if error.filename == folder:
            raise disk.unreadable(folder, error)

    programs, others = [], []
    for parent, folders, names in os.walk(folder, onerror=refuse):
        checkpoint()
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        by_module: dict[object, dict[str, DumpName]] = {}
        for path, name in dumps_in(parent).items():
            by_module.setdefault(name.module, {})[path] = name
        programs += [DumpedProgram(parent, stages) for stages in by_module.values()]
        others += [os.path.join(parent, n) for n in sorted(names) if n[0] != "." and not dump_name(n)]
    return programs, others
