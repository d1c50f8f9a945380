"""The lines above computations that say who calls them."""

from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.text import Range
from hlo_lsp.base.wording import counted, shortened
from hlo_lsp.ide.navigation.call_hierarchy import call_places, callers
from hlo_lsp.ir.document import Document
from hlo_lsp.ir.nodes import Computation
from hlo_lsp.syntax.lexis import names_in


def with_callers_lens(document: Document) -> list[Computation]:
    return [
        computation
        for module in document.modules
        for computation in paced(module.computations)
        if computation.has_written_name and (computation is not module.entry or computation.callers)
    ]


def callers_title(computation: Computation) -> str:
    """`1 caller: body of loop in main`, `3 callers in main`, `5 callers in 2 computations`"""
    found = callers(computation)
    if not found:
        return "no callers"
    homes = list(dict.fromkeys(caller.computation for caller in found))
    home = shortened(homes[0].name, 40) if len(homes) == 1 else counted(len(homes), "computation")
    if len(found) > 1:
        return f"{counted(len(found), 'caller')} in {home}"
    attributes = found[0].attributes
    role = next(
        (key for key in ("body", "condition") if computation.name in names_in(attributes.get(key, ""))), ""
    )
    return f"1 caller: {role + ' of ' if role else ''}{shortened(found[0].name, 40)} in {home}"


def caller_places(computation: Computation) -> list[Range]:
    return [place for caller in callers(computation) for place in call_places(caller, computation)]
