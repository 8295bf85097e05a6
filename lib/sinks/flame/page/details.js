// The chosen function: its whole name, its callers and callees, and its source lines.

import { element, make } from "./dom.js";
import { formatProportion, formatWeight } from "./format.js";
import { weighLines, weighNeighbours } from "./functions.js";
import { ranked, tableBody } from "./rows.js";
import { functionCell } from "./table.js";

/** @import { Change } from "./address.js" */
/** @import { Entry } from "./functions.js" */
/** @import { Profile } from "./profile.js" */
/** @import { Listing } from "./rows.js" */
/** @import { Weighing } from "./weighing.js" */

const DETAILS_AT_FIRST = 6;

/** @param {Profile} profile @param {number} line */
function lineCell({ lines: { files, numbers, texts } }, line) {
  if (line === 0) return make("td.name", "no line");

  const fileName = files[line].slice(files[line].lastIndexOf("/") + 1);
  const cell = make("td.name", `${fileName}:${numbers[line]}`);
  cell.title = `${files[line]}:${numbers[line]}`;
  if (texts[line]) cell.append(" ", make("code", texts[line]));
  return cell;
}

/** @param {string} id @param {string} title @param {Listing} listing */
function fillSection(id, title, listing) {
  const headings = [title, ...listing.columns].map((text) => make("th", text));

  element(id).hidden = listing.entries.length === 0;
  element(id).replaceChildren(make("thead", make("tr", ...headings)), tableBody(listing));
}

/**
 * @param {Weighing} weighing @param {number} frame 0 for none
 * @param {Entry | undefined} entry its weights, if it has any in the selection
 * @param {Change} change
 */
export function showDetails(weighing, frame, entry, change) {
  const { profile, unit, whole } = weighing;
  const hadFocus = element("details").contains(document.activeElement);

  element("details").hidden = frame === 0;
  if (frame === 0) return;

  const figure = (/** @type {number[]} */ sides) =>
    `${formatWeight(sides, unit)} (${formatProportion(sides, whole)})`;
  element("chosen-name").textContent = profile.frames.names[frame];
  element("chosen-place").textContent = profile.frames.places[frame];
  element("chosen-weights").textContent = entry
    ? `self ${figure(entry.self)} · total ${figure(entry.total)}`
    : "It has no weight in this selection.";

  const { callers, callees } = weighNeighbours(weighing, frame);
  const common = { weighing, pageSize: DETAILS_AT_FIRST };
  /** @param {Entry[]} entries @returns {Listing} */
  const neighbours = (entries) => ({
    ...common,
    entries: ranked(entries, "total"),
    columns: ["total"],
    nameCell: (id) => functionCell(profile, id),
    choose: (chosen) => change({ chosen }),
  });

  fillSection("callers", "Callers", neighbours(callers));
  fillSection("callees", "Callees", neighbours(callees));
  fillSection("lines", "Lines", {
    ...common,
    entries: ranked(weighLines(weighing, frame), "total"),
    columns: ["self", "total"],
    nameCell: (line) => lineCell(profile, line),
  });
  if (hadFocus) element("details").focus();
}
