import pytest

from hlo_lsp.ide.diagnostics import interference
from tests.support.analysed import loop, text_of
from tests.support.modules import DATA, checked, module_of

START = "x = V parameter(0)\n y = V parameter(1)\n at = s32[] constant(0)\n a = V sine(x)\n"
UPDATE = "u = V dynamic-update-slice(a, y, at)\n"
UNPACK = "first = V get-tuple-element(state), index=0\n second = V get-tuple-element(state), index=1\n"
WHILE = "while(init), body=body, condition=body_test"
LOOP = f"b = V cosine(x)\n init = (V, V) tuple(a, b)\n ROOT w = (V, V) {WHILE}"


def found(entry, callees="", header=""):
    return interference.check(module_of(text_of(START + entry, callees, header)))


def check(entry, callees="", header="", *, scheduled, unscheduled):
    """The instructions that get the diagnostic, with a schedule and without."""
    for extra, expected in (("is_scheduled=true", scheduled), ("", unscheduled)):
        diagnostics = found(entry, callees, ", ".join(filter(None, [header, extra])))
        assert " ".join(diagnostic.span.text for diagnostic in diagnostics) == expected, extra


def test_messages():
    entry = UPDATE + "ROOT both = V add(u, a)"
    (warning,), (note,) = found(entry, header="is_scheduled=true"), found(entry)
    cause = "'u' updates 'a' in place, but 'both' has yet to read 'a'"
    assert (warning.severity, warning.message) == ("warning", f"Data is overwritten: {cause}")
    assert (note.severity, note.message) == (
        "information",
        f"In any order, XLA needs a copy of 16 bytes: {cause}",
    )
    assert [related.span.text for related in warning.related] == ["a", "both"]


@pytest.mark.parametrize(
    ("entry", "scheduled", "unscheduled"),
    [
        ("r = V negate(a)\n" + UPDATE + "ROOT t = V add(u, r)", "", ""),
        (UPDATE + "r = V negate(a)\n ROOT t = V add(u, r)", "u", ""),
        (UPDATE + "r = V negate(a), control-predecessors={u}\n ROOT t = V add(u, r)", "u", "u"),
        (UPDATE + "ROOT t = (V, V) tuple(a, u)", "u", "u"),
        (UPDATE + "unread = (V, V) tuple(a, u)\n ROOT r = V get-tuple-element(unread), index=1", "", ""),
        ("c = V copy(a)\n" + UPDATE + "ROOT t = V add(u, c)", "", ""),
        (UPDATE + "v = V dynamic-update-slice(u, y, at)\n ROOT t = V add(v, a)", "u", "u"),
        (UPDATE + "n = V negate(u)\n v = V dynamic-update-slice(a, x, at)\n ROOT t = V add(n, v)", "u", "u"),
        ("s = (V, V, u32[]) copy-start(a)\n" + UPDATE + "d = V copy-done(s)\n ROOT t = V add(u, d)", "u", ""),
        (
            "s = ((V, V, s32[]), V) dynamic-update-slice-start(a, y, at)\n"
            "ROOT d = V dynamic-update-slice-done(s)",
            "",
            "",
        ),
    ],
)
def test_in_place(entry, scheduled, unscheduled):
    check(entry, scheduled=scheduled, unscheduled=unscheduled)


@pytest.mark.parametrize(
    ("body", "scheduled", "unscheduled"),
    [
        ("m = V add(first, second)\n n = V negate(first)\n ROOT t = (V, V) tuple(n, m)", "", ""),
        ("n = V negate(first)\n m = V add(first, second)\n ROOT t = (V, V) tuple(n, m)", "w", ""),
        ("n = V negate(first)\n m = V add(first, n)\n ROOT t = (V, V) tuple(n, m)", "w", "w"),
        ("n = V add(first, second)\n m = V subtract(first, second)\n ROOT t = (V, V) tuple(n, m)", "w", "w"),
        ("n = V reverse(first), dimensions={0}\n ROOT t = (V, V) tuple(n, second)", "w", "w"),
        ("ROOT t = (V, V) tuple(second, first)", "w", "w"),
        ("ROOT t = (V, V) tuple(first, second)", "", ""),
    ],
)
def test_loop_state(body, scheduled, unscheduled):
    check(LOOP, loop(UNPACK + body), scheduled=scheduled, unscheduled=unscheduled)


@pytest.mark.parametrize(
    ("rest", "expected"),
    [
        ("ROOT r = V negate(w)", ""),
        ("ROOT r = V add(w, init)", "w"),
        (f"n = V negate(w)\n again = V {WHILE}\n ROOT r = V add(n, again)", "w"),
    ],
)
def test_a_loop_overwrites_its_initial_value(rest, expected):
    entry = f"init = V cosine(x)\n w = V {WHILE}\n{rest}"
    check(entry, loop("ROOT next = V negate(state)", "V"), scheduled=expected, unscheduled=expected)


def test_a_condition_must_leave_the_state_alone():
    condition = "i = s32[] constant(0)\n u = V dynamic-update-slice(tested, tested, i)"
    body = loop("ROOT next = V negate(state)", "V", condition=condition)
    check(f"init = V cosine(x)\n ROOT w = V {WHILE}", body, scheduled="u", unscheduled="u")


