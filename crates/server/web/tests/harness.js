// A real server with the sample buildings, and Chromium to look at it. Set SCREENSHOTS to a folder to keep pictures.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after } from "node:test";
import { fileURLToPath } from "node:url";
import axe from "axe-core";
import { chromium } from "playwright-core";

const PROJECT = fileURLToPath(new URL("../../../..", import.meta.url));
const DAYMARK = process.env.DAYMARK ?? join(PROJECT, "target/release/daymark");
const CHROMIUM = process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();

const OFFLINE = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

export const PHONE = { viewport: { width: 390, height: 844 }, isMobile: true, hasTouch: true };
export const DESKTOP = { viewport: { width: 1360, height: 900 } };
export const ADD_TOKEN = "a-token-that-only-adds";

export const folder = mkdtempSync(join(tmpdir(), "daymark-pages-"));
export const sample = (name) => join(PROJECT, "samples", name);

export function daymark(...given) {
  const printed = execFileSync(DAYMARK, [...given, "--json"], { cwd: folder, encoding: "utf8", stdio: "pipe" });
  return printed
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}

/** Starts both, and stops them after the file's tests. */
export async function start(chromiumArguments = []) {
  daymark("learn", "--from", sample("buildings.csv"));
  const serve = ["serve", "--json", "--listen", "127.0.0.1:0", "--add-token", ADD_TOKEN];
  const server = spawn(DAYMARK, serve, { cwd: folder });
  const log = [];
  createInterface(server.stderr).on("line", (line) => log.push(line));
  const { url, token } = JSON.parse((await once(createInterface(server.stdout), "line"))[0]);
  const browser = await chromium.launch({ executablePath: CHROMIUM, args: [...OFFLINE, ...chromiumArguments] });
  after(async () => {
    await browser.close();
    server.kill();
    assert.deepEqual(await once(server, "exit"), [0, null]);
    rmSync(folder, { recursive: true });
  });

  /** Opens a page. The test fails if that throws, breaks its security policy or asks another site for anything. */
  async function open(test, path, options) {
    const page = await (await browser.newContext({ locale: "en-GB", ...options })).newPage();
    page.setDefaultTimeout(20_000);
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()));
    page.on("request", (request) => request.url().includes(url) || faults.push(request.url()));
    test.after(() =>
      page
        .context()
        .close()
        .then(() => assert.deepEqual(faults, [])),
    );
    await page.goto(url + path, { waitUntil: "networkidle" });
    return page;
  }
  return { open, token, log };
}

export async function choose(page, buttonName, file) {
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), press(page, buttonName)]);
  await chooser.setFiles(file);
}

export function press(page, name) {
  return page.getByRole("button", { name, exact: typeof name === "string" }).click();
}

export function see(page, text) {
  return page.getByText(text).filter({ visible: true }).first().waitFor();
}

/** Checks what is on the screen, in light and dark, for accessibility and for fitting the screen's width. */
export async function inspect(page, name) {
  await page.evaluate(axe.source);
  for (const colorScheme of ["light", "dark"]) {
    await page.emulateMedia({ colorScheme });
    if (process.env.SCREENSHOTS)
      await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}-${colorScheme}.png`) });
    const { violations } = await page.evaluate(() => window.axe.run({ preload: false }));
    assert.deepEqual(
      violations.map(({ id, nodes }) => `${name} ${id}: ${nodes[0].html}`),
      [],
    );
  }
  assert.ok((await page.evaluate(() => document.documentElement.scrollWidth)) <= page.viewportSize().width);
}
