// Finding and making elements.

/** @param {string} id */
export function element(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * Strings become text nodes, so no name is ever read as markup.
 * @param {string} kind a tag, and any classes after dots
 * @param {...(string | Node)} children
 */
export function make(kind, ...children) {
  const [tag, ...classes] = kind.split(".");
  const made = document.createElement(tag);

  made.classList.add(...classes);
  made.append(...children);
  return made;
}

/** @param {string} colour @param {string} label */
export function legendEntry(colour, label) {
  const swatch = make("span.swatch");

  swatch.style.background = colour;
  return make("li", swatch, label);
}

/** The current value of a colour in page.css. @param {string} name */
export function themeColour(name) {
  return getComputedStyle(document.body).getPropertyValue(`--${name}`);
}

/**
 * Clears a canvas and gives it a size in CSS pixels.
 * @param {HTMLCanvasElement} canvas @param {number} width @param {number} height
 */
export function freshContext(canvas, width, height) {
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));

  canvas.style.height = `${height}px`;
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  context.scale(devicePixelRatio, devicePixelRatio);
  return context;
}

/**
 * Calls `redraw` when the size or the theme changes.
 * @param {Element} area @param {() => void} redraw
 */
export function watchLook(area, redraw) {
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
  new ResizeObserver(redraw).observe(area);
}

/**
 * Selects the text too, in case the browser keeps the clipboard from us.
 * @param {Element} source
 */
export function copyText(source) {
  getSelection()?.selectAllChildren(source);
  navigator.clipboard?.writeText(source.textContent ?? "").catch(() => {});
}
