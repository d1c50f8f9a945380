// One of the server's pages, in a panel that follows an editor's edits and leads back to its lines.

import * as vscode from "vscode";
import { lineAfter, type Anchor, type Change } from "./anchor";
import { sameWhole, type CondensedDumps } from "./condensed";
import { reasonOf, warn } from "./messages";
import { CONDENSED_SCHEME, fileName, fromPosition, placeOf, type Place } from "./protocol";
import type { Server } from "./server";

const EDIT_PAUSE_MS = 400;

export interface Page<Data = unknown> {
  html?: string;
  data: Data;
}

export interface Message {
  type?: unknown;
  line?: unknown;
  node?: unknown;
}

export abstract class PagePanel {
  protected readonly panel: vscode.WebviewPanel;
  protected readonly listeners: vscode.Disposable[];
  private pause: NodeJS.Timeout | undefined;
  private request = new vscode.CancellationTokenSource();
  /** What the page is about. A condensed dump has none, since it cannot be edited. */
  protected anchor: Anchor | undefined;
  /** The edits that the page does not show yet. */
  private unseen: Change[] = [];

  protected constructor(
    private readonly name: string,
    protected readonly server: Server,
    protected readonly dumps: CondensedDumps,
    protected editor: vscode.TextEditor,
  ) {
    this.panel = vscode.window.createWebviewPanel(
      `hlo.${name.toLowerCase()}`,
      name,
      { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true },
      { enableScripts: true, retainContextWhenHidden: true, localResourceRoots: [] },
    );
    this.listeners = [
      vscode.window.onDidChangeTextEditorSelection(({ textEditor }) => {
        if (sameWhole(textEditor.document.uri, this.editor.document.uri)) {
          this.editor = textEditor;
          this.followCursor();
        }
      }),
      vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
        if (document === this.editor.document && contentChanges.length > 0) {
          for (const change of contentChanges) {
            this.anchor?.follow(change);
            this.unseen.push(change);
          }
          this.updateSoon();
        }
      }),
      vscode.workspace.onDidCloseTextDocument((document) => {
        // A part closes whenever another takes its tab.
        if (document === this.editor.document && document.uri.scheme !== CONDENSED_SCHEME) {
          this.panel.dispose();
        }
      }),
      this.panel.onDidChangeViewState(() => {
        this.updateSoon();
      }),
      this.panel.webview.onDidReceiveMessage((message: Message) => {
        this.receive(message).catch((error: unknown) => {
          warn(reasonOf(error));
        });
      }),
    ];
    this.panel.onDidDispose(() => {
      this.cancelUpdate();
      vscode.Disposable.from(...this.listeners).dispose();
    });
  }

  /** The page's data for the text as it is now. `place` is where the anchor starts. */
  protected abstract freshData(place: Place, token: vscode.CancellationToken): Promise<unknown>;
  protected cursorMoved?(): void;
  protected updated?(data: unknown): void;

  protected get isStale(): boolean {
    return this.unseen.length > 0;
  }

  protected get place(): Place {
    const place = placeOf(this.editor);
    return this.anchor ? { ...place, position: fromPosition(this.anchor.position) } : place;
  }

  /** Where a line that the page names is now. */
  protected currentLine(line: number): number {
    return lineAfter(line, this.unseen);
  }

  protected load(editor: vscode.TextEditor, page: Page, anchor?: Anchor): void {
    this.cancelUpdate();
    this.editor = editor;
    this.anchor = anchor;
    this.unseen = [];
    this.panel.title = this.title();
    // VS Code ignores a page that it has already, however far the user has moved within it.
    this.panel.webview.html = `${page.html ?? ""}<!-- ${Date.now()} -->`;
    this.panel.reveal(undefined, true);
  }

  protected async receive({ type, line }: Message): Promise<void> {
    if (type === "reveal" && typeof line === "number" && line >= 0) {
      await this.reveal(this.currentLine(Math.floor(line)));
    }
  }

  private title(): string {
    return `${this.name}: ${fileName(this.editor.document.uri)}`;
  }

  private cancelUpdate(): void {
    clearTimeout(this.pause);
    this.request.cancel();
  }

  private followCursor(): void {
    if (!this.isStale) {
      this.cursorMoved?.();
    }
  }

  protected updateSoon(): void {
    if (this.isStale && this.panel.visible) {
      this.cancelUpdate();
      this.pause = setTimeout(() => void this.update(), EDIT_PAUSE_MS);
    }
  }

  private async update(): Promise<void> {
    const { token } = (this.request = new vscode.CancellationTokenSource());
    const { version } = this.editor.document;
    let data;
    try {
      data = await this.freshData(this.place, token);
    } catch (error) {
      // Half-typed text may have no picture. The last one stays.
      if (!token.isCancellationRequested) {
        this.panel.title = `${this.title()} (out of date)`;
        this.server.log.info(`${this.title()} was not updated: ${reasonOf(error)}`);
      }
      return;
    }
    if (!token.isCancellationRequested && version === this.editor.document.version) {
      this.unseen = [];
      this.updated?.(data);
      this.panel.title = this.title();
      void this.panel.webview.postMessage({ type: "data", data });
      this.followCursor();
    }
  }

  private async reveal(lineInWhole: number): Promise<void> {
    const shown = this.dumps.locate(this.editor.document.uri, lineInWhole);
    const document = await vscode.workspace.openTextDocument(shown.uri);
    const line = document.lineAt(Math.min(shown.line, document.lineCount - 1));
    const start = line.range.start.translate(0, line.firstNonWhitespaceCharacterIndex);
    const selection = new vscode.Range(start, start);
    this.editor = await vscode.window.showTextDocument(document, { viewColumn: this.editor.viewColumn, selection });
    this.followCursor();
  }
}
