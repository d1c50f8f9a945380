"""Pairs the programs of two folders, such as the dumps of two runs."""

import os
from collections.abc import Callable, Hashable, Iterator

from hlo_lsp.analysis.matching.fingerprints import Fingerprints
from hlo_lsp.base.refusal import Refused
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir.document import Document
from hlo_lsp.workspace import disk
from hlo_lsp.workspace.file import Reader
from hlo_lsp.workspace.programs import programs_in


class Candidate(NamedTuple):
    label: str
    key: str  # Its folder and its name, but not its number, which shifts from run to run.
    unoptimized: str | None
    optimized: str | None
    latest: str


class ProgramPair(NamedTuple):
    """A path is None if that folder lacks the program."""

    label: str
    before: str | None
    after: str | None


def paired_programs(before: str, after: str, wanted: str | None, reader: Reader) -> list[ProgramPair]:
    olds, news = list(_candidates(before, wanted)), list(_candidates(after, wanted))
    if not olds and not news:
        raise Refused(
            f"neither {before} nor {after} holds {f'a module {wanted!r}' if wanted else 'HLO text'}"
        )
    if len(olds) == len(news) == 1:
        return [_pair(olds[0], news[0])]
    by_key: dict[str, tuple[list[Candidate], list[Candidate]]] = {}
    for side, candidates in enumerate((olds, news)):
        for candidate in candidates:
            by_key.setdefault(candidate.key, ([], []))[side].append(candidate)
    return [pair for group in by_key.values() for pair in _namesakes(*group, reader)]


def _candidates(folder: str, wanted: str | None) -> Iterator[Candidate]:
    programs, others = programs_in(folder)
    for each in programs:
        if wanted is None or each.is_called(wanted):
            label = os.path.relpath(os.path.join(each.folder, each.label), folder)
            # A profile's path has its time and its host in it, which differ from run to run.
            key = os.path.relpath(os.path.join(each.folder, each.name), folder)
            key = each.name if disk.is_file(each.folder) else key
            yield Candidate(label, key, each.unoptimized, each.optimized, each.latest)
    for path in others:
        name = os.path.relpath(path, folder)
        if wanted in (None, name) and disk.is_file(path) and disk.holds_hlo(path):
            yield Candidate(name, disk.uncompressed(name), None, None, path)


def _namesakes(olds: list[Candidate], news: list[Candidate], reader: Reader) -> Iterator[ProgramPair]:
    """A function that is compiled several times: equal programs pair first, and the rest in order."""
    keys: list[Callable[[Candidate], Hashable]] = [lambda _: None]
    if olds and news and len(olds) + len(news) > 2:
        keys.insert(0, lambda each: _fingerprint(each.unoptimized or each.latest, reader))
    for key in keys:
        waiting: dict[Hashable, list[Candidate]] = {}
        for new in reversed(news):
            waiting.setdefault(key(new), []).append(new)
        partners = {old: group.pop() for old in olds if (group := waiting.get(key(old)))}
        yield from map(_pair, partners, partners.values())
        taken = set(partners.values())
        olds, news = [old for old in olds if old not in partners], [new for new in news if new not in taken]
    yield from (ProgramPair(old.label, old.latest, None) for old in olds)
    yield from (ProgramPair(new.label, None, new.latest) for new in news)


def _fingerprint(path: str, reader: Reader) -> Hashable:
    try:
        modules = Document(reader(path)).modules
    except Refused:  # Comparing it will say what is wrong.
        return path
    return frozenset(Fingerprints(modules[0]).census.items()) if modules else path


def _pair(old: Candidate, new: Candidate) -> ProgramPair:
    """At the latest stage that both have."""
    label = new.label if old.label == new.label else f"{new.label} (was {old.label})"
    if not (old.optimized and new.optimized) and old.unoptimized and new.unoptimized:
        return ProgramPair(label, old.unoptimized, new.unoptimized)
    return ProgramPair(label, old.latest, new.latest)
