"""Where the `interference` diagnostic goes.

A comment `// hazard: WHEN` marks each instruction that gets it: `always`, only if the module is
`scheduled`, or only if it is `unscheduled`. No other instruction may get one.
"""

import pytest

from hlo_lsp.ide.diagnostics import interference
from tests.support.cases import answers, cases, filled, with_header
from tests.support.modules import DATA, checked, module_of

SCHEDULED = "is_scheduled=true"
ENTRY = """
    ENTRY main {
      x = f32[4] parameter(0)
      y = f32[4] parameter(1)
      at = s32[] constant(0)
      a = f32[4] sine(x)
      ...
    }
"""
PAIR_LOOP = """
    body {
      state = (f32[4], f32[4]) parameter(0)
      first = f32[4] get-tuple-element(state), index=0
      second = f32[4] get-tuple-element(state), index=1
      ...
    }
    test {
      tested = (f32[4], f32[4]) parameter(0)
      ROOT go = pred[] constant(true)
    }
    ENTRY main {
      x = f32[4] parameter(0)
      a = f32[4] sine(x)
      b = f32[4] cosine(x)
      init = (f32[4], f32[4]) tuple(a, b)
      ROOT w = (f32[4], f32[4]) while(init), body=body, condition=test
    }
"""


def found(text, *header):
    return interference.check(module_of(with_header(text, *header)))


def marked(text, mode):
    """The names of the instructions that should get the diagnostic."""
    lines = [line for line in text.split("\n") if {"always", mode} & set(answers(line, "hazard"))]
    return [line.split(" = ")[0].split()[-1] for line in lines]


def check(text, header=""):
    for mode, schedule in (("scheduled", SCHEDULED), ("unscheduled", "")):
        assert [each.span.text for each in found(text, header, schedule)] == marked(text, mode), mode


def check_body(case):
    """A hazard in the state is reported at the loop, so the case's `// at the loop:` is moved there."""
    marks = "".join(f"  // hazard: {when}" for when in answers(case, "at the loop"))
    check(filled(PAIR_LOOP, case).replace("condition=test", f"condition=test{marks}"))


def test_messages():
    text = """
        ENTRY main {
          x = f32[4] parameter(0)
          at = s32[] constant(0)
          a = f32[4] sine(x)
          u = f32[4] dynamic-update-slice(a, x, at)
          ROOT both = f32[4] add(u, a)
        }
    """
    (warning,), (note,) = found(text, SCHEDULED), found(text)
    cause = "'u' updates 'a' in place, but 'both' has yet to read 'a'"
    assert (warning.severity, warning.message) == ("warning", f"Data is overwritten: {cause}")
    assert note.severity == "information"
    assert note.message == f"In any order, XLA needs a copy of 16 bytes: {cause}"
    assert [related.span.text for related in warning.related] == ["a", "both"]


@cases("""
    // The old value is read first.
    r = f32[4] negate(a)
    u = f32[4] dynamic-update-slice(a, y, at)
    ROOT t = f32[4] add(u, r)

    // It is read later, but could be read first.
    u = f32[4] dynamic-update-slice(a, y, at)  // hazard: scheduled
    r = f32[4] negate(a)
    ROOT t = f32[4] add(u, r)

    // A control edge makes the read wait.
    u = f32[4] dynamic-update-slice(a, y, at)  // hazard: always
    r = f32[4] negate(a), control-predecessors={u}
    ROOT t = f32[4] add(u, r)

    // The old value is a result.
    u = f32[4] dynamic-update-slice(a, y, at)  // hazard: always
    ROOT t = (f32[4], f32[4]) tuple(a, u)

    // A tuple only holds the old value.
    u = f32[4] dynamic-update-slice(a, y, at)
    unread = (f32[4], f32[4]) tuple(a, u)
    ROOT r = f32[4] get-tuple-element(unread), index=1

    // A copy is read instead.
    c = f32[4] copy(a)
    u = f32[4] dynamic-update-slice(a, y, at)
    ROOT t = f32[4] add(u, c)

    // Only the first update of a chain is to blame.
    u = f32[4] dynamic-update-slice(a, y, at)  // hazard: always
    v = f32[4] dynamic-update-slice(u, y, at)
    ROOT t = f32[4] add(v, a)

    // Two updates of one array.
    u = f32[4] dynamic-update-slice(a, y, at)  // hazard: always
    n = f32[4] negate(u)
    v = f32[4] dynamic-update-slice(a, x, at)
    ROOT t = f32[4] add(n, v)

    // A copy is still in flight.
    s = (f32[4], f32[4], u32[]) copy-start(a)
    u = f32[4] dynamic-update-slice(a, y, at)  // hazard: scheduled
    d = f32[4] copy-done(s)
    ROOT t = f32[4] add(u, d)

    // An async update holds its own operand.
    s = ((f32[4], f32[4], s32[]), f32[4]) dynamic-update-slice-start(a, y, at)
    ROOT d = f32[4] dynamic-update-slice-done(s)
""")
def test_in_place(case):
    check(filled(ENTRY, case))


