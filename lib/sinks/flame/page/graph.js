// Draws the flame graph on a canvas the size of its window, whatever the height of the graph.

import { element, freshContext, themeColour, watchLook } from "./dom.js";
import { formatAmount, formatWeight } from "./format.js";
import { cutToFit, fitLabel } from "./labels.js";
import { layOut } from "./layout.js";

/** @import { Box, Tree } from "./boxes.js" */
/** @import { Focus, Placed } from "./layout.js" */

export const ROW_HEIGHT = 19;
const LABEL_PADDING = 4;
const NARROWEST_LABEL = 32;
const LABEL_COLOUR = "#1b1e27";
const CROWD_COLOUR = "#9aa2b155";
const CHOSEN_COLOUR = "#4553c9";
const CHOSEN_LABEL_COLOUR = "#ffffff";
const MATCH_COLOUR = "#f58be4";

export class Graph {
  /** @param {Tree} tree */
  constructor(tree) {
    this.canvas = /** @type {HTMLCanvasElement} */ (element("graph"));
    this.extent = element("extent");
    this.scroller = element("scroller");
    this.tree = tree;
    /** @type {Focus} */
    this.focus = { box: tree.root, crowd: null };
    /** @type {Focus | null} What the pointer or the keyboard is at. */
    this.cursor = null;
    /** @type {Uint8Array | null} By frame; null when there is no search. */
    this.matches = null;
    /** The frame of the chosen function, or 0. */
    this.chosen = 0;
    /** @type {Placed[]} What is on the screen. */
    this.placed = [];
    /** @type {Map<number, string>} By frame and width. */
    this.labels = new Map();

    this.scroller.addEventListener("scroll", () => this.redraw());
    watchLook(this.scroller, () => this.redraw());
  }

  /** @param {Tree} tree @param {Focus} focus */
  show(tree, focus) {
    if (tree !== this.tree) this.cursor = null;
    this.tree = tree;
    this.focus = focus;
    this.labels.clear();
    this.extent.style.height = `${(tree.lowestRow(focus.box) + 1) * ROW_HEIGHT}px`;
    this.redraw();
  }

  /** Scrolls a row near the top, unless it is in the upper part already. @param {number} row */
  reveal(row, upperPart = 0.6) {
    const rowsAbove = 4;
    const { scroller } = this;
    const offset = row * ROW_HEIGHT - scroller.scrollTop;

    if (offset < 0 || offset + ROW_HEIGHT > scroller.clientHeight * upperPart) {
      scroller.scrollTop = (row - rowsAbove) * ROW_HEIGHT;
    }
  }

  /** @param {Focus | null} cursor */
  moveCursor(cursor) {
    if (cursor?.box !== this.cursor?.box || cursor?.crowd !== this.cursor?.crowd) this.redraw();
    this.cursor = cursor;
  }

  /** @param {MouseEvent} event */
  under({ offsetX, offsetY }) {
    const wanted = Math.floor((offsetY + this.scroller.scrollTop) / ROW_HEIGHT);
    const isHit = (/** @type {Placed} */ { row, left, width }) =>
      row === wanted && offsetX >= left && offsetX < left + width;
    return this.placed.find(isHit) ?? null;
  }

  redraw() {
    if (this.canvas.ariaBusy === "true") return;
    this.canvas.ariaBusy = "true";
    requestAnimationFrame(() => {
      this.canvas.ariaBusy = "false";
      this.draw();
    });
  }

  place() {
    const { clientHeight, scrollTop } = this.scroller;
    const firstRow = Math.floor(scrollTop / ROW_HEIGHT);
    const lastRow = Math.floor((scrollTop + clientHeight) / ROW_HEIGHT);

    this.placed = [];
    if (this.focus.box.width === 0) return;
    const layout = layOut(this.tree, this.focus, this.extent.clientWidth, firstRow, lastRow);
    this.placed = layout.placed;
    if (!layout.isComplete) this.redraw();
  }

