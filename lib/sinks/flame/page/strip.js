// The time strip: a lane for the chosen threads, and one for each process and thread.

import { copyText, element, legendEntry, make, themeColour, watchLook } from "./dom.js";
import { formatAmount, formatSeconds } from "./format.js";
import { activityOf, drawLane, stateColoursOf, sumLanes } from "./lanes.js";
import { rankScopes } from "./scopes.js";

/** @import { Change, Time, View } from "./address.js" */
/** @import { Activity, Lane } from "./lanes.js" */
/** @import { Profile } from "./profile.js" */
/** @import { Scope } from "./scopes.js" */

const MOST_LANES = 100;
const LANES_IN_SIGHT = 4.5; // Half a lane hints that the list scrolls.
const OVERVIEW_HEIGHT = 34;
const LANE_HEIGHT = 18;
const TICK_SPACING = 90; // pixels, at least

export class Strip {
  /** @param {Profile} profile @param {Scope} everything @param {Change} change */
  constructor(profile, everything, change) {
    this.profile = profile;
    this.axis = profile.about.axis;
    this.everything = everything;
    this.change = change;
    this.track = element("track");
    /** @type {Time | null} */
    this.time = null;
    /** @type {{scope: Scope, lane: Lane, label: HTMLElement, canvas: HTMLCanvasElement}[]} */
    this.rows = [];
    /** @type {Lane | null} */
    this.overview = null;
    this.measure = -1;
    /** @type {Activity} */
    this.activity = { name: "", weights: new Float64Array() };

    element("strip").hidden = false;
    element("clear-time").addEventListener("click", () => change({ time: null }));
    element("copy-time").addEventListener("click", () => copyText(element("time-argument")));
    this.track.addEventListener("keydown", (event) => this.press(event));
    element("strip").addEventListener("pointerdown", (event) => this.drag(event));
    watchLook(this.track, () => this.draw());
  }

  /** @param {View} view */
  show({ measure, scope, time }) {
    if (measure !== this.measure) {
      this.measure = measure;
      this.activity = activityOf(this.profile, measure);
      this.addRows();
    }
    [this.overview] = sumLanes(this.profile, this.activity, [scope]);
    for (const row of this.rows) row.label.ariaPressed = String(row.scope === scope);
    element("overview-label").replaceChildren(
      make("strong", scope.label),
      make("span", this.activity.name),
    );
    this.mark(time);
    this.draw();
  }

  /** The heaviest processes and threads. A process that has one thread needs no second lane. */
  scopesWithLanes() {
    const { about, cells } = this.profile;
    const weights = new Float64Array(about.threads.length);

    this.activity.weights.forEach((weight, cell) => (weights[cells.threads[cell]] += weight));
    const [, ...ranks] = rankScopes(this.everything, weights);
    const wanted = ranks.filter(({ level, weight }, index) => {
      const isOnlyThread = level === 2 && ranks[index - 1].scope.parts.length === 1;
      return about.threads.length > 1 && weight > 0 && !isOnlyThread;
    });

    // A process weighs at least as much as its threads and comes first, so it stays if they do.
    const heaviest = new Set([...wanted].sort((a, b) => b.weight - a.weight).slice(0, MOST_LANES));
    return wanted.filter((rank) => heaviest.has(rank));
  }

  addRows() {
    const ranks = this.scopesWithLanes();
    const scopes = ranks.map(({ scope }) => scope);
    const lanes = sumLanes(this.profile, this.activity, scopes);

    this.rows = ranks.map(({ scope, level }, index) => {
      const label = make(
        scope.parts.length > 0 ? "button.process" : `button.level${level}`,
        scope.label,
      );

      label.title = scope.key;
      label.tabIndex = -1; // The menu offers the same to the keyboard.
      label.addEventListener("click", () =>
        this.change({ scope: label.ariaPressed === "true" ? this.everything : scope }),
      );
      return { scope, lane: lanes[index], label, canvas: document.createElement("canvas") };
    });
    element("lanes").style.height = `${Math.min(ranks.length, LANES_IN_SIGHT) * LANE_HEIGHT}px`;
    element("lanes").replaceChildren(...this.rows.flatMap(({ label, canvas }) => [label, canvas]));
  }

