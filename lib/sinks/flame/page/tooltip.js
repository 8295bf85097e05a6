// Shows the figures of a box, or of a run of boxes too narrow to draw, beside the pointer.

import { InvertedTree, childrenOf } from "./boxes.js";
import { element, make } from "./dom.js";
import { formatAmount, formatProportion, formatShare, formatWeight } from "./format.js";
import { nameParts } from "./labels.js";

/** @import { Box, Tree } from "./boxes.js" */
/** @import { Focus } from "./layout.js" */

/** Null for a box that has no weight of its own. @param {Tree} tree @param {Box} box */
function selfWeigher(tree, box) {
  if (tree instanceof InvertedTree || !box.parent) return null;
  return (/** @type {number} */ measure) =>
    tree.weighing.sumOfNodes(measure, box.node, box.node + 1);
}

/** @param {Tree} tree @param {Box} box @returns {string[][]} a heading and values, for each row */
function describeChange(tree, box) {
  const { sides, unit } = tree.weighing;
  const totals = sides.map((side) => tree.total(box, side));
  const selfOf = selfWeigher(tree, box);
  const change = (/** @type {number[]} */ both) => [
    formatWeight(both, unit),
    formatProportion(both, 0),
  ];

  return [
    ["base", formatAmount(totals[0], unit)],
    ["new", formatAmount(totals[1], unit)],
    ["change", ...change(totals)],
    ...(selfOf ? [["self change", ...change(sides.map(selfOf))]] : []),
  ];
}

/**
 * Every weight in an inverted graph belongs to the function at its top, and so do the calls.
 * @param {Tree} tree @param {Box} box @param {string} name
 */
function headingOfCalls(tree, box, name) {
  if (!(tree instanceof InvertedTree) || box.depth <= 1) return name;

  while (box.parent?.parent) box = box.parent;
  return `${name} of ${nameParts(tree.weighing.profile.frames, box.frame).join("")}`;
}

/** @param {Tree} tree @param {Box} box @returns {string[][]} a heading and values, for each row */
function describeWeights(tree, box) {
  const { weighing } = tree;
  const selfOf = selfWeigher(tree, box);

  return weighing.related.flatMap((measure) => {
    const { name, unit, weight } = weighing.profile.about.measures[measure];
    const heading = weight === "calls" ? headingOfCalls(tree, box, name) : name;
    const isShown = measure === weighing.measure;

    // A function's calls are its own; those of its callees are not part of them.
    if (weight === "calls" && !isShown) {
      const calls = selfOf ? selfOf(measure) : tree.total(box, measure);
      return calls > 0 ? [[heading, formatAmount(calls)]] : [];
    }

    const whole = isShown ? weighing.whole : tree.total(tree.root, measure);
    const row = (/** @type {string} */ label, /** @type {number} */ amount) => [
      label,
      formatAmount(amount, unit),
      formatShare(amount, whole),
    ];
    const total = row(heading, tree.total(box, measure));
    return selfOf && isShown ? [total, row(`self ${name}`, selfOf(measure))] : [total];
  });
}

/** @param {Tree} tree @param {Focus} focus */
function contentOf(tree, { box, crowd }) {
  const { about, frames } = tree.weighing.profile;

  if (crowd !== null) {
    const members = childrenOf(tree, box).slice(crowd);
    const width = members.reduce((sum, member) => sum + member.width, 0);
    return [
      make("strong", `${formatAmount(members.length)} narrow frames`),
      make("p", `${formatShare(width, tree.root.width)} together. Click to open them.`),
    ];
  }

  const rows = (about.differential ? describeChange : describeWeights)(tree, box).map(
    ([heading, ...values]) => make("tr", make("th", heading), ...values.map((v) => make("td", v))),
  );
  return [
    make("strong", frames.names[box.frame]),
    make("p", frames.places[box.frame]),
    make("table", ...rows),
  ];
}

/** @param {Tree} tree @param {Focus} focus @param {number} x @param {number} y in the window */
export function showTooltip(tree, focus, x, y) {
  const margin = 14;
  const tooltip = element("tooltip");

  tooltip.hidden = false;
  tooltip.replaceChildren(...contentOf(tree, focus));

  const { offsetWidth, offsetHeight } = tooltip;
  const fitsBelow = y + margin + offsetHeight < innerHeight;
  tooltip.style.left = `${Math.max(0, Math.min(x + margin, innerWidth - offsetWidth - margin))}px`;
  tooltip.style.top = `${Math.max(0, fitsBelow ? y + margin : y - margin - offsetHeight)}px`;
}

export function hideTooltip() {
  element("tooltip").hidden = true;
}
