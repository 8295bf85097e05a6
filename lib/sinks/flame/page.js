// The page around the graph: its controls, its tooltip, and the view kept in the address.

const MATCH_COLOUR = "#f58be4";

/** @param {string} id */
const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {Profile} */
const profile = JSON.parse(element("profile").textContent ?? "");
const { about, frames: allFrames } = profile;

const threadMenu = /** @type {HTMLSelectElement} */ (element("thread"));
const searchField = /** @type {HTMLInputElement} */ (element("search"));
const resetButton = /** @type {HTMLButtonElement} */ (element("reset"));
const canvas = /** @type {HTMLCanvasElement} */ (element("graph"));
const tooltip = element("tooltip");

const view = { thread: about.firstThread, measure: about.firstMeasure, inverted: false };
/** @type {Weighing} */
let weighing;
/** @type {Box} */
let root;
/** @type {boolean[] | null} By frame; null when there is no search. */
let matches = null;

const graph = new Graph(canvas, element("extent"), element("scroller"), {
  name: nameOf,
  colour: colourOf,
  dimmed: (box) => matches !== null && !matches[box.frame],
});

/**
 * Strings become text nodes, so no name is ever read as markup.
 * @param {string} tag @param {...(string | Node)} children
 */
function make(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

// Numbers

/** @type {Record<string, {step: number, names: string[]}>} */
const SCALES = {
  nanoseconds: { step: 1000, names: ["ns", "µs", "ms", "s"] },
  bytes: { step: 1024, names: ["B", "KiB", "MiB", "GiB", "TiB"] },
};
const wholeNumber = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });

/** @param {number} amount @param {string} unit */
function formatAmount(amount, unit) {
  if (!Object.hasOwn(SCALES, unit)) return `${wholeNumber.format(amount)} ${unit}`.trim();

  const { step, names } = SCALES[unit];
  let power = 0;
  for (; Math.abs(amount) >= step - 0.5 && power < names.length - 1; power++) amount /= step;
  const decimals = power === 0 || Math.abs(amount) >= 99.95 ? 0 : Math.abs(amount) >= 9.995 ? 1 : 2;
  return `${amount.toFixed(decimals)} ${names[power]}`;
}

/** @param {number} part @param {number} whole */
function formatShare(part, whole) {
  return `${(whole > 0 ? (100 * part) / whole : 0).toFixed(1)}%`;
}

/** @param {number[]} sides the base and the new weight @returns {string[]} */
function formatChange([base, now]) {
  const sign = now > base ? "+" : "";
  const share = base === 0 && now > 0 ? "new" : sign + formatShare(now - base, base);
  return [sign + formatAmount(now - base, about.measures[0].unit), share];
}

/** @param {number[]} weights for each measure */
function formatWeight(weights) {
  if (about.differential) return formatChange(weights)[0];
  return formatAmount(weights[view.measure], about.measures[view.measure].unit);
}

// Boxes

/** @param {Box} box */
function nameOf(box) {
  if (box.parent) return allFrames[box.frame].name;

  const totals = box.totals();
  const parts = [`${about.measures[view.measure].name}: ${formatWeight(totals)}`];
  if (about.countMeasure >= 0 && about.countMeasure !== view.measure) {
    const count = wholeNumber.format(totals[about.countMeasure]);
    parts.push(`${about.measures[about.countMeasure].name}: ${count}`);
  }
  return parts.join("  ·  ");
}

/** @param {Box} box */
function colourOf(box) {
  if (matches?.[box.frame]) return MATCH_COLOUR;
  if (!about.differential) return allFrames[box.frame].colour;

  // As tp_change_colour() does, between the legend's colours: shrank, unchanged and grew.
  const [base, now] = box.totals();
  const strength = Math.sqrt(Math.abs(now - base) / Math.max(base, now));
  const [shrank, unchanged, grew] = about.legend.map((entry) => entry.colour);
  const percent = (100 * strength).toFixed(1);
  return `color-mix(in srgb, ${now > base ? grew : shrank} ${percent}%, ${unchanged})`;
}

