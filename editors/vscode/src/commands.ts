// The commands of the palette, and those that the server's lenses and actions name.

import * as vscode from "vscode";
import type * as lsp from "vscode-languageclient";
import { LSPErrorCodes, ResponseError } from "vscode-languageclient/node";
import { Comparisons, type Wanted } from "./comparison";
import { CondensedDumps } from "./condensed";
import { DumpTree, type Row } from "./dumpTree";
import { FOLLOW_LINK, followLink, OPEN_COMPARISON } from "./hoverLinks";
import { Interference } from "./interference";
import { askDepth, peek, reasonOf, showNewDocument, warn, withoutIcons, withoutLinks } from "./messages";
import { PageView } from "./pageView";
import { showHistory, stepPass } from "./passes";
import { PrintedTexts } from "./printed";
import { placeOf, toLocation, toPosition, type NewText, type Place } from "./protocol";
import { ReadingMode } from "./readingMode";
import { pickIteration, run, type Run } from "./run";
import type { Server } from "./server";
import { suggest, suggestAtNextStop } from "./suggest";
import { Profiles } from "./time";
import { copyAsTest, reduce, tidy } from "./trimming";

export function registerCommands(server: Server, { extensionPath, workspaceState }: vscode.ExtensionContext): vscode.Disposable {
  const interference = new Interference(server);
  const comparisons = new Comparisons(server);
  const dumps = new CondensedDumps(server);
  const printed = new PrintedTexts(server);
  const profiles = new Profiles(server);
  const readingMode = new ReadingMode(server);
  const tree = new DumpTree(server);
  const page = new PageView(server, dumps);
  const showPage = async (tab: string, uri?: string | vscode.Uri, lens?: lsp.Position) => {
    const editor = (uri ? undefined : await page.editor()) ?? (await editorOf(uri));
    if (typeof uri === "string" && lens) {
      // The cursor picks the module, and a file may have many.
      editor.selection = new vscode.Selection(toPosition(lens), toPosition(lens));
    }
    await page.show(editor, tab);
  };
  // A step starts where the last one ends, however quickly its key is pressed again.
  let lastStep = Promise.resolve();
  const step = (direction: string) => {
    const next = async () => {
      const place = await stepPass(server, (await page.editor()) ?? activeEditor(), comparisons, direction);
      tree.mark(vscode.Uri.parse(place.uri));
      await page.follow(place);
    };
    return (lastStep = lastStep.then(next, next));
  };
  const commands: Record<string, (...args: never[]) => unknown> = {
    "hlo.fixAll": () => fixAll(server),
    "hlo.goToOrigin": () => goTo("Declaration", "No value here"),
    "hlo.goToReaders": () => goTo("Implementation", "Nothing reads this value"),
    "hlo.goToPython": () => goTo("TypeDefinition", "No Python line found. If the file has moved, set hlo-lsp.sourceMap"),
    "hlo.interference": () => interference.ask(activeEditor()),
    "hlo.liveAtPeak": () => listItems(server, "liveBuffers", { ...placeOf(activeEditor()), atPeak: true }),
    "hlo.liveAtCursor": () => listItems(server, "liveBuffers", placeOf(activeEditor())),
    "hlo.showSlowest": (uri?: string | vscode.Uri, lens?: lsp.Position) =>
      listItems(server, "slowest", typeof uri === "string" && lens ? { uri, position: lens } : placeOf(activeEditor())),
    "hlo.attachProfile": async () => {
      await profiles.attach((await page.editor()) ?? activeEditor());
      page.refresh();
    },
    "hlo.run": (lens?: Run | vscode.Uri) => run(server, placeOr(lens)),
    "hlo.pickIteration": (lens?: Run | vscode.Uri) => pickIteration(server, placeOr(lens)),
    "hlo.findNan": () => run(server, { ...placeOf(activeEditor()), findNan: true }),
    "hlo.clearValues": (lens?: Place | vscode.Uri) => server.execute("clearValues", placeOr(lens)),
    "hlo.explore": (uri?: vscode.Uri) => showPage("summary", uri),
    "hlo.showMemory": (uri?: string | vscode.Uri, lens?: lsp.Position) => showPage("memory", uri, lens),
    "hlo.showGraph": (uri?: vscode.Uri) => showPage("graph", uri),
    "hlo.toggleReadingMode": () => readingMode.toggle(),
    "hlo.openCondensed": (uri?: vscode.Uri) => dumps.open(uri),
    "hlo.openAsHlo": (uri?: vscode.Uri) => printed.open(uri),
    "hlo.goToPart": () => dumps.pickPart(activeEditor()),
    "hlo.nextPass": () => step("next"),
    "hlo.previousPass": () => step("previous"),
    "hlo.showHistory": () => showHistory(server, activeEditor(), comparisons),
    "hlo.compareWith": () => comparisons.openWith(activeEditor()),
    "hlo.compareWithPreviousPass": () => comparisons.open(placeOf(activeEditor())),
    "hlo.showSummary": () => comparisons.showSummary(),
    [OPEN_COMPARISON]: (wanted: Wanted, label?: string) => comparisons.open(wanted, label),
    "hlo.showDumps": (folder?: vscode.Uri) => tree.show(folder),
    "hlo.chooseDumps": () => tree.choose(),
    "hlo.refreshDumps": () => {
      tree.refresh();
    },
    "hlo.openPass": (row: Row) => vscode.commands.executeCommand("vscode.open", row.file),
    "hlo.reduce": () => reduce(server, extensionPath, workspaceState, activeEditor()),
    "hlo.tidy": () => tidy(server, activeEditor()),
    "hlo.copyAsTest": () => copyAsTest(server, activeEditor()),
    "hlo.copyInstructionAsTest": () => copyAsTest(server, activeEditor(), { extract: true, depth: 0 }),
    "hlo.suggest": suggest,
    "hlo.suggestAtNextStop": suggestAtNextStop,
    "hlo.extract": (place?: Place | vscode.Uri) => extract(server, place),
    "hlo.showLocations": peek,
    [FOLLOW_LINK]: followLink,
    "hlo.restart": () => server.restart(),
    "hlo.showLog": () => {
      server.log.show();
    },
  };
  const registered = Object.entries(commands).map(([name, command]) =>
    vscode.commands.registerCommand(name, async (...args: never[]) => {
      try {
        await command(...args);
      } catch (error) {
        if (!isCancellation(error)) {
          warn(reasonOf(error));
        }
      }
    }),
  );
  return vscode.Disposable.from(interference, comparisons, dumps, page, printed, profiles, readingMode, tree, ...registered);
}

