"""The programs in a folder: each is one module's dumps at all their stages."""

from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.workspace import disk
from hlo_lsp.workspace.dump_name import DumpName, dump_name
from hlo_lsp.workspace.dumps import dumps_among


class DumpedProgram(NamedTuple):
    folder: str
    stages: dict[str, DumpName]  # By path, in order.

    @property
    def name(self) -> str:
        return self._first.module[2]

    @property
    def label(self) -> str:
        return self._first.label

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
        return self._first.is_called(wanted)

    @property
    def _first(self) -> DumpName:
        return next(iter(self.stages.values()))


def programs_in(folder: str) -> tuple[list[DumpedProgram], list[str]]:
    """The dumped programs in a folder and below it, and the paths of its other files, which are not read."""

    def refuse(error: OSError) -> None:
        if error.filename == folder:
            raise disk.unreadable(folder, error)

    programs, others = [], []
    for parent, paths in disk.walk(folder, refuse):
        by_module: dict[object, dict[str, DumpName]] = {}
        for path, name in dumps_among(paths).items():
            by_module.setdefault(name.module, {})[path] = name
        programs += [DumpedProgram(parent, stages) for stages in by_module.values()]
        others += [path for path in paths if not dump_name(path)]
    return programs, others