/** @param {Box} box @returns {string[][]} a heading and its values, for each row */
function describe(box) {
  const totals = box.totals();
  const selves = box.selves?.();

  if (about.differential) {
    const { unit } = about.measures[0];
    return [
      ["base", formatAmount(totals[0], unit)],
      ["new", formatAmount(totals[1], unit)],
      ["change", ...formatChange(totals)],
      ...(selves ? [["self change", ...formatChange(selves)]] : []),
    ];
  }
  return about.measures.flatMap(({ name, unit }, measure) => {
    const row = (/** @type {string} */ heading, /** @type {number} */ amount) => [
      heading,
      formatAmount(amount, unit),
      formatShare(amount, weighing.totals[measure][0]),
    ];
    const isShown = measure === view.measure;

    // A function's calls are its own; those of its callees are not part of them.
    if (measure === about.countMeasure && about.countsCalls && !isShown) {
      const calls = (selves ?? totals)[measure];
      return calls > 0 ? [[name, wholeNumber.format(calls)]] : [];
    }
    const total = row(name, totals[measure]);
    return selves && isShown ? [total, row(`self ${name}`, selves[measure])] : [total];
  });
}

/** @param {Box | null} box @param {MouseEvent} event */
function point(box, { clientX, clientY }) {
  const margin = 14;

  graph.hover(box);
  canvas.style.cursor = box ? "pointer" : "";
  tooltip.hidden = !box;
  if (!box) return;

  const { name, place } = allFrames[box.frame];
  const rows = describe(box).map(([heading, ...values]) =>
    make("tr", make("th", heading), ...values.map((value) => make("td", value))),
  );
  tooltip.replaceChildren(make("strong", name), make("p", place), make("table", ...rows));

  const { offsetWidth, offsetHeight } = tooltip;
  const fitsBelow = clientY + margin + offsetHeight < innerHeight;
  tooltip.style.left = `${Math.min(clientX + margin, innerWidth - offsetWidth - margin)}px`;
  tooltip.style.top = `${fitsBelow ? clientY + margin : clientY - margin - offsetHeight}px`;
}

// The view

/** @param {Box} box */
function zoom(box) {
  graph.zoom(box);
  if (box === root && !view.inverted) graph.reveal(weighing.trunkDepth());
  resetButton.disabled = box === root;
}

/**
 * Java names hold `$`, and half-typed patterns are not valid, so plain text matches as well.
 * @param {string} query
 */
function matchFrames(query) {
  const text = query.toLowerCase();
  let pattern = /(?!)/;

  try {
    pattern = new RegExp(query, "i");
  } catch {
    // An invalid pattern is searched for as plain text.
  }
  return allFrames.map(
    ({ name }, frame) => frame > 0 && (name.toLowerCase().includes(text) || pattern.test(name)),
  );
}

function search() {
  matches = searchField.value === "" ? null : matchFrames(searchField.value);
  element("matched").textContent = "";
  if (matches) {
    const width = weighing.matchedWidth(matches);
    const amount = formatAmount(width, about.measures[view.measure].unit);
    element("matched").textContent = `${formatShare(width, root.width)} matched (${amount})`;
  }
  graph.redraw();
}

/** Lists the threads, heaviest first in the measure that is shown. */
function listThreads() {
  const { cellThreads, cellWeights } = profile;
  const threads = about.threads.map((name, index) => ({
    name,
    index,
    weights: cellWeights.map(() => 0),
  }));
  const all = { name: "All threads", index: -1, weights: cellWeights.map(() => 0) };
  const rank = (/** @type {number[]} */ weights) =>
    about.differential ? Math.abs(weights[1] - weights[0]) : weights[view.measure];

  cellWeights.forEach((weights, measure) => {
    weights.forEach((weight, cell) => {
      threads[cellThreads[cell]].weights[measure] += weight;
      all.weights[measure] += weight;
    });
  });
  threads.sort((a, b) => rank(b.weights) - rank(a.weights));

  threadMenu.replaceChildren();
  for (const { name, index, weights } of [all, ...threads]) {
    threadMenu.add(new Option(`${name}  ·  ${formatWeight(weights)}`, String(index)));
  }
  threadMenu.value = String(view.thread);
  threadMenu.hidden = threads.length < 2;
}

