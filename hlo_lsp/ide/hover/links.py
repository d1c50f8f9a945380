"""Names as links, and lists cut short, for hovers."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from hlo_lsp.analysis.calls import CallFrame
from hlo_lsp.analysis.hlo_value import HloPosition, HloValue
from hlo_lsp.base import markdown
from hlo_lsp.base.text import Range
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.base.wording import shortened
from hlo_lsp.ide.navigation.names import name_range
from hlo_lsp.ide.python_source import Sources
from hlo_lsp.ir.nodes import Computation, Instruction
from hlo_lsp.ir.source_map import StackFrame
from hlo_lsp.reports.words import label
from hlo_lsp.workspace.file import Location

T = TypeVar("T")
Place = HloValue | HloPosition
MOST_LISTED = 5


class Links(NamedTuple):
    locate: Callable[[Range], Location]
    subject: Instruction | None = None  # What is hovered.

    def to(self, target: Instruction | Computation, text: str = "") -> str:
        shown = link_label(text or shortened(target.name))
        if isinstance(target, Computation) and not target.opening:
            return shown
        return _link(shown, self.locate(name_range(target)))

    def place(self, place: Place) -> str:
        return self.among([])(place)

    def among(self, places: Iterable[Place]) -> Callable[[Place], str]:
        """Shows a place of a list. A name that stands for two things there gets its computation in front."""
        homes: dict[str, set[CallFrame]] = {}
        for each in places:
            homes.setdefault(label(each), set()).add(each.frame)

        def show(place: Place) -> str:
            text, subject = label(place), self.subject
            is_namesake = (
                subject and subject is not place.instruction and subject.name == place.instruction.name
            )
            if is_namesake or len(homes.get(text, ())) > 1:
                text = f"{shortened(place.frame.name, 40)}/{text}"
            return self.to(place.instruction, text)

        return show

    def listed(self, places: Sequence[Place], most: int = MOST_LISTED, count: int = 0) -> str:
        return first_few(places, self.among(places[:most]), most, count)


def frame_link(label: str, frame: StackFrame, sources: Sources) -> str:
    """`label` is Markdown already. It stays unlinked for code that has no file."""
    location = sources.location(frame)
    return _link(label, location) if location else label


def link_label(name: str) -> str:
    """Neovim shows the backslashes of `jit\\_\\_where`, but hides the backticks of a code span."""
    return name if markdown.text(name) == name else markdown.code(name)


def first_few(items: Sequence[T], show: Callable[[T], str], most: int = MOST_LISTED, count: int = 0) -> str:
    """`a, b, c`, or `a, b and 7 more`. Formats only those shown. Give `count` if `items` are not all."""
    shown = list(map(show, items[:most]))
    more = max(count, len(items)) - len(shown)
    return ", ".join(shown) + (f" and {more:,} more" if more else "")


def bullet(title: str, text: str) -> list[str]:
    """No line if there is nothing to say."""
    return [f"- **{title}:** {text}"] if text else []


def _link(label: str, location: Location) -> str:
    return markdown.link(label, location.uri, location.range.start)
