"""`hlo-lsp.tidy` and `hlo-lsp.cppTest`: a module, or a part of one, printed for a person or for a test."""

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from hlo_lsp.base.refusal import Refused
from hlo_lsp.ide.cursor import subject_at
from hlo_lsp.server.positions import Json
from hlo_lsp.server.server import Server
from hlo_lsp.server.view import View
from hlo_lsp.verify.checked import Checked
from hlo_lsp.workspace.regions import module_at


def register(server: Server) -> None:
    def tidied(view: View, argument: Json, as_test: bool) -> Json:
        from hlo_lsp.reports.history.pass_tests import input_of, pass_test
        from hlo_lsp.rewrite.cpp_tests import as_cpp_test
        from hlo_lsp.rewrite.extract import extract
        from hlo_lsp.rewrite.real import real
        from hlo_lsp.rewrite.tidy import STRIPPABLE, tidy

        strip, depth, given = argument.get("strip") or [], argument.get("depth"), argument.get("position")
        if not isinstance(strip, list) or not all(each in list(STRIPPABLE) for each in strip):
            raise JsonRpcInvalidParams(f"strip must be a list of any of {', '.join(STRIPPABLE)}")
        if depth is not None and (type(depth) is not int or depth < 0):
            raise JsonRpcInvalidParams("The depth must be a whole number from 0 up")
        position = None if given is None else view.position(server.structure(given, types.Position))
        if as_test and not argument.get("extract") and (before := input_of(view.file)):
            result = pass_test(before, view.file, strip)
            return {"text": result.text, "warnings": result.warnings}
        document = view.document
        modules = [module_at(document, position)]
        if argument.get("extract"):
            target = position and subject_at(document, position)
            if not target:
                raise Refused("Put the cursor on an instruction, or on a computation's name")
            document = Checked(extract(real(document, target), depth).text, is_dump=document.is_dump).document
            modules = [module_at(document, None)]
        modules = modules if position or as_test else document.modules
        result = tidy([real(document, each) for each in modules], strip)
        text = as_cpp_test(modules[0].name, result.text) if as_test else result.text
        return {"text": text, "warnings": result.warnings}

    server.document_command("hlo-lsp.tidy")(lambda view, argument: tidied(view, argument, as_test=False))
    server.document_command("hlo-lsp.cppTest")(lambda view, argument: tidied(view, argument, as_test=True))