@cases("""
    // Each element is replaced after its last read, if they are ordered so.
    m = f32[4] add(first, second)
    n = f32[4] negate(first)
    ROOT t = (f32[4], f32[4]) tuple(n, m)

    // The first is replaced too early, but need not be.
    n = f32[4] negate(first)  // at the loop: scheduled
    m = f32[4] add(first, second)
    ROOT t = (f32[4], f32[4]) tuple(n, m)

    // Its old and new values are read together.
    n = f32[4] negate(first)  // at the loop: always
    m = f32[4] add(first, n)
    ROOT t = (f32[4], f32[4]) tuple(n, m)

    // Each new element needs both old ones.
    n = f32[4] add(first, second)  // at the loop: always
    m = f32[4] subtract(first, second)
    ROOT t = (f32[4], f32[4]) tuple(n, m)

    // A reverse cannot work in place.
    n = f32[4] reverse(first), dimensions={0}  // at the loop: always
    ROOT t = (f32[4], f32[4]) tuple(n, second)

    // The elements are swapped.
    ROOT t = (f32[4], f32[4]) tuple(second, first)  // at the loop: always

    // The elements stay where they are.
    ROOT t = (f32[4], f32[4]) tuple(first, second)
""")
def test_loop_state(case):
    check_body(case)


@cases("""
    // The product is added to the old element.
    n = f32[4] custom-call(second, second, first), custom_call_target="__cublas$gemm"
    ROOT t = (f32[4], f32[4]) tuple(n, second)

    // The same with cuBLASLt.
    n = f32[4] custom-call(second, second, first), custom_call_target="__cublas$lt$matmul"
    ROOT t = (f32[4], f32[4]) tuple(n, second)

    // The old element is a factor.
    n = f32[4] custom-call(first, second, second), custom_call_target="__cublas$gemm"
    ROOT t = (f32[4], f32[4]) tuple(n, second)  // at the loop: unscheduled

    // Nothing is known of the kernel.
    n = f32[4] custom-call(second, second, first), custom_call_target="my_kernel"
    ROOT t = (f32[4], f32[4]) tuple(n, second)  // at the loop: unscheduled
""")
def test_a_library_call_may_accumulate_in_place(case):
    check_body(case)


@cases("""
    // Nothing else reads it.
    w = f32[4] while(a), body=body, condition=test
    ROOT r = f32[4] negate(w)

    // It is read after the loop.
    w = f32[4] while(a), body=body, condition=test  // hazard: always
    ROOT r = f32[4] add(w, a)

    // Another loop starts from it.
    w = f32[4] while(a), body=body, condition=test  // hazard: always
    n = f32[4] negate(w)
    again = f32[4] while(a), body=body, condition=test
    ROOT r = f32[4] add(n, again)
""")
def test_a_loop_overwrites_its_initial_value(case):
    callees = """
    body {
      state = f32[4] parameter(0)
      ROOT next = f32[4] negate(state)
    }
    test {
      tested = f32[4] parameter(0)
      ROOT go = pred[] constant(true)
    }
    """
    check(callees + filled(ENTRY, case))


def test_a_condition_must_leave_the_state_alone():
    check("""
        body {
          state = f32[4] parameter(0)
          ROOT next = f32[4] negate(state)
        }
        test {
          tested = f32[4] parameter(0)
          i = s32[] constant(0)
          u = f32[4] dynamic-update-slice(tested, tested, i)  // hazard: always
          ROOT go = pred[] constant(true)
        }
        ENTRY main {
          x = f32[4] parameter(0)
          init = f32[4] cosine(x)
          ROOT w = f32[4] while(init), body=body, condition=test
        }
    """)


@cases("""
    // The other branch reads the operand.
    c = f32[4] conditional(at, a, a), branch_computations={update, read}
    ROOT r = f32[4] negate(c)

    // The operand is read afterwards.
    c = f32[4] conditional(at, a, a), branch_computations={update, read}
    ROOT r = f32[4] add(c, a)  // at the update: always

    // Two calls each update an array of their own.
    b = f32[4] call(a), to_apply=update
    c = f32[4] call(y), to_apply=update
    ROOT r = f32[4] add(b, c)

    // Both calls do harm, which is reported once.
    b = f32[4] call(a), to_apply=update
    c = f32[4] call(y), to_apply=update
    ROOT r = (f32[4], f32[4], f32[4], f32[4]) tuple(a, y, b, c)  // at the update: always
""")
def test_only_one_branch_runs_and_callers_are_kept_apart(case):
    marks = "".join(f"// hazard: {when}" for when in answers(case, "at the update"))
    callees = f"""
    update {{
      p = f32[4] parameter(0)
      i = s32[] constant(0)
      ROOT u = f32[4] dynamic-update-slice(p, p, i)  {marks}
    }}
    read {{
      q = f32[4] parameter(0)
      ROOT n = f32[4] negate(q)
    }}
    """
    check(callees + filled(ENTRY, case))


