"""The gate reads only the part that edits can affect. Reading the whole result is the judge."""

import random
import re

import pytest

from hlo_lsp.base.refusal import Refused
from hlo_lsp.base.text import Edit, Position, Range
from hlo_lsp.ide.code_actions import quick_fixes
from hlo_lsp.rewrite import gate
from hlo_lsp.rewrite.changed_part import changed_part
from hlo_lsp.rewrite.dce.hlo_module_dce import HloModuleDCE
from hlo_lsp.rewrite.splices import LineEdit
from hlo_lsp.verify import reach
from hlo_lsp.verify.checked import Checked
from hlo_lsp.verify.findings import bad_structure
from hlo_lsp.verify.reach import Reach, reaches
from tests.support.modules import DATA
from tests.support.programs import random_module

CHAIN = "".join(f"  x{n + 1} = f32[4] negate(x{n})\n" for n in range(1000))
LONG = f"""HloModule m
ENTRY main {{
  x0 = f32[4] parameter(0)
  spare = f32[4] sine(x0)
{CHAIN}  ROOT r = f32[4] sine(x1000)
}}
"""


def line_edit(line, text):
    return Edit(Range(Position(line, 0), Position(line + 1, 0)), text)


def test_fix_all_leaves_a_shared_document_as_it_is():
    checked = Checked(LONG)
    assert "spare" not in HloModuleDCE.run(checked).text
    assert checked.document.text == LONG


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (line_edit(500, ""), "x497"),
        (line_edit(500, "  x497 = f32[5] constant({1,2,3,4,5})\n"), "x498"),
        (line_edit(3, "  x700 = f32[4] sine(x0)\n"), "x700"),
        (line_edit(3, "  spare = f32[4] sine(x700)\n"), "x700"),
        (line_edit(3, "  spare = f32[4] parameter(1)\n"), "signature"),
        (line_edit(3, "  /*\n"), "withheld"),
    ],
)
def test_harm_outside_the_changed_lines_is_found(edit, message):
    with pytest.raises(Refused, match=message):
        gate.preserving(Checked(LONG), [edit])
    with pytest.raises(Refused, match=message):
        gate.apply_preserving(Checked(LONG), [edit])


ASYNC = "  start = (f32[4], f32[4], u32[]) copy-start(x0)\n  done = f32[4] copy-done(start)\n"
FUSED = "fused {\n  a = f32[4] parameter(0)\n  b = f32[4] sine(a)\n  ROOT c = f32[4] add(a, b)\n}\n"
CALLEE = "callee {\n  d = f32[4] parameter(0)\n  ROOT e = sine(d)\n}\n"
MIXED = LONG.replace("ENTRY", FUSED + CALLEE + "ENTRY").replace(
    "  ROOT r",
    f"""{ASYNC}  f = f32[4] fusion(x0), kind=kLoop, calls=fused
  g = call(x0), to_apply=callee
  h = negate(g)
  i = f32[4] negate(h)
  pair = (f32[4], f32[4]) tuple(x0, x0)
  wrong = f32[5] negate(x0)
  ROOT r""",
)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("  done = f32[4] copy-done(start)\n", "", "never finished"),
        ("tuple(x0, x0)", "tuple(x0, x0)\n  stray = (f32[4], f32[4], u32[]) copy(start)", "only once"),
        ("add(a, b)", "add(a, a)", "Nothing reads 'b'"),
        ("negate(x5)", "fusion(x5), kind=kLoop, calls=fused", "belongs to the fusion"),
        ("sine(d)", "concatenate(d, d), dimensions={0}", "'i'"),
        ("d = f32[4]", "d = f32[5]", "callee"),
        ("callee {", "other {", "callee"),
        ("negate(x5)", "negate(x5, x5)", "operand"),
    ],
)
def test_harm_at_a_distance_is_found_beside_another_error(old, new, message):
    checked = Checked(MIXED)
    assert len(gate.errors(checked)) == 1
    (line,) = (number for number, text in enumerate(checked.document.lines) if old in text)
    with pytest.raises(Refused, match=message):
        gate.changing(checked, [line_edit(line, checked.document.lines[line].replace(old, new))])


HOSTED = """  t = token[] after-all()
  s = (f32[4], u32[], token[]) send(x0, t), channel_id=1, is_host_transfer=true
  sd = token[] send-done(s), channel_id=1, is_host_transfer=true
"""
SUM = "sum {\n  a = f32[] parameter(0)\n  b = f32[] parameter(1)\n  ROOT c = f32[] add(a, b)\n}\n"
REDUCED = "  free = f32[4] all-reduce(x0), to_apply=sum\n"


@pytest.mark.parametrize(
    ("present", "added", "message"),
    [
        (HOSTED, HOSTED.replace("x0", "t").replace("f32[4]", "token[]"), "host channel 1"),
        (REDUCED, "  fixed = f32[4]{0} all-reduce(x0), to_apply=sum, constrain_layout=true\n", "or none may"),
    ],
)
def test_a_new_line_is_held_against_those_that_its_rule_compares_it_with(present, added, message):
    text = LONG.replace("ENTRY", SUM + "ENTRY").replace("  ROOT r", present + "  ROOT r")
    assert not gate.errors(Checked(text))
    with pytest.raises(Refused, match=message):
        gate.changing(Checked(text), [line_edit(8, re.sub(r"\b(t|s|sd)\b", r"new_\1", added))])


