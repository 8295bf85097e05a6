// flame.js [--firefox] SCENARIO FILE...: uses each page as a person would, and checks what it
// shows. The figures come from the report, or from the weights in the tests that make the files.

import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";

import { withPage } from "./browser.js";
import { assertSameAsReport } from "./report.js";
import { choose, click, drag, goBack, point, press, scrollToEnd, search, type } from "./user.js";
import { colourAt, hueOf, pixelOf, rowsOf, settle, textOf } from "./user.js";

/** @typedef {import("./browser.js").Page} Page */

/** @type {Record<string, (page: Page, path: string) => Promise<void>>} */
const scenarios = {
  async controls(page) {
    assert.match(await page.locator("#thread :checked").innerText(), /^main\s+·\s+100 ms$/);
    assert.match(await textOf(page, "#facts"), /wall time 100 ms CPU time 50\.0 ms calls 7$/);
    assert.ok(await page.locator("#strip").isHidden());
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
    assert.match(
      await point(page, 2, 0.35),
      /^app\.Main\.run .* 40\.0 ms .* calls of View\.draw 2$/,
    );
    assert.match(await point(page, 2, 0.55), /^app\.ui\.View\.draw wall time 20\.0 ms/);

    await page.getByRole("combobox").selectOption({ index: 0 });
    assert.match(await textOf(page, "#facts"), /wall time 1\.00 s CPU time 51\.0 ms calls 11$/);
    await page.reload();
    assert.match(await point(page, 1, 0.85), /^java\.lang\.Object\.wait wall time 900 ms 90\.0%/);
    await page.evaluate(() => location.assign("#thread=main&weight=calls"));
    await page.getByRole("button", { name: "top down", pressed: true }).waitFor();
    assert.match(await point(page, 3, 0.3), /draw .* calls 5 71\.4% self calls 2 28\.6%$/);
  },

  async functions(page) {
    assert.deepEqual(await rowsOf(page, "#functions"), [
      "View.draw 60.0 ms 60.0% 60.0 ms 60.0%",
      "Disk$Reader.read 30.0 ms 30.0% 30.0 ms 30.0%",
      "Main.run 10.0 ms 10.0% 100 ms 100.0%",
    ]);
    await press(page, "total");
    assert.match((await rowsOf(page, "#functions"))[0], /^Main\.run /);

    await choose(page, "#functions", "View.draw");
    assert.equal(await textOf(page, "#chosen-name"), "app.ui.View.draw");
    assert.deepEqual(await rowsOf(page, "#callers"), [
      "Main.run 60.0 ms 60.0%",
      "View.draw 20.0 ms 20.0%",
    ]);
    assert.deepEqual(await rowsOf(page, "#callees"), ["View.draw 20.0 ms 20.0%"]);
    await choose(page, "#callers", "Main.run");
    assert.deepEqual(await rowsOf(page, "#callers"), []);
    assert.equal((await rowsOf(page, "#callees"))[1], "Disk$Reader.read 30.0 ms 30.0%");

    await search(page, "disk");
    assert.equal((await rowsOf(page, "#functions")).length, 1);
  },

  async history(page) {
    await click(page, 3, 0.8);
    await press(page, "CPU time");
    assert.match(await point(page, 3, 0.98), /^app\.io\.Disk\$Reader\.read .* self CPU time/);
    await page.getByRole("searchbox").pressSequentially("draw");

    await page.reload();
    assert.equal(await textOf(page, "#matched"), "30.0% matched (15.0 ms)");
    assert.match(await point(page, 3, 0.98), /^app\.io\.Disk\$Reader\.read /);
    assert.equal(await textOf(page, "#chosen-name"), "app.io.Disk$Reader.read");

    await goBack(page);
    assert.equal(await textOf(page, "#matched"), "");
    await goBack(page);
    assert.match(await point(page, 3, 0.05), /^app\.io\.Disk\$Reader\.read .* self wall time/);
    await goBack(page);
    assert.match(await point(page, 3, 0.05), /^app\.ui\.View\.draw /);

    await page.evaluate(() => location.assign("#zoom=999-9&function=999&time=7-3&crowd=5"));
    assert.match(await point(page, 3, 0.05), /^app\.ui\.View\.draw /);
  },

  async searches(page) {
    assert.equal(await search(page, "Dispatcher"), "10.0% matched (10)");
    assert.equal(await search(page, "[unknown]"), "20.0% matched (20)");
    assert.equal(await search(page, "[kernel.kallsyms]"), "30.0% matched (30)");
    assert.equal(await search(page, "[absent]"), "0.0% matched (0)");
    assert.equal(await search(page, "a.Queue.get"), "5.0% matched (5)");
    assert.equal(await search(page, "a.Queue.ge"), "12.0% matched (12)");

    await page.getByRole("searchbox").fill("(\\w+\\.?)+inflate");
    await press(page, "inverted");
    assert.match(await textOf(page, "#matched"), /^The pattern is too slow/);
    assert.equal(await search(page, "get$"), "5.0% matched (5)");
  },

  async lines(page) {
    await choose(page, "#functions", "walk");
    assert.deepEqual(await rowsOf(page, "#lines"), [
      "tree.c:2 walk(left); 0 0.0% 70 70.0%",
      "tree.c:3 sum += a<b; 50 50.0% 50 50.0%",
      "no line 10 10.0% 10 10.0%",
    ]);
    assert.deepEqual(await rowsOf(page, "#callers"), ["main 100 100.0%", "walk 60 60.0%"]);
  },

  async processes(page) {
    const options = () => page.locator("#thread option").allTextContents();

    await settle(page);
    assert.deepEqual(
      (await options()).map((option) => option.replace(/\s+/g, " ")),
      ["All threads · 100", "app9 9 · 70", " pool · 70", "app7 7 · 30", " pool · 20", " ui · 10"],
    );
    assert.match(await point(page, 1, 0.8), /^app7 process cycles 30 /);
    assert.match(await point(page, 2, 0.8), /^pool thread cycles 20 /);
    await page.locator("#thread").selectOption({ index: 3 });
    assert.match(await textOf(page, "#facts"), /cycles 30 /);
    await page.locator("#thread").selectOption({ index: 4 });
    await page.reload();
    assert.deepEqual(await rowsOf(page, "#functions"), ["work 20 100.0% 20 100.0%"]);
  },

  // One wide function and 3,000 narrow ones, in a narrow window.
  async crowd(page) {
    await page.setViewportSize({ width: 400, height: 800 });
    await page.reload();
    assert.match(await point(page, 2, 0.9), /^3,000 narrow frames 75\.0% together/);
    assert.ok((await page.evaluate(() => document.documentElement.scrollWidth)) <= 400);
    await click(page, 2, 0.9);
    assert.match(await point(page, 2, 0.05), /^narrow0000 /);
    await click(page, 2, 0.99);
    assert.match(await point(page, 2, 0.05), /^narrow000[1-9] /);

    await page.mouse.move(0, 0);
    await page.locator("#scroller").focus();
    assert.match(await type(page, "Escape", "ArrowUp", "ArrowDown", "ArrowDown"), /^wide /);
    assert.match(await type(page, ...Array(12).fill("ArrowRight")), /^narrow0011 /);
    await type(page, "Enter");
    assert.equal(await textOf(page, "#chosen-name"), "narrow0011");
    assert.match(await point(page, 2, 0.95), /^narrow0011 /);
    await page.setViewportSize({ width: 1280, height: 800 });
  },

  async longName(page) {
    await click(page, 1, 0.5);
    assert.deepEqual(await rowsOf(page, "#functions"), ["Pool::run 1 100.0% 1 100.0%"]);
    await press(page, "copy");
    const selected = await page.evaluate(() => String(getSelection()));
    assert.equal(selected.trim(), `void ns::Pool<${"ns::Job::go(int),".repeat(200)}int>::run()`);
  },

  // The page was made from the stream of the same name.
  async time(page, path) {
    const input = path.replace(/html$/, "tps");
    const mainThread = "--thread=^main$";

    await assertSameAsReport(page, input, mainThread);
    const cut = (await drag(page, 0.71, 0.23)).split(" ");
    assert.match(cut.join(" "), /^--time @[\d.]+s\.\.@[\d.]+s$/);
    await assertSameAsReport(page, input, mainThread, ...cut);

    await page.locator("#thread").selectOption({ index: 0 });
    await page.reload();
    await assertSameAsReport(page, input, ...cut);
    await page.getByRole("button", { name: /^(calls|appearances)$/ }).click();
    await assertSameAsReport(page, input, "--weight=calls", ...cut);

    await page.locator("#track").focus();
    await type(page, "ArrowRight", "Shift+ArrowLeft");
    const narrower = (await textOf(page, "#time-argument")).split(" ");
    assert.notDeepEqual(narrower, cut);
    await assertSameAsReport(page, input, "--weight=calls", ...narrower);
    await press(page, "all time");
    await assertSameAsReport(page, input, "--weight=calls");
  },

  // The main thread runs for 100 µs, sleeps for 200 µs in `read`, and runs for 100 µs more.
  async states(page) {
    const bandAt = (/** @type {number} */ share) => pixelOf(page, "#overview", share, 32);

    assert.equal(await textOf(page, "#states"), "running sleeping");
    assert.equal(hueOf(await bandAt(0.1)), "green");
    assert.notEqual(await bandAt(0.5), await bandAt(0.1));
    assert.equal(await bandAt(0.9), await bandAt(0.1));

    await click(page, 2, 0.5);
    await press(page, "waiting time");
    assert.match(await point(page, 3, 0.5), /^read .* waiting time 200 µs 100\.0%/);
    assert.ok(await page.locator("#reset").isVisible());
    assert.equal(await drag(page, 0.001, 0.499), "--time @0.001s..@0.0012s");
    assert.match(await textOf(page, "#facts"), /wall time 200 µs waiting time 100 µs/);
    assert.ok(await page.locator("#lost").isHidden());

    await page.getByLabel("More weights").selectOption("sched:sched_switch");
    assert.deepEqual(await rowsOf(page, "#functions"), [
      "read 1 100.0% 1 100.0%",
      "run 0 0.0% 1 100.0%",
    ]);
  },

  async types(page) {
    assert.match(await textOf(page, "#facts"), /cycles 10,000 samples 12$/);
    assert.match(await page.locator("#legend").innerText(), /^native\s+kernel\s+JIT$/);
    assert.match(await page.locator("#thread :checked").innerText(), /^All threads/);
    assert.equal(hueOf(await colourAt(page, 3, 0.3)), "blue");
    assert.equal(hueOf(await colourAt(page, 4, 0.2)), "red");
    assert.equal(hueOf(await colourAt(page, 4, 0.6)), "green");
    assert.match(await point(page, 3, 0.3), /^serve \/bin\/node cycles 8,000 .* samples 8 /);
  },

  async names(page) {
    const names = ["</script><script>alert(1)</script>", "<!--<script>", `"'><img src=x>&amp;`];

    for (const [index, name] of names.entries()) {
      assert.ok((await point(page, index + 3, 0.5)).startsWith(`${name} `), name);
    }
    assert.equal(await page.locator("h1").innerText(), "</title><i>x");
    assert.match(await page.locator("#thread :checked").innerText(), /^\s<b>main/);
    await click(page, 5, 0.5);
    assert.equal(await textOf(page, "#chosen-name"), names[2]);
    assert.equal(await page.locator("i, b, img").count(), 0);
  },

  // Every string of the profile holds the mark of names.py.
  async marked(page) {
    const mark = `</script></title><b id='x'>"&lt;,]]>`;

    assert.ok((await point(page, 3, 0.5)).includes(mark));
    await page.getByText("Lost or damaged").click();
    for (const place of ["#facts", "#lost ul", "#thread"]) {
      assert.ok((await page.locator(place).textContent())?.includes(mark), place);
    }
    await page.locator("#functions tr[data-id]").first().dispatchEvent("click");
    for (const place of ["#functions", "#chosen-name", "#callers"]) {
      assert.ok((await page.locator(place).textContent())?.includes(mark), place);
    }
    await press(page, "inverted");
    assert.ok((await point(page, 1, 0.5)).includes(mark));
    assert.ok((await page.title()).includes("<b id='x'>"));
    assert.equal(await page.locator("#x").count(), 0);
  },

  async losses(page) {
    await page.getByText("Lost or damaged (1)").click();
    assert.match(await textOf(page, "#lost ul"), /1 stack is left out, since a negative weight/);
  },

  // decode holds 3 MiB at the first dump and none at the second. cache gains 1 MiB in all three.
  async heap(page, path) {
    const compare = (/** @type {string[]} */ ...options) =>
      assertSameAsReport(page, path.replace(/html$/, "tps"), "--event=inuse_space", ...options);

    assert.match(await textOf(page, "#facts"), /inuse_space 3\.00 MiB/);
    await compare();

    await compare(...(await drag(page, 0.3, 0.999)).split(" "));
    assert.match(await textOf(page, "#facts"), /inuse_space -1\.00 MiB .*not drawn -3\.00 MiB$/);
    assert.match((await rowsOf(page, "#functions"))[2], /^decode -3\.00 MiB -60\.0% /);
    assert.match(await point(page, 3, 0.95), /^cache .* 2\.00 MiB 40\.0% /);
    await press(page, "inverted");
    assert.match(await point(page, 1, 0.95), /^cache .* 2\.00 MiB 40\.0%/);
  },

  async empty(page) {
    assert.equal(await point(page, 0, 0.5), "");
    assert.ok(await page.getByText("Nothing was recorded").isVisible());
  },

  async fenix(page) {
    assert.equal(await textOf(page, "#lost summary"), "2 notes");
    assert.match(await page.locator("#thread :checked").innerText(), /^main\s/);
    await page.getByRole("combobox").selectOption({ index: 0 });
    assert.match(await search(page, "Dispatcher"), /\(548 ms\)$/);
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
    assert.match(await point(page, 3, 0.97), /^removed .* change -20\.0 ms gone/);
    assert.equal(hueOf(await colourAt(page, 3, 0.2)), "red");
    assert.equal(hueOf(await colourAt(page, 3, 0.97)), "blue");
    assert.equal(await colourAt(page, 3, 0.7), await colourAt(page, 2, 0.7));
    assert.equal(await search(page, "removed"), "matched 20.0 ms → 0 ns (gone)");
    assert.deepEqual(await rowsOf(page, "#functions"), ["removed -20.0 ms gone -20.0 ms gone"]);
  },
};

const { values, positionals } = parseArgs({
  options: { firefox: { type: "boolean" } },
  allowPositionals: true,
});

await withPage(
  positionals[1],
  async (page) => {
    for (let at = 0; at < positionals.length; at += 2) {
      const [scenario, path] = positionals.slice(at);

      if (at > 0) await page.goto("about:blank").then(() => page.goto(pathToFileURL(path).href));
      await settle(page);
      await scenarios[scenario](page, path);
    }
  },
  { browser: values.firefox ? "firefox" : "chromium" },
);
