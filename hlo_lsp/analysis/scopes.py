"""The part of a model, and the phase of training, that JAX records in an `op_name`.

jit(step)/transpose(jvp(block))/while/body/checkpoint/mlp/dot_general  is  block/mlp, backward
"""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise, takewhile
from typing import Literal

from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.patterns import regex
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir.nodes import Computation, Instruction, Module
from hlo_lsp.ir.source_map import op_name

Phase = Literal["forward", "backward", "recomputed", "other"]
PHASES: tuple[Phase, ...] = ("forward", "backward", "recomputed", "other")

_MARK = regex(r"[/()\[\]]")
_TRANSFORM = regex(r"(?<!\w)\w++\(|\)")
_PRIVATE = regex(r"(?<!\w)p?jit\(_\w*+\)")
_PROGRAM = ("jit(", "pjit(", "pmap(", "xla_computation(")
_WRAPPER = regex(
    r"while|cond|scan|branch_\d+_fun|checkpoint|remat2?|rematted_computation|shard_map|shmap_body|p?jit|main"
    r"|(?:closed|core|named|xla)_call|custom_(?:jvp|vjp)_call(?:_jaxpr)?"
    r"|dynamic_(?:update_)?(?:index|slice)_in_dim"  # A scan reads and stacks with these.
    r"|.*->.*"  # An einsum names a scope after its subscripts.
)
_MOST_CHARACTERS = 2000


class Scope(NamedTuple):
    path: str  # Such as `decoder/mlp`; "" outside every named scope.
    phase: Phase


def scope_of(name: str) -> Scope:
    """The last part of an `op_name` is the primitive. Of several names joined by `;`, the first counts."""
    name = name.partition(";")[0][:_MOST_CHARACTERS]
    head, _, last = name.rpartition("/")
    if last.isidentifier():  # The usual case, in which the operations of a scope share the work.
        name = f"{head}/"
    return _scope(name)


@lru_cache(maxsize=4096)
def _scope(name: str) -> Scope:
    parts = list(_parts(name))[:-1]
    if parts and parts[0].startswith(_PROGRAM):
        del parts[0]
    path: list[str] = []
    for previous, part in pairwise(["", *parts]):
        if previous == "while" and part in ("body", "body_pred"):
            continue
        names = _names(part)
        if "jvp(" in part and names and tuple(path[: len(names)]) == names:
            path.clear()  # Under `checkpoint`, the backward pass spells the path out a second time.
        path += names
    return Scope("/".join(path), _phase(name))


@lru_cache(maxsize=4096)
def _names(part: str) -> tuple[str, ...]:
    """A private jitted function is one of JAX's own, such as `_where`."""
    names = _TRANSFORM.sub("", _PRIVATE.sub("", part)).split("/")
    return tuple(name for name in names if name and not _WRAPPER.fullmatch(name))


def _phase(name: str) -> Phase:
    if "rematted_computation" in name:
        return "recomputed"
    return "backward" if "transpose(" in name else "forward" if "jvp(" in name else "other"


def _parts(name: str) -> Iterator[str]:
    """Splits at each slash outside brackets."""
    depth = start = 0
    for mark in _MARK.finditer(name):
        if mark[0] != "/":
            depth += 1 if mark[0] in "([" else -1
        elif depth <= 0:
            yield name[start : mark.start()]
            start = mark.end()
    yield name[start:]


def name_around(names: list[str], primitive: str) -> str:
    """The `op_name` of a loop, a conditional or a call, from those of the instructions in it.

    It is the start that most of them share, since XLA moves a few instructions in from elsewhere.
    """
    paths = [list(_parts(name.partition(";")[0][:_MOST_CHARACTERS]))[:-1] for name in names]
    shared: list[str] = []
    while True:
        depth = len(shared)
        votes = Counter(path[depth] for path in paths if len(path) > depth).most_common(1)
        if not votes or 2 * votes[0][1] <= len(names):
            break
        shared.append(votes[0][0])
        paths = [path for path in paths if path[depth : depth + 1] == shared[-1:]]
    # What follows the loop's own part, such as a checkpoint, is inside it.
    end = max((depth for depth, part in enumerate(shared) if part == primitive), default=len(shared))
    return "/".join([*shared[:end], primitive])


class Scopes:
    """Until calls are inlined, a callee's `op_name` continues its caller's. Use through `Module.derived`."""

    def __init__(self, module: Module) -> None:
        self._prefixes: dict[Computation, str] = {}
        self._known: dict[tuple[str, str], Scope] = {}

    def of(self, instruction: Instruction, name: str) -> Scope:
        """`name` is the instruction's `op_name`, or the one that `Attribution` lends it."""
        key = self._prefix(instruction.computation), name
        return self._known.get(key) or self._known.setdefault(key, scope_of(_joined(key[0], name)))

    def _prefix(self, computation: Computation) -> str:
        """With several callers, it is the start that their names have in common."""
        if computation in self._prefixes:
            return self._prefixes[computation]
        pending = [computation]
        while pending:
            last = pending.pop()
            if last in self._prefixes:
                continue
            if missing := {c.computation for c in last.callers if c.computation not in self._prefixes}:
                pending += [last, *missing]
                continue
            names = {_joined(self._prefixes[each.computation], op_name(each)) for each in paced(last.callers)}
            self._prefixes[last] = _shared_start([name[:_MOST_CHARACTERS] for name in names]).rstrip("/")
        return self._prefixes[computation]


def _shared_start(names: list[str]) -> str:
    if len(names) == 1:
        return names[0]
    columns = zip(*map(_parts, names), strict=False)
    return "/".join([column[0] for column in takewhile(lambda column: len(set(column)) == 1, columns)])


def _joined(prefix: str, name: str) -> str:
    whole = name.startswith(_PROGRAM) and name.partition("/")[0] == prefix.partition("/")[0]
    return name if whole or not prefix else f"{prefix}/{name}"
