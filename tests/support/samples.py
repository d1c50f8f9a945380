"""Inputs for the property tests, and a summary of a document to compare."""

import os
import re

from hlo_lsp.base.diagnostic import Span
from hlo_lsp.base.text import Edit, Position, Range
from hlo_lsp.ide import diagnostics
from hlo_lsp.ide.settings import DiagnosticSettings
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.verify.checked import Checked
from tests.support.modules import DATA

# For a longer search: HLO_LSP_EFFORT=50 pytest tests/properties
EFFORT = int(os.environ.get("HLO_LSP_EFFORT", "1"))
TYPED = [
    *("", "", "", "x", "1", " ", "}", "{", "(", ")", "[", ",", ", ", "=", "%", "'", '"', "/*", "*/", "//"),
    *("\n", "\r\n", "\r", "\n}\n", "ROOT ", "ENTRY ", "HloModule m\n", "\n// -----\n", "\n```\n", "\xa0"),
    *(
        "/* \U0001f600\u2028\f */",
        "\nI0102 03:04:05.6 7 a.cc:8] ",
        ", sharding={replicated}",
        "f32[]",
        "-start",
    ),
]


def sample_texts():
    """Every test module of up to 12 kB, each on its own and some as whole files."""
    texts = []
    for path in sorted([*DATA.glob("*/*.hlo"), *DATA.glob("jax/*optimizations.txt")]):
        text = path.read_bytes().decode("utf-8")
        texts += [text] * 3 if len(text) < 12_000 else text.split("// -----\n")[::10]
    return [text for text in texts if len(text) < 12_000]


def slip(text, rng):
    """The start, end and new text of one random change."""
    start = rng.randint(0, len(text))
    choice = rng.random()
    lines = text.splitlines(keepends=True) or [""]
    words = list(re.finditer(r"[\w.-]+", text))
    if choice < 0.3 and words:
        return (*rng.choice(words).span(), rng.choice(words)[0])
    if choice < 0.55:
        start = text.rfind("\n", 0, start) + 1
        end = rng.choice([start, text.find("\n", start) + 1 or start])
        return start, end, rng.choice(["", rng.choice(lines)])
    return start, min(len(text), start + rng.choice([0, 0, 1, 1, 5, 200])), rng.choice(TYPED)


def as_edit(text, start, end, new):
    """The edit, moved out of the middle of a CRLF as LSP's positions are, and the text after it."""
    start, end = (at - (text[at - 1 : at + 1] == "\r\n") for at in (start, end))
    place = Range(*(Position(0, 0).after(text[:at]) for at in (start, end)))
    return Edit(place, new), (start, start + len(new), text[start:end]), text[:start] + new + text[end:]


def _fail(_, error):
    raise error


def all_diagnostics(checked):
    settings = DiagnosticSettings()
    return diagnostics.local(checked, settings) + diagnostics.whole_module(checked, settings, _fail)


def _plain(item):
    if isinstance(item, Span):
        return item.range
    if isinstance(item, Instruction):
        return item.name, item.position
    return [_plain(part) for part in item] if isinstance(item, tuple | list) else item


def _of_instruction(i):
    links = (i.operands, i.users, i.control_predecessors, i.control_successors)
    written = (
        i.name,
        i.opcode,
        i.is_root,
        i.declared,
        i.literal,
        dict(i.attributes),
        i.metadata,
        i.operand_shapes,
    )
    callees = [
        (c.name, c.position, [inner.kind for inner in c.instructions if c.implicit]) for c in i.callees
    ]
    return (i.line, written, i.kind, i.shape, i.number, _plain(links), callees, _plain(i.parts))


def summary(checked):
    """All that can be known of a document, as plain data."""
    facts = [
        (d.code, d.range, d.message, _plain(d.related), _plain(d.replacements))
        for d in all_diagnostics(checked)
    ]
    facts.append([s.line for s in checked.document.statements_between(0, len(checked.document.lines))])
    for module in checked.document.modules:
        facts.append((module.name, module.first_line, module.end_line, module.entry and module.entry.name))
        for c in module.computations:
            facts.append((c.name, _plain([c.root, c.parameters, c.callers, c.parts])))
            facts += map(_of_instruction, c.instructions)
    return facts


def check_every_reading(text):
    """By the fast path, by the grammar, and as an edit that puts back its middle."""
    expected = summary(Checked(text))
    assert summary(Checked(text, fast=False)) == expected
    start, end = len(text) // 2, len(text) // 2 + len(text) % 40
    _, inverse, shorter = as_edit(text, start, min(end, len(text)), "")
    checked = Checked(shorter)
    edit, _, restored = as_edit(shorter, *inverse)
    checked.apply([edit])
    assert restored != text or summary(checked) == expected
