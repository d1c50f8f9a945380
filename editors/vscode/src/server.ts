// The life of the language server: started for the first HLO document, and again when its program changes.

import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { setTimeout } from "node:timers/promises";
import * as vscode from "vscode";
import {
  CloseAction,
  DidChangeConfigurationNotification,
  ErrorAction,
  ExecuteCommandRequest,
  LanguageClient,
  RevealOutputChannelOn,
  State,
  vsdiag,
  type ErrorHandler,
  type InitializeParams,
  type Middleware,
} from "vscode-languageclient/node";
import { HostFeature, type Hosts } from "./hosts";
import { linkByCommand } from "./hoverLinks";
import { reasonOf, withoutLinks } from "./messages";
import { findProgram, PROGRAM_SETTINGS, type Program } from "./program";
import { COMPARISON_SCHEME } from "./protocol";
import { XLA_PYTHON, xlaPythons } from "./pythons";

const MOST_CRASHES = 3;
const START_SECONDS = 60;

/** A comparison shows only differences, so its texts get no squiggles, hints, lenses or actions. */
function isCompared(document: vscode.TextDocument | vscode.Uri): boolean {
  return (document instanceof vscode.Uri ? document : document.uri).scheme === COMPARISON_SCHEME;
}

const middleware: Middleware = {
  provideHover: async (document, position, token, next) => {
    const hover = await next(document, position, token);
    return hover && linkByCommand(hover);
  },
  workspace: {
    configuration: async (params, token, next) =>
      params.items[0]?.section === XLA_PYTHON ? [await xlaPythons()] : next(params, token),
  },
  provideDiagnostics: (document, previous, token, next) =>
    isCompared(document) ? { kind: vsdiag.DocumentDiagnosticReportKind.full, items: [] } : next(document, previous, token),
  provideInlayHints: (document, range, token, next) => (isCompared(document) ? [] : next(document, range, token)),
  provideCodeActions: (document, range, context, token, next) =>
    isCompared(document) ? [] : next(document, range, context, token),
  provideCodeLenses: (document, token, next) => (isCompared(document) ? [] : next(document, token)),
};

