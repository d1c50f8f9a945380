// VS Code never hands a file over 50 MiB to an extension. Say so, and offer the condensed view or the command line.

import { open } from "node:fs/promises";
import { basename } from "node:path";
import * as vscode from "vscode";
import { HEAD_LENGTH, startsModule } from "./detection";
import { askDepth, reasonOf, warn, withoutLinks } from "./messages";
import { showOutput } from "./output";

const MIB = 1024 * 1024;
const LIMIT_MIB = 50;
const CONDENSED = "Open Condensed";
const REPORT = "Memory Report";
const EXTRACT = "Extract a Part";

export function isTooLarge(size: number): boolean {
  return size > LIMIT_MIB * MIB;
}

export function watchLargeFiles(extensionPath: string): vscode.Disposable {
  function examine(tabs: readonly vscode.Tab[]): void {
    for (const { input } of tabs) {
      if (input instanceof vscode.TabInputText && input.uri.scheme === "file") {
        offerOtherWays(input.uri.fsPath, extensionPath).catch((error: unknown) => {
          warn(reasonOf(error));
        });
      }
    }
  }

  examine(vscode.window.tabGroups.all.flatMap((group) => group.tabs.filter((tab) => tab.isActive)));
  // A preview tab that is given another file counts as closed and opened.
  return vscode.window.tabGroups.onDidChangeTabs((change) => {
    examine(change.opened);
  });
}

async function offerOtherWays(path: string, extensionPath: string): Promise<void> {
  if (!(await isLargeHlo(path).catch(() => false))) {
    return;
  }
  const message =
    `${basename(path)} is over ${LIMIT_MIB} MiB, so VS Code does not let extensions read it. ` +
    "Open it condensed for hover, navigation, the graph and the memory view.";
  // An error stays on the screen. A warning can be gone before such a file has loaded.
  const choice = await vscode.window.showErrorMessage(withoutLinks(message), CONDENSED, REPORT, EXTRACT);
  if (choice === CONDENSED) {
    await vscode.commands.executeCommand("hlo.openCondensed", vscode.Uri.file(path));
  } else if (choice === REPORT) {
    await showOutput(extensionPath, ["memory", path], "plaintext");
  } else if (choice === EXTRACT) {
    const name = await vscode.window.showInputBox({
      prompt: "The instruction or computation to extract",
      ignoreFocusOut: true,
    });
    const limit = name ? await askDepth() : undefined;
    if (name && limit) {
      const depth = limit.depth === undefined ? [] : [`--depth=${limit.depth}`];
      await showOutput(extensionPath, ["extract", ...depth, "--", path, name.trim()], "hlo");
    }
  }
}

async function isLargeHlo(path: string): Promise<boolean> {
  const { size } = await vscode.workspace.fs.stat(vscode.Uri.file(path));
  if (!isTooLarge(size)) {
    return false;
  }
  const file = await open(path);
  try {
    const { buffer } = await file.read(Buffer.alloc(HEAD_LENGTH));
    return path.endsWith(".hlo") || startsModule(buffer.toString());
  } finally {
    await file.close();
  }
}
