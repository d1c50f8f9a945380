// Runs the command line, and opens what it prints.

import { execFile } from "node:child_process";
import { createInterface } from "node:readline";
import * as vscode from "vscode";
import { showNewDocument, warn, withoutLinks } from "./messages";
import { findProgram } from "./program";

const MOST_BYTES = 512 * 1024 * 1024;
// What `reduce` writes to standard error as it goes, and when it has succeeded.
const PROGRESS = /^Reducing .*\n?/gm;
const SUCCESS = /^Reduced: .*$/m;

interface Options {
  title?: string;
  input?: string;
  folder?: string | undefined;
  /** The command prints its result so far when it is stopped. */
  hasPartialResult?: boolean;
}

export async function showOutput(
  extensionPath: string,
  words: string[],
  language: string,
  { title = "Reading the module", input = "", folder, hasPartialResult = false }: Options = {},
): Promise<void> {
  const { command, args, cwd: ownFolder } = await findProgram(extensionPath);
  const cwd = folder ?? ownFolder;
  const progress = { location: vscode.ProgressLocation.Notification, title, cancellable: true };
  const output = await vscode.window.withProgress(progress, (shown, token) => {
    return new Promise<string | undefined>((resolve, reject) => {
      const child = execFile(command, [...args, ...words], { cwd, maxBuffer: MOST_BYTES }, (error, stdout, stderr) => {
        const said = stderr.replace(PROGRESS, "").trim();
        if (token.isCancellationRequested && !(hasPartialResult && stdout)) {
          resolve(undefined);
        } else if (error && !stdout) {
          reject(new Error(said || error.message));
        } else {
          tell(said);
          resolve(stdout);
        }
      });
      if (child.stderr) {
        createInterface({ input: child.stderr }).on("line", (line) => {
          if (line.match(PROGRESS)) {
            shown.report({ message: withoutLinks(line) });
          }
        });
      }
      // A program that ends early says why itself.
      child.stdin?.on("error", () => undefined).end(input);
      token.onCancellationRequested(() => child.kill());
    });
  });
  if (output !== undefined) {
    await showNewDocument(output, language);
  }
}

function tell(said: string): void {
  const success = SUCCESS.exec(said)?.[0];
  const rest = said.replace(SUCCESS, "").trim();
  if (success) {
    void vscode.window.showInformationMessage(withoutLinks(success));
  }
  if (rest) {
    warn(rest);
  }
}
