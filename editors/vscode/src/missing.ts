/** Telling the user why no program was started, and what to do about it. */

import * as vscode from "vscode";
import { inert } from "./notifications";
import { NAME, type Search } from "./program";

type Failure = Exclude<Search, { kind: "found" }>;

/** It names a path, because the package is in no index, where anyone could take its name. */
const INSTALL = `python -m pip install /path/to/${NAME}`;

export function reason(failure: Failure): string {
  switch (failure.kind) {
    case "missing":
      return `${NAME} is neither in the selected Python environment nor on PATH. Install it from your clone or wheel: ${INSTALL}.`;
    case "needs-trust":
      return `${NAME} is not on PATH, and the workspace's own environment is used only once you trust the workspace.`;
    case "wrong-setting":
      return `The setting ${NAME}.path leads to ${failure.tried}, which is not a program.`;
  }
}

export async function offerRemedies(failure: Failure): Promise<void> {
  const command = (title: string, id: string, ...args: string[]) => ({
    title,
    act: () => vscode.commands.executeCommand(id, ...args),
  });
  const copy = {
    title: "Copy Install Command",
    act: () => vscode.env.clipboard.writeText(INSTALL),
  };
  const setPath = command("Set Path", "workbench.action.openSettings", `${NAME}.path`);
  const remedies = {
    missing: [copy, setPath, command("Try Again", `${NAME}.restart`)],
    "needs-trust": [command("Manage Trust", "workbench.trust.manage"), copy],
    "wrong-setting": [setPath],
  }[failure.kind];
  const chosen = await vscode.window.showWarningMessage(inert(reason(failure)), ...remedies);
  await chosen?.act();
}
