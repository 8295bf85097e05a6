// What a person does with the page, and what they see on it.

import assert from "node:assert/strict";

/** @typedef {import("./browser.js").Page} Page */

const ROW_HEIGHT = 19;

/** @param {string} text */
const oneLine = (text) => text.replace(/\s+/g, " ").trim();

/** Waits until any search has ended and the graph is drawn. @param {Page} page */
export async function settle(page) {
  await page.waitForFunction(
    () =>
      document.querySelector("#graph")?.ariaBusy === "false" &&
      document.querySelector("#matched")?.ariaBusy !== "true",
  );
}

/** @param {Page} page @param {string} selector */
export async function textOf(page, selector) {
  await settle(page);
  return oneLine(await page.locator(selector).innerText());
}

/** Each row of a table, on one line. @param {Page} page @param {string} selector */
export async function rowsOf(page, selector) {
  await settle(page);
  return page
    .locator(`${selector} tbody tr`)
    .evaluateAll((rows) =>
      rows.map((row) => Array.from(row.children, (cell) => cell.textContent).join(" ")),
    );
}

/** The tooltip on one line, or "". @param {Page} page */
export async function tooltip(page) {
  return (await page.locator("#tooltip").isVisible()) ? textOf(page, "#tooltip") : "";
}

/**
 * Moves the pointer to a row, at a share of the width. Returns the tooltip.
 * @param {Page} page @param {number} row @param {number} share
 */
export async function point(page, row, share) {
  await settle(page);
  const area = await page.locator("#graph").boundingBox();
  const scrolled = await page.locator("#scroller").evaluate((scroller) => scroller.scrollTop);

  assert.ok(area);
  const y = area.y + (row + 0.5) * ROW_HEIGHT - scrolled;
  await page.mouse.move(area.x + share * area.width, y + 2);
  await page.mouse.move(area.x + share * area.width, y);
  return tooltip(page);
}

/** @param {Page} page @param {number} row @param {number} share */
export async function click(page, row, share) {
  await point(page, row, share);
  await page.mouse.down();
  await page.mouse.up();
}

/** @param {Page} page @param {string} name */
export function press(page, name) {
  return page.getByRole("button", { name, exact: true }).click();
}

/** Returns the tooltip after the last key. @param {Page} page @param {string[]} keys */
export async function type(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
  return tooltip(page);
}

/** @param {Page} page @param {string} query */
export async function search(page, query) {
  await page.getByRole("searchbox").fill(query);
  return textOf(page, "#matched");
}

/** Chooses a function in a table. @param {Page} page @param {string} table @param {string} name */
export function choose(page, table, name) {
  return page.locator(`${table} td`).filter({ hasText: name }).click();
}

/** Drags over the strip, between two shares of its width. Returns the argument that it shows. */
export async function drag(/** @type {Page} */ page, from = 0, to = 1) {
  await settle(page);
  const area = await page.locator("#overview").boundingBox();

  assert.ok(area);
  await page.mouse.move(area.x + from * area.width, area.y + 5);
  await page.mouse.down();
  await page.mouse.move(area.x + to * area.width, area.y + 5);
  await page.mouse.up();
  return textOf(page, "#time-argument");
}

/** Goes back one step, and waits for the page to follow. @param {Page} page */
export function goBack(page) {
  return page.evaluate(async () => {
    history.back();
    await new Promise((resolve) => addEventListener("popstate", resolve, { once: true }));
  });
}

/**
 * Red, green and blue, at a share of a canvas's width.
 * @param {Page} page @param {string} selector @param {number} share @param {number} y
 */
export async function pixelOf(page, selector, share, y) {
  await settle(page);
  return page.locator(selector).evaluate(
    (/** @type {HTMLCanvasElement} */ canvas, [across, down]) => {
      const pixel = canvas.getContext("2d")?.getImageData(across * canvas.width, down, 1, 1);
      return pixel?.data.slice(0, 3).join() ?? "";
    },
    [share, y],
  );
}

/** The colour at the top of a box, above its label. @type {typeof point} */
export function colourAt(page, row, share) {
  return pixelOf(page, "#graph", share, row * ROW_HEIGHT + 2);
}

/** @param {string} colour @returns {string} which of red, green and blue is strongest */
export function hueOf(colour) {
  const channels = colour.split(",").map(Number);
  return ["red", "green", "blue"][channels.indexOf(Math.max(...channels))];
}

/** @param {Page} page */
export async function scrollToEnd(page) {
  await settle(page);
  await page.locator("#scroller").evaluate(async (scroller) => {
    scroller.scrollTo(0, scroller.scrollHeight);
    await new Promise(requestAnimationFrame);
    await new Promise(requestAnimationFrame);
  });
}
