// Completion that opens where VS Code would not: at a snippet's stops, and right after indenting.

import * as vscode from "vscode";

/** With `auto`, an empty list shows no message. */
const openList = () => vscode.commands.executeCommand("editor.action.triggerSuggest", { auto: true });

/** A space that indents asks for a list and gets none, and VS Code does not ask again for what is typed meanwhile. */
export function suggestAfterIndenting(): vscode.Disposable {
  let indented: vscode.Position | undefined;
  return vscode.workspace.onDidChangeTextDocument(({ document, contentChanges: [change] }) => {
    if (!change || document.languageId !== "hlo" || document !== vscode.window.activeTextEditor?.document) {
      return;
    }
    const { start } = change.range;
    if (indented?.isEqual(start) && /^\w$/.test(change.text)) {
      void openList();
    }
    const indents = change.text === " " && document.lineAt(start).firstNonWhitespaceCharacterIndex > start.character;
    indented = indents ? start.translate(0, 1) : undefined;
  });
}

export async function suggest(): Promise<void> {
  await openList();
  await vscode.commands.executeCommand("editor.action.triggerParameterHints");
}

export async function suggestAtNextStop(): Promise<void> {
  await vscode.commands.executeCommand("jumpToNextSnippetPlaceholder");
  await suggest();
}
