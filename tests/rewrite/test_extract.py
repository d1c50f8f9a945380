import random
from textwrap import dedent

import pytest

from hlo_lsp.base.refusal import Refused
from hlo_lsp.rewrite import extract as extracting
from hlo_lsp.rewrite.real import real
from hlo_lsp.verify.checked import Checked
from tests.support.modules import DATA, checked, module_of
from tests.support.programs import random_module

MODULE = """
    HloModule m, num_partitions=2, input_output_alias={{}: (1, {})}
    unrelated {
      ROOT u = f32[] parameter(0)
    }
    sum (a: f32[], b: f32[]) -> f32[] {
      a = f32[] parameter(0)
      b = f32[] parameter(1)
      ROOT s = f32[] add(a, b)
    }
    ENTRY main {
      other = f32[] parameter(0)
      x = f32[4] parameter(1)
      y = f32[4] sine(x), sharding={replicated}
      weights = f32[4] constant({...})
      z = f32[4] add(y, weights), control-predecessors={other, y}, metadata={op_name="z"}
      total = f32[] reduce(z, f32[] constant(0)), dimensions={0}, to_apply=sum
      start = (f32[4], f32[4], u32[]) copy-start(z)
      ROOT done = f32[4] copy-done(start)
    }
"""


def extract(target, depth=None):
    return extracting.extract(real(Checked("").document, target), depth)


def extracted(name, depth=None, text=MODULE):
    (module,) = checked(text).document.modules
    return extract(module.names.get(name) or module.entry.names[name], depth)


def check(name, depth, expected):
    assert extracted(name, depth).text == dedent(expected).lstrip("\n")


def test_callees_come_along_and_operands_become_parameters():
    check(
        "total",
        0,
        """
        HloModule m.total

        sum (a: f32[], b: f32[]) -> f32[] {
          a = f32[] parameter(0)
          b = f32[] parameter(1)
          ROOT s = f32[] add(a, b)
        }

        ENTRY %main {
          z = f32[4] parameter(0)
          ROOT total = f32[] reduce(z, f32[] constant(0)), dimensions={0}, to_apply=sum
        }
        """,
    )


def test_parameters_are_renumbered_and_control_edges_to_the_outside_go():
    check(
        "z",
        None,
        """
        HloModule m.z, num_partitions=2

        ENTRY %main {
          x = f32[4] parameter(0)
          y = f32[4] sine(x), sharding={replicated}
          weights = f32[4] constant({...})
          ROOT z = f32[4] add(y, weights), control-predecessors={y}, metadata={op_name="z"}
        }
        """,
    )


def test_only_the_stack_frames_and_hints_that_apply_stay_and_parameters_get_telling_names():
    text = """
        HloModule m, replica_count=2, frontend_attributes={arg_layout_modes="a,b",fast="1",xla.sdy.meshes={}}
        FileNames
        1 "other.py"
        2 "model.py"
        FunctionNames
        1 "other"
        2 "step"
        FileLocations
        1 {file_name_id=1 function_name_id=1 line=1 end_line=1 column=0 end_column=0}
        2 {file_name_id=2 function_name_id=2 line=20 end_line=20 column=0 end_column=0}
        3 {file_name_id=2 function_name_id=2 line=30 end_line=30 column=0 end_column=0}
        StackFrames
        1 {file_location_id=1 parent_frame_id=1}
        2 {file_location_id=2 parent_frame_id=1}
        3 {file_location_id=3 parent_frame_id=3}
        ENTRY main {
          %Arg_0.1 = f32[] parameter(0), metadata={op_name="w[0]"}
          %copy.2 = f32[] copy(%Arg_0.1)
          %sine.3 = f32[] sine(%copy.2), metadata={stack_frame_id=1}
          %sum = f32[] add(%copy.2, negate(%sine.3)), metadata={stack_frame_id=3}
        }
    """
    assert extracted("sum", 0, text).text == dedent(
        """\
        HloModule m.sum, frontend_attributes={fast="1"}

        FileNames
        1 "model.py"

        FunctionNames
        1 "step"

        FileLocations
        1 {file_name_id=1 function_name_id=1 line=20 end_line=20 column=0 end_column=0}
        2 {file_name_id=1 function_name_id=1 line=30 end_line=30 column=0 end_column=0}

        StackFrames
        1 {file_location_id=1 parent_frame_id=1}
        2 {file_location_id=2 parent_frame_id=2}

        ENTRY %main {
          %w_0 = f32[] parameter(0)
          %sine_result = f32[] parameter(1)
          ROOT %sum = f32[] add(%w_0, negate(%sine_result)), metadata={stack_frame_id=2}
        }
        """
    )


