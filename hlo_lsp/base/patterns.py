"""Regular expressions that are compiled on their first use, or when a wheel is built.

We have hundreds, and compiling them all takes longer than a command does on a small file. Even the eighty
that a dump needs take 20 ms, because `re` translates them in Python. So a wheel has the translations in a
file, which only the very same version of Python reads.
"""

import _sre  # type: ignore[import-not-found]
import marshal
import os
import re
import sys
from functools import cache
from typing import AnyStr, cast

_FILE = os.path.join(os.path.dirname(__file__), f"patterns.{sys.implementation.name}-{sys.hexversion:x}.bin")
_declared: set[tuple[str | bytes, int]] = set()


class _Uncompiled:
    __class__ = re.Pattern  # type: ignore[assignment]  # So the functions of `re` take it too.

    def __init__(self, source: str | bytes, flags: int) -> None:
        self.pattern, self._flags = source, flags
        _declared.add((source, flags))

    def __getattr__(self, name: str) -> object:
        if name.startswith("_"):
            raise AttributeError(name)
        if translation := _translations().get((self.pattern, self._flags)):
            compiled = _sre.compile(self.pattern, *marshal.loads(translation))
        else:
            compiled = re.compile(self.pattern, self._flags)
        found = vars(self)[name] = getattr(compiled, name)
        return found


def regex(source: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    return cast("re.Pattern[AnyStr]", _Uncompiled(source, int(flags)))


@cache
def _translations() -> dict[tuple[str | bytes, int], bytes]:
    if not os.path.isfile(_FILE):
        return {}
    with open(_FILE, "rb") as file:
        return dict(marshal.loads(file.read()))


def pack() -> None:
    """Writes the file, for the patterns of every module that has been imported."""
    from unittest.mock import patch

    translations = {}
    re.purge()
    for source, flags in _declared:
        with patch.object(_sre, "compile", wraps=_sre.compile) as engine:
            re.compile(source, flags)
        _, final_flags, code, *groups = engine.call_args.args
        translations[source, flags] = marshal.dumps((int(final_flags), list(map(int, code)), *groups))
    with open(_FILE, "wb") as file:
        marshal.dump(translations, file)
