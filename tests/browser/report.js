// Compares the page's table of functions with the report of the same input.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";

import { settle } from "./user.js";

/** @typedef {{name: string, self: number, total: number}} Row */

/** @type {Record<string, number>} */
const SCALES = { µs: 1e3, ms: 1e6, s: 1e9, KiB: 2 ** 10, MiB: 2 ** 20 };

/** A shown weight is right if it is the report's, rounded to its last digit. */
function assertRounds(/** @type {string} */ shown, /** @type {number} */ exact, what = "") {
  const [digits, unit] = shown.replaceAll(",", "").split(" ");
  const scale = SCALES[unit] ?? 1;
  const lastDigit = scale / 10 ** (digits.split(".")[1]?.length ?? 0);
  const error = Math.abs(Number(digits) * scale - exact);

  assert.ok(error <= lastDigit / 2 + 1e-6, `${what}: the page has ${shown}, the report ${exact}`);
}

/**
 * @param {import("./browser.js").Page} page
 * @param {string} input @param {string[]} options those that give the page's selection
 */
export async function assertSameAsReport(page, input, ...options) {
  const command = ["-q", input, "--by=function", "--format=json", "--top=100000", ...options];
  const output = execFileSync("tracepipe", command, { encoding: "utf8", maxBuffer: 1 << 28 });
  /** @type {Row[]} */
  const expected = JSON.parse(output).rows;

  await settle(page);
  const shown = await page.locator("#functions tr[data-id]").evaluateAll((rows) =>
    rows.map((row) => ({
      name: row.querySelector("td")?.title.split("\n")[0],
      weights: Array.from(row.querySelectorAll(".weight span"), (span) => span.textContent ?? ""),
    })),
  );

  assert.equal(shown.length, Math.min(50, expected.filter((row) => row.total !== 0).length));
  assert.ok(shown.length > 1);
  shown.forEach(({ name, weights: [self, total] }, rank) => {
    const row = expected.find((candidate) => candidate.name === name);

    assert.ok(row, `the report lacks ${name}`);
    assertRounds(self, expected[rank].self, `rank ${rank}`);
    assertRounds(self, row.self, `self of ${name}`);
    assertRounds(total, row.total, `total of ${name}`);
  });
}
