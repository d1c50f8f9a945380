// Protos, profiles and StableHLO, as the read-only HLO text that XLA prints for them.

import * as vscode from "vscode";
import { HEAD_LENGTH } from "./detection";
import { isTooLarge } from "./largeFiles";
import { reasonOf, showNewDocument, warn, withoutIcons } from "./messages";
import { fileName, PRINTED_SCHEME, type NewText } from "./protocol";
import type { Server } from "./server";

const OPENER = "hlo.proto";
const STABLEHLO = /^(?:\s|\/\/.*\n)*(?:module\b|func\.func\b|#\w+ = |"builtin\.module")[^]*\b(?:stablehlo|mhlo)\./;

interface Module {
  label: string;
  description: string;
  uri: string;
}

export class PrintedTexts implements vscode.CustomReadonlyEditorProvider {
  /** Texts that have been printed, and that VS Code is about to ask for. */
  private readonly waiting = new Map<string, string>();
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  private readonly listeners = vscode.Disposable.from(
    vscode.window.registerCustomEditorProvider(OPENER, this),
    vscode.workspace.registerTextDocumentContentProvider(PRINTED_SCHEME, {
      onDidChange: this.changed.event,
      provideTextDocumentContent: (uri, token) => this.content(uri, token),
    }),
    vscode.languages.registerCodeLensProvider([{ language: "plaintext" }, { language: "mlir" }, { language: "hlo" }], {
      provideCodeLenses: offerForStableHlo,
    }),
  );

  constructor(private readonly server: Server) {}

  /** Without a file: that of the active tab, or else one that the user picks. */
  async open(given?: vscode.Uri): Promise<void> {
    const active = vscode.window.activeTextEditor?.document;
    const uri = given ?? active?.uri ?? (await vscode.window.showOpenDialog({ title: "Open as HLO" }))?.[0];
    const document = vscode.workspace.textDocuments.find((each) => each.uri.toString() === uri?.toString());
    if (document && (document.isDirty || document.isUntitled)) {
      await showNewDocument(await this.print(document.uri, { text: document.getText() }), "hlo");
    } else if (uri) {
      const modules = await this.modulesOf(uri);
      if (modules.length === 0) {
        throw new Error(`${fileName(uri)} is not an HLO proto, a profile or StableHLO.`);
      }
      await this.show(uri, modules);
    }
  }

  openCustomDocument(uri: vscode.Uri): vscode.CustomDocument {
    return { uri, dispose: () => undefined };
  }

  /** The file's tab gives way to its text. It stays only to say why there is none. */
  resolveCustomEditor({ uri }: vscode.CustomDocument, panel: vscode.WebviewPanel): void {
    let isOpen = true;
    panel.onDidDispose(() => (isOpen = false));
    const say = (text: string) => {
      panel.webview.html = page(text);
    };
    const replace = async () => {
      const modules = await this.modulesOf(uri);
      if (!isOpen) {
        return;
      }
      const column = panel.viewColumn;
      if (modules.length > 1) {
        // A webview takes the keyboard when it has loaded, even from the picker.
        await vscode.window.tabGroups.close(tabsOf(uri));
      }
      await (modules.length > 0
        ? this.show(uri, modules, column)
        : vscode.commands.executeCommand("vscode.openWith", uri, "default", column));
      panel.dispose();
    };
    say(`Reading ${fileName(uri)}…`);
    replace().catch((error: unknown) => {
      (isOpen ? say : warn)(reasonOf(error).replace(/^./, (first) => first.toUpperCase()));
    });
  }

  dispose(): void {
    this.listeners.dispose();
  }

  private async modulesOf(file: vscode.Uri): Promise<Module[]> {
    return (await this.server.execute<{ modules: Module[] }>("modules", { uri: file.toString() })).modules;
  }

  private async show(file: vscode.Uri, modules: Module[], viewColumn?: vscode.ViewColumn): Promise<void> {
    const items = modules.map((module) => ({ ...module, label: withoutIcons(module.label) }));
    const options = { title: `Open a module of ${fileName(file)}`, matchOnDescription: true, ignoreFocusOut: true };
    const picked = items.length > 1 ? await vscode.window.showQuickPick(items, options) : items[0];
    if (!picked) {
      return;
    }
    const uri = vscode.Uri.parse(picked.uri);
    const text = await this.print(uri);
    if (isTooLarge(text.length)) {
      await vscode.commands.executeCommand("hlo.openCondensed", uri.with({ scheme: "file" }));
      return;
    }
    this.waiting.set(uri.toString(), text);
    this.changed.fire(uri); // The file may have changed since it was last shown.
    await vscode.window.showTextDocument(uri, { viewColumn, preview: false });
  }

  private async content(uri: vscode.Uri, token: vscode.CancellationToken): Promise<string> {
    const text = this.waiting.get(uri.toString());
    this.waiting.delete(uri.toString());
    return text ?? this.print(uri, {}, token);
  }

  private async print(uri: vscode.Uri, more: object = {}, token?: vscode.CancellationToken): Promise<string> {
    const { text, warnings } = await this.server.execute<NewText>("print", { uri: uri.toString(), ...more }, token);
    warnings.forEach(warn);
    return text;
  }
}

function tabsOf(file: vscode.Uri): vscode.Tab[] {
  const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
  return tabs.filter(({ input }) => input instanceof vscode.TabInputCustom && input.viewType === OPENER && input.uri.toString() === file.toString());
}

function offerForStableHlo(document: vscode.TextDocument): vscode.CodeLens[] {
  const top = new vscode.Position(0, 0);
  const head = document.getText(new vscode.Range(top, document.positionAt(HEAD_LENGTH)));
  const command = { title: "Open as HLO", command: "hlo.openAsHlo", arguments: [document.uri] };
  return STABLEHLO.test(head) ? [new vscode.CodeLens(new vscode.Range(top, top), command)] : [];
}

function page(text: string): string {
  const escaped = text.replace(/[&<>]/g, (mark) => `&#${mark.charCodeAt(0)};`);
  return `<!DOCTYPE html><meta http-equiv="Content-Security-Policy" content="default-src 'none'"><p>${escaped}</p>`;
}
