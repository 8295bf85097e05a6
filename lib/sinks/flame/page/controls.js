// The row of controls, and the keys that work anywhere.

import { measureLabels } from "./address.js";
import { copyText, element, make } from "./dom.js";
import { formatAmount, formatProportion, formatWeight } from "./format.js";
import { rankScopes } from "./scopes.js";

/** @import { Change, View } from "./address.js" */
/** @import { About } from "./profile.js" */
/** @import { Scope } from "./scopes.js" */
/** @import { Found } from "./search.js" */
/** @import { Weighing } from "./weighing.js" */

const WEIGHT_BUTTONS = 4; // The other weights are in a menu.

export class Controls {
  /** @param {About} about @param {Scope} everything @param {Change} change */
  constructor(about, everything, change) {
    this.everything = everything;
    this.change = change;
    this.threadMenu = /** @type {HTMLSelectElement} */ (element("thread"));
    this.weightMenu = /** @type {HTMLSelectElement} */ (element("weight"));
    this.searchField = /** @type {HTMLInputElement} */ (element("search"));
    /** @type {Scope[]} In the order of the menu. */
    this.scopes = [];

    this.addWeights(about);
    this.threadMenu.hidden = about.threads.length < 2;
    this.listen();
  }

  /** @param {About} about */
  addWeights(about) {
    const labels = measureLabels(about);

    labels.slice(0, WEIGHT_BUTTONS).forEach((label, measure) => {
      const button = element("weights").appendChild(make("button", label));
      button.addEventListener("click", () => this.change({ measure }));
    });
    this.weightMenu.append(...labels.slice(WEIGHT_BUTTONS).map((label) => new Option(label)));
    this.weightMenu.hidden = labels.length <= WEIGHT_BUTTONS;
    element("weights").hidden = about.differential || labels.length < 2;
  }

  listen() {
    const { change, threadMenu, weightMenu, searchField } = this;
    const onClick = (/** @type {string} */ id, /** @type {() => void} */ act) =>
      element(id).addEventListener("click", act);

    threadMenu.addEventListener("change", () =>
      change({ scope: this.scopes[threadMenu.selectedIndex] }),
    );
    weightMenu.addEventListener("change", () =>
      change({ measure: WEIGHT_BUTTONS + weightMenu.selectedIndex - 1 }),
    );
    searchField.addEventListener("input", () => change({ search: searchField.value }, "typing"));
    onClick("top-down", () => change({ inverted: false, zoom: null }));
    onClick("inverted", () => change({ inverted: true, zoom: null }));
    onClick("reset", () => change({ zoom: null }));
    onClick("close-details", () => change({ chosen: 0 }));
    onClick("copy-name", () => copyText(element("chosen-name")));
    onClick("toggle-side", () => {
      element("side").hidden = !element("side").hidden;
      element("toggle-side").ariaPressed = String(!element("side").hidden);
    });

    document.addEventListener("keydown", (event) => {
      const findsInPage = event.key === "f" && (event.ctrlKey || event.metaKey);

      if (event.target === searchField) return;
      if (event.key === "Escape") {
        change(event.target === element("track") ? { time: null } : { zoom: null });
      } else if (event.key === "/" || findsInPage) {
        event.preventDefault();
        searchField.focus();
        searchField.select();
      }
    });
  }

  /** @param {View} view */
  show({ measure, inverted, zoom, search }) {
    Array.from(element("weights").children).forEach((button, index) => {
      button.ariaPressed = String(index === measure);
    });
    this.weightMenu.selectedIndex = Math.max(0, measure - WEIGHT_BUTTONS + 1);
    this.weightMenu.classList.toggle("chosen", measure >= WEIGHT_BUTTONS);
    element("top-down").ariaPressed = String(!inverted);
    element("inverted").ariaPressed = String(inverted);
    element("reset").hidden = zoom === null;
    if (this.searchField.value !== search) this.searchField.value = search;
  }

  /**
   * Lists processes and their threads, heaviest first.
   * @param {Weighing} weighing @param {Scope} chosen
   */
  listThreads(weighing, chosen) {
    const sides = weighing.threadWeights();
    const widths = sides[0].map((_, thread) => Math.max(...sides.map((side) => side[thread])));
    const ranks = rankScopes(this.everything, widths).filter(
      ({ scope, level, weight }) => weight > 0 || level === 0 || scope === chosen,
    );

    this.scopes = ranks.map(({ scope }) => scope);
    this.threadMenu.replaceChildren();
    for (const { scope, level } of ranks) {
      const sums = sides.map((side) =>
        scope.threads.reduce((sum, thread) => sum + side[thread], 0),
      );
      const indent = level > 1 ? "\u2003" : "";
      this.threadMenu.add(
        new Option(`${indent}${scope.label}  ·  ${formatWeight(sums, weighing.unit)}`),
      );
    }
    this.threadMenu.selectedIndex = this.scopes.indexOf(chosen);
  }

  /** @param {Weighing} weighing @param {Found | null} found */
  showMatched(weighing, found) {
    element("matched").textContent = "";
    if (!found) return;

    const sides = weighing.matchedWeight(found.matches);
    const amounts = sides.map((amount) => formatAmount(amount, weighing.unit)).join(" → ");
    const proportion = formatProportion(sides, weighing.whole);
    const figures =
      sides.length === 1
        ? `${proportion} matched (${amounts})`
        : `matched ${amounts} (${proportion})`;
    element("matched").textContent = found.remark + figures;
  }
}
