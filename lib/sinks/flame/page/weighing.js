// The weights of the selection: some threads, during some time, in one measure.

/** @import { Profile } from "./profile.js" */
/** @import { Sides } from "./format.js" */
/** @import { View } from "./address.js" */

/**
 * Turns self weights into totals, in place, in a tree whose parents come first.
 * @param {Float64Array} weights @param {Int32Array} parents
 */
export function addToParents(weights, parents) {
  for (let place = weights.length - 1; place > 0; place--) {
    weights[parents[place]] += weights[place];
  }
  return weights;
}

/** @param {Float64Array} weights */
function sumOfNegatives(weights) {
  let sum = 0;

  for (let i = 0; i < weights.length; i++) {
    if (weights[i] < 0) sum += weights[i];
  }
  return sum;
}

export class Weighing {
  /** @param {Profile} profile @param {View} view */
  constructor(profile, { scope, time, measure }) {
    const { about } = profile;

    this.profile = profile;
    this.measure = measure;
    this.unit = about.measures[measure].unit;
    this.time = time ?? { from: 0, to: Infinity };
    /** The measure of each side: a comparison has base and new, and any other profile has one. */
    this.sides = about.differential ? [0, 1] : [measure];
    /** The measures of the same event, which are shown beside the chosen one. */
    this.related = Array.from(about.measures.keys()).filter(
      (other) => about.measures[other].event === about.measures[measure].event,
    );
    /** By cell, whether it is selected. */
    this.kept = this.keepCells(scope.threads);

    const { parents } = profile.nodes;
    const selves = this.sides.map((side) => this.sumAt(side, profile.cells.nodes, parents.length));
    /** The weight of the stacks that are negative, such as a heap's stacks that freed memory. */
    this.negative = sumOfNegatives(selves[0]);
    /** By node, the self weight that can be drawn; null if all can. */
    this.drawable = this.negative < 0 ? selves[0].map((self) => Math.max(self, 0)) : null;
    /** By side and node. */
    this.totals = selves.map((side) => addToParents(side, parents));
    this.widths = this.drawable ? [addToParents(this.drawable.slice(), parents)] : this.totals;
    /** 100% is the sum of the weights' absolute values, as in the report. */
    this.whole = this.widthAt(0) - this.negative;
  }

  /** @param {number[]} chosenThreads */
  keepCells(chosenThreads) {
    const { threads, buckets } = this.profile.cells;
    const { from, to } = this.time;
    const isChosen = new Uint8Array(this.profile.about.threads.length);
    const kept = new Uint8Array(threads.length);

    for (const thread of chosenThreads) isChosen[thread] = 1;
    for (let cell = 0; cell < kept.length; cell++) {
      if (buckets[cell] >= from && buckets[cell] < to) kept[cell] = isChosen[threads[cell]];
    }
    return kept;
  }

  /**
   * The self weight at each node or site.
   * @param {number} measure @param {Int32Array} places by cell @param {number} placeCount
   */
  sumAt(measure, places, placeCount) {
    const { kept } = this;
    const weights = this.profile.cells.weights[measure];
    const selves = new Float64Array(placeCount);

    for (let cell = 0; cell < kept.length; cell++) {
      if (kept[cell]) selves[places[cell]] += weights[cell];
    }
    return selves;
  }

  /** A comparison uses the mean of both sides, so removed code shows. @param {number} node */
  widthAt(node) {
    const { widths } = this;
    return widths.length === 1 ? widths[0][node] : (widths[0][node] + widths[1][node]) / 2;
  }

  /** The first cell of a node, or of the next node that has any. @param {number} node */
  firstCellOf(node) {
    const { nodes } = this.profile.cells;
    let low = 0;

    for (let high = nodes.length; low < high;) {
      const middle = (low + high) >>> 1;
      if (nodes[middle] < node) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /**
   * The self weight of the nodes from `first` up to `end`.
   * @param {number} measure @param {number} first @param {number} end
   */
  sumOfNodes(measure, first, end) {
    const { kept } = this;
    const weights = this.profile.cells.weights[measure];
    const endCell = this.firstCellOf(end);
    let sum = 0;

    for (let cell = this.firstCellOf(first); cell < endCell; cell++) {
      if (kept[cell]) sum += weights[cell];
    }
    return sum;
  }

  /** @param {number} measure */
  wholeOf(measure) {
    return this.sumOfNodes(measure, 0, this.profile.nodes.parents.length);
  }

  /** By side, the weight of every thread during the selected time. */
  threadWeights() {
    const { threads, buckets, weights } = this.profile.cells;
    const { from, to } = this.time;

    return this.sides.map((side) => {
      const sums = new Float64Array(this.profile.about.threads.length);
      for (let cell = 0; cell < threads.length; cell++) {
        if (buckets[cell] >= from && buckets[cell] < to) sums[threads[cell]] += weights[side][cell];
      }
      return sums;
    });
  }

  /**
   * The weight of the stacks that hold a matching frame, each stack once.
   * @param {Uint8Array} matches by frame @returns {Sides}
   */
  matchedWeight(matches) {
    const { frames, ends } = this.profile.nodes;

    return this.totals.map((totals) => {
      let sum = 0;
      for (let node = 1; node < frames.length; node++) {
        if (!matches[frames[node]]) continue;
        sum += totals[node];
        node = ends[node] - 1;
      }
      return sum;
    });
  }
}
