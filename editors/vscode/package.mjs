// Builds dist/tflint-ckpt.vsix from a folder that holds only what is shipped.

import { copyFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createVSIX } from "@vscode/vsce";
import { build } from "esbuild";

const staged = "dist/package";
rmSync(staged, { recursive: true, force: true });

const { metafile } = await build({
  entryPoints: ["src/extension.ts"],
  outdir: staged,
  bundle: true,
  minify: true,
  platform: "node",
  target: "node20",
  external: ["vscode"],
  metafile: true,
});

// The licences of the bundled libraries ask to go wherever their code does.
const inputs = Object.keys(metafile.inputs);
const libraries = new Set(
  inputs.flatMap((file) => /.*node_modules\/(@.+?\/)?[^/]+/.exec(file)?.[0] ?? []),
);
const notices = [...libraries].sort().map((folder) => {
  const licence = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
  const name = folder.split("node_modules/").at(-1);
  return `${name}\n\n${readFileSync(`${folder}/${licence}`, "utf8")}`;
});
writeFileSync(`${staged}/NOTICES.txt`, notices.join("\n\n"));
writeFileSync(`${staged}/.vscodeignore`, "");
copyFileSync("package.json", `${staged}/package.json`);
copyFileSync("README.md", `${staged}/README.md`);
copyFileSync("../../LICENSE", `${staged}/LICENSE`);

await createVSIX({
  cwd: staged,
  packagePath: "dist/tflint-ckpt.vsix",
  dependencies: false,
  allowMissingRepository: true,
});
