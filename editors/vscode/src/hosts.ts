// Attaches the server to C++, Python and Markdown documents, one by one, and only to those that hold HLO.

import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import type * as lsp from "vscode-languageclient";
import type { LanguageClient } from "vscode-languageclient/node";

const LANGUAGES = ["cpp", "cuda-cpp", "python", "markdown"];
const SCHEMES = ["file", "untitled", "vscode-notebook-cell"];
const HOLDS_HLO = /\bHloModule\s+\S|\bENTRY\s+%?[\w.$-]+\s*[({]/;
const EDIT_PAUSE_MS = 500;

// No formatting, outline, folding or semantic tokens: a second provider of those displaces the language's own.
const PROVIDERS: Record<string, keyof lsp.ServerCapabilities> = {
  diagnostic: "diagnosticProvider",
  hover: "hoverProvider",
  definition: "definitionProvider",
  declaration: "declarationProvider",
  implementation: "implementationProvider",
  typeDefinition: "typeDefinitionProvider",
  references: "referencesProvider",
  documentHighlight: "documentHighlightProvider",
  rename: "renameProvider",
  completion: "completionProvider",
  signatureHelp: "signatureHelpProvider",
  inlayHint: "inlayHintProvider",
  codeLens: "codeLensProvider",
  codeAction: "codeActionProvider",
};

/** The open documents that have been seen to hold HLO. */
export class Hosts {
  readonly documents = new Set<vscode.TextDocument>();
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  private readonly edited = new Set<vscode.TextDocument>();
  private pause: NodeJS.Timeout | undefined;

  watch(): vscode.Disposable {
    this.examine(vscode.workspace.textDocuments);
    return vscode.Disposable.from(
      vscode.workspace.onDidOpenTextDocument((document) => {
        this.examine([document]);
      }),
      vscode.workspace.onDidCloseTextDocument((document) => {
        if (this.documents.delete(document)) {
          this.announce();
        }
      }),
      vscode.workspace.onDidChangeTextDocument(({ document }) => {
        this.examineSoon(document);
      }),
      vscode.workspace.onDidChangeConfiguration((change) => {
        if (change.affectsConfiguration("hlo-lsp.embedded")) {
          this.documents.clear();
          this.announce();
          this.examine(vscode.workspace.textDocuments);
        }
      }),
      vscode.window.onDidChangeActiveTextEditor(() => {
        this.tellMenus();
      }),
    );
  }

  private isCandidate(document: vscode.TextDocument): boolean {
    const { languageId, uri, isClosed } = document;
    return LANGUAGES.includes(languageId) && SCHEMES.includes(uri.scheme) && !isClosed && !this.documents.has(document);
  }

  private examineSoon(document: vscode.TextDocument): void {
    if (this.isCandidate(document)) {
      this.edited.add(document);
      clearTimeout(this.pause);
      this.pause = setTimeout(() => {
        this.examine([...this.edited]);
        this.edited.clear();
      }, EDIT_PAUSE_MS);
    }
  }

  private examine(documents: readonly vscode.TextDocument[]): void {
    if (vscode.workspace.getConfiguration("hlo-lsp").get("embedded.enabled")) {
      for (const document of documents.filter((each) => this.isCandidate(each) && HOLDS_HLO.test(each.getText()))) {
        this.documents.add(document);
        this.announce();
      }
    }
  }

  private announce(): void {
    this.tellMenus();
    this.changed.fire();
  }

  private tellMenus(): void {
    const document = vscode.window.activeTextEditor?.document;
    void vscode.commands.executeCommand("setContext", "hlo.inHost", !!document && this.documents.has(document));
  }
}

/** Keeps a client's providers registered for exactly the hosts, also after the server has crashed. */
export class HostFeature implements lsp.StaticFeature {
  private readonly attached = new Map<string, vscode.Disposable>();
  private listener: vscode.Disposable | undefined;

  constructor(
    private readonly client: LanguageClient,
    private readonly hosts: Hosts,
  ) {}

  fillClientCapabilities(): void {
    // The server needs no telling.
  }

  initialize(capabilities: lsp.ServerCapabilities): void {
    this.update(capabilities);
    this.listener = this.hosts.onDidChange(() => {
      this.update(capabilities);
    });
  }

  getState(): lsp.FeatureState {
    return { kind: "static" };
  }

  clear(): void {
    this.listener?.dispose();
    this.attached.clear();
  }

  private update(capabilities: lsp.ServerCapabilities): void {
    // A filter cannot tell a notebook's cells apart, so those of one language share theirs.
    const wanted = new Map<string, lsp.TextDocumentFilter>();
    for (const { uri, languageId } of this.hosts.documents) {
      const filter = { scheme: uri.scheme, language: languageId, pattern: uri.fsPath };
      wanted.set(JSON.stringify(filter), filter);
    }
    for (const [key, registration] of this.attached) {
      if (!wanted.has(key)) {
        this.attached.delete(key);
        registration.dispose();
      }
    }
    for (const [key, filter] of wanted) {
      if (!this.attached.has(key)) {
        this.attached.set(key, this.attach(filter, capabilities));
      }
    }
  }

  private attach(filter: lsp.TextDocumentFilter, capabilities: lsp.ServerCapabilities): vscode.Disposable {
    const sync = capabilities.textDocumentSync;
    const offered: [string, unknown][] = [
      ["didOpen", true],
      ["didChange", { syncKind: typeof sync === "object" ? sync.change : sync }],
      ["didClose", true],
      ...Object.entries(PROVIDERS).map(([name, key]): [string, unknown] => [name, capabilities[key]]),
    ];
    const id = randomUUID();
    const features = offered
      .filter(([, options]) => options)
      .map(([name, options]) => {
        // The library types `getFeature` for one literal method at a time.
        const method = `textDocument/${name}` as "textDocument/didOpen";
        const feature = this.client.getFeature(method);
        feature.register({ id, registerOptions: { ...(options as object), documentSelector: [filter] } });
        return feature;
      });
    return new vscode.Disposable(() => {
      for (const feature of features.reverse()) {
        feature.unregister(id);
      }
    });
  }
}
