"""Quick fixes, fix-all and refactorings. Edits are computed on resolve, where the client can ask for that."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import chain
from operator import attrgetter
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams

from hlo_lsp.base.diagnostic import Diagnostic
from hlo_lsp.base.refusal import Refused
from hlo_lsp.base.text import Range
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.base.wording import shortened
from hlo_lsp.ide import code_actions
from hlo_lsp.ide.cursor import name_at
from hlo_lsp.ide.diagnostics.rule import Action
from hlo_lsp.rewrite.guard import is_test
from hlo_lsp.server import publishing
from hlo_lsp.server.open_document import OpenDocument
from hlo_lsp.server.positions import Json
from hlo_lsp.server.server import Server
from hlo_lsp.server.view import View
from hlo_lsp.workspace.uris import PRINTED_SCHEME

_QUICK_FIX, _FIX_ALL, _EXTRACT = "quickfix", "source.fixAll", "refactor.extract"
_REWRITE, _INLINE = "refactor.rewrite", "refactor.inline"
_APPLY = "hlo-lsp.applyFix"
_MOST_DIAGNOSTICS = 20  # A large selection gets fixes for only this many.
_NO_DIAGNOSTIC = -1

Groups = list[list[Diagnostic]]  # Each is in text order. A diagnostic is known by its index among them all.


class _Offer(NamedTuple):
    action: Action
    kind: str
    diagnostic: int  # Its index among the version's diagnostics.
    place: types.Range | None = None  # Of a refactoring.


def register(server: Server) -> None:
    options = types.CodeActionOptions(
        [_QUICK_FIX, _FIX_ALL, _EXTRACT, _INLINE, _REWRITE], resolve_provider=True
    )

    @server.feature(types.TEXT_DOCUMENT_CODE_ACTION, options)
    async def code_action(params: types.CodeActionParams) -> list[Json] | None:
        document = server.documents.get(params.text_document.uri)
        if document is None:
            return None
        work = document.read_settled(lambda view, found: _listed(server, view, found, params))
        return await server.guarded("code actions", work)

    @server.feature(types.CODE_ACTION_RESOLVE)
    async def resolve(action: Any) -> Any:
        if not isinstance(action, dict):
            raise JsonRpcInvalidParams("Expected a code action")
        data = action.get("data")
        if data is None:
            return action
        document = server.documents.get(str(_checked(data).get("uri")))
        if document is None:
            raise _outdated()
        work = document.read_settled(
            lambda view, found: _resolved(server, view, found, action.get("title"), data)
        )
        edit = await server.guarded("a quick fix", work)
        return action | ({"edit": edit} if edit else {})

    async def apply(document: OpenDocument, data: Json) -> None:
        title = _checked(data).get("title")
        edit = await document.read_settled(lambda view, found: _resolved(server, view, found, title, data))
        await send(title, edit)

    async def fix_all(document: OpenDocument, _: Json) -> Json:
        """For the editors' command, which must say why if any dead code stays."""

        def work(view: View) -> tuple[Json | None, str]:
            from hlo_lsp.ide.fix_all import fix_all_outcome

            edits, message = fix_all_outcome(view.checked)
            return view.workspace_edit(edits) if edits else None, message

        edit, message = await document.read(work)
        if edit:
            await send("Remove all dead code", edit)
        return {"message": message}

    async def send(title: object, edit: Json) -> None:
        params = server.structure({"label": title, "edit": edit}, types.ApplyWorkspaceEditParams)
        answer: Any = await server.workspace_apply_edit_async(params)
        if isinstance(answer, dict) and not answer.get("applied"):
            reason = answer.get("failureReason", "it gave no reason")
            raise Refused(f"The editor did not apply the fix: {reason}")

    server.add_command(_APPLY, apply)
    server.add_command("hlo-lsp.fixAll", fix_all)


def _checked(data: object) -> Json:
    if not isinstance(data, dict) or not isinstance(data.get("diagnostic"), int):
        raise JsonRpcInvalidParams("This code action is not one of hlo-lsp's")
    return data


def _outdated() -> JsonRpcException:
    return JsonRpcException(
        "The text has changed; ask for the fix again", types.LSPErrorCodes.ContentModified
    )


def _wanted(kind: str, params: types.CodeActionParams) -> bool:
    only = params.context.only
    return not only or any(
        kind == prefix or kind.startswith(f"{prefix}.") or not prefix for prefix in map(_text, only)
    )


def _text(kind: types.CodeActionKind | str) -> str:
    return kind.value if isinstance(kind, types.CodeActionKind) else kind


def _meant(view: View, groups: Groups, params: types.CodeActionParams) -> list[int]:
    """Picks the diagnostics that the client names or that are in the range, or else those on the line."""
    start, end = view.range(params.range)
    named = {(item.code, view.range(item.range)) for item in params.context.diagnostics}
    first_line = min([start.line, *(place.start.line for _, place in named)])
    last_line = max([end.line, *(place.end.line for _, place in named)])
    ranks = []
    for index, diagnostic in _starting_by(groups, last_line):
        if diagnostic.may_reach(first_line):
            place = diagnostic.range
            if (diagnostic.code, place) in named:
                ranks.append((0, index))
            elif place.start <= end and start <= place.end:
                ranks.append((1, index))
            elif place.start.line == start.line:
                ranks.append((2, index))
    ranks.sort()
    return [index for rank, index in ranks[:_MOST_DIAGNOSTICS] if rank < 2 or ranks[0][0] == 2]


