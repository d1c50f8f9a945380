"""Which entry parameters an output could reuse.

XLA gives a donated array to an output of the same size in the same memory space, one each.
"""

from collections.abc import Callable, Container, Hashable, Iterator

from hlo_lsp.analysis.dataflow.hlo_dataflow_analysis import HloDataflowAnalysis
from hlo_lsp.analysis.hlo_value import HloPosition, HloValue
from hlo_lsp.analysis.memory.partitioning import is_unpartitioned
from hlo_lsp.analysis.program import Program
from hlo_lsp.analysis.sizes import memory_space, padded_bytes
from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir.attributes import buffer_donors, entry_layout, input_output_aliases
from hlo_lsp.ir.nodes import UNKNOWN, Instruction, Module
from hlo_lsp.ir.revisions import Revision
from hlo_lsp.syntax.shape import Index, Shape

_MOST_ANCESTORS = 16


class Part(NamedTuple):
    """An array in a parameter, or in the root."""

    instruction: Instruction
    path: Index
    shape: Shape


class Match(NamedTuple):
    parameter: Part
    output: Part


class Unused(NamedTuple):
    donor: Part
    outbid: bool  # Outputs of its size exist, but other parameters have them.


def unused_donors(module: Module) -> list[Unused]:
    """The entries of `buffer_donor` that no output can use."""
    if "buffer_donor" not in module.attributes:
        return []
    return module.revisions.follow(_update_unused, module)


def _update_unused(module: Module, earlier: list[Unused] | None, revision: Revision) -> list[Unused]:
    return _find_unused(module) if earlier is None or _may_matter(module, revision) else earlier


def _may_matter(module: Module, revision: Revision) -> bool:
    """Only the entry's signature counts, and whether anything is sharded."""
    if revision.new_roots or (revision.regrouped and revision.renamed) or revision.has_other_header(module):
        return True
    for each, before in revision.changed.items():
        if each.computation is not module.entry:
            continue
        if each.opcode == "parameter" or each is each.computation.root or "sharding" in each.attributes:
            return True
        if before and (before.kind == "parameter" or "sharding" in before.attributes):
            return True
    return False


def _find_unused(module: Module) -> list[Unused]:
    signature = _Signature(module)
    if not signature.outputs_known or (signature.free and is_unpartitioned(module)):
        return []  # Sizes that differ now may be equal on each device.
    # Whether padding counts depends on the backend, so a match by either size will do.
    matches = (match for key in (_padded, _plain) for match in _paired(signature.donors, signature.free, key))
    served = {match.parameter for match in matches}
    sizes = {_padded(output.shape) for output in signature.outputs}
    return [
        Unused(donor, _padded(donor.shape) in sizes)
        for donor in signature.donors
        if donor not in served and donor.shape.byte_size
    ]


def donatable(program: Program) -> list[Match]:
    """Parameters that are not donated, each with an output that could take it. Largest first."""
    signature = _Signature(program.module)
    kept, free = signature.kept, signature.free
    taken = {match.output for match in _paired(signature.donors, free, _padded)}
    found: list[Match] = []
    # Where there is a choice, an output goes to the parameter that it updates, then to one of its shape.
    for key in (None, _same_array, _padded):
        parameters, outputs = ([p for p in parts if p not in taken] for parts in (kept, free))
        matches = _paired(parameters, outputs, key) if key else _updates(program, parameters, outputs)
        taken.update(part for match in matches for part in match)
        found += [match for match in matches if match.parameter.shape.byte_size]
    return sorted(found, key=lambda m: (-m.parameter.shape.byte_size, m.parameter.instruction.number))


def if_donated(module: Module, numbers: Container[int]) -> list[Match]:
    """The new pairs if these parameters were donated too.

    JAX gives each in turn the first output of its shape, so one that is donated already may get another.
    """
    signature = _Signature(module)
    taken = {match.output for match in _paired(signature.donors, signature.free, _padded)}
    added = [part for part in signature.kept if part.instruction.number in numbers]
    aliased = [match.parameter for match in signature.aliased]
    outputs = [part for part in signature.outputs if part not in taken]
    old = set(signature.aliased)
    if set(_paired_by_jax(aliased, outputs)) != old:  # Someone else chose those pairs, so they stay.
        return _paired_by_jax(added, [part for part in signature.free if part not in taken])
    parameters = sorted(aliased + added, key=lambda part: (part.instruction.number, part.path))
    return [match for match in _paired_by_jax(parameters, outputs) if match not in old]