function isCancellation(error: unknown): boolean {
  const cancelled = error instanceof ResponseError && error.code === LSPErrorCodes.RequestCancelled;
  return cancelled || error instanceof vscode.CancellationError;
}

function activeEditor(): vscode.TextEditor {
  const editor = vscode.window.activeTextEditor;
  if (!editor) {
    throw new Error("Put the cursor in an HLO file first.");
  }
  return editor;
}

/** The place that a lens names, or else the cursor. */
function placeOr(lens?: Place | vscode.Uri): Place {
  return lens && "position" in lens ? lens : placeOf(activeEditor());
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

/** The server applies the edit, and says why if any dead code stays. */
async function fixAll(server: Server): Promise<void> {
  const { message } = await server.execute<{ message: string }>("fixAll", placeOf(activeEditor()));
  if (message) {
    void vscode.window.showInformationMessage(withoutLinks(message));
  }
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

async function listItems(server: Server, command: string, at: Place & { atPeak?: boolean }): Promise<void> {
  const list = await server.execute<{ title: string; items: { location: lsp.Location; text: string }[] }>(command, at);
  const items = list.items.map(({ location, text }) => ({ label: withoutIcons(text), at: toLocation(location) }));
  const picked = await vscode.window.showQuickPick(items, { title: withoutIcons(list.title) });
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
    const reproducer = await server.execute<NewText>("extract", { ...place, ...limit });
    await showNewDocument(reproducer.text, "hlo");
    reproducer.warnings.forEach(warn);
  }
}
