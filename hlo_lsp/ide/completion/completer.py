"""What may be typed at a position, likeliest first."""

from collections.abc import Mapping, Sequence
from itertools import count
from typing import TypeVar

from hlo_lsp.analysis.cost.mesh_axes import meshes_of
from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.text import Position, Range, split_lines, text_between
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.base.wording import shortened
from hlo_lsp.ide.completion import tables
from hlo_lsp.ide.completion.configs import config_items
from hlo_lsp.ide.completion.look_ups import names_for_code
from hlo_lsp.ide.completion.tables import CompletionKind, Item
from hlo_lsp.ide.explain.targets import TARGETS
from hlo_lsp.ide.symbols.search import scattered_pattern
from hlo_lsp.ide.symbols.symbol import instruction_label, shape_label
from hlo_lsp.ide.vocabulary import attributes_of
from hlo_lsp.ir import value_kinds as kinds
from hlo_lsp.ir.attribute_table import COMPUTATION_ATTRIBUTES, MODULE_ATTRIBUTES, Attribute
from hlo_lsp.ir.document import Document
from hlo_lsp.ir.nodes import Computation, Instruction
from hlo_lsp.syntax.cursor_context import (
    CLOSING,
    HEADER,
    Context,
    CursorSlot,
    attributes_in,
    context_after,
    follows_word,
)
from hlo_lsp.syntax.lexis import LITERAL_OPCODES
from hlo_lsp.syntax.parts import with_percent
from hlo_lsp.syntax.shape import Shape, array
from hlo_lsp.syntax.statements import Closing, Header, Junk, Opening, Statement
from hlo_lsp.syntax.values.meshes import axes_to_name
from hlo_lsp.syntax.wrappers import unwrapped

T = TypeVar("T", bound=Instruction | Computation)

MOST_NAMES = 100
_LINES_BACK = 50  # Blank lines and comments that may lie between the cursor and its statement.
_RECENT_SHAPES = 5
_WIDE = 10  # A tuple this wide or deep is too long to offer.
_SHAPE_KINDS = (kinds.SHAPE, kinds.SHAPES, kinds.ENTRY_LAYOUT, kinds.LITERAL)


class Completions(NamedTuple):
    word: str  # Up to the cursor.
    replaced: Range  # Where that word is.
    items: list[Item]
    incomplete: bool  # Typing on may bring up items that are not among these.


def complete(document: Document, position: Position, trigger: str | None = None) -> Completions:
    """`trigger` is the character that made the editor ask. A quote mostly calls for nothing.

    A space calls for whatever may follow it, unless it indents. VS Code does not ask again for letters that
    are typed while it waits for an answer, so an empty one would leave `f32[8] ad` without a list.
    """
    if document.host and not document.host.region_at(position):
        word, names = names_for_code(document, document.host, position)
        start = position._replace(column=position.column - len(word))
        return Completions(word, Range(start, position), names[:MOST_NAMES], incomplete=True)
    completer = _Completer(document, position)
    context = completer.context
    is_wanted = {
        " ": context.slot is not CursorSlot.START,
        '"': context.slot is CursorSlot.STRING,
        "'": context.slot is CursorSlot.VALUE and bool(axes_to_name(context.value)),
    }
    items = completer.items() if is_wanted.get(trigger or "", True) else []
    word = context.word
    start = position._replace(column=position.column - len(word))
    return Completions(word, Range(start, position), items, completer.incomplete)


