// Running a module. The server keeps the values, and gives them as hints and in hovers.

import * as vscode from "vscode";
import type * as lsp from "vscode-languageclient";
import { withoutLinks } from "./messages";
import { toLocation, type Place } from "./protocol";
import type { Server } from "./server";

export interface Run extends Place {
  seed?: number;
  iterations?: number[];
  findNan?: boolean;
}

export async function run(server: Server, wanted: Run): Promise<void> {
  const title = wanted.findNan ? "Looking for the first NaN" : "Running the module";
  const answer = await vscode.window.withProgress(
    { location: vscode.ProgressLocation.Notification, title, cancellable: true },
    (_, token) => server.execute<{ message: string; location: lsp.Location | null } | null>("run", wanted, token),
  );
  if (answer?.location) {
    const { uri, range } = toLocation(answer.location);
    await vscode.window.showTextDocument(uri, { selection: range });
  }
  if (answer) {
    void vscode.window.showInformationMessage(withoutLinks(answer.message));
  }
}

export async function pickIteration(server: Server, wanted: Run): Promise<void> {
  const typed = await vscode.window.showInputBox({
    title: "Show the values of an iteration",
    prompt: "Its number, from 0. For a loop in a loop, give both, outermost first",
    value: wanted.iterations?.join(", ") ?? "",
    validateInput: (text) => (/^ *\d{1,9}([, ]+\d{1,9})* *$/.test(text) ? undefined : "Such as 3, or 3, 1"),
  });
  if (typed) {
    await run(server, { ...wanted, iterations: typed.trim().split(/[, ]+/).map(Number) });
  }
}
