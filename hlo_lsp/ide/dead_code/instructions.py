"""Former names, until their importers have moved."""

from hlo_lsp.ide.liveness_notes import liveness_note
from hlo_lsp.rewrite.dce.hlo_module_dce import remove_all as fix_all

__all__ = ["fix_all", "liveness_note"]
