// Completion that opens at a snippet's stops.

import * as vscode from "vscode";

export async function suggest(): Promise<void> {
  // With `auto`, an empty list shows no message.
  await vscode.commands.executeCommand("editor.action.triggerSuggest", { auto: true });
  await vscode.commands.executeCommand("editor.action.triggerParameterHints");
}

export async function suggestAtNextStop(): Promise<void> {
  await vscode.commands.executeCommand("jumpToNextSnippetPlaceholder");
  await suggest();
}
