// The server's graph of an instruction, which asks for more nodes as the user opens it up.

import * as vscode from "vscode";
import type { CondensedDumps } from "./condensed";
import { PagePanel, type Message, type Page } from "./pagePanel";
import { placeOf, type Place } from "./protocol";
import type { Server } from "./server";

const SPARE_NODES = 300;

export class GraphView extends PagePanel {
  private static current: GraphView | undefined;

  /** Opens the view on the instruction at the cursor, or turns the open one to it. */
  static async show(server: Server, dumps: CondensedDumps, editor: vscode.TextEditor): Promise<void> {
    const place = placeOf(editor);
    const page = await server.execute<Page<{ focus: string }>>("graphPage", place);
    const view = (GraphView.current ??= new GraphView(server, dumps, editor, place, page.data.focus));
    view.place = place;
    view.focus = page.data.focus;
    view.load(editor, page);
  }

  private constructor(
    server: Server,
    dumps: CondensedDumps,
    editor: vscode.TextEditor,
    /** Picks the module, wherever the cursor goes. */
    private place: Place,
    private focus: string,
  ) {
    super("Graph", server, dumps, editor);
    this.listeners.push(new vscode.Disposable(() => (GraphView.current = undefined)));
  }

  protected freshData(token: vscode.CancellationToken): Promise<unknown> {
    return this.server.execute("graph", { ...this.place, node: this.focus, spare: SPARE_NODES }, token);
  }

  protected override edited(changes: readonly vscode.TextDocumentContentChangeEvent[]): void {
    const { position } = this.place;
    for (const { range, text } of changes) {
      if (range.end.line < position.line) {
        position.line += text.split("\n").length - 1 - (range.end.line - range.start.line);
      }
    }
  }

  protected override async receive(message: Message): Promise<void> {
    if (message.type === "fetch" && typeof message.node === "string") {
      const wanted = { ...this.place, node: message.node, depth: 1, spare: SPARE_NODES };
      await this.panel.webview.postMessage({ type: "nodes", data: await this.server.execute("graph", wanted) });
    } else {
      await super.receive(message);
    }
  }
}
