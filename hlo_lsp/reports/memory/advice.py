"""The changes that would make a program need less memory, each with what it saves."""

from collections import Counter
from collections.abc import Iterator, Sequence

from hlo_lsp.analysis.attribution import Attribution
from hlo_lsp.analysis.memory.donation import donatable, if_donated
from hlo_lsp.analysis.memory.savings import ChangedBuffers, UnreadAlias, unread_aliases
from hlo_lsp.analysis.program import Program
from hlo_lsp.base.grouping import grouped
from hlo_lsp.base.wording import listed, shortened
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.reports.memory.groupings import argument_path
from hlo_lsp.reports.memory.records import Advice
from hlo_lsp.reports.source import PythonLine, python_line
from hlo_lsp.reports.words import short_name, written_name
from hlo_lsp.syntax.shape import index_text

_MOST_TRIED = 6  # Of each kind, largest first. Every trial assigns all buffers again.
_WORTH_TRYING = 0.01  # Of all that could be donated.


def advice(program: Program, excess: int | None, error: int) -> tuple[Advice, ...]:
    """Largest saving first. `excess` is by how much the program is over its limit, if it is."""
    adviser = _Adviser(program, excess, error)
    found = [*adviser.donations(), *adviser.dropped_aliases()]
    return tuple(sorted(found, key=lambda each: -each.saved_bytes))


class _Adviser:
    def __init__(self, program: Program, excess: int | None, error: int) -> None:
        self._program, self._excess, self._error = program, excess, error
        self._arguments = grouped(program.calls.root.computation.parameters, _argument)

    def donations(self) -> Iterator[Advice]:
        """For each argument that an output could take, and then for those that help together."""
        matches = grouped(donatable(self._program), lambda match: _argument(match.parameter.instruction))
        sizes = Counter(
            {name: sum(m.parameter.shape.byte_size for m in own) for name, own in matches.items()}
        )
        helpful = []
        for name, size in sizes.most_common(_MOST_TRIED):
            if size < sizes.total() * _WORTH_TRYING:
                break
            donation = self._donation([name])
            helpful += [name] if donation.saved_bytes > 0 else []
            yield donation
        if len(helpful) > 1:
            yield self._donation(helpful)

    def dropped_aliases(self) -> Iterator[Advice]:
        """The calls from one Python line change together."""
        by_line = grouped(unread_aliases(self._program), self._line_of).values()
        for aliases in sorted(by_line, key=lambda own: -sum(a.output.bytes for a in own))[:_MOST_TRIED]:
            changed, output = ChangedBuffers(self._program), aliases[0].output
            for alias in aliases:
                changed.drop_output(alias)
            kernel = output.instruction
            change = (
                f"Nothing reads output {index_text(output.path)} of '{short_name(kernel.name)}'. "
                "If the kernel only reads that operand, drop the output and its input_output_aliases entry "
                "from pallas_call or ffi_call, so that XLA need not copy the operand."
            )
            yield self._advice("drop-alias", changed, kernel, self._python(kernel), change)

    def _donation(self, names: Sequence[str]) -> Advice:
        program, changed = self._program, ChangedBuffers(self._program)
        parameters = [parameter for name in names for parameter in self._arguments[name]]
        matches = if_donated(program.module, {parameter.number for parameter in parameters})
        for match in matches:
            changed.donate(match)
        # A parameter has no Python line, so that of the largest result stands for it.
        output = max(matches, key=lambda match: match.output.shape.byte_size).output
        results = program.dataflow.values_at(program.calls.root, output.instruction, output.path)
        python = self._python(results[0].instruction) if results else None
        shown = [shortened(name, 40) for name in names]
        if all(name.isidentifier() for name in names):
            how = f"jax.jit(..., donate_argnames={shown!r})"
        else:
            how = "donate_argnums in jax.jit"
        change = f"Donate {listed(shown)} with {how}, if the caller is done with the old value."
        return self._advice("donate", changed, parameters[0], python, change)

    def _advice(
        self, kind: str, changed: ChangedBuffers, place: Instruction, python: PythonLine | None, change: str
    ) -> Advice:
        saved = max(changed.saved_bytes(), 0)
        spare = None if self._excess is None else saved - self._excess
        is_enough = None if spare is None or abs(spare) < self._error else spare >= 0
        name, line = written_name(place), place.line + 1
        return Advice(kind, saved, is_enough, changed.copied_bytes, name, line, python, change)

    def _python(self, instruction: Instruction) -> PythonLine | None:
        return python_line(self._program.module.derived(Attribution).of(instruction))

    def _line_of(self, alias: UnreadAlias) -> object:
        return self._python(alias.output.instruction) or alias.output.instruction, alias.output.path


def _argument(parameter: Instruction) -> str:
    """What is donated as a whole. Each of a function's `*args` is an argument of its own."""
    path = argument_path(parameter)
    return "".join(path[: 2 if path[0] in ("args", "kwargs") else 1]) or f"parameter {parameter.number}"
