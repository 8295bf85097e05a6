// Opens local pages in headless Chromium or Firefox, for the scripts that the bats tests run.

import { execFileSync } from "node:child_process";
import { pathToFileURL } from "node:url";

import playwright from "playwright-core";

/** @typedef {import("playwright-core").Page} Page */
/** @typedef {import("playwright-core").BrowserContextOptions} Options */

const PATIENCE_MS = 60_000;

/** @param {string} name */
function pathOf(name) {
  return execFileSync("sh", ["-c", 'command -v "$0"', name], { encoding: "utf8" }).trim();
}

const launchers = {
  chromium: () =>
    playwright.chromium.launch({
      executablePath: pathOf(process.env.CHROMIUM ?? "chromium"),
      args: ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND"],
    }),

  // Playwright's usual driver needs its own build of Firefox. This one speaks WebDriver BiDi.
  firefox: () =>
    /** @type {{_bidiFirefox: typeof playwright.firefox}} */ (
      /** @type {unknown} */ (playwright)
    )._bidiFirefox.launch({
      executablePath: pathOf(process.env.FIREFOX ?? "firefox-esr"),
      firefoxUserPrefs: {
        "network.dns.disabled": true,
        "network.proxy.type": 0,
        "network.captive-portal-service.enabled": false,
        "network.connectivity-service.enabled": false,
      },
    }),
};

/**
 * Opens a file and runs `use` on its page. The browser can resolve no host. Fails if the page
 * throws an error, opens a dialog or asks for anything from the network.
 *
 * @template T
 * @param {string} path
 * @param {(page: Page) => Promise<T>} use
 * @param {{hash?: string, browser?: string} & Options} [options]
 * @returns {Promise<T>}
 */
export async function withPage(path, use, { hash = "", browser: name, ...options } = {}) {
  const isFirefox = name === "firefox";
  const browser = await launchers[isFirefox ? "firefox" : "chromium"]();
  try {
    const viewport = { width: 1280, height: 800 };
    const page = await browser.newPage({ viewport, offline: !isFirefox, ...options });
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
