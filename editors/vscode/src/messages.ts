// What the user is shown. Text from a file, or a file's name, must not turn into links or icons.

import * as vscode from "vscode";
import type * as lsp from "vscode-languageclient";
import { toLocation, toPosition } from "./protocol";

/** For a notification, where `[label](command:...)` would be a link. */
export function withoutLinks(text: string): string {
  return text.replaceAll("](", "]\u200b(");
}

/** For a list's item, where `$(name)` would be an icon. */
export function withoutIcons(text: string): string {
  return text.replaceAll("$(", "$\u200b(");
}

export function reasonOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function warn(text: string): void {
  void vscode.window.showWarningMessage(withoutLinks(text));
}

export async function showNewDocument(content: string, language: string, column?: vscode.ViewColumn): Promise<void> {
  await vscode.window.showTextDocument(await vscode.workspace.openTextDocument({ content, language }), column);
}

export async function peek(uri: string, at: lsp.Position, locations: lsp.Location[]): Promise<void> {
  const from = [vscode.Uri.parse(uri), toPosition(at)];
  await vscode.commands.executeCommand("editor.action.showReferences", ...from, locations.map(toLocation));
}

/** Undefined if the user cancels. */
export async function askDepth(): Promise<{ depth?: number } | undefined> {
  const depth = await vscode.window.showInputBox({
    title: "Extract a reproducer",
    prompt: "How many levels of operands to keep, or nothing for all. The rest become parameters.",
    validateInput: (text) => (/^\d{0,9}$/.test(text) ? undefined : "A whole number, or nothing"),
  });
  return depth === undefined ? undefined : { depth: depth ? Number(depth) : undefined };
}
