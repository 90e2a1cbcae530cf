/** The commands that run the program once and show what it prints. */

import * as path from "node:path";
import * as vscode from "vscode";
import { offerRemedies } from "./missing";
import { inert } from "./notifications";
import { findProgram, launch, NAME, run } from "./program";
import type { Reports } from "./reports";
import type { WorkspaceWatcher } from "./workspace";

export class Commands {
  constructor(
    private readonly watcher: WorkspaceWatcher,
    private readonly reports: Reports,
    private readonly log: vscode.LogOutputChannel,
  ) {}

  async why(): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    const error = editor?.document.getText(editor.selection).trim() || (await copiedError());
    const folder = error && (await projectFolder(editor?.document.uri));
    if (folder) {
      await this.show("why", folder, ["why", "--", "-", folder], error);
    }
  }

  async listCheckpoint(chosen?: vscode.Uri): Promise<void> {
    const uri = chosen ?? (await vscode.window.showOpenDialog({ openLabel: "List" }))?.[0];
    if (uri) {
      const folder = vscode.workspace.getWorkspaceFolder(uri)?.uri.fsPath;
      await this.show(path.basename(uri.fsPath), folder, ["variables", "--", uri.fsPath]);
    }
  }

  private async show(title: string, folder: string | undefined, args: string[], input?: string) {
    const workspace = this.watcher.current();
    const search = await findProgram(workspace);
    if (search.kind !== "found") {
      void offerRemedies(search);
      return;
    }
    this.log.info(`Running ${JSON.stringify([search.program, ...args])}`);
    const cancel = new AbortController();
    try {
      const text = await vscode.window.withProgress(
        {
          location: vscode.ProgressLocation.Notification,
          title: `${NAME} ${args[0]}`,
          cancellable: true,
        },
        (_, token) => {
          token.onCancellationRequested(() => cancel.abort());
          return run(launch(search.program, workspace, folder), args, input, cancel.signal);
        },
      );
      await this.reports.show({ title, text });
    } catch (error) {
      if (!cancel.signal.aborted) {
        const message = error instanceof Error ? error.message : String(error);
        this.log.error(message);
        void vscode.window.showErrorMessage(inert(message));
      }
    }
  }
}

/** An extension cannot read what is selected in a terminal or in a cell's output. */
async function copiedError(): Promise<string | undefined> {
  const message = "Select the error's text in an editor, or copy it from a terminal.";
  const agreed = await vscode.window.showInformationMessage(message, "Explain the Clipboard");
  return agreed && (await vscode.env.clipboard.readText());
}

async function projectFolder(document?: vscode.Uri): Promise<string | undefined> {
  const file =
    document?.scheme === "vscode-notebook-cell" ? document.with({ scheme: "file" }) : document;
  const folders = vscode.workspace.workspaceFolders ?? [];
  if (folders.length === 0) {
    const options = {
      canSelectFiles: false,
      canSelectFolders: true,
      title: "The project that failed",
    };
    return (await vscode.window.showOpenDialog(options))?.[0]?.fsPath;
  }
  const folder =
    (folders.length === 1 ? folders[0] : file && vscode.workspace.getWorkspaceFolder(file)) ??
    (await vscode.window.showWorkspaceFolderPick({ placeHolder: "The project that failed" }));
  return folder?.uri.fsPath;
}
