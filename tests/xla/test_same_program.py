"""Holds `diff` against XLA's canonical text: `pytest tests/xla --xla [--hlo-folder DIR]`.

The cases in which we deliberately differ are in `ONLY_BY_VALUE`, each with its reason.
"""

import random
import re
from itertools import combinations

import pytest

import hlo_lsp
from hlo_lsp.ir.opcode_traits import Trait
from hlo_lsp.ir.opcodes import opcodes_with
from hlo_lsp.syntax.shape import ELEMENT_BITS
from tests.rewrite.test_tidy import tidied
from tests.support.samples import EFFORT
from tests.support.spellings import AS_IN_XLA, module
from tests.xla.test_against_xla import valid, verdicts, xla

__all__ = ["valid", "verdicts", "xla"]

# XLA infers the shapes of these, whatever is written, and we compare what is written.
SHAPE_IGNORED = re.compile(rf" (?:{'|'.join(opcodes_with(Trait.IGNORES_SHAPE))})\(")
FLOATS = [kind for kind in ELEMENT_BITS if kind[0] in "fb"]


@pytest.fixture(scope="module")
def modules(valid):
    return random.Random(0).sample(valid, min(len(valid), 60 * EFFORT))


@pytest.mark.parametrize("values", AS_IN_XLA.values(), ids=AS_IN_XLA)
def test_xla_agrees_about_the_spellings(xla, values):
    texts = [{xla.ask("canonical", module(line))["text"] for line in value} for value in values]
    assert [value for value, own in zip(values, texts, strict=True) if len(own) > 1] == []
    assert len(set.union(*texts)) == len(values)


def test_numbers_are_equal_exactly_if_xla_rounds_them_alike(xla):
    rng, wrong, verdicts = random.Random(0), [], set()
    for kind in FLOATS * 2 * EFFORT:
        number = rng.choice([1, -1]) * rng.randrange(1, 64) * 2.0 ** rng.randrange(-24, 3)
        near = [number, *(number * (1 + 2.0 ** -rng.randrange(ELEMENT_BITS[kind])) for _ in range(3))]
        texts = [module(f"{kind}[] constant({each!r})") for each in near]
        read = [(text, reply["text"]) for text in texts if "text" in (reply := xla.ask("canonical", text))]
        for (first, one), (second, other) in combinations(read, 2):
            verdicts.add(one == other)
            if hlo_lsp.diff(first, second).same != (one == other):
                wrong.append(re.findall(r"r = .*", first + second))
    assert (wrong, verdicts) == ([], {True, False})


def test_a_module_is_the_same_as_what_xla_prints_of_it(xla, modules):
    """Printing respells every value, leaves out defaults and writes async shorthand out."""
    wrong = []
    for label, text in modules:
        # XLA drops the operands that we warn about, and makes a scheduled module of a lone instruction.
        if "XLA ignores" in text or "{\n" not in text:
            continue
        result = hlo_lsp.diff(text, xla.ask("print", text)["text"])
        if result.differs and not result.unread:
            wrong.append((label, str(result).splitlines()[0], result.changed[:2]))
    assert wrong == []


def test_a_changed_number_is_a_change_exactly_if_xla_says_so(xla, modules):
    rng, wrong, tried = random.Random(0), [], 0
    for label, text in modules:
        text = xla.ask("print", text)["text"]
        start = text.index("\nENTRY")
        spots = list(
            re.compile(r"(?<![\w.%-])\d+|\btrue\b|\bfalse\b").finditer(text, text.index("{\n", start))
        )
        for spot in rng.sample(spots, min(len(spots), 2)):
            new = {"true": "false", "false": "true"}.get(spot[0]) or str(int(spot[0]) + 1)
            mutant = text[: spot.start()] + new + text[spot.end() :]
            line = text[text.rindex("\n", 0, spot.start()) : text.index("\n", spot.end())]
            if not SHAPE_IGNORED.search(line) and "failed" not in xla.ask("verify", mutant):
                tried += 1
                result = hlo_lsp.diff(text, mutant)
                if result.differs != (xla.ask("canonical", mutant) != xla.ask("canonical", text)):
                    wrong.append((label, mutant[spot.start() - 60 : spot.end() + 20], result.differs))
    assert wrong == []
    assert tried > 5


def test_a_module_is_the_same_as_its_tidy(xla, modules):
    wrong = [label for label, text in modules if hlo_lsp.diff(text, tidied(text)).differs]
    assert wrong == []