/** @param {Partial<typeof view>} change */
function show(change) {
  Object.assign(view, change);
  weighing = new Weighing(profile, view.thread, view.measure);
  root = view.inverted ? invertedRoot(weighing) : topDownRoot(weighing);

  element("top-down").ariaPressed = String(!view.inverted);
  element("inverted").ariaPressed = String(view.inverted);
  for (const button of element("measures").querySelectorAll("button")) {
    button.ariaPressed = String(Number(button.value) === view.measure);
  }
  element("empty").hidden = root.width > 0;
  if (change.measure !== undefined) listThreads();
  zoom(root);
  search();
}

function saveView() {
  const address = new URLSearchParams({ weight: about.measures[view.measure].name });

  address.set("thread", about.threads[view.thread] ?? "");
  if (view.inverted) address.set("inverted", "1");
  if (searchField.value !== "") address.set("search", searchField.value);
  history.replaceState(null, "", `#${address}`);
}

function restoreView() {
  const address = new URLSearchParams(location.hash.slice(1));
  const thread = address.get("thread");
  const measure = about.measures.findIndex(({ name }) => name === address.get("weight"));

  searchField.value = address.get("search") ?? "";
  show({
    thread: thread === null ? about.firstThread : about.threads.indexOf(thread),
    measure: measure < 0 ? about.firstMeasure : measure,
    inverted: address.has("inverted"),
  });
}

/** @param {Partial<typeof view>} change */
function choose(change) {
  show(change);
  saveView();
}

// Setting up

function writeSurroundings() {
  element("title").textContent = document.title;
  for (const [label, value] of about.facts) {
    element("facts").append(make("div", make("dt", label), make("dd", value)));
  }
  for (const { label, colour } of about.legend) {
    const swatch = make("span");
    swatch.className = "swatch";
    swatch.style.background = colour;
    element("legend").append(make("li", swatch, label));
  }

  const [summary, list] = element("lost").children;
  const warnings = about.losses.filter((loss) => loss.warns).length;
  element("lost").hidden = about.losses.length === 0;
  element("lost").classList.toggle("warns", warnings > 0);
  summary.textContent = `${warnings > 0 ? "Lost or damaged" : "Notes"} (${about.losses.length})`;
  for (const { text, warns } of about.losses) {
    list.appendChild(make("li", text)).classList.toggle("warns", warns);
  }
}

function addMeasureSwitch() {
  const switchBox = element("measures");

  about.measures.forEach(({ name }, measure) => {
    const button = make("button", name);
    button.setAttribute("value", String(measure));
    button.addEventListener("click", () => choose({ measure }));
    switchBox.append(button);
  });
  switchBox.hidden = about.differential || about.measures.length < 2;
}

function listen() {
  window.addEventListener("hashchange", restoreView);
  threadMenu.addEventListener("change", () => choose({ thread: Number(threadMenu.value) }));
  element("top-down").addEventListener("click", () => choose({ inverted: false }));
  element("inverted").addEventListener("click", () => choose({ inverted: true }));
  resetButton.addEventListener("click", () => zoom(root));
  searchField.addEventListener("input", search);
  searchField.addEventListener("change", saveView);

  canvas.addEventListener("mousemove", (event) => point(graph.boxUnder(event), event));
  canvas.addEventListener("mouseleave", (event) => point(null, event));
  canvas.addEventListener("wheel", (event) => point(null, event), { passive: true });
  canvas.addEventListener("click", (event) => {
    const box = graph.boxUnder(event);
    if (box) zoom(box);
  });

  document.addEventListener("keydown", (event) => {
    const findsInPage = event.key === "f" && (event.ctrlKey || event.metaKey);

    if (event.target === searchField) return;
    if (event.key === "Escape") zoom(root);
    if (event.key === "/" || findsInPage) {
      event.preventDefault();
      searchField.focus();
      searchField.select();
    }
  });
}

writeSurroundings();
addMeasureSwitch();
listen();
restoreView();
