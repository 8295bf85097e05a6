// flame.js SCENARIO FILE: uses a flame graph as a person would, and checks what it shows.
// The figures come from the weights in tests/support/totals.bash and in the tests that make the files.

import assert from "node:assert/strict";

import { withPage } from "./browser.js";

/** @typedef {import("./browser.js").Page} Page */

const ROW_HEIGHT = 19;

/** Waits until the graph is drawn. @param {Page} page */
async function settle(page) {
  await page.evaluate(() => new Promise(requestAnimationFrame));
  await page.waitForSelector('canvas[aria-busy="false"]');
}

/**
 * Moves the pointer to a row, at a share of the width. Returns the tooltip on one line, or "".
 * @param {Page} page @param {number} row @param {number} share
 */
async function point(page, row, share) {
  await settle(page);
  const area = await page.locator("canvas").boundingBox();
  const scrolled = await page.locator("main").evaluate((main) => main.scrollTop);

  assert.ok(area);
  await page.mouse.move(area.x + share * area.width, area.y + (row + 0.5) * ROW_HEIGHT - scrolled);
  const tooltip = page.getByRole("tooltip");
  return (await tooltip.isVisible()) ? (await tooltip.innerText()).replace(/\s+/g, " ") : "";
}

/** @param {Page} page @param {number} row @param {number} share */
async function click(page, row, share) {
  await point(page, row, share);
  await page.mouse.down();
  await page.mouse.up();
}

/** @param {Page} page @param {string} name */
const press = (page, name) => page.getByRole("button", { name }).click();

/** @param {Page} page @param {string} query */
async function search(page, query) {
  await page.getByRole("searchbox").fill(query);
  return page.locator("#matched").innerText();
}

/** The colour at the top of a box, above its label. @type {typeof point} */
async function colourAt(page, row, share) {
  await settle(page);
  return page.evaluate(
    ([x, y]) => {
      const canvas = /** @type {HTMLCanvasElement} */ (document.querySelector("canvas"));
      const pixel = canvas.getContext("2d")?.getImageData(x * canvas.width, y, 1, 1);
      return pixel?.data.slice(0, 3).join() ?? "";
    },
    [share, row * ROW_HEIGHT + 2],
  );
}

/** @param {string} colour @returns {string} which of red, green and blue is strongest */
function hueOf(colour) {
  const channels = colour.split(",").map(Number);
  return ["red", "green", "blue"][channels.indexOf(Math.max(...channels))];
}

/** @param {Page} page */
async function scrollToEnd(page) {
  await page.locator("main").evaluate((main) => main.scrollTo(0, main.scrollHeight));
}

