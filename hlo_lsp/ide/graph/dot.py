"""An instruction's neighbourhood in Graphviz's language."""

from collections.abc import Iterator

from hlo_lsp.base.wording import shortened
from hlo_lsp.ide.graph.neighbourhood import around, node
from hlo_lsp.ir.nodes import Instruction

# Graphviz reads escapes such as `\N`, and HTML entities, even in a plain string.
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})


def dot_lines(focus: Instruction, depth: int) -> Iterator[str]:
    nodes = {each.id: each for each in map(node, around(focus, depth))}
    yield f"digraph {_quoted(focus.name)} {{"
    yield '  node [shape=box, style=rounded, fontname="monospace", fontsize=11];'
    yield '  edge [fontname="sans-serif", fontsize=10];'
    for each in nodes.values():
        label = _quoted(shortened(each.name), f"{each.shape} {each.opcode}", each.summary, each.python)
        marked = ', style="rounded,bold,filled", fillcolor="#dbeafe"' if each.name == focus.name else ""
        yield f"  {_quoted(each.id)} [label={label}{marked}];"
    for each in nodes.values():
        for operand in filter(None, map(nodes.get, dict.fromkeys(each.operands))):
            size = each.takes or operand.size
            yield f"  {_quoted(operand.id)} -> {_quoted(each.id)} [label={_quoted(size)}];"
        for earlier in filter(nodes.__contains__, each.after):
            yield f"  {_quoted(earlier)} -> {_quoted(each.id)} [style=dashed];"
    yield "}"


def _quoted(*lines: str) -> str:
    printable = ("".join(c if c.isprintable() else " " for c in line) for line in lines if line)
    return '"' + "\\n".join(line.translate(_ESCAPES) for line in printable) + '"'
