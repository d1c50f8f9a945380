"""The attributes of a statement, as they are written."""

from collections.abc import Sequence

from hlo_lsp.base.patterns import regex
from hlo_lsp.syntax.lexis import CALLEE_ATTRIBUTES, CONTROL_ATTRIBUTE, NAME, names_in


class Attributes(dict[str, str]):
    """Attribute names and the text of their values.

    Statements with the same attribute text share one object, so it is never changed, and
    hashes by identity to serve as a cache key.
    """

    __slots__ = ("callees", "pattern", "predecessors", "refers", "repeated")
    __hash__ = object.__hash__  # type: ignore[assignment]

    def __init__(self, pairs: Sequence[tuple[str, str]] = ()) -> None:
        super().__init__(pairs)
        self.repeated = len(self) != len(pairs)
        self.callees: tuple[str, ...] = ()  # Names, in the order of `Instruction.callees`.
        self.predecessors = tuple(names_in(self[CONTROL_ATTRIBUTE])) if CONTROL_ATTRIBUTE in self else ()
        called = _CALLEE_ATTRIBUTES.intersection(self)
        for attribute in sorted(called, key=CALLEE_ATTRIBUTES.index) if len(called) > 1 else called:
            self.callees += tuple(names_in(self[attribute]))
        self.refers = bool(called or self.predecessors)
        # Equal for attributes that differ only in which computation or channel they name.
        self.pattern = "\0".join(
            [
                name if name in _IDENTITIES and _IDENTITIES[name].fullmatch(value) else f"{name}={value}"
                for name, value in pairs
            ]
        )


CHANNEL = "[1-9][0-9]{0,9}"
USUAL_CALLEES = CALLEE_ATTRIBUTES[:4]  # Nearly every call has one of these.
_CALLEE_ATTRIBUTES = frozenset(CALLEE_ATTRIBUTES)
_IDENTITIES = {
    **dict.fromkeys(CALLEE_ATTRIBUTES, regex(f"%?{NAME}")),
    "channel_id": regex(CHANNEL),
}

NO_ATTRIBUTES = Attributes()
