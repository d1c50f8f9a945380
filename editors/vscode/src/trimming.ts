// "Tidy", "Copy as a C++ test" and "Reduce". None changes the document.

import * as vscode from "vscode";
import { showNewDocument, warn } from "./messages";
import { showOutput } from "./output";
import { placeOf, type ModuleAt, type NewText } from "./protocol";
import type { Server } from "./server";

const LAST_TEST = "reduce.test";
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

export async function reduce(
  server: Server,
  extensionPath: string,
  state: vscode.Memento,
  editor: vscode.TextEditor,
): Promise<void> {
  const input = editor.document.getText();
  const { number } = await server.execute<ModuleAt>("moduleAt", placeOf(editor));
  const test = await vscode.window.showInputBox({
    prompt: "A command that exits with 0 while the module in the file {} shows the bug",
    placeHolder: "./crashes.sh {}",
    value: state.get(LAST_TEST, ""),
    ignoreFocusOut: true,
  });
  if (test) {
    await state.update(LAST_TEST, test);
    const folder = vscode.workspace.isTrusted ? vscode.workspace.workspaceFolders?.[0]?.uri.fsPath : undefined;
    const options = { title: "Reducing the module", input, folder, hasPartialResult: true };
    await showOutput(extensionPath, ["reduce", "-", `--module=${number}`, `--test=${test}`], "hlo", options);
  }
}
