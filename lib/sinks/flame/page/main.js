// Holds the view, and brings each part of the page up to date when it changes.

import { addressOf, viewAt } from "./address.js";
import { InvertedTree, TopDownTree, childrenOf, findBox, trunkDepth } from "./boxes.js";
import { Controls } from "./controls.js";
import { showDetails } from "./details.js";
import { element } from "./dom.js";
import { weighFunctions } from "./functions.js";
import { Graph } from "./graph.js";
import { showFacts, writeSurroundings } from "./heading.js";
import { loadProfile } from "./profile.js";
import { scopeTree } from "./scopes.js";
import { Searcher } from "./search.js";
import { steer } from "./steering.js";
import { Strip } from "./strip.js";
import { FunctionTable } from "./table.js";
import { hideTooltip } from "./tooltip.js";
import { Weighing } from "./weighing.js";

/** @import { Change, View } from "./address.js" */
/** @import { Tree } from "./boxes.js" */
/** @import { Focus } from "./layout.js" */
/** @import { Profile } from "./profile.js" */
/** @import { Found } from "./search.js" */

/** @param {Focus} focus @returns {View["zoom"]} */
function zoomOf({ box: { node, depth }, crowd }) {
  return depth === 0 && crowd === null ? null : { node, depth, crowd };
}

/** @param {Tree} tree @param {View["zoom"]} zoom @returns {Focus} */
function focusOf(tree, zoom) {
  if (!zoom) return { box: tree.root, crowd: null };

  const box = findBox(tree, zoom.node, zoom.depth);
  const { crowd } = zoom;
  const hasCrowd =
    crowd !== null && box.depth === zoom.depth && crowd < childrenOf(tree, box).length;
  return { box, crowd: hasCrowd ? crowd : null };
}

class Page {
  /** @param {Profile} profile */
  constructor(profile) {
    const { about, frames } = profile;
    const everything = scopeTree(about);
    /** @type {Change} */
    const change = (changes, gesture) => this.change(changes, gesture);

    this.profile = profile;
    this.view = viewAt(profile, everything, location.hash);
    this.weighing = new Weighing(profile, this.view);
    /** @type {string | undefined} */
    this.gesture = undefined;
    /** @type {Found | null} */
    this.found = null;
    this.searcher = new Searcher(frames);
    this.controls = new Controls(about, everything, change);
    this.strip = about.axis.count > 0 ? new Strip(profile, everything, change) : null;
    this.table = new FunctionTable(change);
    this.graph = new Graph(new TopDownTree(this.weighing));

    writeSurroundings(about);
    steer(this.graph, {
      open: (focus) => {
        const { frame } = focus.box;
        const isFunction = focus.crowd === null && frames.isFunction[frame];
        change({ zoom: zoomOf(focus), chosen: isFunction ? frame : 0 });
      },
      follow: (focus) => change({ zoom: zoomOf(focus) }, "arrows"),
    });
    addEventListener("popstate", () => {
      this.gesture = undefined;
      this.show(viewAt(profile, everything, location.hash), this.view);
    });
    this.show(this.view, null);
  }

  /** @type {Change} */
  change(changes, gesture) {
    const view = { ...this.view, ...changes };
    const address = addressOf(this.profile, view);

    if (address === addressOf(this.profile, this.view)) return;
    this.show(view, this.view);
    if (gesture && gesture === this.gesture) history.replaceState(null, "", address);
    else history.pushState(null, "", address);
    this.gesture = gesture;
  }

  /** @param {View} view @param {View | null} before */
  show(view, before) {
    const { graph, table } = this;
    const differs = (/** @type {"time" | "zoom"} */ key) =>
      JSON.stringify(view[key]) !== JSON.stringify(before?.[key]);
    const isReweighed =
      view.scope !== before?.scope || view.measure !== before.measure || differs("time");
    const isTurned = view.inverted !== before?.inverted;
    const isReordered = isReweighed || view.sort !== before.sort;

    this.view = view;
    this.controls.show(view);
    if (isReweighed) this.reweigh(before !== null);
    if (isReordered)
      table.rank(isReweighed ? weighFunctions(this.weighing) : table.entries, view.sort);
    if (isReweighed || isTurned || differs("zoom")) {
      const isMoved = isTurned || differs("zoom") || view.scope !== before?.scope;
      this.showGraph(isReweighed || isTurned ? this.plantTree() : graph.tree, isMoved);
    }
    if (isReweighed || view.chosen !== before.chosen) {
      const entry = table.entries.find(({ id }) => id === view.chosen);
      showDetails(this.weighing, view.chosen, entry, (changes) => this.change(changes));
      table.mark(view.chosen);
      graph.chosen = view.chosen;
      graph.redraw();
    }
    if (isReordered) this.showFound();
    if (view.search !== (before?.search ?? "")) this.search(view.search);
  }

  /** @param {boolean} isStale whether the weighing is of another view */
  reweigh(isStale) {
    const { view } = this;

    if (isStale) this.weighing = new Weighing(this.profile, view);
    showFacts(this.weighing, view);
    this.controls.listThreads(this.weighing, view.scope);
    this.strip?.show(view);
    element("empty").hidden = this.weighing.whole > 0;
  }

  plantTree() {
    return this.view.inverted ? new InvertedTree(this.weighing) : new TopDownTree(this.weighing);
  }

  /** @param {Tree} tree @param {boolean} isMoved */
  showGraph(tree, isMoved) {
    const { zoom, inverted } = this.view;
    const focus = focusOf(tree, zoom);

    hideTooltip();
    this.graph.show(tree, focus);
    if (isMoved) this.graph.reveal(zoom || inverted ? focus.box.depth : trunkDepth(tree));
  }

  /** @param {string} query */
  async search(query) {
    element("matched").ariaBusy = "true";
    const found = query === "" ? null : await this.searcher.find(query);

    if (query !== this.view.search) return;
    this.found = found;
    this.showFound();
    element("matched").ariaBusy = "false";
  }

  showFound() {
    const matches = this.found?.matches ?? null;

    this.controls.showMatched(this.weighing, this.found);
    this.table.list(this.weighing, matches);
    this.table.mark(this.view.chosen);
    this.graph.matches = matches;
    this.graph.redraw();
  }
}

new Page(await loadProfile());
