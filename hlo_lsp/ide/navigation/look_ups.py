"""The places where a test names something of its module: look-ups in its code, and its CHECK lines."""

from hlo_lsp.base.refusal import Refused
from hlo_lsp.base.text import Range
from hlo_lsp.base.wording import shortened
from hlo_lsp.ide import check_lines
from hlo_lsp.ide.navigation.mentioned import check_numbers
from hlo_lsp.ide.navigation.names import Target
from hlo_lsp.ir.document import Document
from hlo_lsp.ir.nodes import Computation, Module
from hlo_lsp.rewrite.real import module_of
from hlo_lsp.rewrite.spared import defined_names, is_part_of_name
from hlo_lsp.syntax.hosts.host import Host
from hlo_lsp.syntax.hosts.mentions import Mention, Role


def places_in_code(document: Document, target: Target, new_name: str) -> list[Range]:
    """What a rename must change outside the string. Raises `Refused` if a word there is in doubt."""
    module, name = module_of(target), target.name
    host, region = document.host, document.region_of(module)
    if not host or not region:
        return []
    mentions, defined = host.mentions_of(region), defined_names(module)
    for each in mentions:
        is_pattern = each.role is not Role.CHECK or _is_followed_by(host, each, "{{")
        is_stem = is_pattern or len(each.word) > len(name)
        if each.word not in defined and is_stem and is_part_of_name(each.word, name):
            raise _refusal(name, each, f"has '{shortened(each.word)}', which may be made of it or match it")
    own = [each for each in mentions if each.word == name and each.role is not _other_role(target)]
    numbers = check_numbers(mentions, len(host.lines))
    places = set(check_lines.places_to_rename(host.lines, numbers, target))
    found = [each for each in own if each.role is not Role.CHECK or each.range in places]
    for each in found:
        if each.role is Role.OTHER:
            raise _refusal(name, each, "quotes it, but not as a look-up or in a CHECK line")
        if each.role is not Role.CHECK and _is_ambiguous(module, target, each, new_name):
            raise _refusal(name, each, "looks it up, and the old or the new name is not unique in the module")
    for other in document.modules if found else ():
        rival = document.region_of(other)
        if rival and other is not module and name in defined_names(other):
            test = host.code.test_around(rival.start.line)
            for each in found:
                if not test or each.test in (test, None):
                    raise _refusal(name, each, f"may mean that of the module on line {rival.start.line + 1}")
    return [each.range for each in found]


def _other_role(target: Target) -> Role:
    return Role.INSTRUCTION if isinstance(target, Computation) else Role.COMPUTATION


def _is_followed_by(host: Host, mention: Mention, text: str) -> bool:
    line, column = mention.range.end
    return host.lines[line][column:].lstrip(".").startswith(text)


def _is_ambiguous(module: Module, target: Target, look_up: Mention, new_name: str) -> bool:
    tables = [module.names] if look_up.role is not Role.INSTRUCTION else []
    holders = [table.get(name) for table in tables for name in (target.name, new_name)]
    homes = module.computations if look_up.role is not Role.COMPUTATION else []
    others = [home.names.get(name) for home in homes for name in (target.name, new_name)]
    return any(each and each is not target for each in (*holders, *others))


def _refusal(name: str, mention: Mention, why: str) -> Refused:
    return Refused(f"'{shortened(name)}' cannot be renamed: line {mention.range.start.line + 1} {why}.")
