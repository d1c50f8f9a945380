"""Follows the state of an async operation through what may carry it, loops included.

```
start = ((f32[4]), f32[4]) negate-start(x)
loop = (((f32[4]), f32[4])) while(tuple(start)), ...   // whose body holds the done
```
"""

from collections.abc import Iterable, Iterator

from hlo_lsp.ir.handoffs import BODY, Edge, Handoff, Handoffs
from hlo_lsp.ir.nodes import Computation, Instruction
from hlo_lsp.ir.opcode_traits import Family, Trait
from hlo_lsp.ir.opcodes import opcodes_with

PRODUCERS = opcodes_with(Trait.START) & (opcodes_with(Family.ASYNC) | opcodes_with(Family.COLLECTIVE))
_EDGES = (Edge.TUPLE, Edge.ELEMENT, Edge.BARRIER, Edge.COPY, Edge.LOOP, Edge.SHARDING)
_CARRYING = Handoffs(*_EDGES, unchecked=True)


def is_carrier(instruction: Instruction) -> bool:
    return _CARRYING.edge(instruction) is not None


def carriers_of(producers: Iterable[Instruction], seen: set[Instruction]) -> Iterator[Instruction]:
    """What may carry their states within the computation. It skips those in `seen`, and adds the rest."""
    pending = list(producers)
    while pending:
        for user in pending.pop().users:
            if user not in seen and is_carrier(user):
                seen.add(user)
                pending.append(user)
                yield user


def _loop_of(body: Computation) -> Instruction | None:
    loops = [caller for caller in body.callers if caller.opcode == "while"]
    return loops[0] if len(loops) == 1 and loops[0].callees[BODY] is body else None


def producer_of(state: Instruction) -> Instruction | None:
    """The start or update that made this state. In a loop's body, that is the one before the loop."""
    seen = set()
    pending = [Handoff(state, ())]
    while pending:
        holder, index, _ = pending.pop()
        if holder.opcode in PRODUCERS:
            return holder
        if holder in seen:
            continue
        seen.add(holder)
        if holder.opcode == "parameter" and (loop := _loop_of(holder.computation)):
            pending += reversed(_CARRYING.passed(loop, BODY, 0, index))
        elif holder.opcode == "tuple" and not index:  # XLA looks for the state in any operand.
            pending += [Handoff(operand, ()) for operand in reversed(holder.operands)]
        else:  # Of a loop's two sources, its body's result is tried first.
            pending += _CARRYING.sources(holder, index, holder.callees)
    return None


def reaches_loop(producer: Instruction) -> bool:
    """Whether its state goes into a loop or on to the next iteration, where XLA stops looking for a done."""
    home, holders = producer.computation, [producer, *carriers_of([producer], set())]
    callers = home.callers if home.root in holders else []
    return any(each.opcode == "while" for each in (*holders, *callers))
