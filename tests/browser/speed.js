// speed.js PAGE: prints the milliseconds that Chromium takes to open a page, to zoom and to search,
// each until the graph is drawn, and then what the last search found. The benchmark runs it.

import { withPage } from "./browser.js";
import { point, settle, textOf } from "./user.js";

const QUERIES = ["step1", "^step2\\d$", "nothing", "step\\d*7$", "marked"];

/** Keeps the time of the latest input event, and of the latest drawing. It runs in the page. */
function watchTimes() {
  const { dataset } = document.body;
  const graph = /** @type {Element} */ (document.querySelector("#graph"));
  const note = (/** @type {string} */ key) => () => (dataset[key] = String(performance.now()));

  for (const type of ["click", "input"]) addEventListener(type, note("started"), true);
  new MutationObserver(note("drawn")).observe(graph, { attributeFilter: ["aria-busy"] });
}

await withPage(process.argv[2], async (page) => {
  const timeOf = async (/** @type {() => Promise<void>} */ act) => {
    await act();
    await settle(page);
    return page.evaluate(() => {
      const { started, drawn } = document.body.dataset;
      return Number(drawn) - Number(started);
    });
  };
  const zooms = [];
  const searches = [];

  await settle(page);
  const open = await page.evaluate(() => performance.now());

  await page.evaluate(watchTimes);
  for (const row of [1, 2, 3, 4, 0]) {
    await point(page, row, 0.01);
    await page.mouse.down();
    zooms.push(await timeOf(() => page.mouse.up()));
  }
  for (const query of QUERIES) {
    searches.push(await timeOf(() => page.getByRole("searchbox").fill(query)));
  }
  console.log(JSON.stringify({ open, zooms, searches, found: await textOf(page, "#matched") }));
});
