"""The names that XLA gives to the files that it dumps.

module_0007.jit_f.before_optimizations.txt
module_0007.jit_f.0012.simplification.after_dce.before_cse.txt
module_0007.jit_f.0013.copy-insertion.after_removing_unnecessary_copies.txt
module_0007.jit_f.sm_9.0a_gpu_after_optimizations.txt
module_0007.jit_f.sm_9.0a_gpu_after_optimizations.hlo.pb       with --xla_dump_hlo_as_proto
1767225600000000.module_0007.jit_f.before_optimizations.txt    with --xla_dump_include_timestamp
module_0007.sm_9.0a_gpu_after_optimizations.txt                if the module's name would not fit in 255 bytes
"""

import re

from hlo_lsp.base.patterns import regex
from hlo_lsp.base.tuples import NamedTuple

_DUMP = regex(r"((?:.*\.)??)module_([0-9]{4,20})\.(.+)\.(?:txt|hlo\.pb)(?:\.gz|\.xz)?", re.DOTALL)
_FORM = regex(r"\.(txt|hlo\.pb)(?:\.gz|\.xz)?\Z")
_SNAPSHOT = regex(r"module_([0-9]{4,19})\.[^/\\]*snapshot[^/\\]*\.pb\Z")
# A module's name may hold dots and numbers. The dot in `sm_9.0a` is part of the stage.
_MODULE_AND_STAGE = regex(
    r"(?:(?P<name>.*?)\.)??(?P<build>cl_[0-9]+\.)?(?P<stage>"
    r"(?P<number>[0-9]{4,19})\.(?!cl_[0-9])(?P<pipeline>[^0-9].*?)\.(?P<step>[^.0-9].*)"
    r"|(?:sm_[0-9]+\.)?[^.]*)",
    re.DOTALL,
)
_BETWEEN_PASSES = regex(r"after_(.+?)\.before_(.+)")
_LATE = ("before_buffer_assignment", "after_buffer_assignment", "after_optimizations", "after_codegen")
_BACKEND = regex(r"(.+)_after_optimizations")


class DumpName(NamedTuple):
    prefix: str  # Such as a time stamp.
    module_number: int
    module_name: str
    build: str  # As in `cl_93.`, which a TPU's compiler adds.
    stage: str  # All that follows the module's name, as in `0012.simplification.after_dce.before_cse`.
    pass_number: int | None
    pipeline: str  # If a pass dumped from inside itself, this is the pass.
    step: str  # What follows the pipeline.
    after_pass: str  # These two are empty unless the dump was made between two passes.
    before_pass: str
    backend: str  # As in `cpu` or `sm_9.0a_gpu`. Only the last stage names it, and a TPU's does not.

    @property
    def module(self) -> tuple[str, int, str]:
        """Equal for all stages of one module in one folder."""
        return self.prefix, self.module_number, self.module_name.partition(".")[0]

    @property
    def label(self) -> str:
        return f"{self.prefix}module_{self.module_number:04}.{self.module[2]}"

    def is_called(self, wanted: str) -> bool:
        """By its module's name or number, or both as in the file's name."""
        name = self.module[2]
        is_number = wanted.isdecimal() and (wanted.lstrip("0") or "0") == str(self.module_number)
        labels = (name, self.label, self.label.removeprefix(self.prefix))
        return is_number or any(label in (wanted, f"{wanted}.{name}") for label in labels)

    @property
    def is_first(self) -> bool:
        return self.stage.endswith("before_optimizations")

    @property
    def is_optimized(self) -> bool:
        return self.stage.endswith("after_optimizations")

    @property
    def is_late(self) -> bool:
        """Whether XLA makes this stage after all its passes."""
        return self.pass_number is None and self.stage.endswith(_LATE)

    @property
    def order(self) -> tuple[int, int, str]:
        """Sorts stages as XLA made them, as far as their names tell.

        Those from the middle that have no number, such as `after_spmd_partitioner`, go before the passes.
        """
        if self.pass_number is not None:
            return 1, self.pass_number, self.stage
        if self.is_late:
            return 2, next(rank for rank, end in enumerate(_LATE) if self.stage.endswith(end)), self.stage
        return 0, 0 if self.is_first else 1, self.stage


def dump_name(path: str) -> DumpName | None:
    """None unless the path ends in such a name."""
    dump = _DUMP.fullmatch(re.split(r"[/\\]", path)[-1])
    parts = dump and _MODULE_AND_STAGE.fullmatch(dump[3])
    if not dump or not parts:
        return None
    name, build, stage, number, pipeline, step = parts.groups("")
    passes, backend = _BETWEEN_PASSES.fullmatch(step), _BACKEND.match(stage)
    return DumpName(
        prefix=dump[1],
        module_number=int(dump[2]),
        module_name=name,
        build=build,
        stage=stage,
        pass_number=int(number) if number else None,
        pipeline=pipeline,
        step=step,
        after_pass=passes[1] if passes else "",
        before_pass=passes[2] if passes else "",
        backend=backend[1] if backend and not number else "",
    )


def stem(path: str) -> str:
    """Without the endings that give its form, so that it is the same for a dump's text and its proto."""
    return _FORM.sub("", path)


def without_repeats(paths: list[str]) -> list[str]:
    """A folder's files, but for a proto whose text is there, and the snapshots of a dumped module."""
    if not any(".pb" in path for path in paths):
        return paths
    forms = {path: form[1] for path in paths if (form := _FORM.search(path))}
    texts = {stem(path) for path, form in forms.items() if form == "txt"}
    dumped = {name.module_number for name in map(dump_name, forms) if name}

    def is_repeat(path: str) -> bool:
        if snapshot := _SNAPSHOT.search(path):
            return int(snapshot[1]) in dumped
        return forms.get(path) == "hlo.pb" and stem(path) in texts

    return [path for path in paths if not is_repeat(path)]