/** @type {Record<string, (page: Page) => Promise<void>>} */
const scenarios = {
  async controls(page) {
    assert.match(await page.locator("option:checked").innerText(), /^main\s+·\s+100 ms$/);
    assert.equal(
      await point(page, 3, 0.3),
      "app.ui.View.draw wall time 60.0 ms 60.0% self wall time 40.0 ms 40.0% " +
        "CPU time 15.0 ms 30.0% calls 2",
    );
    assert.match(await point(page, 3, 0.8), /^app\.io\.Disk\$Reader\.read /);
    assert.equal(await point(page, 3, 0.95), "");

    await click(page, 3, 0.8);
    assert.match(await point(page, 3, 0.05), /^app\.io\.Disk\$Reader\.read /);
    await press(page, "reset zoom");
    assert.match(await point(page, 3, 0.05), /^app\.ui\.View\.draw /);

    const plain = await colourAt(page, 3, 0.3);
    assert.equal(await search(page, "DRAW"), "60.0% matched (60.0 ms)");
    assert.notEqual(await colourAt(page, 3, 0.3), plain);
    assert.equal(await search(page, "draw$|read$"), "90.0% matched (90.0 ms)");
    assert.equal(await search(page, "Disk$Reader"), "30.0% matched (30.0 ms)");
    assert.equal(await search(page, "(draw"), "0.0% matched (0 ns)");
    await search(page, "");

    await press(page, "CPU time");
    assert.match(await point(page, 3, 0.3), /read .* CPU time 30\.0 ms 60\.0% self CPU/);
    await press(page, "wall time");

    await press(page, "inverted");
    assert.match(await point(page, 1, 0.55), /^app\.ui\.View\.draw wall time 60\.0 ms .* calls 5$/);
    assert.match(await point(page, 2, 0.35), /^app\.Main\.run wall time 40\.0 ms/);
    assert.match(await point(page, 2, 0.55), /^app\.ui\.View\.draw wall time 20\.0 ms/);

    await page.getByRole("combobox").selectOption({ index: 0 });
    await page.reload();
    assert.match(await point(page, 1, 0.85), /^java\.lang\.Object\.wait wall time 900 ms 90\.0%/);
    await page.evaluate(() => location.assign("#thread=main&weight=calls"));
    await page.getByRole("button", { name: "top down", pressed: true }).waitFor();
    assert.match(await point(page, 3, 0.3), /draw .* calls 5 71\.4% self calls 2 28\.6%$/);
  },

  async types(page) {
    assert.match(await page.locator("#facts").innerText(), /event\s+cycles\s.*samples\s+12$/s);
    assert.match(await page.locator("#legend").innerText(), /^native\s+kernel\s+JIT$/);
    assert.match(await page.locator("option:checked").innerText(), /^All threads/);
    assert.equal(hueOf(await colourAt(page, 2, 0.3)), "blue");
    assert.equal(hueOf(await colourAt(page, 3, 0.2)), "red");
    assert.equal(hueOf(await colourAt(page, 3, 0.6)), "green");
    assert.match(await point(page, 2, 0.3), /^serve \/bin\/node cycles 8,000 .* samples 8 /);
  },

  async names(page) {
    const names = ["</script><script>alert(1)</script>", "<!--<script>", `"'><img src=x>&amp;`];

    for (const [index, name] of names.entries()) {
      assert.ok((await point(page, index + 2, 0.5)).startsWith(`${name} `), name);
    }
    assert.equal(await page.locator("h1").innerText(), "</title><i>x");
    assert.match(await page.locator("option:checked").innerText(), /^<b>main/);
    assert.equal(await page.locator("i, b, img").count(), 0);
  },

  // Every string of the profile holds the mark of names.py.
  async marked(page) {
    const mark = `</script></title><b id='x'>"&lt;,]]>`;

    assert.ok((await point(page, 3, 0.5)).includes(mark));
    await page.getByText("Lost or damaged").click();
    for (const place of ["#facts", "#lost ul", "select"]) {
      assert.ok((await page.locator(place).textContent())?.includes(mark), place);
    }
    await press(page, "inverted");
    assert.ok((await point(page, 1, 0.5)).includes(mark));
    assert.ok((await page.title()).includes("<b id='x'>"));
    assert.equal(await page.locator("#x").count(), 0);
  },

  async losses(page) {
    await page.getByText("Lost or damaged").click();
    assert.match(await page.locator("#lost ul").innerText(), /1 stack is left out, since a negative weight/);
  },

  async empty(page) {
    assert.equal(await point(page, 0, 0.5), "");
    assert.ok(await page.getByText("Nothing was recorded").isVisible());
  },

  async fenix(page) {
    assert.match(await page.locator("option:checked").innerText(), /^main\s/);
    await page.getByRole("combobox").selectOption({ index: 0 });
    await press(page, "inverted");
    assert.match(await point(page, 1, 0.5), /^java\.lang\.Object\.wait .* 40\.2 s 76\.5% .* 130$/);
  },

  async wide(page) {
    assert.equal(await search(page, "^leaf1$"), "1.0% matched (2,000)");
    await click(page, 1, 0.01);
    assert.match(await point(page, 2, 0.005), /^middle0 samples 100 /);
    await press(page, "inverted");
    assert.match(await point(page, 1, 0.005), /^leaf0 samples 2,000 1\.0%/);
  },

  async deep(page) {
    const depth = 50_000;

    await scrollToEnd(page);
    assert.match(await point(page, depth, 0.5), /^step49999 samples 7 /);
    await press(page, "inverted");
    assert.match(await point(page, 1, 0.5), /^step49999 /);
    await scrollToEnd(page);
    assert.match(await point(page, depth, 0.5), /^step0 /);
  },

  async difference(page) {
    assert.match(await point(page, 3, 0.2), /^slower base 40\.0 ms new 60\.0 ms change \+20\.0 ms/);
    assert.match(await point(page, 3, 0.97), /^removed .* change -20\.0 ms -100\.0%/);
    assert.equal(hueOf(await colourAt(page, 3, 0.2)), "red");
    assert.equal(hueOf(await colourAt(page, 3, 0.97)), "blue");
    assert.equal(await colourAt(page, 3, 0.7), await colourAt(page, 2, 0.7));
  },
};

const [scenario, path] = process.argv.slice(2);
await withPage(path, scenarios[scenario]);
