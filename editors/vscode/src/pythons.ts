// Where the server may look for jaxlib. It asks only when it has a proto or StableHLO to read.

import { existsSync } from "node:fs";
import { join } from "node:path";
import * as vscode from "vscode";
import { expanded } from "./program";

export const XLA_PYTHON = "hlo-lsp.xlaPython";

const INTERPRETER = process.platform === "win32" ? "Scripts/python.exe" : "bin/python";

interface PythonExtension {
  environments: { getActiveEnvironmentPath(resource?: vscode.Uri): { path: string } };
}

/** The Python that the user named, or else those of a trusted workspace, for the server to try in turn. */
export async function xlaPythons(): Promise<string | string[]> {
  const [named] = expanded([vscode.workspace.getConfiguration().get(XLA_PYTHON, "")]);
  if (named) {
    return named;
  }
  const folders = vscode.workspace.isTrusted ? (vscode.workspace.workspaceFolders ?? []) : [];
  const selected = await Promise.all(folders.map(({ uri }) => selectedPython(uri)));
  const local = folders.flatMap(({ uri }) => [".venv", "venv"].map((name) => join(uri.fsPath, name, INTERPRETER)));
  return [...new Set([...selected, ...local])].filter((path) => existsSync(path));
}

/** The one chosen with "Python: Select Interpreter", or "". */
async function selectedPython(folder: vscode.Uri): Promise<string> {
  try {
    const python = await vscode.extensions.getExtension<PythonExtension>("ms-python.python")?.activate();
    return python?.environments.getActiveEnvironmentPath(folder).path ?? "";
  } catch {
    return "";
  }
}
