"""Finds what a test fills in before XLA reads its module."""

import re
from collections.abc import Iterator

from hlo_lsp.base.diagnostic import Span
from hlo_lsp.syntax.lexis import NAME, RESERVED
from hlo_lsp.syntax.statements import Statement

# As in absl::Substitute and string.Template, then the usual keys of StrReplaceAll.
_MARKED = r"\$++(?:\{[^{}\s]*+\}|\w++)|\{\{[A-Z_][A-Z_0-9]*+\}\}|<<\w++>>"
_FORMAT = r"%(?>[0-9]++\$|\(\w++\))?+[0-9.]*+(?:l{0,2}[diu]|[sfgvx])"
# `%s` and `%x` are names too. A format is sure where no name can stand.
_SURE_FORMAT = re.compile(r"%(?:[0-9.(]|[a-z]\[|(?:(?<=[\w\[]%)|(?<=constant\(%))[a-z])")
_LIKELY_FORMAT = re.compile(r"%([sd])(?![\w.-])")
_CERTAIN = re.compile(_MARKED)
_GAP = r"(?<![{\w.])\.\.\.|\u2026"
_NOT_CODE = re.compile(r'"(?>[^"\\\n]++|\\.)*+"|//.*|/\*.*?\*/')
_DEFINED = re.compile(rf"(?<![\w.%-])%?({NAME})(?=\s*+(?:=\s|\{{|\(\)|\({NAME}:))")
_OPERANDS = re.compile(r"=.*?[\s\]})][a-z][a-z0-9-]*+(?<!constant)(?<!parameter)\(([^()]*+)\)", re.DOTALL)
_PLAIN_OPERAND = re.compile(rf"(?:^|(?<=[,\]}}]))\s*+%?({NAME})\s*+(?=,|\Z)(?![^\[\]{{}}]*+[\]}}])")
_WHOLE_LINE = re.compile(r"^[ \t]*+(?:ROOT[ \t]++)?\0[^=\n]*+$", re.MULTILINE)
_LEFT_SIDE = re.compile(r"^[ \t]*+(?:(?:ROOT|ENTRY)[ \t]++)?%?([\w.\0-]++)\s*+[=({]", re.MULTILINE)


def has_placeholder(text: str) -> bool:
    """In HLO's own strings `$` is common, so there only a masked field counts."""
    return "$__" in text or bool(_CERTAIN.search(_NOT_CODE.sub("", text)))


class Placeholders:
    """Those of one string. `keys` are other words that the code around it replaces."""

    def __init__(self, text: str, keys: list[str]) -> None:
        code = _NOT_CODE.sub('""', text)
        forms = [_MARKED, _GAP, *(re.escape(key) for key in keys if key in text)]
        likely = set(_LIKELY_FORMAT.findall(code))
        if ("%" in code and _SURE_FORMAT.search(code)) or (likely and likely - set(_DEFINED.findall(code))):
            forms.append(_FORMAT)
        self._pattern = re.compile("|".join(forms))
        self.is_template = bool(self._pattern.search(code))
        marked = self._pattern.sub("\0", code) if self.is_template else ""
        self.has_whole_lines = bool(_WHOLE_LINE.search(marked))  # They may define and use anything.
        self._name_ends = [name.split("\0") for name in _LEFT_SIDE.findall(marked) if "\0" in name]

    def are_in(self, text: str) -> bool:
        """One inside a quoted value counts too, as in `custom_call_target="$0"`."""
        return bool(self._pattern.search(text if self.is_template else ""))

    def may_define(self, name: str) -> bool:
        return self.has_whole_lines or any(
            name.startswith(parts[0]) and name.endswith(parts[-1]) for parts in self._name_ends
        )

    def may_hide_names(self, statement: Statement) -> bool:
        """Whether one may stand for an operand or an attribute, rather than for a part of a shape."""
        marked = self._pattern.sub("\0", _NOT_CODE.sub('""', statement.text))
        operands = _OPERANDS.search(marked)
        if "\0" not in marked or not operands:
            return "\0" in marked and not re.search(r" (?:constant|parameter)\([^()]*+\)[^\0]*+\Z", marked)
        return "\0" in re.sub(r"\0?\[[^\]]*+\]", "", marked[operands.start(1) :])

    def plain_operands(self, statement: Statement) -> Iterator[Span]:
        """The operands of a templated instruction that are written out."""
        marked = self._pattern.sub(lambda found: "\0" * len(found[0]), statement.text)
        marked = _NOT_CODE.sub(lambda found: "\0" * len(found[0]), marked)
        if operands := _OPERANDS.search(marked):
            for name in _PLAIN_OPERAND.finditer(operands[1]):
                if name[1] not in RESERVED:
                    yield statement.span(*(operands.start(1) + at for at in name.span(1)))
