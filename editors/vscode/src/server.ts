/** The life of the language server. One process serves every folder of the window. */

import { setTimeout } from "node:timers/promises";
import * as vscode from "vscode";
import {
  CloseAction,
  ErrorAction,
  LanguageClient,
  MessageType,
  ShowMessageNotification,
  State,
} from "vscode-languageclient/node";
import { offerRemedies, reason } from "./missing";
import { inert } from "./notifications";
import { findProgram, type Launch, launch, NAME } from "./program";
import type { Report, Reports } from "./reports";
import { IDLE, running, STARTING, type Status, type StatusItem, stopped } from "./status";
import type { WorkspaceWatcher } from "./workspace";

/** The key under which a workspace remembers why it has no program, so as to say it once. */
const REPORTED = "reportedReason";

const START_TIMEOUT_MS = 10_000;

interface Session {
  client: LanguageClient;
  started: Promise<void>;
  program: string;
  trusted: boolean;
}

export class Server {
  private active?: Session;
  /** Starts and stops take turns, so that a burst of changes leaves one process. */
  private queue = Promise.resolve();

  constructor(
    private readonly watcher: WorkspaceWatcher,
    private readonly reports: Reports,
    private readonly statusItem: vscode.StatusBarItem,
    private readonly log: vscode.LogOutputChannel,
    private readonly memory: vscode.Memento,
  ) {}

  /** Starts the right program, unless it is running. */
  update(): Promise<void> {
    return this.enqueue(() => this.reconcile());
  }

  restart(): Promise<void> {
    return this.enqueue(async () => {
      await this.stopClient();
      await this.memory.update(REPORTED, undefined);
      await this.reconcile();
    });
  }

  stop(): Promise<void> {
    return this.enqueue(() => this.stopClient());
  }

  private enqueue(step: () => Promise<void>): Promise<void> {
    this.queue = this.queue.then(step).catch((error) => this.log.error(error));
    return this.queue;
  }

  private async reconcile(): Promise<void> {
    const workspace = this.watcher.current();
    const search = await findProgram(workspace);
    if (search.kind !== "found") {
      await this.stopClient();
      const message = reason(search);
      this.log.warn(message);
      this.show(stopped(message));
      if (this.memory.get(REPORTED) !== message) {
        await this.memory.update(REPORTED, message);
        void offerRemedies(search);
      }
      return;
    }

    const { program } = search;
    const { trusted } = workspace;
    if (this.active?.program === program && this.active.trusted === trusted) {
      return;
    }
    await this.stopClient();
    await this.memory.update(REPORTED, undefined);
    this.log.info(`Starting ${program}`);
    const client = this.createClient(launch(program, workspace));
    // Not awaited: a program that never answers must not hold up the change to another.
    const started = client.start().catch(() => this.showStopped(client));
    this.active = { client, started, program, trusted };
  }

  private createClient({ program, cwd, env }: Launch): LanguageClient {
    const client: LanguageClient = new LanguageClient(
      NAME,
      { command: program, args: ["server"], options: { cwd, env } },
      {
        documentSelector: [
          { language: "python", scheme: "file" },
          { language: "python", notebook: { scheme: "file" } },
        ],
        outputChannel: this.log,
        initializationOptions: { showsComparison: true, status: true },
        // A program that cannot start is tried once: more tries would bury its cause in the log.
        initializationFailedHandler: () => false,
        errorHandler: {
          error: (...details) =>
            client.isRunning()
              ? afterCrash.error(...details)
              : { action: ErrorAction.Continue, handled: true },
          closed: () =>
            client.isRunning()
              ? afterCrash.closed()
              : { action: CloseAction.DoNotRestart, handled: true },
        },
        middleware: {
          executeCommand: async (command, args, next) => {
            const report: Report | null = await next(command, args);
            if (command === `${NAME}.showComparison` && report) {
              await this.reports.show(report);
            }
            return report;
          },
        },
      },
    );
    const afterCrash = client.createDefaultErrorHandler();
    client.onNotification(`${NAME}/status`, (status: Status) => this.show(running(status)));
    client.onNotification(ShowMessageNotification.type, ({ type, message }) => {
      const { showErrorMessage, showWarningMessage } = vscode.window;
      void (type === MessageType.Error ? showErrorMessage : showWarningMessage)(inert(message));
    });
    client.onDidChangeState(({ newState }) => {
      if (newState === State.Starting) {
        this.show(STARTING);
      } else if (newState === State.Running) {
        this.show(IDLE);
      } else {
        this.showStopped(client);
      }
    });
    return client;
  }

  private async stopClient(): Promise<void> {
    if (!this.active) {
      return;
    }
    const { client, started } = this.active;
    this.active = undefined;
    // A client that is still starting cannot be stopped, and would register its command twice.
    await Promise.race([started, setTimeout(START_TIMEOUT_MS, undefined, { ref: false })]);
    // It rejects if the server is not running or is slow to stop, and then kills the process.
    await client.dispose().catch((error) => this.log.warn(String(error)));
  }

  private showStopped(client: LanguageClient): void {
    if (client === this.active?.client) {
      this.show(stopped("The server has stopped, and its log says why."));
    }
  }

  private show(item: StatusItem): void {
    Object.assign(this.statusItem, item).show();
  }
}
