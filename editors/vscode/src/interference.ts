// "Do these two interfere?": of the instructions at two cursors, or of a marked one and the one at the cursor.

import * as vscode from "vscode";
import type * as lsp from "vscode-languageclient";
import { peek, withoutLinks } from "./messages";
import { fromPosition } from "./protocol";
import type { Server } from "./server";

interface Answer {
  message: string;
  locations: lsp.Location[];
}

export class Interference {
  private mark: { document: vscode.TextDocument; position: vscode.Position; shown: vscode.Disposable } | undefined;
  private readonly listener = vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
    if (document === this.mark?.document && contentChanges.length > 0) {
      this.unmark();
    }
  });

  constructor(private readonly server: Server) {}

  async ask(editor: vscode.TextEditor): Promise<void> {
    const marked = this.mark?.document === editor.document ? [this.mark.position] : [];
    const cursors = editor.selections.map((selection) => selection.active);
    const [first, second] = (cursors.length > 1 ? cursors : [...marked, ...cursors]).map(fromPosition);
    this.unmark();
    if (!first || !second) {
      this.markCursor(editor);
      return;
    }
    const uri = editor.document.uri.toString();
    const { message, locations } = await this.server.execute<Answer>("interference", { uri, first, second });
    const buttons = locations.length > 0 ? ["Show Where"] : [];
    if (await vscode.window.showInformationMessage(withoutLinks(message), ...buttons)) {
      await peek(uri, second, locations);
    }
  }

  dispose(): void {
    this.unmark();
    this.listener.dispose();
  }

  private markCursor(editor: vscode.TextEditor): void {
    const position = editor.selection.active;
    const backgroundColor = new vscode.ThemeColor("editor.findMatchHighlightBackground");
    const highlight = vscode.window.createTextEditorDecorationType({ backgroundColor, isWholeLine: true });
    editor.setDecorations(highlight, [new vscode.Range(position, position)]);
    const prompt = vscode.window.createStatusBarItem("hlo.interference", vscode.StatusBarAlignment.Left);
    prompt.text = `Line ${position.line + 1} is marked. Put the cursor on the other instruction, then click here`;
    prompt.tooltip = 'Or run "HLO: Do These Two Interfere?" again';
    prompt.command = "hlo.interference";
    prompt.backgroundColor = new vscode.ThemeColor("statusBarItem.warningBackground");
    prompt.show();
    this.mark = { document: editor.document, position, shown: vscode.Disposable.from(highlight, prompt) };
  }

  private unmark(): void {
    this.mark?.shown.dispose();
    this.mark = undefined;
  }
}
