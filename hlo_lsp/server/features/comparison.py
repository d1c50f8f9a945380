"""The commands that compare two files, and that list and step through a program's passes."""

from functools import partial
from typing import Any

from hlo_lsp.server.positions import Json
from hlo_lsp.server.server import Server

# Each command, and the method of `ComparisonCommands` that runs it.
_COMMANDS = {
    "hlo-lsp.compare": "compare",
    "hlo-lsp.stepPass": "step_pass",
    "hlo-lsp.programs": "programs",
    "hlo-lsp.passes": "passes",
    "hlo-lsp.instructionHistory": "instruction_history",
}


def register(server: Server) -> None:
    async def run(method: str, argument: Json) -> Any:
        from hlo_lsp.server.comparison_commands import ComparisonCommands

        return await getattr(ComparisonCommands(server, argument), method)()

    for name, method in _COMMANDS.items():
        server.add_uri_command(name, partial(run, method))
