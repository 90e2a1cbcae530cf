/** Finding and running the `tflint-ckpt` program. Nothing here needs the editor. */

import { spawn } from "node:child_process";
import { once } from "node:events";
import { accessSync, constants, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import * as path from "node:path";
import { text } from "node:stream/consumers";

export const NAME = "tflint-ckpt";
const FILE_NAME = process.platform === "win32" ? `${NAME}.exe` : NAME;

export interface Workspace {
  trusted: boolean;
  folders: string[];
  /** The `path` settings that are not empty, each with the folder that it applies to. */
  settings: { value: string; folder?: string }[];
  /** The selected Python interpreters. Asking may start them. */
  interpreters(): Promise<string[]>;
  searchPath: string;
}

export type Search =
  | { kind: "found"; program: string }
  | { kind: "wrong-setting"; tried: string }
  | { kind: "needs-trust" }
  | { kind: "missing" };

/** A setting has the last word: a mistake in it must not start another program unnoticed. */
export async function findProgram(workspace: Workspace): Promise<Search> {
  const configured = workspace.settings
    // biome-ignore lint/suspicious/noTemplateCurlyInString: it is the editor's variable.
    .map(({ value, folder }) => ({ folder, value: value.replace("${workspaceFolder}", ".") }))
    .map(({ value, folder }) => ({ folder, value: value.replace(/^~(?=[/\\])/, homedir) }))
    .filter(({ value }) => workspace.trusted || path.isAbsolute(value))
    .map(({ value, folder }) => path.resolve(folder ?? homedir(), value))
    .filter((file) => isAllowed(file, workspace));
  if (configured[0] !== undefined) {
    const program = configured.find(isProgram);
    return program ? { kind: "found", program } : { kind: "wrong-setting", tried: configured[0] };
  }

  const interpreters = workspace.trusted ? await workspace.interpreters() : [];
  const program = [...interpreters.flatMap(scriptFolders), ...searchFolders(workspace)]
    .map((folder) => path.join(folder, FILE_NAME))
    .find((file) => isProgram(file) && isAllowed(file, workspace));
  if (program) {
    return { kind: "found", program };
  }
  return { kind: workspace.trusted ? "missing" : "needs-trust" };
}

export interface Launch {
  program: string;
  cwd: string;
  env: NodeJS.ProcessEnv;
}

/**
 * How to start `program` for `folder`. A version manager's shim picks its Python by the working
 * directory, and the program finds git on PATH, so an untrusted workspace is kept out of both.
 */
export function launch(
  program: string,
  workspace: Workspace,
  folder = workspace.folders[0],
): Launch {
  const env = { ...process.env, NO_COLOR: "1", PYTHONIOENCODING: "utf-8" };
  if (workspace.trusted) {
    return { program, cwd: folder ?? path.dirname(program), env };
  }
  const PATH = searchFolders(workspace).join(path.delimiter);
  return { program, cwd: path.dirname(program), env: { ...env, PATH, PYTHONPATH: undefined } };
}

/** The output of a command. Exit code 1 means that it has findings, and is no failure. */
export async function run(
  { program, cwd, env }: Launch,
  args: string[],
  input = "",
  signal?: AbortSignal,
): Promise<string> {
  const child = spawn(program, args, { cwd, env, signal, windowsHide: true });
  // A program that ends before it has read its input says why on standard error.
  child.stdin.on("error", () => {}).end(input);
  const [[code, killedBy], output, errors] = await Promise.all([
    once(child, "close"),
    text(child.stdout),
    text(child.stderr),
  ]);
  if (code === 0 || (code === 1 && output)) {
    return errors + output;
  }
  throw new Error(errors.trim() || `${program} ended with ${code ?? killedBy}`);
}

/** On Windows, only a virtual environment keeps its interpreter beside its scripts. */
function scriptFolders(interpreter: string): string[] {
  const folder = path.dirname(interpreter);
  return [folder, path.join(folder, "Scripts")];
}

function searchFolders(workspace: Workspace): string[] {
  return workspace.searchPath
    .split(path.delimiter)
    .filter((folder) => path.isAbsolute(folder) && isAllowed(folder, workspace));
}

function isAllowed(file: string, { trusted, folders }: Workspace): boolean {
  const isInWorkspace = (spelling: string) =>
    folders.flatMap(spellings).some((folder) => isInside(spelling, folder));
  return trusted || !spellings(file).some(isInWorkspace);
}

function isInside(file: string, folder: string): boolean {
  const relative = path.relative(folder, file);
  return relative.split(path.sep)[0] !== ".." && !path.isAbsolute(relative);
}

function spellings(file: string): string[] {
  try {
    return [file, realpathSync.native(file)];
  } catch {
    return [file];
  }
}

function isProgram(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}
