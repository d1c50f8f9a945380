"""What a look-up or a CHECK string in a test's code names, and the other way round."""

from collections.abc import Iterator

from hlo_lsp.base.grouping import grouped
from hlo_lsp.base.text import Position, Range
from hlo_lsp.ide import check_lines
from hlo_lsp.ide.cursor import Named, name_at
from hlo_lsp.ide.navigation.names import Target
from hlo_lsp.ir.document import Document, module_start
from hlo_lsp.ir.nodes import Module
from hlo_lsp.rewrite.real import module_of
from hlo_lsp.rewrite.spared import usage_of
from hlo_lsp.syntax.hosts.host import Host
from hlo_lsp.syntax.hosts.mentions import Mention, Role
from hlo_lsp.syntax.lexis import names_in
from hlo_lsp.syntax.statements import Junk


class ModulesOfTests:
    """Which modules the code of one version of a source file can mean."""

    def __init__(self, document: Document, host: Host) -> None:
        self._host, code = host, host.code
        self._by_test = grouped(document.modules, lambda module: code.test_around(module_start(module).line))
        self._shared: dict[str, list[Module]] = {}  # By each name that the code has for them.
        for module in self._by_test.get(None, ()):
            usage = usage_of(document, module)
            for name in usage.names if usage else ():
                self._shared.setdefault(name, []).append(module)

    def at(self, line: int) -> list[Module]:
        """The nearest above comes first, then those below, and then the shared ones that the code uses."""
        code = self._host.code
        block = code.block_around(line)
        own = [each for each in self._by_test.get(code.test_around(line), ()) if _line_of(each) in block]
        own.sort(key=lambda module: (_line_of(module) > line, abs(_line_of(module) - line)))
        words = dict.fromkeys(names_in(code.code_around(line))) if self._shared else ()
        # A name that several shared strings have is a local variable of each function.
        return own + [found[0] for word in words if len(found := self._shared.get(word, [])) == 1]

    def named_by(self, mention: Mention) -> Target | None:
        modules = self.at(mention.range.start.line)
        found = (each for module in modules for each in self._in_module(module, mention))
        return next(found, None)

    def _in_module(self, module: Module, mention: Mention) -> Iterator[Target]:
        if mention.role is Role.CHECK:
            numbers = check_numbers(self._host.mentions.in_test(mention.test), mention.range.start.line)
            words = check_lines.resolved(self._host.lines, numbers, module)
            yield from (target for word, target in words if word.range.start == mention.range.start)
        elif mention.role is not Role.OTHER:
            yield from (each for each in nameable(module, mention.role) if each.name == mention.word)


def nameable(module: Module, role: Role) -> Iterator[Target]:
    """What a mention with this role can name. The entry's instructions come first."""
    if role is not Role.COMPUTATION:
        for computation in sorted(module.computations, key=lambda each: each is not module.entry):
            yield from (each for each in computation.instructions if each.has_written_name)
    if role is not Role.INSTRUCTION:
        yield from (each for each in module.computations if each.has_written_name)


def check_numbers(mentions: list[Mention], last: int) -> list[int]:
    """The lines with a directive, up to `last`."""
    numbers = {each.range.start.line for each in mentions if each.role is Role.CHECK}
    return sorted(number for number in numbers if number <= last)


def named_at(document: Document, position: Position) -> Named | None:
    """As `name_at`, but also in a CHECK line or a look-up."""
    host = document.host
    if not host or host.region_at(position):
        return check_lines.named_at(document, position) or name_at(document, position)
    mention = host.mentions.at(position)
    target = mention and ModulesOfTests(document, host).named_by(mention)
    if not mention or not target:
        return None
    return Named(Junk(mention.word, *mention.range.start).span(0, len(mention.word)), target, None)


def places_in_test(document: Document, target: Target) -> list[Range]:
    """The CHECK lines and look-ups that name it."""
    places = check_lines.own_places(document, target)
    host, region = document.host, document.region_of(module_of(target))
    if host and region:
        modules = ModulesOfTests(document, host)
        alike = (each for each in host.mentions_of(region) if each.word == target.name)
        places += [each.range for each in alike if modules.named_by(each) is target]
    return places


def _line_of(module: Module) -> int:
    return module_start(module).line
