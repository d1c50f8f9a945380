from hlo_lsp.ir.document import Document

NAME_DELETED = """\
ENTRY main {
  % = f32[] parameter(0)
  ROOT n = f32[] negate(a)
}
"""


def test_a_definition_without_a_name_is_never_suggested():
    for text in (NAME_DELETED, NAME_DELETED.replace("  % =", "  ROOT % =")):
        document = Document(text)
        messages = [error.message for error in document.diagnostics(document.modules[0])]
        assert messages
        assert not any("did you mean ''" in message for message in messages)
