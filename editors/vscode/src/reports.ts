/** Read-only tabs for what the program prints. */

import * as vscode from "vscode";
import { NAME } from "./program";

export interface Report {
  title: string;
  text: string;
}

export class Reports implements vscode.TextDocumentContentProvider, vscode.Disposable {
  private readonly texts = new Map<string, string>();
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changed.event;
  private readonly registration = vscode.workspace.registerTextDocumentContentProvider(NAME, this);

  async show({ title, text }: Report): Promise<void> {
    // A tab is named after the last part of its path, and the suffix keeps it plain text.
    const uri = vscode.Uri.from({ scheme: NAME, path: `/${title.replaceAll("/", "\u2215")}.txt` });
    this.texts.set(uri.path, text);
    this.changed.fire(uri);
    await vscode.window.showTextDocument(uri, { viewColumn: vscode.ViewColumn.Beside });
  }

  provideTextDocumentContent(uri: vscode.Uri): string | undefined {
    return this.texts.get(uri.path);
  }

  dispose(): void {
    this.registration.dispose();
    this.changed.dispose();
  }
}