  draw() {
    const context = freshContext(this.canvas, this.extent.clientWidth, this.scroller.clientHeight);

    context.translate(0, -this.scroller.scrollTop);
    context.font = `12px ${getComputedStyle(this.canvas).fontFamily}`;
    context.strokeStyle = themeColour("ink");
    context.textBaseline = "middle";
    this.place();
    for (const placed of this.placed) this.drawBox(context, placed);
  }

  /** @param {CanvasRenderingContext2D} context @param {Placed} placed */
  drawBox(context, placed) {
    const { box, crowd, row, left, width } = placed;
    const { focus, cursor, matches } = this;
    const top = row * ROW_HEIGHT;
    const inner = width - Math.min(1, width / 4);
    const isCrowd = crowd !== null;
    const isAboveFocus = row < focus.box.depth + (focus.crowd === null ? 0 : 1);
    const isFaint = !isCrowd && (isAboveFocus || (matches !== null && !matches[box.frame]));
    const isChosen = !isCrowd && box.frame === this.chosen && this.chosen !== 0;
    // The colours of a search or of a change matter more, so the chosen function gets an outline.
    const isFilled = isChosen && !matches && !this.tree.weighing.profile.about.differential;
    const isOutlined = (isChosen && !isFilled) || (box === cursor?.box && crowd === cursor.crowd);

    context.globalAlpha = isFaint ? 0.35 : 1;
    if (isCrowd) context.fillStyle = CROWD_COLOUR;
    else context.fillStyle = isFilled ? CHOSEN_COLOUR : this.colourOf(box);
    if (width > 6) {
      context.beginPath();
      context.roundRect(left, top, inner, ROW_HEIGHT - 1, 2.5);
      context.fill();
    } else {
      context.fillRect(left, top, inner, ROW_HEIGHT - 1);
    }

    context.globalAlpha = isFaint ? 0.8 : 1;
    if (isOutlined) {
      context.lineWidth = Math.min(1.5, inner);
      context.strokeRect(left + 0.5, top + 0.5, Math.max(inner - 1, 0), ROW_HEIGHT - 2);
    }
    if (width >= NARROWEST_LABEL) {
      if (isFaint || isCrowd) context.fillStyle = context.strokeStyle;
      else context.fillStyle = isFilled ? CHOSEN_LABEL_COLOUR : LABEL_COLOUR;
      context.fillText(this.labelOf(context, placed), left + LABEL_PADDING, top + ROW_HEIGHT / 2);
    }
  }

  /** @param {Box} box */
  colourOf(box) {
    const { about, frames } = this.tree.weighing.profile;

    if (this.matches?.[box.frame]) return MATCH_COLOUR;
    if (!about.differential) return frames.colours[box.frame];

    // As tp_change_colour() does, between the legend's colours: shrank, unchanged and grew.
    const [base, now] = [this.tree.total(box, 0), this.tree.total(box, 1)];
    const strength = Math.sqrt(Math.abs(now - base) / Math.max(base, now));
    const [shrank, unchanged, grew] = about.legend.map((entry) => entry.colour);
    const percent = (100 * strength).toFixed(1);
    return `color-mix(in srgb, ${now > base ? grew : shrank} ${percent}%, ${unchanged})`;
  }

  /** @param {CanvasRenderingContext2D} context @param {Placed} placed */
  labelOf(context, { box, crowd, width }) {
    const widthsPerFrame = 2 ** 16;
    const { profile, totals, unit } = this.tree.weighing;
    const room = Math.floor(width) - 2 * LABEL_PADDING;

    if (crowd !== null) {
      const count = formatAmount((box.children?.length ?? 0) - crowd);
      return cutToFit(context, `${count} more`, room);
    }
    if (!box.parent)
      return `all  ·  ${formatWeight(
        totals.map((side) => side[0]),
        unit,
      )}`;

    const key = box.frame * widthsPerFrame + room;
    const label = this.labels.get(key) ?? fitLabel(context, profile.frames, box.frame, room);
    this.labels.set(key, label);
    return label;
  }
}
