/** What the editor, and its Python extension, know about where the program is. */

import { PVSC_EXTENSION_ID, PythonExtension } from "@vscode/python-extension";
import * as vscode from "vscode";
import { NAME, type Workspace } from "./program";

export class WorkspaceWatcher implements vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<void>();
  /** Fires when another program may have become the right one. */
  readonly onDidChange = this.changed.event;
  private selectionListener?: vscode.Disposable;
  private readonly listeners = [
    vscode.workspace.onDidGrantWorkspaceTrust(() => this.changed.fire()),
    vscode.workspace.onDidChangeWorkspaceFolders(() => this.changed.fire()),
    vscode.extensions.onDidChange(() => this.changed.fire()),
    vscode.workspace.onDidChangeConfiguration((event) => {
      if (event.affectsConfiguration(`${NAME}.path`)) {
        this.changed.fire();
      }
    }),
  ];

  constructor(private readonly log: vscode.LogOutputChannel) {}

  current(): Workspace {
    const folders = (vscode.workspace.workspaceFolders ?? []).map((folder) => folder.uri);
    const scopes = folders.length > 0 ? folders : [undefined];
    return {
      trusted: vscode.workspace.isTrusted,
      folders: folders.map((folder) => folder.fsPath),
      // Until the workspace is trusted, the editor withholds its values of a restricted setting.
      settings: scopes.flatMap((scope) => {
        const value = vscode.workspace.getConfiguration(NAME, scope).get("path");
        return value ? [{ value: String(value), folder: scope?.fsPath }] : [];
      }),
      interpreters: () => this.interpreters(scopes),
      searchPath: process.env.PATH ?? "",
    };
  }

  private async interpreters(scopes: (vscode.Uri | undefined)[]): Promise<string[]> {
    if (!vscode.extensions.getExtension(PVSC_EXTENSION_ID)) {
      return [];
    }
    try {
      const { environments } = await PythonExtension.api();
      this.selectionListener ??= environments.onDidChangeActiveEnvironmentPath(() =>
        this.changed.fire(),
      );
      const selected = await Promise.all(
        scopes.map((scope) =>
          environments.resolveEnvironment(environments.getActiveEnvironmentPath(scope)),
        ),
      );
      return selected.flatMap((environment) => environment?.executable.uri?.fsPath ?? []);
    } catch (error) {
      this.log.warn(`The Python extension did not name its environments: ${error}`);
      return [];
    }
  }

  dispose(): void {
    vscode.Disposable.from(this.changed, ...this.listeners).dispose();
    this.selectionListener?.dispose();
  }
}
