// speedscope.js PROFILE: opens a profile in speedscope's page, and prints what the page made of it:
// the unit, and then folded stacks, which may repeat.

import { readFile } from "node:fs/promises";
import { fileURLToPath } from "node:url";

import { withPage } from "./browser.js";

const PAGE = new URL("node_modules/speedscope/dist/release/index.html", import.meta.url);

/**
 * @typedef {{unit: string, events: {type: "O" | "C", frame: number, at: number}[]}} Profile
 * @type {{shared: {frames: {name: string}[]}, profiles: Profile[]}}
 */
const saved = await withPage(fileURLToPath(PAGE), async (page) => {
  await page.locator("input[type=file]").first().setInputFiles(process.argv[2]);

  const download = page.waitForEvent("download");
  await page.getByText("Export").click(); // it appears once a profile is shown
  return JSON.parse(await readFile(await (await download).path(), "utf8"));
});

const [profile] = saved.profiles;
const stack = [];
let now = 0;

console.log(profile.unit);
for (const { type, frame, at } of profile.events) {
  if (at > now) console.log(`${stack.join(";")} ${at - now}`);
  now = at;
  if (type === "O") stack.push(saved.shared.frames[frame].name);
  else stack.pop();
}
