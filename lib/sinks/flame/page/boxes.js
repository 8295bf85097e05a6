// The selection as a tree of boxes, top down or inverted. Boxes are made only when they are looked
// at: the inverted tree of a deep profile is far larger than the profile. Nothing here recurses.

/** @import { Weighing } from "./weighing.js" */

/**
 * @typedef {object} Box
 * @property {number} frame
 * @property {Box | null} parent
 * @property {number} depth
 * @property {number} width in the selected weight
 * @property {number} node with `depth`, it names the box whatever the selection
 * @property {number} first its nodes or, if inverted, its stacks run from here to `end`
 * @property {number} end
 * @property {Box[] | null} children widest first; null until they are needed
 *
 * @typedef {TopDownTree | InvertedTree} Tree
 */

export class TopDownTree {
  /** @param {Weighing} weighing */
  constructor(weighing) {
    this.weighing = weighing;
    this.nodes = weighing.profile.nodes;
    this.root = this.boxAt(0, null);
  }

  /** @param {number} node @param {Box | null} parent @returns {Box} */
  boxAt(node, parent) {
    const { frames, depths, ends } = this.nodes;

    return {
      frame: frames[node],
      parent,
      depth: depths[node],
      width: this.weighing.widthAt(node),
      node,
      first: node,
      end: ends[node],
      children: null,
    };
  }

  /** @param {Box} box */
  expand(box) {
    const children = [];

    for (let child = box.node + 1; child < box.end; child = this.nodes.ends[child]) {
      if (this.weighing.widthAt(child) > 0) children.push(this.boxAt(child, box));
    }
    return children;
  }

  /** @param {Box} box @param {number} measure */
  total(box, measure) {
    const { weighing } = this;
    const totals = weighing.totals[weighing.sides.indexOf(measure)];

    return totals ? totals[box.node] : weighing.sumOfNodes(measure, box.first, box.end);
  }

  /** The depth of the lowest box under this one. @param {Box} box */
  lowestRow(box) {
    const { weighing } = this;
    const { nodes } = weighing.profile.cells;
    const { depths } = this.nodes;
    const endCell = weighing.firstCellOf(box.end);
    let lowest = box.depth;

    for (let cell = weighing.firstCellOf(box.first); cell < endCell; cell++) {
      const node = nodes[cell];
      if (depths[node] > lowest && weighing.widthAt(node) > 0) lowest = depths[node];
    }
    return lowest;
  }

  /** The frames on the way from the root to the box of a node. @param {number} node */
  pathTo(node) {
    return stackOf(this.nodes, node).reverse();
  }
}

/**
 * Each box stands for the cells whose stacks end in the same frames. They lie together in `order`.
 * A cell has a cursor, which climbs one caller each time that its box is expanded.
 */
export class InvertedTree {
  /** @param {Weighing} weighing */
  constructor(weighing) {
    const { kept, drawable, profile } = weighing;
    const order = new Int32Array(kept.length);
    let end = 0;

    for (let cell = 0; cell < kept.length; cell++) {
      if (kept[cell] && drawable?.[profile.cells.nodes[cell]] !== 0) order[end++] = cell;
    }
    this.weighing = weighing;
    this.nodes = profile.nodes;
    this.order = order;
    this.cursors = profile.cells.nodes.slice();
    /** By frame, for expand(), which leaves it zeroed. */
    this.counts = new Int32Array(profile.frames.names.length);
    this.root = this.boxOf(0, 0, end, null);
  }

  /**
   * @param {number} frame @param {number} first @param {number} end @param {Box | null} parent
   * @returns {Box}
   */
  boxOf(frame, first, end, parent) {
    const { sides, profile } = this.weighing;
    const depth = parent ? parent.depth + 1 : 0;
    const node = profile.cells.nodes[this.order[first]];
    const box = { frame, parent, depth, width: 0, node, first, end, children: null };

    for (const side of sides) box.width += this.total(box, side) / sides.length;
    return box;
  }

  /** Sorts the box's cells by their next frame, which is 0 if none is left. @param {Box} box */
  expand(box) {
    const { order, cursors, counts } = this;
    const { frames, parents } = this.nodes;
    const cells = order.slice(box.first, box.end);
    const nextFrames = cells.map((cell) => frames[cursors[cell]]);
    /** @type {number[]} */
    const callers = [];

    for (let i = 0; i < cells.length; i++) {
      if (counts[nextFrames[i]]++ === 0) callers.push(nextFrames[i]);
    }

    // From here on, `counts` holds the place of each caller's next cell.
    let first = box.first;
    for (const caller of callers) [counts[caller], first] = [first, first + counts[caller]];
    for (let i = 0; i < cells.length; i++) {
      order[counts[nextFrames[i]]++] = cells[i];
      cursors[cells[i]] = parents[cursors[cells[i]]];
    }

    const children = [];
    first = box.first;
    for (const caller of callers) {
      if (caller !== 0) children.push(this.boxOf(caller, first, counts[caller], box));
      first = counts[caller];
      counts[caller] = 0;
    }
    return children.filter((child) => child.width > 0);
  }

  /** @param {Box} box @param {number} measure */
  total({ first, end }, measure) {
    const { order } = this;
    const weights = this.weighing.profile.cells.weights[measure];
    let sum = 0;

    for (let i = first; i < end; i++) sum += weights[order[i]];
    return sum;
  }

  /** The depth of the lowest box under this one. @param {Box} box */
  lowestRow({ first, end, depth }) {
    const { order } = this;
    const { nodes } = this.weighing.profile.cells;
    const { depths } = this.nodes;

    for (let i = first; i < end; i++) depth = Math.max(depth, depths[nodes[order[i]]]);
    return depth;
  }

  /** The frames on the way from the root to the last box of a node. @param {number} node */
  pathTo(node) {
    return stackOf(this.nodes, node);
  }
}

/** Innermost first. @param {Weighing["profile"]["nodes"]} nodes @param {number} node */
function stackOf({ frames, parents }, node) {
  const stack = [];

  for (; node > 0; node = parents[node]) stack.push(frames[node]);
  return stack;
}

/** @param {Tree} tree @param {Box} box */
export function childrenOf(tree, box) {
  box.children ??= tree.expand(box).sort((a, b) => b.width - a.width || a.frame - b.frame);
  return box.children;
}

/**
 * The box with this name or, if it has no weight now, the nearest one above it.
 * @param {Tree} tree @param {number} node @param {number} depth
 */
export function findBox(tree, node, depth) {
  let box = tree.root;

  for (const frame of tree.pathTo(node).slice(0, depth)) {
    const child = childrenOf(tree, box).find((candidate) => candidate.frame === frame);
    if (!child) break;
    box = child;
  }
  return box;
}

/**
 * Counts the outer frames that nearly all stacks share. A runtime's can fill the screen.
 * @param {Tree} tree
 */
export function trunkDepth(tree) {
  const nearlyAll = 0.95 * tree.root.width;
  let box = tree.root;

  while (childrenOf(tree, box)[0]?.width > nearlyAll) box = childrenOf(tree, box)[0];
  return box.depth;
}
