"""`NamedTuple`, as `typing` has it, but five times quicker to declare.

The original compiles a constructor for each class, and a command declares about a hundred as it starts.
These share one constructor for each number of fields. Type checkers and mypyc see the original.
"""

from typing import TYPE_CHECKING

__all__ = ["NamedTuple"]

if TYPE_CHECKING:
    from typing import NamedTuple
else:
    from collections import namedtuple
    from functools import cache
    from types import FunctionType, GenericAlias

    @cache
    def _model(field_count):
        return namedtuple("Model", [f"field{number}" for number in range(field_count)])

    class _Fields(tuple):
        __slots__ = ()
        __class_getitem__ = classmethod(GenericAlias)
        _make = classmethod(tuple.__new__)

        def _replace(self, /, **changes):
            made = self._make(map(changes.pop, self._fields, self))
            if changes:
                raise TypeError(f"a {type(self).__name__} has no '{changes.popitem()[0]}'")
            return made

        def _asdict(self):
            return dict(zip(self._fields, self, strict=True))

        def __getnewargs__(self):
            return tuple(self)

        def __repr__(self):
            listed = ", ".join(f"{name}={value!r}" for name, value in self._asdict().items())
            return f"{type(self).__name__}({listed})"

    class _Declaration(type):
        def __new__(cls, name, bases, body):
            made = type(name, (_Fields,), {**body, "__slots__": ()})
            made._fields = made.__match_args__ = fields = tuple(made.__annotations__)
            model = _model(len(fields))
            code = model.__new__.__code__.replace(co_varnames=("_cls", *fields))
            defaults = tuple(body[field] for field in fields if field in body)
            made.__new__ = staticmethod(FunctionType(code, model.__new__.__globals__, name, defaults))
            for field, known_as in zip(fields, model._fields, strict=True):
                setattr(made, field, getattr(model, known_as))
            return made

    NamedTuple = type.__new__(_Declaration, "NamedTuple", (), {})
