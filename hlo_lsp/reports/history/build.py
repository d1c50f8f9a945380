"""A module through its pass dumps: what each pass did, and one instruction's story.

A process has only two dumps in memory at a time.
"""

import os
from array import array
from bisect import bisect_left
from collections.abc import Container, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import accumulate, pairwise

from hlo_lsp.analysis.matching.differences import Differences
from hlo_lsp.analysis.matching.fingerprints import Fingerprints
from hlo_lsp.analysis.matching.matcher import match
from hlo_lsp.base.forks import Fork, core_count
from hlo_lsp.base.refusal import Refused
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir.document import Document
from hlo_lsp.ir.nodes import Instruction, Module
from hlo_lsp.reports.comparison.changes import counts_text, find, full_name, instruction_text
from hlo_lsp.reports.history.passes import PassDump
from hlo_lsp.reports.history.records import InstructionEvent, PassStep
from hlo_lsp.reports.history.transition import Happening, Transition
from hlo_lsp.workspace import disk
from hlo_lsp.workspace.file import Reader
from hlo_lsp.workspace.texts import read_hlo

_BYTES_WORTH_A_FORK = 500_000
_MOST_CORES = 4  # Each holds two dumps.


class _Loaded(NamedTuple):
    text: str
    document: Document
    graph: Fingerprints
    fault: str


class Moment(NamedTuple):
    """Something that happened to an instruction in one dump, where it has this name."""

    step: int
    name: str
    happening: Happening


class Followed(NamedTuple):
    instruction: Instruction | None  # The same one, or else what stands for it, or else a neighbour.
    loss: Moment | None  # Where it was removed or, on the way back, made.


