"""Values of a buffer shape, `b(f32[8])`: few operations may take one, and only one may write to it."""

from hlo_lsp.base.diagnostic import Diagnostic, Related
from hlo_lsp.ir.attributes import frontend_attributes
from hlo_lsp.ir.handoffs import Edge, Handoffs
from hlo_lsp.ir.nodes import Computation, Instruction
from hlo_lsp.ir.opcode_traits import Trait
from hlo_lsp.ir.opcodes import OPCODES
from hlo_lsp.syntax.shape import Index
from hlo_lsp.verify.findings import bad_structure, defined, quoted
from hlo_lsp.verify.reach import Reach, reaches
from hlo_lsp.verify.rules.custom_call import buffer_indices

_TUPLES = Handoffs(Edge.TUPLE, Edge.ELEMENT, unchecked=True)
_ENTRY_BUFFER = "an entry parameter cannot be a buffer; take an array, and Pin it with a custom-call"


def _has_buffer(instruction: Instruction) -> bool:
    return bool(instruction.shape and buffer_indices(instruction.shape))


@reaches(Reach.MODULE, ["parameter"], where=_has_buffer)
def check_parameter_buffers(computation: Computation) -> list[Diagnostic]:
    found = []
    for parameter in computation.parameters:
        if not parameter.shape or parameter.shape.is_array:
            continue
        if computation is computation.module.entry:
            for index in buffer_indices(parameter.shape)[:1]:
                found += bad_structure(defined(parameter, index).span, _ENTRY_BUFFER)
        else:
            found += check_buffer_users(parameter)
    return found


@reaches(Reach.MODULE, ["custom-call"], where=_has_buffer)
def check_buffer_users(origin: Instruction) -> list[Diagnostic]:
    indices = buffer_indices(origin.shape) if origin.shape else ()
    if not indices or any(caller.opcode == "async-start" for caller in origin.computation.callers):
        return []
    in_loop = any(caller.opcode == "while" for caller in origin.computation.callers)
    pending = [(origin, index) for index in indices]
    while pending:
        maker, index = pending.pop()
        readers = _readers(maker, index)
        for reader in readers:
            if not _takes_buffers(reader):
                message = f"{quoted(maker)} holds a buffer, which {reader.opcode} cannot take; Unpin it first"
                return bad_structure(reader.parts.opcode, message, defined(maker, index))
        writers = [reader for reader in readers if reader.opcode != "tuple" or in_loop]
        if len(writers) > 1:
            message = f"a buffer may be written once, but {quoted(writers[0])} already takes this one"
            related = Related(writers[0].parts.name, "first written here"), defined(maker, index)
            return bad_structure(writers[1].parts.name, message, *related)
        pending += [(writer, ()) for writer in writers if writer.opcode == "dynamic-update-slice"]
    return []


def _readers(maker: Instruction, index: Index) -> list[Instruction]:
    """The instructions that take the buffer, seen through tuples. A tuple that is a root counts as one."""
    readers, pending, seen = [], [(maker, index)], set()
    while pending:
        holder, at = place = pending.pop()
        if place in seen:
            continue
        seen.add(place)
        for user in holder.users:
            if _TUPLES.edge(user) and not (user.opcode == "tuple" and user is user.computation.root):
                targets = _TUPLES.targets(user, user.operands.index(holder), at)
                pending += [(target.instruction, target.path) for target in targets]
            elif user.opcode in OPCODES:
                readers.append(user)
    return sorted(readers, key=lambda reader: reader.position)


def _takes_buffers(reader: Instruction) -> bool:
    if reader.opcode == "call":
        return "_xla_stream_annotation" in frontend_attributes(reader)
    return Trait.TAKES_BUFFERS in OPCODES[reader.opcode].traits
