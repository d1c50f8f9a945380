// The commands of the palette, and those that the server's lenses and actions name.

import * as vscode from "vscode";
import type * as lsp from "vscode-languageclient";
import { FOLLOW_LINK, followLink } from "./hoverLinks";
import { Interference } from "./interference";
import { MemoryView } from "./memoryView";
import { askDepth, peek, reasonOf, showNewDocument, warn, withoutIcons } from "./messages";
import { placeOf, toLocation, type Place } from "./protocol";
import type { Server } from "./server";

export function registerCommands(server: Server): vscode.Disposable {
  const interference = new Interference(server);
  const commands: Record<string, (...args: never[]) => unknown> = {
    "hlo.fixAll": () => vscode.commands.executeCommand("editor.action.fixAll"),
    "hlo.goToOrigin": () => goTo("Declaration", "No value here"),
    "hlo.goToReaders": () => goTo("Implementation", "Nothing reads this value"),
    "hlo.goToPython": () => goTo("TypeDefinition", "No Python line found. If the file has moved, set hlo-lsp.sourceMap"),
    "hlo.interference": () => interference.ask(activeEditor()),
    "hlo.liveAtPeak": () => listLive(server, { ...placeOf(activeEditor()), atPeak: true }),
    "hlo.liveAtCursor": () => listLive(server, placeOf(activeEditor())),
    "hlo.showMemory": async (uri?: string | vscode.Uri) => MemoryView.show(server, await editorOf(uri)),
    "hlo.extract": (place?: Place | vscode.Uri) => extract(server, place),
    "hlo.showLocations": peek,
    [FOLLOW_LINK]: followLink,
    "hlo.restart": () => server.restart(),
    "hlo.showLog": () => {
      server.log.show();
    },
  };
  const registered = Object.entries(commands).map(([name, run]) =>
    vscode.commands.registerCommand(name, async (...args: never[]) => {
      try {
        await run(...args);
      } catch (error) {
        warn(reasonOf(error));
      }
    }),
  );
  return vscode.Disposable.from(interference, ...registered);
}

function activeEditor(): vscode.TextEditor {
  const editor = vscode.window.activeTextEditor;
  if (editor?.document.languageId !== "hlo") {
    throw new Error("Put the cursor in an HLO file first.");
  }
  return editor;
}

/** A lens gives its document as a string, a menu as a `Uri`, and the palette not at all. */
async function editorOf(uri?: string | vscode.Uri): Promise<vscode.TextEditor> {
  if (!uri) {
    return activeEditor();
  }
  const wanted = typeof uri === "string" ? vscode.Uri.parse(uri) : uri;
  const editors = [vscode.window.activeTextEditor, ...vscode.window.visibleTextEditors];
  const shown = editors.find((editor) => editor?.document.uri.toString() === wanted.toString());
  return shown ?? vscode.window.showTextDocument(wanted);
}

async function goTo(provider: string, ifNone: string): Promise<void> {
  const { document, selection } = activeEditor();
  const from = [document.uri, selection.active];
  const found = await vscode.commands.executeCommand<(vscode.Location | vscode.LocationLink)[]>(
    `vscode.execute${provider}Provider`,
    ...from,
  );
  const locations = found.map((each) =>
    "targetUri" in each ? new vscode.Location(each.targetUri, each.targetSelectionRange ?? each.targetRange) : each,
  );
  await vscode.commands.executeCommand("editor.action.goToLocations", ...from, locations, "peek", ifNone);
}

async function listLive(server: Server, at: Place & { atPeak?: boolean }): Promise<void> {
  const live = await server.execute<{ title: string; items: { location: lsp.Location; text: string }[] }>(
    "liveBuffers",
    at,
  );
  const items = live.items.map(({ location, text }) => ({ label: withoutIcons(text), at: toLocation(location) }));
  const picked = await vscode.window.showQuickPick(items, { title: withoutIcons(live.title) });
  if (picked) {
    await vscode.window.showTextDocument(picked.at.uri, { selection: picked.at.range });
  }
}

/** A code action gives the place; otherwise it is the cursor, and the user is asked for the depth. */
async function extract(server: Server, given?: Place | vscode.Uri): Promise<void> {
  const named = given && "position" in given;
  const place = named ? given : placeOf(activeEditor());
  const limit = named ? {} : await askDepth();
  if (limit) {
    const reproducer = await server.execute<{ text: string; warnings: string[] }>("extract", { ...place, ...limit });
    await showNewDocument(reproducer.text, "hlo");
    reproducer.warnings.forEach(warn);
  }
}
