"""Renames an instruction or a computation wherever its module or its test names it."""

from hlo_lsp.base.refusal import Refused
from hlo_lsp.base.text import Edit, Position, Range
from hlo_lsp.base.wording import shortened
from hlo_lsp.ide import check_lines
from hlo_lsp.ide.cursor import Named
from hlo_lsp.ide.navigation import names
from hlo_lsp.ide.navigation.look_ups import places_in_code
from hlo_lsp.ide.navigation.mentioned import named_at
from hlo_lsp.ir.attributes import span_in
from hlo_lsp.ir.document import Document
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.rewrite import gate, guard
from hlo_lsp.rewrite.real import module_of
from hlo_lsp.rewrite.spared import may_be_piece, usage_of
from hlo_lsp.syntax.lexis import NAMES, name_fault
from hlo_lsp.syntax.values.metadata import string_extent
from hlo_lsp.verify.checked import Checked


def prepare(document: Document, position: Position) -> Named:
    named = named_at(document, position)
    if not named or not named.target.has_written_name:
        raise Refused("Put the cursor on the name of an instruction or a computation to rename it.")
    return named


def rename(document: Document, position: Position, new_name: str) -> list[Edit]:
    """Outside the module's own text, the edits are of the words by which a test's code names it."""
    target = prepare(document, position).target
    name = new_name.strip().removeprefix("%")
    _check(target, name)
    _refuse_if_used_elsewhere(document, target)
    places = [*names.definitions(target), *names.uses(target), *_scheduling_name(target)]
    places += check_lines.own_places_to_rename(document, target) + places_in_code(document, target, name)
    return [Edit(place, name) for place in sorted(set(places))]


def verified_rename(checked: Checked, position: Position, new_name: str) -> gate.Verified:
    edits, host = rename(checked.document, position, new_name), checked.document.host
    gate.preserving(checked, [edit for edit in edits if not host or host.region_at(edit.range.start)])
    return gate.Verified(edits)


def _refuse_if_used_elsewhere(document: Document, target: names.Target) -> None:
    """The rest of a module cannot name an instruction of a computation that is whole."""
    module = module_of(target)
    usage = usage_of(document, module)
    is_whole = isinstance(target, Instruction) and target.computation.opening and target.computation.closing
    if usage and may_be_piece(document, module) and (not is_whole or usage.placeholders.has_whole_lines):
        raise Refused(f"'{shortened(target.name)}' cannot be renamed, as {guard.PIECE}.")


def _check(target: names.Target, name: str) -> None:
    if not NAMES.fullmatch(name):
        raise Refused(
            f"'{shortened(name)}' is not a name: start with a letter or '_', "
            "and go on with letters, digits, '_', '.' or '-'."
        )
    if fault := name_fault(name, with_percent=True):
        raise Refused(f"{fault}.")
    if name_fault(name, with_percent=False):
        raise Refused(f"'{name}' is a keyword, so choose another name.")
    holder: names.Target | None
    if isinstance(target, Instruction):
        holder, what = target.computation.names.get(name), "An instruction of this computation"
    else:
        holder, what = target.module.names.get(name), "A computation"
    if holder and holder is not target:
        line = names.name_range(holder).start.line + 1
        raise Refused(f"{what} is already named '{shortened(name)}', on line {line}.")


def _scheduling_name(target: names.Target) -> list[Range]:
    """XLA's verifier can be set to check that this field of the metadata is still the name."""
    if not isinstance(target, Instruction) or not target.metadata:
        return []
    metadata = target.attribute_span("metadata")
    extent = string_extent(metadata.text, "scheduling_name")
    return [span.range] if extent and (span := span_in(metadata, extent)).text == target.name else []
