"""Whether two values may be live at once.

`// a and b: LATER_USE c` gives the reason for the verdict on two values, and the user that decides it.
`// a and b, scheduled: ...` does so for the module with a schedule.
"""

import re

import pytest

from hlo_lsp.analysis.interfering_values import interfering_values
from hlo_lsp.analysis.program import program_of
from tests.support.analysed import program, short, value_named
from tests.support.cases import cases, filled, with_header
from tests.support.modules import module_of

SCHEDULED = "is_scheduled=true"
ENTRY = """
    ENTRY main {
      x = f32[4] parameter(0)
      a = f32[4] sine(x)
      ...
    }
"""


def verdict(analysed, one, other):
    values = [value_named(analysed, name + "{}") for name in (one, other)]
    found = analysed.interference.may_interfere(*values)
    assert found.interfere == analysed.interference.may_interfere(*values[::-1]).interfere
    return f"{found.reason.name} {found.use.instruction.name}" if found.use else found.reason.name


def check(text):
    pairs = re.findall(r"// (\w+) and (\w+)(, scheduled)?: (.*)", text)
    assert pairs
    for one, other, is_scheduled, expected in pairs:
        analysed = program_of(module_of(with_header(text, SCHEDULED if is_scheduled else "")))
        assert verdict(analysed, one, other) == expected, (one, other, is_scheduled)


@cases("""
    // The last use.
    ROOT b = f32[4] negate(a)
    // a and b: APART
    // a and b, scheduled: APART

    // A use that depends on the other value.
    b = f32[4] negate(a)
    ROOT c = f32[4] add(a, b)
    // a and b: LATER_USE c
    // a and b, scheduled: LATER_USE c

    // A use that may come later.
    c = f32[4] cosine(a)
    b = f32[4] negate(a)
    ROOT d = f32[4] add(b, c)
    // a and b: LATER_USE c
    // a and b, scheduled: APART

    // Neither depends on the other.
    c = f32[4] cosine(a)
    b = f32[4] negate(x)
    ROOT d = f32[4] add(b, c)
    // a and b: UNORDERED
    // a and b, scheduled: APART

    // Both are results.
    b = f32[4] negate(a)
    ROOT t = (f32[4], f32[4]) tuple(a, b)
    // a and b: RESULT
    // a and b, scheduled: RESULT
""")
def test_order(case):
    check(filled(ENTRY, case))


@cases("""
    // A copy.
    ROOT b = f32[4] copy(a)  // a and b: APART

    // The default layout, written out.
    ROOT b = f32[4]{0} add(a, a)  // a and b: APART

    // Another element type.
    ROOT b = s32[4] convert(a)  // a and b: CANNOT_SHARE b

    // Another memory space.
    ROOT b = f32[4]{0:S(1)} copy(a)  // a and b: CANNOT_SHARE b

    // Elements move.
    ROOT b = f32[4] reverse(a), dimensions={0}  // a and b: CANNOT_SHARE b

    // The array that is updated.
    i = s32[] constant(0)
    ROOT b = f32[4] dynamic-update-slice(a, x, i)  // a and b: APART

    // The update itself.
    i = s32[] constant(0)
    ROOT b = f32[4] dynamic-update-slice(x, a, i)  // a and b: CANNOT_SHARE b

    // A sort.
    ROOT b = f32[4] sort(a), dimensions={0}, to_apply=less  // a and b: APART

    // An elementwise fusion.
    ROOT b = f32[4] fusion(a), kind=kLoop, calls=each  // a and b: APART

    // A fusion in which elements move.
    ROOT b = f32[4] fusion(a), kind=kLoop, calls=mirror  // a and b: CANNOT_SHARE b

    // A custom call.
    ROOT b = f32[4] custom-call(a), custom_call_target="k"  // a and b: CANNOT_SHARE b

    // A custom call with an alias.
    ROOT b = f32[4] custom-call(a), custom_call_target="k", output_to_operand_aliasing={{}: (0, {})}
    // a and b: APART

    // An async operation.
    s = ((f32[4]), f32[4]) async-start(a), calls=wrapped
    ROOT d = f32[4] async-done(s)  // a and b: APART

    // An async operation whose state goes through a tuple.
    s = ((f32[4]), f32[4]) async-start(a), calls=wrapped
    t = (((f32[4]), f32[4])) tuple(s)
    g = ((f32[4]), f32[4]) get-tuple-element(t), index=0
    ROOT d = f32[4] async-done(g)  // a and b: APART
""")
def test_sharing_an_operands_buffer(case):
    callees = """
    less {
      l = f32[] parameter(0)
      r = f32[] parameter(1)
      ROOT c = pred[] compare(l, r), direction=LT
    }
    each {
      p = f32[4] parameter(0)
      n = f32[4] negate(p)
      ROOT m = f32[4] multiply(n, p)
    }
    mirror {
      p = f32[4] parameter(0)
      n = f32[4] negate(p)
      ROOT m = f32[4] reverse(n), dimensions={0}
    }
    wrapped {
      p = f32[4] parameter(0)
      ROOT b = f32[4] negate(p)
    }
    """
    check(callees + filled(ENTRY, case))


