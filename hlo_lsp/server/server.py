"""The server's state, and the ways in which a feature registers with it."""

import asyncio
import json
import logging
import os
import sys
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractAsyncContextManager, nullcontext, suppress
from functools import partial
from threading import Event
from types import SimpleNamespace
from typing import Any, TypeVar

from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams
from pygls.io_ import StdoutWriter, run
from pygls.lsp.server import LanguageServer

from hlo_lsp import __version__
from hlo_lsp.base import collector
from hlo_lsp.base.refusal import Refused
from hlo_lsp.server import progress
from hlo_lsp.server.condensed_dumps import CondensedDumps
from hlo_lsp.server.conversion import new_converter
from hlo_lsp.server.jobs import wait_in_job
from hlo_lsp.server.open_document import Closed, OpenDocument
from hlo_lsp.server.positions import Json
from hlo_lsp.server.protocol import Protocol
from hlo_lsp.server.publishing import Batch
from hlo_lsp.server.read_ahead import ReadAhead
from hlo_lsp.server.view import Client, View
from hlo_lsp.workspace import disk
from hlo_lsp.workspace.texts import read_hlo

T = TypeVar("T")
Handler = TypeVar("Handler", bound=Callable[[View, Any], Any])

_log = logging.getLogger(__name__)
_RECLAIM_DELAY = 0.2  # Seconds: lets the requests that still hold a closed document finish.
_MOST_GARBAGE = 1 / 8  # As a share of the open documents' lines.
_ALSO_IN_MENTIONS = {
    f"textDocument/{name}"
    for name in ("definition", "references", "hover", "completion", "prepareRename", "rename")
}
# In a source file these would displace the answers of its own language's server.
_LEFT_TO_THE_HOST = tuple(
    f"textDocument/{name}"
    for name in (
        "formatting",
        "rangeFormatting",
        "rangesFormatting",
        "onTypeFormatting",
        "documentSymbol",
        "foldingRange",
        "selectionRange",
        "semanticTokens",
    )
)


