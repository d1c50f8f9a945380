"""Removes the phis that can only ever be one value, such as an element that a loop passes through."""

from collections.abc import Callable, Mapping

from hlo_lsp.analysis.hlo_value import HloValue
from hlo_lsp.base.cancellation import checkpoint

Graph = dict[HloValue, list[HloValue]]


def simplify(
    phi: HloValue, inputs_of: Callable[[HloValue], list[HloValue]], known: Mapping[HloValue, HloValue]
) -> dict[HloValue, HloValue]:
    """What `phi`, and each phi behind it that is not yet `known`, stands for: itself if it is needed."""
    inputs: Graph = {}
    users: Graph = {}
    pending = [phi]
    while pending:
        checkpoint()
        node = pending.pop()
        if node not in inputs:
            inputs[node] = []
            for value in inputs_of(node):
                settled = known.get(value)  # Read once: another thread may be adding to it.
                inputs[node].append(settled or value)
                users.setdefault(settled or value, []).append(node)
                if value.is_phi and not settled:
                    pending.append(value)
    replaced = _with_one_source(inputs, users)
    _replace_trivial(inputs, users, replaced)
    return {node: _follow(replaced, node) for node in inputs}


def _with_one_source(inputs: Graph, users: Graph) -> dict[HloValue, HloValue]:
    """The phis behind which, through any other phis, there is a single real value."""
    sources: dict[HloValue, HloValue | None] = {}  # None for several.
    pending = [(value, None if value.is_phi else value) for value in users if value not in inputs]
    while pending:
        checkpoint()
        value, source = pending.pop()
        for user in users.get(value, ()):
            merged = source if sources.get(user, source) == source else None
            if user not in sources or sources[user] != merged:
                sources[user] = merged
                pending.append((user, merged))
    return {node: source for node, source in sources.items() if source}


def _replace_trivial(inputs: Graph, users: Graph, replaced: dict[HloValue, HloValue]) -> None:
    """phi(a, a) and phi(a, itself) are a."""
    pending = list(inputs)
    while pending:
        checkpoint()
        node = pending.pop()
        if node in replaced:
            continue
        others = {_follow(replaced, value) for value in inputs[node]} - {node}
        if len(others) == 1:
            replaced[node] = only = others.pop()
            affected = users.pop(node, [])
            users.setdefault(only, []).extend(affected)
            pending += affected


def _follow(replaced: dict[HloValue, HloValue], node: HloValue) -> HloValue:
    passed = []
    while node in replaced:
        passed.append(node)
        node = replaced[node]
    replaced.update(dict.fromkeys(passed, node))
    return node
