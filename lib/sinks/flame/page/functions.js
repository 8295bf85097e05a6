// The weights of functions, and of one function's callers, callees and source lines, merged over
// every place where it occurs. Under recursion, a stack counts once in each figure.

import { addToParents } from "./weighing.js";

/** @import { Sides } from "./format.js" */
/** @import { Weighing } from "./weighing.js" */

/** @typedef {{id: number, self: Sides, total: Sides}} Entry The id is a frame or a line. */

/** Sums the totals of nodes by frame, leaving out those below a node that the frame already has. */
class Tally {
  /** @param {Weighing} weighing @param {Float64Array} totals by node */
  constructor({ profile }, totals) {
    this.totals = totals;
    this.ends = profile.nodes.ends;
    this.sums = new Float64Array(profile.frames.names.length);
    this.coveredUntil = new Int32Array(profile.frames.names.length);
  }

  /** A frame's nodes must come in order. @param {number} frame @param {number} node */
  add(frame, node) {
    if (node < this.coveredUntil[frame]) return;
    this.coveredUntil[frame] = this.ends[node];
    this.sums[frame] += this.totals[node];
  }
}

/**
 * @param {Float64Array[]} selves by side and id @param {Float64Array[]} totals likewise
 * @param {(id: number) => unknown} isWanted @returns {Entry[]}
 */
function entriesOf(selves, totals, isWanted) {
  const entries = [];

  for (let id = 0; id < totals[0].length; id++) {
    if (!isWanted(id) || totals.every((side) => side[id] === 0)) continue;
    entries.push({
      id,
      self: selves.map((side) => side[id]),
      total: totals.map((side) => side[id]),
    });
  }
  return entries;
}

/**
 * By side, the self weights of the selected cells, summed by an id.
 * @param {Weighing} weighing @param {number} idCount @param {(cell: number) => number} idOf
 */
function sumCells({ profile, sides, kept }, idCount, idOf) {
  return sides.map((side) => {
    const weights = profile.cells.weights[side];
    const sums = new Float64Array(idCount);
    for (let cell = 0; cell < kept.length; cell++) {
      if (kept[cell]) sums[idOf(cell)] += weights[cell];
    }
    return sums;
  });
}

/** @param {Weighing} weighing */
export function weighFunctions(weighing) {
  const { nodes, cells, frames } = weighing.profile;
  const nodeFrames = nodes.frames;
  const selves = sumCells(weighing, frames.names.length, (cell) => nodeFrames[cells.nodes[cell]]);
  const totals = weighing.totals.map((side) => {
    const tally = new Tally(weighing, side);
    for (let node = 1; node < nodeFrames.length; node++) tally.add(nodeFrames[node], node);
    return tally.sums;
  });

  return entriesOf(selves, totals, (frame) => frames.isFunction[frame]);
}

/** @param {Int32Array} nodeFrames @param {number} frame */
function nodesOf(nodeFrames, frame) {
  const found = [];

  for (
    let node = nodeFrames.indexOf(frame);
    node >= 0;
    node = nodeFrames.indexOf(frame, node + 1)
  ) {
    found.push(node);
  }
  return found;
}

/** @param {Weighing} weighing @param {number} frame */
export function weighNeighbours(weighing, frame) {
  const { frames, parents, ends } = weighing.profile.nodes;
  const places = nodesOf(frames, frame);
  const calls = [];

  for (const node of places) {
    for (let child = node + 1; child < ends[node]; child = ends[child]) calls.push(child);
  }

  /** @param {Iterable<number>} nodes @param {(node: number) => number} frameOf */
  const weigh = (nodes, frameOf) => {
    const totals = weighing.totals.map((side) => {
      const tally = new Tally(weighing, side);
      for (const node of nodes) tally.add(frameOf(node), node);
      return tally.sums;
    });
    return entriesOf([], totals, (id) => weighing.profile.frames.isFunction[id]);
  };
  return {
    callers: weigh(places, (node) => frames[parents[node]]),
    callees: weigh(Int32Array.from(calls).sort(), (node) => frames[node]),
  };
}

/**
 * Line 0 stands for the function's code that has no line.
 * @param {Weighing} weighing @param {number} frame
 */
export function weighLines(weighing, frame) {
  const { sites, nodes, cells, lines } = weighing.profile;
  const lineCount = lines.numbers.length;
  const isOwn = (/** @type {number} */ site) => nodes.frames[sites.nodes[site]] === frame;
  const outermost = [];
  const ownAbove = new Int32Array(sites.nodes.length); // the nearest such site, or 0

  for (let site = 1; site < ownAbove.length; site++) {
    const parent = sites.parents[site];
    ownAbove[site] = isOwn(parent) ? parent : ownAbove[parent];
    if (!isOwn(site)) continue;

    let above = ownAbove[site];
    while (above !== 0 && sites.lines[above] !== sites.lines[site]) above = ownAbove[above];
    if (above === 0) outermost.push(site);
  }
  if (outermost.every((site) => sites.lines[site] === 0)) return [];

  const elsewhere = lineCount;
  const selves = sumCells(weighing, lineCount + 1, (cell) =>
    isOwn(cells.sites[cell]) ? sites.lines[cells.sites[cell]] : elsewhere,
  );
  const totals = [];
  for (const side of weighing.sides) {
    const bySite = addToParents(weighing.sumAt(side, cells.sites, ownAbove.length), sites.parents);
    const byLine = new Float64Array(lineCount);
    for (const site of outermost) byLine[sites.lines[site]] += bySite[site];
    totals.push(byLine);
  }
  return entriesOf(selves, totals, () => true);
}
