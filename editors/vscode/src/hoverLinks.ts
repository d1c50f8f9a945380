// VS Code drops a hover's links into a file that has no name yet, such as a reproducer. Commands work there.

import * as vscode from "vscode";

export const FOLLOW_LINK = "hlo.followLink";

const UNTITLED_LINK = /\]\((untitled:[^\s()#]+)#L(\d+),(\d+)\)/g;

export function linkByCommand(hover: vscode.Hover): vscode.Hover {
  for (const part of hover.contents) {
    if (part instanceof vscode.MarkdownString) {
      part.isTrusted = { enabledCommands: [FOLLOW_LINK] };
      part.value = part.value.replace(UNTITLED_LINK, (_, uri: string, line: string, column: string) => {
        const args = JSON.stringify([uri, Number(line) - 1, Number(column) - 1]);
        return `](command:${FOLLOW_LINK}?${encodeURIComponent(args)})`;
      });
    }
  }
  return hover;
}

export async function followLink(uri: string, line: number, column: number): Promise<void> {
  const document = vscode.workspace.textDocuments.find((each) => each.uri.toString() === uri);
  if (document) {
    await vscode.window.showTextDocument(document, { selection: new vscode.Range(line, column, line, column) });
  }
}
