from textwrap import dedent

import pytest

from hlo_lsp.base.refusal import Refused
from hlo_lsp.rewrite.cpp_tests import as_cpp_test
from hlo_lsp.rewrite.real import real
from hlo_lsp.rewrite.tidy import tidy
from tests.support.modules import DATA, checked, module_of
from tests.support.programs import random_module

DUMP = """
    HloModule jit_f, entry_computation_layout={(f32[2,4]{1,0})->f32[2]{0}}, num_partitions=2

    FileNames
    1 "f.py"
    FunctionNames
    1 "f"
    FileLocations
    1 {file_name_id=1 function_name_id=1 line=1 end_line=1 column=0 end_column=0}
    StackFrames
    1 {file_location_id=1 parent_frame_id=1}

    %region_0.5 (Arg_0.1: f32[], Arg_1.2: f32[]) -> f32[] {
      %Arg_0.1 = f32[] parameter(0)
      %Arg_1.2 = f32[] parameter(1)
      ROOT %add.3 = f32[] add(f32[] %Arg_0.1, f32[] %Arg_1.2)
    }

    %fused_computation.7 (param_0.9: f32[2,4]) -> f32[2] {
      %param_0.9 = f32[2,4]{1,0} parameter(0)
      %constant.4.clone = f32[] constant(0)
      ROOT %reduce_sum.8 = f32[2]{0} reduce(%param_0.9, %constant.4.clone), dimensions={1},
        to_apply=%region_0.5, metadata={op_name="jit(f)/reduce_sum" stack_frame_id=1}
    }

    ENTRY %main.12 (Arg_0.1: f32[2,4]) -> f32[2] {
      %Arg_0.1 = f32[2,4]{1,0} parameter(0), sharding={replicated metadata={op_name="a}"}},
        metadata={op_name="params[\\'w\\']"}
      ROOT %fusion.11 = f32[2]{0} fusion(%Arg_0.1), kind=kLoop, calls=%fused_computation.7, backend_config={}
    }
"""


def tidied(text, *strip):
    document = checked(text).document
    return tidy([real(document, module) for module in document.modules], strip).text


def check(before, after):
    assert tidied(before) == dedent(after).lstrip("\n")
    assert tidied(after) == tidied(before)


def test_a_dump():
    check(
        DUMP,
        """
        HloModule jit_f, num_partitions=2

        add_f32 {
          p0 = f32[] parameter(0)
          p1 = f32[] parameter(1)
          ROOT add = f32[] add(p0, p1)
        }

        fused_reduce {
          p0 = f32[2,4]{1,0} parameter(0)
          zero = f32[] constant(0)
          ROOT reduce = f32[2]{0} reduce(p0, zero), dimensions={1}, to_apply=add_f32
        }

        ENTRY main {
          params_w = f32[2,4]{1,0} parameter(0), sharding={replicated}
          ROOT reduce_fusion = f32[2]{0} fusion(params_w), kind=kLoop, calls=fused_reduce, backend_config={}
        }
        """,
    )


@pytest.mark.parametrize(
    ("choice", "gone"), [("layout", "{1,0}"), ("backend-config", "backend_config"), ("sharding", "sharding")]
)
def test_stripping(choice, gone):
    after = tidied(DUMP, choice)
    assert [each for each in ("{1,0}", "backend_config", "sharding") if each not in after] == [gone]


def test_the_entry_layout_stays_where_xla_would_assume_another():
    assert "entry_computation_layout" in tidied(DUMP.replace("{1,0}", "{0,1}"))
    assert "entry_computation_layout" in tidied(DUMP.replace("(f32[2,4]{1,0})", "(f32[2,4]{0,1})"))


def test_comments_chosen_names_and_names_that_a_check_relies_on_stay():
    check(
        """
        // RUN: tool
        HloModule m
        // The entry.
        ENTRY %e {
          %input = f32[] parameter(0)  // Any value.
          %true = f32[] negate(%input /* again */)
          // CHECK: sine.7
          %sine.7 = f32[] sine(%true)
          ROOT %sine.9 = f32[] sine(%sine.7), control-predecessors={%input}
        }
        // The end.
        """,
        """
        // RUN: tool
        HloModule m

        // The entry.
        ENTRY e {
          // Any value.
          input = f32[] parameter(0)
          /* again */
          true_ = f32[] negate(input)
          // CHECK: sine.7
          sine.7 = f32[] sine(true_)
          ROOT sine = f32[] sine(sine.7), control-predecessors={input}
        }
        // The end.
        """,
    )


def test_what_is_nested_gets_a_line_and_equal_shorthands_are_one_instruction():
    check(
        """
        ENTRY e {
          t = (f32[], f32[]) parameter(0)
          a = f32[] add(t#1, t#1)
          ROOT c = f32[] call(f32[] add(a, f32[] constant(1))), to_apply={ ROOT x = f32[] parameter(0) }
        }
        """,
        """
        HloModule module_e

        parameter_f32 {
          ROOT x = f32[] parameter(0)
        }

        ENTRY e {
          t = (f32[], f32[]) parameter(0)
          t_1 = f32[] get-tuple-element(t), index=1
          a = f32[] add(t_1, t_1)
          one = f32[] constant(1)
          add = f32[] add(a, one)
          ROOT c = f32[] call(add), to_apply=parameter_f32
        }
        """,
    )


def test_a_control_predecessor_keeps_the_part_of_its_name_that_xla_fingerprints():
    text = "e {\n Arg_0.7 = f32[] parameter(0)\n c = f32[] constant(1), control-predecessors={Arg_0.7}\n}"
    assert "control-predecessors={Arg_0}" in tidied(text)


def test_a_log_gives_the_same_as_its_module():
    log = "".join(f"INFO:root:{line}" for line in dedent(DUMP).lstrip().splitlines(True))
    assert tidied(f"INFO:root:see http://example.com\n{log}") == tidied(DUMP)


def test_the_graph_stays():
    def graph(module):
        return [
            (i.opcode, i.shape, [o.position for o in i.operands], [c.position for c in i.callees])
            for i in module.instructions()
        ]

    dumps = [path.read_text() for path in sorted((DATA / "jax").glob("*after_optimizations.txt"))]
    for text in [*dumps, *map(random_module, range(5))]:
        assert graph(module_of(tidied(text))) == graph(module_of(text))


def test_broken_text_is_refused():
    with pytest.raises(Refused, match="line 2 has an error"):
        tidied("ENTRY e {\n  ROOT a = f32[] negate(b)\n}")


def test_the_raw_string_cannot_end_early():
    assert 'R"hlo(\ntext\n)hlo";' in as_cpp_test("jit_f.3", "text\n")
    test = as_cpp_test("jit_f.3", '"a)hlo" "b)hlo1"\n')
    assert 'R"hlo2(\n' in test
    assert test.startswith("TEST_F(HloHardwareIndependentTestBase, JitF3) {")
