"""Shardings. XLA refuses just the cases that have an error."""

import pytest

from hlo_lsp.base.text import Edit, Position, Range
from hlo_lsp.verify.checked import Checked
from hlo_lsp.verify.shardings import same_sharding
from tests.support.modules import module_of
from tests.support.verdicts import around, check_clean, check_one

VALID = [
    "{replicated}",
    "{maximal device=3}",
    "{devices=[2,2]<=[2,2]T(1,0)}",
    '{devices=[2,1,2]0,2,1,3 last_tile_dim_replicate metadata={op_name="a"}}',
    "{devices=[1,2,2]<=[4] last_tile_dims={manual} shard_as 1}",
    "{devices=[1,4]<=[4] last_tile_dim_replicate}",
    "{mesh['x'=2,'y'=2], [{'x'}, {?}], unreduced={'y'}}",
    "{mesh['x'=4], device_ids=(0,2,1,3), [{'x':(1)2}, {'x':(2)2}]}",
]
# fmt: off
FAULTY = [
    ('{replicate}', 'invalid-attribute', 'replicate', "did you mean 'replicated'?"),
    ('{maximal}', 'invalid-attribute', '{maximal}', "a maximal sharding needs one device, as in '{maximal"),
    ('{replicated device=0}',
     'invalid-attribute', 'device=0', "a sharding that is 'replicated' takes no devices"),
    ('{maximal device=4}',
     'invalid-attribute', '{maximal device=4}', 'There is no device 4: the module has 4 partitions'),
    ('{devices=[4]<=[4]}',
     'invalid-attribute', '{devices=[4]<=[4]}', 'The sharding tiles 1 dimension, but f32[4,4] has 2'),
    ('{devices=[2,1]<=[2]}',
     'invalid-attribute', '{devices=[2,1]<=[2]}', "The sharding's tiles cover 2 devices, but the module"),
    ('{devices=[2,2]<=[8]}',
     'invalid-attribute', '{devices=[2,2]<=[8]}', 'the tiles need 4 devices, but the iota counts 8'),
    ('{devices=[2,2]0,1,2}',
     'invalid-attribute', '{devices=[2,2]0,1,2}', 'the tiles need 4 devices, but 3 are listed'),
    ('{devices=[2,2]0,1,1,3}',
     'invalid-attribute', '{devices=[2,2]0,1,1,3}', 'Device 1 is given more than one tile'),
    ('{devices=[1,1]<=[1]}',
     'invalid-attribute', '{devices=[1,1]<=[1]}', 'A sharding of one tile cuts nothing'),
    ('{devices=[2,2]<=[4]T(0)}',
     'invalid-attribute', '[4]T(0)', "an iota of one dimension takes no 'T(...)'"),
    ('{{replicated}}', 'invalid-attribute', '{{replicated}}', 'A list of shardings is for a tuple'),
    ("{mesh['x'=4], [{'x'}]}",
     'invalid-attribute', "{mesh['x'=4], [{'x'}]}", 'The sharding tiles 1 dimension, but f32[4,4] has 2'),
    ("{mesh['x'=4], [{'y'}, {}]}", 'invalid-attribute', "'y'", "the mesh has no axis 'y'"),
    ("{mesh['x'=4], [{'x'}, {'x'}]}",
     'invalid-attribute', "'x'", 'this axis, or a part of it, is used twice'),
    ("{mesh['x'=4], [{'x':(1)3}, {}]}",
     'invalid-attribute', "'x':(1)3", '(1)3 is not a proper factor of this axis, whose size'),
]
# fmt: on
TUPLE_VALID = [
    "{replicated}",
    "{{devices=[4]<=[4]}, /*index=1*/{replicated}}",
]
# fmt: off
TUPLE_FAULTY = [
    ('{{replicated}}',
     'invalid-attribute', '{{replicated}}', 'The tuple has 2 arrays, but the list has 1 sharding'),
    ('{devices=[4]<=[4]}',
     'invalid-attribute', '{devices=[4]<=[4]}', 'The sharding tiles 1 dimension, but f32[] at tuple'),
    ('{{replicated}, {devices=[4]<=[4]}}',
     'invalid-attribute', '{devices=[4]<=[4]}', 'The sharding tiles 1 dimension, but f32[] at tuple'),
    ('{{replicated}, {manul}}', 'invalid-attribute', 'manul', "did you mean 'manual'?"),
]
# fmt: on


def of_array(sharding):
    return around(f"f32[4,4] negate(m), sharding={sharding}", ", num_partitions=4")


def of_tuple(sharding):
    return around(f"(f32[4], f32[]) tuple(v, z), sharding={sharding}", ", num_partitions=4")


@pytest.mark.parametrize("text", VALID)
def test_valid_sharding(text):
    check_clean(of_array(text))


@pytest.mark.parametrize(("text", "verdict", "underlined", "says"), FAULTY)
def test_faulty_sharding(text, verdict, underlined, says):
    check_one(of_array(text), verdict, underlined, says)


@pytest.mark.parametrize("text", TUPLE_VALID)
def test_valid_tuple_sharding(text):
    check_clean(of_tuple(text))


@pytest.mark.parametrize(("text", "verdict", "underlined", "says"), TUPLE_FAULTY)
def test_faulty_tuple_sharding(text, verdict, underlined, says):
    check_one(of_tuple(text), verdict, underlined, says)


def test_an_inferred_shape_is_held_against_the_sharding():
    check_one(
        around("negate(m), sharding={devices=[2]<=[2]}"), "invalid-attribute", "{devices=[2]<=[2]}", "has 2"
    )


def test_editing_the_partitions_checks_shardings_again():
    checked = Checked(of_array("{devices=[2,2]<=[4]}"))
    column = len("HloModule m, num_partitions=")
    checked.apply([Edit(Range(Position(0, column), Position(0, column + 1)), "8")])
    (found,) = checked.diagnostics()
    assert found.related[0].span.text == "8"


def test_a_long_list_of_sizes_costs_little():
    sharding = "{devices=[" + "9," * 50_000 + "9]<=[4]}"
    check_one(of_array(sharding), "invalid-attribute", sharding, "too many devices")


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("{devices=[2,2]<=[2,2]T(1,0)}", "{devices=[2,2]0,2,1,3}", True),
        ("{devices=[2,2]<=[2,2]T(1,0)}", "{devices=[2,2]<=[4]}", False),
        ("{devices=[1,1,4]<=[4] last_tile_dim_replicate}", "{replicated}", True),
        (
            "{devices=[2,1,2]1,0,3,2 last_tile_dim_replicate}",
            "{devices=[2,1,2]<=[4] last_tile_dim_replicate}",
            True,
        ),
        ("{maximal device=0}", "{maximal device=1}", False),
        ("{manual}", "{replicated}", False),
    ],
)
def test_same_sharding(first, second, same):
    lines = [f"p{n} = f32[4,4] parameter({n}), sharding={each}" for n, each in enumerate((first, second))]
    module = module_of("main {\n" + "\n".join(lines) + "\n}")
    assert same_sharding(*module.entry.parameters) is same
