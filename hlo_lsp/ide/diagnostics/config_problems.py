"""Holds a `backend_config` against the keys that XLA has."""

from collections.abc import Iterator
from functools import lru_cache

from hlo_lsp.base.diagnostic import Severity
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.base.wording import shortened
from hlo_lsp.ide.explain import config_keys as table
from hlo_lsp.ide.explain.config_keys import ConfigKey, config_keys
from hlo_lsp.ide.explain.targets import LIBRARY_TARGETS
from hlo_lsp.ir.attributes import config_of, string
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.ir.suggest import near_miss
from hlo_lsp.syntax.values.backend_config import BackendConfig
from hlo_lsp.syntax.values.config_outline import ConfigPart
from hlo_lsp.syntax.values.grammar import Extent


class ConfigProblem(NamedTuple):
    extent: Extent
    message: str
    meant: str = ""
    severity: Severity = Severity.WARNING


def problems_of(instruction: Instruction) -> list[ConfigProblem]:
    config = config_of(instruction)
    return _problems(config, config.written, instruction.opcode, _is_foreign(instruction))


def _is_foreign(instruction: Instruction) -> bool:
    """Whether it calls a target that has a config of its own."""
    target = string(instruction, "custom_call_target")
    return bool(target) and target not in LIBRARY_TARGETS


# Each edit asks about them all again. Equal configs may be written differently, which moves the extents.
@lru_cache(maxsize=1024)
def _problems(config: BackendConfig, _written: str, opcode: str, is_foreign: bool) -> list[ConfigProblem]:
    outline, root = config.outline, config_keys(opcode)
    if not outline:
        return []
    first = outline.parts[1].text if len(outline.parts) > 1 else ""
    is_xlas = not is_foreign or first in root.keys or near_miss(first, root.keys)
    found = [problem for part in outline.parts for problem in _of_part(part, root)] if is_xlas else []
    # A target may give its bytes any meaning, so they count as JSON only if they plainly start as JSON.
    is_json = is_xlas or outline.starts_as_json
    if (mistake := outline.mistake) and is_json and config.form == "opaque":
        found.append(ConfigProblem(mistake.extent, f"'backend_config' is not valid JSON: {mistake.message}"))
    return found


def _of_part(part: ConfigPart, root: ConfigKey) -> Iterator[ConfigProblem]:
    key = root.at(part.path)
    if key and part.role != "key":
        yield from _of_value(part, key)
    elif not key and part.role == "key" and (section := root.at(part.path[:-1])) and section.keys:
        name = shortened(part.text, 60)
        problem = f"'{name}' is not a key of '{section.name}'"
        homes = [f"'{inner.name}'" for inner in section.members if part.text in inner.keys]
        if meant := near_miss(part.text, section.keys):
            yield ConfigProblem(part.extent, f"{problem}; did you mean '{meant}'?", meant)
        elif homes:
            # Older XLAs had no sections at the top, and tests that never read the config still have none.
            severity = Severity.INFORMATION if section is root else Severity.WARNING
            yield ConfigProblem(
                part.extent, f"{problem}; it belongs inside {' or '.join(homes)}", severity=severity
            )
        elif section is not root:
            yield ConfigProblem(
                part.extent, f"{problem} in the XLA that we know", severity=Severity.INFORMATION
            )


def _of_value(part: ConfigPart, key: ConfigKey) -> Iterator[ConfigProblem]:
    if key.takes == table.ANYTHING or part.text == "null":
        return
    if part.role == "placeholder":
        if part.text in key.choices:
            yield ConfigProblem(part.extent, f"'{part.text}' needs quotes, as JSON has no bare names")
    elif not _fits(part, key):
        yield ConfigProblem(part.extent, f"'{key.name}' takes {key.wants}")
    elif key.choices and part.role == "scalar" and part.text not in key.choices and not part.text.isdigit():
        problem = f"'{shortened(part.text, 60)}' is not a known value of '{key.name}'"
        if meant := near_miss(part.text.replace("$$", "$"), key.choices):
            yield ConfigProblem(part.extent, f"{problem}; did you mean '{meant}'?", meant)
        elif key.takes == table.CHOICE:
            yield ConfigProblem(part.extent, problem, severity=Severity.INFORMATION)


def _fits(part: ConfigPart, key: ConfigKey) -> bool:
    """Protocol buffers take a number or a flag in quotes too, and one item for a list of one."""
    if part.role == "list":
        return key.is_list
    if part.role == "object" or key.takes == table.SECTION:
        return part.role == "object" and key.takes == table.SECTION
    if key.takes in (table.INTEGER, table.NUMBER):
        try:
            return float(part.text).is_integer() or key.takes == table.NUMBER
        except ValueError:
            return False
    return key.takes != table.FLAG or part.text in ("true", "false", "0", "1")
