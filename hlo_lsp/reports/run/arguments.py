"""Says where each array of a module's arguments comes from: a file, a snapshot or the seed."""

import io
import os
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence

from hlo_lsp.analysis.index_bounds import index_bounds
from hlo_lsp.base.refusal import Refused
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.base.wording import counted, listed, shortened
from hlo_lsp.ir.element_types import INTEGERS
from hlo_lsp.ir.nodes import Instruction, Module
from hlo_lsp.ir.source_map import op_name
from hlo_lsp.rewrite.runnable.signature import array_leaves, carried_type
from hlo_lsp.syntax.shape import Index, Shape, index_text
from hlo_lsp.workspace import disk
from hlo_lsp.workspace.forms import Form
from hlo_lsp.workspace.snapshots import snapshot_arguments

_USUAL_BOUND = 10  # For an integer that is no index. It may well be a loop's trip count.
_HEADER_BYTES = 4096


class Argument(NamedTuple):
    """One array. The child process gets these fields, apart from `data`."""

    name: str
    element_type: str
    carried_type: str
    dims: tuple[int, ...]
    bound: int
    seed: tuple[int, int]
    data: bytes | None = None  # A `.npy` file, or with `minor_to_major` a snapshot's elements.
    source: str = ""
    minor_to_major: tuple[int, ...] | None = None
    is_stacked: bool = False  # It has a first dimension more, with one entry for each device.


def given_inputs(inputs: object) -> tuple[tuple[str, str | bytes], ...]:
    """From what a Python program passes."""
    if isinstance(inputs, str | os.PathLike):
        return (("", os.fsdecode(inputs)),)
    if not isinstance(inputs, Mapping | None):
        raise Refused(f"inputs: expected a mapping by parameter, or a path, not {type(inputs).__name__}")
    return tuple((str(name), _saved(name, value)) for name, value in (inputs or {}).items())


def _saved(name: object, value: object) -> str | bytes:
    if isinstance(value, str | os.PathLike):
        return os.fsdecode(value)
    file = io.BytesIO()
    try:
        import numpy

        numpy.save(file, numpy.asarray(value), allow_pickle=False)
    except (ImportError, ValueError, TypeError) as error:
        raise Refused(f"inputs: {name!r} cannot be made an array: {error}") from None
    return file.getvalue()


def arguments_of(
    module: Module, inputs: Sequence[tuple[str, str | bytes]], seed: int, devices: int
) -> list[Argument]:
    assert module.entry
    leaves = [
        (each, *leaf) for each in module.entry.parameters if each.shape for leaf in array_leaves(each.shape)
    ]
    bounds = (
        module.derived(index_bounds) if any(shape.element_type in INTEGERS for *_, shape in leaves) else {}
    )
    found = [
        Argument(
            next(_names(parameter, index)),
            shape.element_type,
            carried_type(shape.element_type),
            shape.dims,
            bounds.get((parameter, index), _USUAL_BOUND),
            (seed, number),
        )
        for number, (parameter, index, shape) in enumerate(leaves)
    ]
    # A name that is written in the text wins over another parameter's nickname.
    numbers = {name: n for n, (parameter, index, _) in enumerate(leaves) for name in _names(parameter, index)}
    numbers |= {each.name: n for n, each in enumerate(found)}
    for name, given in inputs:
        if not name and isinstance(given, str) and disk.form_of(given) is Form.SNAPSHOT:
            found = _from_snapshot(found, given)
            continue
        for key, source, data in _arrays(name, given, [shape for *_, shape in leaves], devices):
            if (number := numbers.get(key.removeprefix("%"))) is None:
                known = listed([f"'{shortened(each.name)}'" for each in found]) or "none"
                raise Refused(f"'{shortened(key)}' is no array of the parameters; those are {known}")
            found[number] = found[number]._replace(data=data, source=source, minor_to_major=None)
    return [_stacked(each, devices) for each in found]


def _names(parameter: Instruction, index: Index) -> Iterator[str]:
    """Its own, its number, what `numpy.savez` calls that, and JAX's path to it."""
    for name in filter(
        None, (parameter.name, str(parameter.number), f"arr_{parameter.number}", op_name(parameter))
    ):
        yield name + (index_text(index) if index else "")


def _arrays(
    name: str, given: str | bytes, shapes: list[Shape], devices: int
) -> Iterator[tuple[str, str, bytes]]:
    if isinstance(given, bytes):
        yield name, f"the array for '{shortened(name)}'", given
        return
    data = disk.read_bytes(given)
    if name:
        yield name, given, data
        return
    # An element has at most 16 bytes, so a larger member cannot fit any parameter.
    most = _HEADER_BYTES + 16 * devices * max((shape.element_count for shape in shapes), default=0)
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            for member in archive.infolist():
                key = member.filename.removesuffix(".npy")
                if member.file_size > most:
                    raise Refused(f"'{shortened(key)}' in {given} is larger than any parameter")
                yield key, f"'{shortened(key)}' in {given}", archive.read(member)
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError):
        raise Refused(f"{given} is no .npz file or snapshot; give one array as NAME=FILE.npy") from None


def _from_snapshot(arguments: list[Argument], path: str) -> list[Argument]:
    stored = snapshot_arguments(disk.read_bytes(path))
    if [each.dims for each in stored] != [each.dims for each in arguments]:
        raise Refused(f"the {counted(len(stored), 'argument')} in {path} do not have the parameters' shapes")
    return [
        argument._replace(data=each.data, source=path, minor_to_major=each.minor_to_major)
        for argument, each in zip(arguments, stored, strict=True)
    ]


def _stacked(argument: Argument, devices: int) -> Argument:
    dims = (devices, *argument.dims)
    written = f"'shape': {dims}".encode()  # As NumPy's header has it.
    if devices > 1 and argument.data and written in argument.data[:_HEADER_BYTES]:
        return argument._replace(dims=dims, is_stacked=True)
    return argument
