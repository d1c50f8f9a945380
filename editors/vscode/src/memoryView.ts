// The server's memory page. It stays on one module, and follows the cursor within it.

import * as vscode from "vscode";
import type * as lsp from "vscode-languageclient";
import { Anchor } from "./anchor";
import type { CondensedDumps } from "./condensed";
import { PagePanel, type Page } from "./pagePanel";
import { CONDENSED_SCHEME, placeOf, toLocation, toPosition, type ModuleAt, type Place } from "./protocol";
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
    const place = placeOf(editor);
    const page = await server.execute<Page>("memoryPage", place);
    const { document } = editor;
    const module = document.uri.scheme === CONDENSED_SCHEME ? undefined : await server.execute<ModuleAt>("moduleAt", place);
    const view = (MemoryView.current ??= new MemoryView(server, dumps, editor));
    view.load(editor, page, module && new Anchor(document, toLocation({ ...place, ...module }).range));
  }

  private constructor(server: Server, dumps: CondensedDumps, editor: vscode.TextEditor) {
    super("Memory", server, dumps, editor);
    this.listeners.push(new vscode.Disposable(() => (MemoryView.current = undefined)));
  }

  protected async freshData(place: Place, token: vscode.CancellationToken): Promise<unknown> {
    if (this.anchor?.isGone) {
      throw new Error("Its module was deleted");
    }
    return (await this.server.execute<Page>("memoryPage", { ...place, dataOnly: true }, token)).data;
  }

  protected override cursorMoved(): void {
    const line = this.dumps.lineInWhole(this.editor.document.uri, this.editor.selection.active.line);
    void this.panel.webview.postMessage({ type: "cursor", line });
  }
}
