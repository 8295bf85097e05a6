// Fits a function's name into a box.

/** @import { Profile } from "./profile.js" */

const LONGEST_LABEL = 1000; // characters
const SHORTEST_OWNER = 3;

// The folders in the name of a script's function, such as `JS:parse /srv/app/main.js:10:3`.
const SCRIPT_FOLDERS = / \S*\/(?=[^\s/]+:\d+$)/;

/** @param {CanvasRenderingContext2D} context @param {string} text @param {number} room */
export function cutToFit(context, text, room) {
  const widthOf = (/** @type {string} */ part) => context.measureText(part).width;
  let length = Math.floor((text.length * room) / widthOf(text));

  if (length >= text.length) return text;
  while (length > 0 && widthOf(`${text.slice(0, length)}…`) > room) length--;
  return length > 0 ? `${text.slice(0, length)}…` : "";
}

/**
 * A function's class, with its separator, and its own name.
 * @param {Profile["frames"]} frames @param {number} frame
 */
export function nameParts({ shortNames, nameStarts }, frame) {
  const [ownerStart, ownStart] = nameStarts.subarray(2 * frame);
  const own = shortNames[frame].slice(ownStart, ownStart + LONGEST_LABEL);

  return [shortNames[frame].slice(ownerStart, ownStart), own.replace(SCRIPT_FOLDERS, " ")];
}

/**
 * Drops parameters and templates, then the package, then cuts the class, and only then the
 * function's own name.
 * @param {CanvasRenderingContext2D} context
 * @param {Profile["frames"]} frames @param {number} frame @param {number} room in pixels
 */
export function fitLabel(context, frames, frame, room) {
  const [owner, own] = nameParts(frames, frame);
  const fits = (/** @type {string} */ text) =>
    text.length <= LONGEST_LABEL && context.measureText(text).width <= room;
  const whole = [frames.names[frame], frames.shortNames[frame], owner + own].find(fits);
  if (whole !== undefined) return whole;

  const ownerCut = owner && cutToFit(context, owner, room - context.measureText(own).width);
  return ownerCut.length > SHORTEST_OWNER ? ownerCut + own : cutToFit(context, own, room);
}