class Server(LanguageServer):
    protocol: Protocol

    def __init__(self) -> None:
        super().__init__("hlo-lsp", __version__, protocol_cls=Protocol, converter_factory=new_converter)
        self.protocol.execute = self.execute
        self.client = Client()
        self.documents: dict[str, OpenDocument] = {}
        self.condensed = CondensedDumps(self.client, self.discarded)
        self.read_ahead = ReadAhead(self.read_text, self.discarded)
        self.loop: asyncio.AbstractEventLoop | None = None  # Known from `initialize` on.
        self.messages_heard = 0
        self._commands: dict[str, Callable[[Json], Awaitable[Any]]] = {}
        self._reported: set[str] = set()
        self._discarded_lines = 0

    def run(self) -> None:
        """Serves standard input and output, until the input ends."""
        self.protocol.set_writer(StdoutWriter(sys.stdout.buffer))
        with suppress(BrokenPipeError, KeyboardInterrupt):
            asyncio.run(self._serve())

    async def _serve(self) -> None:
        """pygls's blocking reader runs on a thread. Its other one would go there and back for each line."""
        loop = asyncio.get_running_loop()
        post: Callable[..., object] = loop.call_soon_threadsafe
        inbox: Any = SimpleNamespace(structure_message=None, handle_message=partial(post, self._receive))
        read = partial(
            run, Event(), sys.stdin.buffer, inbox, error_handler=partial(post, self.report_server_error)
        )
        await loop.run_in_executor(ThreadPoolExecutor(1, "stdin"), read)

    def _receive(self, data: object) -> None:
        self.messages_heard += 1
        try:
            self.protocol.receive(data)
        except Exception as error:
            self.report_server_error(error, JsonRpcException)

    def request(
        self,
        method: str,
        options: object = None,
        *,
        uri: Callable[[Any], str] = lambda params: params.text_document.uri,
    ) -> Callable[[Handler], Handler]:
        """Answer `method` with `handler(view, params)`, run on a thread against the current text.

        The answer is null for a document that is not open, and in a source file's own code.
        The handler may return plain JSON data, and may raise `Refused`.
        """

        def register(handler: Handler) -> Handler:
            def respond(params: Any, view: View) -> Any:
                if view.file.host and (view.is_off or method.startswith(_LEFT_TO_THE_HOST)):
                    return None
                position = getattr(params, "position", None)
                if position and view.is_outside(position):
                    is_ours = method in _ALSO_IN_MENTIONS and view.is_in_mention(position)
                    return handler(view, params) if is_ours else None
                return handler(view, params)

            async def answer(params: Any) -> Any:
                if self.condensed.serves(uri(params), method):
                    work = self.condensed.read(uri(params), method, lambda view: handler(view, params))
                    return await self.guarded(method, work)
                document = self.documents.get(uri(params))
                if document is None:
                    return None
                return await self.guarded(method, document.read(partial(respond, params)))

            self.feature(method, options)(answer)
            return handler

        return register

    def document_command(self, name: str) -> Callable[[Handler], Handler]:
        """Like `request`, for a command whose one argument is an object with a `uri`."""

        def register(handler: Handler) -> Handler:
            async def run(given: Json) -> Any:
                if self.condensed.serves(given["uri"], name):
                    return await self.condensed.read(given["uri"], name, lambda view: handler(view, given))
                return await self._open_document(given).read(lambda view: handler(view, given))

            self.add_uri_command(name, run)
            return handler

        return register

    def add_command(self, name: str, run: Callable[[OpenDocument, Json], Awaitable[Any]]) -> None:
        """Like `document_command`, but `run` starts on the event loop."""

        async def on_document(argument: Json) -> Any:
            return await run(self._open_document(argument), argument)

        self.add_uri_command(name, on_document)

    def _open_document(self, argument: Json) -> OpenDocument:
        if argument["uri"] not in self.documents:
            raise Refused("That document is not open")
        return self.documents[argument["uri"]]

    def add_uri_command(self, name: str, run: Callable[[Json], Awaitable[Any]]) -> None:
        """Like `add_command`, but the `uri` may be that of any file or folder."""
        self._commands[name] = run
        self.command(name)(lambda: None)  # Lists it among the capabilities; `execute` runs it.

    def structure(self, data: object, kind: type[T]) -> T:
        """A part of a command's argument, as in `structure(argument.get("position"), types.Position)`."""
        try:
            return self.protocol._converter.structure(data, kind)
        except Exception:
            raise JsonRpcInvalidParams(f"Expected a {kind.__name__} in the command's argument") from None

    async def execute(self, params: types.ExecuteCommandParams) -> Any:
        if params.command not in self._commands:
            raise JsonRpcInvalidParams(f"There is no command {params.command}")
        argument = params.arguments[0] if params.arguments else None
        if not isinstance(argument, dict) or not isinstance(argument.get("uri"), str):
            raise JsonRpcInvalidParams(f"{params.command} takes one object, with a uri")
        return await self.guarded(params.command, self._commands[params.command](argument))

    async def guarded(self, what: str, work: Awaitable[T]) -> T | None:
        """Show progress for `work`, and turn its failures into proper replies."""
        try:
            async with self.working_on("hlo-lsp is working", cancellable=True):
                return await work
        except Refused as refusal:
            raise _failure(str(refusal)) from None
        except Closed:
            return None
        except JsonRpcException:
            raise
        except Exception as error:
            self.report_bug(what, error)
            return None

    def read_text(self, path: str) -> str:
        """The editor's text of a file if it is open, or else that on disk. Only a job may call this."""
        target = os.path.realpath(path)
        for document in list(self.documents.values()):
            if self.loop and document.path and os.path.realpath(document.path) == target:
                with suppress(Closed):
                    return wait_in_job(document.read(lambda view: "".join(view.file.lines)), self.loop)
        if not disk.is_file(target):  # Reading a pipe could block the job for good.
            raise Refused(f"cannot read {path}: there is no such file")
        return read_hlo(target)

    def publish(self, uri: str, version: int | None, batches: list[Batch]) -> None:
        fields = json.dumps({"uri": uri} | ({} if version is None else {"version": version}))[1:-1]
        items = ", ".join(batch.encoded for batch in batches if batch.encoded)
        self.protocol.notify_encoded(
            types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS, f'{{{fields}, "diagnostics": [{items}]}}'
        )

    def working_on(self, title: str, cancellable: bool = False) -> AbstractAsyncContextManager[None]:
        if not self.client.supports("window.work_done_progress"):
            return nullcontext()
        return progress.shown(self, title, cancellable)

    def tell(self, message: str) -> None:
        """Show the user a message. May be called from any thread."""
        if self.loop:
            self.loop.call_soon_threadsafe(
                self.window_show_message, types.ShowMessageParams(types.MessageType.Warning, message)
            )

    def report_bug(self, what: str, error: Exception) -> None:
        """Tells the user once for each `what`. May be called from any thread."""
        if what not in self._reported:
            self._reported.add(what)
            _log.error("Internal error in %s", what, exc_info=error)
            self.tell(
                f"hlo-lsp hit an internal error in {what}. The rest keeps working; its log has details."
            )

    def report_server_error(self, error: Exception, source: object) -> None:
        if isinstance(error, json.JSONDecodeError | UnicodeDecodeError | RecursionError):
            self.protocol.send_error(None, types.ErrorCodes.ParseError, "The message is not valid JSON")
        elif not isinstance(error, JsonRpcException):
            self.report_bug("the protocol", error)

    def discarded(self, lines: int) -> None:
        """A graph of so many lines has become garbage.

        Freeing it walks every open document, so that waits until there is enough to free.
        """
        self._discarded_lines += lines
        self._reclaim_soon()

    def _reclaim_soon(self) -> None:
        asyncio.get_running_loop().call_later(_RECLAIM_DELAY, self._reclaim, self.messages_heard)

    def _reclaim(self, heard: int) -> None:
        kept = sum(document.line_count for document in self.documents.values())
        if self._discarded_lines <= kept * _MOST_GARBAGE:
            return
        # The walk holds up every request, so it waits for a pause unless most of what it walks is garbage.
        if self._discarded_lines <= kept and (heard != self.messages_heard or collector.is_paused()):
            self._reclaim_soon()
        else:
            self._discarded_lines = 0
            collector.reclaim()


def _failure(message: str) -> JsonRpcException:
    return JsonRpcException(message, types.LSPErrorCodes.RequestFailed)
