import * as vscode from "vscode";
import { Commands } from "./commands";
import { NAME } from "./program";
import { Reports } from "./reports";
import { Server } from "./server";
import { WorkspaceWatcher } from "./workspace";

let server: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel(NAME, { log: true });
  const statusItem = vscode.window.createStatusBarItem("status", vscode.StatusBarAlignment.Left);
  statusItem.name = NAME;
  const watcher = new WorkspaceWatcher(log);
  const reports = new Reports();
  const commands = new Commands(watcher, reports, log);
  server = new Server(watcher, reports, statusItem, log, context.workspaceState);

  const { registerCommand } = vscode.commands;
  context.subscriptions.push(
    log,
    statusItem,
    watcher,
    reports,
    watcher.onDidChange(() => server?.update()),
    registerCommand(`${NAME}.why`, () => commands.why()),
    registerCommand(`${NAME}.listCheckpoint`, (uri?: vscode.Uri) => commands.listCheckpoint(uri)),
    registerCommand(`${NAME}.restart`, () => server?.restart()),
    registerCommand(`${NAME}.showLog`, () => log.show()),
  );
  void server.update();
}

export async function deactivate(): Promise<void> {
  await server?.stop();
}
