"""Finds which instructions of two modules are the same ones, and what differs between them.

Why: a text diff of two dumps is mostly noise. One new instruction renumbers the names after it, and a
module without a schedule may list its lines in any order. So we compare graphs, as GumTree compares syntax
trees and XLA's `hlo_diff` compares modules. No quick method finds the best matching of two graphs, so this
one guesses. Every pair is then checked, so a poor guess can lengthen a report but cannot hide a change.

Terms:

- *Old* and *new* are of the first and the second module.
- *Partners* are an old and a new instruction, or computation, that we take to be the same one. One that has
  no partner yet is *free*. What is free at the end was removed or added.
- A *meaning* is the value of an attribute or a literal, whichever way it is spelt.
- A *label* is what one instruction says by itself: its opcode, its shape and its meanings.
- A hash is *exact* if it covers all of a label. It is *loose* if it leaves out layouts and annotations,
  which one pass may rewrite everywhere.
- An instruction's *inputs* hash covers all that it is computed from, and its *outputs* hash all that is
  computed from it. No name goes into any hash.

Steps, from the surest evidence to the weakest:

1. Label and hash both modules (`meanings.py`, `fingerprints.py`).
2. Pair the entries, and then the callees of instructions that are partners (`matcher.py`).
3. If two computations have the same graph, pair all their instructions at once (`equal_graphs.py`).
4. Otherwise, pair the instructions whose inputs or outputs hash is unique on both sides (`matcher.py`).
5. Let each pair vote for the pairs that its operands and users could make, and take the best (`voting.py`).
   Where no vote reaches, make a new pair by a weaker key, such as `op_name`, and vote again.
6. Pair free instructions that compute the same value in another computation, as after fusion (`moves.py`).
7. Pair free instructions that have the same neighbours but another opcode (`matcher.py`).
8. Check each pair, and tell the changes that someone made from those that follow (`differences.py`).
"""
