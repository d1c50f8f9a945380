- id: hlo-lsp-check
  name: hlo-lsp check
  description: Checks HLO files, and the HLO in C++, Python and Markdown files and in notebooks.
  entry: hlo-lsp check --force-exclude
  language: python
  files: \.(hlo|cc|cpp|cxx|h|hh|hpp|cu|cuh|inc|py|pyi|md|markdown|ipynb)$
  require_serial: true
- id: hlo-lsp-format
  name: hlo-lsp format
  description: Formats HLO files.
  entry: hlo-lsp format --force-exclude
  language: python
  files: \.hlo$
  require_serial: true
