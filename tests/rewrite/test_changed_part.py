"""The gate reads only the part that edits can affect. Reading the whole result is the judge."""

import random
import re

import pytest

from hlo_lsp.base.refusal import Refused
from hlo_lsp.base.text import Edit, Position, Range, apply_edits
from hlo_lsp.rewrite import gate
from hlo_lsp.rewrite.dce.hlo_module_dce import HloModuleDCE
from hlo_lsp.verify.checked import Checked
from tests.support.fixes import quick_fixes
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


@pytest.fixture
def texts_read(monkeypatch):
    texts = []
    monkeypatch.setattr(
        gate, "Checked", lambda text, **options: texts.append(text) or Checked(text, **options)
    )
    return texts


def line_edit(line, text):
    return Edit(Range(Position(line, 0), Position(line + 1, 0)), text)


def test_a_quick_fix_reads_only_what_it_touches(texts_read):
    (action,) = quick_fixes(Checked(LONG))
    assert action.edits() == [line_edit(3, "")]
    (text,) = texts_read
    assert text.count("\n") < 12


def test_fix_all_in_place_reads_no_copy(texts_read):
    assert "spare" not in HloModuleDCE.run(Checked(LONG), in_place=True).text
    assert texts_read == []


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


def test_a_part_without_errors_means_a_whole_without_errors(monkeypatch):
    monkeypatch.setattr(gate, "_LEAST_LINES", 0)
    rng, passed = random.Random(0), 0
    dumps = [path.read_text() for path in sorted((DATA / "jax").glob("*optimizations.txt"))]
    for text in [*(dump for dump in dumps if len(dump) < 12_000), *map(random_module, range(6))]:
        checked = Checked(text)
        for _ in range(20):
            edit = random_edit(rng, checked.document.lines)
            if gate._part_passes(checked, [edit], None, keeps_signature=True):
                passed += apply_edits(checked.document.lines, [edit]) != text
                gate.preview(checked, [edit])
    assert passed > 15