def test_only_one_branch_runs():
    callees = (
        "yes {\n p = V parameter(0)\n i = s32[] constant(0)\n ROOT u = V dynamic-update-slice(p, p, i)\n}\n"
        "no {\n q = V parameter(0)\n ROOT n = V negate(q)\n}"
    )
    entry = "c = V conditional(at, a, a), branch_computations={yes, no}\n"
    check(entry + "ROOT r = V negate(c)", callees, scheduled="", unscheduled="")
    check(entry + "ROOT r = V add(c, a)", callees, scheduled="u", unscheduled="u")


@pytest.mark.parametrize(
    ("entry", "scheduled", "unscheduled"),
    [
        ("new = V add(x, a)\n ROOT t = (V, V) tuple(new, a)", "", ""),
        ("new = V negate(y)\n late = V abs(x)\n ROOT t = (V, V) tuple(new, late)", "t", ""),
        ("new = V negate(y)\n late = V add(x, new)\n ROOT t = (V, V) tuple(new, late)", "t", "t"),
        ("new = V reverse(x), dimensions={0}\n ROOT t = (V, V) tuple(new, y)", "t", "t"),
        ("ROOT t = (V, V) tuple(y, x)", "t", "t"),
    ],
)
def test_donation(entry, scheduled, unscheduled):
    check(entry, header="input_output_alias={ {0}: (0, {}) }", scheduled=scheduled, unscheduled=unscheduled)


def test_never_for_tokens():
    entry = f"init = token[] after-all()\n w = token[] {WHILE}\n ROOT both = token[] after-all(w, init)"
    check(entry, loop("ROOT next = token[] after-all(state)", "token[]"), scheduled="", unscheduled="")


def test_a_shared_callee_is_reported_once_and_its_callers_are_kept_apart():
    callee = "f {\n p = V parameter(0)\n i = s32[] constant(0)\n ROOT u = V dynamic-update-slice(p, p, i)\n}"
    calls = "b = V call(a), to_apply=f\n c = V call(y), to_apply=f\n"
    check(calls + "ROOT r = V add(b, c)", callee, scheduled="", unscheduled="")
    check(calls + "ROOT r = (V, V, V, V) tuple(a, y, b, c)", callee, scheduled="u", unscheduled="u")


def test_a_half_typed_reader_is_no_hazard():
    (module,) = checked(text_of(START + UPDATE + "ROOT r = V ad(u, a)")).document.modules
    assert interference.check(module) == []


@pytest.mark.parametrize(
    "path", sorted((DATA / "jax").glob("*after_optimizations.txt")), ids=lambda p: p.name[12:28]
)
def test_none_in_what_xla_compiled(path):
    assert interference.check(module_of(path.read_text())) == []


IN_FLIGHT = """
    starts {
      shard = f32[1] parameter(0)
      gather = V all-gather(shard), dimensions={0}, replica_groups={{0,1,2,3}}
      ROOT start = (f32[1], V) custom-call(gather), custom_call_target="AsyncCollectiveStart"
    }
    carries {
      shard = f32[1] parameter(0)
      whole = V parameter(1)
      gather = V all-gather(shard), dimensions={0}, replica_groups={{0,1,2,3}}
      ROOT t = (f32[1], V, V) tuple(shard, %s, gather)
    }
"""
GATHERS = """
    piece = f32[1] slice(a), slice={[0:1]}
    s = (f32[1], V) fusion(piece), kind=kCustom, calls=starts, output_to_operand_aliasing={{0}: (0, {})}
    held = f32[1] get-tuple-element(s), index=0
    partial = V get-tuple-element(s), index=1
    f = (f32[1], V, V) fusion(held, partial), kind=kOutput, calls=carries,
      output_to_operand_aliasing={{0}: (0, {}), {1}: (1, {}), {2}: (1, {})}
    further = V get-tuple-element(f), index=1
    done = V custom-call(further), custom_call_target="AsyncCollectiveDone"
"""


@pytest.mark.parametrize(
    ("returned", "rest", "expected"),
    [
        ("whole", "ROOT r = (V, f32[1]) tuple(done, piece)", []),
        ("whole", "ROOT r = V add(done, partial)", ["f"]),
        ("V negate(whole)", "ROOT r = V negate(done)", ["f"]),
    ],
)
def test_a_collective_in_flight_only_writes_its_result(returned, rest, expected):
    warnings = found(GATHERS + rest, IN_FLIGHT % returned, "is_scheduled=true")
    assert [warning.span.text for warning in warnings] == expected


@pytest.mark.parametrize(
    ("operands", "target", "unscheduled"),
    [
        ("second, second, first", "__cublas$gemm", ""),
        ("second, second, first", "__cublas$lt$matmul", ""),
        ("first, second, second", "__cublas$gemm", "w"),
        ("second, second, first", "my_kernel", "w"),
    ],
)
def test_a_library_call_may_accumulate_in_place(operands, target, unscheduled):
    body = f'n = V custom-call({operands}), custom_call_target="{target}"\n ROOT t = (V, V) tuple(n, second)'
    check(LOOP, loop(UNPACK + body), scheduled="", unscheduled=unscheduled)
