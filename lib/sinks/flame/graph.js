// Draws boxes on a canvas the size of the window, whatever the height of the graph.

/* exported Graph */

const ROW_HEIGHT = 19;
const LABEL_PADDING = 4;
const NARROWEST_BOX = 1;
const NARROWEST_LABEL = 32;
const LONGEST_LABEL = 1000; // characters
const LABEL_COLOUR = "#1b1e27";
const CROWD_COLOUR = "#9aa2b155";

// Each pattern captures the class, a separator and the method.
const JAVA_METHOD = /^(?:[\w$]+\.)+([A-Z-][\w$*-]*)(\.)([^.(]+)(?:$|\()/;
const NATIVE_METHOD = /\b(\w+)(::)(~?\w+)(?:$|\()/;

// If making boxes takes longer than this, drawing continues in the next animation frame.
const EXPANSION_BUDGET_MS = 40;

/**
 * @typedef {object} Look
 * @property {(box: Box) => string} name
 * @property {(box: Box) => string} colour
 * @property {(box: Box) => boolean} dimmed
 * @typedef {{box: Box, left: number, width: number}} Placed
 */

class Graph {
  /**
   * @param {HTMLCanvasElement} canvas
   * @param {HTMLElement} extent gets the height of the whole graph
   * @param {HTMLElement} scroller
   * @param {Look} look
   */
  constructor(canvas, extent, scroller, look) {
    this.canvas = canvas;
    this.extent = extent;
    this.scroller = scroller;
    this.look = look;
    this.context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    /** @type {Box | null} The box that fills the width. */
    this.focus = null;
    /** @type {Box | null} */
    this.hovered = null;
    /** @type {Placed[]} What is on the screen. */
    this.placed = [];
    /** @type {Map<number, string>} The latest label of each frame and width. */
    this.labels = new Map();

    scroller.addEventListener("scroll", () => this.redraw());
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.redraw());
    new ResizeObserver(() => this.redraw()).observe(scroller);
  }

  /** @param {Box} box */
  zoom(box) {
    this.focus = box;
    this.labels.clear();
    this.extent.style.height = `${(box.depth + box.rowsBelow + 1) * ROW_HEIGHT}px`;
    this.reveal(box.depth);
    this.redraw();
  }

  /** Scrolls a row near the top, unless it is in the upper part already. @param {number} depth */
  reveal(depth) {
    const rowsAbove = 4;
    const upperPart = 0.6;
    const { scroller } = this;
    const offset = depth * ROW_HEIGHT - scroller.scrollTop;

    if (offset < 0 || offset > scroller.clientHeight * upperPart) {
      scroller.scrollTop = (depth - rowsAbove) * ROW_HEIGHT;
    }
  }

  /** @param {Box | null} box */
  hover(box) {
    if (box === this.hovered) return;
    this.hovered = box;
    this.redraw();
  }

  /** @param {MouseEvent} event */
  boxUnder({ offsetX, offsetY }) {
    const depth = Math.floor((offsetY + this.scroller.scrollTop) / ROW_HEIGHT);
    const isHit = (/** @type {Placed} */ { box, left, width }) =>
      box.depth === depth && offsetX >= left && offsetX < left + width;
    return this.placed.find(isHit)?.box ?? null;
  }

  redraw() {
    if (this.canvas.ariaBusy === "true") return;
    this.canvas.ariaBusy = "true";
    requestAnimationFrame(() => {
      this.canvas.ariaBusy = "false";
      if (this.focus) this.draw(this.focus);
    });
  }

  /** @param {Box} focus */
  draw(focus) {
    const { canvas, context } = this;
    const { clientHeight, scrollTop } = this.scroller;
    const { fontFamily, color } = getComputedStyle(canvas);
    const width = this.extent.clientWidth;

    canvas.style.height = `${clientHeight}px`;
    canvas.width = Math.round(width * devicePixelRatio);
    canvas.height = Math.round(clientHeight * devicePixelRatio);
    context.scale(devicePixelRatio, devicePixelRatio);
    context.translate(0, -scrollTop);
    context.font = `12px ${fontFamily}`;
    context.strokeStyle = color;
    context.textBaseline = "middle";

    this.placed = [];
    if (focus.width === 0) return;
    const firstRow = Math.floor(scrollTop / ROW_HEIGHT);
    this.place(focus, width, firstRow, Math.floor((scrollTop + clientHeight) / ROW_HEIGHT));
    for (const placed of this.placed) this.drawBox(placed, placed.box.depth < focus.depth);
  }

  /**
   * Fills `placed`, and shades each crowd of boxes that are too narrow to draw.
   * @param {Box} focus @param {number} fullWidth @param {number} firstRow @param {number} lastRow
   */
  place(focus, fullWidth, firstRow, lastRow) {
    const scale = fullWidth / focus.width;
    const deadline = performance.now() + EXPANSION_BUDGET_MS;
    const pending = [{ box: focus, left: 0, width: fullWidth }];

    for (let box = focus.parent; box && box.depth >= firstRow; box = box.parent) {
      if (box.depth <= lastRow) this.placed.push({ box, left: 0, width: fullWidth });
    }

    let expanded = false;
    this.context.fillStyle = CROWD_COLOUR;
    for (const placed of pending) {
      const { box } = placed;
      if (box.depth >= firstRow) this.placed.push(placed);
      if (box.depth >= lastRow) continue;
      if (!box.children) {
        if (expanded && performance.now() > deadline) {
          this.redraw();
          continue;
        }
        box.children = box.expand().sort((a, b) => b.width - a.width || a.frame - b.frame);
        expanded = true;
      }

      let { left } = placed;
      let crowd = 0;
      for (const child of box.children) {
        const width = child.width * scale;
        if (width < NARROWEST_BOX) {
          crowd += width;
        } else {
          pending.push({ box: child, left, width });
          left += width;
        }
      }
      if (crowd > 0 && box.depth + 1 >= firstRow) {
        this.context.fillRect(left, (box.depth + 1) * ROW_HEIGHT, crowd, ROW_HEIGHT - 1);
      }
    }
  }

  /** @param {Placed} placed @param {boolean} isAboveFocus */
  drawBox({ box, left, width }, isAboveFocus) {
    const { context, look } = this;
    const top = box.depth * ROW_HEIGHT;
    const gap = Math.min(1, width / 4);
    const isFaint = isAboveFocus || look.dimmed(box);

    context.globalAlpha = isFaint ? 0.35 : 1;
    context.fillStyle = look.colour(box);
    context.beginPath();
    context.roundRect(left, top, width - gap, ROW_HEIGHT - 1, width > 6 ? 2.5 : 0);
    context.fill();

    context.globalAlpha = isFaint ? 0.7 : 1;
    if (box === this.hovered) context.stroke();
    if (width >= NARROWEST_LABEL) {
      context.fillStyle = isFaint ? context.strokeStyle : LABEL_COLOUR;
      context.fillText(this.label(box, width), left + LABEL_PADDING, top + ROW_HEIGHT / 2);
    }
  }

  /** @param {Box} box @param {number} width */
  label(box, width) {
    const widthsPerFrame = 2 ** 16;
    const room = Math.floor(width) - 2 * LABEL_PADDING;
    const key = box.frame * widthsPerFrame + room;
    const label = this.labels.get(key) ?? this.shorten(this.look.name(box), room);

    this.labels.set(key, label);
    return label;
  }

  /**
   * Drops a method's package and parameters, then cuts its class, and only then its own name.
   * @param {string} name @param {number} room
   */
  shorten(name, room) {
    const shortestClass = 3;
    const text = name.slice(0, LONGEST_LABEL);
    if (this.widthOf(text) <= room) return text;

    const parts = JAVA_METHOD.exec(text) ?? NATIVE_METHOD.exec(text);
    if (!parts) return this.cut(text, room);

    const [, owner, separator, method] = parts;
    const ownerCut = this.cut(owner, room - this.widthOf(separator + method));
    if (ownerCut === owner || ownerCut.length > shortestClass) return ownerCut + separator + method;
    return this.cut(method, room);
  }

  /** @param {string} text @param {number} room */
  cut(text, room) {
    let length = Math.floor((text.length * room) / this.widthOf(text));
    if (length >= text.length) return text;
    while (length > 0 && this.widthOf(`${text.slice(0, length)}…`) > room) length--;
    return length > 0 ? `${text.slice(0, length)}…` : "";
  }

  /** @param {string} text */
  widthOf(text) {
    return this.context.measureText(text).width;
  }
}
