"""The changes that would make a program need less memory, each with what it saves."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from hlo_lsp.analysis.attribution import Attribution
from hlo_lsp.analysis.memory.buffer_assignment import CPU, buffer_assignment
from hlo_lsp.analysis.memory.donation import donatable, if_donated
from hlo_lsp.analysis.memory.savings.aliases import UnreadAlias, drop_outputs, unread_aliases
from hlo_lsp.analysis.memory.savings.changed_buffers import ChangedBuffers
from hlo_lsp.analysis.memory.savings.donations import donate
from hlo_lsp.analysis.memory.savings.layers import checkpoint_layers, repeated_layers
from hlo_lsp.analysis.memory.savings.moves import Move, make_move, promising_moves
from hlo_lsp.analysis.memory.savings.rounds import end_of
from hlo_lsp.analysis.memory.savings.scans import Scan, checkpoint_scan, differentiated_scans
from hlo_lsp.analysis.program import Program
from hlo_lsp.base.grouping import grouped
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.base.wording import listed, shortened, size_text
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.reports.memory.groupings import argument_path
from hlo_lsp.reports.memory.records import Advice
from hlo_lsp.reports.source import PythonLine, line_text, python_line
from hlo_lsp.reports.words import short_name, written_name
from hlo_lsp.syntax.shape import index_text

# Every trial assigns all buffers again, so only the largest of each kind are tried.
_MOST_TRIED = 6
_MOST_SCANS = 2
_MOST_MOVES = 3
_WORTH_TRYING = 0.01  # Of what the program needs, or of all that could be donated.
_MOST_ERROR = 0.1  # Of the saving. A change that may be further off is not offered.

_OFFLOADING = (
    "Begin the scan's body with carry = jax.ad_checkpoint.checkpoint_name(carry, 'carry'), and wrap the "
    "body in jax.checkpoint with policy=jax.checkpoint_policies.save_and_offload_only_these_names("
    "names_which_can_be_saved=[], names_which_can_be_offloaded=['carry'], offload_src='device', "
    "offload_dst='pinned_host')."
)


class _Change(NamedTuple):
    kind: str
    make: Callable[[ChangedBuffers], None]
    place: Instruction
    python: PythonLine | None
    text: str


class _Trial(NamedTuple):
    change: _Change
    saved_bytes: int
    error_bytes: int  # Beyond that of any assignment.
    copied_bytes: int


def advice(program: Program, excess: int | None, error: int) -> tuple[Advice, ...]:
    """Largest saving first. `excess` is by how much the program is over its limit, if it is."""
    adviser = _Adviser(program)
    # The changes of one group are alternatives, and those of different groups can be combined.
    groups = [adviser.donations(), *adviser.dropped_aliases(), *adviser.scans(), adviser.layers()]
    trials = [trial for group in groups for trial in group] + adviser.moves()
    if excess is None or all(trial.saved_bytes < excess for trial in trials):
        trials += adviser.together([max(group, key=_saving) for group in groups if group])
    return tuple(_advice(trial, excess, error) for trial in sorted(trials, key=_saving, reverse=True))


def _saving(trial: _Trial) -> int:
    return trial.saved_bytes


def _advice(trial: _Trial, excess: int | None, error: int) -> Advice:
    (kind, _, place, python, text), saved, own_error, copied = trial
    spare = None if excess is None else saved - excess
    is_enough = None if spare is None or abs(spare) < error + own_error else spare >= 0
    return Advice(kind, saved, is_enough, copied, written_name(place), place.line + 1, python, text)


class _Adviser:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._assigned = program.derived(buffer_assignment)
        self._least = self._assigned.device_bytes() * _WORTH_TRYING
        self._arguments = grouped(program.calls.root.computation.parameters, _argument)

    def donations(self) -> list[_Trial]:
        """For each argument that an output could take, and then for those that help together.

        One that saves nothing is listed too, since users expect every donation to help.
        """
        matches = grouped(donatable(self._program), lambda match: _argument(match.parameter.instruction))
        sizes = Counter(
            {name: sum(m.parameter.shape.byte_size for m in own) for name, own in matches.items()}
        )
        names = [
            name for name, size in sizes.most_common(_MOST_TRIED) if size >= sizes.total() * _WORTH_TRYING
        ]
        trials = {name: self._tried(self._donation([name])) for name in names}
        helpful = [name for name in names if trials[name].saved_bytes]
        return [*trials.values(), *([self._tried(self._donation(helpful))] if len(helpful) > 1 else [])]

    def dropped_aliases(self) -> Iterator[list[_Trial]]:
        """The calls from one Python line change together."""
        by_line = grouped(unread_aliases(self._program), self._line_of).values()
        for aliases in sorted(by_line, key=lambda own: -sum(a.output.bytes for a in own))[:_MOST_TRIED]:
            output = aliases[0].output
            text = (
                f"Nothing reads output {index_text(output.path)} of '{short_name(output.instruction.name)}'. "
                "If the kernel only reads that operand, drop the output and its input_output_aliases entry "
                "from pallas_call or ffi_call, so that XLA need not copy the operand."
            )
            make = partial(drop_outputs, aliases=aliases)
            yield [self._tried(self._change("drop-alias", make, output.instruction, text))]

    def scans(self) -> Iterator[list[_Trial]]:
        scans = [scan for scan in differentiated_scans(self._program) if scan.stacked_bytes >= self._least]
        for scan in sorted(scans, key=lambda scan: -scan.stacked_bytes)[:_MOST_SCANS]:
            yield self._worthwhile(list(self._checkpoints(scan)))

    def layers(self) -> list[_Trial]:
        layers = repeated_layers(self._program)
        if layers is None:
            return []
        last, first = layers.boundary
        last_line, _ = end_of(last)
        lines = line_text(first.file, first.line) + (f"-{last_line}" if last_line > first.line else "")
        function = shortened(first.function.rpartition("<locals>.")[2], 48)
        text = (
            f"Recompute each of the {max(layers.residuals):,} runs of {lines} in the backward pass. "
            "Wrap those lines in jax.checkpoint with no policy, "
            f"or wrap {function} if they are its whole body."
        )
        largest = max(
            (each for own in layers.residuals.values() for each in own), key=lambda r: r.buffer.size
        )
        python = PythonLine(first.file, first.line, first.function, False)
        make = partial(checkpoint_layers, layers=layers)
        return self._worthwhile([_Change("recompute", make, largest.forward[0], python, text)])

    def moves(self) -> list[_Trial]:
        """The best one only. Others are for the same peak, so they say little about what is left after it."""
        moves = promising_moves(self._program, self._least)[:_MOST_MOVES]
        changes = [
            self._change("move", partial(make_move, move=m), m.written[0], _move_text(m)) for m in moves
        ]
        return sorted(self._worthwhile(changes), key=_saving, reverse=True)[:1]

    def together(self, best: list[_Trial]) -> list[_Trial]:
        """Savings do not add up, since the peak moves."""
        best = sorted((trial for trial in best if trial.saved_bytes), key=_saving, reverse=True)
        if len(best) < 2:
            return []
        changes = [trial.change for trial in best]

        def make(changed: ChangedBuffers) -> None:
            for change in changes:
                change.make(changed)

        rows = listed([f"{trial.change.kind} ({size_text(trial.saved_bytes)})" for trial in best], len(best))
        text = f"Make these changes together: {rows}."
        trials = self._worthwhile([_Change("together", make, changes[0].place, changes[0].python, text)])
        return [trial for trial in trials if trial.saved_bytes >= best[0].saved_bytes + self._least]

    def _donation(self, names: Sequence[str]) -> _Change:
        program = self._program
        parameters = [parameter for name in names for parameter in self._arguments[name]]
        matches = if_donated(program.module, {parameter.number for parameter in parameters})
        # A parameter has no Python line, so that of the largest result stands for it.
        output = max((match.output for match in matches), key=lambda part: part.shape.byte_size, default=None)
        results = output and program.dataflow.values_at(program.calls.root, output.instruction, output.path)
        python = self._python(results[0].instruction) if results else None
        shown = [shortened(name, 40) for name in names]
        if all(name.isidentifier() for name in names):
            how = f"jax.jit(..., donate_argnames={shown!r})"
        else:
            how = "donate_argnums in jax.jit"
        text = f"Donate {listed(shown)} with {how}, if the caller is done with the old value."
        return _Change("donate", partial(donate, matches=matches), parameters[0], python, text)

    def _checkpoints(self, scan: Scan) -> Iterator[_Change]:
        steps = f"each of this scan's {scan.length:,} steps"
        if not scan.stacks_only_its_carry:
            text = (
                f"Recompute {steps} in the backward pass. "
                "Wrap the scan's body in jax.checkpoint with no policy, so that only its carry is saved."
            )
            yield self._change(
                "recompute", partial(checkpoint_scan, scan=scan, offloads=False), scan.loop, text
            )
        # A CPU has no other memory, and XLA refuses to offload from an unrolled scan.
        if self._assigned.allocator is not CPU and scan.unroll == 1 and scan.carried_bytes >= self._least:
            rest = "" if scan.stacks_only_its_carry else ", and recompute the rest"
            text = f"Keep the carry of {steps} in {size_text(scan.carried_bytes)} of host memory{rest}. "
            make = partial(checkpoint_scan, scan=scan, offloads=True)
            yield self._change("offload", make, scan.loop, text + _OFFLOADING)

    def _change(
        self, kind: str, make: Callable[[ChangedBuffers], None], at: Instruction, text: str
    ) -> _Change:
        return _Change(kind, make, at, self._python(at), text)

    def _tried(self, change: _Change) -> _Trial:
        changed = ChangedBuffers(self._program)
        change.make(changed)
        return _Trial(change, max(changed.saved_bytes(), 0), changed.error_bytes, changed.copied_bytes)

    def _worthwhile(self, changes: list[_Change]) -> list[_Trial]:
        trials = map(self._tried, changes)
        return [
            each for each in trials if each.saved_bytes >= max(self._least, each.error_bytes / _MOST_ERROR)
        ]

    def _python(self, instruction: Instruction) -> PythonLine | None:
        return python_line(self._program.module.derived(Attribution).of(instruction))

    def _line_of(self, alias: UnreadAlias) -> object:
        return self._python(alias.output.instruction) or alias.output.instruction, alias.output.path


def _move_text(move: Move) -> str:
    lines = listed([f"'{short_name(each.name)}' (line {each.line + 1})" for each in move.written])
    where = "down to just before" if move.goes_down else "up to just after"
    beside = f"'{short_name(written_name(move.beside))}' (line {move.beside.line + 1})"
    return (
        f"In the HLO text, move {lines} {where} {beside}. The saving holds for that edit only: "
        "around a jax.lax.optimization_barrier, XLA orders the other lines anew."
    )


def _argument(parameter: Instruction) -> str:
    """What is donated as a whole. Each of a function's `*args` is an argument of its own."""
    path = argument_path(parameter)
    return "".join(path[: 2 if path[0] in ("args", "kwargs") else 1]) or f"parameter {parameter.number}"
