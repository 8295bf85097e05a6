// Moving about the graph with the pointer and the keyboard.

import { childrenOf } from "./boxes.js";
import { ROW_HEIGHT } from "./graph.js";
import { hideTooltip, showTooltip } from "./tooltip.js";

/** @import { Box, Tree } from "./boxes.js" */
/** @import { Graph } from "./graph.js" */
/** @import { Focus } from "./layout.js" */

/**
 * @typedef {object} Zooming
 * @property {(focus: Focus) => void} open for a click, or Enter
 * @property {(focus: Focus) => void} follow to keep the cursor in sight
 */

const NARROWEST_CURSOR = 4;

/** @param {Tree} tree @param {Box} box @param {string} key @returns {Box | undefined} */
function neighbourOf(tree, box, key) {
  const siblings = box.parent ? childrenOf(tree, box.parent) : [box];

  if (key === "ArrowUp") return box.parent ?? box;
  if (key === "ArrowDown") return childrenOf(tree, box)[0] ?? box;
  if (key === "ArrowLeft") return siblings[siblings.indexOf(box) - 1] ?? box;
  if (key === "ArrowRight") return siblings[siblings.indexOf(box) + 1] ?? box;
  return undefined;
}

/**
 * Zooms as little as it takes to show a box.
 * @param {Graph} graph @param {Box} box @param {Zooming} zooming
 */
function bringIntoSight(graph, box, zooming) {
  const find = () => {
    graph.reveal(box.depth, 1);
    graph.place();
    return graph.placed.find(
      (placed) => placed.box === box && placed.crowd === null && placed.width >= NARROWEST_CURSOR,
    );
  };
  const { parent } = box;

  if (parent && !find()) zooming.follow({ box: parent, crowd: null });
  if (parent && !find()) {
    zooming.follow({ box: parent, crowd: childrenOf(graph.tree, parent).indexOf(box) });
  }
  return find();
}

/** @param {Graph} graph @param {Zooming} zooming */
export function steer(graph, zooming) {
  const { canvas, scroller } = graph;
  const leave = () => {
    graph.moveCursor(null);
    hideTooltip();
  };

  canvas.addEventListener("mousemove", (event) => {
    const placed = graph.under(event);

    canvas.style.cursor = placed ? "pointer" : "";
    graph.moveCursor(placed);
    if (placed) showTooltip(graph.tree, placed, event.clientX, event.clientY);
    else hideTooltip();
  });
  canvas.addEventListener("mouseleave", leave);
  canvas.addEventListener("wheel", leave, { passive: true });
  scroller.addEventListener("blur", leave);
  canvas.addEventListener("click", (event) => {
    const placed = graph.under(event);
    if (placed) zooming.open(placed);
  });

  scroller.addEventListener("keydown", (event) => {
    const from = graph.cursor?.box ?? graph.focus.box;
    const box = event.key === "Enter" ? from : neighbourOf(graph.tree, from, event.key);

    // Alt with an arrow is the browser's Back or Forward.
    if (!box || event.altKey || event.metaKey) return;
    event.preventDefault();
    if (event.key === "Enter") zooming.open({ box, crowd: null });

    const left = bringIntoSight(graph, box, zooming)?.left ?? 0;
    const area = canvas.getBoundingClientRect();
    const top = (box.depth + 0.5) * ROW_HEIGHT - scroller.scrollTop;
    graph.moveCursor({ box, crowd: null });
    showTooltip(graph.tree, { box, crowd: null }, area.left + left, area.top + top);
  });
}