def _starting_by(groups: Groups, line: int) -> Iterator[tuple[int, Diagnostic]]:
    first = 0
    for group in groups:
        yield from enumerate(group[: bisect_right(group, line, key=attrgetter("anchor.line"))], first)
        first += len(group)


def _offers(
    view: View, found: list[Diagnostic], meant: list[int], params: types.CodeActionParams
) -> Iterator[_Offer]:
    for index in meant:
        yield from (
            _Offer(action, _QUICK_FIX, index)
            for action in code_actions.quick_fixes(view.checked, found[index])
        )
    asked_for = bool(params.context.only) and _wanted(_FIX_ALL, params)
    candidates = found if asked_for else [] if params.context.only else [found[index] for index in meant]
    # A test's dead code is often there on purpose, so saving it must not remove it.
    if any(map(code_actions.is_fixed_by_fix_all, candidates)) and not is_test(view.document):
        yield _Offer(code_actions.fix_all(view.checked), _FIX_ALL, _NO_DIAGNOSTIC)
    # Where the edits would have to be made for the list itself, refactorings must be asked for.
    is_lazy = _resolves(view) or view.client.supports("workspace.apply_edit")
    if (is_lazy or params.context.only) and (_wanted(_REWRITE, params) or _wanted(_INLINE, params)):
        anywhere = (
            bool(params.context.only) or params.context.trigger_kind is types.CodeActionTriggerKind.Invoked
        )
        for action, kind in _refactorings(view, view.range(params.range), anywhere):
            if _wanted(kind, params):
                yield _Offer(action, kind, _NO_DIAGNOSTIC, params.range)


def _refactorings(view: View, place: Range, anywhere: bool) -> list[tuple[Action, str]]:
    from hlo_lsp.ide.check_writing import check_actions
    from hlo_lsp.ide.refactorings import refactorings_at

    found = refactorings_at(view.checked, place.start, anywhere)
    kinds = [(action, _INLINE if is_inlining else _REWRITE) for action, is_inlining in found]
    return kinds + [(action, _REWRITE) for action in check_actions(view.checked, place)]


def _resolves(view: View) -> bool:
    return "edit" in (view.client.capability("text_document.code_action.resolve_support.properties") or ())


def _listed(server: Server, view: View, groups: Groups, params: types.CodeActionParams) -> list[Json]:
    if view.is_outside(params.range.start) or view.uri.startswith(PRINTED_SCHEME):  # That is read-only.
        return []
    client = view.client
    resolved = client.capability("text_document.code_action.resolve_support.properties") or ()
    literals = bool(resolved) or client.supports("text_document.code_action.code_action_literal_support")
    listed: list[Json] = []
    found = list(chain.from_iterable(groups))
    meant = _meant(view, groups, params) if _wanted(_QUICK_FIX, params) else []
    for action, kind, index, place in _offers(view, found, meant, params):
        data: Json = {"uri": view.uri, "version": view.version, "diagnostic": index}
        data |= {"range": view.json_range(view.range(place))} if place else {}
        item: Json = {"title": action.title, "kind": kind, "isPreferred": action.preferred}
        if index != _NO_DIAGNOSTIC:
            item["diagnostics"] = [publishing.as_json(view, found[index])]
        command = {"title": action.title, "command": _APPLY, "arguments": [data | {"title": action.title}]}
        if _resolves(view):
            listed.append(item | {"data": data})
        elif not literals and client.supports("workspace.apply_edit"):
            listed.append(command)
        elif place and client.supports("workspace.apply_edit"):
            listed.append(item | {"command": command})
        else:  # A client that declares neither literals nor `applyEdit` may use either form.
            try:
                edit = view.workspace_edit(action.edits())
                listed.append(item | {"edit": edit} | ({} if literals else command))
            except Refused as refusal:
                if params.context.trigger_kind is not types.CodeActionTriggerKind.Automatic:
                    server.tell(str(refusal))
    return listed + [item if literals else item["command"] for item in _extractions(view, params)]


def _extractions(view: View, params: types.CodeActionParams) -> list[Json]:
    """The client must show the result. Only a name offers it, or every line gets a light bulb."""
    if not view.client.declares("hloExtract"):
        return []
    position = view.position(params.range.start)
    named = name_at(view.document, position) if _wanted(_EXTRACT, params) else None
    if not named or named.user:
        return []
    title = f"Extract '{shortened(named.target.name, 40)}' as a standalone module"
    argument = {"uri": view.uri, "position": view.lsp_position(position)}
    command = {"title": title, "command": "hlo.extract", "arguments": [argument]}
    return [{"title": title, "kind": _EXTRACT, "command": command}]


def _resolved(server: Server, view: View, groups: Groups, title: object, data: Json) -> Json:
    from hlo_lsp.ide.fix_all import fix_all_outcome

    index, found = data["diagnostic"], list(chain.from_iterable(groups))
    if data.get("version") != view.version or not _NO_DIAGNOSTIC <= index < len(found):
        raise _outdated()
    if "range" in data:
        place = view.range(server.structure(data["range"], types.Range))
        actions = [action for action, _ in _refactorings(view, place, anywhere=True)]
    elif index == _NO_DIAGNOSTIC:
        return view.workspace_edit(fix_all_outcome(view.checked).edits)
    else:
        actions = code_actions.quick_fixes(view.checked, found[index])
    for action in actions:
        if action.title == title:
            return view.workspace_edit(action.edits())
    raise _outdated()
