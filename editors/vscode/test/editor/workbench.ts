/** code-server on localhost with the built extension, and the gestures of a user in Chromium. */

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { cpSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import * as path from "node:path";
import { createInterface } from "node:readline";
import { chromium, type Locator, type Page } from "playwright-core";

export const VIEWPORT = { width: 1280, height: 800 };

const SETTINGS = {
  "breadcrumbs.enabled": false,
  "chat.disableAIFeatures": true,
  "editor.acceptSuggestionOnEnter": "off",
  "editor.minimap.enabled": false,
  "editor.stickyScroll.enabled": false,
  "extensions.ignoreRecommendations": true,
  "files.autoSave": "off",
  "git.enabled": false,
  "security.workspace.trust.banner": "never",
  "security.workspace.trust.startupPrompt": "never",
  "workbench.activityBar.location": "hidden",
  "workbench.colorTheme": "Default Dark Modern",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
};

export function onPath(name: string): string {
  const files = (process.env.PATH ?? "").split(path.delimiter).map((at) => path.resolve(at, name));
  return files.find(existsSync) ?? assert.fail(`${name} is not on PATH`);
}

export function write(file: string, content: string | object, mode?: number): void {
  mkdirSync(path.dirname(file), { recursive: true });
  writeFileSync(file, typeof content === "string" ? content : JSON.stringify(content), { mode });
}

export class Workbench {
  private constructor(
    readonly page: Page,
    readonly close: () => Promise<void>,
  ) {}

  /** The editor keeps its state in `home`, and `home/bin` is first on its PATH. */
  static async open(home: string, workspace: string): Promise<Workbench> {
    const [codeServer, executablePath] = [onPath("code-server"), onPath("chromium")];
    const env = {
      HOME: home,
      PATH: [`${home}/bin`, path.dirname(codeServer), "/usr/bin", "/bin"].join(path.delimiter),
      PASSWORD: randomUUID(),
      EXTENSIONS_GALLERY: "{}",
      // It keeps a login shell from replacing PATH.
      VSCODE_CLI: "1",
    };
    const folders = ["--user-data-dir", `${home}/data`, "--extensions-dir", `${home}/extensions`];
    write(`${home}/data/User/settings.json`, SETTINGS);
    cpSync("test/editor/python-extension", `${home}/extensions/python`, { recursive: true });
    execFileSync(codeServer, [...folders, "--install-extension", "dist/tflint-ckpt.vsix"], { env });

    const browser = await chromium.launch({
      executablePath,
      args: ["--disable-gpu", "--disable-quic"],
    });
    const options = ["--bind-addr", "127.0.0.1:0", "--disable-telemetry", "--disable-update-check"];
    const server = spawn(codeServer, [...folders, ...options], {
      env,
      detached: true,
      stdio: ["ignore", "pipe", "ignore"],
    });
    const ended = once(server, "close");
    const close = async () => {
      await browser.close();
      if (server.pid && server.exitCode === null) {
        process.kill(-server.pid);
      }
      await ended;
    };
    // The server has a process group of its own, which Ctrl+C does not reach.
    process.once("SIGINT", close);
    try {
      const address = await listeningAddress(server.stdout);
      const page = await browser.newPage({
        viewport: VIEWPORT,
        deviceScaleFactor: 1.25,
        permissions: ["clipboard-read", "clipboard-write"],
      });
      page.setDefaultTimeout(Number(process.env.EDITOR_TIMEOUT ?? 120_000));
      await page.request.post(`${address}login`, { form: { password: env.PASSWORD } });
      await page.goto(`${address}?workspace=${encodeURIComponent(workspace)}`);
      await page.locator(".explorer-item").first().waitFor({ timeout: 120_000 });
      return new Workbench(page, close);
    } catch (error) {
      await close();
      throw error;
    }
  }

  /** Waits for a visible element that holds the text. The editor's spaces are unbreakable ones. */
  async see(selector: string, text: string | RegExp): Promise<Locator> {
    const found = this.page.locator(selector, { hasText: text }).filter({ visible: true }).first();
    await found.waitFor();
    return found;
  }

  async click(selector: string, text: string | RegExp): Promise<void> {
    await (await this.see(selector, text)).click();
  }

  status(text: string | RegExp): Promise<Locator> {
    return this.see('[id="tflint-ckpt.tflint-ckpt.status"]', text);
  }

  notification(text: string): Promise<Locator> {
    return this.see(".notification-list-item", text);
  }

  /** An editor that shows the text. */
  editor(text: string | RegExp): Promise<Locator> {
    return this.see(".view-lines", text);
  }

  async command(title: string): Promise<void> {
    await this.pick(`>${title}`, title);
  }

  async openFile(folder: string, name: string): Promise<void> {
    await this.pick(`${folder}/${name}`, name);
    await this.see(".tab.active", name);
  }

  async goTo(line: number, column = 1): Promise<void> {
    await this.pick(`:${line}:${column}`, `line ${line}`);
  }

  /** Menus ignore a click that comes at once, and follow the keyboard. */
  async choose(selector: string, text: string): Promise<void> {
    await (await this.see(selector, text)).hover({ force: true });
    await this.page.keyboard.press("Enter");
  }

  private async pick(typed: string, shown: string): Promise<void> {
    await this.page.keyboard.press("F1");
    await this.page.locator(".quick-input-box input").fill(typed);
    await this.click(".quick-input-list .monaco-list-row", shown);
  }
}

async function listeningAddress(output: NodeJS.ReadableStream): Promise<string> {
  for await (const line of createInterface(output)) {
    const address = /listening on (http:\S+)/.exec(line)?.[1];
    if (address) {
      setImmediate(() => output.resume());
      return address;
    }
  }
  assert.fail("code-server ended before it listened");
}
