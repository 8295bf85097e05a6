// The profile as boxes, top down or inverted. Boxes are made only when they are looked at: the
// inverted tree of a deep profile is far larger than the profile. Nothing here recurses.

/* exported Weighing, topDownRoot, invertedRoot */

/**
 * What lib/sinks/flame/page.c writes. Node 0 is the root, and a parent comes before its children.
 * A cell is one thread's self weights at one node.
 *
 * @typedef {{name: string, unit: string}} Measure
 * @typedef {{name: string, place: string, colour: string}} Frame
 * @typedef {object} About
 * @property {[string, string][]} facts
 * @property {{text: string, warns: boolean}[]} losses
 * @property {{label: string, colour: string}[]} legend
 * @property {string[]} threads
 * @property {number} firstThread -1 for all
 * @property {Measure[]} measures
 * @property {number} firstMeasure
 * @property {number} countMeasure the measure that counts samples or calls, or -1
 * @property {boolean} countsCalls
 * @property {boolean} differential its measures are then the base and the new weight
 * @typedef {object} Profile
 * @property {About} about
 * @property {Frame[]} frames
 * @property {number[]} nodeParents
 * @property {number[]} nodeFrames
 * @property {number[]} cellThreads
 * @property {number[]} cellNodes
 * @property {number[][]} cellWeights for each measure
 */

/**
 * @typedef {object} Box
 * @property {number} frame
 * @property {Box | null} parent
 * @property {number} depth
 * @property {number} rowsBelow
 * @property {number} width in the selected weight
 * @property {() => number[]} totals for each measure
 * @property {(() => number[]) | null} selves likewise; null if it has no weight of its own
 * @property {() => Box[]} expand makes its children; may be called once
 * @property {Box[]} [children] widest first
 */

/** The weights of one thread, or of all, at each node. */
class Weighing {
  /**
   * @param {Profile} profile
   * @param {number} thread -1 for all
   * @param {number} measure which one gives the widths
   */
  constructor(profile, thread, measure) {
    const { nodeParents, cellThreads, cellNodes } = profile;

    this.profile = profile;
    this.selves = profile.cellWeights.map((weights) => {
      const selves = new Float64Array(nodeParents.length);
      for (let cell = 0; cell < weights.length; cell++) {
        if (thread < 0 || cellThreads[cell] === thread) selves[cellNodes[cell]] += weights[cell];
      }
      return selves;
    });
    this.totals = this.selves.map((selves) => {
      const totals = selves.slice();
      for (let node = totals.length - 1; node > 0; node--) {
        totals[nodeParents[node]] += totals[node];
      }
      return totals;
    });

    // The mean of both sides leaves room for code that has gone as well as for new code.
    const widthsOf = (/** @type {Float64Array[]} */ series) =>
      profile.about.differential
        ? series[0].map((base, node) => (base + series[1][node]) / 2)
        : series[measure];
    this.selfWidths = widthsOf(this.selves);
    this.widths = widthsOf(this.totals);
  }

  /** How many frames nearly all stacks start with. A runtime's frames can fill the screen. */
  trunkDepth() {
    const nearlyAll = 0.95 * this.widths[0];
    const trunk = this.widths.filter((width) => width > nearlyAll);
    return Math.max(trunk.length - 1, 0);
  }

  /**
   * The weight of the stacks that hold a matching frame, each stack once.
   * @param {boolean[]} matches by frame
   */
  matchedWidth(matches) {
    const { nodeParents, nodeFrames } = this.profile;
    const covered = new Uint8Array(nodeParents.length);
    let width = 0;

    for (let node = 1; node < covered.length; node++) {
      if (covered[nodeParents[node]]) {
        covered[node] = 1;
      } else if (matches[nodeFrames[node]]) {
        covered[node] = 1;
        width += this.widths[node];
      }
    }
    return width;
  }
}

/** @param {Weighing} weighing @returns {Box} */
function topDownRoot(weighing) {
  const { nodeParents, nodeFrames } = weighing.profile;
  const firstChild = new Int32Array(nodeParents.length);
  const nextSibling = new Int32Array(nodeParents.length);
  const rowsBelow = new Int32Array(nodeParents.length);

  for (let node = nodeParents.length - 1; node > 0; node--) {
    if (weighing.widths[node] === 0) continue;
    const parent = nodeParents[node];
    nextSibling[node] = firstChild[parent];
    firstChild[parent] = node;
    rowsBelow[parent] = Math.max(rowsBelow[parent], rowsBelow[node] + 1);
  }

  /** @param {number} node @param {Box | null} parent */
  function boxAt(node, parent) {
    /** @type {Box} */
    const box = {
      frame: nodeFrames[node],
      parent,
      depth: parent ? parent.depth + 1 : 0,
      rowsBelow: rowsBelow[node],
      width: weighing.widths[node],
      totals: () => weighing.totals.map((totals) => totals[node]),
      selves: parent && (() => weighing.selves.map((selves) => selves[node])),
      expand() {
        const children = [];
        for (let child = firstChild[node]; child; child = nextSibling[child]) {
          children.push(boxAt(child, box));
        }
        return children;
      },
    };
    return box;
  }
  return boxAt(0, null);
}

/**
 * Each box stands for the stacks that end in the same frames. A stack is known by its leaf node,
 * and has a cursor that climbs one caller each time that its box is expanded.
 *
 * @param {Weighing} weighing
 * @returns {Box}
 */
function invertedRoot(weighing) {
  const { nodeParents, nodeFrames } = weighing.profile;
  const cursors = Int32Array.from(nodeParents.keys());
  const depths = new Int32Array(nodeParents.length);

  for (let node = 1; node < depths.length; node++) depths[node] = depths[nodeParents[node]] + 1;

  /** @param {number[]} leaves */
  function splitByCaller(leaves) {
    /** @type {Map<number, number[]>} */
    const parts = new Map();
    for (const leaf of leaves) {
      const cursor = cursors[leaf];
      if (cursor === 0) continue;
      cursors[leaf] = nodeParents[cursor];
      const part = parts.get(nodeFrames[cursor]);
      if (part) part.push(leaf);
      else parts.set(nodeFrames[cursor], [leaf]);
    }
    return parts;
  }

  /** @param {number} frame @param {number[]} leaves @param {Box | null} parent */
  function boxOf(frame, leaves, parent) {
    const sum = (/** @type {Float64Array} */ weights) =>
      leaves.reduce((total, leaf) => total + weights[leaf], 0);
    const totals = weighing.selves.map(sum);
    const depth = parent ? parent.depth + 1 : 0;

    /** @type {Box} */
    const box = {
      frame,
      parent,
      depth,
      rowsBelow: leaves.reduce((most, leaf) => Math.max(most, depths[leaf] - depth), 0),
      width: sum(weighing.selfWidths),
      totals: () => totals,
      selves: null,
      expand() {
        const parts = splitByCaller(leaves);
        leaves = [];
        return Array.from(parts, ([caller, part]) => boxOf(caller, part, box));
      },
    };
    return box;
  }

  const weighs = (/** @type {number} */ node) => weighing.selves.some((self) => self[node] > 0);
  return boxOf(0, Array.from(nodeParents.keys()).filter(weighs), null);
}
