// The server's graph of an instruction, which asks for more nodes as the user opens it up.

import * as vscode from "vscode";
import { Anchor } from "./anchor";
import type { CondensedDumps } from "./condensed";
import { PagePanel, type Message, type Page } from "./pagePanel";
import { CONDENSED_SCHEME, placeOf, type Place } from "./protocol";
import type { Server } from "./server";

const SPARE_NODES = 300;

interface Graph {
  focus: string;
  nodes: { id: string; line: number }[];
}

export class GraphView extends PagePanel {
  private static current: GraphView | undefined;

  /** Opens the view on the instruction at the cursor, or turns the open one to it. */
  static async show(server: Server, dumps: CondensedDumps, editor: vscode.TextEditor): Promise<void> {
    const page = await server.execute<Page<Graph>>("graphPage", placeOf(editor));
    const view = (GraphView.current ??= new GraphView(server, dumps, editor));
    view.load(editor, page);
    view.centred(page.data);
  }

  /** The instruction at the centre. Its name finds it when its line moves, and the anchor when it is renamed. */
  private focus = "";

  private constructor(server: Server, dumps: CondensedDumps, editor: vscode.TextEditor) {
    super("Graph", server, dumps, editor);
    this.listeners.push(new vscode.Disposable(() => (GraphView.current = undefined)));
  }

  protected freshData(place: Place, token: vscode.CancellationToken): Promise<unknown> {
    const wanted = { ...place, node: this.focus, orAtPosition: !this.anchor?.isGone, spare: SPARE_NODES };
    return this.server.execute("graph", wanted, token);
  }

  protected override updated(graph: unknown): void {
    this.centred(graph as Graph);
  }

  protected override async receive(message: Message): Promise<void> {
    const { type, node, line } = message;
    if (type === "focus" && typeof node === "string" && typeof line === "number") {
      this.holdOn(node, this.currentLine(line));
      this.updateSoon();
    } else if (type === "fetch" && typeof node === "string") {
      if (this.isStale) {
        // New nodes would not match the old ones' names and lines.
        throw new Error("The graph is out of date. Double-click a box, or run Show Graph again");
      }
      const wanted = { ...this.place, node, depth: 1, spare: SPARE_NODES };
      await this.panel.webview.postMessage({ type: "nodes", data: await this.server.execute("graph", wanted) });
    } else {
      await super.receive(message);
    }
  }

  private centred({ focus, nodes }: Graph): void {
    this.holdOn(focus, nodes.find(({ id }) => id === focus)?.line ?? 0);
  }

  private holdOn(node: string, lineNumber: number): void {
    const { document } = this.editor;
    this.focus = node;
    if (document.uri.scheme !== CONDENSED_SCHEME) {
      const { range, firstNonWhitespaceCharacterIndex } = document.lineAt(Math.min(lineNumber, document.lineCount - 1));
      this.anchor = new Anchor(document, range.with(range.start.translate(0, firstNonWhitespaceCharacterIndex)));
    }
  }
}
