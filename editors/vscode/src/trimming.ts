// "Tidy" and "Copy as a C++ test". Neither changes the document.

import * as vscode from "vscode";
import { showNewDocument, warn } from "./messages";
import { placeOf, type NewText } from "./protocol";
import type { Server } from "./server";

const STRIPPABLE = [
  { label: "Layouts", strip: "layout" },
  { label: "Backend configs", strip: "backend-config" },
  { label: "Shardings", strip: "sharding" },
];

export async function tidy(server: Server, editor: vscode.TextEditor): Promise<void> {
  const picked = await vscode.window.showQuickPick(STRIPPABLE, {
    title: "Tidy",
    placeHolder: "Metadata is always left out. Tick what else should go, then press Enter",
    canPickMany: true,
  });
  if (picked) {
    const strip = picked.map((each) => each.strip);
    const { text, warnings } = await server.execute<NewText>("tidy", { ...placeOf(editor), strip });
    await showNewDocument(text, "hlo", vscode.ViewColumn.Beside);
    warnings.forEach(warn);
  }
}

export async function copyAsTest(server: Server, editor: vscode.TextEditor, part: object = {}): Promise<void> {
  const { text, warnings } = await server.execute<NewText>("cppTest", { ...placeOf(editor), ...part });
  await vscode.env.clipboard.writeText(text);
  void vscode.window.showInformationMessage(`Copied a C++ test of ${text.trimEnd().split("\n").length} lines.`);
  warnings.forEach(warn);
}
