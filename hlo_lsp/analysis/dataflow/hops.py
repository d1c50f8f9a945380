"""Moved to `ir/handoffs.py`."""

from hlo_lsp.ir.handoffs import FORWARDING as FORWARDING
