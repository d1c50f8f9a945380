"""A dump writes `async-start` with a callee, where `compiled.as_text()` writes shorthand."""

import pytest

import hlo_lsp
from hlo_lsp.ir.nodes import UNKNOWN
from hlo_lsp.ir.opcodes import OPCODES
from tests.support.modules import checked
from tests.support.samples import as_edit, summary

GROUPS = "replica_groups={{0,1}}"
OPERATIONS = [
    ("all-gather", "x", "f32[512]", f", dimensions={{0}}, {GROUPS}", ""),
    ("all-gather", "x, x", "(f32[512], f32[512])", f", dimensions={{0}}, {GROUPS}", ""),
    (
        "all-reduce",
        "x",
        "f32[256]",
        f", to_apply=sum, {GROUPS}",
        ", output_to_operand_aliasing={{1}: (0, {})}",
    ),
    ("all-reduce", "x, x", "(f32[256], f32[256])", f", to_apply=sum, {GROUPS}", ""),
    ("reduce-scatter", "x", "f32[128]", f", dimensions={{0}}, to_apply=sum, {GROUPS}", ""),
    ("all-to-all", "x", "f32[256]", f", dimensions={{0}}, {GROUPS}", ""),
    ("collective-permute", "x", "f32[256]", ", source_target_pairs={{0,1}}", ""),
    ("collective-permute", "x, x", "(f32[256], f32[256])", ", source_target_pairs={{0,1}}", ""),
    ("copy", "x", "f32[256]", "", ""),
]


def spelled(opcode, operands, result, attributes, of_start, is_short):
    names = [f"in{number}" for number in range(operands.count("x"))]
    state = f"(({', '.join('f32[256]' for _ in names)}), {result})"
    parameters = "\n".join(f"{name} = f32[256] parameter({number})" for number, name in enumerate(names))
    callee = f"wrapped {{\n{parameters}\nROOT work = {result} {opcode}({', '.join(names)}){attributes}\n}}"
    reducer = "sum {\na = f32[] parameter(0)\nb = f32[] parameter(1)\nROOT c = f32[] add(a, b)\n}"
    name, own = (opcode, attributes) if is_short else ("async", ", calls=wrapped")
    return f"""HloModule m, is_scheduled=true, replica_count=2
        {reducer if "sum" in attributes else ""}
        {"" if is_short else callee}
        ENTRY main {{
          p = f32[256] parameter(0)
          x = f32[256] negate(p)
          start = {state} {name}-start({operands}){own}{of_start}
          ROOT done = {result} {name}-done(start)
        }}"""


@pytest.mark.parametrize("operation", OPERATIONS, ids=lambda operation: f"{operation[0]}({operation[1]})")
def test_shorthand_is_the_program_of_the_dump(operation):
    short, long = (hlo_lsp.load(spelled(*operation, is_short)) for is_short in (True, False))
    assert not short.diagnostics()
    assert not long.diagnostics()
    assert short.cost().total == long.cost().total
    assert [row.bytes for row in short.cost().collectives] == [row.bytes for row in long.cost().collectives]
    # They may differ by the pointers of a tuple.
    assert short.memory().device_bytes == pytest.approx(long.memory().device_bytes, abs=32)


def test_a_mistake_in_shorthand_is_still_found():
    text = spelled(*OPERATIONS[0], is_short=True).replace("f32[512]", "f32[768]")
    assert [found.code for found in hlo_lsp.load(text).diagnostics()] == ["shape-mismatch"]


@pytest.mark.parametrize("state", ["((), (), s32[])", "((), f32[8], s32[])", "((f32[8]), f32[8], s32[])"])
def test_what_a_half_written_start_wraps_is_valid_or_unknown(state):
    operands = "x" if "(f32" in state else ""
    for opcode in (name for name in OPCODES if not name.endswith(("-start", "-update", "-done"))):
        text = (
            f"ENTRY main {{\n x = f32[8] parameter(0)\n ROOT start = {state} {opcode}-start({operands})\n}}"
        )
        assert hlo_lsp.load(text).cost().total.flops in (0, 8)
        if opcode in ("dot", "add", "slice"):
            assert checked(text).document.modules[0].entry.root.callees[0].root.kind == UNKNOWN


@pytest.mark.parametrize(
    ("old", "new"),
    [("((f32[256]), f32[256]) all", "f32[256] all"), ("a = f32[]", "a = f3[]")],
    ids=["state", "callee"],
)
def test_an_edit_and_its_undoing_equal_a_fresh_reading(old, new):
    text = spelled(*OPERATIONS[2], is_short=True)
    edited, at = checked(text), text.index(old)
    for before, after in ((old, new), (new, old)):
        edit, _, text = as_edit(text, at, at + len(before), after)
        edited.apply_in_turn([edit])
        assert summary(edited) == summary(checked(text))
