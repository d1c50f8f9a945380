// Finds HLO in plain-text files. VS Code's own `firstLine` rule loses to the extension `.txt`.

import * as vscode from "vscode";
import { CONDENSED_SCHEME, PRINTED_SCHEME } from "./protocol";

export const HEAD_LENGTH = 16_384;

/** Whether the first line that is neither blank nor a comment opens a module. */
export function startsModule(head: string): boolean {
  const first = head.split(/[\r\n]/).find((line) => !/^\s*(\/\/|#|$)/.test(line));
  return /^\s*HloModule\s+%?[A-Za-z_]/.test(first ?? "");
}

/** Calls `onHlo` for each HLO document, now and as they are opened. */
export function watchDocuments(onHlo: () => void): vscode.Disposable {
  // A change of language reopens a document. One that has been HLO is plain text by the user's choice.
  const wasHlo = new WeakSet<vscode.TextDocument>();

  function examine(document: vscode.TextDocument): void {
    if (document.languageId === "hlo") {
      wasHlo.add(document);
      onHlo();
    } else if (!wasHlo.has(document) && isUnmarkedHlo(document)) {
      void vscode.languages.setTextDocumentLanguage(document, "hlo");
    }
  }

  vscode.workspace.textDocuments.forEach(examine);
  return vscode.Disposable.from(
    vscode.workspace.onDidOpenTextDocument(examine),
    vscode.workspace.onDidChangeTextDocument(({ document }) => {
      if (document.isUntitled) {
        examine(document);
      }
    }),
  );
}

function isUnmarkedHlo(document: vscode.TextDocument): boolean {
  const isOurs = [CONDENSED_SCHEME, PRINTED_SCHEME].includes(document.uri.scheme);
  return isOurs || (document.languageId === "plaintext" && startsModule(headOf(document)));
}

function headOf(document: vscode.TextDocument): string {
  return document.getText(new vscode.Range(new vscode.Position(0, 0), document.positionAt(HEAD_LENGTH)));
}
