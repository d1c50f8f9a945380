// A dump that is too large for VS Code, as the read-only parts that the server makes of it.

import * as vscode from "vscode";
import type * as lsp from "vscode-languageclient";
import { withoutIcons } from "./messages";
import { CONDENSED_SCHEME, toLocation } from "./protocol";
import type { Server } from "./server";

interface Part {
  uri: string;
  firstLine: number;
  lineCount: number;
  title: string;
}

interface Reply {
  entry: lsp.Location;
  text: string;
  parts: Part[];
}

export class CondensedDumps {
  /** By the dump's path. */
  private readonly parts = new Map<string, Part[]>();
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  private readonly status = vscode.window.createStatusBarItem("hlo.part", vscode.StatusBarAlignment.Left);
  private readonly listeners = vscode.Disposable.from(
    vscode.workspace.registerTextDocumentContentProvider(CONDENSED_SCHEME, {
      onDidChange: this.changed.event,
      provideTextDocumentContent: async (uri, token) => (await this.read(uri, token)).text,
    }),
    vscode.window.onDidChangeActiveTextEditor(() => {
      this.showPart();
    }),
    vscode.window.onDidChangeTextEditorSelection(() => {
      this.showPart();
    }),
  );

  constructor(private readonly server: Server) {
    this.status.name = "HLO Part";
    this.status.command = "hlo.goToPart";
  }

  /** Without a file: that of the active tab, or else one that the user picks. */
  async open(given?: vscode.Uri): Promise<void> {
    const file = given ?? activeFile() ?? (await vscode.window.showOpenDialog({ title: "A dump to condense" }))?.[0];
    if (!file) {
      return;
    }
    const progress = { location: vscode.ProgressLocation.Notification, title: "Reading the dump", cancellable: true };
    const { entry } = await vscode.window.withProgress(progress, (_, token) => this.read(file, token));
    // The file may have changed since these were read.
    for (const { uri } of vscode.workspace.textDocuments) {
      if (uri.scheme === CONDENSED_SCHEME && uri.path === file.path) {
        this.changed.fire(uri);
      }
    }
    const { uri, range } = toLocation(entry);
    await vscode.window.showTextDocument(uri, { selection: range, preview: false });
  }

  async pickPart(editor: vscode.TextEditor): Promise<void> {
    const items = this.partsOf(editor.document.uri).map(({ title, uri }) => ({ label: withoutIcons(title), uri }));
    const picked = await vscode.window.showQuickPick(items, { title: "Go to a part of the dump" });
    if (picked) {
      await vscode.window.showTextDocument(vscode.Uri.parse(picked.uri));
    }
  }

  /** The server's pages count lines in the whole dump. Any other document is its own whole. */
  lineInWhole(uri: vscode.Uri, line: number): number {
    return line + (this.partOf(uri)?.firstLine ?? 0);
  }

  /** Where a line of the whole that `uri` belongs to is shown. */
  locate(uri: vscode.Uri, line: number): { uri: vscode.Uri; line: number } {
    const part = this.partsOf(uri).find(({ firstLine, lineCount }) => line < firstLine + lineCount);
    return part ? { uri: vscode.Uri.parse(part.uri), line: line - part.firstLine } : { uri, line };
  }

  dispose(): void {
    this.listeners.dispose();
    this.status.dispose();
  }

  private async read(uri: vscode.Uri, token: vscode.CancellationToken): Promise<Reply> {
    const reply = await this.server.execute<Reply>("condensedText", { uri: uri.toString() }, token);
    this.parts.set(uri.path, reply.parts);
    return reply;
  }

  private partsOf(uri: vscode.Uri): Part[] {
    return (uri.scheme === CONDENSED_SCHEME ? this.parts.get(uri.path) : undefined) ?? [];
  }

  private partOf(uri: vscode.Uri): Part | undefined {
    return this.partsOf(uri)[Number(uri.query) - 1];
  }

  private showPart(): void {
    const editor = vscode.window.activeTextEditor;
    const part = editor && this.partOf(editor.document.uri);
    if (part) {
      const { uri } = editor.document;
      // Hover speaks of the dump's lines, which the margin does not show.
      const line = part.firstLine + editor.selection.active.line + 1;
      this.status.text = `$(list-ordered) Condensed: part ${uri.query} of ${this.partsOf(uri).length}, line ${line} of the dump`;
      this.status.tooltip = `${part.title}. Read-only, without metadata, backend_config or tiling. Click for another part.`;
      this.status.show();
    } else {
      this.status.hide();
    }
  }
}

export function sameWhole(one: vscode.Uri, other: vscode.Uri): boolean {
  const whole = (uri: vscode.Uri) => (uri.scheme === CONDENSED_SCHEME ? uri.with({ query: "" }) : uri).toString();
  return whole(one) === whole(other);
}

/** A tab knows its file even when the extension is not given the document. */
function activeFile(): vscode.Uri | undefined {
  const input = vscode.window.tabGroups.activeTabGroup.activeTab?.input;
  const uri = input instanceof vscode.TabInputText ? input.uri : undefined;
  return uri && ["file", CONDENSED_SCHEME].includes(uri.scheme) ? uri.with({ scheme: "file", query: "" }) : undefined;
}
