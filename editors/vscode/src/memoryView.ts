// The server's memory page, which also follows the cursor.

import * as vscode from "vscode";
import type * as lsp from "vscode-languageclient";
import type { CondensedDumps } from "./condensed";
import { PagePanel, type Page } from "./pagePanel";
import { placeOf, toPosition } from "./protocol";
import type { Server } from "./server";

export class MemoryView extends PagePanel {
  private static current: MemoryView | undefined;

  /** Opens the view on an editor, or turns the open one to it. */
  static async show(server: Server, dumps: CondensedDumps, editor: vscode.TextEditor, lens?: lsp.Position): Promise<void> {
    if (lens) {
      // The cursor picks the module, and a file may have many.
      editor.selection = new vscode.Selection(toPosition(lens), toPosition(lens));
    }
    // Asked first, so that a refusal opens no empty panel.
    const page = await server.execute<Page>("memoryPage", placeOf(editor));
    const view = (MemoryView.current ??= new MemoryView(server, dumps, editor));
    view.load(editor, page);
  }

  private constructor(server: Server, dumps: CondensedDumps, editor: vscode.TextEditor) {
    super("Memory", server, dumps, editor);
    this.listeners.push(new vscode.Disposable(() => (MemoryView.current = undefined)));
  }

  protected async freshData(token: vscode.CancellationToken): Promise<unknown> {
    return (await this.server.execute<Page>("memoryPage", { ...placeOf(this.editor), dataOnly: true }, token)).data;
  }

  protected override cursorMoved(): void {
    const line = this.dumps.lineInWhole(this.editor.document.uri, this.editor.selection.active.line);
    void this.panel.webview.postMessage({ type: "cursor", line });
  }
}
