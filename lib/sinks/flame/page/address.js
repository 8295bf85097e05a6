// Keeps the view in the page's URL, so that it can be shared, reloaded and undone.

import { rankScopes } from "./scopes.js";

/** @import { About, Profile } from "./profile.js" */
/** @import { Scope } from "./scopes.js" */

/**
 * @typedef {{from: number, to: number}} Time In buckets, without `to`.
 * @typedef {{node: number, depth: number, crowd: number | null}} Zoom See Box and Focus.
 *
 * @typedef {object} View
 * @property {Scope} scope
 * @property {Time | null} time
 * @property {number} measure
 * @property {boolean} inverted
 * @property {Zoom | null} zoom
 * @property {string} search
 * @property {number} chosen the frame of a function, or 0
 * @property {"self" | "total"} sort
 *
 * @callback Change
 * @param {Partial<View>} changes
 * @param {string} [gesture] changes in a row that name the same one are undone together
 * @returns {void}
 */

/** Each measure's name, with its event if an earlier one has the name. @param {About} about */
export function measureLabels({ measures }) {
  return measures.map(({ name, event }, index) =>
    measures.findIndex((other) => other.name === name) < index ? `${event} ${name}` : name,
  );
}

/** @param {Profile} profile @param {View} view */
export function addressOf(
  { about },
  { scope, time, measure, inverted, zoom, search, chosen, sort },
) {
  const address = new URLSearchParams({ weight: measureLabels(about)[measure], thread: scope.key });

  if (time) address.set("time", `${time.from}-${time.to}`);
  if (inverted) address.set("inverted", "1");
  if (zoom) address.set("zoom", `${zoom.node}-${zoom.depth}`);
  if (zoom && zoom.crowd !== null) address.set("crowd", String(zoom.crowd));
  if (search) address.set("search", search);
  if (chosen) address.set("function", String(chosen));
  if (sort !== "self") address.set("sort", sort);
  return `#${address}`;
}

/**
 * Anything that the address lacks, or names wrongly, takes its default.
 * @param {Profile} profile @param {Scope} everything @param {string} hash @returns {View}
 */
export function viewAt({ about, nodes, frames }, everything, hash) {
  const address = new URLSearchParams(hash.slice(1));
  const numbers = (/** @type {string} */ key) => address.get(key)?.match(/\d+/g)?.map(Number) ?? [];
  const scopes = rankScopes(
    everything,
    about.threads.map(() => 0),
  ).map(({ scope }) => scope);
  const first = scopes.find(
    ({ parts, threads }) => !parts.length && threads[0] === about.firstThread,
  );
  const measure = measureLabels(about).indexOf(address.get("weight") ?? "");
  const [from, to] = numbers("time");
  const [node, depth] = numbers("zoom");
  const [crowd = null] = numbers("crowd");
  const [chosen] = numbers("function");

  return {
    scope: scopes.find(({ key }) => key === address.get("thread")) ?? first ?? everything,
    time: from < to && to <= about.axis.count ? { from, to } : null,
    measure: measure < 0 ? about.firstMeasure : measure,
    inverted: address.has("inverted"),
    zoom: node < nodes.parents.length && depth >= 0 ? { node, depth, crowd } : null,
    search: address.get("search") ?? "",
    chosen: frames.isFunction[chosen] ? chosen : 0,
    sort: address.get("sort") === "total" ? "total" : "self",
  };
}
