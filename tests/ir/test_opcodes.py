"""The opcode table."""

import pytest

from hlo_lsp.ir import attributes
from hlo_lsp.ir.attribute_table import MODULE_ATTRIBUTES, OPCODE_ATTRIBUTES
from hlo_lsp.ir.opcodes import MAY_HAVE_SIDE_EFFECT, OPCODES, has_side_effect
from hlo_lsp.verify.checked import Checked
from tests.support.verdicts import around


def instruction(operation, options=""):
    (module,) = Checked(around(operation, options)).document.modules
    return module.entry.names["r"]


def test_everything_is_documented_in_a_sentence():
    for entry in (*OPCODES.values(), *OPCODE_ATTRIBUTES.values(), *MODULE_ATTRIBUTES.values()):
        assert entry.doc.endswith(".") and len(entry.doc) < 100, entry.name


def test_every_attribute_belongs_to_an_opcode():
    used = {
        each._replace(required=False) for opcode in OPCODES.values() for each in opcode.attributes.values()
    }
    assert [key for key, attribute in OPCODE_ATTRIBUTES.items() if attribute not in used] == []


@pytest.mark.parametrize(
    ("operation", "options", "expected"),
    [
        ("f32[4] negate(v)", "", False),
        ("f32[4] rng(z, z), distribution=rng_uniform", "", True),
        ("f32[4] not-yet-invented(v)", "", True),
        ('f32[4] custom-call(v), custom_call_target="f"', "", False),
        ('f32[4] custom-call(v), custom_call_target="f", custom_call_has_side_effect=true', "", True),
        ("f32[4] all-reduce(v), to_apply=sum", "", False),
        ("f32[4] all-reduce(v), to_apply=sum, constrain_layout=true", "", True),
        ("f32[4] all-reduce(v), to_apply=sum, channel_id=1", "", True),
        ("f32[4] all-reduce(v), to_apply=sum, channel_id=1", ", num_partitions=2", False),
    ],
)
def test_side_effect(operation, options, expected):
    found = instruction(operation, options)
    assert has_side_effect(found) is expected
    assert found.kind in MAY_HAVE_SIDE_EFFECT or not expected


@pytest.mark.parametrize(("written", "expected"), [(", k=2", 2), ("", 7), (", k={2}", 7)])
def test_a_getter_gives_its_default_for_an_absent_or_malformed_value(written, expected):
    assert attributes.integer(instruction(f"topk(v){written}"), "k", 7) == expected
