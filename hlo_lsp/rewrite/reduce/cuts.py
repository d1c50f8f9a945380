"""Takes instructions out of a draft, and mends what is left."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from hlo_lsp.ir.opcode_traits import Trait
from hlo_lsp.ir.opcodes import opcodes_with
from hlo_lsp.rewrite.draft import Body, Draft, DraftLine, Names
from hlo_lsp.syntax.shape import Shape, array, tuple_of

_STARTS = opcodes_with(Trait.START)
_ZEROS = {"pred": "false", "c64": "(0, 0)", "c128": "(0, 0)", "f8e8m0fnu": "1"}
_THREADS = ("execution_thread", "async_execution_thread")


def units(body: Body) -> list[list[str]]:
    """The instructions that can be taken out. The steps of an async operation go together."""
    groups: dict[str, list[str]] = {}
    starts: dict[str, str] = {}
    for line in body.lines:
        if line.opcode == "parameter" or (line.opcode == "tuple" and line.name == body.root):
            continue
        first = line.name
        if line.opcode.endswith(("-done", "-update")) and line.operands:
            first = starts.get(line.operands[0], first)
        if line.opcode in _STARTS or line.opcode.endswith(("-start", "-update")):
            starts[line.name] = first
        groups.setdefault(first, []).append(line.name)
    return list(groups.values())


def without_unused(draft: Draft, spared: Iterable[str] = ()) -> Draft:
    """Without the computations that neither the entry nor a spared one calls."""
    used = {draft.entry, *spared}
    for name, body in reversed(list(draft.bodies.items())):
        if name in used:
            used.update(callee for line in body.lines if line.callees for callee in line.called)
    return draft._replace(bodies={name: body for name, body in draft.bodies.items() if name in used})


def with_entry(draft: Draft, name: str, body: Body) -> Draft:
    """With a new entry, and only the computations that it needs."""
    draft = without_unused(draft.with_body(name, body)._replace(entry=name))
    if _THREADS[0] in body.attributes:  # An entry runs on the main thread, and so must all that it calls.
        draft = draft._replace(
            bodies={key: each._replace(attributes={}) for key, each in draft.bodies.items()}
        )
    return draft


def cut(body: Body, kept: Collection[str], root: str | None = None) -> Body | None:
    """Only these instructions. Other operands become parameters, and what is unread becomes the result."""
    inside = [line for line in body.lines if line.name in kept]
    read = {operand for line in inside for operand in line.operands}
    results = [line for line in inside if line.name not in read]
    if not results:
        return None
    lines, number = [], 0
    for line in body.lines:
        if line.name in read and line.name not in kept:
            is_token = line.shape.element_type == "token"  # An entry may not take one.
            lines.append(
                DraftLine(line.name, line.shape, "after-all") if is_token else parameter(line, number)
            )
            number += not is_token
    lines += [_with_predecessors(line, kept) for line in inside]
    if root is None and len(results) > 1:
        root = Names(line.name for line in lines).fresh("result")
        lines.append(as_tuple(root, results))
    return Body(lines, root or results[0].name, body.attributes)


def parameter(line: DraftLine, number: int) -> DraftLine:
    """One that stands in for the line."""
    if line.opcode == "parameter":
        return line._replace(literal=str(number), predecessors=())
    attributes = {key: value for key, value in line.attributes.items() if key == "sharding"}
    return DraftLine(line.name, line.shape, "parameter", (), str(number), attributes)


def as_tuple(name: str, elements: Sequence[DraftLine]) -> DraftLine:
    return DraftLine(
        name, tuple_of(line.shape for line in elements), "tuple", tuple(line.name for line in elements)
    )


def element(name: str, holder: DraftLine, number: int) -> DraftLine:
    shape = holder.shape.elements[number]
    return DraftLine(name, shape, "get-tuple-element", (holder.name,), attributes={"index": str(number)})


def _with_predecessors(line: DraftLine, kept: Collection[str]) -> DraftLine:
    if not line.predecessors:
        return line
    return line._replace(predecessors=tuple(name for name in line.predecessors if name in kept))


def cut_callee(draft: Draft, caller: DraftLine, kept: Collection[str]) -> Draft | None:
    """Cuts what a call or fusion of the entry runs. The entry passes the new parameters on."""
    entry, (name,) = draft.bodies[draft.entry], caller.called
    old, top = draft.bodies[name], entry.by_name[entry.root]
    readers = [line for line in entry.lines if caller.name in line.operands]
    is_read = any(line is not top or line.opcode != "tuple" for line in readers)
    new = cut(old, {*kept, old.root}, old.root) if is_read else cut(old, kept)
    if new is None:
        return None
    passed = dict(zip((line.name for line in old.parameters), caller.operands, strict=False))
    fresh = Names(entry.by_name).fresh
    added = {
        p.name: parameter(p, 0)._replace(name=fresh(p.name)) for p in new.parameters if p.name not in passed
    }
    operands = tuple(passed.get(p.name) or added[p.name].name for p in new.parameters)
    changed = caller.without("output_to_operand_aliasing", "sharding")._replace(operands=operands)
    changed = changed if is_read else changed._replace(shape=new.by_name[new.root].shape)
    lines = [*added.values(), *(changed if line is caller else line for line in entry.lines)]
    body = cut(entry._replace(lines=lines), {name for unit in units(entry) for name in unit})
    return body and with_entry(draft.with_body(name, new), draft.entry, body)


def redirected(body: Body, new_names: Mapping[str, str]) -> Body:
    """Without the lines that `new_names` has, whose readers read the others instead."""
    final: dict[str, str] = {}
    lines = []
    for line in body.lines:
        if line.name in new_names:
            final[line.name] = final.get(new_names[line.name], new_names[line.name])
        elif final.keys().isdisjoint((*line.operands, *line.predecessors)):
            lines.append(line)
        else:
            predecessors = tuple(name for name in line.predecessors if name not in final)
            operands = tuple(final.get(name, name) for name in line.operands)
            lines.append(line._replace(operands=operands, predecessors=predecessors))
    return body._replace(lines=lines, root=final.get(body.root, body.root))


def filled(body: Body, kept: Collection[str]) -> Body:
    """Only these instructions, in the same signature. A parameter or zeros stand in for each other one."""
    names, fresh = {}, Names(body.by_name).fresh
    lines = body.parameters
    stand_ins = {line.shape: line.name for line in reversed(lines)}
    inside = [
        line
        for line in body.lines
        if line.name in kept or (line.name == body.root and line.opcode == "tuple")
    ]
    read = {body.root, *(operand for line in inside for operand in line.operands)}
    staying = {line.name for line in inside}

    def zero(whole: Shape) -> str:
        for _, shape in reversed(list(whole.subshapes())):
            if shape not in stand_ins:
                scalar = array(shape.element_type) if shape.is_array else shape
                if shape.is_tuple:
                    made = DraftLine(
                        "zeros", shape, "tuple", tuple(stand_ins[each] for each in shape.elements)
                    )
                elif not shape.is_array:
                    made = DraftLine("order", shape, "after-all")
                elif shape.dims:
                    made = DraftLine(
                        "zeros", shape, "broadcast", (zero(scalar),), attributes={"dimensions": "{}"}
                    )
                else:
                    made = DraftLine("zero", shape, "constant", literal=_ZEROS.get(shape.element_type, "0"))
                lines.append(made._replace(name=stand_ins.setdefault(shape, fresh(made.name))))
        return stand_ins[whole]

    for line in body.lines:
        if line.name in staying:
            lines.append(_with_predecessors(line, staying))
        elif line.name in read and line.opcode != "parameter":
            names[line.name] = stand_ins.get(line.shape) or zero(line.shape)
            lines.append(line)
    return redirected(body._replace(lines=lines), names)


def inlined(draft: Draft, host: str, caller: DraftLine, callee: str, operands: Sequence[str]) -> Draft:
    """The host runs the callee's instructions once, in place of the caller."""
    outer, body = draft.bodies[host], draft.bodies[callee]
    fresh = Names(outer.by_name).fresh
    names = dict(zip((line.name for line in body.parameters), operands, strict=False))
    inner = []
    for line in body.lines:
        if line.name not in names:
            names[line.name] = fresh(line.name)
            sources, predecessors = (
                tuple(names[n] for n in each) for each in (line.operands, line.predecessors)
            )
            inner.append(line._replace(name=names[line.name], operands=sources, predecessors=predecessors))
    lines = [new for line in outer.lines for new in ([*inner, line] if line is caller else [line])]
    is_condition = callee in caller.callees.get("condition", ()) and operands
    result = operands[0] if is_condition else names[body.root]
    new = redirected(outer._replace(lines=lines), {caller.name: result})
    return without_unused(draft.with_body(host, new))
