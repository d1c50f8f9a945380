"""Finds a module's program in a profile, and makes sure that it is the same program.

Names alone cannot tell: the same function, compiled for another batch size, has the same ones.
"""

from collections.abc import Iterator

from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.refusal import Refused
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.base.wording import listed, shortened
from hlo_lsp.ir.nodes import Module
from hlo_lsp.reports.report import Subject
from hlo_lsp.reports.time.roles import named_instructions
from hlo_lsp.workspace.recordings.finding import Run, named_run, runs_around
from hlo_lsp.workspace.recordings.programs import COMMAND_BUFFER, RecordedProgram, Recording


class Joined(NamedTuple):
    recording: Recording
    program: RecordedProgram


def attached(subject: Subject, profile: str | None, problems: list[str]) -> Joined | None:
    """The profile that is named, or else one at hand. Only for a named one does it raise `Refused`."""
    if profile is not None:
        return joined(subject, read_run(named_run(profile)))
    if not subject.module.scheduled or subject.file.host:
        return None
    passed_over = []
    for run in filter(None, [subject.profile, *runs_around(subject.file.path)]):
        try:
            recording = read_run(run)
            if _namesakes(subject, recording):
                return joined(subject, recording)
        except Refused as refusal:
            passed_over.append(f"A profile nearby is not used: {refusal}.")
    problems += passed_over[:1]
    return None


def read_run(run: Run) -> Recording:
    from hlo_lsp.workspace.recordings.reading import recording_of  # It loads protobuf.

    return recording_of(run)


def joined(subject: Subject, recording: Recording) -> Joined:
    """Raises `Refused`, which says how the program in the profile differs."""
    name, reasons = shortened(subject.module.name), []
    for program in _namesakes(subject, recording):
        if not (reason := difference(subject.module, program)):
            return Joined(recording, program)
        reasons.append(reason)
    if not reasons:
        raise Refused(did_not_run(f"'{name}'", recording))
    if not subject.module.scheduled:
        raise Refused(f"this '{name}' is not compiled yet; a profile joins the dump after optimizations")
    raise Refused(f"the '{name}' in {recording.path} is another program: {reasons[0]}")


def did_not_run(what: str, recording: Recording) -> str:
    names = dict.fromkeys(f"'{shortened(each.name)}'" for each in recording.programs.values())
    return f"{what} did not run in {recording.path}, which has {listed(list(names))}"


def _namesakes(subject: Subject, recording: Recording) -> list[RecordedProgram]:
    """On a CPU or a GPU, a program's id is the number of its dumps, so that one comes first."""
    number = subject.file.dump.module_number if subject.file.dump else None
    found = [each for each in recording.programs.values() if each.name == subject.module.name]
    return sorted(found, key=lambda each: each.program_id != number)


def difference(module: Module, program: RecordedProgram) -> str:
    """A clause about the profile's program, or "" if nothing tells it from the module."""
    return next(_differences(module, program), "")


def _differences(module: Module, program: RecordedProgram) -> Iterator[str]:
    named, outline = module.derived(named_instructions), program.outline
    written = [each for each in named.values() if not each.anonymous]  # Shorthand gives some no name.
    for name in sorted(program.instruction_names - named.keys()):
        is_wrapped = name in outline and outline[name].wrapper in named
        if not is_wrapped and not name.startswith(COMMAND_BUFFER):
            yield f"it runs '{shortened(name)}', which this one lacks"
    if outline:
        for each in paced(written):
            if each.name not in outline:
                yield f"it has no '{shortened(each.name)}'"
            elif each.shape and not outline[each.name].has_shape(each.shape):
                yield f"its '{shortened(each.name)}' has another shape"
    elif module.entry and not any(name.startswith(COMMAND_BUFFER) for name in program.instruction_names):
        fusions = [each.name for each in module.entry.instructions if each.opcode == "fusion"]
        absent = [name for name in fusions if name not in program.instruction_names]
        if 2 * len(absent) > len(fusions):  # A TPU leaves the shortest out.
            yield f"it never runs '{shortened(absent[0])}'"
