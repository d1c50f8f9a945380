"""The report's instructions and collectives, each with its measured time beside its estimate."""

from hlo_lsp.analysis.cost.runs import Runs
from hlo_lsp.analysis.cost.transfers import Transfer, transfers
from hlo_lsp.analysis.time.estimates import Estimates
from hlo_lsp.base.cancellation import paced
from hlo_lsp.ir.nodes import Instruction, Module
from hlo_lsp.reports.cost.collectives import Collectives
from hlo_lsp.reports.source import Provenances
from hlo_lsp.reports.time.estimated import step_parts
from hlo_lsp.reports.time.measured import Measured, MeasuredTimes
from hlo_lsp.reports.time.records import CollectiveTime, InstructionTime, TimeRow
from hlo_lsp.reports.words import written_name
from hlo_lsp.workspace.evidence import Evidence


class Rows:
    def __init__(
        self, module: Module, evidence: Evidence, estimates: Estimates | None, measured: MeasuredTimes | None
    ) -> None:
        self._causes = Collectives(module, evidence).causes
        self._module, self._estimates, self._measured = module, estimates, measured
        self._runs, self._sources = module.derived(Runs), module.derived(Provenances)
        self._parts = step_parts(module, estimates, measured) if estimates else {}
        self._alike: dict[object, InstructionTime] = {}

    def instructions(self) -> dict[str, TimeRow]:
        """Those that take time, by the estimate or by the profile. Names are the profile's."""
        estimates, measured, others = self._estimates, self._measured, {}
        names = {
            each: written_name(each)
            for each, us in self._parts.items()
            if us or (estimates and estimates.of(each))
        }
        if measured:
            for name, each in measured.instructions.items():
                names[each] = written_name(each) if each.name == name else _outlined_name(measured, name)
            others = rows_by_name(measured)
        written = [each for each in names if not each.anonymous]
        return {
            names[each]: TimeRow(self._instruction(each), each.line + 1, each) for each in paced(written)
        } | others

    def _instruction(self, step: Instruction) -> InstructionTime:
        time = self._estimates.of(step) if self._estimates else None
        found = self._measured.of(step) if self._measured else None
        runs, source = self._runs.of(step.computation), self._sources.of(step)
        part, line = self._parts.get(step, 0.0), source.python
        python = (line.file, line.line, line.function, line.borrowed) if line else None  # Quicker to hash.
        key = time, part, runs, step.opcode, source.scope, source.phase, python, found and step
        if known := self._alike.get(key):
            return known
        made = self._alike[key] = InstructionTime(
            measured_step_us=found.step_us if found else 0.0 if self._measured else None,
            estimated_step_us=part if self._estimates else None,
            runs=_whole_runs(found) if found and not runs else runs,
            measured_us=found.run_us if found else None,
            slowest_device_us=found.slowest_device_us if found else None,
            recorded_us=found.recorded_us if found else None,
            opcode=step.opcode,
            estimated_us=time.us if time else None,
            bound=time.bound if time else None,
            doubt=time.doubt if time else "",
            is_xlas_estimate=bool(time and time.is_xlas),
            line=None,
            scope=source.scope,
            phase=source.phase,
            python=source.python,
        )
        return made

    def collectives(self) -> list[CollectiveTime]:
        return [self._collective(each) for each in paced(self._module.derived(transfers)) if each.runs != 0]

    def _collective(self, transfer: Transfer) -> CollectiveTime:
        exposure = self._estimates.exposure(transfer) if self._estimates else None
        ran = self._measured.of_transfer(transfer) if self._measured else []
        runs = max((each.runs for each in ran), default=0) if self._measured else transfer.counted_runs
        waited = sum(each.step_us for each in ran)
        cause = self._causes.of(transfer)
        return CollectiveTime(
            measured_step_us=waited if ran else None,
            estimated_step_us=exposure.exposed_us * runs if exposure else None,
            names=tuple(dict.fromkeys(map(written_name, transfer.carriers))),
            kind=transfer.kind,
            bytes=transfer.bytes,
            runs=transfer.runs or (_whole_runs(ran[0]) if ran else None),
            estimated_us=exposure.time.us if exposure else None,
            exposed_us=exposure.exposed_us if exposure else None,
            measured_us=sum(each.run_us or 0 for each in ran) if ran else None,
            measured_exposed_us=waited / runs if ran else None,
            doubt=exposure.time.doubt if exposure else "",
            line=transfer.step.line + 1,
            python=(cause and cause.python) or self._sources.of(transfer.step).python,
        )


def rows_by_name(measured: MeasuredTimes) -> dict[str, TimeRow]:
    """For what has no line in a module."""
    rows, outline = {}, measured.program.outline
    for name, found in measured.unjoined().items():
        known = outline.get(name)
        rows[_outlined_name(measured, name)] = InstructionTime(
            measured_step_us=found.step_us,
            estimated_step_us=None,
            runs=_whole_runs(found),
            measured_us=found.run_us,
            slowest_device_us=found.slowest_device_us,
            recorded_us=found.recorded_us,
            opcode=known.opcode if known else "",
        )
    return {name: TimeRow(time) for name, time in rows.items()}


def _outlined_name(measured: MeasuredTimes, name: str) -> str:
    known = measured.program.outline.get(name)
    return f"{known.computation}/{name}" if known else name


def _whole_runs(measured: Measured) -> int:
    return max(round(measured.runs), 1)
