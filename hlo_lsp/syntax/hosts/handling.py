"""What a test expects XLA to make of its string, going by the calls that it hands the string to."""

import re
from enum import IntEnum

from hlo_lsp.base.patterns import regex
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.syntax.hosts.regions import Region
from hlo_lsp.syntax.hosts.surroundings import Surroundings, Use

_PARSE = regex(r"ParseAndReturn(Verified|Unverified)Module\(|(hlo_module_from_text)\(")
_ASSERTED = regex(r"_OK\w*+\(|_OR_RETURN\(|\.value\(\)")
_FAILURE = regex(
    r"_FALSE\([^;]*?\.ok\(\)|StatusIs\((?!\s*+[\w:]*kOk\b)|Not\([\w:]*IsOk\(|IS_NOT_OK|_DEATH\w*+\("
    r"|_NE\([^;]*?OkStatus\(|(?:_THAT|_EQ|Substr|Contains)\(\s*+[^;,]*?\.(?:error_)?message\(\)"
    r"|\.message\(\)\)|assertRaises|pytest\.raises"
)
_VERIFIER = regex(r"[vV]erifier\w*+(?:\(\))?(?:\.|->)Run\(|\bVerify\(\)")
_DEVICE_COUNT = regex(
    r"(?i)(?:replica|partition)_?count|num_?(?:replicas|partitions|devices)|VerifiedModule\(\s*+\w++,"
)
_COUNT_GIVEN = regex(r"(?:\.set_|/\*\s*+)(replica_count|num_partitions)(?:\(|\s*+=\s*+\*/)\s*+([^,)]*+)")
_NUMBER = regex(r"[1-9][0-9]{0,5}")
_BRACKET = regex(r"(\w*+)\(|\)")


class Expectation(IntEnum):
    """From the least that the module must pass to the most."""

    FAILS = 0
    PARSES = 1
    VERIFIES = 2  # Also when the code does not say.


class Handling(NamedTuple):
    expectation: Expectation
    sets_devices: bool  # The code may give XLA the number of replicas or partitions, instead of the header.
    callees: frozenset[str] = frozenset()  # The functions that it is handed to.
    counts: tuple[tuple[str, int], ...] = ()  # Those numbers, as a header names them, if the code is plain.


def handling_of(code: Surroundings, region: Region) -> Handling:
    """A string that is used several times must pass the strictest use."""
    if region.is_fence:
        return Handling(Expectation.VERIFIES, sets_devices=False)
    own, *uses = code.uses_of(region)
    calls = [use for use in (own, *uses) if _callee(use)] or uses or [own]
    parses = [use for use in calls if _PARSE.fullmatch(f"{_callee(use)}(")]
    expectations, sets_devices, counts = [], False, set()
    for use in parses or calls:
        whole = code.code_around(use.line) + code.body_of(_callee(use))
        statement = use.before + use.after.partition(";")[0]
        expectations.append(_expectation(statement if parses else whole, whole))
        sets_devices |= bool(_DEVICE_COUNT.search(whole))
        counts.add(_counts(whole))
    callees = frozenset(filter(None, map(_callee, calls)))
    return Handling(max(expectations), sets_devices, callees, counts.pop() if len(counts) == 1 else ())


def _counts(code: str) -> tuple[tuple[str, int], ...]:
    """From `/*replica_count=*/2` or `set_num_partitions(kCount)`. Empty unless each has one known value."""
    found: dict[str, int] = {}
    for name, written in _COUNT_GIVEN.findall(code):
        values = re.findall(rf"\b{re.escape(written.strip())}\s*+=(?!=)\s*+([^;,]*+)", code) or [written]
        value = values[0].strip()
        if (
            len(values) > 1
            or not _NUMBER.fullmatch(value)
            or found.setdefault(name, int(value)) != int(value)
        ):
            return ()
    return tuple(found.items())


def _callee(use: Use) -> str:
    """The innermost call that is still open where the string is used."""
    calls: list[str] = []
    for bracket in _BRACKET.finditer(use.before):
        if bracket[0] != ")":
            calls.append(bracket[1])
        elif calls:
            calls.pop()
    return next(filter(None, reversed(calls)), "")


def _expectation(parsing: str, whole: str) -> Expectation:
    """`parsing` is the code that may parse the string, and `whole` is all of the test."""
    parses = [(found, each) for each in parsing.split(";") if (found := _PARSE.search(each))]
    expects_failure = bool(_FAILURE.search(whole))
    if expects_failure and not any(_ASSERTED.search(statement) for _, statement in parses):
        return Expectation.FAILS
    if not parses or any(found[1] == "Verified" for found, _ in parses):
        return Expectation.VERIFIES
    return Expectation.VERIFIES if _VERIFIER.search(whole) and not expects_failure else Expectation.PARSES
