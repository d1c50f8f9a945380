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
from hlo_lsp.syntax.shape import Index


def copy_operand(editor: Editor, user: Instruction, number: int, paths: Sequence[Index]) -> None:
    """Hand the user copies of these arrays of one operand."""
    operand = user.operands[number]
    is_private = len(operand.users) == 1 and user.operands.count(operand) == 1
    if operand.kind == "tuple" and is_private and operand is not user.computation.root:
        _copy_operands(editor, operand, paths, twice=False)
    else:
        _copy_operands(editor, user, [(number, *path) for path in paths], twice=False)


def copy_result(
    editor: Editor, computation: Computation, paths: Sequence[Index], twice: bool = False
) -> None:
    """Return copies of these arrays. `twice` saves all before any is written, as a swap needs."""
    root = computation.root
    assert root
    if root.kind == "tuple" and not root.users:
        _copy_operands(editor, root, paths, twice)
        return
    lines, parts = _Lines(root, editor, twice), root.parts
    lines.copied(root, paths)
    *others, last = lines.all()
    editor.replace(Span(parts.whole.anchor, parts.whole.start, parts.name.end), root.written_name)
    editor.insert_after(parts.whole, [*others, f"ROOT {last}"])


def copy_for_later_users(editor: Editor, writer: Instruction, number: int) -> None:
    """Save an operand before the writer updates it, and let the users below read what was saved."""
    operand, lines = writer.operands[number], _Lines(writer, editor, twice=False)
    saved = lines.copied(operand, [()])
    editor.insert_before(writer.parts.whole, lines.all())
    for user in paced(operand.users):
        if user.position > writer.position:
            for other, place in zip(user.operands, user.parts.operands, strict=False):
                if other is operand:
                    editor.redirect(place, saved)


def _copy_operands(editor: Editor, user: Instruction, paths: Sequence[Index], twice: bool) -> None:
    """Each path starts with an operand's number."""
    by_operand: dict[int, list[Index]] = {}
    for path in paths:
        by_operand.setdefault(path[0], []).append(path[1:])
    lines, parts = _Lines(user, editor, twice), user.parts
    for number, inner in paced(list(by_operand.items())):
        editor.redirect(parts.operands[number], lines.copied(user.operands[number], inner))
    editor.insert_before(parts.whole, lines.all())


class _Lines:
    """New instructions, which stand beside `model`."""

    def __init__(self, model: Instruction, editor: Editor, twice: bool) -> None:
        _require_name(model)
        self._model, self._editor, self._twice = model, editor, twice
        self._reads: list[str] = []
        self._writes: list[str] = []

    def all(self) -> list[str]:
        return self._reads + self._writes

    def copied(self, source: Instruction, paths: Sequence[Index]) -> str:
        """The name of a value equal to `source`, in which the arrays at `paths` are copies."""
        _require_name(source)
        assert source.shape
        opened = {path[:length] for path in paths for length in range(len(path))}
        names: dict[Index, str] = {(): source.written_name}
        shapes = dict(source.shape.subshapes())

        def add(lines: list[str], index: Index, suffix: str, operation: str) -> None:
            stem = ".".join([source.name, *map(str, index), suffix])
            names[index] = fresh_name(self._editor, self._model, stem)
            lines.append(f"{names[index]} = {shapes[index]} {operation}")

        for index in paced(sorted(opened)):
            for n in range(len(shapes[index].elements)):
                add(self._reads, (*index, n), "part", f"get-tuple-element({names[index]}), index={n}")
        for path in paced(paths):
            if self._twice:
                add(self._reads, path, "saved", f"copy({names[path]})")
            add(self._writes, path, "copy", f"copy({names[path]})")
        for index in paced(sorted(opened, reverse=True)):
            elements = (names[*index, n] for n in range(len(shapes[index].elements)))
            add(self._writes, index, "copy", f"tuple({', '.join(elements)})")
        return names[()]


def _require_name(instruction: Instruction) -> None:
    if instruction.anonymous:
        raise Refused("The copy would go inside another instruction's text. Give that operand a line first.")
