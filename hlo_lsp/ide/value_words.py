"""Values, in the words that diagnostics use."""

from hlo_lsp.reports.words import label as label
from hlo_lsp.reports.words import quoted as quoted
from hlo_lsp.reports.words import result_text as result_text
