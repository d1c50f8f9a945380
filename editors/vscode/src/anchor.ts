// A stretch of a document that moves with the edits around it.

import * as vscode from "vscode";

export type Change = vscode.TextDocumentContentChangeEvent;

export class Anchor {
  private start: number;
  private end: number;

  constructor(
    private readonly document: vscode.TextDocument,
    range: vscode.Range,
  ) {
    this.start = document.offsetAt(range.start);
    this.end = document.offsetAt(range.end);
  }

  get position(): vscode.Position {
    return this.document.positionAt(this.start);
  }

  /** Whether all of its text was deleted. An undo brings it back. */
  get isGone(): boolean {
    return this.start >= this.end;
  }

  follow({ rangeOffset, rangeLength, text }: Change): void {
    const moved = (offset: number) =>
      offset >= rangeOffset + rangeLength
        ? offset + text.length - rangeLength
        : Math.min(offset, rangeOffset + text.length);
    const isRefilled = this.isGone && rangeOffset === this.start && text.trim() !== "";
    this.start = isRefilled ? this.start + text.length - text.trimStart().length : moved(this.start);
    this.end = moved(this.end);
  }
}

/** Where a line is after the changes. One that was deleted is where the deletion was. */
export function lineAfter(line: number, changes: readonly Change[]): number {
  for (const { range, text } of changes) {
    const breaks = text.split("\n").length - 1;
    const isAbove = range.end.line < line || (range.end.line === line && range.end.character === 0);
    if (isAbove) {
      line += breaks - (range.end.line - range.start.line);
    } else if (range.start.line < line) {
      line = Math.min(line, range.start.line + breaks);
    }
  }
  return line;
}
