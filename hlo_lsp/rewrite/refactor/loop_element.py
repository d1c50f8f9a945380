"""Adds a last element to a loop's state: an `s32[]` that starts at 0 and that the body hands on.

The tuples that start the loop and end its body get one more operand. Where the state is made or
read whole by something else, it is taken apart and put together again there.
"""

from hlo_lsp.analysis.liveness.protection import protecting_attribute
from hlo_lsp.ir.attributes import frontend_attributes, sharding, span_in
from hlo_lsp.ir.nodes import UNKNOWN, Instruction
from hlo_lsp.rewrite.converts import fresh_name
from hlo_lsp.rewrite.dce.tuple_builder import host_of
from hlo_lsp.rewrite.editor import Editor
from hlo_lsp.rewrite.refactor.entry import OUTPUT_FLAGS, add_flag, append, append_in, result_spans
from hlo_lsp.rewrite.refactor.operands import named_operands
from hlo_lsp.syntax.lists import items_of, opens_with
from hlo_lsp.syntax.shape import Shape, array, tuple_of
from hlo_lsp.verify.compatibility import compatible
from hlo_lsp.verify.rules.custom_call import buffer_indices
from hlo_lsp.verify.rules.operation import own_shape

_ELEMENT = array("s32")


def can_add_element(loop: Instruction) -> bool:
    """Another caller of the body or the condition would still pass the old state."""
    if loop.kind != "while" or loop.anonymous or loop.computation.implicit:
        return False
    state, (body, condition) = own_shape(loop), loop.callees
    if not state.is_tuple or buffer_indices(state) or not compatible(state, own_shape(loop.operands[0])):
        return False
    if any(len(each.callers) > 1 or each is each.module.entry for each in (body, condition)):
        return False
    if any(caller.opcode == "async-start" for caller in loop.computation.callers):
        return False
    holders = [loop, *body.parameters, *condition.parameters]
    around = [body.root, *loop.operands, *holders, *(user for each in holders for user in each.users)]
    return not any(each.anonymous for each in holders) and all(
        each and each.kind != UNKNOWN and not _tiles_every_array(each) and not _must_keep_shape(each)
        for each in around
    )


def _must_keep_shape(holder: Instruction) -> bool:
    """Shardy's attributes list a sharding for each element."""
    lists_elements = any(key.startswith("xla.sdy.") for key in frontend_attributes(holder))
    return own_shape(holder).is_tuple and (lists_elements or protecting_attribute(holder) is not None)


def _tiles_every_array(holder: Instruction) -> bool:
    """One tiled sharding for a whole tuple would not fit a scalar."""
    written = sharding(holder) if own_shape(holder).is_tuple else None
    return bool(written and not written.is_tuple and written.elements[0].kind == "tiled")


def add_element(editor: Editor, loop: Instruction) -> None:
    home, (body, condition) = loop.computation, loop.callees
    # A result that nobody calls for may grow, and with it the signature.
    is_result = loop is home.root and not home.callers
    _widen_readers(editor, loop, may_grow=is_result)
    for span in result_spans(home) if is_result else ():
        append_in(editor, span, str(_ELEMENT))
    if is_result:
        add_flag(editor, home, OUTPUT_FLAGS)
    for callee in (body, condition):
        _widen_readers(editor, callee.parameters[0], may_grow=True)
        written = callee.parts.parameters if callee.parts else ()
        if written and opens_with(written[0].shape, "("):
            append_in(editor, written[0].shape, str(_ELEMENT))
    for span in result_spans(body):
        append_in(editor, span, str(_ELEMENT))
    _hand_on(editor, body.parameters[0])
    _start(editor, loop)


def _start(editor: Editor, loop: Instruction) -> None:
    initial, place = loop.operands[0], loop.parts.operands[0]
    name = fresh_name(editor, loop, "element.initial")
    constant = f"{name} = {_ELEMENT} constant(0)"
    if place.shape and (not initial.anonymous or initial.kind == "get-tuple-element"):
        append_in(editor, place.shape, str(_ELEMENT))
    if initial.kind == "tuple" and initial.users == [loop] and initial is not loop.computation.root:
        editor.insert_before(host_of(initial).parts.whole, [constant])
        _append_operand(editor, initial, name)
        return
    (source,), lines = named_operands(editor, loop)
    whole, rebuilding = _rebuilt(editor, loop, source, own_shape(initial), name)
    editor.insert_before(loop.parts.whole, [constant, *lines, *rebuilding])
    editor.redirect(place, whole)


