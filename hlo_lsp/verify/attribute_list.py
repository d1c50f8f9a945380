"""Checks a list of attributes against a table: unknown, repeated and malformed ones.

Instructions, module headers and the ends of computations all have such a list.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence

from hlo_lsp.base.diagnostic import Diagnostic, Related, Replacement, Span
from hlo_lsp.base.wording import shortened
from hlo_lsp.ir import value_kinds as kinds
from hlo_lsp.ir.attribute_table import LEGACY_VALUES, OPCODE_ATTRIBUTES, Attribute
from hlo_lsp.ir.attributes import span_in
from hlo_lsp.ir.opcodes import XLA_VERSION
from hlo_lsp.ir.suggest import closest
from hlo_lsp.syntax.attribute_texts import Attributes
from hlo_lsp.syntax.lexis import names_in
from hlo_lsp.syntax.parts import AttributeParts
from hlo_lsp.syntax.values.grammar import Malformed
from hlo_lsp.syntax.values.metadata import Metadata
from hlo_lsp.verify.newer import Lack, unknown_word

_MOST_CHECKED = 100  # A valid list is under half as long, so a longer one still gets an error.
_OF_SOME_OPCODE = frozenset(attribute.name for attribute in OPCODE_ATTRIBUTES.values())
_STABLE_KINDS = (  # No newer XLA will write numbers and names in another way.
    *(kinds.INTEGER, kinds.INT32, kinds.INTEGERS, kinds.ONE_DIMENSION),
    *(kinds.COMPUTATION, kinds.COMPUTATIONS, kinds.INSTRUCTIONS),
)
_BEARING_ON_SHAPES = _OF_SOME_OPCODE - {  # The shape rules and analyses can do without the others' values.
    *("kind", "algorithm", "operand_precision", "result_accuracy", "convolution_kind"),
    *("direction", "type", "order", "api_version", "schedule"),
}


def is_clean(attributes: Attributes, table: Mapping[str, Attribute]) -> bool:
    """Whether `check_list` would find nothing. This needs no spans, which are slow to find."""
    for name, text in attributes.items():
        if name not in table:
            return False
        value = table[name].kind.read(text)
        if isinstance(value, Malformed) or (isinstance(value, Metadata) and value.legacy):
            return False
    return not attributes.repeated


def check_list(
    parts: Sequence[AttributeParts],
    table: Mapping[str, Attribute],
    owner: str,
    is_dump: bool,
    legacy: Collection[str] = (),
) -> Iterator[Diagnostic]:
    """`owner` is the subject of a message, such as "'add'"."""
    written = {key.text for key, _ in parts}
    unused = [attribute for name, attribute in table.items() if name not in written]
    seen: dict[str, Span] = {}
    for part in parts[:_MOST_CHECKED]:
        name = part.name.text
        if name in seen:
            related = (Related(seen[name], "First given here"),)
            yield Diagnostic(
                "invalid-attribute", part.name, f"'{name}' is given twice", related, removal(part)
            )
        elif name in table:
            seen[name] = part.name
            yield from _check_value(table[name], part, is_dump)
        elif name in legacy:
            message = f"Only older XLA reads '{name}'; {XLA_VERSION} refuses it"
            yield Diagnostic("legacy-syntax", part.name, message, (), removal(part))
        else:
            error = _unknown(part, owner, unused)
            yield unknown_word(error, f"The attribute '{shortened(name)}'", Lack.ATTRIBUTE, is_dump)


def removal(part: AttributeParts) -> tuple[Replacement, ...]:
    name, value = part
    before = name.anchor.text[max(name.start - 200, 0) : name.start]
    if not before.rstrip().endswith(","):  # A comment is in the way.
        return ()
    start = name.start - len(before) + len(before.rstrip()) - 1
    return (Replacement(f"Remove '{shortened(name.text)}'", Span(name.anchor, start, value.end), ""),)


def _unknown(part: AttributeParts, owner: str, unused: list[Attribute]) -> Diagnostic:
    name = part.name.text
    message = f"{owner} has no attribute '{shortened(name)}' in {XLA_VERSION}"
    meant = _meant_attribute(part, unused)
    removals = tuple(fix._replace(is_guess=True) for fix in removal(part))
    if not meant:
        return Diagnostic("invalid-attribute", part.name, message, (), removals)
    fixes = (Replacement(f"Change to '{meant}'", part.name, meant), *removals)
    return Diagnostic("undefined-name", part.name, f"{message}; did you mean '{meant}'?", (), fixes)


def _meant_attribute(part: AttributeParts, unused: list[Attribute]) -> str | None:
    """One with a similar name, or else the one required attribute that could have this value."""
    name, text = part.name.text, part.value.text
    fitting = [each for each in unused if not isinstance(each.kind.read(text), Malformed)]
    # A name that is right for another opcode is less likely a misspelling.
    meant = closest(name, (each.name for each in (fitting if name in _OF_SOME_OPCODE else unused)))
    required = [each.name for each in fitting if each.required]
    return meant or (required[0] if len(required) == 1 else None)


def _check_value(attribute: Attribute, part: AttributeParts, is_dump: bool) -> Iterator[Diagnostic]:
    whole = part.value
    value = attribute.kind.read(whole.text)
    if isinstance(value, Malformed):
        error = _malformed(attribute, whole, value)
        if old := _legacy_value(attribute, part):
            yield old
        elif attribute.kind not in _STABLE_KINDS and (value.syntax or value.choices):
            # An unknown word or form may come from a newer XLA. Inconsistent numbers are a mistake in any.
            what = f"'{shortened(error.span.text)}' in '{attribute.name}'"
            lack = Lack.MEANING if attribute.name in _BEARING_ON_SHAPES else Lack.NOTE
            yield unknown_word(error, what, lack, is_dump)
        else:
            yield error
    elif isinstance(value, Metadata):
        for extent in value.legacy:
            span = span_in(whole, extent)
            field = names_in(span.text)[0]
            message = f"Only older XLA reads the metadata field '{field}'; {XLA_VERSION} refuses it"
            yield Diagnostic(
                "legacy-syntax", span, message, (), (Replacement(f"Remove '{field}'", span, ""),)
            )


def _legacy_value(attribute: Attribute, part: AttributeParts) -> Diagnostic | None:
    whole, pattern = part.value, LEGACY_VALUES.get(attribute.name)
    if not pattern or not (old := pattern.search(whole.text)):
        return None
    rest, span = pattern.sub("", whole.text), span_in(whole, old.span())
    if rest and isinstance(attribute.kind.read(rest), Malformed):
        return None
    word = shortened(old[0].strip())
    message = f"Only older XLA or a vendor's reads '{word}' in '{attribute.name}'; {XLA_VERSION} refuses it"
    fixes = (Replacement(f"Remove '{word}'", whole, rest),) if rest else removal(part)
    return Diagnostic("legacy-syntax", span, message, (), fixes)


def _malformed(attribute: Attribute, whole: Span, problem: Malformed) -> Diagnostic:
    name, kind = attribute.name, attribute.kind
    span = span_in(whole, problem.extent)
    wrong = shortened(span.text).strip("'")
    by_letters = {choice.strip("'").lower(): choice for choice in problem.choices}
    if meant := by_letters.get(closest(wrong.lower(), by_letters) or ""):
        right = meant.strip("'")
        message = f"In '{name}', there is no '{wrong}'; did you mean '{right}'?"
        fix = Replacement(f"Change to '{right}'", span, meant, is_guess=wrong.lower() != right.lower())
        return Diagnostic("invalid-attribute", span, message, (), (fix,))
    message = f"In '{name}', {problem.message}"
    if problem.syntax:
        takes = "Write it" if kind.name in message else f"It takes {kind.name},"
        message += f". {takes} as in {name}={kind.example}"
    return Diagnostic("invalid-attribute", span, message, (), _rewrapped(attribute, whole))


def _rewrapped(attribute: Attribute, whole: Span) -> tuple[Replacement, ...]:
    """Fixes wrong or missing brackets and quotes: `dimensions=0`, `index={0}`, `dimensions=[0]`."""
    text = whole.text
    inner = text[1:-1] if text[:1] in "{[(\"'" else text
    quoted = attribute.kind in (kinds.STRING, kinds.CONFIG)
    guesses = [f'"{inner}"'] if quoted else [f"{{{inner}}}", inner, f"{{{text}}}"]
    if attribute.kind is kinds.COMPUTATION:
        guesses = [inner.strip()] if text.startswith("{") else []
    for guess in guesses if len(text) <= 60 else ():
        if guess and not isinstance(attribute.kind.read(guess), Malformed):
            return (Replacement(f"Change to {guess}", whole, guess),)
    return ()
