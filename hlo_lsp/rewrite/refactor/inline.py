"""Replaces a call or a fusion with its callee's instructions, as XLA's CallInliner does.

The callee's root takes the caller's name, so the users stay as they are:

    y = f32[4] call(x), to_apply=f        n = f32[4] negate(x)
                                          y = f32[4] add(n, x)
"""

from collections import defaultdict

from hlo_lsp.analysis.liveness.keep_rules import why_fixed
from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.diagnostic import Span
from hlo_lsp.base.text import LINE_END, text_between
from hlo_lsp.ir.attributes import config_of, execution_thread, frontend_attributes, sharding, span_in
from hlo_lsp.ir.nodes import UNKNOWN, Instruction
from hlo_lsp.ir.opcode_traits import Trait
from hlo_lsp.ir.opcodes import opcodes_with
from hlo_lsp.ir.references import references
from hlo_lsp.rewrite.dce.pruning import add_header
from hlo_lsp.rewrite.dce.tuple_builder import host_of
from hlo_lsp.rewrite.editor import Editor
from hlo_lsp.rewrite.refactor.operands import named_operands
from hlo_lsp.rewrite.refactor.root import are_plain_values
from hlo_lsp.rewrite.splices import Splice, spliced
from hlo_lsp.syntax.lexis import COMMENT, CONTROL_ATTRIBUTE
from hlo_lsp.syntax.parts import with_percent
from hlo_lsp.syntax.values.metadata import string_extent
from hlo_lsp.syntax.wrappers import unwrapped

_INLINABLE = opcodes_with(Trait.INLINABLE)
_OWNERS = opcodes_with(Trait.OWNS_CALLEE)  # Two of these cannot share a callee.
# The attributes that inlining carries over or looks into, and those that only say where a value came from.
_CARRIED = frozenset(
    {"to_apply", "calls", "kind", "sharding", CONTROL_ATTRIBUTE, "backend_config", "frontend_attributes"}
    | {"metadata", "origin", "statistics"}
)


def can_inline(call: Instruction) -> bool:
    if call.kind not in _INLINABLE or call.anonymous:
        return False
    home, callee = call.computation, call.callees[0]
    if not are_plain_values([call, *call.operands]) or _would_lose_meaning(call):
        return False
    if not callee.opening or not callee.closing or any(each.kind == UNKNOWN for each in callee.instructions):
        return False
    bound = zip(callee.parameters, call.operands, strict=False)
    if any(parameter.control_successors and operand.anonymous for parameter, operand in bound):
        return False  # A control edge cannot name `t#1`.
    if not _goes_with(call) and any(
        each.kind in _OWNERS and not each.wrapped for each in callee.instructions
    ):
        return False
    around = {caller.opcode for caller in home.callers}
    if "async-start" in around or execution_thread(callee) != execution_thread(home):
        return False
    # A fused computation may have nothing unused.
    unused = (not each.users and each is not callee.root for each in callee.instructions)
    return "fusion" not in around or (len(call.operands) == len(callee.parameters) and not any(unused))


def _would_lose_meaning(call: Instruction) -> bool:
    """Whether the call or a parameter says something, such as `_xla_compute_type`, that no copy would say."""
    callee = call.callees[0]
    assert callee.root
    if call.attributes.get("kind") == "kCustom" or (call.kind == "call" and why_fixed(call, False)):
        return True
    if not all(map(_says_only_what_is_carried, (call, *callee.parameters))):
        return True
    # The root takes the call's sharding, and each operand stands for a parameter.
    pairs = [(callee.root, call)] if "sharding" in call.attributes else []
    pairs += zip(callee.parameters, call.operands, strict=False)
    return any("sharding" in own.attributes and sharding(own) != sharding(other) for own, other in pairs)


def _says_only_what_is_carried(instruction: Instruction) -> bool:
    frontend = frontend_attributes(instruction).keys() - {"inlineable"}
    if frontend or not _CARRIED.issuperset(instruction.attributes):
        return False
    config = config_of(instruction)
    values: list[object] = [config.fields]
    for value in values:
        if isinstance(value, dict | list):
            values += value.values() if isinstance(value, dict) else value
        elif value and value != "0" and not str(value).endswith("_INVALID"):
            return False  # XLA prints every field of a config, so only those that are set count.
    return config.form != "opaque"


