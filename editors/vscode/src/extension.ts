import type * as vscode from "vscode";
import { registerCommands } from "./commands";
import { watchDocuments } from "./detection";
import { watchLargeFiles } from "./largeFiles";
import { Server } from "./server";

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const server = (running = new Server(context));
  context.subscriptions.push(
    registerCommands(server),
    watchLargeFiles(context.extensionPath),
    watchDocuments(() => {
      server.start();
    }),
  );
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}
