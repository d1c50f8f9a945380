"""What lights up when the cursor rests on a name."""

from typing import NamedTuple

from hlo_lsp.base.text import Position, Range
from hlo_lsp.ide.cursor import name_at
from hlo_lsp.ide.navigation import following, names
from hlo_lsp.ir.document import Document
from hlo_lsp.ir.nodes import Instruction

_MOST_OTHER_NAMES = 200


class Highlights(NamedTuple):
    definitions: list[Range]
    uses: list[Range]
    same_value: list[Range]  # Where other instructions that hold the same value are defined.


def highlights(document: Document, position: Position) -> Highlights | None:
    named = name_at(document, position)
    if not named:
        return None
    target = named.target
    others = following.other_names(target, _MOST_OTHER_NAMES) if isinstance(target, Instruction) else []
    same_value = [names.name_range(other) for other in others]
    return Highlights(names.definitions(target), names.uses(target), same_value)
