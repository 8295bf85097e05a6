// Opens local pages in headless Chromium, for the scripts that the bats tests run.

import { execFileSync } from "node:child_process";
import { pathToFileURL } from "node:url";

import { chromium } from "playwright-core";

/** @typedef {import("playwright-core").Page} Page */

const PATIENCE_MS = 120_000;

function chromiumPath() {
  const name = process.env.CHROMIUM ?? "chromium";
  return execFileSync("sh", ["-c", 'command -v "$0"', name], { encoding: "utf8" }).trim();
}

/**
 * Opens a file and runs `use` on its page. The browser is offline. Fails if the page throws an
 * error, opens a dialog or asks for anything from the network.
 *
 * @template T
 * @param {string} path
 * @param {(page: Page) => Promise<T>} use
 * @param {{hash?: string} & import("playwright-core").BrowserContextOptions} [options]
 * @returns {Promise<T>}
 */
export async function withPage(path, use, { hash = "", ...options } = {}) {
  const browser = await chromium.launch({
    executablePath: chromiumPath(),
    args: ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND"],
  });
  try {
    const viewport = { width: 1280, height: 800 };
    const page = await browser.newPage({ viewport, offline: true, ...options });
    /** @type {string[]} */
    const faults = [];

    page.setDefaultTimeout(PATIENCE_MS);
    page.on("pageerror", (error) => faults.push(`threw ${error.stack}`));
    page.on("dialog", (dialog) => {
      faults.push(`opened a dialog: ${dialog.message()}`);
      dialog.dismiss();
    });
    page.on("request", (request) => {
      if (!/^(file|data|blob):/.test(request.url())) faults.push(`asked for ${request.url()}`);
    });

    await page.goto(pathToFileURL(path).href + hash);
    const result = await use(page);
    if (faults.length > 0) throw new Error(`${path} ${faults.join("; ")}`);
    return result;
  } finally {
    await browser.close();
  }
}
