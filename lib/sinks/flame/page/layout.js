// Gives a place to the boxes in some rows of the graph.

import { childrenOf } from "./boxes.js";

/** @import { Box, Tree } from "./boxes.js" */

/**
 * @typedef {object} Focus What fills the width.
 * @property {Box} box
 * @property {number | null} crowd if set, only its children from this rank on
 *
 * @typedef {Focus & {row: number, left: number, width: number}} Placed A box, or a crowd of its
 *   children that are too narrow to draw.
 */

const NARROWEST_BOX = 1;

// A crowd is a run of boxes too narrow to draw. Zooming into one makes its first box at least
// OPENED_BOX pixels wide, and keeps NEXT_CROWD pixels for the boxes that still do not fit.
const OPENED_BOX = 56;
const NEXT_CROWD = 96;

// If making boxes takes longer than this, the rest waits for the next animation frame.
const EXPANSION_BUDGET_MS = 30;

/**
 * Pixels for each unit of weight.
 * @param {Tree} tree @param {Focus} focus @param {number} fullWidth
 */
function scaleOf(tree, { box, crowd }, fullWidth) {
  if (crowd === null) return fullWidth / box.width;

  const members = childrenOf(tree, box).slice(crowd);
  const sum = members.reduce((total, member) => total + member.width, 0);
  return Math.max(fullWidth / sum, OPENED_BOX / members[0].width);
}

/**
 * @param {Tree} tree @param {Focus} focus @param {number} fullWidth
 * @param {number} firstRow @param {number} lastRow
 */
export function layOut(tree, focus, fullWidth, firstRow, lastRow) {
  const scale = scaleOf(tree, focus, fullWidth);
  const deadline = performance.now() + EXPANSION_BUDGET_MS;
  /** @type {Placed[]} */
  const all = [{ box: focus.box, crowd: null, row: focus.box.depth, left: 0, width: fullWidth }];
  let hasExpanded = false;
  let isComplete = true;

  for (const { box, crowd, row, left: start, width: room } of all) {
    if (crowd !== null || row >= lastRow) continue;
    if (!box.children && hasExpanded && performance.now() > deadline) {
      isComplete = false;
      continue;
    }
    hasExpanded ||= !box.children;

    const children = childrenOf(tree, box);
    const isOpened = box === focus.box && focus.crowd !== null;
    const firstRank = isOpened ? Number(focus.crowd) : 0;
    let rest = 0;
    let left = start;
    let rank = firstRank;

    for (let i = rank; i < children.length; i++) rest += children[i].width * scale;
    const limit = isOpened && rest > room + 1 ? room - NEXT_CROWD : Infinity;
    for (; rank < children.length; rank++) {
      const width = children[rank].width * scale;
      if (width < NARROWEST_BOX || (left + width > limit && rank > firstRank)) break;
      all.push({ box: children[rank], crowd: null, row: row + 1, left, width });
      left += width;
      rest -= width;
    }
    if (rank < children.length) {
      all.push({ box, crowd: rank, row: row + 1, left, width: Math.min(rest, fullWidth - left) });
    }
  }
  for (let box = focus.box.parent; box && box.depth >= firstRow; box = box.parent) {
    all.push({ box, crowd: null, row: box.depth, left: 0, width: fullWidth });
  }
  return { placed: all.filter(({ row }) => row >= firstRow && row <= lastRow), isComplete };
}