  draw() {
    const { overview, rows } = this;
    const width = this.track.clientWidth;
    const states = stateColoursOf(this.profile);
    const peakOf = (/** @type {Lane} */ lane) => Math.max(...lane.amounts);
    if (!overview) return;

    const look = {
      width,
      height: OVERVIEW_HEIGHT,
      peak: peakOf(overview),
      colour: themeColour("accent"),
    };
    drawLane(/** @type {HTMLCanvasElement} */ (element("overview")), overview, look, states);

    // Threads share one scale, so that a busy one stands out.
    const threadRows = rows.filter(({ scope }) => scope.threads.length === 1);
    const threadPeak = Math.max(...threadRows.map(({ lane }) => peakOf(lane)));
    const colour = themeColour("activity");
    for (const { lane, canvas } of rows) {
      const peak = Math.max(threadPeak, peakOf(lane));
      drawLane(canvas, lane, { width, height: LANE_HEIGHT, peak, colour }, states);
    }

    element("states").replaceChildren(
      ...Array.from(states, ([state, swatch]) => legendEntry(swatch, state)),
    );
    this.drawRuler(width);
  }

  /** @param {number} width */
  drawRuler(width) {
    const { count } = this.axis;
    const steps = [1, 2, 10, 20, 100, 200, 1000];
    const step = steps.find((buckets) => (buckets * width) / count >= TICK_SPACING / 2) ?? count;
    const spacing = (step * width) / count < TICK_SPACING ? 2 * step : step;
    const ticks = [];

    for (let bucket = 0; (count - bucket) * width > (count * TICK_SPACING) / 2; bucket += spacing) {
      const tick = make("span", bucket === 0 ? "0" : this.lengthOf(bucket));
      tick.style.left = `${(100 * bucket) / count}%`;
      ticks.push(tick);
    }
    element("ruler").replaceChildren(...ticks);
  }

  /** @param {number} buckets */
  lengthOf(buckets) {
    return formatAmount(buckets * Number(this.axis.width), "nanoseconds");
  }

  /**
   * Shows the selected time, and the --time that selects the same.
   * @param {Time | null} time
   */
  mark(time) {
    const { start, width, count } = this.axis;
    const { from, to } = time ?? { from: 0, to: count };
    const clock = (/** @type {number} */ bucket) =>
      `@${formatSeconds(BigInt(start) + BigInt(bucket) * BigInt(width))}`;

    this.time = time;
    element("strip").style.setProperty("--from", String(from / count));
    element("strip").style.setProperty("--to", String(to / count));
    element("strip").classList.toggle("cut", time !== null);
    element("time-argument").textContent = time && `--time ${clock(from)}..${clock(to)}`;
  }

  /** @param {PointerEvent} down */
  drag(down) {
    const { count } = this.axis;
    const { track } = this;
    const area = track.getBoundingClientRect();
    const isOnLane =
      down.target instanceof HTMLCanvasElement || track.contains(/** @type {Node} */ (down.target));
    const bucketAt = (/** @type {PointerEvent} */ { clientX }) =>
      Math.max(0, Math.min(count - 1, Math.floor(((clientX - area.left) / area.width) * count)));
    const timeAt = (/** @type {PointerEvent} */ event) => {
      const ends = [bucketAt(down), bucketAt(event)];
      const isClick = Math.abs(event.clientX - down.clientX) < 3;
      return isClick ? null : { from: Math.min(...ends), to: Math.max(...ends) + 1 };
    };
    if (!isOnLane || down.button !== 0) return;

    const before = this.time;
    const dragging = new AbortController();
    const { signal } = dragging;
    addEventListener("pointermove", (event) => this.mark(timeAt(event)), { signal });
    addEventListener(
      "pointerup",
      (event) => {
        dragging.abort();
        this.change({ time: timeAt(event) });
      },
      { signal },
    );
    addEventListener(
      "pointercancel",
      () => {
        dragging.abort();
        this.mark(before);
      },
      { signal },
    );
  }

  /** The arrows move the start, and with Shift the end. @param {KeyboardEvent} event */
  press(event) {
    const { count } = this.axis;
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    let { from, to } = this.time ?? { from: 0, to: count };

    if (!step || event.altKey || event.metaKey) return;
    event.preventDefault();
    if (event.shiftKey) to = Math.max(from + 1, Math.min(count, to + step));
    else from = Math.max(0, Math.min(to - 1, from + step));
    this.change({ time: { from, to } }, "time keys");
  }
}
