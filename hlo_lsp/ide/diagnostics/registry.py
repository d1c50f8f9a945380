"""Every diagnostic, by its code. docs/diagnostics.md has an example of each."""

from typing import Any

from hlo_lsp.base.diagnostic import verifier_severity
from hlo_lsp.ide.diagnostics import (
    backend_config,
    dead_computation,
    dead_element,
    dead_instruction,
    filecheck,
    interference,
    misspelt_target,
    mixed_precision,
    near_miss,
    shape_mismatch,
    unused_donation,
    unused_parameter,
    wrapped_text,
)
from hlo_lsp.ide.diagnostics.rule import Rule

# The parser and the verifier raise these, each with its fix if it has one.
_NAMES_AND_SYNTAX = ("syntax", "duplicate-name", "not-hlo", "too-large")
_VERIFIER = ("invalid-attribute", "invalid-structure", "legacy-syntax", "newer-syntax", "elided-constant")

_RULES: list[Rule[Any]] = [
    near_miss.RULE,
    *(Rule(code, verifier_severity(code)) for code in (*_NAMES_AND_SYNTAX, *_VERIFIER)),
    shape_mismatch.RULE,
    mixed_precision.RULE,
    dead_element.RULE,
    interference.RULE,
    filecheck.RULE,
    unused_donation.RULE,
    wrapped_text.RULE,
    backend_config.RULE,
    misspelt_target.RULE,
    dead_instruction.RULE,
    dead_computation.RULE,
    unused_parameter.RULE,
]
RULES = {rule.code: rule for rule in _RULES}
