"""Finds where a NaN or an infinity was made.

Programs make harmless ones all the time, as in `where(x > 0, log(x), 0)`. So one run flags every value that
has any, and the search goes back from the result, through flagged values only. A *maker* is where it ends:
a flagged value none of whose operands is flagged. At an elementwise instruction it goes element by element,
and at a select only by those that were taken.
"""

from collections.abc import Iterable, Iterator
from enum import IntEnum

from hlo_lsp.backend.messages import RESULT, Message
from hlo_lsp.base.cancellation import checkpoint
from hlo_lsp.base.records import fields_of
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir.opcode_traits import Family
from hlo_lsp.ir.opcodes import opcodes_with
from hlo_lsp.reports.run.records import OddValue
from hlo_lsp.reports.run.runner import Runner, Wanted
from hlo_lsp.reports.run.values import instruction_values
from hlo_lsp.rewrite.runnable.probes import CallCopy, Probed, ProbeSite
from hlo_lsp.rewrite.runnable.signature import array_leaves
from hlo_lsp.syntax.shape import Index

_COLLECTIVES = opcodes_with(Family.COLLECTIVE)


class _Oddity(IntEnum):
    NAN = 0
    INFINITY = 1


class _Spot(NamedTuple):
    """One array of one run of a line."""

    site: ProbeSite
    path: Index
    device: int
    iterations: tuple[int, ...]

    def of(self, name: str, path: Index) -> "_Spot":
        return self._replace(site=self.site.frame.sites[name], path=path)

    def root(self, callee: CallCopy, *iteration: int) -> "_Spot":
        return self._replace(site=callee.sites[callee.body.root], iterations=self.iterations + iteration)


class _Flags:
    def __init__(self, reply: Message, probed: Probed, devices: int, oddity: _Oddity) -> None:
        self._probed, self._devices = probed, devices
        # With a loop's trip count, and the operands that an elementwise value has such an element from.
        self._spots: dict[_Spot, tuple[int, list[int] | None]] = {}
        paths = [[path for path, _ in array_leaves(site.line.shape)] for site in probed.probes]
        for (number, device, *iterations), flags, trips, chosen in reply.fields["flags"]:
            for leaf in flags[oddity] if number != RESULT else ():
                spot = _Spot(probed.probes[number], paths[number][leaf], device, tuple(iterations))
                self._spots[spot] = trips, chosen and chosen[oddity]

    def in_result(self) -> list[_Spot]:
        entry = self._probed.entry
        return [spot for spot in self._spots if spot.site is entry.sites[entry.body.root]]

    def never_selected_from(self) -> set[_Spot]:
        """The makers that do not lead to any select."""
        frames = {spot.site.frame for spot in self._spots}
        selects = (site for frame in frames for site in frame.sites.values() if site.line.opcode == "select")
        operands = {site.frame.sites[name] for site in selects for name in site.line.operands}
        return self.makers(self._spots) - self.makers(spot for spot in self._spots if spot.site in operands)

    def operands(self, spot: _Spot, all_of_them: bool = False) -> list[_Spot]:
        """The flagged ones."""
        found, pending = [], list(self._sources(spot, all_of_them))
        for each in pending:
            if each.site.probe is None:  # A line that lowering added.
                pending += self._sources(each)
            elif each in self._spots:
                found.append(each)
        return found

    def makers(self, start: Iterable[_Spot]) -> set[_Spot]:
        pending = list(start)
        seen, found = set(pending), set()
        while pending:
            checkpoint()
            operands = self.operands(spot := pending.pop())
            if not operands:
                found.add(spot)
            pending += [each for each in operands if each not in seen]
            seen.update(operands)
        return found

    def _sources(self, spot: _Spot, all_of_them: bool = False) -> Iterator[_Spot]:
        site, path = spot.site, spot.path
        line, (trips, chosen) = site.line, self._spots.get(spot, (0, None))
        if line.opcode == "parameter":
            yield from _passed(spot)
        elif line.opcode == "while":
            yield spot.root(site.callees[1], trips - 1) if trips else spot.of(line.operands[0], path)
        elif site.callees:
            yield from map(spot.root, site.callees)
        elif line.opcode == "tuple":
            yield spot.of(line.operands[path[0]], path[1:])
        elif line.opcode == "get-tuple-element":
            yield spot.of(line.operands[0], (int(line.attributes["index"]), *path))
        elif len(line.operands) == 1 and path and site.frame.sites[line.operands[0]].line.shape is line.shape:
            yield spot.of(line.operands[0], path)  # A copy or barrier of a tuple.
        else:
            devices = range(self._devices) if line.opcode in _COLLECTIVES else [spot.device]
            for name in (
                line.operands if chosen is None or all_of_them else [line.operands[n] for n in chosen]
            ):
                for inner, _ in array_leaves(site.frame.sites[name].line.shape):
                    yield from (spot.of(name, inner)._replace(device=device) for device in devices)


def _passed(parameter: _Spot) -> Iterator[_Spot]:
    frame = parameter.site.frame
    if not frame.caller:
        return
    line, outside = frame.caller.line, parameter._replace(site=frame.caller)
    if line.opcode != "while":
        number = frame.slot + 1 if line.opcode == "conditional" else int(parameter.site.line.literal)
        yield outside.of(line.operands[number], parameter.path)
        return
    outside, iteration = outside._replace(iterations=parameter.iterations[:-1]), parameter.iterations[-1]
    yield (
        outside.root(frame.caller.callees[1], iteration - 1)
        if iteration
        else outside.of(line.operands[0], parameter.path)
    )


def _first(makers: Iterable[_Spot], with_constants: bool) -> _Spot | None:
    made = (each for each in makers if with_constants or each.site.line.opcode != "constant")
    return min(made, key=lambda each: (each.site.order(each.iterations), each.device), default=None)


def first_odd_values(runner: Runner) -> tuple[OddValue | None, OddValue | None]:
    """The first NaN, and the first infinity that leads to that NaN or to the result.

    A constant's infinity is a mask or a starting value, so it does not count.
    """
    probed = runner.probed()
    reply = runner.run(Wanted(flags=True), probed)
    nans, infinities = (_Flags(reply, probed, runner.devices.total, oddity) for oddity in _Oddity)
    reaching = _first(nans.makers(nans.in_result()), with_constants=True)
    nan = reaching or _first(nans.never_selected_from(), with_constants=False)
    final = _first(infinities.makers(infinities.in_result()), with_constants=False)
    infinity = (
        nan and _first(infinities.makers(infinities.operands(nan, all_of_them=True)), with_constants=False)
    ) or final
    return (
        nan and _described(runner, probed, nan, nan is reaching),
        infinity and _described(runner, probed, infinity, infinity == final),
    )


def _described(runner: Runner, probed: Probed, spot: _Spot, reaches_result: bool) -> OddValue | None:
    """Runs the same program again, now that it is known which values are wanted."""
    instruction, sites = spot.site.instruction, spot.site.frame.sites.values()
    assert instruction
    probes = {
        site.instruction: site.probe
        for site in sites
        if site.instruction in (instruction, *instruction.operands)
    }
    wanted = Wanted(most_runs=1, iterations=spot.iterations, device=spot.device, only=tuple(probes.values()))
    values = {each: value for _, each, value in instruction_values(runner.run(wanted, probed), probed)}
    operands = tuple(values[each] for each in instruction.operands if each in values)
    return OddValue(
        **fields_of(values[instruction]),
        opcode=instruction.opcode,
        operands=operands,
        reaches_result=reaches_result,
    )
