// Go to Definition in XLA's buffer assignment and live ranges, which are plain text.

import * as vscode from "vscode";
import type * as lsp from "vscode-languageclient";
import { toLocation } from "./protocol";
import type { Server } from "./server";

const REPORTS = { scheme: "file", pattern: "**/*-{buffer-assignment,live-range}.txt" };

export function linkXlaReports(server: Server): vscode.Disposable {
  return vscode.languages.registerDefinitionProvider(REPORTS, {
    async provideDefinition(document, { line, character }, token) {
      server.start();
      const argument = { uri: document.uri.toString(), text: document.lineAt(line).text, column: character };
      const { location } = await server.execute<{ location: lsp.Location | null }>(
        "reportedInstruction",
        argument,
        token,
      );
      return location && toLocation(location);
    },
  });
}
