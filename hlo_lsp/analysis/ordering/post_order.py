"""The orders in which XLA walks and prints what has no schedule."""

from collections.abc import Callable, Iterator

from hlo_lsp.base.cancellation import checkpoint
from hlo_lsp.ir.nodes import Computation, Instruction, Module


def instruction_post_order(computation: Computation) -> list[Instruction]:
    finished: dict[Instruction, None] = {}
    seen = set()
    instructions = computation.instructions
    # What has no users comes first. The others are there for a cycle, which only broken text has.
    pending = [*instructions, *(each for each in instructions[::-1] if not each.users)]
    while pending:
        checkpoint()
        instruction = pending[-1]
        if instruction in seen:
            finished[pending.pop()] = None
        else:
            seen.add(instruction)
            earlier = (*instruction.operands[::-1], *instruction.control_predecessors)
            pending += [each for each in earlier if each not in seen]
    return list(finished)


def computation_post_order(module: Module, made_at: Callable[[Instruction], int]) -> list[Computation]:
    """Each one that nothing calls comes after all that it reaches. XLA visits calls as they were made."""

    def calls_in(computation: Computation) -> Iterator[Instruction]:
        return iter(sorted((each for each in computation.instructions if each.callees), key=made_at))

    order: dict[Computation, None] = {}
    for root in (each for each in module.computations if not each.callers):
        seen, pending = {root}, [(root, calls_in(root))]
        while pending:
            checkpoint()
            _, calls = pending[-1]
            if call := next(calls, None):
                new = [each for each in dict.fromkeys(call.callees[::-1]) if each not in seen]
                seen.update(new)
                pending += [(each, calls_in(each)) for each in new if each not in order]
            else:
                order[pending.pop()[0]] = None
    return list(order)