def test_the_gate_follows_the_reach_that_a_new_rule_declares(monkeypatch):
    def check(value):
        tanhs = [user for user in value.users if user.opcode == "tanh"]
        return bad_structure(value.parts.name, "two tanhs read it") if len(tanhs) > 1 else []

    monkeypatch.setitem(reach._CONDITIONS, Reach.USERS, dict(reach._CONDITIONS[Reach.USERS]))
    reaches(Reach.USERS, ["cosine"])(check)
    text = LONG.replace("sine(x0)", "cosine(x0)").replace("  ROOT r", "  one = f32[4] tanh(spare)\n  ROOT r")
    document = Checked(text).document
    part = changed_part(document, document.modules[0], [LineEdit(500, 500, "  two = f32[4] tanh(spare)\n")])
    (read,) = Checked(part.text).document.modules
    assert len(read.entry.instructions) < 10
    assert check(read.entry.names["spare"])


def test_an_error_that_another_no_longer_explains_is_found():
    lines = "  a = f32[4] sine(x0)\n  b = f32[5] sine(a)\n  c = f32[4] sine(b)\n"
    checked = Checked(LONG.replace("  spare = f32[4] sine(x0)\n", lines))
    assert len(gate.errors(checked)) == 1
    with pytest.raises(Refused, match="would add an error"):
        gate.preserving(checked, [line_edit(3, "  a = f32[6] iota(), iota_dimension=0\n")])


@pytest.mark.parametrize(
    ("line", "text"), [(1005, "} /*\n"), (1006, ""), (1007, "ENTRY e {\n  ROOT p = f32[] sine(q)\n")]
)
def test_harm_to_the_next_module_is_found(line, text):
    checked = Checked(LONG + "// -----\nENTRY e {\n  /*0*/ ROOT p = f32[] parameter(0)\n}\n")
    with pytest.raises(Refused, match="withheld"):
        gate.preserving(checked, [line_edit(line, text)])


def test_harm_between_two_fenced_modules_is_found():
    checked = Checked(
        f"```\n{LONG}```\nMore:\n```\n// A note.\nENTRY e {{\n  ROOT p = f32[] parameter(0)\n}}\n```\n"
    )
    with pytest.raises(Refused, match="withheld"):
        gate.preserving(checked, [line_edit(1010, "  a = f32[] sine(b)\n")])


def test_harm_at_the_start_of_a_logged_module_is_found():
    lines = ["first {\n", "  ROOT a = f32[] parameter(0)\n", "}\n", *LONG.splitlines(keepends=True)[1:]]
    logged = [f"I0102 03:04:05.6 77 dump.cc:8] {line}".replace("ENTRY ", "") for line in lines]
    with pytest.raises(Refused, match="missing"):
        gate.preserving(Checked("".join(logged)), [line_edit(3, logged[3] * 2)])


def random_edit(rng, lines):
    number = rng.randrange(len(lines) - 1)
    line, other = (
        lines[number],
        rng.choice(lines[max(number - 9, 0) : number + 9] if rng.random() < 0.7 else lines),
    )
    pattern = rng.choice(
        [r"%?[a-z_][\w.-]*(?=[,)\n]| =)", r"\w+\[[\d,]*\]", r"(?<==)%?[\w.-]+", r"ROOT |\d+"]
    )
    old, new = list(re.finditer(pattern, line)), re.findall(pattern, other)
    if old and new and rng.random() < 0.6:
        start, end = rng.choice(old).span()
        return Edit(Range(Position(number, start), Position(number, end)), rng.choice(new))
    renamed = re.sub(r"(ROOT )?\S+ =", "added =", line, count=1)
    return line_edit(number, rng.choice(["", other, line + other, renamed + line, line.replace("ROOT ", "")]))


def is_accepted(verify, *arguments):
    try:
        verify(*arguments)
    except Refused:
        return False
    return True


def test_reading_less_gives_the_verdict_of_reading_all(monkeypatch):
    rng, verdicts, sections_read = random.Random(0), [], []
    read = gate._read
    monkeypatch.setattr(gate, "_read", lambda *given: sections_read.append(1) or read(*given))

    def compare(verify, *arguments):
        monkeypatch.setattr(gate, "LEAST_LINES", 10**9)
        expected = is_accepted(verify, *arguments)
        sections_read.clear()
        monkeypatch.setattr(gate, "LEAST_LINES", 0)
        assert is_accepted(verify, *arguments) == expected, arguments[1:]
        verdicts.append(expected and not sections_read)

    dumps = [path.read_text() for path in sorted((DATA / "jax").glob("*optimizations.txt"))]
    texts = [*(dump for dump in dumps if len(dump) < 12_000), *map(random_module, range(6))]
    for text in [*texts, texts[0] + texts[-1]]:
        checked = Checked(text)
        for turn in range(20):
            if turn in (10, 15):  # The rest are tried on a module that may have errors.
                checked.apply([random_edit(rng, checked.document.lines)])
                for error in gate.errors(checked)[:2]:
                    for action in quick_fixes(checked, error):
                        compare(action.edits)
            compare(gate.preserving, checked, [random_edit(rng, checked.document.lines)])
    assert sum(verdicts) > 30