def inline(editor: Editor, call: Instruction, lines: list[str]) -> None:
    """`lines` are the document's. If the callee is deleted, its comments come along."""
    callee = call.callees[0]
    assert callee.root
    arguments, first = named_operands(editor, call)
    names = dict(zip(callee.parameters, arguments, strict=False))
    copied = [each for each in callee.instructions if each not in names and not each.anonymous]
    for each in copied:
        is_root = each is callee.root
        names[each] = call.written_name if is_root else editor.fresh_name(call.computation, each.written_name)
    statements = _copies(call, copied, names)
    if callee.root not in statements:
        statements |= _pass_through(editor, call, names[callee.root])
    ends = [names[each] for each in copied if not each.users and each is not callee.root]
    for successor in call.control_successors if ends else ():
        last = [each.span for each in references(successor) if each.role == CONTROL_ATTRIBUTE][-1]
        editor.replace(last._replace(start=last.end), ", " + ", ".join(ends))
    whole = call.parts.whole
    start = whole.range.start
    new = _with_comments(call, statements, lines) if _goes_with(call) else list(statements.values())
    if unwrapped(text_between(lines, start._replace(column=0), start)).strip():
        # Where statements share a line, a comment would swallow those after it.
        parted = (text + "\n" if "//" in text and text not in statements.values() else text for text in new)
        editor.replace(whole, " ".join([*first, *parted]))
    else:
        editor.insert_before(whole, first + new)
        editor.delete(whole)
    if _goes_with(call) and callee.has_written_name and callee.parts and callee.closing:
        editor.delete_paragraph(callee.parts.whole, callee.closing.whole)
        add_header(editor, callee.module, {callee})


def _goes_with(call: Instruction) -> bool:
    """Whether nothing else needs the callee."""
    callee = call.callees[0]
    return len(callee.callers) == 1 and callee is not callee.module.entry


def _copies(
    call: Instruction, copied: list[Instruction], names: dict[Instruction, str]
) -> dict[Instruction, str]:
    callee = call.callees[0]
    changes: defaultdict[Instruction, list[tuple[Span, str]]] = defaultdict(list)
    for each in paced(callee.instructions):
        operands = iter(each.operands)
        for reference in references(each):
            if not reference.names_computation:
                named = next(operands) if reference.role == "operand" else callee.names[reference.name]
                if named in names:
                    changes[host_of(each)].append((with_percent(reference.span), names[named]))
    inner = {each for each in copied if each.opcode != "constant"}
    statements = {}
    for each in paced(copied):
        parts, is_root, extra = each.parts, each is callee.root, ""
        own = [*changes[each], (parts.whole._replace(end=parts.name.end), names[each])]
        if each.metadata and (
            extent := string_extent(each.attribute_span("metadata").text, "scheduling_name")
        ):
            own.append((span_in(each.attribute_span("metadata"), extent), names[each].removeprefix("%")))
        added = {"sharding": call.attributes["sharding"]} if is_root and "sharding" in call.attributes else {}
        # What had to run before the call runs before the first steps of the callee.
        if call.control_predecessors and (is_root or each in inner) and inner.isdisjoint(each.operands):
            before = [names[other] for other in each.control_predecessors]
            before += [other.written_name for other in call.control_predecessors]
            added[CONTROL_ATTRIBUTE] = "{" + ", ".join(dict.fromkeys(before)) + "}"
        for name, text in added.items():
            if name in each.attributes:
                old = each.attribute_span(name)
                own = [(span, new) for span, new in own if not old.start <= span.start < old.end] + [
                    (old, text)
                ]
            else:
                extra += f", {name}={text}"
        splices = sorted(Splice(span.start, span.end, text) for span, text in own)
        text = spliced(each.text, splices, parts.whole.start, parts.whole.end)
        statements[each] = ("ROOT " if is_root and _needs_keyword(call) else "") + text + extra
    return statements


def _needs_keyword(call: Instruction) -> bool:
    """Without `ROOT`, the last instruction is the root."""
    callee = call.callees[0]
    return call.is_root or (call is call.computation.root and callee.root is not callee.instructions[-1])


def _pass_through(editor: Editor, call: Instruction, operand: str) -> dict[Instruction, str]:
    """The callee returns a parameter. Users read the operand, unless the call says something of its own."""
    is_ordered = call.control_predecessors or call.control_successors
    if not (call is call.computation.root or is_ordered or "sharding" in call.attributes):
        for user in call.users:
            for each, place in zip(user.operands, user.parts.operands, strict=False):
                if each is call:
                    editor.redirect(place, operand)
        return {}
    kept = [
        f", {name}={call.attributes[name]}"
        for name in ("sharding", CONTROL_ATTRIBUTE)
        if name in call.attributes
    ]
    root = "ROOT " if call.is_root else ""
    return {call: f"{root}{call.written_name} = {call.shape} copy({operand}){''.join(kept)}"}


def _with_comments(call: Instruction, statements: dict[Instruction, str], lines: list[str]) -> list[str]:
    callee = call.callees[0]
    assert callee.opening and callee.closing
    written = [each for each in callee.instructions if not each.anonymous]
    result: list[str] = []
    end, was_copied = callee.opening.whole.range.end, False
    for each in (*written, callee.closing):
        place = each.whole.range
        gap = text_between(lines, end, place.start)
        for comment in COMMENT.finditer(gap):
            is_trailing = was_copied and not LINE_END.search(gap, 0, comment.start())
            result.append(f"{result.pop()}  {comment[0]}" if is_trailing else comment[0])
        end, was_copied = place.end, each in statements
        if isinstance(each, Instruction) and was_copied:
            result.append(statements[each])
    return result + ([statements[call]] if call in statements else [])
