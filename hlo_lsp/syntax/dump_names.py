"""The names that XLA gives to the files that it dumps."""

import re

_DUMP = re.compile(r"(?:^|[/\\.])module_\d{4,}\.[^/\\]+\.txt(?:\.gz)?$")


def is_dump_name(path: str) -> bool:
    """Whether a path or URI ends in a name like `module_0007.jit_f.before_optimizations.txt`."""
    return _DUMP.search(path) is not None