def _paired_by_jax(parameters: list[Part], outputs: list[Part]) -> list[Match]:
    """Those that find no output of their shape are left to XLA, which goes by size."""
    alike = _paired(parameters, outputs, _same_array)
    taken = {part for match in alike for part in match}
    parameters, outputs = ([part for part in parts if part not in taken] for parts in (parameters, outputs))
    return alike + _paired(parameters, outputs, _padded)


def _updates(program: Program, parameters: list[Part], outputs: list[Part]) -> list[Match]:
    root = program.calls.root
    waiting = {HloValue(root, part.instruction, part.path): part for part in parameters}
    found = []
    for output in paced(outputs if waiting else []):
        for value in _ancestors(program.dataflow, HloPosition(root, output.instruction, output.path)):
            if value in waiting and _padded(waiting[value].shape) == _padded(output.shape):
                found.append(Match(waiting.pop(value), output))
                break
    return found


def _ancestors(dataflow: HloDataflowAnalysis, place: HloPosition) -> Iterator[HloValue]:
    """The nearest values of the same shape that lead to the one at a place."""
    found = list(dataflow.values_at(*place))
    for value in found:
        yield value
        if len(found) < _MOST_ANCESTORS and (shape := value.shape):
            alike = [o for o in value.instruction.operands if o.shape and o.shape.bare is shape.bare]
            read = [v for each in alike[:_MOST_ANCESTORS] for v in dataflow.values_at(value.frame, each)]
            found += [v for v in (dataflow.inputs(value) if value.is_phi else read) if v not in found]


class _Signature:
    """The entry's arrays, with the layouts that the header gives them."""

    def __init__(self, module: Module) -> None:
        entry, layout = module.entry, entry_layout(module)
        root = entry.root if entry else None
        aliases = input_output_aliases(module)
        written = dict(enumerate(layout.parameters)) if layout else {}
        inputs = [
            part
            for parameter in paced(entry.parameters if entry else [])
            for part in _arrays(parameter, written.get(parameter.number))
        ]
        aliased = {(alias.number, alias.at): alias.output for alias in aliases}
        given = [(part, aliased.get((part.instruction.number, part.path))) for part in inputs]
        offered = {(donor.number, donor.at) for donor in buffer_donors(module)}
        inputs = [part for part in inputs if (part.instruction.number, part.path) not in aliased]
        self.donors = [part for part in inputs if (part.instruction.number, part.path) in offered]
        self.kept = [part for part in inputs if (part.instruction.number, part.path) not in offered]
        self.outputs_known = root is not None and root.kind != UNKNOWN
        self.outputs = _arrays(root, layout and layout.result) if root else []
        by_path = {part.path: part for part in self.outputs}
        self.aliased = [Match(part, by_path[path]) for part, path in given if path in by_path]
        taken = {alias.output for alias in aliases}
        self.free = [part for part in self.outputs if part.path not in taken]


def _arrays(instruction: Instruction, in_header: Shape | None) -> list[Part]:
    shape = instruction.shape
    if shape is None:
        return []
    shape = in_header if in_header and in_header.bare is shape.bare else shape
    return [Part(instruction, path, leaf) for path, leaf in shape.leaves() if leaf.is_array]


def _paired(parameters: list[Part], outputs: list[Part], key: Callable[[Shape], Hashable]) -> list[Match]:
    """Gives each parameter in turn the first free output with the same key."""
    waiting: dict[Hashable, list[Part]] = {}
    for output in paced(outputs[::-1]):
        waiting.setdefault(key(output.shape), []).append(output)
    return [Match(part, queue.pop()) for part in paced(parameters) if (queue := waiting.get(key(part.shape)))]


def _plain(shape: Shape) -> Hashable:
    return memory_space(shape), shape.byte_size


def _padded(shape: Shape) -> Hashable:
    return memory_space(shape), padded_bytes(shape)


def _same_array(shape: Shape) -> Hashable:
    return shape.bare, _padded(shape)
