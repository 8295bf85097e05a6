// The table of functions.

import { element, make } from "./dom.js";
import { nameParts } from "./labels.js";
import { ranked, tableBody } from "./rows.js";

/** @import { Change, View } from "./address.js" */
/** @import { Entry } from "./functions.js" */
/** @import { Profile } from "./profile.js" */
/** @import { Weighing } from "./weighing.js" */

const FUNCTIONS_AT_FIRST = 50;

/** @param {Profile} profile @param {number} frame */
export function functionCell({ about, frames }, frame) {
  const swatch = make("span.swatch");
  const [owner, own] = nameParts(frames, frame);
  const label = make("div", make("span.owner", owner), make("span.own", own));
  const cell = make("td.name", label);

  swatch.style.background = frames.colours[frame];
  if (!about.differential) label.prepend(swatch);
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
    const scroller = element("functions");

    for (const row of scroller.querySelectorAll("tr")) {
      row.ariaCurrent = String(row.dataset.id === String(chosen));
    }
    // The details take room from the table, and must not hide the row that opened them.
    scroller.querySelector('[aria-current="true"]:focus')?.scrollIntoView({ block: "nearest" });
  }
}
