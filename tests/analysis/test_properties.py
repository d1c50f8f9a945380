"""On generated modules, each analysis against a slow and plain way to get the same answer."""

import itertools
import random

import pytest

from hlo_lsp.analysis.hlo_value import HloPosition, indices
from hlo_lsp.analysis.overwrites import overwrites
from hlo_lsp.analysis.program import Program
from tests.support.modules import module_of
from tests.support.programs import random_module


@pytest.fixture(params=range(25))
def program(request):
    module = module_of(random_module(request.param))
    module.scheduled = True
    return Program(module.entry)


def test_walking_forward_agrees_with_walking_back_in_any_order(program):
    places = [
        HloPosition(*step, index) for step in program.calls.schedule() for index in indices(step.instruction)
    ]
    random.Random(0).shuffle(places)
    backward = sorted(
        (value.name, place.name) for place in places for value in program.dataflow.values_at(*place)
    )
    fresh = Program(program.module.entry).dataflow
    assert backward == sorted(
        (value.name, place.name) for value in fresh.values() for place in fresh.positions(value)
    )


def test_usage_adds_up_the_buffers_at_each_step(program):
    live = [set() for _ in range(program.calls.length + 1)]
    for value in program.dataflow.values():
        start, end = program.live_ranges.of(value)
        for step in range(start, end + 1):
            live[step].add(program.aliasing.buffer_of(value))
    assert program.usage.by_step == [sum(buffer.bytes for buffer in buffers) for buffers in live[:-1]]


def test_a_run_that_reads_overwritten_data_has_a_hazard(program):
    corrupted = any(Run(program, seed).corrupted for seed in range(6))
    assert not corrupted or overwrites(program)


class Run:
    """Runs the schedule with one slot for each buffer, and a new number for each array that is written."""

    def __init__(self, program, seed):
        self.program, self.random = program, random.Random(seed)
        self.memory, self.numbers, self.corrupted = {}, itertools.count(), False
        frame = program.calls.root
        result = self.run(frame, [self.write(frame, p, p.shape) for p in frame.computation.parameters])
        self.read(frame, frame.computation.root, result)

    def slot(self, *place):
        return self.program.aliasing.buffer_of(self.program.dataflow.values_at(*place)[0])

    def write(self, frame, instruction, shape, index=()):
        if shape.is_tuple:
            return [self.write(frame, instruction, e, (*index, n)) for n, e in enumerate(shape.elements)]
        number = self.memory[self.slot(frame, instruction, index)] = next(self.numbers)
        return number

    def read(self, frame, instruction, expected, index=()):
        if isinstance(expected, list):
            for n, element in enumerate(expected):
                self.read(frame, instruction, element, (*index, n))
        elif instruction.shape.at(index).is_array:
            self.corrupted |= self.memory[self.slot(frame, instruction, index)] != expected

    def run(self, frame, arguments):
        results = {}
        for instruction in frame.computation.instructions:
            operands = [results[operand] for operand in instruction.operands]
            is_parameter = instruction.kind == "parameter"
            results[instruction] = (
                arguments[instruction.number] if is_parameter else self.step(frame, instruction, operands)
            )
        return results[frame.computation.root]

    def step(self, frame, instruction, operands):
        kind, callees = instruction.kind, frame.children.get(instruction)
        if kind in ("tuple", "get-tuple-element"):
            return operands if kind == "tuple" else operands[0][instruction.number]
        if kind in ("bitcast", "opt-barrier") or (kind == "copy" and instruction.shape.is_tuple):
            return operands[0]
        if kind == "call":
            return self.run(callees[0], operands)
        if kind == "conditional":
            branch = self.random.randrange(len(callees))
            return self.run(callees[branch], [operands[branch + 1]])
        if kind == "while":
            for _ in range(self.random.randint(0, 2)):
                self.run(callees[1], operands)
                operands = [self.run(callees[0], operands)]
            return operands[0]
        for operand, expected in zip(instruction.operands, operands, strict=True):
            self.read(frame, operand, expected)
        return self.write(frame, instruction, instruction.shape)
