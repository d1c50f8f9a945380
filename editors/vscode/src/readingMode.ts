// Hides metadata, backend configs and tiling, and folds the stack-frame tables. The text is never changed.

import * as vscode from "vscode";
import { reasonOf } from "./messages";
import type { Server } from "./server";

const MARGIN_LINES = 150;
const PAUSE_MS = 60;

interface Reply {
  version: number;
  ranges: [line: number, start: number, end: number][];
  tables: [first: number, last: number][];
}

interface Hidden {
  version: number;
  first: number;
  last: number;
  ranges: vscode.Range[];
  tables: Reply["tables"];
}

export class ReadingMode {
  private on = false;
  private pause: NodeJS.Timeout | undefined;
  private hidden = new WeakMap<vscode.TextEditor, Hidden>();
  /** For each document, the lines of the tables' titles that were folded. */
  private readonly folded = new WeakMap<vscode.TextDocument, Set<number>>();
  private readonly decoration = vscode.window.createTextEditorDecorationType({
    // There is no option for hiding text, but this one goes into the style sheet as it is.
    textDecoration: "none; display: none",
    rangeBehavior: vscode.DecorationRangeBehavior.ClosedClosed,
  });
  private readonly status = vscode.window.createStatusBarItem("hlo.readingMode", vscode.StatusBarAlignment.Right, 101);
  private readonly listeners: vscode.Disposable;

  constructor(private readonly server: Server) {
    this.status.name = "HLO Reading Mode";
    this.status.command = "hlo.toggleReadingMode";
    const soon = () => {
      if (this.on) {
        clearTimeout(this.pause);
        this.pause = setTimeout(() => void this.update(), PAUSE_MS);
      }
    };
    this.listeners = vscode.Disposable.from(
      vscode.window.onDidChangeActiveTextEditor(() => void this.update()),
      vscode.workspace.onDidOpenTextDocument(() => void this.update()),
      vscode.window.onDidChangeVisibleTextEditors(soon),
      vscode.window.onDidChangeTextEditorVisibleRanges(soon),
      vscode.workspace.onDidChangeTextDocument(soon),
      vscode.languages.onDidChangeDiagnostics(soon),
      vscode.window.onDidChangeTextEditorSelection(({ textEditor }) => {
        this.paint(textEditor);
      }),
      vscode.workspace.onDidChangeConfiguration((change) => {
        if (change.affectsConfiguration("hlo.readingMode")) {
          this.hidden = new WeakMap();
          soon();
        }
      }),
    );
    this.showState();
  }

  async toggle(): Promise<void> {
    this.on = !this.on;
    this.hidden = new WeakMap();
    for (const editor of vscode.window.visibleTextEditors) {
      editor.setDecorations(this.decoration, []);
    }
    await this.update();
  }

  dispose(): void {
    clearTimeout(this.pause);
    vscode.Disposable.from(this.listeners, this.status, this.decoration).dispose();
  }

  private showState(): void {
    this.status.text = this.on ? "$(eye-closed) Reading mode: on" : "$(eye) Reading mode: off";
    this.status.tooltip = `${this.on ? "Show" : "Hide"} metadata, backend_config, tiling and stack frames (Ctrl+Alt+H)`;
    if (isReadable(vscode.window.activeTextEditor)) {
      this.status.show();
    } else {
      this.status.hide();
    }
  }

  private async update(): Promise<void> {
    this.showState();
    try {
      for (const editor of this.on ? vscode.window.visibleTextEditors.filter(isReadable) : []) {
        await this.fetch(editor);
        this.paint(editor);
      }
      await this.foldTables();
    } catch (error) {
      this.server.log.info(`Reading mode was not updated: ${reasonOf(error)}`);
    }
  }

  private async fetch(editor: vscode.TextEditor): Promise<void> {
    const { document, visibleRanges } = editor;
    const top = visibleRanges[0]?.start.line ?? 0;
    const bottom = visibleRanges.at(-1)?.end.line ?? 0;
    const known = this.hidden.get(editor);
    const slack = MARGIN_LINES / 2;
    if (known?.version === document.version && known.first <= top - slack && bottom + slack <= known.last) {
      return;
    }
    const [first, last] = [top - MARGIN_LINES, bottom + MARGIN_LINES];
    const { version, ranges, tables } = await this.server.execute<Reply>("hiddenRanges", {
      uri: document.uri.toString(),
      firstLine: Math.max(first, 0),
      lastLine: Math.min(last, document.lineCount - 1),
      hide: vscode.workspace.getConfiguration("hlo").get("readingMode.hide"),
    });
    if (this.on && version === document.version) {
      const spans = ranges.map(([line, start, end]) => new vscode.Range(line, start, line, end));
      this.hidden.set(editor, { version, first, last, ranges: spans, tables });
    }
  }

  /** What a cursor touches stays in view, so that nobody types blind. So does an error. */
  private paint(editor: vscode.TextEditor): void {
    const hidden = this.hidden.get(editor);
    if (hidden?.version === editor.document.version) {
      const errors = vscode.languages
        .getDiagnostics(editor.document.uri)
        .filter(({ severity }) => severity === vscode.DiagnosticSeverity.Error);
      const needed = [...editor.selections, ...errors.map(({ range }) => range)];
      const unneeded = hidden.ranges.filter((range) => !needed.some((each) => each.intersection(range)));
      editor.setDecorations(this.decoration, unneeded);
    }
  }

  /** VS Code folds only in the active editor, so another catches up when it becomes that. */
  private async foldTables(): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    if (!editor) {
      return;
    }
    const { document } = editor;
    const folded = this.folded.get(document) ?? new Set();
    const hidden = this.hidden.get(editor);
    if (!this.on) {
      this.folded.delete(document);
      await fold("editor.unfold", [...folded]);
    } else if (hidden?.version === document.version) {
      // Each is folded once, so one that the user opens stays open.
      const fresh = hidden.tables.filter(([first]) => !folded.has(first));
      const titles = fresh.flatMap(([first, last]) => titleLines(document, first, last));
      this.folded.set(document, new Set([...folded, ...titles]));
      await fold("editor.fold", titles);
    }
  }
}

/** Condensed and compared texts have nothing to hide. */
function isReadable(editor: vscode.TextEditor | undefined): boolean {
  return editor?.document.languageId === "hlo" && !/^hlo-(condensed|comparison)$/.test(editor.document.uri.scheme);
}

function titleLines(document: vscode.TextDocument, first: number, last: number): number[] {
  const lines = Array.from({ length: last - first + 1 }, (_, index) => first + index);
  return lines.filter((line) => /^\s*[A-Za-z]/.test(document.lineAt(line).text));
}

async function fold(command: string, selectionLines: number[]): Promise<void> {
  if (selectionLines.length > 0) {
    await vscode.commands.executeCommand(command, { selectionLines, levels: 1, direction: "down" });
  }
}