def test_a_start_and_its_done_are_never_parted():
    for name in ("start", "done"):
        module = module_of(extracted(name, 0).text)
        assert [each.opcode for each in module.instructions()] == ["parameter", "copy-start", "copy-done"]


def test_the_way_from_a_start_to_its_done_comes_along():
    text = MODULE.replace("copy-start", "negate-start").replace("f32[4], f32[4], u32[]", "(f32[4]), f32[4]")
    way = "held = tuple(start) ROOT done = f32[4] negate-done(held#0)"
    for name in ("start", "held", "done"):
        module = module_of(extracted(name, 0, text.replace("ROOT done = f32[4] copy-done(start)", way)).text)
        assert [each.name for each in module.instructions() if not each.anonymous] == [
            "z",
            "start",
            "held",
            "done",
        ]


def test_a_lone_instruction_is_its_own_extract():
    text = "f32[4] add(f32[4] left, f32[4])\n"
    assert extracted("add", 0, text).text == text


def test_a_computation_becomes_the_entry():
    module = module_of(extracted("sum").text)
    assert [(each.name, each.root.name) for each in module.computations] == [("sum", "s")]


def test_a_buffer_is_pinned_from_a_parameter():
    text = """
        ENTRY main {
          x = f32[4] parameter(0)
          held = b(f32[4]) custom-call(x), custom_call_target="Pin", output_to_operand_aliasing={{}: (0, {})}
          ROOT r = f32[4] custom-call(held), custom_call_target="Unpin",
            output_to_operand_aliasing={{}: (0, {})}
        }
    """
    assert [str(each.shape) for each in module_of(extracted("r", 0, text).text).entry.parameters] == [
        "f32[4]"
    ]


def test_warnings():
    assert extracted("total", 0).warnings == []
    (warning,) = extracted("total", 1).warnings
    assert "leaves out the data of 'weights'" in warning
    broken = extracted("y", 0, MODULE.replace("y = f32[4]", "y = f32[5]"))
    assert broken.has_errors
    assert "has an error on line 5" in broken.warnings[0]
    with pytest.raises(Refused, match="'y' has an error and no shape"):
        extracted("z", 0, MODULE.replace("y = f32[4]", "y = f32[4"))


def test_random_extracts_are_valid():
    rng = random.Random(0)
    dumps = [path.read_text() for path in sorted((DATA / "jax").glob("*optimizations.txt"))]
    for text in [*dumps, *map(random_module, range(10))]:
        module = module_of(text)
        for target in [rng.choice(module.computations), *rng.sample(list(module.instructions()), 4)]:
            result = extract(target, rng.choice([0, 1, 3, None]))
            assert not result.has_errors, result.warnings
            assert ("StackFrames" in result.text) == ("stack_frame_id" in result.text)


@pytest.mark.parametrize("is_dump", [True, False])
def test_an_unknown_opcode_is_no_error_in_an_extract_from_a_dump(is_dump):
    text = "ENTRY main {\n  x = f32[] parameter(0)\n  ROOT y = f32[] frobnicate(x)\n}\n"
    (module,) = Checked(text, is_dump=is_dump).document.modules
    _, warnings, has_error = extract(module.entry.root)
    assert has_error == bool(warnings) == (not is_dump)
