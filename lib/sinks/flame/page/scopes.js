// The sets of threads that can be chosen: all, a process, or a thread.

/** @import { About } from "./profile.js" */

/**
 * @typedef {object} Scope
 * @property {string} key its name in the address
 * @property {string} label
 * @property {number[]} threads
 * @property {Scope[]} parts
 */

/** @param {string} key @param {string} label @param {Scope[]} parts @returns {Scope} */
function groupOf(key, label, parts) {
  return { key, label, parts, threads: parts.flatMap((part) => part.threads) };
}

/** The scope of all threads. Its parts are processes, if there are several. @param {About} about */
export function scopeTree(about) {
  const labels = about.threads.map(({ process, pid }) =>
    `${process || "process"} ${pid > 0 ? pid : ""}`.trim(),
  );
  const hasSeveral = new Set(labels).size > 1;
  /** @type {Map<string, Scope[]>} */
  const processes = new Map(labels.map((label) => [label, []]));

  about.threads.forEach(({ name }, thread) => {
    const key = hasSeveral ? `${labels[thread]}/${name}` : name;
    processes.get(labels[thread])?.push({ key, label: name, threads: [thread], parts: [] });
  });

  const groups = Array.from(processes, ([label, threads]) => groupOf(label, label, threads));
  return groupOf("", "All threads", hasSeveral ? groups : (groups[0]?.parts ?? []));
}

/**
 * Lists a scope and all below it, with the heaviest parts first.
 * @param {Scope} scope @param {ArrayLike<number>} weights by thread
 * @returns {{scope: Scope, level: number, weight: number}[]}
 */
export function rankScopes(scope, weights, level = 0) {
  const weight = scope.threads.reduce((sum, thread) => sum + weights[thread], 0);
  const parts = scope.parts.map((part) => rankScopes(part, weights, level + 1));

  parts.sort((a, b) => b[0].weight - a[0].weight);
  return [{ scope, level, weight }, ...parts.flat()];
}
