"""Where an operand's data really comes from, behind tuples, copies and async pairs."""

from collections.abc import Callable

from hlo_lsp.analysis.hlo_value import HloPosition, HloValue
from hlo_lsp.analysis.program import Program
from hlo_lsp.base import markdown
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.base.wording import shortened
from hlo_lsp.ide.hover.links import MOST_LISTED, Links, first_few
from hlo_lsp.ir.attributes import string
from hlo_lsp.ir.handoffs import arguments_for
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.ir.opcode_traits import Trait
from hlo_lsp.ir.opcodes import opcodes_with
from hlo_lsp.ir.source_map import op_name

_SLICES = opcodes_with(Trait.SLICES)
_MOST_STEPS = 16
_MOST_PIECES = 64


class NamedOperands(NamedTuple):
    """The operands that an expression names. For an async-done they are those of its start."""

    user: Instruction
    numbers: list[int]


class _Source(NamedTuple):
    place: HloPosition
    is_copied: bool = False
    is_sliced: bool = False


def operands_text(program: Program, user: HloPosition, links: Links, named: NamedOperands | None) -> str:
    """Those that are `named`, or else those that only stand for another."""
    operands = (named.user if named else user.instruction).operands
    chosen = [n for n in named.numbers if n < len(operands)] if named else range(len(operands))
    sources = {n: _source(program, HloPosition(user.frame, operands[n], ())) for n in chosen[:MOST_LISTED]}
    show = links.among([source.place for source in sources.values()])
    if named:
        return first_few(chosen, lambda n: f"p{n} is {_source_text(sources[n], show)}")
    by_source: dict[_Source, dict[Instruction, None]] = {}
    for number, source in sources.items():
        if source.place.instruction is not operands[number]:
            by_source.setdefault(source, {})[operands[number]] = None
    phrases = []
    for source, same in by_source.items():
        verb = "is" if len(same) == 1 else "are each"
        phrases.append(f"{first_few(list(same), links.to)} {verb} {_source_text(source, show)}")
    return "; ".join(phrases)


def copied_from(program: Program, place: HloPosition, links: Links) -> str:
    """Empty unless the value there is a copy or a fetched slice."""
    source = _source(program, place)
    return _source_text(source, links.place) if source.is_copied else ""


def _source_text(source: _Source, show: Callable[[HloPosition], str]) -> str:
    how = "a slice of " if source.is_sliced else "a copy of " if source.is_copied else ""
    name = op_name(source.place.instruction) if HloValue(*source.place).is_input else ""
    return how + show(source.place) + (f" {markdown.code(shortened(name, 40))}" if name else "")


def _source(program: Program, place: HloPosition, joins_pieces: bool = True) -> _Source:
    found = _Source(place)
    for _ in range(_MOST_STEPS):
        values = program.dataflow.values_at(*found.place)
        if len(values) != 1:
            break
        frame, maker, path = values[0].place
        found = found._replace(place=values[0].place)
        if (site := frame.site) and site.caller.kind == "async-start":
            frame, maker, path = site.frame, site.caller, (1,)
        if maker.kind == "copy" or (maker.kind == "copy-start" and path == (0,)):
            found = _Source(HloPosition(frame, maker.operands[0], ()), True, found.is_sliced)
        elif maker.kind == "async-start" and path[:1] == (1,):
            if not (sliced := _sliced_by(maker)):
                return found._replace(place=HloPosition(frame, maker, ()))
            found = _Source(HloPosition(frame, sliced, ()), True, True)
        elif joins_pieces and _joins_pieces(maker):
            pieces = {
                _source(program, HloPosition(frame, piece, ()), False).place for piece in maker.operands
            }
            whole = pieces.pop()
            shape = HloValue(*whole).shape
            is_whole = not pieces and shape and maker.shape and shape.bare is maker.shape.bare
            return _Source(whole, True, found.is_sliced) if is_whole else found
        else:
            break
    return found


def _sliced_by(start: Instruction) -> Instruction | None:
    root = start.callees[0].root
    if root and root.kind in _SLICES and root.operands[0].kind == "parameter":
        return next(iter(arguments_for(root.operands[0], start)), None)
    return None


def _joins_pieces(maker: Instruction) -> bool:
    """A TPU fetches a large array in slices, and then takes them for one array again."""
    return 0 < len(maker.operands) <= _MOST_PIECES and string(maker, "custom_call_target") == "ConcatBitcast"
