// Attaching a profile, and the hints that it gives to Python files.

import * as vscode from "vscode";
import { withoutIcons, withoutLinks } from "./messages";
import type { Server } from "./server";

const MOST_OFFERED = 20;

export class Profiles implements vscode.InlayHintsProvider, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChangeInlayHints = this.changed.event;
  private readonly registrations: vscode.Disposable;

  constructor(private readonly server: Server) {
    this.registrations = vscode.Disposable.from(
      vscode.languages.registerInlayHintsProvider({ language: "python", scheme: "file" }, this),
      // A dump that has been opened beside a Python file may bring a profile with it.
      vscode.window.onDidChangeVisibleTextEditors(() => {
        this.changed.fire();
      }),
    );
  }

  dispose(): void {
    this.registrations.dispose();
  }

  async attach({ document }: vscode.TextEditor): Promise<void> {
    const profile = await pickProfile();
    if (profile) {
      const argument = { uri: document.uri.toString(), profile: profile.toString() };
      const { message } = await this.server.execute<{ message: string }>("attachProfile", argument);
      this.changed.fire();
      void vscode.window.showInformationMessage(withoutLinks(message));
    }
  }

  /** Asks a server that is already running, so a Python file alone starts none. */
  async provideInlayHints(document: vscode.TextDocument, range: vscode.Range, token: vscode.CancellationToken) {
    if (!(await this.server.isRunning())) {
      return [];
    }
    const argument = { uri: document.uri.toString(), text: document.getText() };
    const answer = await this.server.execute<{ hints: { line: number; label: string }[] } | null>(
      "pythonHints",
      argument,
      token,
    );
    return (answer?.hints ?? [])
      .filter(({ line }) => range.start.line <= line && line <= range.end.line)
      .map(({ line, label }) =>
        Object.assign(new vscode.InlayHint(document.lineAt(line).range.end, label), { paddingLeft: true }),
      );
  }
}

/** Offers the runs in the workspace, newest first by their names, and otherwise asks for a path. */
async function pickProfile(): Promise<vscode.Uri | undefined> {
  const files = await vscode.workspace.findFiles("**/plugins/profile/*/*.{xplane.pb,trace.json.gz}", null, 1000);
  const runs = [...new Set(files.map((file) => vscode.Uri.joinPath(file, "..").fsPath))].sort().reverse();
  const items = runs.slice(0, MOST_OFFERED).map((run) => ({ label: withoutIcons(vscode.workspace.asRelativePath(run)), run }));
  const other = { label: "Another profile…", run: "" };
  const picked = items.length ? await vscode.window.showQuickPick([...items, other], { title: "Attach a profile" }) : other;
  if (picked !== other) {
    return picked && vscode.Uri.file(picked.run);
  }
  const chosen = await vscode.window.showOpenDialog({ title: "Attach a profile (.xplane.pb or .trace.json.gz)" });
  return chosen?.[0];
}
