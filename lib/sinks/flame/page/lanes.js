// Draws the lanes of the time strip: what some threads did in each bucket.

import { freshContext, themeColour } from "./dom.js";

/** @import { Profile } from "./profile.js" */
/** @import { Scope } from "./scopes.js" */

/**
 * @typedef {object} Lane
 * @property {Float64Array} activity by bucket
 * @property {Float64Array | null} states nanoseconds by bucket and state, if it has any
 */

const STATE_BAND = 4;

/**
 * A thread's wall time is the same in every bucket.
 * @param {Profile} profile @param {number} shown
 */
export function activityMeasure({ about: { measures } }, shown) {
  const { event, weight } = measures[shown];
  const cpu = measures.findIndex((other) => other.event === event && other.weight === "cpu");

  return weight === "wall" && cpu >= 0 ? cpu : shown;
}

/** @param {Profile} profile @param {number} measure @param {Scope[]} scopes @returns {Lane[]} */
export function sumLanes({ about, cells, states }, measure, scopes) {
  const { count } = about.axis;
  const weights = cells.weights[measure];
  /** @type {Lane[][]} */
  const lanesOfThread = about.threads.map(() => []);
  /** @type {Lane[]} */
  const lanes = scopes.map(() => ({ activity: new Float64Array(count), states: null }));

  scopes.forEach(({ threads }, index) => {
    for (const thread of threads) lanesOfThread[thread].push(lanes[index]);
  });
  for (let cell = 0; cell < weights.length; cell++) {
    for (const lane of lanesOfThread[cells.threads[cell]]) {
      lane.activity[cells.buckets[cell]] += weights[cell];
    }
  }
  states.times.forEach((time, row) => {
    for (const lane of lanesOfThread[states.threads[row]]) {
      lane.states ??= new Float64Array(count * about.states.length);
      lane.states[states.buckets[row] * about.states.length + states.kinds[row]] += time;
    }
  });
  return lanes;
}

/** @param {string} state */
export function stateColour(state) {
  return themeColour(state) || themeColour("sleeping");
}

/**
 * @param {HTMLCanvasElement} canvas @param {Lane} lane
 * @param {{width: number, height: number, peak: number, colour: string,
 *   stateColours: string[]}} look
 */
export function drawLane(canvas, { activity, states }, look) {
  const { width, height, peak, stateColours } = look;
  const context = freshContext(canvas, width, height);
  const hasBand = states !== null && stateColours.length > 0;
  const floor = height - (hasBand ? STATE_BAND + 1 : 0);
  const edge = (/** @type {number} */ bucket) => Math.round((bucket * width) / activity.length);

  activity.forEach((amount, bucket) => {
    const left = edge(bucket);
    const across = Math.max(edge(bucket + 1) - left, 1);
    const rise = amount > 0 ? Math.max(1, Math.min(1, amount / peak) * (floor - 2)) : 0;

    context.fillStyle = look.colour;
    context.fillRect(left, floor - rise, across, rise);
    if (!hasBand) return;

    const times = states.subarray(bucket * stateColours.length, (bucket + 1) * stateColours.length);
    const longest = Math.max(...times);
    if (longest === 0) return;
    context.fillStyle = stateColours[times.indexOf(longest)];
    context.fillRect(left, height - STATE_BAND, across, STATE_BAND);
  });
}