class _Completer:
    def __init__(self, document: Document, position: Position) -> None:
        self.context, self._above = context_at(document, position)
        last = self._above[-1] if self._above else None
        self.incomplete = False
        self._rest = document.lines[position.line][position.column :].rstrip()
        self._user = last if isinstance(last, Instruction) else None

    def items(self) -> list[Item]:
        context = self.context
        if context.slot is CursorSlot.START and not context.previous:
            return self._keywords()
        if context.slot is CursorSlot.SIGNATURE:
            in_tuple = context.brackets[:2] == ["(", "("]
            return self._types() if in_tuple or context.previous in (":", "->") else []
        if context.slot is CursorSlot.SHAPE and (context.spaced or context.word or context.brackets):
            self.incomplete = not context.brackets  # An opcode may come here, once a letter is typed.
            shapeless = self._opcodes() if context.word and not context.brackets else []
            return _abbreviated_first(self._recent_shapes() + self._types() + shapeless, context.word)
        if context.slot is CursorSlot.OPCODE and context.spaced and not context.brackets:
            self.incomplete = True  # The order depends on the word.
            return _abbreviated_first(self._opcodes(), context.word)
        if context.slot is CursorSlot.OPERAND:
            return self._arguments()
        if context.slot is CursorSlot.ATTRIBUTE and context.previous == ",":
            written = [*context.attributes, *attributes_in(self._rest)]
            return self._before("=", tables.attributes(self._known_attributes(), written))
        return self._values() if context.slot in (CursorSlot.VALUE, CursorSlot.STRING) else []

    def _before(self, mark: str, items: list[Item]) -> list[Item]:
        """Where the mark already follows the word, the items come without it."""
        return [item.bare() for item in items] if follows_word(mark, self._rest) else items

    def _keywords(self) -> list[Item]:
        before = next((s for s in reversed(self._above) if not isinstance(s, Junk)), None)
        inside = isinstance(before, Instruction | Opening)
        words = ["ROOT"] if inside else ["ENTRY"] if isinstance(before, Header) else ["ENTRY", "HloModule"]
        return [Item(word, CompletionKind.KEYWORD, text=f"{word} ") for word in words]

    def _types(self) -> list[Item]:
        context = self.context
        brackets = context.brackets[1:] if context.slot is CursorSlot.VALUE else context.brackets
        if "[" in context.brackets or "{" in brackets or context.previous in ("]", "}", ")"):
            return []
        return self._before("[", tables.element_types())

    def _above_user(self) -> list[Instruction]:
        return self._user.computation.instructions[: self._user.position] if self._user else []

    def _recent_shapes(self) -> list[Item]:
        if not self._types() or follows_word("[", self._rest):
            return []
        owners: dict[Shape, str] = {}
        for other in reversed(self._above_user()[-_LINES_BACK:]):
            if other.shape and len(other.shape.elements) < _WIDE and other.shape.depth < _WIDE:
                owners.setdefault(other.shape, shortened(other.name, 40))
        return [
            Item(str(shape), CompletionKind.TYPE, f"as {owners[shape]}")
            for shape in list(owners)[:_RECENT_SHAPES]
        ]

    def _opcodes(self) -> list[Item]:
        return self._before("(", tables.opcodes(self._free_number()))

    def _free_number(self) -> int:
        parameters = self._user.computation.parameters if self._user else []
        taken = {parameter.number for parameter in parameters if parameter is not self._user}
        return next(number for number in count() if number not in taken)

    def _arguments(self) -> list[Item]:
        context = self.context
        if context.opcode == "parameter" and context.previous == "(":
            return [Item(str(self._free_number()), CompletionKind.VALUE, "the first free number")]
        if context.opcode in LITERAL_OPCODES or context.brackets[-1] != "(":
            return []
        if context.previous in ("]", "}", ")"):  # After a typed operand's shape.
            return self._instructions() if context.spaced else []
        typed = context.word[:1].isalpha()
        types = [item for item in self._types() if typed and item.label.startswith(context.word)]
        return self._instructions() + types if context.previous in ("(", ",") else []

    def _known_attributes(self) -> Mapping[str, Attribute]:
        others = {HEADER: MODULE_ATTRIBUTES, CLOSING: COMPUTATION_ATTRIBUTES}
        return others.get(self.context.opcode) or attributes_of(self.context.opcode)

    def _values(self) -> list[Item]:
        context = self.context
        attribute = self._known_attributes().get(context.attributes[-1])
        if not attribute or not (context.brackets or context.previous == "="):
            return []
        kind = attribute.kind
        if kind is kinds.CONFIG and context.value:
            return config_items(context.opcode, context.value, self._rest)
        if attribute.name == "custom_call_target" and context.value in ("", '"'):
            return self._quoted('"', TARGETS)
        if context.slot is CursorSlot.STRING:
            return []
        if axes := axes_to_name(context.value):
            return self._quoted("'", {name: f"a mesh axis of size {size:,}" for name, size in axes})
        if context.value.endswith("mesh["):
            return self._meshes()
        if kind is kinds.COMPUTATION:
            return [] if context.brackets else self._computations(attribute.name == "condition")
        if kind in (kinds.COMPUTATIONS, kinds.INSTRUCTIONS):
            names = self._computations() if kind is kinds.COMPUTATIONS else self._instructions()
            return names if context.brackets else [_in_braces(item) for item in names]
        if kind in _SHAPE_KINDS and (context.brackets or not kind.example.startswith("{")):
            return self._types()
        if context.brackets:
            return tables.inner_values(attribute, context.previous) if context.brackets[-1] == "{" else []
        return (self._elements() if attribute.name == "index" else []) or tables.whole_values(attribute)

    def _quoted(self, quote: str, details: Mapping[str, str]) -> list[Item]:
        """Each name, with those of its quotes that are not written yet."""
        is_open = self.context.value.endswith(quote)
        opening = "" if is_open else quote
        closing = "" if is_open and follows_word(quote, self._rest) else quote
        return [
            Item(name, CompletionKind.VALUE, detail, f"{opening}{name}{closing}")
            for name, detail in details.items()
        ]

    def _meshes(self) -> list[Item]:
        meshes = self._user.computation.module.derived(meshes_of) if self._user else []
        texts = (",".join(f"'{name}'={size}" for name, size in mesh.axes) for mesh in meshes)
        return [Item(text, CompletionKind.VALUE, "a mesh of this module") for text in dict.fromkeys(texts)]

    def _elements(self) -> list[Item]:
        shape = self._user.operands[0].shape if self._user and self._user.operands else None
        elements = shape.elements if shape and shape.is_tuple else ()
        return [
            Item(str(number), CompletionKind.VALUE, shape_label(element))
            for number, element in enumerate(elements)
        ]

    def _instructions(self) -> list[Item]:
        best = self._best(self._above_user())
        return [self._named(other, CompletionKind.INSTRUCTION, instruction_label(other)) for other in best]

    def _computations(self, prefers_predicates: bool = False) -> list[Item]:
        if not self._user:
            return []
        home = self._user.computation
        above = [c for c in home.module.computations[: home.position] if c is not home.module.entry]
        if prefers_predicates:
            above.sort(key=_is_predicate)  # The last are offered first.
        return [
            self._named(other, CompletionKind.COMPUTATION, _signature(other)) for other in self._best(above)
        ]

    def _best(self, above: Sequence[T]) -> list[T]:
        """Nearest first. A few are all offered, for the editor to filter."""
        nearest = above[::-1]
        self.incomplete = len(nearest) > MOST_NAMES
        if self.incomplete:
            nearest = _matching(nearest, self.context.word.removeprefix("%").lower())
        return [other for other in nearest if other.has_written_name]

    def _named(self, target: Instruction | Computation, kind: CompletionKind, detail: str) -> Item:
        """With a `%` if one is typed, or the definition has one."""
        percent = self.context.word.startswith("%") or with_percent(target.name_span) != target.name_span
        return Item(target.name, kind, detail, "%" * percent + target.name)


