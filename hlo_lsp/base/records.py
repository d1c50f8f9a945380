"""Classes that are declared by their fields, and the one way to turn them into JSON.

They are written as dataclasses are, and every annotation is a field. But a dataclass compiles its own
methods as it is imported, which for all of ours takes longer than a small file does. Records share theirs.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar, cast, dataclass_transform

from hlo_lsp.base.tuples import NamedTuple

T = TypeVar("T")
R = TypeVar("R", bound="_Declared")


class _Default(NamedTuple):
    make: Callable[[], object] | None  # Gives the default. Without it, the field must be given.
    about: object = None  # Whatever else its class wants to know of it.


def field(*, default_factory: Callable[[], T], about: object = None) -> T:
    """Declares a default that each record gets afresh."""
    return cast(T, _Default(default_factory, about))


class _Declared:
    _defaults: ClassVar[dict[str, Any]] = {}  # Each field's value or `_Default`, in order.
    _has_keywords: ClassVar[bool] = False
    __match_args__: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        own = {name: vars(cls).get(name, _Default(None)) for name in cls.__annotations__}
        cls._defaults = cls._defaults | own
        cls._has_keywords = any(name.endswith("_") for name in cls._defaults)
        cls.__match_args__ = tuple(cls._defaults)  # type: ignore[misc]

    def __init__(self, *values: object, **named: object) -> None:
        fields, defaults = self.__dict__, self._defaults
        fields.update(zip(defaults, values))  # noqa: B905 (A keyword here makes every record slower.)
        fields.update(named)
        if len(values) + len(named) != len(defaults) or (named and tuple(fields) != self.__match_args__):
            self._fill_in(values, named)
        self.__post_init__()

    def _fill_in(self, values: tuple[object, ...], named: dict[str, object]) -> None:
        """For a call that leaves fields out, or names them out of order."""
        fields, defaults = vars(self), self._defaults
        complete = defaults | fields
        if len(fields) < len(values) + len(named) or len(complete) > len(defaults):
            raise TypeError(f"{type(self).__name__} takes {', '.join(defaults)}, each once")
        fields.clear()
        for name, value in complete.items():
            if type(value) is _Default:
                if not value.make:
                    raise TypeError(f"{type(self).__name__} needs '{name}'")
                value = value.make()
            fields[name] = value

    def __post_init__(self) -> None:
        """May refuse the values."""

    def __repr__(self) -> str:
        listed = ", ".join(f"{name}={value!r}" for name, value in declared_values(self).items())
        return f"{type(self).__name__}({listed})"


@dataclass_transform(eq_default=False, field_specifiers=(field,))
class Mutable(_Declared):
    """Its fields may change, so it equals only itself."""


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
class Record(_Declared):
    """It is immutable, and its fields are the keys of its JSON, in order.

    Keep sequences in tuples and mappings in `MappingProxyType`. The field `from_` is the key `from`.
    """

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"cannot change '{name}': a {type(self).__name__} is immutable")

    def __delattr__(self, name: str) -> None:
        self.__setattr__(name, None)

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self._compared() == other._compared()

    def __hash__(self) -> int:
        return hash(self._compared())

    def _compared(self) -> object:
        return tuple(declared_values(self).values())


class _Later(partial[object]):
    pass


def later(make: Callable[[], T]) -> T:
    """Stands for the value of a field of a `LazyRecord`."""
    return cast(T, _Later(make))


class LazyRecord(Record):
    """A field without a default may be given `later(make)`, and is then worked out when it is first read.

    So a text of ten rows does not pay for what only the JSON has. Read it before its module is edited.
    """

    __slots__ = ("_pending",)

    def __post_init__(self) -> None:
        fields = vars(self)
        names = [name for name, value in fields.items() if type(value) is _Later]
        object.__setattr__(self, "_pending", {name: fields.pop(name) for name in names})

    if not TYPE_CHECKING:  # Type checkers would allow any name.

        def __getattr__(self, name: str) -> object:
            if name not in self._defaults:
                raise AttributeError(f"a {type(self).__name__} has no '{name}'")
            return vars(self).setdefault(name, self._pending[name]())

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), tuple(declared_values(self).values())


class LazyRecords(Mapping[str, T], ABC):
    """A mapping that makes each record when it is asked for. Its JSON is made without them."""

    @abstractmethod
    def fields_by_key(self) -> dict[str, dict[str, Any]]: ...


def declared_values(record: _Declared) -> dict[str, Any]:
    return {name: getattr(record, name) for name in record._defaults}


def abouts(kind: type[_Declared]) -> dict[str, Any]:
    """The `about` of each field that has one."""
    return {
        name: each.about for name, each in kind._defaults.items() if type(each) is _Default and each.about
    }


def replace(record: R, **changes: object) -> R:
    """A copy with other values in some fields."""
    return type(record)(**declared_values(record) | changes)


def fields_of(record: Record | Mapping[str, Any]) -> dict[str, Any]:
    """One level of the JSON: records inside it stay records."""
    if not isinstance(record, Record):
        return record.fields_by_key() if isinstance(record, LazyRecords) else dict(record)
    if record._has_keywords or isinstance(record, LazyRecord):
        return {name.removesuffix("_"): getattr(record, name) for name in record._defaults}
    return vars(record).copy()


def to_json(value: object, *, compact: bool = False) -> str:
    import json

    separators = (",", ":") if compact else None
    return json.dumps(value, default=fields_of, separators=separators, check_circular=False)


def plain(value: object) -> Any:
    """The dictionaries and lists that a reader of the JSON gets."""
    import json

    return json.loads(to_json(value))
