"""Finds the lines that say how many devices a module runs on, without parsing the module."""

import re

# Each starts with plain text, for which a search is quick.
_MENTIONS = (
    r"replica_groups=(?!\{\})\S++",
    r"\{devices=\[[0-9,]++\]",
    r"\{mesh\[[^\]\n]*+\]",
)
_MOST_OF_A_KIND = 100


def lines_naming_devices(text: str) -> list[str]:
    """One line for each distinct sharding and list of replica groups, in the order of the text."""
    starts = set()
    for pattern in _MENTIONS:
        distinct = {match[0]: match.start() for match in re.finditer(pattern, text)}
        starts |= {text.rfind("\n", 0, at) + 1 for at in list(distinct.values())[:_MOST_OF_A_KIND]}
    lines = (text[start : text.find("\n", start) + 1] for start in sorted(starts) if start)
    return [line.replace("ROOT ", "", 1) for line in lines]
