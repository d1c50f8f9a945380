"""Follows the state of an async operation through what may carry it, loops included.

```
start = ((f32[4]), f32[4]) negate-start(x)
loop = (((f32[4]), f32[4])) while(tuple(start)), ...   // whose body holds the done
```
"""

from hlo_lsp.ir.attributes import string
from hlo_lsp.ir.nodes import Computation, Instruction
from hlo_lsp.syntax.shape import Index

PRODUCERS = frozenset(
    {"async-start", "async-update", "all-gather-start", "all-reduce-start", "collective-permute-start"}
)
_CARRIERS = frozenset({"tuple", "get-tuple-element", "opt-barrier", "copy", "while"})
_CARRYING_TARGETS = frozenset(
    {"Sharding", "xla.sdy.FuncResultSharding"}
    | {prefix + name for prefix in ("", "xla.sdy.") for name in ("LocalToGlobalShape", "GlobalToLocalShape")}
)


def is_carrier(instruction: Instruction) -> bool:
    if instruction.opcode == "custom-call":
        return string(instruction, "custom_call_target") in _CARRYING_TARGETS
    return instruction.opcode in _CARRIERS


def _loop_of(body: Computation) -> Instruction | None:
    loops = [caller for caller in body.callers if caller.opcode == "while"]
    return loops[0] if len(loops) == 1 and loops[0].callees[0] is body else None


def producer_of(state: Instruction) -> Instruction | None:
    """The start or update that made this state. In a loop's body, that is the one before the loop."""
    seen = set()
    pending: list[tuple[Instruction | None, Index]] = [(state, ())]
    while pending:
        holder, index = pending.pop()
        if holder and holder.opcode in PRODUCERS:
            return holder
        if holder and holder not in seen:
            seen.add(holder)
            pending += reversed(_sources(holder, index))
    return None


def _sources(holder: Instruction, index: Index) -> list[tuple[Instruction | None, Index]]:
    first = holder.operands[0] if holder.operands else None
    if holder.opcode == "get-tuple-element":
        return [(first, (holder.number, *index))]
    if holder.opcode == "tuple":
        chosen = holder.operands[index[0] : index[0] + 1] if index else holder.operands
        return [(operand, index[1:]) for operand in chosen]
    if holder.opcode == "while" and holder.callees:
        return [(holder.callees[0].root, index), (first, index)]
    if holder.opcode == "parameter" and (loop := _loop_of(holder.computation)) and loop.operands:
        return [(loop.operands[0], index), (holder.computation.root, index)]
    return [(first, index)] if is_carrier(holder) else []


def reaches_loop(producer: Instruction) -> bool:
    """Whether its state goes into a loop or on to the next iteration, where XLA stops looking for a done."""
    seen, pending = {producer}, [producer]
    while pending:
        holder = pending.pop()
        home = holder.computation
        if holder.opcode == "while" or (
            holder is home.root and any(c.opcode == "while" for c in home.callers)
        ):
            return True
        carriers = [user for user in holder.users if user not in seen and is_carrier(user)]
        seen.update(carriers)
        pending += carriers
    return False
