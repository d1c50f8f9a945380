"""Costs as a report, as tables, and as short texts for an editor."""
