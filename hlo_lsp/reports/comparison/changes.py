"""An instruction, and what changed in it, in a few words."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from hlo_lsp.analysis.matching.differences import Differences
from hlo_lsp.analysis.matching.fingerprints import Label, is_shorthand, written_opcode
from hlo_lsp.analysis.matching.meanings import Ignored, InnerValue, inner_values, shape_text
from hlo_lsp.analysis.matching.partners import Partners
from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.base.wording import counted, listed, shortened
from hlo_lsp.ir.linking import called
from hlo_lsp.ir.nodes import Computation, Instruction, Module
from hlo_lsp.syntax.lexis import CONTROL_ATTRIBUTE
from hlo_lsp.syntax.literal_values import literal_values, literal_words
from hlo_lsp.syntax.shape import Shape
from hlo_lsp.syntax.spelling import without_blanks

_TELLING = ("index", "custom_call_target", "direction")
_NO_NAMES: Mapping[Instruction | Computation, str] = {}
_MOST_FIELDS = 3
_WIDTH = 60
_CONTEXT = 24  # Characters shown before the place where two long values part.


def full_name(instruction: Instruction) -> str:
    return f"{instruction.computation.name}/{instruction.name}"


def unchanged_names(differences: Differences) -> tuple[tuple[str, str], ...]:
    """The full names of each unchanged pair."""
    forward, changed, pairs = differences.partners.forward, differences.changed, []
    for home in paced(differences.partners.before.module.computations):
        for old in home.instructions:
            if (new := forward.get(old)) and old not in changed:
                name = full_name(old)
                is_namesake = old.name == new.name and home.name == new.computation.name
                pairs.append((name, name if is_namesake else full_name(new)))
    return tuple(pairs)


def shown_name(
    node: Instruction | Computation, names: Mapping[Instruction | Computation, str] = _NO_NAMES
) -> str:
    """As the text has it, unless `names` gives another."""
    indices = []
    while isinstance(node, Instruction) and is_shorthand(node):
        indices.append(f"#{node.number}")
        node = node.operands[0]
    return names.get(node, node.name) + "".join(reversed(indices))


def find(module: Module, name: str) -> Instruction | None:
    """By its `full_name`."""
    home, _, own = name.rpartition("/")
    return module.names[home].names.get(own) if home in module.names else None


def instruction_text(instruction: Instruction) -> str:
    """What follows its `=`, with only the attributes that say what it does."""
    inside = instruction.literal or ", ".join(map(shown_name, instruction.operands[:_WIDTH]))
    shape = shortened(shape_text(instruction.shape), _WIDTH)
    telling = "".join(
        f", {key}={instruction.attributes[key]}" for key in _TELLING if key in instruction.attributes
    )
    inside = shortened(" ".join(inside.split()), _WIDTH)
    return f"{shape} {written_opcode(instruction)}({inside}){shortened(telling, _WIDTH)}"


def became(before: str, after: str) -> str:
    """Long values are cut to the place where they part."""
    if not before or not after:
        return f"{shortened(before or after, _WIDTH)} was {'removed' if before else 'added'}"
    pairs = enumerate(zip(before, after, strict=False))
    skipped = next((at for at, (a, b) in pairs if a != b), min(len(before), len(after))) - _CONTEXT
    if max(len(before), len(after)) > _WIDTH and skipped > 0:
        before, after = f"…{before[skipped:]}", f"…{after[skipped:]}"
    return f"{shortened(before, _WIDTH)} became {shortened(after, _WIDTH)}"


def tally(words: Iterable[str], most: int = 3) -> str:
    """`5 add, 2 copy, …`, or `copy` if all are that."""
    counts = Counter(words).most_common()
    if len(counts) == 1:
        return counts[0][0]
    text = ", ".join(f"{count:,} {word}" for word, count in counts[:most])
    return f"{text}, …" if len(counts) > most else text


def counts_text(differences: Differences) -> str:
    """`2 added (copy); 31 changed (30 layout, 1 operands)`"""
    parts = [
        f"{len(some):,} {verb} ({tally(map(written_opcode, some))})"
        for verb, some in (("added", differences.added), ("removed", differences.removed))
        if some
    ]
    moved = sum("computation" in what for what in differences.changed.values())
    if moved:
        parts.append(f"{moved:,} moved")
    if others := [what[0] for what in differences.changed.values() if "computation" not in what]:
        parts.append(f"{len(others):,} changed ({tally(others)})")
    if differences.header:
        parts.append(f"header: {listed(differences.header, 3)}")
    return "; ".join(parts)


def change_text(partners: Partners, old: Instruction, what: Iterable[str]) -> str:
    return "; ".join(_phrases(partners, old, what))


def _phrases(partners: Partners, old: Instruction, what: Iterable[str]) -> Iterator[str]:
    new = partners.forward[old]
    first, second = partners.before.label(old), partners.after.label(new)
    for word in what:
        if word == "opcode":
            yield became(first.opcode, second.opcode)
        elif word in ("shape", "layout"):
            yield _shape_change(old.shape, new.shape, word == "shape")
        elif word == "literal":
            yield _literal_change(old, new)
        elif word == "number":
            yield f"number {became(first.literal, second.literal)}"
        elif word == "operands":
            yield _operand_change(partners, old, new)
        elif word == CONTROL_ATTRIBUTE:
            yield f"runs after {_names(new.control_predecessors)}, not {_names(old.control_predecessors)}"
        elif word == "callees":
            yield f"calls {_names(called(new))}, not {_names(called(old))}"
        elif word == "computation":
            yield f"moved from {shortened(old.computation.name, 40)} to {shortened(new.computation.name, 40)}"
        elif word == "root":
            yield "is now the root"
        elif word == "schedule":
            previous = new.computation.instructions[new.position - 1]
            yield f"now runs after {shown_name(previous)}" if new.position else "now runs first"
        elif word in first.attributes or word in second.attributes:
            yield _attribute_change(word, first, second, partners.before.ignored)
        else:
            yield f"its computation's {word} changed"


def _literal_change(old: Instruction, new: Instruction) -> str:
    """Of a long literal, the first value that differs. Other digits may only be another spelling."""
    texts = without_blanks(old.literal), without_blanks(new.literal)
    if old.shape and new.shape and old.shape.bare is new.shape.bare and max(map(len, texts)) > _WIDTH:
        olds, news = literal_values(old.literal, old.shape), literal_values(new.literal, new.shape)
        if places := [at for at, (a, b) in enumerate(zip(olds or (), news or (), strict=False)) if a != b]:
            first = became(*(literal_words(each.literal)[places[0]] for each in (old, new)))
            return f"value {places[0]:,}: {first}{_and_more(len(places) - 1)}"
    return f"value {became(*texts)}"


def _attribute_change(name: str, old: Label, new: Label, ignored: Ignored) -> str:
    if fields := changed_fields(name, old.texts, new.texts, ignored):
        telling = [each for each in fields if each.is_telling]
        if not telling:
            return f"{name} differs only in {counted(len(fields), 'unset field')}, written or left out"
        shown = [f"{shortened(f.path)} {became(f.before, f.after)}" for f in telling[:_MOST_FIELDS]]
        return f"{name}: {', '.join(shown)}{_and_more(len(telling) - len(shown))}"
    return f"{name} {became(*(spelling(name, label.texts, label.attributes) for label in (old, new)))}"


def spelling(name: str, attributes: Mapping[str, str], meanings: Mapping[str, str]) -> str:
    """An attribute as it is written. For one that is only implied, its meaning; "" if it has none."""
    return without_blanks(attributes[name]) if name in attributes else meanings.get(name, "")


class FieldChange(NamedTuple):
    path: str
    before: str  # Empty if it is absent.
    after: str
    is_telling: bool  # A pass that sets one field of a config also writes out all the unset ones.


def changed_fields(
    name: str, before: Mapping[str, str], after: Mapping[str, str], ignored: Ignored
) -> list[FieldChange]:
    """The fields that differ within an attribute. Those that both sides have come first."""
    olds, news = (inner_values(name, attributes.get(name), ignored) for attributes in (before, after))
    if olds is None or news is None:
        return []
    absent, changes = InnerValue("", is_unset=True), []
    for path in olds | news:
        old, new = olds.get(path, absent), news.get(path, absent)
        if old.text != new.text:
            is_telling = bool(old.text and new.text) or not (old.is_unset and new.is_unset)
            changes.append(FieldChange(path, old.text, new.text, is_telling))
    return sorted(changes, key=lambda change: not (change.before and change.after))


def _and_more(count: int) -> str:
    return f", and {count:,} more" if count else ""


def _shape_change(old: Shape | None, new: Shape | None, bare: bool) -> str:
    def text(shape: Shape | None) -> str:
        return shape_text(shape.bare if shape and bare else shape)

    if not (old and new and old.is_tuple and new.is_tuple):
        return became(text(old), text(new))
    if len(old.elements) != len(new.elements):
        return f"a tuple of {len(old.elements):,} became one of {len(new.elements):,}"
    pairs = enumerate(zip(map(text, old.elements), map(text, new.elements), strict=True))
    (index, pair), *others = [(index, pair) for index, pair in pairs if pair[0] != pair[1]]
    return f"element {index}: {became(*pair)}{_and_more(len(others))}"


def _operand_change(partners: Partners, old: Instruction, new: Instruction) -> str:
    kept, olds = set(new.operands), set(map(partners.forward.get, old.operands))
    gained = [each for each in dict.fromkeys(new.operands) if each not in olds]
    lost = [each for each in dict.fromkeys(old.operands) if partners.forward.get(each) not in kept]
    if gained:
        return f"reads {_names(gained)}" + (f" instead of {_names(lost)}" if lost else " too")
    return f"no longer reads {_names(lost)}" if lost else f"its operands are now {_names(new.operands)}"


def _names(nodes: Iterable[Instruction | Computation]) -> str:
    return listed([shortened(shown_name(node), 40) for node in nodes], 3) or "nothing"