def context_at(document: Document, position: Position) -> tuple[Context, list[Statement]]:
    """Also gives the statements just above. The cursor is in the last, or may be continuing it."""
    nearby = document.statements_between(max(position.line - _LINES_BACK, 0), position.line)
    above = [each for each in nearby if (each.line, each.column) <= position]
    start = Position(position.line, 0)
    if above and (above[-1].line == position.line or isinstance(above[-1], Instruction | Header | Closing)):
        start = Position(above[-1].line, above[-1].column)
    typed = text_between(document.lines, start, position)
    return context_after("".join(map(unwrapped, split_lines(typed)))), above


def _abbreviated_first(items: list[Item], word: str) -> list[Item]:
    """`gte` stands for `get-tuple-element`, unless the word is how something else starts."""
    if any(item.label.startswith(word) for item in items):
        return items
    meant = [item for item in items if "".join(part[:1] for part in item.label.split("-")) == word]
    return [item._replace(typed_as=word) for item in meant] + [item for item in items if item not in meant]


def _matching(candidates: Sequence[T], word: str) -> list[T]:
    """Those that start with the word, and then those that have its letters in order."""
    matches = scattered_pattern(word).match
    starting: list[T] = []
    scattered: list[T] = []
    for candidate in paced(candidates):
        name = candidate.name.lower()
        if name.startswith(word):
            starting.append(candidate)
            if len(starting) == MOST_NAMES:
                break
        elif len(scattered) < MOST_NAMES and matches(name):
            scattered.append(candidate)
    return [*starting, *scattered][:MOST_NAMES]


def _in_braces(item: Item) -> Item:
    return item._replace(text=f"{{{item.text}}}")


def _is_predicate(computation: Computation) -> bool:
    shape = computation.root.shape if computation.root else None
    return bool(shape and shape.bare is array("pred"))


def _signature(computation: Computation) -> str:
    parameters = ", ".join(shape_label(parameter.shape) for parameter in computation.parameters[:20])
    result = shape_label(computation.root.shape) if computation.root else ""
    return f"({shortened(parameters, 60)}) -> {result}"
