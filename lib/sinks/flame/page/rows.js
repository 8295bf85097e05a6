// A table of weights whose rows can be chosen. It grows on request, since it may have a million.

import { make } from "./dom.js";
import { formatAmount, formatProportion, formatWeight, magnitude } from "./format.js";

/** @import { Entry } from "./functions.js" */
/** @import { Weighing } from "./weighing.js" */

/**
 * @typedef {object} Listing
 * @property {Weighing} weighing
 * @property {Entry[]} entries in order
 * @property {("self" | "total")[]} columns
 * @property {number} pageSize
 * @property {(id: number) => HTMLElement} nameCell
 * @property {(id: number) => void} [choose]
 */

/** @param {Entry[]} entries @param {"self" | "total"} column */
export function ranked(entries, column) {
  const other = column === "self" ? "total" : "self";
  const lead = (/** @type {Entry} */ a, /** @type {Entry} */ b, /** @type {typeof column} */ key) =>
    magnitude(b[key]) - magnitude(a[key]);

  return entries.sort((a, b) => lead(a, b, column) || lead(a, b, other) || a.id - b.id);
}

/** @param {Weighing} weighing @param {number[]} sides */
function weightCell({ unit, whole }, sides) {
  const weight = make("span", formatWeight(sides, unit));
  const cell = make("td.weight", weight, " ", make("small", formatProportion(sides, whole)));

  cell.style.setProperty("--share", `${Math.min(100, (100 * magnitude(sides)) / whole)}%`);
  if (sides.length > 1) cell.classList.add(sides[1] > sides[0] ? "grew" : "shrank");
  return cell;
}

/** @param {Listing} listing @param {Entry} entry */
function rowOf({ weighing, columns, nameCell, choose }, entry) {
  const weights = columns.map((column) => weightCell(weighing, entry[column]));
  const row = make("tr", nameCell(entry.id), ...weights);

  row.dataset.id = String(entry.id);
  if (!choose) return row;
  row.tabIndex = -1;
  row.addEventListener("click", () => choose(entry.id));
  row.addEventListener("keydown", (event) => {
    const next = { ArrowUp: row.previousSibling, ArrowDown: row.nextSibling }[event.key];

    if (event.key === "Enter") choose(entry.id);
    if (!(next instanceof HTMLElement)) return;
    event.preventDefault();
    (next.querySelector("button") ?? next).focus();
  });
  return row;
}

/** @param {Listing} listing */
export function tableBody(listing) {
  const { entries, pageSize, columns } = listing;
  const body = make("tbody");

  const addRows = (/** @type {number} */ first, /** @type {number} */ count) => {
    const rows = entries.slice(first, first + count).map((entry) => rowOf(listing, entry));
    const rest = entries.length - first - count;

    body.append(...rows);
    if (rest <= 0) return rows;

    const button = make("button", `${formatAmount(rest)} more`);
    const cell = make("td", button);
    const more = body.appendChild(make("tr.more", cell));
    cell.setAttribute("colspan", String(columns.length + 1));
    button.addEventListener("click", () => {
      more.remove();
      addRows(first + count, Math.min(4 * count, 1000))[0].focus();
    });
    return rows;
  };

  const [firstRow] = addRows(0, pageSize);
  if (firstRow && listing.choose) firstRow.tabIndex = 0;
  return body;
}
