// Unpacks the profile. page.c writes its description, and columns.c its long arrays.

import { element } from "./dom.js";

/**
 * @typedef {object} Measure
 * @property {string} name
 * @property {string} unit
 * @property {string} event
 * @property {string} weight as --weight spells it
 *
 * @typedef {object} Thread The threads of one name in one process.
 * @property {string} name
 * @property {string} process
 * @property {number} pid 0 where processes are known by name alone
 *
 * @typedef {object} About
 * @property {[string, string][]} facts
 * @property {{text: string, warns: boolean}[]} losses
 * @property {{label: string, colour: string}[]} legend
 * @property {Thread[]} threads
 * @property {number} firstThread -1 for all
 * @property {Measure[]} measures
 * @property {number} firstMeasure
 * @property {boolean} differential its measures are then the base and the new weight
 * @property {{start: string, width: string, count: number}} axis nanoseconds; no count if untimed
 * @property {string[]} states the names of thread states
 *
 * @typedef {{first: number, length: number, state: string}} StateRun
 * @typedef {Awaited<ReturnType<typeof loadProfile>>} Profile
 */

/** @param {string} name */
async function bytesOf(name) {
  const holder = element(`column-${name}`);
  const text = atob(holder.textContent ?? "");
  const packed = new Uint8Array(text.length);

  holder.remove();
  for (let i = 0; i < packed.length; i++) packed[i] = text.charCodeAt(i);

  const { readable, writable } = new DecompressionStream("deflate");
  const writer = writable.getWriter();
  writer.write(packed);
  writer.close();
  return new Response(readable).arrayBuffer();
}

/** @param {string} name */
async function textsOf(name) {
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  return decoder
    .decode(await bytesOf(name))
    .split("\n")
    .slice(0, -1);
}

/** @param {string} name */
async function amountsOf(name) {
  return new Float64Array(await bytesOf(name));
}

/** Each number has seven bits in a byte, lowest first. @param {Uint8Array} bytes */
function decodeNumbers(bytes) {
  const numbers = new Int32Array(bytes.length);
  let count = 0;

  for (let at = 0; at < bytes.length;) {
    let byte = bytes[at++];
    let number = byte & 0x7f;
    for (let shift = 7; byte >= 0x80; shift += 7) {
      byte = bytes[at++];
      number |= (byte & 0x7f) << shift;
    }
    numbers[count++] = number;
  }
  return numbers.subarray(0, count);
}

/** @param {string} name */
async function numbersOf(name) {
  return decodeNumbers(new Uint8Array(await bytesOf(name)));
}

/** Turns the steps between rising numbers into the numbers, in place. @param {Int32Array} steps */
function accumulate(steps) {
  for (let i = 1; i < steps.length; i++) steps[i] += steps[i - 1];
  return steps;
}

/** A frame is a function, or a row that names a process or a thread. Frame 0 is the root's. */
async function loadFrames() {
  const names = await textsOf("frameNames");
  const shortNames = await textsOf("frameShortNames");
  const colours = await numbersOf("frameColours");

  return {
    names,
    shortNames: shortNames.map((short, frame) => short || names[frame]),
    /** For each frame, where the class and the function start in its short name. */
    nameStarts: await numbersOf("frameNameStarts"),
    places: await textsOf("framePlaces"),
    colours: Array.from(colours, (colour) => `#${colour.toString(16).padStart(6, "0")}`),
    isFunction: await numbersOf("frameIsFunction"),
  };
}

/**
 * Nodes come depth first, so those below a node lie between it and its end.
 * @param {Int32Array} climbs how many of the latest nodes have ended before each node
 */
function linkNodes(climbs) {
  const parents = new Int32Array(climbs.length);
  const ends = new Int32Array(climbs.length).fill(climbs.length);

  for (let node = 1; node < climbs.length; node++) {
    let parent = node - 1;
    for (let climb = climbs[node]; climb > 0; climb--) {
      ends[parent] = node;
      parent = parents[parent];
    }
    parents[node] = parent;
    climbs[node] = climbs[parent] + 1;
  }
  return { parents, ends, depths: climbs };
}

/**
 * Turns each node's rank among the callees of its parent's frame into its own frame, in place.
 * @param {Int32Array} ranks @param {Int32Array} parents
 * @param {Int32Array} callees those of each frame in turn @param {Int32Array} counts by frame
 */
function nameNodes(ranks, parents, callees, counts) {
  const starts = accumulate(counts.slice()).map((end, frame) => end - counts[frame]);
  const frames = ranks;

  for (let node = 1; node < ranks.length; node++) {
    frames[node] = callees[starts[frames[parents[node]]] + ranks[node]];
  }
  return frames;
}

async function loadNodes() {
  const [climbs, ranks, callees, counts] = await Promise.all(
    ["nodeClimbs", "nodeCalleeRanks", "callees", "frameCalleeCounts"].map(numbersOf),
  );
  const links = linkNodes(climbs);

  return { ...links, frames: nameNodes(ranks, links.parents, callees, counts) };
}

/**
 * A site is a node as reached through certain source lines. Sites are in the order of their nodes.
 * A profile with no source lines has none.
 * @param {Int32Array} nodeParents
 */
async function loadSites(nodeParents) {
  const nodes = accumulate(await numbersOf("siteNodeSteps"));
  const parents = await numbersOf("siteParentRanks");
  const firstSites = new Int32Array(nodes.length);

  for (let site = nodes.length - 1; site >= 0; site--) firstSites[nodes[site]] = site;
  for (let site = 1; site < nodes.length; site++) {
    parents[site] += firstSites[nodeParents[nodes[site]]];
  }
  return { nodes, parents, lines: await numbersOf("siteLines") };
}

/**
 * A cell is a thread's self weights at one site during one bucket. Cells are in the order of their
 * sites.
 * @param {About} about @param {Int32Array} siteNodes
 */
async function loadCells(about, siteNodes) {
  const [steps, threads, buckets, weights] = await Promise.all([
    numbersOf("cellSiteSteps"),
    numbersOf("cellThreads"),
    numbersOf("cellBuckets"),
    Promise.all(about.measures.map((_, measure) => amountsOf(`cellWeights${measure}`))),
  ]);
  const sites = accumulate(steps);
  const nodes = siteNodes.length > 0 ? sites.map((site) => siteNodes[site]) : sites;

  return { sites, nodes, threads, buckets, weights };
}

/**
 * By thread, the runs of buckets in each of which it spent most of its time in one state.
 * @param {About} about
 */
async function loadStateRuns({ threads, states }) {
  const numbers = await numbersOf("stateRuns");
  /** @type {StateRun[][]} */
  const runs = threads.map(() => []);

  for (let at = 0; at < numbers.length;) {
    const [thread, first, length, state] = numbers.subarray(at, (at += 4));
    runs[thread].push({ first, length, state: states[state] });
  }
  return runs;
}

export async function loadProfile() {
  /** @type {About} */
  const about = JSON.parse(element("about").textContent ?? "");
  const [frames, nodes] = await Promise.all([loadFrames(), loadNodes()]);
  const sites = await loadSites(nodes.parents);

  return {
    about,
    frames,
    nodes,
    sites,
    cells: await loadCells(about, sites.nodes),
    lines: {
      files: await textsOf("lineFiles"),
      numbers: await numbersOf("lineNumbers"),
      texts: await textsOf("lineTexts"),
    },
    stateRuns: await loadStateRuns(about),
  };
}
