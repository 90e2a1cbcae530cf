/**
 * One sitting in the real editor, so each test starts where the one before it ended. A screenshot
 * of each is left in build/screenshots.
 */

import assert from "node:assert/strict";
import { cpSync, existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import * as path from "node:path";
import { after, afterEach, before, test } from "node:test";
import { onPath, VIEWPORT, Workbench, write } from "./workbench";

const REPOSITORY = path.resolve("../..");
const PROGRAM = onPath("tflint-ckpt");
const CHECKPOINT = "my $(weights) 'é'.keras";

const home = mkdtempSync(path.join(tmpdir(), "editor-"));
const flowers = `${home}/work/flowers`;
const digits = `${home}/work/more #2 é/digits`;
const notebooks = `${home}/work/notebooks`;
let ui: Workbench;

/** Installs the program in `folder`, in a way that leaves a trace when it is started. */
function install(folder: string): void {
  const script = `#!/bin/sh\necho "$1" >> "$0.started"\nexec '${PROGRAM}' "$@"\n`;
  write(`${folder}/tflint-ckpt`, script, 0o755);
}

const wasStarted = (folder: string) => existsSync(`${folder}/tflint-ckpt.started`);
const configure = (settings: object) => write(`${digits}/.vscode/settings.json`, settings);

function notebook(...sources: string[]): object {
  const cell = { cell_type: "code", metadata: {}, outputs: [], execution_count: null };
  const cells = sources.map((source) => ({ ...cell, source }));
  return { cells, metadata: { language_info: { name: "python" } }, nbformat: 4, nbformat_minor: 4 };
}

before(async () => {
  cpSync(`${REPOSITORY}/examples/flowers`, flowers, { recursive: true });
  cpSync(`${REPOSITORY}/examples/digits`, digits, { recursive: true });
  cpSync(`${REPOSITORY}/tests/checkpoints/fixtures/keras3/model.keras`, `${flowers}/${CHECKPOINT}`);
  write(
    `${flowers}/error.log`,
    "TypeError: Could not locate class 'ConvBlock'. Make sure custom classes and functions are decorated with `@keras.saving.register_keras_serializable()`.\n",
  );
  write(
    `${digits}/unnamed.py`,
    "import tensorflow.compat.v1 as tf\ntf.Variable(0)\ntf.train.Saver()\n",
  );
  write(`${notebooks}/requirements.txt`, "keras==3.10.0\n");
  write(
    `${notebooks}/resume.ipynb`,
    notebook(
      "import keras\ndef build(units):\n    return keras.Sequential([keras.Input((4,)), keras.layers.Dense(units)])",
      'build(8).save_weights("small.weights.h5")',
      'build(80).load_weights("small.weights.h5")',
    ),
  );
  install(`${digits}/tools`);
  install(`${digits}/.venv/bin`);
  configure({
    "tflint-ckpt.path": `${digits}/tools/tflint-ckpt`,
    "python.defaultInterpreterPath": `${digits}/.venv/bin/python`,
  });
  const workspace = `${home}/work/examples.code-workspace`;
  write(workspace, { folders: [flowers, digits, notebooks].map((path) => ({ path })) });
  ui = await Workbench.open(home, workspace);
});

afterEach(async ({ name }) => {
  await ui.page.screenshot({
    path: `build/screenshots/${name.replace(/\W+/g, "-")}.png`,
    scale: "css",
  });
  await ui.page.keyboard.press("Escape");
});

after(async () => {
  await ui?.close();
  rmSync(home, { recursive: true, maxRetries: 5 });
});

test("an untrusted workspace gets only the program on PATH", async () => {
  await ui.openFile("flowers", "predict.py");
  await ui.notification("once you trust the workspace");
  install(`${home}/bin`);
  await (await ui.status("not running")).click();
  await ui.status("0 of 1 restore verified");
  assert.deepEqual([`${home}/bin`, `${digits}/tools`, `${digits}/.venv/bin`].map(wasStarted), [
    true,
    false,
    false,
  ]);
});

test("granting trust starts the program of the setting", async () => {
  await ui.command("Workspaces: Manage Workspace Trust");
  await ui.click(".workspace-trust-editor .monaco-button", /^Trust/);
  await ui.see(".workspace-trust-title", "You trust");
  await ui.page.keyboard.press("Escape");
  await ui.command("tflint-ckpt: Show the Log");
  await ui.editor("tools/tflint-ckpt");
  await ui.openFile("flowers", "predict.py");
  await ui.status("0 of 1 restore verified");
  assert.ok(wasStarted(`${digits}/tools`));
});

test("a wrong setting is named", async () => {
  configure({ "tflint-ckpt.path": "absent" });
  await ui.notification("digits/absent, which is not a program");
  await ui.status("not running");
});

test("without a program, it offers the install command, once", async () => {
  rmSync(`${home}/bin`, { recursive: true });
  configure({});
  await ui.notification("python -m pip install /path/to/tflint-ckpt");
  await ui.click(".notification-list-item .monaco-button", "Copy Install Command");
  await ui.page.waitForFunction(
    "navigator.clipboard.readText().then((text) => text.includes('pip'))",
  );
  await ui.command("Notifications: Clear All Notifications");
  configure({ "python.defaultInterpreterPath": `${digits}/bare/bin/python` });
  await ui.editor(/(is\sneither[\s\S]*){2}/);
  await ui.command("Notifications: Show Notifications");
  await ui.see(".notifications-center-header-title", "No new notifications");
});

test("it follows the environment that is selected for a folder", async () => {
  configure({ "python.defaultInterpreterPath": `${digits}/.venv/bin/python` });
  await ui.status("0 of 1 restore verified");
  assert.ok(wasStarted(`${digits}/.venv/bin`));
});

test("restart starts one more server", async () => {
  await ui.command("tflint-ckpt: Restart the Server");
  await ui.editor(/(Starting[^[]*\.venv[\s\S]*){2}/);
  await ui.status("0 of 1 restore verified");
  assert.equal(readFileSync(`${digits}/.venv/bin/tflint-ckpt.started`, "utf8"), "server\nserver\n");
});

test("the example shows its error", async () => {
  await ui.command("Notifications: Clear All Notifications");
  await (await ui.status("0 of 1 restore verified")).click();
  await ui.see(".markers-panel .monaco-list-row", /ConvBlock.*CKP\d+/s);
  await ui.page.locator(".squiggly-error").first().waitFor();
});

test("the picture of the error, the lens and the hover", async () => {
  await ui.command("View: Toggle Panel Visibility");
  await ui.command("View: Toggle Primary Side Bar Visibility");
  const size = { width: 920, height: 620 };
  await ui.page.setViewportSize(size);
  await ui.see(".codelens-decoration", "Restore failed");
  await ui.command("Go to Next Problem (Error, Warning, Info)");
  await ui.see(".marker-widget", "ConvBlock");
  await ui.command("View: New Editor Group Below");
  await ui.openFile("flowers", "model.py");
  await ui.goTo(21, 18);
  await ui.command("Show or Focus Hover");
  await ui.see(".monaco-hover", /\[3,3,3,16\]/);
  const top = (await ui.page.locator(".part.editor").boundingBox())?.y ?? 0;
  const clip = { x: 0, y: top, width: size.width, height: size.height - top };
  const picture = await ui.page.screenshot({ clip, path: `${REPOSITORY}/docs/editor.png` });
  await ui.page.setViewportSize(VIEWPORT);
  await ui.command("View: Toggle Primary Side Bar Visibility");
  assert.ok(picture.length < 150_000);
});

test("why explains the selected error", async () => {
  await ui.command("View: Close All Editor Groups");
  await ui.openFile("flowers", "error.log");
  await (await ui.editor("TypeError")).click({ position: { x: 10, y: 10 } });
  await ui.page.keyboard.press("ControlOrMeta+A");
  await ui.see(".statusbar-item", "selected");
  await ui.command("tflint-ckpt: Explain the Selected Restore Error");
  await ui.editor(/-->\spredict\.py:5/);
});

test("the explorer's menu lists a checkpoint", async () => {
  await (await ui.see(".explorer-item", CHECKPOINT)).click({ button: "right" });
  await ui.choose(".monaco-menu .action-item", "List Checkpoint Variables");
  await ui.editor(/layers\/dense\/vars\/0.*float32/);
});

test("a folder without a checkpoint is refused, with the cause", async () => {
  await (await ui.see(".explorer-item", "notebooks")).click({ button: "right" });
  await ui.choose(".monaco-menu .action-item", "List Checkpoint Variables");
  await ui.notification("no checkpoint");
});

test("mending the code clears the error without a save", async () => {
  await ui.command("View: Close All Editor Groups");
  await ui.openFile("flowers", "predict.py");
  await ui.page.locator(".squiggly-error").first().waitFor();
  await ui.goTo(5, 53);
  await ui.page.keyboard.insertText(', custom_objects={"ConvBlock": model.ConvBlock}');
  await ui.status("1 of 1 restore verified");
  await ui.page.locator(".squiggly-error").waitFor({ state: "detached" });
  await ui.see(".codelens-decoration", "Restore verified");
  assert.doesNotMatch(readFileSync(`${flowers}/predict.py`, "utf8"), /ConvBlock/);
});

test("a hover gives keys and shapes, in a second root", async () => {
  await ui.openFile("digits", "model.py");
  await ui.status("1 of 2 restores verified");
  await ui.goTo(11, 25);
  await ui.command("Show or Focus Hover");
  await ui.see(".monaco-hover", /hidden\/weights\s+\[784,256\]/);
});

test("a diagnostic has its related places", async () => {
  await ui.openFile("digits", "predict.py");
  await ui.page.locator(".squiggly-error").first().waitFor();
  await ui.command("Go to Next Problem (Error, Warning, Info)");
  await ui.see(".marker-widget", /train\.py.*saved\shere/);
});

test("the lens opens the comparison", async () => {
  await ui.click(".codelens-decoration a", "Restore failed");
  await ui.editor(/hidden\/weights\s+\[784,128\]\sfloat32\s+\[784,256\]/);
});

test("a quick fix pins a name", async () => {
  await ui.openFile("digits", "unnamed.py");
  await ui.page.locator(".squiggly-info").first().waitFor();
  await ui.goTo(2, 5);
  await ui.command("Quick Fix...");
  await ui.see(".action-widget .monaco-list-row", "Suppress CKP101");
  await ui.page.keyboard.press("Enter");
  await ui.editor('tf.Variable(0, name="Variable")');
  await ui.page.locator(".squiggly-info").waitFor({ state: "detached" });
});

test("a notebook's cell shows its finding and lens, and an edit clears it", async () => {
  await ui.openFile("notebooks", "resume.ipynb");
  const cell = ui.page.locator(".cell-editor-container", { hasText: "load_weights" });
  await cell.locator(".squiggly-warning").first().waitFor();
  await cell.locator(".codelens-decoration a").waitFor();
  await cell.getByText("80", { exact: true }).dblclick();
  await ui.page.keyboard.insertText("8");
  await cell.locator(".codelens-decoration", { hasText: "Restore verified" }).waitFor();
  await cell.locator(".squiggly-warning").waitFor({ state: "detached" });
});

test("a program that fails to start is tried once, and shown as not running", async () => {
  const script = `#!/bin/sh\necho "$1" >> "$0.started"\necho 'No module named pygls' >&2\nexit 1\n`;
  write(`${digits}/broken`, script, 0o755);
  configure({ "tflint-ckpt.path": "broken" });
  await ui.status("not running");
  await ui.command("tflint-ckpt: Show the Log");
  await ui.page.getByPlaceholder(/^Filter \(e\.g\. text, !exclude/).fill("pygls");
  await ui.editor("No module named pygls");
  configure({ "tflint-ckpt.path": "tools/tflint-ckpt" });
  await ui.status("2 of 3 restores verified");
  assert.equal(readFileSync(`${digits}/broken.started`, "utf8"), "server\n");
});

test("the verdict follows cells that are added, moved and deleted", async () => {
  await ui.command("Notifications: Clear All Notifications");
  await ui.command("View: Toggle Panel Visibility");
  await ui.openFile("notebooks", "resume.ipynb");
  const cell = ui.page.locator(".cell-editor-container", { hasText: "load_weights" });
  const lens = (text: string) => cell.locator(".codelens-decoration", { hasText: text }).waitFor();
  await cell.getByText("load_weights").click();
  await ui.command("Notebook: Insert Markdown Cell Above");
  await ui.page.keyboard.insertText("# Resume (");
  // The lenses are being redrawn, and a click may miss.
  const comparison = ui.page.locator(".view-lines", { hasText: /resume\.ipynb:cell\s4:1/ });
  for (let clicks = 0; clicks < 3 && !(await comparison.isVisible()); clicks++) {
    await cell.locator(".codelens-decoration a", { hasText: "Restore verified" }).click();
    await comparison.waitFor({ timeout: 10_000 }).catch(() => {});
  }
  await comparison.waitFor();
  await ui.command("View: Close Editor");

  await cell.getByText("load_weights").click();
  for (let moves = 0; moves < 3; moves++) {
    await ui.command("Notebook: Move Cell Up");
  }
  await ui.status(/1 of \d restores verified/);
  await ui.command("Notebook: Move Cell Down");
  await ui.command("Notebook: Move Cell Down");
  await ui.status("2 of 3 restores verified");
  await lens("Restore verified");
  await ui.command("Notebook: Delete Cell");
  await ui.status("1 of 2 restores verified");
});

test("closing a file without saving brings its error back", async () => {
  await ui.command("View: Focus First Editor Group");
  await ui.openFile("flowers", "model.py");
  await ui.openFile("flowers", "predict.py");
  await ui.command("View: Revert and Close Editor");
  await ui.status("0 of 2 restores verified");
  await ui.command("Problems: Focus on Problems View");
  await ui.see(".markers-panel .monaco-list-row", /ConvBlock.*CKP\d+/s);
});

test("findings come and go with files that are not open", async () => {
  const rows = ui.page.locator(".markers-panel .monaco-list-row");
  rmSync(`${flowers}/predict.py`);
  await rows.filter({ hasText: "ConvBlock" }).waitFor({ state: "detached" });
  await ui.status("0 of 1 restore verified");
  await ui.page.getByPlaceholder(/^Filter \(e\.g\. text, \*\*/).fill("CKP101");
  cpSync(`${digits}/unnamed.py`, `${digits}/new 100%?/--fix.py`);
  await ui.see(".markers-panel .monaco-list-row", /--fix\.py.*new\s100%\?/s);
  rmSync(`${digits}/new 100%?`, { recursive: true });
  await rows.filter({ hasText: "--fix.py" }).waitFor({ state: "detached" });
});
