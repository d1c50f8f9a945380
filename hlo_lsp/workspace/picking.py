"""Which module a user means, in a folder, a profile or a log that has several."""

import os

from hlo_lsp.base.refusal import Refused
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.base.wording import shortened, size_text
from hlo_lsp.workspace import bundles, disk
from hlo_lsp.workspace.dumps import dump_at, module_name_in

_MOST_LISTED = 50


class Choice(NamedTuple):
    """One program, and the file that stands for it."""

    path: str
    name: str  # The module's, or "" if the file does not start with one.
    key: str  # A dump's number, or else the file's path inside the folder.
    size: int  # Of the file, in bytes.

    def is_called(self, wanted: str) -> bool:
        dump = dump_at(self.path)
        return wanted in (self.name, self.key) or bool(dump and dump.is_called(wanted))


def choices_in(folder: str) -> list[Choice]:
    """Of a module's dumps, the optimized one, or else the latest. Any other HLO file stands for itself."""
    stages: dict[object, list[tuple[object, str]]] = {}
    for path in disk.hlo_files(folder):
        name = dump_at(path)
        key = (os.path.dirname(path), name.module) if name else path
        stages.setdefault(key, []).append(((name.is_optimized, name.order) if name else (), path))
    choices = [_choice(folder, max(each)[1]) for each in stages.values()]
    keys = [choice.key for choice in choices]
    if len(set(keys)) < len(keys):  # Two runs number their modules alike.
        choices = [choice._replace(key=os.path.relpath(choice.path, folder)) for choice in choices]
    return choices


def _choice(folder: str, path: str) -> Choice:
    dump, (_, size) = dump_at(path), disk.version(path) or (0, 0)
    if dump:
        return Choice(path, dump.module_name, str(dump.module_number), size)
    return Choice(path, module_name_in(path), os.path.relpath(path, folder), size)


def picked(path: str, wanted: str | None, how: str = "--module") -> tuple[str, str | None]:
    """The file that is meant, and which of its modules is still wanted. `how` is the way to pick one."""
    if not disk.is_folder(path):
        return path, wanted
    return _one_of(choices_in(path), path, wanted, how).path, None


def picked_from_profile(data: bytes, wanted: str | None, how: str) -> bytes:
    """The same for a profile that is not in a file. Gives the module's proto."""
    protos = bundles.members(data)
    choices = [_choice("", name)._replace(size=len(proto)) for name, proto in protos.items()]
    return protos[_one_of(choices, "the profile", wanted, how).path]


def _one_of(choices: list[Choice], where: str, wanted: str | None, how: str) -> Choice:
    if not choices:
        raise Refused(f"{where} holds no HLO module")
    meant = [choice for choice in choices if wanted is None or choice.is_called(wanted)]
    if len(meant) == 1:
        return meant[0]
    if meant:
        which = f" named '{wanted}'" if wanted else ""
        refusal = Refused(
            f"{where} has {len(meant):,} modules{which}; give {how} a name or number from these:"
        )
    else:
        refusal = Refused(f"there is no module '{wanted}' in {where}, which has:")
    refusal.details = _listing(meant or choices)
    raise refusal


def _listing(choices: list[Choice]) -> list[str]:
    """The largest come first, since one of them is usually wanted."""
    shown = sorted(choices, key=lambda choice: -choice.size)[:_MOST_LISTED]
    width = max(len(choice.key) for choice in shown)
    lines = [
        f"  {each.key:{width}}  {shortened(each.name)}  ({size_text(each.size)} on disk)" for each in shown
    ]
    if len(shown) < len(choices):
        lines.append(f"  and {len(choices) - len(shown):,} smaller")
    return lines