def test_a_constant_is_never_overwritten():
    check("""
        ENTRY main {
          a = f32[4] constant({1, 2, 3, 4})
          ROOT b = f32[4] negate(a)  // a and b: CANNOT_SHARE b
        }
    """)


def test_a_product_accumulates_into_its_addend():
    check("""
        fused {
          m = f32[2,2] parameter(0)
          c = f32[2,2] parameter(1)
          product = f32[2,2] dot(m, m), lhs_contracting_dims={1}, rhs_contracting_dims={0}
          ROOT sum = f32[2,2] add(product, c)
        }
        ENTRY main {
          x = f32[2,2] parameter(0)  // x and b: CANNOT_SHARE b
          y = f32[2,2] parameter(1)  // y and b: APART
          ROOT b = f32[2,2] fusion(x, y), kind=kOutput, calls=fused
        }
    """)


def test_loops():
    check("""
        body {
          state = f32[4] parameter(0)   // a and state: APART
          n = f32[4] negate(state)      // a and n: APART
                                        // state and n: APART
          ROOT m = f32[4] abs(n)        // n and m: APART
        }
        test {
          tested = f32[4] parameter(0)  // a and tested: APART
          peek = f32[4] cosine(tested)  // a and peek: LATER_USE w
                                        // peek and n: APART
          ROOT go = pred[] constant(true)
        }
        ENTRY main {
          x = f32[4] parameter(0)
          a = f32[4] sine(x)
          ROOT w = f32[4] while(a), body=body, condition=test
          // a and w: APART
          // m and w: APART
        }
    """)


@cases("""
    // Both branches take the value itself.
    i = s32[] parameter(1)
    ROOT r = f32[4] conditional(i, a, a), branch_computations={yes, no}  // a and n: APART

    // One takes it by another name.
    same = f32[4] bitcast(a)
    i = s32[] parameter(1)
    ROOT r = f32[4] conditional(i, same, a), branch_computations={yes, no}  // a and n: COMES_ROUND r
""")
def test_branches(case):
    callees = """
    yes {
      p = f32[4] parameter(0)
      n = f32[4] negate(p)
      ROOT m = f32[4] abs(n)     // m and r: APART
    }
    no {
      q = f32[4] parameter(0)
      ROOT c = f32[4] cosine(q)  // m and c: APART
    }
    """
    check(callees + filled(ENTRY, case))


@pytest.mark.parametrize("header", ["", SCHEDULED])
@pytest.mark.parametrize(("length", "complete"), [(10, True), (600, False)])
def test_rivals_are_the_largest(header, length, complete):
    chain = "".join(f"v{n + 1} = f32[4] negate(v{n})\n" for n in range(length))
    entry = f"""
        x = f32[] parameter(0)
        small = f32[2] broadcast(x)
        large = f32[9] broadcast(x)
        v0 = f32[4] broadcast(x)
        {chain}
        ROOT t = (f32[2], f32[9], f32[4]) tuple(small, large, v{length})
    """
    analysed = program(entry, header=header)
    found, is_all = interfering_values(analysed, value_named(analysed, "v5{}"), 5)
    assert [short(value.name) for value in found][:2] == ["large{}", "small{}"]
    assert is_all == complete
