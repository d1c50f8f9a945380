// A tree of a folder's programs, with their stages and the passes that changed them.

import * as vscode from "vscode";
import { reasonOf } from "./messages";
import { fileName, PRINTED_SCHEME } from "./protocol";
import type { Server } from "./server";

const VIEW = "hlo.dumps";
const DUMP_NAME = /(^|\.)module_\d+\./;

interface Program {
  label: string;
  folder: string;
  uri: string;
  passes: number;
  stages: { label: string; uri: string }[];
}

interface Step {
  uri: string;
  before: string | null;
  label: string;
  pipeline: string;
  certain: boolean;
  changed: boolean;
  instructions: number;
  description: string;
}

export interface Row {
  label: string;
  description?: string;
  tooltip?: string;
  iconPath?: vscode.ThemeIcon;
  collapsibleState?: vscode.TreeItemCollapsibleState;
  contextValue?: string;
  command?: vscode.Command;
  file?: vscode.Uri;
  children?: () => Row[] | Promise<Row[]>;
  /** What `children` gave. VS Code finds a row by its identity. */
  loaded?: Promise<Row[]>;
  parent?: Row;
  /** The `programOf` the files below it. */
  program?: string;
}

export class DumpTree implements vscode.TreeDataProvider<Row> {
  private folder: vscode.Uri | undefined;
  private root: Row = { label: "" };
  /** The file that a step came to, until its row is selected. */
  private marked: vscode.Uri | undefined;
  private readonly changed = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  private readonly view = vscode.window.createTreeView(VIEW, { treeDataProvider: this });
  private readonly listeners = vscode.Disposable.from(
    vscode.window.onDidChangeActiveTextEditor(() => {
      this.follow();
    }),
    this.view.onDidChangeVisibility(() => this.selectMarked()),
  );

  constructor(private readonly server: Server) {
    this.follow();
  }

  /** Without a folder: that of the active HLO file, or else one that the user picks. */
  async show(given?: vscode.Uri): Promise<void> {
    const folder = given ?? activeFolder();
    await (folder ? this.reveal(folder) : this.choose());
  }

  async choose(): Promise<void> {
    const options = { title: "A folder of dumps", canSelectFiles: false, canSelectFolders: true };
    const [folder] = (await vscode.window.showOpenDialog({ ...options, defaultUri: this.folder })) ?? [];
    if (folder) {
      await this.reveal(folder);
    }
  }

  /** Selects the file's row, once the tree is in sight. */
  mark(file: vscode.Uri): void {
    this.marked = file;
    void this.selectMarked();
  }

  refresh(): void {
    this.root = { label: "", children: () => this.programs() };
    this.changed.fire(undefined);
  }

  getTreeItem(row: Row): vscode.TreeItem {
    return Object.assign(new vscode.TreeItem(row.label), row);
  }

  async getChildren(row = this.root): Promise<Row[]> {
    const load = async () => ((await row.children?.()) ?? []).map((child) => ({ ...child, parent: row === this.root ? undefined : row }));
    try {
      return await (row.loaded ??= load());
    } catch (error) {
      row.loaded = undefined;
      return [note(reasonOf(error))];
    }
  }

  getParent(row: Row): Row | undefined {
    return row.parent;
  }

  dispose(): void {
    this.listeners.dispose();
    this.view.dispose();
  }

  private async selectMarked(): Promise<void> {
    const file = this.marked;
    if (!file || !this.view.visible) {
      return;
    }
    const rows = (await this.getChildren()).filter(({ program }) => program === programOf(file));
    for (const row of rows) {
      rows.push(...(await this.getChildren(row)));
    }
    const row = rows.filter((each) => each.file?.path === file.path).pop();
    if (row && file === this.marked) {
      this.marked = undefined;
      await this.view.reveal(row);
    }
  }

  /** Turns to the folder of a dump that is opened, unless the tree holds it already. */
  private follow(): void {
    const uri = vscode.window.activeTextEditor?.document.uri;
    const folder = activeFolder();
    const held = this.folder && uri?.path.startsWith(this.folder.path.replace(/\/?$/, "/"));
    if (uri && folder && !held && DUMP_NAME.test(fileName(uri))) {
      void this.turnTo(folder);
    }
  }

  private async reveal(folder: vscode.Uri): Promise<void> {
    await this.turnTo(folder);
    await vscode.commands.executeCommand(`${VIEW}.focus`);
  }

  private async turnTo(folder: vscode.Uri): Promise<void> {
    this.folder = folder;
    this.view.description = fileName(folder);
    this.refresh();
    await vscode.commands.executeCommand("setContext", "hlo.hasDumps", true);
  }

  private async programs(): Promise<Row[]> {
    const root = this.folder;
    if (!root) {
      return [];
    }
    const { programs } = await this.server.execute<{ programs: Program[] }>("programs", { uri: root.toString() });
    if (programs.length === 0) {
      return [note("No dumps here. XLA_FLAGS=--xla_dump_to=FOLDER makes them.")];
    }
    const { Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
    return programs.map((program) => ({
      label: program.label,
      program: programOf(vscode.Uri.parse(program.uri)),
      description: vscode.Uri.parse(program.folder).path.slice(root.path.length).replace(/^\//, ""),
      iconPath: new vscode.ThemeIcon("symbol-module"),
      collapsibleState: programs.length === 1 ? Expanded : Collapsed,
      children: () => [
        ...program.stages.map(({ label, uri }) => fileRow(label, uri)),
        {
          label: "Passes",
          description: program.passes > 0 ? `${program.passes} dumps` : "not dumped",
          iconPath: new vscode.ThemeIcon("history"),
          collapsibleState: Collapsed,
          children: () => this.passes(program),
        },
      ],
    }));
  }

  private async passes({ uri }: Program): Promise<Row[]> {
    const { steps } = await this.server.execute<{ steps: Step[] }>("passes", { uri });
    return steps.filter((step) => step.changed || !step.before).map(stepRow);
  }
}

function activeFolder(): vscode.Uri | undefined {
  const document = vscode.window.activeTextEditor?.document;
  const onDisk = document?.languageId === "hlo" && ["file", PRINTED_SCHEME].includes(document.uri.scheme);
  return onDisk ? vscode.Uri.joinPath(document.uri.with({ scheme: "file" }), "..") : undefined;
}

/** The start of the path that all dumps of a program share. */
function programOf(file: vscode.Uri): string {
  return file.path.replace(/(module_\d+\.)[^/]*$/, "$1");
}

function note(text: string): Row {
  return { label: text, tooltip: text, iconPath: new vscode.ThemeIcon("info") };
}

function fileRow(label: string, uri: string): Row {
  const file = vscode.Uri.parse(uri);
  const command = { title: "Open", command: "vscode.open", arguments: [file] };
  return { label, file, command, tooltip: fileName(file), iconPath: new vscode.ThemeIcon("file-code") };
}

function stepRow({ uri, before, label, pipeline, certain, instructions, description }: Step): Row {
  const row = { ...fileRow(label, uri), description };
  if (!before) {
    return row;
  }
  const doubt = certain ? "" : "\nA pass that was not dumped may have made some of the changes.";
  return {
    ...row,
    tooltip: `${label}, in ${pipeline}: ${description}. ${instructions} instructions after it.${doubt}`,
    contextValue: "pass",
    iconPath: new vscode.ThemeIcon("diff"),
    command: { title: "Compare", command: "hlo-lsp.openComparison", arguments: [{ uri, before }, label] },
  };
}
