"""Typed, immutable results, and the one way to turn them into JSON."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, dataclass_transform


@dataclass_transform(frozen_default=True)
class Record:
    """Each subclass is a frozen dataclass, whose fields are the keys of its JSON, in order.

    Keep sequences in tuples and mappings in `MappingProxyType`. The field `from_` is the key `from`.
    """

    _has_keywords: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True)(cls)
        cls._has_keywords |= any(name.endswith("_") for name in cls.__annotations__)


def fields_of(record: Record | Mapping[str, Any]) -> dict[str, Any]:
    """One level of the JSON: records inside it stay records."""
    if not isinstance(record, Record):
        return dict(record)
    if record._has_keywords:
        return {name.removesuffix("_"): value for name, value in vars(record).items()}
    return vars(record).copy()


def to_json(value: object, *, compact: bool = False) -> str:
    return json.dumps(value, default=fields_of, separators=(",", ":") if compact else None)


def plain(value: object) -> Any:
    """The dictionaries and lists that a reader of the JSON gets."""
    return json.loads(to_json(value))
