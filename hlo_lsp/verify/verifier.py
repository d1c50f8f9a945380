"""Runs the rules, and after an edit only those that it can affect."""

from collections.abc import Iterable
from functools import lru_cache
from heapq import heappop, heappush
from itertools import chain
from operator import attrgetter

from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.diagnostic import Diagnostic, Severity, Unworded
from hlo_lsp.ir.changes import Changes
from hlo_lsp.ir.linking import position_of, written
from hlo_lsp.ir.nodes import UNKNOWN, Computation, Instruction, Module
from hlo_lsp.ir.opcode_traits import Family, Trait
from hlo_lsp.ir.opcodes import OPCODES, opcodes_with
from hlo_lsp.syntax.lexis import MAX_DEPTH
from hlo_lsp.syntax.shape import Shape
from hlo_lsp.verify.async_chains import wraps_whole_operation
from hlo_lsp.verify.attributes import check_annotations, check_attributes
from hlo_lsp.verify.callees import check_body
from hlo_lsp.verify.context import CONTEXTUAL, check_callee, check_context, check_together, needs_context
from hlo_lsp.verify.instruction import check_shapes, unknown_opcode
from hlo_lsp.verify.legacy import unchecked_form
from hlo_lsp.verify.newer import Lack, lacks, rules_apply
from hlo_lsp.verify.reach import HEADER_ATTRIBUTES
from hlo_lsp.verify.rules.custom_call import buffer_indices
from hlo_lsp.verify.structure import check_computation, check_module

Signature = tuple[Shape, ...]
"""The parameters' shapes, then the root's."""

_MOST_VERDICTS = 20_000
_LONGEST_CACHED_TEXT = 2000
_MOST_INFERRED_SUBSHAPES = 100_000
_TOO_LARGE = (
    f"This shape would have over {_MOST_INFERRED_SUBSHAPES:,} elements or nest over {MAX_DEPTH:,} deep, "
    "which is the limit for one that is not written out"
)
_SHAPE_IGNORED = opcodes_with(Trait.IGNORES_SHAPE)
# For any other opcode, the verdict depends only on the shapes and attributes, unless it has a callee.
_SPECIAL = CONTEXTUAL | opcodes_with(Family.ASYNC)
_ERROR = Severity.ERROR  # Looking up a member of an enum is slow.
_computation_of = attrgetter("computation")
_shape_of = attrgetter("shape")


def has_error(diagnostics: Iterable[Diagnostic]) -> bool:
    return any(each.severity is _ERROR for each in diagnostics)


@lru_cache(maxsize=4)
def _passed_with(*settings: object) -> set[object]:
    """What has passed before, in any module with these settings. A program's dumps repeat most of it."""
    return set()


