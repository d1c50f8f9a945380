"""How far each rule of the verifier looks.

Most rules read only an instruction's own text, its operands' shapes and its callees' signatures. A rule that
reads more says so where it is defined:

    @reaches(Reach.USERS, ["send", "recv"])
    def _check_user(start: Instruction) -> list[Diagnostic]: ...

The gate verifies a part of a large module in place of the whole. It goes by these declarations to put
into that part all that the rules would read, so it needs to know no rule itself.
"""

from collections.abc import Callable, Iterable
from enum import Enum, auto
from typing import TypeVar

from hlo_lsp.ir.nodes import Instruction

F = TypeVar("F")
Condition = Callable[[Instruction], bool]

# Any rule may read these attributes, of the module and of a callee's root, without saying so.
HEADER_ATTRIBUTES = ("replica_count", "num_partitions", "is_scheduled")
ROOT_ATTRIBUTES = ("sharding",)


class Reach(Enum):
    """What a rule reads around an instruction."""

    OPERANDS = auto()  # The text of its operands.
    USERS = auto()  # Which instructions read it, and their text.
    CALLEES = auto()  # The text of its callees' instructions.
    OWNED_CALLEES = auto()  # The rule is about a callee, and reads all its instructions and all its callers.
    PEERS = auto()  # The other instructions of the module that have this reach.
    MODULE = auto()  # Anything in the module.


_CONDITIONS: dict[Reach, dict[str, list[Condition]]] = {reach: {} for reach in Reach}


def reaches(reach: Reach, opcodes: Iterable[str], where: Condition = lambda _: True) -> Callable[[F], F]:
    """Marks a rule. `where` is also asked about broken instructions, which may lack operands or a shape."""
    for opcode in opcodes:
        _CONDITIONS[reach].setdefault(opcode, []).append(where)
    return lambda rule: rule


def has_reach(instruction: Instruction, reach: Reach) -> bool:
    conditions = _CONDITIONS[reach].get(instruction.opcode)
    return conditions is not None and any(holds(instruction) for holds in conditions)


def opcodes_reaching(reach: Reach) -> frozenset[str]:
    """Those for which `has_reach` may be true."""
    return frozenset(_CONDITIONS[reach])
