/** What the status bar says. */

import { NAME } from "./program";

/** The server's `tflint-ckpt/status` notification. It counts restore calls. */
export interface Status {
  busy: boolean;
  verified: number;
  failed: number;
  unverified: number;
  error: string | null;
}

export interface StatusItem {
  text: string;
  tooltip: string;
  command: string;
}

export const IDLE: StatusItem = {
  text: `$(circle-large) ${NAME}`,
  tooltip: "Running",
  command: `${NAME}.showLog`,
};
export const STARTING: StatusItem = { ...IDLE, text: `$(sync~spin) ${NAME}`, tooltip: "Checking" };

export function running({ busy, verified, failed, unverified, error }: Status): StatusItem {
  const total = verified + failed + unverified;
  const icon = (idle: string) => `$(${busy ? "sync~spin" : idle})`;
  if (error !== null) {
    return {
      text: `${icon("warning")} ${NAME}: not checked`,
      tooltip: error,
      command: `${NAME}.showLog`,
    };
  }
  if (total === 0) {
    return busy ? STARTING : { ...IDLE, tooltip: "No restore was found in the open projects" };
  }
  const verdict = failed > 0 ? "error" : unverified > 0 ? "question" : "pass";
  return {
    text: `${icon(verdict)} ${verified} of ${total} ${total === 1 ? "restore" : "restores"} verified`,
    tooltip: `${NAME}: ${verified} verified, ${failed} failed, ${unverified} not verified`,
    command: "workbench.actions.view.problems",
  };
}

export function stopped(reason: string): StatusItem {
  return {
    text: `$(warning) ${NAME}: not running`,
    tooltip: `${reason} Click to try again.`,
    command: `${NAME}.restart`,
  };
}
