// Chooses the program to run: the user's own server, or the bundled one under a suitable Python.

import { execFile } from "node:child_process";
import { homedir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import * as vscode from "vscode";

export interface Program {
  command: string;
  args: string[];
  cwd: string;
}

export const PROGRAM_SETTINGS = ["hlo-lsp.python", "hlo-lsp.serverCommand"];

const OLDEST_MINOR = 11;
const PROBE_TIMEOUT_MS = 30_000;
const WORKSPACE_FOLDER = "${workspaceFolder}";
const PYTHONS =
  process.platform === "win32"
    ? ["py", "python", "python3"]
    : ["python3", "python", "python3.14", "python3.13", "python3.12", "python3.11"];

/** Throws an error that tells the user what to do if there is nothing to run. */
export async function findProgram(extensionPath: string): Promise<Program> {
  // Never the workspace: Windows looks there for programs, and pyenv for a version to run.
  const cwd = extensionPath;
  const settings = vscode.workspace.getConfiguration("hlo-lsp");
  const [command, ...args] = expanded(settings.get<string[]>("serverCommand", []));
  if (command) {
    return { command, args, cwd };
  }
  const [chosen] = expanded([settings.get("python", "")]);
  const python = chosen ? await checkedPython(chosen, cwd) : await pythonOnPath(cwd);
  return { command: python, args: ["-I", "-S", "-X", "utf8", join(extensionPath, "server", "launch.py")], cwd };
}

/** Empty if the words point into a workspace that is missing or not trusted. */
export function expanded(words: string[]): string[] {
  const folder = vscode.workspace.isTrusted ? vscode.workspace.workspaceFolders?.[0]?.uri.fsPath : undefined;
  if (!folder && words.some((word) => word.includes(WORKSPACE_FOLDER))) {
    return [];
  }
  return words.map((word) => word.replace(/^~(?=[/\\])/, homedir).replaceAll(WORKSPACE_FOLDER, () => folder ?? ""));
}

async function checkedPython(python: string, cwd: string): Promise<string> {
  const problem = await problemWith(python, cwd);
  if (problem) {
    throw new Error(`"${python}" ${problem}. Set hlo-lsp.python to Python 3.${OLDEST_MINOR} or newer, or clear it.`);
  }
  return python;
}

async function pythonOnPath(cwd: string): Promise<string> {
  for (const python of PYTHONS) {
    if (!(await problemWith(python, cwd))) {
      return python;
    }
  }
  throw new Error(
    `HLO needs Python 3.${OLDEST_MINOR} or newer, and there is none on PATH. ` +
      "Install it and restart VS Code, or give its path in the setting hlo-lsp.python.",
  );
}

async function problemWith(python: string, cwd: string): Promise<string | undefined> {
  let output;
  try {
    output = await promisify(execFile)(python, ["--version"], { cwd, timeout: PROBE_TIMEOUT_MS });
  } catch {
    return "could not be run";
  }
  const version = /^Python (\d+)\.(\d+)/m.exec(output.stdout + output.stderr);
  if (!version) {
    return "is not Python";
  }
  return Number(version[1]) === 3 && Number(version[2]) >= OLDEST_MINOR ? undefined : `is ${version[0]}`;
}
