// VS Code drops a hover's links into a file that has no name yet, or into a scheme of ours. Commands work there.

import * as vscode from "vscode";
import { CONDENSED_SCHEME, PRINTED_SCHEME } from "./protocol";

export const FOLLOW_LINK = "hlo.followLink";
export const OPEN_COMPARISON = "hlo-lsp.openComparison";

const DROPPED_LINK = /\]\(((?:untitled|hlo-condensed|hlo-comparison|hlo-printed|vscode-notebook-cell):[^\s()]+)#L(\d+),(\d+)\)/g;

export function linkByCommand(hover: vscode.Hover): vscode.Hover {
  for (const part of hover.contents) {
    if (part instanceof vscode.MarkdownString) {
      part.isTrusted = { enabledCommands: [FOLLOW_LINK, OPEN_COMPARISON] };
      part.value = part.value.replace(DROPPED_LINK, (_, uri: string, line: string, column: string) => {
        // VS Code decodes a command's arguments twice, which would undo the URI's own escapes.
        const args = JSON.stringify([Buffer.from(uri).toString("base64url"), Number(line) - 1, Number(column) - 1]);
        return `](command:${FOLLOW_LINK}?${encodeURIComponent(args)})`;
      });
    }
  }
  return hover;
}

export async function followLink(encoded: string, line: number, column: number): Promise<void> {
  const uri = vscode.Uri.parse(Buffer.from(encoded, "base64url").toString());
  const isOpen = vscode.workspace.textDocuments.some((each) => each.uri.toString() === uri.toString());
  if (isOpen || [CONDENSED_SCHEME, PRINTED_SCHEME].includes(uri.scheme)) {
    await vscode.window.showTextDocument(uri, { selection: new vscode.Range(line, column, line, column) });
  }
}