@cases("""
    // The output is the last to read the parameter.
    new = f32[4] add(x, a)
    ROOT t = (f32[4], f32[4]) tuple(new, a)

    // The parameter is read later, but could be read first.
    new = f32[4] negate(y)
    late = f32[4] abs(x)
    ROOT t = (f32[4], f32[4]) tuple(new, late)  // hazard: scheduled

    // It is read together with the output.
    new = f32[4] negate(y)
    late = f32[4] add(x, new)
    ROOT t = (f32[4], f32[4]) tuple(new, late)  // hazard: always

    // A reverse cannot work in place.
    new = f32[4] reverse(x), dimensions={0}
    ROOT t = (f32[4], f32[4]) tuple(new, y)  // hazard: always

    // The parameter is another output.
    ROOT t = (f32[4], f32[4]) tuple(y, x)  // hazard: always
""")
def test_donation(case):
    check(filled(ENTRY, case), header="input_output_alias={ {0}: (0, {}) }")


def test_never_for_tokens():
    check("""
        body {
          state = token[] parameter(0)
          ROOT next = token[] after-all(state)
        }
        test {
          tested = token[] parameter(0)
          ROOT go = pred[] constant(true)
        }
        ENTRY main {
          init = token[] after-all()
          w = token[] while(init), body=body, condition=test
          ROOT both = token[] after-all(w, init)
        }
    """)


def test_a_half_typed_reader_is_no_hazard():
    text = """
        ENTRY main {
          x = f32[4] parameter(0)
          at = s32[] constant(0)
          a = f32[4] sine(x)
          u = f32[4] dynamic-update-slice(a, x, at)
          ROOT r = f32[4] ad(u, a)
        }
    """
    (module,) = checked(with_header(text)).document.modules
    assert interference.check(module) == []


@pytest.mark.parametrize(
    "path", sorted((DATA / "jax").glob("*after_optimizations.txt")), ids=lambda p: p.name[12:28]
)
def test_none_in_what_xla_compiled(path):
    assert interference.check(module_of(path.read_text())) == []


IN_FLIGHT = """
    starts {
      shard = f32[1] parameter(0)
      gather = f32[4] all-gather(shard), dimensions={0}, replica_groups={{0,1,2,3}}
      ROOT start = (f32[1], f32[4]) custom-call(gather), custom_call_target="AsyncCollectiveStart"
    }
    carries {
      shard = f32[1] parameter(0)
      whole = f32[4] parameter(1)
      gather = f32[4] all-gather(shard), dimensions={0}, replica_groups={{0,1,2,3}}
      ROOT t = (f32[1], f32[4], f32[4]) tuple(shard, whole, gather)
    }
    ENTRY main {
      x = f32[4] parameter(0)
      piece = f32[1] slice(x), slice={[0:1]}
      s = (f32[1], f32[4]) fusion(piece), kind=kCustom, calls=starts,
        output_to_operand_aliasing={{0}: (0, {})}
      held = f32[1] get-tuple-element(s), index=0
      partial = f32[4] get-tuple-element(s), index=1
      f = (f32[1], f32[4], f32[4]) fusion(held, partial), kind=kOutput, calls=carries,
        output_to_operand_aliasing={{0}: (0, {}), {1}: (1, {}), {2}: (1, {})}
      further = f32[4] get-tuple-element(f), index=1
      done = f32[4] custom-call(further), custom_call_target="AsyncCollectiveDone"
      ...
    }
"""


@pytest.mark.parametrize(
    ("returned", "root", "expected"),
    [
        ("whole", "ROOT r = (f32[4], f32[1]) tuple(done, piece)", []),
        ("whole", "ROOT r = f32[4] add(done, partial)", ["f"]),
        ("f32[4] negate(whole)", "ROOT r = f32[4] negate(done)", ["f"]),
    ],
)
def test_a_collective_in_flight_only_writes_its_result(returned, root, expected):
    text = filled(IN_FLIGHT, root).replace("tuple(shard, whole,", f"tuple(shard, {returned},")
    assert [warning.span.text for warning in found(text, SCHEDULED)] == expected
