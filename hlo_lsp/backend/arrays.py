"""Makes arguments, and sums up and compares values. It runs in the child, which has NumPy."""

import io
from collections.abc import Sequence
from typing import Any, TypeAlias

import ml_dtypes
import numpy as np

from hlo_lsp.base.refusal import Refused

Array: TypeAlias = Any
Json: TypeAlias = dict[str, Any]

_LEAST_TOLERANCE, _ROUNDINGS = 1e-3, 8
_MOST_UNSCALED_ROWS = 16


def kind_of(dtype: Any) -> str:
    """NumPy's letter for it. NumPy itself takes bf16 and its kin for raw bytes."""
    return "f" if "float" in dtype.name else "i" if "int" in dtype.name else str(dtype.kind)


def random_array(dtype: Any, dims: Sequence[int], bound: int, seed: Sequence[int]) -> Array:
    """Integers are in [0, bound), and floats in [-1, 1).

    A large matrix is divided by the root of its rows, as weights are. A model would otherwise be so chaotic
    that one rounding changes its whole result.
    """
    generator, kind = np.random.default_rng(seed), kind_of(dtype)
    if kind in "bi":
        most = 2 if kind == "b" else min(bound, int(ml_dtypes.iinfo(dtype).max) + 1)
        return np.asarray(generator.integers(0, most, dims)).astype(dtype)
    rows = dims[-2] if len(dims) > 1 and dims[-2] > _MOST_UNSCALED_ROWS and dtype.itemsize > 1 else 1

    def numbers() -> Array:
        return (generator.random(dims, np.float64 if dtype.itemsize > 4 else np.float32) * 2 - 1) / rows**0.5

    if kind == "c":
        return np.asarray(numbers() + 1j * numbers()).astype(dtype)
    return np.asarray(numbers() if ml_dtypes.finfo(dtype).min < 0 else abs(numbers())).astype(dtype)


def given_array(data: bytes, what: str, dtype: Any, dims: Sequence[int]) -> Array:
    """From the bytes of a `.npy` file. Floats are rounded to the type; any other change is refused."""
    try:
        given = np.lib.format.read_array(io.BytesIO(data), allow_pickle=False)
    except (ValueError, EOFError) as error:
        raise Refused(f"{what} is no array in NumPy's format: {error}") from None
    if given.dtype.kind == "V" and given.dtype.itemsize == dtype.itemsize and not given.dtype.names:
        given = given.view(dtype)  # That is how NumPy saves a bf16.
    if list(given.shape) != list(dims):
        raise Refused(f"{what} has the shape {list(given.shape)}, where {list(dims)} is needed")
    kinds = kind_of(given.dtype), kind_of(dtype)
    with np.errstate(all="ignore"):
        fits = kinds[0] in ("bifc" if kinds[1] == "c" else "bif")
        if not fits or (kinds[1] in "bi" and not np.array_equal(widened(given.astype(dtype)), given)):
            raise Refused(f"{what} holds {given.dtype.name} values that are no {dtype.name}")
        return np.asarray(given.astype(dtype), order="C")


def literal_array(data: bytes, dtype: Any, dims: Sequence[int], minor_to_major: Sequence[int]) -> Array:
    order = list(minor_to_major)[::-1] or range(len(dims))
    try:
        stored = np.frombuffer(data, dtype).reshape([dims[each] for each in order])
    except (ValueError, IndexError):
        raise Refused("the snapshot's arguments do not fit the module's parameters") from None
    return np.asarray(stored.transpose(np.argsort(order)), order="C")


def widened(array: Array) -> Array:
    """In a type on which all of NumPy works."""
    if array.dtype.type.__module__ == "numpy":
        return array
    return array.astype(np.float32 if kind_of(array.dtype) == "f" else np.int8)


def _plain(value: Any) -> object:
    if isinstance(value, complex):
        return [_plain(value.real), _plain(value.imag)]
    return str(value) if isinstance(value, float) and not np.isfinite(value) else value


def summary(array: Array, most_values: int) -> Json:
    """The range and the mean are of the finite elements, and of their magnitudes if they are complex."""
    flat = widened(array).ravel()
    finite = flat[np.isfinite(flat)] if flat.dtype.kind in "fc" else flat
    nans = int(np.isnan(flat).sum()) if finite.size < flat.size else 0
    numbers = abs(finite) if flat.dtype.kind == "c" else finite
    with np.errstate(all="ignore"):
        figures = [numbers.min(), numbers.max(), numbers.mean(dtype=np.float64)] if numbers.size else []
    least, most, mean = [_plain(each.item()) for each in figures] or [None] * 3
    values = list(map(_plain, flat.tolist())) if flat.size <= most_values else None
    counts = {"nans": nans, "infinities": flat.size - finite.size - nans}
    return {"values": values, "min": least, "max": most, "mean": mean, **counts}


def difference(first: Array, second: Array, tolerance: float | None) -> Json | None:
    """The worst element, if one differs by more than the tolerance.

    It is relative to the larger of the two, and at least to the median magnitude, since a sum that nearly
    cancels has an error as large as its terms'. NaNs equal each other, and integers must be equal.
    """
    a, b = widened(first).ravel(), widened(second).ravel()
    unequal = (a != b) & ((a == a) | (b == b))
    if not unequal.any():
        return None
    inexact = [each.dtype for each in (first, second) if kind_of(each.dtype) in "fc"]
    if tolerance is None:
        tolerance = max(
            [_LEAST_TOLERANCE, *(_ROUNDINGS * float(ml_dtypes.finfo(each).eps) for each in inexact)]
        )
    with np.errstate(all="ignore"):
        x, y = (each.astype(np.result_type(each, np.float64)) for each in (a, b))
        sizes = np.maximum(abs(x), abs(y))
        floor = np.median(sizes[np.isfinite(sizes)]) if inexact and np.isfinite(sizes).any() else 0
        relative = np.nan_to_num(abs(x - y) / np.maximum(sizes, floor), nan=np.inf, posinf=np.inf)
    beyond = unequal & (relative > min(tolerance, 1e300)) if inexact else unequal
    if not beyond.any():
        return None
    worst = int(np.where(beyond, relative, -1).argmax())
    return {
        "count": int(beyond.sum()),
        "element": [int(each) for each in np.unravel_index(worst, first.shape)],
        "first": _plain(a[worst].item()),
        "second": _plain(b[worst].item()),
        "relative": _plain(float(relative[worst])),
    }
