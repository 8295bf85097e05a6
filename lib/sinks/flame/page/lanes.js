// Draws the lanes of the time strip: what some threads did in each bucket.

import { freshContext, themeColour } from "./dom.js";

/** @import { Profile, StateRun } from "./profile.js" */
/** @import { Scope } from "./scopes.js" */

/**
 * @typedef {{name: string, weights: Float64Array}} Activity What the lanes show, by cell.
 *
 * @typedef {object} Lane
 * @property {Float64Array} amounts by bucket
 * @property {StateRun[]} runs empty unless it is one thread's
 */

const STATE_BAND = 4;

/**
 * A thread's wall time is the same in every bucket, so its lane shows running time instead.
 * @param {Profile} profile @param {number} shown @returns {Activity}
 */
export function activityOf({ about: { measures }, cells: { weights } }, shown) {
  const { name, event, weight } = measures[shown];
  const related = (/** @type {string} */ wanted) =>
    weights[measures.findIndex((other) => other.event === event && other.weight === wanted)];
  const [cpu, waiting] = [related("cpu"), related("waiting")];

  if (weight === "wall" && cpu) return { name: "CPU time", weights: cpu };
  if (weight === "wall" && waiting) {
    return {
      name: "running time",
      weights: weights[shown].map((wall, cell) => wall - waiting[cell]),
    };
  }
  return { name, weights: weights[shown] };
}

/** @param {Profile} profile @param {Activity} activity @param {Scope[]} scopes @returns {Lane[]} */
export function sumLanes({ about, cells, stateRuns }, { weights }, scopes) {
  /** @type {Float64Array[][]} */
  const sumsOfThread = about.threads.map(() => []);
  const lanes = scopes.map(({ threads }) => {
    const amounts = new Float64Array(about.axis.count);

    for (const thread of threads) sumsOfThread[thread].push(amounts);
    return { amounts, runs: threads.length === 1 ? stateRuns[threads[0]] : [] };
  });

  for (let cell = 0; cell < weights.length; cell++) {
    for (const sums of sumsOfThread[cells.threads[cell]])
      sums[cells.buckets[cell]] += weights[cell];
  }
  return lanes;
}

/**
 * @param {HTMLCanvasElement} canvas @param {Lane} lane
 * @param {{width: number, height: number, peak: number, colour: string}} look
 * @param {Map<string, string>} stateColours
 */
export function drawLane(canvas, { amounts, runs }, { width, height, peak, colour }, stateColours) {
  const context = freshContext(canvas, width, height);
  const floor = height - (runs.length > 0 ? STATE_BAND + 1 : 0);
  const edge = (/** @type {number} */ bucket) => Math.round((bucket * width) / amounts.length);
  const across = (/** @type {number} */ first, length = 1) =>
    Math.max(edge(first + length) - edge(first), 1);

  context.fillStyle = colour;
  amounts.forEach((amount, bucket) => {
    const rise = Math.max(1, (amount / peak) * (floor - 2));
    if (amount > 0) context.fillRect(edge(bucket), floor - rise, across(bucket), rise);
  });
  for (const { first, length, state } of runs) {
    context.fillStyle = stateColours.get(state) ?? colour;
    context.fillRect(edge(first), height - STATE_BAND, across(first, length), STATE_BAND);
  }
}

/** The colours of the states that the profile has. @param {Profile} profile */
export function stateColoursOf({ about, stateRuns }) {
  const recorded = new Set(stateRuns.flat().map((run) => run.state));
  const states = about.states.filter((state) => recorded.has(state));

  return new Map(states.map((state) => [state, themeColour(state)]));
}
