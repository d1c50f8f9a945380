"""Makes records of what the child process took down."""

from collections.abc import Iterator, Sequence
from typing import Any

from hlo_lsp.backend.messages import RESULT, Message
from hlo_lsp.base.records import fields_of
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.reports.run.records import (
    InstructionRun,
    InstructionValue,
    LeafDifference,
    LeafValue,
    ShownInstruction,
)
from hlo_lsp.reports.source import Provenances
from hlo_lsp.reports.words import written_name
from hlo_lsp.rewrite.runnable.probes import Probed
from hlo_lsp.rewrite.runnable.signature import is_carried
from hlo_lsp.syntax.shape import Shape

_NOTHING = {"values": (), "min": None, "max": None, "mean": None, "nans": 0, "infinities": 0}


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


def leaf_values(shape: Shape, summaries: Sequence[dict[str, Any]]) -> tuple[LeafValue, ...]:
    arrays = iter(summaries)

    def value(leaf: Shape) -> LeafValue:
        fields: dict[str, Any] = next(arrays) if is_carried(leaf) else _NOTHING
        return LeafValue(str(leaf.bare), **{key: _frozen(each) for key, each in fields.items()})

    return tuple(value(leaf) for _, leaf in shape.leaves())


def results(reply: Message, shape: Shape) -> list[tuple[LeafValue, ...]]:
    """One for each device."""
    return [leaf_values(shape, summaries) for key, summaries in reply.fields["values"] if key[0] == RESULT]


def leaf_difference(shape: Shape, array_number: int, fields: dict[str, Any]) -> LeafDifference:
    leaves = [n for n, (_, leaf) in enumerate(shape.leaves()) if is_carried(leaf)]
    return LeafDifference(leaves[array_number], **{key: _frozen(each) for key, each in fields.items()})


def result_differences(reply: Message, shape: Shape) -> tuple[LeafDifference, ...]:
    """Of the first device on which there are any."""
    found = [
        (key[1], number, fields) for key, number, fields in reply.fields["differences"] if key[0] == RESULT
    ]
    return tuple(
        leaf_difference(shape, number, fields) for device, number, fields in found if device == found[0][0]
    )


def instruction_run(instruction: Instruction, device: int, iterations: Sequence[int]) -> dict[str, Any]:
    python = instruction.computation.module.derived(Provenances).of(instruction).python
    return fields_of(
        InstructionRun(written_name(instruction), instruction.line + 1, tuple(iterations), device, python)
    )


def instruction_values(reply: Message, probed: Probed) -> Iterator[tuple[int, Instruction, InstructionValue]]:
    """Each with its probe's number, in the order of the program."""
    taken = [entry for entry in reply.fields["values"] if entry[0][0] != RESULT]
    for (number, device, *iterations), summaries in sorted(
        taken, key=lambda entry: probed.probes[entry[0][0]].order(entry[0][2:])
    ):
        site = probed.probes[number]
        assert site.instruction
        run = instruction_run(site.instruction, device, iterations)
        yield (
            number,
            site.instruction,
            InstructionValue(**run, leaves=leaf_values(site.line.shape, summaries)),
        )


def shown_instructions(reply: Message, probed: Probed, most: int) -> dict[Instruction, ShownInstruction]:
    """Every instruction that has a probe, with its first runs on the first device."""
    values: dict[Instruction, list[InstructionValue]] = {
        s.instruction: [] for s in probed.probes if s.instruction
    }
    runs: dict[Instruction | None, int] = dict.fromkeys(values, 0)
    for (number, device), count in reply.fields["runs"]:
        if number != RESULT and not device:
            runs[probed.probes[number].instruction] += count
    for _, instruction, value in instruction_values(reply, probed):
        values[instruction].append(value)
    return {
        each: ShownInstruction(written_name(each), each.line + 1, runs[each], tuple(found[:most]))
        for each, found in values.items()
    }