def _hand_on(editor: Editor, parameter: Instruction) -> None:
    body, root = parameter.computation, parameter.computation.root
    assert root
    if root is parameter:
        return
    name, index = fresh_name(editor, parameter, "element"), len(own_shape(parameter).elements)
    read = f"{name} = {_ELEMENT} get-tuple-element({parameter.written_name}), index={index}"
    if root.kind == "tuple" and not root.users and parameter.position < root.position:
        editor.insert_before(root.parts.whole, [read])
        _append_operand(editor, root, name)
        return
    _, (*lines, last) = _rebuilt(editor, root, root.written_name, own_shape(root), name)
    if keyword := root.root_span:
        editor.replace(keyword, "")
    editor.insert_after(body.instructions[-1].parts.whole, [read, *lines, f"ROOT {last}"])


def _widen_readers(editor: Editor, holder: Instruction, may_grow: bool) -> None:
    """Widens the holder. What takes it whole gets the old elements, as do callers unless it `may_grow`."""
    _widen(editor, holder)
    is_root = holder is holder.computation.root and not may_grow
    narrow = ""
    if is_root or any(user.kind != "get-tuple-element" for user in holder.users):
        narrow, (*lines, last) = _rebuilt(editor, holder, holder.written_name, own_shape(holder))
        if is_root and (keyword := holder.root_span):
            editor.replace(keyword, "")
        editor.insert_after(holder.parts.whole, [*lines, ("ROOT " if is_root else "") + last])
    for user in holder.users:
        for operand, place in zip(user.operands, user.parts.operands, strict=False):
            if operand is holder and user.kind != "get-tuple-element":
                editor.redirect(place, narrow)
            elif operand is holder and place.shape:
                append_in(editor, place.shape, str(_ELEMENT))


def _rebuilt(
    editor: Editor, model: Instruction, source: str, shape: Shape, *more: str
) -> tuple[str, list[str]]:
    """The name and the statements of a tuple of the source's elements, and then `more`."""
    stem = source.removeprefix("%").replace("#", ".")
    names = [fresh_name(editor, model, f"{stem}.{index}") for index in range(len(shape.elements))]
    lines = [
        f"{name} = {element} get-tuple-element({source}), index={index}"
        for index, (name, element) in enumerate(zip(names, shape.elements, strict=True))
    ]
    whole = fresh_name(editor, model, f"{stem}.{'wide' if more else 'narrow'}")
    result = tuple_of([*shape.elements, *[_ELEMENT] * len(more)])
    return whole, [*lines, f"{whole} = {result} tuple({', '.join([*names, *more])})"]


def _append_operand(editor: Editor, holder: Instruction, name: str) -> None:
    parts = holder.parts
    is_typed = any(
        place.shape and not each.anonymous
        for each, place in zip(holder.operands, parts.operands, strict=True)
    )
    append(
        editor,
        parts.arguments,
        [place.whole for place in parts.operands],
        (f"{_ELEMENT} " if is_typed else "") + name,
    )
    _widen(editor, holder)


def _widen(editor: Editor, holder: Instruction) -> None:
    """Its declared shape, and the attributes that have an item for each array."""
    parts, written = holder.parts, sharding(holder)
    if parts.shape:
        append_in(editor, parts.shape, str(_ELEMENT))
    for name, value in parts.attributes:
        # An empty tuple may have one sharding already.
        if name.text == "sharding" and written and written.is_tuple:
            if len(written.elements) == sum(1 for _ in own_shape(holder).leaves()):
                is_shared = written.elements and written.elements[-1].kind in ("manual", "maximal", "unknown")
                append_in(
                    editor, value, span_in(value, written.extents[-1]).text if is_shared else "{replicated}"
                )
        elif name.text == "parameter_replication":
            append_in(editor, value, "false")
        elif name.text == "origin" and (inner := items_of(value)) and opens_with(inner[0], "("):
            append_in(editor, inner[0], "{}")
