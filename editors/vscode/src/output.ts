// Runs the command line, and opens what it prints.

import { execFile } from "node:child_process";
import * as vscode from "vscode";
import { showNewDocument, warn } from "./messages";
import { findProgram } from "./program";

const MOST_BYTES = 512 * 1024 * 1024;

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
  const output = await vscode.window.withProgress(progress, (_, token) => {
    return new Promise<string | undefined>((resolve, reject) => {
      const child = execFile(command, [...args, ...words], { cwd, maxBuffer: MOST_BYTES }, (error, stdout, stderr) => {
        if (token.isCancellationRequested && !(hasPartialResult && stdout)) {
          resolve(undefined);
        } else if (error && !stdout) {
          reject(new Error(stderr.trim() || error.message));
        } else {
          if (stderr.trim()) {
            warn(stderr.trim());
          }
          resolve(stdout);
        }
      });
      // A program that ends early says why itself.
      child.stdin?.on("error", () => undefined).end(input);
      token.onCancellationRequested(() => child.kill());
    });
  });
  if (output !== undefined) {
    await showNewDocument(output, language);
  }
}