class Verifier:
    """Holds the findings for one module, and sets each instruction's `kind` and inferred shape."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self.of_instructions: dict[Instruction, list[Diagnostic]] = {}
        self.of_context: dict[Instruction, list[Diagnostic]] = {}
        self.of_computations: dict[Computation, list[Diagnostic]] = {}
        self.of_module: list[Diagnostic] = []
        self._clean = _passed_with(module.is_dump, *map(module.attributes.get, HEADER_ATTRIBUTES))
        # Whether what had findings passed, and their codes. Dumps repeat their mistakes with each layer.
        self._faults: dict[object, tuple[bool, list[tuple[str, Severity | None]]]] = {}
        self._word = self._finding  # One bound method serves them all.
        self._signatures: dict[Computation, Signature | None] = {}
        self._contextual: dict[Computation, list[Instruction]] = {}
        if len(self._clean) > _MOST_VERDICTS:
            self._clean.clear()
        for computation in paced(module.computations):
            if contextual := self._check_all(computation.instructions):
                self._contextual[computation] = contextual
            self._signatures[computation] = _signature(computation)
        self._check_wholes(module.computations, list(self._contextual))

    def update(self, changes: Changes) -> None:
        self._faults.clear()  # The header tells an old form from a mistake, and it may have changed.
        for instruction in chain(changes.removed, *(c.instructions for c in changes.dropped)):
            self.of_instructions.pop(instruction, None)
            self.of_context.pop(instruction, None)
        for computation in changes.dropped:
            for known in (self.of_computations, self._signatures, self._contextual):
                known.pop(computation, None)
        gone, dropped = set(changes.removed), set(changes.dropped)
        # A finding may name or point at a first or last line, or the header.
        with_findings = [*self.of_instructions] if changes.regrouped else []
        touched = [
            *changes.computations,
            *changes.retouched,
            *(self.of_computations if changes.regrouped else ()),
        ]
        touched += [instruction.computation for instruction in with_findings]
        dirty: dict[Computation, set[Instruction]] = {c: set() for c in touched if c not in dropped}
        for instruction in (*changes.instructions, *with_findings):
            if instruction.computation in dirty and instruction not in gone:
                dirty[instruction.computation].add(instruction)
        for computation, instructions in dirty.items():
            if not instructions and computation not in changes.computations:
                continue
            kept = {
                i for i in self._contextual.get(computation, ()) if i not in gone and i not in instructions
            }
            kept.update(i for i in instructions if i.opcode in CONTEXTUAL and needs_context(i))
            self._contextual[computation] = sorted(kept, key=position_of)

        pending = sorted(computation.position for computation in dirty)
        while pending:  # Callees come first, so each computation is visited once.
            computation = self.module.computations[heappop(pending)]
            self._spread(computation, dirty[computation])
            signature = _signature(computation)
            changed, self._signatures[computation] = signature != self._signatures.get(computation), signature
            for caller in map(written, computation.callers) if changed or self.of_instructions else ():
                if changed or caller in self.of_instructions:  # A finding may point into the callee.
                    if caller.computation not in dirty:
                        heappush(pending, caller.computation.position)
                    dirty.setdefault(caller.computation, set()).add(caller)
        affected = {c: None for c, instructions in dirty.items() if instructions or c in changes.computations}
        callers = chain.from_iterable(computation.callers for computation in dirty)
        for computation in set(map(_computation_of, callers)):
            affected[written(computation.instructions[0]).computation] = None
        if changes.regrouped:
            affected.update(dict.fromkeys(map(_computation_of, self.of_context)))
        self._check_wholes(list(dirty), sorted(affected, key=position_of))

    def _spread(self, computation: Computation, dirty: set[Instruction]) -> None:
        """Check these, and the users of any whose shape is not simply what is written."""
        if len(dirty) == len(computation.instructions):
            for instruction in dirty:
                self._forget(instruction)
            self._check_all(computation.instructions)
            return
        pending = sorted(instruction.position for instruction in dirty)
        while pending:
            instruction = computation.instructions[heappop(pending)]
            self._forget(instruction)
            self._check_all([instruction])
            if instruction.declared is None or instruction.opcode in _SHAPE_IGNORED:
                for user in instruction.users:
                    if user not in dirty:
                        dirty.add(user)
                        heappush(pending, user.position)

    def _forget(self, instruction: Instruction) -> None:
        self.module.revisions.note(instruction)
        _set_kind(instruction, UNKNOWN)
        instruction.shape = instruction.declared
        self.of_instructions.pop(instruction, None)
        self.of_context.pop(instruction, None)

    def _check_all(self, instructions: list[Instruction]) -> list[Instruction]:
        """Returns those that need their context checked too."""
        clean, contextual = self._clean, []
        key: tuple[object, ...]
        for each in paced(instructions):
            opcode, operands = each.opcode, each.operands
            if each.callees or opcode in _SPECIAL or each.operand_shapes or each.missing or each.errors:
                if opcode in CONTEXTUAL and needs_context(each):
                    contextual.append(each)
                if each.missing or each.errors:
                    continue
                key = self._key(each)
            elif len(operands) == 1:
                key = (opcode, each.declared, each.attributes.pattern, operands[0].shape)
                if opcode == "get-tuple-element" and (element := _element(each)):
                    key = (element, each.declared)
            elif not operands:
                key = (opcode, each.declared, each.attributes.pattern, opcode == "constant" and each.literal)
            elif len(operands) == 2:
                key = (opcode, each.declared, each.attributes.pattern, operands[0].shape, operands[1].shape)
            else:
                key = (opcode, each.declared, each.attributes.pattern, *map(_shape_of, operands))
            if key in clean:
                each.kind = opcode
            else:
                self._check(each, key)
        return contextual

    def _key(self, of: Instruction) -> tuple[object, ...]:
        """All that the verdict on it depends on."""
        if of.wrapped:
            return (of,)  # Its verdict is never kept.
        shapes = tuple(map(_shape_of, of.operands))
        signatures = tuple(map(self._signatures.get, of.callees))
        return (
            shapes,
            of.opcode,
            of.declared,
            of.attributes.pattern,
            of.operand_shapes,
            of.literal,
            signatures,
        )

    def _check(self, instruction: Instruction, key: tuple[object, ...]) -> None:
        if not instruction.anonymous and (known := self._faults.get((key, instruction.attributes))):
            passed, kinds = known
            found: list[Diagnostic] = [
                Unworded(code, level, instruction, self._word, number)
                for number, (code, level) in enumerate(kinds)
            ]
        else:
            passed, found = self._verdict(instruction)
            if _is_cacheable(instruction):
                self._remember(instruction, key, passed, found)
        if found:
            self.of_instructions[instruction] = found
        if passed:
            _set_kind(instruction, instruction.opcode)

    def _remember(
        self, instruction: Instruction, key: tuple[object, ...], passed: bool, found: list[Diagnostic]
    ) -> None:
        if passed and not found:
            self._clean.add(key)
        elif instruction.shape is instruction.declared and all(each.anchor is instruction for each in found):
            self._faults[key, instruction.attributes] = passed, [(each.code, each.level) for each in found]

    def _finding(self, instruction: Instruction, number: int) -> Diagnostic:
        return self._verdict(instruction)[1][number]

    def _verdict(self, instruction: Instruction) -> tuple[bool, list[Diagnostic]]:
        """Whether it passes, and the findings."""
        if old := unchecked_form(instruction):
            return False, old
        found = (
            [unknown_opcode(instruction)]
            if instruction.opcode not in OPCODES
            else check_attributes(instruction)
        )
        passed = (not found or rules_apply(found)) and self._has_shapes(instruction)
        if passed:
            of_shapes = check_shapes(instruction)
            if found and has_error(of_shapes) and lacks(found, Lack.ATTRIBUTE) and instruction.declared:
                return False, found
            found += of_shapes
            if instruction.declared is None and instruction.shape and _is_too_large(instruction.shape):
                instruction.shape = None
                found = [Diagnostic("too-large", instruction.parts.opcode, _TOO_LARGE)]
            if instruction.shape and instruction.attributes and not (found and has_error(found)):
                found += check_annotations(instruction, instruction.shape)
            passed = not (found and has_error(found)) and instruction.shape is not None
        return passed, found

    def _has_shapes(self, instruction: Instruction) -> bool:
        callees = instruction.callees
        if instruction.wrapped and callees and callees[0].root:
            callees = callees[0].root.callees
        return all(map(self._signatures.get, callees)) and all(map(_shape_of, instruction.operands))

    def _check_wholes(self, changed: list[Computation], affected: list[Computation]) -> None:
        for computation in affected:
            self._check_context(self._contextual.get(computation, []))
        for computation in paced(changed):
            self.of_computations.pop(computation, None)
            if computation.instructions and (found := self._check_whole(computation)):
                self.of_computations[computation] = found
        entry = self.module.entry
        self.of_module = []
        if entry and entry.instructions:
            self.of_module += check_module(self.module)
            if self._contextual:
                ordered = sorted(self._contextual, key=position_of)
                self.of_module += check_together([i for each in ordered for i in self._contextual[each]])

    def _check_whole(self, computation: Computation) -> list[Diagnostic]:
        """A model has thousands of reducers and fusions with the same outline, which is checked once."""
        signature, opening, closing = self._signatures[computation], computation.opening, computation.closing
        outline = signature, opening and opening.result
        if outline in self._clean and not (closing and closing.attribute_parts):
            return check_body(computation)
        found = [*check_computation(computation), *check_callee(computation)]
        if not found and signature and not any(map(buffer_indices, signature[:-1])):
            self._clean.add(outline)
        return found

    def _check_context(self, instructions: list[Instruction]) -> None:
        for instruction in paced(instructions):
            if has_error(self.of_context.pop(instruction, ())) or instruction.wrapped:
                self.module.revisions.note(instruction)
                self._check_all([instruction])
            if instruction.kind != UNKNOWN and (found := check_context(instruction)):
                self.of_context[instruction] = found
                if has_error(found):
                    self.module.revisions.note(instruction)
                    _set_kind(instruction, UNKNOWN)


def _signature(computation: Computation) -> Signature | None:
    """None if a shape is unknown or the parameters are misnumbered."""
    shapes = []
    for number, parameter in enumerate(computation.parameters):
        if parameter.number != number or not parameter.shape:
            return None
        shapes.append(parameter.shape)
    root = computation.root
    return (*shapes, root.shape) if root and root.shape else None


def _element(taker: Instruction) -> Shape | None:
    """What a get-tuple-element takes, if it says nothing but a valid index. Which index does not matter."""
    whole, attributes = taker.operands[0].shape, taker.attributes
    if not whole or not whole.is_tuple or len(attributes) != 1 or attributes.repeated:
        return None
    return whole.elements[taker.number] if 0 <= taker.number < len(whole.elements) else None


def _is_too_large(inferred: Shape) -> bool:
    """Written shapes are bounded by the text. Inferred ones can double on every line."""
    return inferred.depth > MAX_DEPTH or inferred.subshape_count > _MOST_INFERRED_SUBSHAPES


def _is_cacheable(instruction: Instruction) -> bool:
    size = len(instruction.literal) + len(instruction.attributes.pattern)
    return instruction.declared is not None and not instruction.wrapped and size <= _LONGEST_CACHED_TEXT


def _set_kind(instruction: Instruction, kind: str) -> None:
    instruction.kind = kind
    if instruction.wrapped and instruction.callees:
        for inner in instruction.callees[0].instructions:
            inner.kind = inner.opcode if kind != UNKNOWN and inner.shape else UNKNOWN
        if not wraps_whole_operation(instruction):
            instruction.callees[0].instructions[-1].kind = UNKNOWN
