"""Writes a computation's lines, and names those that are added on the way."""

from collections.abc import Iterable, Mapping, Sequence

from hlo_lsp.rewrite.draft import Body, DraftLine, Names
from hlo_lsp.syntax.shape import Index, Shape, array, tuple_of

COUNTER = array("s32")


def braced(numbers: Iterable[int]) -> str:
    return "{" + ",".join(map(str, numbers)) + "}"


class Lines:
    """Each method adds lines, and gives the name of the last."""

    def __init__(self, old: Body) -> None:
        self._lines: dict[str, DraftLine] = {}
        self._names = Names(line.name for line in old.lines)

    def shape(self, name: str) -> Shape:
        return self._lines[name].shape

    def put(self, line: DraftLine) -> str:
        self._lines[line.name] = line
        return line.name

    def add(self, opcode: str, shape: Shape, *operands: str, literal: str = "", **attributes: str) -> str:
        return self.put(DraftLine(self._names.fresh("added"), shape, opcode, operands, literal, attributes))

    def call(
        self, opcode: str, shape: Shape, operands: Sequence[str], callees: Mapping[str, tuple[str, ...]]
    ) -> str:
        return self.put(self._lines[self.add(opcode, shape, *operands)]._replace(callees=callees))

    def rename_last(self, name: str) -> str:
        return self.put(self._lines.popitem()[1]._replace(name=name))

    def converted(self, name: str, element_type: str) -> str:
        shape = self.shape(name)
        if shape.element_type == element_type:
            return name
        return self.add("convert", array(element_type, shape.dims), name)

    def reshaped(self, name: str, dims: Sequence[int]) -> str:
        return self.add("reshape", array(self.shape(name).element_type, dims), name)

    def filled(self, shape: Shape, number: float) -> str:
        """Every leaf holds the number."""
        if shape.is_tuple:
            return self.joined([self.filled(each, number) for each in shape.elements])
        if not shape.is_array:
            return self.add("after-all", shape)
        scalar = self.converted(self.add("constant", array("f64"), literal=repr(number)), shape.element_type)
        return self.add("broadcast", array(shape.element_type, shape.dims), scalar, dimensions="{}")

    def counter(self, number: int) -> str:
        return self.add("constant", COUNTER, literal=str(number))

    def joined(self, names: Sequence[str]) -> str:
        return self.add("tuple", tuple_of(map(self.shape, names)), *names)

    def element(self, name: str, index: Index) -> str:
        for step in index:
            name = self.add("get-tuple-element", self.shape(name).elements[step], name, index=str(step))
        return name

    def body(self, root: str) -> Body:
        return Body(list(self._lines.values()), root)
