"""Costs in a few characters."""

from hlo_lsp.reports.words import amount as amount