class History:
    """Reads dumps as they are needed, and remembers what it learns. Threads may share it."""

    def __init__(self, dumps: list[PassDump], reader: Reader = read_hlo) -> None:
        self.dumps = dumps
        self.versions = {dump.path: disk.version(dump.path) for dump in dumps}
        self._reader = reader
        self._steps: dict[int, PassStep] = {}
        self._transitions: dict[int, Transition] = {}
        self._loaded: dict[int, _Loaded] = {}
        self._faults: dict[int, str] = {}
        self._names: dict[int, array[int]] = {}

    def index_of(self, path: str) -> int:
        name = os.path.basename(path)
        for index, dump in enumerate(self.dumps):
            if os.path.basename(dump.path) == name:
                return index
        raise Refused(f"nothing says where {name} stands among the module's passes; use a numbered dump")

    def is_outdated(self, path: str) -> bool:
        """Whether this dump has been written again, as all are by a new run."""
        return path in self.versions and self.versions[path] != disk.version(path)

    def holds(self, index: int, name: str) -> bool:
        """Whether a dump that has been read has such an instruction. Only a hash of each name is kept."""
        hashes = self._names.get(index, ())
        at = bisect_left(hashes, hash(name))
        return at < len(hashes) and hashes[at] == hash(name)

    def step(self, index: int) -> PassStep:
        if index not in self._steps:
            before, after = self._pair(index)
            differences = Differences(match(before.graph, after.graph)) if before is not after else None
            changed = bool(differences and differences.differs)
            dump, fault = self.dumps[index], after.fault or before.fault
            caveat = fault or (dump.caveat if changed else "")
            self._steps[index] = PassStep(
                path=dump.path,
                module=dump.name.module[2],
                pipeline=dump.name.pipeline,
                pass_=dump.pass_,
                changed=changed,
                same=not (changed or fault or after.graph.elided),
                instructions=after.graph.size,
                certain=not caveat,
                description=counts_text(differences) if differences else "",
                note=caveat,
            )
        return self._steps[index]

    def steps(self) -> list[PassStep]:
        """All of them. Each core takes a stretch of the dumps, with an equal share of their bytes."""
        sizes = [
            (version or (0, 0))[1] for version in map(self.versions.get, (each.path for each in self.dumps))
        ]
        ends = list(accumulate(sizes))
        count = min(core_count(), _MOST_CORES, 1 + ends[-1] // _BYTES_WORTH_A_FORK)
        bounds = [0, *(bisect_left(ends, ends[-1] * n / count) for n in range(1, count)), len(ends)]
        own, *others = (partial(self._stretch, *stretch) for stretch in pairwise(bounds))
        with ExitStack() as running:
            forks = {work: running.enter_context(Fork(work)) for work in others}
            return own() + [step for work, fork in forks.items() for step in fork.result(work)]

    def _stretch(self, start: int, end: int) -> list[PassStep]:
        return list(map(self.step, range(start, end)))

    def transition(self, index: int) -> Transition:
        """Into the dump at `index`."""
        if index not in self._transitions:
            before, after = self._pair(index)
            differences = (
                None if before is after else Differences(match(before.graph, after.graph, trust_names=True))
            )
            for at, loaded in ((index - 1, before), (index, after)):
                if at not in self._names:
                    names = map(full_name, loaded.graph.module.instructions())
                    self._names[at] = array("q", sorted(map(hash, names)))
            self._transitions[index] = Transition(differences)
        return self._transitions[index]

    def release(self) -> None:
        """Lets go of the dumps that were read last."""
        self._loaded = {}

    def instruction(self, index: int, name: str) -> Instruction | None:
        return find(self._module(index), name)

    def moments(self, index: int, name: str) -> list[Moment]:
        """Of the instruction that has this name in the dump at `index`. It may be there from the start."""
        return [*reversed(list(self._earlier(index, name))), *self._later(index, name)]

    def events(self, index: int, name: str) -> list[InstructionEvent]:
        moments = self.moments(index, name)
        if moments[0].step == 0 and (first := self.instruction(0, moments[0].name)):
            happening = moments[0].happening._replace(line=first.line, description=instruction_text(first))
            moments[0] = moments[0]._replace(happening=happening)
        return list(map(self._event, moments))

    def changing(self, index: int, direction: int) -> int | None:
        """The nearest other dump that a pass changed, or the first dump, which holds another program."""
        if direction < 0:
            # The dumps since the last change all hold this same program.
            index = self.last_change(index)
            return self.last_change(index - 1) if index else None
        return next((at for at in range(index + 1, len(self.dumps)) if self.step(at).changed), None)

    def last_change(self, index: int) -> int:
        """The first of the dumps that hold the same program as this one."""
        return next((at for at in range(index, 0, -1) if self.step(at).changed), 0)

    def follow(self, index: int, name: str | None, line: int, target: int) -> Followed:
        """From a place in one dump to another. If the first has no such name, `line` says where it is."""
        is_forward, loss = target > index, None
        self.transition(index + is_forward)
        if not (name and self.holds(index, name)):
            name = self._nearest(index, line)
        for at in range(index + 1, target + 1) if is_forward else range(index, target, -1):
            transition = self.transition(at)
            names = transition.forward if is_forward else transition.backward
            ends = transition.removed if is_forward else transition.created
            if name and (end := ends.get(name)):
                loss, source = loss or Moment(at, name, end), at - is_forward
                if end.relatives:
                    name = end.relatives[0]
                    continue
                lost = self.instruction(source, name)
                name = self._nearest(source, lost.line, ends) if lost else None
            name = name and names.get(name, name)
        return Followed(self.instruction(target, name) if name else None, loss)

    def _nearest(self, index: int, line: int, skipped: Container[str] = ()) -> str | None:
        """The instruction nearest to a line, best in the same computation. The header is near none."""
        module = self._module(index)
        named = (each for each in module.instructions() if not each.anonymous)
        instructions = sorted(named, key=lambda each: (abs(each.line - line), -each.line))
        if not instructions or line < min(each.line for each in instructions) - 1:
            return None
        home = instructions[0].computation
        instructions.sort(key=lambda each: each.computation is not home)
        return next((name for name in map(full_name, instructions) if name not in skipped), None)

    def _module(self, index: int) -> Module:
        return (self._loaded.get(index) or self._load(index, None)).graph.module

    def _earlier(self, index: int, name: str) -> Iterator[Moment]:
        for at in range(index, 0, -1):
            transition = self.transition(at)
            if happening := transition.happened.get(name):
                yield Moment(at, name, happening)
                if happening.event == "created":
                    return
            name = transition.backward.get(name, name)
        yield Moment(0, name, Happening("created", (), (), 0, "there from the start", ""))

    def _later(self, index: int, name: str) -> Iterator[Moment]:
        for at in range(index + 1, len(self.dumps)):
            transition = self.transition(at)
            if happening := transition.removed.get(name):
                yield Moment(at, name, happening)
                return
            name = transition.forward.get(name, name)
            if happening := transition.happened.get(name):
                yield Moment(at, name, happening)

    def _event(self, moment: Moment) -> InstructionEvent:
        index, name, happening = moment
        dump = self.dumps[index]
        note = dump.caveat if index else "it is in the first dump already"
        if fault := self._faults.get(index) or self._faults.get(index - 1):
            note = f"{fault} here, so this may not be a pass's doing"
        return InstructionEvent(
            path=dump.path,
            pass_=dump.pass_,
            name=name,
            event=happening.event,
            what=happening.what,
            from_=happening.relatives if happening.event == "created" else (),
            line=happening.line + 1,
            certain=not note,
            description=happening.description,
            note=note,
        )

    def _pair(self, index: int) -> tuple[_Loaded, _Loaded]:
        """The dump before and this one. They are one object if their texts are equal."""
        known, earlier = self._loaded, max(index - 1, 0)
        before = known.get(earlier) or self._load(earlier, known.get(index))
        after = known.get(index) or self._load(index, before)
        self._loaded = {earlier: before, index: after}
        return before, after

    def _load(self, index: int, neighbour: _Loaded | None) -> _Loaded:
        try:
            text, fault = self._reader(self.dumps[index].path), ""
        except Refused as refusal:
            text, fault = "", str(refusal)
        if neighbour is None or neighbour.text != text:
            # Matching needs no verifier, since a dump declares every shape.
            document = Document(text, is_dump=True, like=neighbour.document if neighbour else None)
            module = document.modules[0] if document.modules else Module(None)
            if module.fragment or not module.computations or document.is_troubled(module):
                fault = fault or "a dump is broken or cut off"
            neighbour = _Loaded(
                text, document, Fingerprints(module, like=neighbour.graph if neighbour else None), fault
            )
        if neighbour.fault:
            self._faults[index] = neighbour.fault
        return neighbour
