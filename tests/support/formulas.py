"""Evaluates a hover's formula. An array is a dictionary from index to element."""

import operator
from fractions import Fraction
from functools import reduce
from itertools import product

from hlo_lsp.ide.formulas.terms import (
    Applied,
    Arithmetic,
    ArrayElement,
    Reduction,
    Start,
    parts_of,
    term_text,
)

SIGNS = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": Fraction,
    "//": operator.floordiv,
    "%": operator.mod,
}
FUNCTIONS = {"sum": operator.add, "maximum": max}


class SkippedError(Exception):
    pass


def places(dims):
    return product(*map(range, dims))


def evaluated(formula, results, known):
    """The arrays called `results`. `known` has the operands, also as `name@device`, and any functions."""
    arrays = {name: dict(known[first]) for name, first in zip(results, formula.initial, strict=False)}
    known = FUNCTIONS | known | (arrays or {name: {} for name in results})
    targets = formula.target.arguments if isinstance(formula.target, Applied) else [formula.target]
    for scope in _scopes(formula.ranges, known):
        try:
            written = [tuple(_value(index, scope) for index in target.indices) for target in targets]
        except SkippedError:
            continue
        value = _value(formula.value, scope)
        for target, place, each in zip(targets, written, value if len(targets) > 1 else [value], strict=True):
            known[target.array][place] = each
    return [known[name] for name in results]


def _scopes(ranges, known):
    for values in places(_value(limit, known) for limit in ranges.values()):
        yield known | dict(zip(ranges, values, strict=True))


def _value(term, known):
    match term:
        case int():
            return term
        case str():
            return known[term][()] if isinstance(known[term], dict) else known[term]
        case Arithmetic(left, sign, right):
            value = SIGNS[sign](_value(left, known), _value(right, known))
            if all(isinstance(part, int | str | Arithmetic) for part in parts_of(term)):
                assert eval(term_text(term), {}, known) == float(value)  # The parentheses are right.
            return value
        case ArrayElement(name, indices, otherwise, device):
            array = known[name if device is None else f"{name}@{_value(device, known)}"]
            place = tuple(_value(index, known) for index in indices)
            return array[place] if place in array or otherwise is None else _value(otherwise, known)
        case Start(inner, last, is_clamped):
            start = _value(inner, known)
            if not is_clamped and not 0 <= start <= last:
                raise SkippedError
            return min(max(start, 0), last)
        case Applied(function, arguments):
            values = [_value(each, known) for each in arguments]
            return known[function](*values) if function else values
        case Reduction(function, inner, ranges, initial):
            values = [_value(inner, scope) for scope in _scopes(ranges, known)]
            return reduce(known[function], values if initial is None else [_value(initial, known), *values])
