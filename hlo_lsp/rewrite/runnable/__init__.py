"""Turns any module into one with the same values that XLA's CPU back end can run.

jaxlib takes a module only by way of StableHLO, which has no layouts, and would make a bitcast a reshape.

1. `lowering.py` replaces what belongs to another device or to a later stage: fusions, asynchronous
   operations, bitcasts, library calls and the edges of a `shard_map`. Every instruction keeps its name,
   and no layout or sharding is left to matter.
2. `probes.py` may add a *probe* after each instruction, which hands its value to Python as the program runs.
3. `signature.py` gives the entry the flat list of arrays that jaxlib takes and returns.
"""
