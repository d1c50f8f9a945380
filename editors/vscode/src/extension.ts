import type * as vscode from "vscode";
import { registerCommands } from "./commands";
import { watchDocuments } from "./detection";
import { Hosts } from "./hosts";
import { watchLargeFiles } from "./largeFiles";
import { Server } from "./server";
import { suggestAfterIndenting } from "./suggest";
import { linkXlaReports } from "./xlaReports";

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const hosts = new Hosts();
  const server = (running = new Server(context, hosts));
  context.subscriptions.push(
    registerCommands(server, context),
    watchLargeFiles(context.extensionPath),
    linkXlaReports(server),
    suggestAfterIndenting(),
    watchDocuments(() => {
      server.start();
    }),
    hosts.onDidChange(() => {
      if (hosts.documents.size > 0) {
        server.start();
      }
    }),
    hosts.watch(),
  );
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}
