// Between VS Code's types and the protocol's, for the commands that the client library does not know.

import * as vscode from "vscode";
import type * as lsp from "vscode-languageclient";

export const CONDENSED_SCHEME = "hlo-condensed";
export const PRINTED_SCHEME = "hlo-printed";
export const COMPARISON_SCHEME = "hlo-comparison";

export interface NewText {
  text: string;
  warnings: string[];
}

export interface Place {
  uri: string;
  position: lsp.Position;
}

export interface ModuleAt {
  /** From 1, as `--module` counts. */
  number: number;
  range: lsp.Range;
}

export function fileName(uri: vscode.Uri): string {
  return uri.path.split("/").pop() ?? "";
}

export function fromPosition({ line, character }: vscode.Position): lsp.Position {
  return { line, character };
}

export function placeOf({ document, selection }: vscode.TextEditor): Place {
  return { uri: document.uri.toString(), position: fromPosition(selection.active) };
}

export function toPosition({ line, character }: lsp.Position): vscode.Position {
  return new vscode.Position(line, character);
}

export function toLocation({ uri, range }: lsp.Location): vscode.Location {
  const within = new vscode.Range(toPosition(range.start), toPosition(range.end));
  return new vscode.Location(vscode.Uri.parse(uri), within);
}
