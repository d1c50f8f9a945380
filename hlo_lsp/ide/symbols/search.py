"""Finds computations and instructions by name, and instructions by `op_name`."""

import re
from collections.abc import Iterator
from heapq import nsmallest
from itertools import islice

from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.wording import shortened
from hlo_lsp.ide.navigation.names import Target
from hlo_lsp.ide.symbols.symbol import Symbol, computation_symbol, instruction_symbol
from hlo_lsp.ir.document import Document
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.ir.source_map import op_name
from hlo_lsp.syntax.values.metadata import may_hold

MOST_RESULTS = 200
_EXACT, _PREFIX, _INSIDE, _OP_NAME, _SCATTERED = range(5)
_LONGEST_QUERY = 500


Match = tuple[int, Symbol, str]  # A rank, of which lower is better; the symbol; and its container.


def search(document: Document, query: str) -> list[Match]:
    """Best first. Case is ignored, and each word of the query must be found."""
    words = query[:_LONGEST_QUERY].lower().strip().removeprefix("%").split() or [""]
    modules = document.modules
    instructions = [i for module in modules for c in paced(module.computations) for i in c.instructions]
    targets: list[Target] = [*(c for module in modules for c in module.computations), *instructions]
    names = [target.name.lower() for target in paced(targets)]
    ranks = dict(nsmallest(MOST_RESULTS, _by_name(targets, names, words), key=lambda found: found[1]))
    matches = scattered_pattern("".join(words)).match
    scattered = (target for target, name in zip(paced(targets), names, strict=True) if matches(name))
    for rank, found in ((_OP_NAME, _by_op_name(instructions, words)), (_SCATTERED, scattered)):
        fresh = (target for target in found if target not in ranks and target.has_written_name)
        ranks.update(dict.fromkeys(islice(fresh, MOST_RESULTS - len(ranks)), rank))
    return [_match(target, rank) for target, rank in ranks.items()]


def scattered_pattern(word: str) -> re.Pattern[str]:
    """Matches text that has the word's letters in order, as `gte` in `get-tuple-element`."""
    return re.compile("".join(f"[^{letter}]*+{letter}" for letter in map(re.escape, word[:_LONGEST_QUERY])))


def _by_name(targets: list[Target], names: list[str], words: list[str]) -> Iterator[tuple[Target, int]]:
    first, *others = words
    for number in paced([number for number, name in enumerate(names) if first in name]):
        name, target = names[number], targets[number]
        if (not others or all(word in name for word in others)) and target.has_written_name:
            yield target, _EXACT if name == first else _PREFIX if name.startswith(first) else _INSIDE


def _by_op_name(instructions: list[Instruction], words: list[str]) -> Iterator[Target]:
    is_candidate = may_hold(words)
    for instruction in paced(instructions):
        if instruction.metadata and is_candidate(instruction.metadata):
            name = op_name(instruction).lower()
            if name and all(word in name for word in words):
                yield instruction


def _match(target: Target, rank: int) -> Match:
    if not isinstance(target, Instruction):
        return rank, computation_symbol(target), target.module.name
    symbol = instruction_symbol(target)
    if rank == _OP_NAME:  # Editors filter the results again, by name.
        symbol = symbol._replace(name=f"{symbol.name} ({shortened(' '.join(op_name(target).split()), 1000)})")
    return rank, symbol, target.computation.name
