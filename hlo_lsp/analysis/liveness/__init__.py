"""Which instructions, computations and tuple elements a module needs.

Start at `hlo_liveness_analysis.py`, which has the steps of a full run, and at `update.py` for edits.
"""
