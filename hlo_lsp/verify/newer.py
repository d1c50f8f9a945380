"""`newer-syntax`: XLA itself prints a dump, so an unknown word in one comes from a newer XLA."""

from collections.abc import Iterable
from enum import Enum, auto

from hlo_lsp.base.diagnostic import Diagnostic, Severity
from hlo_lsp.ir.opcodes import XLA_VERSION


class Lack(Enum):
    """The subject of a warning: how much of the instruction can still be checked and analysed."""

    NOTE = auto()  # All of it.
    ATTRIBUTE = auto()  # All of it, unless its shape rule fails, which the attribute may explain.
    MEANING = auto()  # None of it.


UNKNOWN_WORD = object()  # The subject of an error that would be this warning in a dump.


def unknown_word(error: Diagnostic, what: str, lack: Lack, is_dump: bool) -> Diagnostic:
    return newer(error, what, lack) if is_dump else error.changed(subject=UNKNOWN_WORD)


def newer(error: Diagnostic, what: str, lack: Lack) -> Diagnostic:
    """The warning that takes the place of an error. Its fixes stay on offer, for a dump that was edited."""
    effect = (
        "The instruction is taken to read all its operands and to have side effects"
        if lack is Lack.MEANING
        else "It is passed over"
    )
    message = f"{what} is not in {XLA_VERSION}, so this dump may be from a newer one. {effect}"
    fixes = tuple(fix._replace(is_guess=True) for fix in error.replacements)
    return Diagnostic("newer-syntax", error.span, message, (), fixes, lack)


def lacks(found: Iterable[Diagnostic], lack: Lack) -> bool:
    return any(diagnostic.subject is lack for diagnostic in found)


def rules_apply(found: Iterable[Diagnostic]) -> bool:
    """Whether these findings about an opcode and its attributes leave the shape rule enough to go on."""
    return not any(d.severity is Severity.ERROR or d.subject is Lack.MEANING for d in found)
