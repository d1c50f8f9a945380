"""How many replicas and partitions a printed module has. XLA keeps these outside its proto."""

import re
from collections import defaultdict
from contextlib import suppress

from hlo_lsp.base.refusal import Refused
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir.attributes import replica_groups, sharding
from hlo_lsp.ir.document import Document
from hlo_lsp.syntax.device_lines import lines_naming_devices
from hlo_lsp.verify.rules.groups import numbering_of
from hlo_lsp.workspace import disk
from hlo_lsp.workspace.dumps import module_file
from hlo_lsp.workspace.protos import compiled_devices


class DeviceCounts(NamedTuple):
    replicas: int
    partitions: int
    source: str


def known(replicas: int, partitions: int, source: str) -> DeviceCounts | None:
    """A proto leaves a count at 0 if it does not state it."""
    return DeviceCounts(replicas, partitions, source) if min(replicas, partitions) > 0 else None


def beside(path: str | None) -> DeviceCounts | None:
    """From the configuration that XLA dumps, or else the options that JAX dumps."""
    with suppress(Refused):
        if config := module_file(path, "config.pbtxt"):
            numbers = _numbers(
                rb"\n%s: ([0-9]{1,9})\b", (b"replica_count", b"num_partitions"), disk.read_bytes(config)
            )
            return known(*numbers, "the configuration beside it")
        if options := module_file(path, "/compile_options.pb"):
            return known(*compiled_devices(disk.read_bytes(options)), "the compile options beside it")
    return None


def of_stablehlo(program: bytes) -> DeviceCounts | None:
    numbers = _numbers(rb"mhlo\.%s = ([0-9]{1,9})\b", (b"num_replicas", b"num_partitions"), program)
    return known(*numbers, "the StableHLO's attributes")


def _numbers(pattern: bytes, names: tuple[bytes, bytes], text: bytes) -> tuple[int, int]:
    first, second = (int(match[1]) if (match := re.search(pattern % name, text)) else 0 for name in names)
    return first, second


def added(text: str, stated: DeviceCounts | None) -> str:
    """The text with the counts in its header, and a last line that says where they are from."""
    counts = stated or _implied(text)
    named = {"replica_count": counts.replicas, "num_partitions": counts.partitions}
    attributes = ", ".join(f"{name}={count}" for name, count in named.items() if count > 1)
    if not attributes:
        return text
    text = text.replace("\n", f", {attributes}\n", 1)
    text += f"// hlo-lsp took {attributes} from {counts.source}.\n"
    return text


def _implied(text: str) -> DeviceCounts:
    """Each sharding and each list of groups names all the devices. Where two disagree, neither is used."""
    totals: defaultdict[str, set[int]] = defaultdict(set)
    lines = lines_naming_devices(text)
    modules = Document(f"ENTRY sample {{\n{''.join(lines)}}}\n", is_dump=True).modules if lines else []
    for instruction in (each for module in modules for each in module.instructions()):
        if shardings := sharding(instruction):
            totals["partition"] |= {each.device_count for each in shardings.elements if each.kind == "tiled"}
        groups = replica_groups(instruction)
        total = sum(map(len, groups.listed)) if groups.listed else groups.group_count * groups.group_size
        if total:
            totals[numbering_of(instruction).noun].add(total)
    agreed = {noun: numbers.pop() for noun, numbers in totals.items() if len(numbers) == 1}
    replicas = agreed.get("replica", 1)
    partitions = agreed.get("partition", agreed.get("device", replicas) // replicas)
    return DeviceCounts(replicas, partitions, "the module's shardings and replica groups")