export class Server {
  readonly log = vscode.window.createOutputChannel("HLO", { log: true });
  private client: Promise<LanguageClient | undefined> | undefined;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly hosts: Hosts,
  ) {
    const restartIfStarted = () => {
      if (this.client) {
        void this.restart();
      }
    };
    context.subscriptions.push(
      this.log,
      vscode.workspace.onDidGrantWorkspaceTrust(restartIfStarted),
      vscode.workspace.onDidChangeConfiguration((change) => {
        if (PROGRAM_SETTINGS.some((setting) => change.affectsConfiguration(setting))) {
          restartIfStarted();
        } else if (change.affectsConfiguration("hlo-lsp")) {
          void this.sendSettings();
        }
      }),
    );
  }

  start(): void {
    this.client ??= this.launch();
  }

  async restart(): Promise<void> {
    // Chained, so that restarts in quick succession leave one server.
    this.client = this.stop().then(() => this.launch());
    await this.client;
  }

  async stop(): Promise<void> {
    await this.discard(await this.client);
  }

  /** Unlike `running`, this starts none. */
  async isRunning(): Promise<boolean> {
    return (await this.client)?.isRunning() ?? false;
  }

  async running(): Promise<LanguageClient> {
    this.start();
    const client = await this.client;
    if (!client || client.state === State.Stopped) {
      throw new Error('The HLO server is not running. "HLO: Show Log" says why, and "HLO: Restart Server" tries again.');
    }
    return client;
  }

  async execute<Reply>(command: string, argument: object, token?: vscode.CancellationToken): Promise<Reply> {
    const client = await this.running();
    const params = { command: `hlo-lsp.${command}`, arguments: [argument] };
    return (await client.sendRequest(ExecuteCommandRequest.type, params, token)) as Reply;
  }

  private async discard(client: LanguageClient | undefined): Promise<void> {
    await client?.dispose().catch((error: unknown) => {
      this.log.debug(`The server did not stop cleanly: ${reasonOf(error)}`);
    });
  }

  private async sendSettings(): Promise<void> {
    const client = await this.client;
    if (client?.isRunning()) {
      await client.sendNotification(DidChangeConfigurationNotification.type, { settings: settings() });
    }
  }

  private async launch(): Promise<LanguageClient | undefined> {
    let program;
    try {
      program = await findProgram(this.context.extensionPath);
    } catch (error) {
      void this.report(reasonOf(error));
      return undefined;
    }
    const commandLine = [program.command, ...program.args].join(" ");
    this.log.info(`Starting ${commandLine}`);
    let started = false;
    const client = this.clientFor(program, () => started);
    client.registerFeature(new HostFeature(client, this.hosts));
    try {
      await Promise.race([client.start(), silence()]);
      started = true;
      return client;
    } catch (error) {
      this.log.error(reasonOf(error));
      await this.discard(client);
      void this.report(`The HLO server did not start: ${commandLine}. Check hlo-lsp.serverCommand and the log.`);
      return undefined;
    }
  }

  private clientFor({ command, args, cwd }: Program, hasStarted: () => boolean): LanguageClient {
    return new Client(
      "hlo-lsp",
      "HLO",
      { command, args, options: { cwd } },
      {
        documentSelector: [{ language: "hlo" }],
        initializationOptions: settings,
        middleware,
        outputChannel: this.log,
        stdioOptions: { stdout: copyToLog, stderr: copyToLog },
        revealOutputChannelOn: RevealOutputChannelOn.Never,
        errorHandler: this.crashHandler(hasStarted),
        initializationFailedHandler: () => false,
      },
    );
  }

  private crashHandler(hasStarted: () => boolean): ErrorHandler {
    let crashes = 0;
    return {
      error: () => ({ action: ErrorAction.Continue, handled: true }),
      closed: () => {
        if (!hasStarted()) {
          return { action: CloseAction.DoNotRestart, handled: true };
        }
        if (++crashes < MOST_CRASHES) {
          return { action: CloseAction.Restart, handled: true };
        }
        void this.report(`The HLO server has stopped ${MOST_CRASHES} times. "HLO: Restart Server" tries again.`);
        return { action: CloseAction.DoNotRestart, handled: true };
      },
    };
  }

  private async report(problem: string): Promise<void> {
    this.log.error(problem);
    const choice = await vscode.window.showErrorMessage(withoutLinks(problem), "Open Settings", "Show Log");
    if (choice === "Open Settings") {
      await vscode.commands.executeCommand("workbench.action.openSettings", `@ext:${this.context.extension.id}`);
    } else if (choice === "Show Log") {
      this.log.show();
    }
  }
}

/** A program that never answers would otherwise hold up every restart. */
async function silence(): Promise<never> {
  await setTimeout(START_SECONDS * 1000, undefined, { ref: false });
  throw new Error(`The server gave no answer in ${START_SECONDS} s.`);
}

/** The library would mark every line of the server's log as an error. */
function copyToLog(input: Readable, log: vscode.LogOutputChannel): void {
  createInterface({ input }).on("line", (line) => {
    log.info(line);
  });
}

function settings(): object {
  return { "hlo-lsp": vscode.workspace.getConfiguration().get("hlo-lsp") };
}

class Client extends LanguageClient {
  /** Tells the server that it may name these commands of ours in its lenses, actions and links. */
  protected override fillInitializeParams(params: InitializeParams): void {
    super.fillInitializeParams(params);
    params.capabilities.experimental = { hloExtract: true, hloRun: true, hloSuggest: true, hloLspCommandLinks: true };
  }

  /** Logs without the library's notifications, which come three at a time and give no advice. */
  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }
}
