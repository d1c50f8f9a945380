"""The fields of a `backend_config` that say something, and what each of its keys is for."""

import json
from collections.abc import Iterator, Mapping

from hlo_lsp.base import markdown
from hlo_lsp.base.diagnostic import Span
from hlo_lsp.base.wording import counted, shortened
from hlo_lsp.ide.explain.config_keys import config_keys
from hlo_lsp.ir.attributes import span_in
from hlo_lsp.syntax.values.backend_config import BackendConfig, is_unset

_MOST_LINES = 40
_DEEPEST = 12


def config_lines(config: BackendConfig) -> list[str]:
    """Nothing unless it is JSON. MLIR attributes are as easy to read where they stand."""
    if config.form != "json" or not config.data:
        return []
    lines = list(_lines(config.fields, 0))
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES:] = [f"# and {counted(len(lines) - _MOST_LINES, 'more line')}"]
    return [markdown.code_block("\n".join(lines), "yaml") if lines else "Every field has its default value."]


def key_lines(config: BackendConfig, span: Span, opcode: str, at: int) -> tuple[Span, list[str]] | None:
    """What the key at that offset, or the key of the value there, is for."""
    for part in config.outline.parts if config.outline else ():
        place = span_in(span, part.extent)
        if part.path and place.start <= at < place.end and (key := config_keys(opcode).at(part.path)):
            choices = f" Known values: {', '.join(map(markdown.code, key.choices))}." if key.choices else ""
            return place, [f"{markdown.code('.'.join(part.path))}: {key.doc} Takes {key.wants}.{choices}"]
    return None


def _lines(fields: Mapping[str, object], depth: int) -> Iterator[str]:
    for key, value in fields.items():
        if is_unset(value):
            continue
        name = _scalar(key)
        if depth < _DEEPEST and isinstance(value, dict):
            inner = [f"  {line}" for line in _lines(value, depth + 1)]
            yield from [f"{name}:", *inner] if inner else []
        elif depth < _DEEPEST and isinstance(value, list) and all(isinstance(item, dict) for item in value):
            yield f"{name}:"
            for item in value:
                first, *rest = list(_lines(item, depth + 1)) or ["{}"]
                yield from [f"  - {first}", *(f"    {line}" for line in rest)]
        elif isinstance(value, list):
            yield f"{name}: [{shortened(', '.join(map(_scalar, value[:80])))}]"
        else:
            yield f"{name}: {_scalar(value)}"


def _scalar(value: object) -> str:
    if isinstance(value, dict | list):
        return "…"
    return shortened(value if isinstance(value, str) and value.isprintable() else json.dumps(value), 60)
