// The table of functions.

import { element, make } from "./dom.js";
import { briefName } from "./labels.js";
import { ranked, tableBody } from "./rows.js";

/** @import { Change, View } from "./address.js" */
/** @import { Entry } from "./functions.js" */
/** @import { Profile } from "./profile.js" */
/** @import { Weighing } from "./weighing.js" */

const FUNCTIONS_AT_FIRST = 50;

/** @param {Profile} profile @param {number} frame */
export function functionCell({ about, frames }, frame) {
  const swatch = make("span.swatch");
  const cell = make("td.name", briefName(frames, frame));

  swatch.style.background = frames.colours[frame];
  if (!about.differential) cell.prepend(swatch);
  cell.title = `${frames.names[frame]}\n${frames.places[frame]}`.trim();
  return cell;
}

export class FunctionTable {
  /** @param {Change} change */
  constructor(change) {
    this.change = change;
    /** @type {Entry[]} */
    this.entries = [];
    element("by-self").addEventListener("click", () => change({ sort: "self" }));
    element("by-total").addEventListener("click", () => change({ sort: "total" }));
  }

  /** @param {Entry[]} entries @param {View["sort"]} sort */
  rank(entries, sort) {
    this.entries = ranked(entries, sort);
    for (const column of ["self", "total"]) {
      const heading = /** @type {HTMLElement} */ (element(`by-${column}`).parentElement);
      heading.ariaSort = column === sort ? "descending" : "none";
    }
  }

  /** @param {Weighing} weighing @param {Uint8Array | null} matches by frame */
  list(weighing, matches) {
    const body = tableBody({
      weighing,
      entries: matches ? this.entries.filter(({ id }) => matches[id]) : this.entries,
      columns: ["self", "total"],
      pageSize: FUNCTIONS_AT_FIRST,
      nameCell: (frame) => functionCell(weighing.profile, frame),
      choose: (chosen) => this.change({ chosen }),
    });

    element("functions").querySelector("tbody")?.replaceWith(body);
    element("functions").scrollTop = 0;
  }

  /** @param {number} chosen */
  mark(chosen) {
    for (const row of element("functions").querySelectorAll("tr")) {
      row.ariaCurrent = String(row.dataset.id === String(chosen));
    }
  }
}
