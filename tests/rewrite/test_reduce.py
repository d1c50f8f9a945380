import re
from textwrap import dedent

import pytest

from hlo_lsp.rewrite.reduce.search import Search
from hlo_lsp.rewrite.reduce.stages import drafts_of, reduce
from tests.support.modules import checked, module_of
from tests.support.programs import random_module

MODULE = """
    HloModule m, input_output_alias={{}: (0, {})}
    orphan {
      o = f32[8] parameter(0)
      ROOT t = f32[8] tanh(o)
    }
    fused {
      a = f32[8,8] parameter(0)
      b = f32[8,8] parameter(1)
      n = f32[8,8] negate(a)
      d = f32[8,8] dot(n, b), lhs_contracting_dims={1}, rhs_contracting_dims={0}
      ROOT e = f32[8,8] exponential(d)
    }
    body {
      s = (s32[], f32[8,8], f32[8,8]) parameter(0)
      i = s32[] get-tuple-element(s), index=0
      v = f32[8,8] get-tuple-element(s), index=1
      w = f32[8,8] get-tuple-element(s), index=2
      next = s32[] add(i, i)
      f = f32[8,8] fusion(v, w), kind=kLoop, calls=fused, metadata={op_name="f"}
      r = f32[8,8] rsqrt(f)
      ROOT out = (s32[], f32[8,8], f32[8,8]) tuple(next, r, w)
    }
    condition {
      s = (s32[], f32[8,8], f32[8,8]) parameter(0)
      i = s32[] get-tuple-element(s), index=0
      ROOT go = pred[] compare(i, i), direction=LT
    }
    ENTRY main {
      x = f32[8,8] parameter(0)
      start = (f32[8,8], f32[8,8], u32[]) copy-start(x)
      done = f32[8,8] copy-done(start)
      wide = f32[8,16] concatenate(x, done), dimensions={1}
      part = f32[8,8] slice(wide), slice={[0:8], [4:12]}
      sine = f32[8,8] sine(part)
      floor = f32[8,8] floor(sine)
      cosine = f32[8,8] cosine(floor)
      count = s32[] constant(1)
      first = (s32[], f32[8,8], f32[8,8]) tuple(count, cosine, x)
      loop = (s32[], f32[8,8], f32[8,8]) while(first), condition=condition, body=body
      ROOT result = f32[8,8] get-tuple-element(loop), index=1
    }
"""


def reduced(text, passes):
    """The result, and the candidates that were tested. Each must be valid."""
    tested = []

    def test(texts):
        for candidate in texts:
            module_of(candidate)
            tested.append(candidate)
            yield candidate, bool(passes(candidate))

    document = checked(text).document
    search = Search(document.text, test, False, [])
    reduce(search, drafts_of(document, document.modules))
    assert len(set(tested)) == len(tested)
    return search.text, tested


def having(*patterns):
    return lambda text: all(re.search(pattern, text, re.DOTALL) for pattern in patterns)


def opcodes(text):
    return [each.opcode for each in module_of(text).instructions() if each.opcode != "parameter"]


def test_one_instruction_out_of_a_loop():
    assert reduced(MODULE, having(r" rsqrt\("))[0] == dedent(
        """\
        HloModule m

        ENTRY main {
          p0 = f32[1,1] parameter(0)
          ROOT rsqrt = f32[1,1] rsqrt(p0)
        }
        """
    )


@pytest.mark.parametrize(
    ("patterns", "left"),
    [
        ([r" dot\("], ["dot"]),
        ([r" tanh\("], ["tanh"]),
        ([r" concatenate\("], ["concatenate"]),
        ([r" slice\("], ["slice"]),
        ([r" copy-done\("], ["copy-start", "copy-done"]),
        ([r" dot\(", r" fusion\("], ["dot", "fusion"]),
        ([r" compare\(", r" sine\("], ["sine", "compare", "tuple"]),
        ([r" dot\(", r" sine\("], ["sine", "dot", "tuple"]),
    ],
)
def test_what_is_left(patterns, left):
    text, _ = reduced(MODULE, having(*patterns))
    assert opcodes(text) == left
    assert "8" not in text


def test_a_chain_is_shortened_when_the_connection_matters():
    def feeds(text):
        found = {each.opcode: each for each in module_of(text).instructions()}
        reader = found.get("cosine")
        while reader and reader.operands and reader.opcode != "sine":
            reader = reader.operands[0]
        return reader and reader.opcode == "sine"

    assert opcodes(reduced(MODULE, feeds)[0]) == ["sine", "cosine"]


def test_a_conditional_stays_or_gives_way_to_a_branch():
    text = """
        ENTRY e {
          p = pred[] parameter(0)
          x = f32[4] parameter(1)
          y = f32[4] floor(x)
          ROOT c = f32[4] conditional(p, y, y),
            true_computation={ ROOT s = f32[4] sine(f32[4] parameter(0)) },
            false_computation={ ROOT t = f32[4] tanh(f32[4] parameter(0)) }
        }
    """
    assert opcodes(reduced(text, having(r" conditional\("))[0]) == ["conditional"]
    assert opcodes(reduced(text, having(r" floor\(", r" tanh\("))[0]) == ["floor", "tanh"]


def test_a_loop_that_must_stay_loses_state():
    text, _ = reduced(MODULE, having(r" while\(", r" rsqrt\("))
    (loop,) = (each for each in module_of(text).instructions() if each.opcode == "while")
    assert len(loop.shape.elements) == 1
    assert "fusion" not in text


@pytest.mark.parametrize("needed", ["input_output_alias", "op_name", r"f32\[8,8\]", "floor = "])
def test_whatever_the_test_needs_stays(needed):
    text, _ = reduced(MODULE, having(needed))
    assert re.search(needed, text)
    assert len(opcodes(text)) <= 2


def test_the_module_that_passes_is_found_among_several():
    other = "HloModule other\nENTRY e {\n  ROOT p = f32[] parameter(0)\n}\n// -----\n"
    assert opcodes(reduced(other + dedent(MODULE), having(r" dot\("))[0]) == ["dot"]


def test_the_number_of_runs_grows_with_the_logarithm_of_the_size():
    lines = "".join(f"x{n + 1} = f32[4] {'rsqrt' if n == 700 else 'sine'}(x{n})\n" for n in range(1024))
    text, tested = reduced(f"ENTRY e {{\nx0 = f32[4] parameter(0)\n{lines}}}\n", having(r" rsqrt\("))
    assert opcodes(text) == ["rsqrt"]
    assert len(tested) <= 25


@pytest.mark.parametrize("seed", range(4))
def test_random_modules(seed):
    text = random_module(seed)
    wanted = [f" {opcode}(" for opcode in sorted(set(opcodes(text)))[seed::5][:2]]
    after, _ = reduced(text, having(*map(re.escape, wanted)))
    assert all(each in after for each in wanted)
    assert len(list(module_of(after).instructions())) <= 16
