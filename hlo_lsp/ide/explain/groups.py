"""What a collective's `replica_groups` comes to, in devices."""

from collections.abc import Sequence

from hlo_lsp.analysis.replica_groups import GroupMode, device_groups
from hlo_lsp.base import markdown
from hlo_lsp.base.wording import counted
from hlo_lsp.ir.attributes import replica_groups
from hlo_lsp.ir.nodes import Instruction

_HUGE = 2**63
MOST_WRITTEN_OUT = 2**14
_MOST_GROUPS, _MOST_MEMBERS = 8, 16  # That are shown.
_MEANINGS = {
    GroupMode.CROSS_REPLICA: (
        "Without a `channel_id`, the numbers are replicas, and each partition has groups of its own."
    ),
    GroupMode.CROSS_PARTITION: (
        "With a `channel_id`, the numbers are partitions, and each replica has groups of its own."
    ),
    GroupMode.CROSS_REPLICA_AND_PARTITION: (
        "With a `channel_id` but no `use_global_device_ids`, the numbers are replicas, "
        "and each takes part with all its partitions."
    ),
    GroupMode.FLATTENED_ID: "With `use_global_device_ids`, the numbers are devices.",
}


def group_lines(collective: Instruction) -> list[str]:
    mode, count, size, devices = device_groups(collective, MOST_WRITTEN_OUT)
    if max(count, size) >= _HUGE:
        return [_MEANINGS[mode]]
    if not replica_groups(collective).group_count and count == size == 1:
        # The header gives no count, as in XLA's tests, where the test itself sets it.
        everyone = {GroupMode.CROSS_REPLICA: "replicas", GroupMode.CROSS_PARTITION: "partitions"}
        return [f"All {everyone.get(mode, 'devices')} form one group.", _MEANINGS[mode]]
    is_even = all(len(group) == size for group in devices or ())
    summary = f"{counted(count, 'group')} of {'' if is_even else 'up to '}{counted(size, 'device')}."
    if devices:
        shown = list(map(device_set, devices))
        summary += f" By device: {markdown.code(_cut(shown, _MOST_GROUPS, ', '))}."
    return [summary, _MEANINGS[mode]]


def device_set(devices: Sequence[int]) -> str:
    return f"{{{_cut(list(map(str, devices)), _MOST_MEMBERS, ',')}}}"


def _cut(items: list[str], most: int, separator: str) -> str:
    return separator.join(items if len(items) <= most else [*items[: most - 1], "…", items[-1]])
