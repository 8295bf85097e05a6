// The parts around the graph and the tables: the heading, the legend and the warnings.

import { element, legendEntry, make } from "./dom.js";
import { formatAmount, formatProportion, formatWeight } from "./format.js";

/** @import { View } from "./address.js" */
/** @import { About } from "./profile.js" */
/** @import { Weighing } from "./weighing.js" */

/** @param {number} count @param {string} noun */
const counted = (count, noun) => (count > 0 ? [`${count} ${noun}${count > 1 ? "s" : ""}`] : []);

/** @param {About} about */
export function writeSurroundings({ legend, losses }) {
  const [summary, list] = element("lost").children;
  const warnings = losses.filter((loss) => loss.warns).length;
  const notes = counted(losses.length - warnings, "note");

  element("title").textContent = document.title;
  element("legend").append(...legend.map(({ colour, label }) => legendEntry(colour, label)));
  element("lost").hidden = losses.length === 0;
  element("lost").classList.toggle("warns", warnings > 0);
  summary.textContent = [...(warnings ? [`Lost or damaged (${warnings})`] : []), ...notes].join(
    ", ",
  );
  list.append(...losses.map(({ text, warns }) => make(warns ? "li.warns" : "li", text)));
}

/** @param {Weighing} weighing @param {View} view @returns {Iterable<string[]>} */
function factsOf(weighing, { scope, time, measure }) {
  const { about } = weighing.profile;
  const facts = new Map(about.facts);

  if (about.differential) {
    const sides = weighing.totals.map((totals) => totals[0]);
    if (scope.threads.length === about.threads.length) return facts;

    facts.set("base", formatAmount(sides[0], weighing.unit));
    facts.set("new", formatAmount(sides[1], weighing.unit));
    facts.set("change", `${formatWeight(sides, weighing.unit)} (${formatProportion(sides, 0)})`);
    return facts;
  }

  const { event } = about.measures[measure];
  const related = weighing.related.map((index) => ({ index, ...about.measures[index] }));
  const { negative } = weighing;
  const duration = time
    ? formatAmount((time.to - time.from) * Number(about.axis.width), "nanoseconds")
    : facts.get("duration");
  return [
    ...(related.some(({ name }) => name === event) ? [] : [["event", event]]),
    ...(duration ? [["duration", duration]] : []),
    ...related.map(({ index, name, unit }) => [name, formatAmount(weighing.wholeOf(index), unit)]),
    ...(negative < 0 ? [["negative, not drawn", formatAmount(negative, weighing.unit)]] : []),
  ];
}

/** The figures are those of the selection. @param {Weighing} weighing @param {View} view */
export function showFacts(weighing, view) {
  const facts = Array.from(factsOf(weighing, view), ([label, value]) =>
    make("div", make("dt", label), make("dd", value)),
  );
  element("facts").replaceChildren(...facts);
}
