"""Holds the tables against the parser of the installed jaxlib, which CI keeps at the newest."""

import re
from functools import cache
from pathlib import Path

import pytest

from hlo_lsp.ir.attribute_table import COMMON_ATTRIBUTES, COMPUTATION_ATTRIBUTES, MODULE_ATTRIBUTES
from hlo_lsp.ir.opcodes import OPCODES
from hlo_lsp.syntax.shape import ELEMENT_BITS
from hlo_lsp.syntax.values.metadata import METADATA_FIELDS
from hlo_lsp.verify.checked import Checked

xla = pytest.importorskip("jaxlib._hlo")

# Of today's XLAs, only TensorFlow's has `domain`.
CURRENT = sorted(name for name, opcode in OPCODES.items() if not opcode.legacy and name != "domain")
DATA = Path(__file__).parents[1] / "data"
# Where XLA's enum is not just the opcode in camel case.
ENUM_NAMES = {
    "count-leading-zeros": "clz",
    "cosine": "cos",
    "sine": "sin",
    "exponential": "exp",
    "exponential-minus-one": "expm1",
    "log-plus-one": "log1p",
    "opt-barrier": "optimizationbarrier",
    "popcnt": "populationcount",
}


def refusal(text):
    try:
        xla.hlo_module_from_text(text)
    except RuntimeError as error:
        return str(error)
    return ""


def allowed(text):
    """XLA answers an unknown attribute with a list of those that it would take."""
    listed = re.search(r"Allowed attributes: (.*)", refusal(text))
    assert listed, refusal(text)
    return set(listed[1].split(", "))


@cache
def valid_uses():
    """For each opcode, a valid module cut in two after the operands of an instruction that has it."""
    uses = {}
    for path in sorted([*DATA.glob("opcodes/*.hlo"), *DATA.glob("newest/*.hlo")]):
        for text in path.read_text().split("// -----\n"):
            if "^" in text:
                continue
            lines = text.splitlines(keepends=True)
            for instruction in Checked(text).document.modules[0].instructions():
                if not instruction.wrapped and not instruction.anonymous:
                    end = instruction.parts.arguments.range.end
                    cut = sum(map(len, lines[: end.line])) + end.column + 1
                    uses.setdefault(instruction.opcode, (text[:cut], text[cut:]))
    return uses


def test_opcodes():
    ours = {ENUM_NAMES.get(name, name.replace("-", "")) for name in CURRENT}
    theirs = {name[1:].lower() for name in xla.HloOpcode.__members__}
    assert theirs == ours


def test_element_types():
    theirs = {name.lower() for name in xla.PrimitiveType.__members__}
    assert theirs - ELEMENT_BITS.keys() == {"primitive_type_invalid", "tuple", "opaque_type", "token"}
    assert [name for name in ELEMENT_BITS if refusal(f"ENTRY e {{ ROOT p = {name}[2] parameter(0) }}")] == []


@pytest.mark.parametrize("name", CURRENT)
def test_attributes_of_an_opcode(name):
    before, after = valid_uses()[name]
    # XLA's parser lists `parameter_replication` for every opcode, and crashes on all but one.
    ours = {*OPCODES[name].attributes, "parameter_replication"}
    if name == "conditional":  # XLA lists only those that go with the first operand's type.
        ours -= (
            {"branch_computations"}
            if "true_computation" in after
            else {"true_computation", "false_computation"}
        )
    assert allowed(f"{before}, no_such_attribute=1{after}") == ours


def test_attributes_of_other_things():
    body = "ENTRY e { ROOT p = f32[] parameter(0)"
    assert allowed(f"HloModule m, zzz=1\n{body} }}") == MODULE_ATTRIBUTES.keys()
    assert allowed(f"HloModule m\n{body} }}, zzz=1") == COMPUTATION_ATTRIBUTES.keys()
    assert allowed(f"HloModule m\n{body}, metadata={{zzz=1}} }}") == METADATA_FIELDS.keys()
    assert allowed(f"HloModule m\n{body}, zzz=1 }}") == {*COMMON_ATTRIBUTES, "parameter_replication"}


@pytest.mark.parametrize("name", CURRENT)
def test_words_of_an_attribute(name):
    before, after = valid_uses()[name]
    for attribute in OPCODES[name].attributes.values():
        for word in attribute.kind.choices if attribute.kind.name.startswith("one of") else ():
            # The unknown attribute stops XLA once it has read the word.
            text = f"{before}, {attribute.name}={word}, no_such_attribute=1{after}"
            assert 'unexpected attribute "no_such_attribute"' in refusal(text), word


@pytest.mark.parametrize("text", (DATA / "newest" / "opcodes.hlo").read_text().split("// -----\n"))
def test_shape_rules_of_the_newest_opcodes(text):
    """XLA's parser applies a shape rule only where the shape is left out."""
    (declared,) = re.findall(r"ROOT r = (\S+) ", text)
    text_to_infer = text.replace(f"ROOT r = {declared} ", "ROOT r = ")
    if "^ error" not in text:
        printed = xla.hlo_module_from_text(text_to_infer).to_string()
        # A dot may accumulate in any type.
        assert re.search(r"ROOT %r = \w+(\[.*?\])", printed)[1] == declared[declared.index("[") :]
    elif "dot-general" not in text:  # Its further operands are left to the verifier.
        assert refusal(text_to_infer)


@pytest.mark.parametrize(
    "instruction",
    [
        *(f"f8e5m3fnu[] constant({value})" for value in ("0", "-1", "118784", "118785", "nan", "inf")),
        "f8e5m3fnu[2] constant({1, -2})",
        *(f"f32[] parameter(0), metadata={{scheduler_cost_us={n}}}" for n in ("3", "-1e-05", "inf", '"a"')),
        *(f"f32[] parameter(0), metadata={{scheduler_cost_source={n}}}" for n in ('"a"', "1.5")),
        "f32[] parameter(0), metadata={source_line=1.5}",
    ],
)
def test_values_are_refused_where_xla_refuses_them(instruction):
    text = f"ENTRY e {{ ROOT p = {instruction} }}"
    assert bool(Checked(text).diagnostics()) == bool(refusal(text))
