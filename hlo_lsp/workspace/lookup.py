"""Finds an instruction or a computation by the name that a user typed."""

from hlo_lsp.base.refusal import Refused
from hlo_lsp.ir.document import Document
from hlo_lsp.ir.nodes import Computation, Instruction
from hlo_lsp.ir.suggest import closest
from hlo_lsp.workspace.disk import STDIN
from hlo_lsp.workspace.file import File
from hlo_lsp.workspace.regions import chosen_modules

_MOST_CANDIDATES = 5000  # For "did you mean".


def named(file: File, name: str, module_name: str | None = None) -> list[Instruction | Computation]:
    """All that `NAME` or `COMPUTATION/NAME` may mean. Raises `Refused` if there is none.

    In each module the computation comes first, then the entry's instruction, then the others.
    """
    name = name.replace("%", "")
    home, _, own = name.rpartition("/")
    found: list[Instruction | Computation | None] = []
    for module in chosen_modules(file.document, module_name):
        found.append(None if home else module.names.get(own))
        for computation in sorted(module.computations, key=lambda each: each is not module.entry):
            found.append(computation.names.get(own) if home in ("", computation.name) else None)
    if not any(found):
        raise Refused(f"nothing in {file.path or STDIN} is named '{name}'{_suggestion(file.document, name)}")
    return list(filter(None, found))


def _suggestion(document: Document, name: str) -> str:
    names = [
        f"{computation.name}/{each}" if "/" in name else each
        for module in document.modules
        for computation in module.computations
        for each in (computation.name, *computation.names)
        if "@" not in each
    ]
    alike = [each for each in names if each[:2] == name[:2]] if len(names) > _MOST_CANDIDATES else names
    meant = closest(name, alike[:_MOST_CANDIDATES])
    return f"; did you mean '{meant}'?" if meant else ""
