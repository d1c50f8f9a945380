"""Inserts the `copy`s that give a value a buffer of its own.

+ init.copy = f32[64] copy(init)
- start = (f32[64], f32[64]) tuple(init, init)
+ start = (f32[64], f32[64]) tuple(init, init.copy)
"""

from collections.abc import Sequence

from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.diagnostic import Span
from hlo_lsp.base.refusal import Refused
from hlo_lsp.ir.nodes import Computation, Instruction
from hlo_lsp.rewrite.converts import fresh_name
from hlo_lsp.rewrite.editor import Editor
from hlo_lsp.syntax.shape import Index, Shape


def copy_operand(editor: Editor, user: Instruction, number: int, paths: Sequence[Index]) -> None:
    """Hand the user copies of these arrays of one operand."""
    operand = user.operands[number]
    is_private = len(operand.users) == 1 and user.operands.count(operand) == 1
    if operand.kind == "tuple" and is_private and operand is not user.computation.root:
        _copy_operands(editor, operand, paths)
    else:
        _copy_operands(editor, user, [(number, *path) for path in paths])


def copy_result(
    editor: Editor, computation: Computation, paths: Sequence[Index], twice: bool = False
) -> None:
    """Return copies of these arrays. `twice` saves all before any is written, as a swap needs."""
    root = computation.root
    assert root
    if root.kind == "tuple" and not root.users:
        _copy_operands(editor, root, paths, twice)
        return
    _, (*others, last) = _copies(editor, root, [(root, paths)], twice)
    parts = root.parts
    editor.replace(Span(parts.whole.anchor, parts.whole.start, parts.name.end), root.written_name)
    editor.insert_after(parts.whole, [*others, f"ROOT {last}"])


def copy_for_later_users(editor: Editor, writer: Instruction, number: int) -> None:
    """Save an operand before the writer updates it, and let the users below read what was saved."""
    operand = writer.operands[number]
    (saved,), lines = _copies(editor, writer, [(operand, [()])])
    editor.insert_before(writer.parts.whole, lines)
    for user in paced(operand.users):
        if user.position > writer.position:
            for other, place in zip(user.operands, user.parts.operands, strict=False):
                if other is operand:
                    editor.redirect(place, saved)


def _copy_operands(editor: Editor, user: Instruction, paths: Sequence[Index], twice: bool = False) -> None:
    """Each path starts with an operand's number."""
    by_operand: dict[int, list[Index]] = {}
    for path in paths:
        by_operand.setdefault(path[0], []).append(path[1:])
    names, lines = _copies(
        editor, user, [(user.operands[n], inner) for n, inner in by_operand.items()], twice
    )
    parts = user.parts
    for number, name in zip(by_operand, names, strict=True):
        editor.redirect(parts.operands[number], name)
    editor.insert_before(parts.whole, lines)


def _copies(
    editor: Editor, model: Instruction, wanted: list[tuple[Instruction, Sequence[Index]]], twice: bool = False
) -> tuple[list[str], list[str]]:
    """For each source, the name of an equal value whose arrays at the paths are copies; and the new lines."""
    if model.anonymous or any(source.anonymous for source, _ in wanted):
        raise Refused("The copy would go inside another instruction's text. Give that operand a line first.")
    results, reads, writes = list[str](), list[str](), list[str]()

    def add(lines: list[str], index: Index, suffix: str, operation: str) -> None:
        names[index] = fresh_name(editor, model, ".".join([source.name, *map(str, index), suffix]))
        lines.append(f"{names[index]} = {shapes[index]} {operation}")

    for source, paths in paced(wanted):
        assert source.shape
        opened = {path[:length] for path in paths for length in range(len(path))}
        names: dict[Index, str] = {(): source.written_name}
        shapes: dict[Index, Shape] = dict(source.shape.subshapes())
        for index in paced(sorted(opened)):
            for n in range(len(shapes[index].elements)):
                add(reads, (*index, n), "part", f"get-tuple-element({names[index]}), index={n}")
        for path in paced(paths):
            if twice:
                add(reads, path, "saved", f"copy({names[path]})")
            add(writes, path, "copy", f"copy({names[path]})")
        for index in paced(sorted(opened, reverse=True)):
            elements = (names[*index, n] for n in range(len(shapes[index].elements)))
            add(writes, index, "copy", f"tuple({', '.join(elements)})")
        results.append(names[()])
    return results, reads + writes
