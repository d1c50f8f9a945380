// The reports' options, which the command line has as flags, for the page.

import * as vscode from "vscode";

export interface Option {
  name: string;
  report: string;
  /** What its value stands for, such as `SIZE`. A switch has none. */
  metavar: string;
  help: string;
}

type Value = string | boolean | undefined;
/** By report, and then by name. */
export type Options = Record<string, Record<string, Value> | undefined>;

const PATHS = ["FILE", "PROFILE"];

/** Lets the user change one option. Gives all of them, or undefined if the user cancels. */
export async function askOption(offered: Option[], options: Options): Promise<Options | undefined> {
  const items = offered.map((option) => {
    const value = options[option.report]?.[option.name];
    return { label: `${option.report}: ${option.name}`, description: value === true ? "on" : value || "", detail: option.help, option, value };
  });
  // VS Code hands the page the focus a moment after a click on it, which would close the list.
  const picked = await vscode.window.showQuickPick(items, { title: "Change an option of the page", matchOnDetail: true, ignoreFocusOut: true });
  const value = picked && (await askValue(picked.option, picked.value));
  if (!picked || value === undefined) {
    return undefined;
  }
  const { report, name } = picked.option;
  return { ...options, [report]: { ...options[report], [name]: value || undefined } };
}

/** False or "" clears it. */
async function askValue({ name, metavar, help }: Option, now: Value): Promise<Value> {
  if (!metavar) {
    return !now;
  }
  if (PATHS.includes(metavar) && !now) {
    return (await vscode.window.showOpenDialog({ title: help }))?.[0]?.fsPath;
  }
  const prompt = `${help}. Leave it empty for the default.`;
  return vscode.window.showInputBox({ title: name, prompt, value: String(now ?? ""), ignoreFocusOut: true });
}
