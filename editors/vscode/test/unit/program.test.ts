import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import * as path from "node:path";
import { after, test } from "node:test";
import { findProgram, launch, run, type Workspace } from "../../src/program";

const root = mkdtempSync(path.join(tmpdir(), "tflint-ckpt "));
after(() => rmSync(root, { recursive: true }));

const at = (name: string) => path.join(root, name);
const found = (folder: string) => ({ kind: "found", program: at(`${folder}/tflint-ckpt`) });
const searchPath = (...folders: string[]) => folders.join(path.delimiter);

for (const folder of ["system", "env/bin", "conda/Scripts", "b/.venv/bin", "b/..bin", "b-tools"]) {
  mkdirSync(at(folder), { recursive: true });
  writeFileSync(at(`${folder}/tflint-ckpt`), "", { mode: 0o755 });
}
mkdirSync(at("a/tflint-ckpt"), { recursive: true });
writeFileSync(at("a/notes.txt"), "");
symlinkSync(at("b"), at("link-to-b"));
mkdirSync(at("links"));
symlinkSync(at("b/.venv/bin/tflint-ckpt"), at("links/tflint-ckpt"));

const TRUSTED: Workspace = {
  trusted: true,
  folders: [at("a"), at("b")],
  settings: [],
  interpreters: async () => [],
  searchPath: searchPath(at("a"), at("system")),
};
const UNTRUSTED: Workspace = {
  ...TRUSTED,
  trusted: false,
  interpreters: () => assert.fail("an interpreter of the workspace was asked for"),
};
const inEachFolder = (value: string) => TRUSTED.folders.map((folder) => ({ value, folder }));

test("the setting comes first, then the selected environments, then PATH", async () => {
  const interpreters = async () => [at("bare/bin/python"), at("env/bin/python")];
  const settings = inEachFolder(".venv/bin/tflint-ckpt");
  assert.deepEqual(await findProgram({ ...TRUSTED, interpreters, settings }), found("b/.venv/bin"));
  assert.deepEqual(await findProgram({ ...TRUSTED, interpreters }), found("env/bin"));
  assert.deepEqual(await findProgram(TRUSTED), found("system"));
  assert.deepEqual(await findProgram({ ...TRUSTED, searchPath: "" }), { kind: "missing" });
});

test("an environment may keep its scripts below its interpreter", async () => {
  const interpreters = async () => [at("conda/python.exe")];
  assert.deepEqual(await findProgram({ ...TRUSTED, interpreters }), found("conda/Scripts"));
});

test("a setting may start at the home or the workspace folder", async () => {
  const fromHome = `~/${path.relative(homedir(), at("env/bin/tflint-ckpt"))}`;
  for (const value of [fromHome, `\${workspaceFolder}/../env/bin/tflint-ckpt`]) {
    assert.deepEqual(
      await findProgram({ ...TRUSTED, settings: inEachFolder(value) }),
      found("env/bin"),
    );
  }
});

test("a wrong setting is reported, and nothing is started in its place", async () => {
  for (const value of ["absent", "notes.txt", "tflint-ckpt"]) {
    const search = await findProgram({ ...TRUSTED, settings: inEachFolder(value) });
    assert.deepEqual(search, { kind: "wrong-setting", tried: at(`a/${value}`) });
  }
});

test("untrusted: a setting counts only if it is a full path outside the workspace", async () => {
  const search = (value: string) => findProgram({ ...UNTRUSTED, settings: inEachFolder(value) });
  for (const folder of [".venv/bin", "../env/bin", at("b/.venv/bin"), at("links")]) {
    assert.deepEqual(await search(`${folder}/tflint-ckpt`), found("system"));
  }
  assert.deepEqual(await search(at("b-tools/tflint-ckpt")), found("b-tools"));
});

test("untrusted: no entry of PATH leads into the workspace", async () => {
  process.chdir(at("b/.venv/bin"));
  const inside = ["b/.venv/bin", "b/..bin", "link-to-b/.venv/bin", "links"].map(at);
  for (const folders of [UNTRUSTED.folders, [at("link-to-b")]]) {
    const workspace = { ...UNTRUSTED, folders, searchPath: searchPath("", ".", ...inside) };
    assert.deepEqual(await findProgram(workspace), { kind: "needs-trust" });
  }
});

test("untrusted: the program starts outside the workspace, and cannot search it", () => {
  const program = at("system/tflint-ckpt");
  const entries = searchPath("", "bin", at("b/.venv/bin"), at("system"));
  const { cwd, env } = launch(program, { ...UNTRUSTED, searchPath: entries }, at("b"));
  assert.deepEqual([cwd, env.PATH, env.PYTHONPATH], [at("system"), at("system"), undefined]);
  assert.equal(launch(program, TRUSTED, at("b")).cwd, at("b"));
});

const NODE = launch(process.execPath, TRUSTED);

test("arguments and input stay text", async () => {
  const text = `$(echo é) "a b"; \`c\` %d% *`;
  const echo = "process.stdout.write(process.argv[1]); process.stdin.pipe(process.stdout)";
  assert.equal(await run(NODE, ["-e", echo, text], text), text + text);
});

test("findings are output, and a failure gives its cause", async () => {
  assert.equal(await run(NODE, ["-e", "console.log('found'); process.exitCode = 1"]), "found\n");
  for (const code of [1, 2]) {
    const fail = `console.error('no such log'); process.exitCode = ${code}`;
    await assert.rejects(run(NODE, ["-e", fail], "x".repeat(1e6)), { message: "no such log" });
  }
  await assert.rejects(run({ ...NODE, program: at("absent") }, []), { code: "ENOENT" });
});

test("a command can be cancelled", async () => {
  const endless = run(NODE, ["-e", "setInterval(() => {}, 1000)"], "", AbortSignal.abort());
  await assert.rejects(endless, { name: "AbortError" });
});
