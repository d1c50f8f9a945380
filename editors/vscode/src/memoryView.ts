// The server's memory page, in a panel that follows an editor's cursor and edits.

import * as vscode from "vscode";
import { reasonOf } from "./messages";
import { placeOf } from "./protocol";
import type { Server } from "./server";

const EDIT_PAUSE_MS = 400;

interface Page {
  html?: string;
  data: unknown;
}

export class MemoryView {
  private static current: MemoryView | undefined;

  private readonly panel = vscode.window.createWebviewPanel(
    "hlo.memory",
    "Memory",
    { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true },
    { enableScripts: true, retainContextWhenHidden: true, localResourceRoots: [] },
  );
  private pause: NodeJS.Timeout | undefined;
  private request = new vscode.CancellationTokenSource();
  private stale = false;

  /** Opens the view on an editor, or turns the open one to it. */
  static async show(server: Server, editor: vscode.TextEditor): Promise<void> {
    // Asked first, so that a refusal opens no empty panel.
    const page = await server.execute<Page>("memoryPage", placeOf(editor));
    const view = (MemoryView.current ??= new MemoryView(server, editor));
    view.load(editor, page);
  }

  private constructor(
    private readonly server: Server,
    private editor: vscode.TextEditor,
  ) {
    const listeners = vscode.Disposable.from(
      vscode.window.onDidChangeTextEditorSelection(({ textEditor }) => {
        if (textEditor.document === this.editor.document) {
          this.editor = textEditor;
          this.sendCursor();
        }
      }),
      vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
        if (document === this.editor.document && contentChanges.length > 0) {
          this.stale = true;
          this.updateSoon();
        }
      }),
      vscode.workspace.onDidCloseTextDocument((document) => {
        if (document === this.editor.document) {
          this.panel.dispose();
        }
      }),
      this.panel.onDidChangeViewState(() => {
        this.updateSoon();
      }),
      this.panel.webview.onDidReceiveMessage((message: { type?: unknown; line?: unknown }) => {
        if (message.type === "reveal" && typeof message.line === "number" && message.line >= 0) {
          void this.reveal(message.line);
        }
      }),
    );
    this.panel.onDidDispose(() => {
      this.cancelUpdate();
      listeners.dispose();
      MemoryView.current = undefined;
    });
  }

  private load(editor: vscode.TextEditor, page: Page): void {
    this.cancelUpdate();
    this.editor = editor;
    this.stale = false;
    this.panel.title = this.title();
    this.panel.webview.html = page.html ?? "";
    this.panel.reveal(undefined, true);
  }

  private title(): string {
    return `Memory: ${this.editor.document.uri.path.split("/").pop() ?? ""}`;
  }

  private sendCursor(): void {
    void this.panel.webview.postMessage({ type: "cursor", line: this.editor.selection.active.line });
  }

  private cancelUpdate(): void {
    clearTimeout(this.pause);
    this.request.cancel();
  }

  private updateSoon(): void {
    if (this.stale && this.panel.visible) {
      this.cancelUpdate();
      this.pause = setTimeout(() => void this.update(), EDIT_PAUSE_MS);
    }
  }

  private async update(): Promise<void> {
    const { token } = (this.request = new vscode.CancellationTokenSource());
    const { version } = this.editor.document;
    let page;
    try {
      page = await this.server.execute<Page>("memoryPage", { ...placeOf(this.editor), dataOnly: true }, token);
    } catch (error) {
      // Half-typed text may have no picture. The last one stays.
      if (!token.isCancellationRequested) {
        this.panel.title = `${this.title()} (out of date)`;
        this.server.log.info(`The memory view was not updated: ${reasonOf(error)}`);
      }
      return;
    }
    if (!token.isCancellationRequested) {
      this.stale = version !== this.editor.document.version;
      this.panel.title = this.title();
      void this.panel.webview.postMessage({ type: "data", data: page.data });
    }
  }

  private async reveal(lineNumber: number): Promise<void> {
    const { document, viewColumn } = this.editor;
    const line = document.lineAt(Math.min(Math.floor(lineNumber), document.lineCount - 1));
    const start = line.range.start.translate(0, line.firstNonWhitespaceCharacterIndex);
    await vscode.window.showTextDocument(document, { viewColumn, selection: new vscode.Range(start, start) });
  }
}
