// Finds the functions whose names match a query. Regular expressions run in a worker, which can be
// stopped: some take years, and a page cannot interrupt its own.

/** @import { Profile } from "./profile.js" */

/** @typedef {{matches: Uint8Array, remark: string}} Found The matches are by frame. */

const PATTERN_PATIENCE_MS = 1500;
const PATTERN_SIGNS = /[\\^$.*+?()[\]{}|]/;
const BRACKETED_NAME = /^\[[^\]]*\]$/;

/** The worker's program. It is given the names, and then one pattern at a time. */
function matchPatterns() {
  /** @type {string[]} */
  let names = [];

  onmessage = ({ data }) => {
    if (Array.isArray(data)) names = data;
    else postMessage(Uint8Array.from(names, (name) => data.test(name)));
  };
}

/** @param {string} query */
function patternOf(query) {
  try {
    return new RegExp(query, "i");
  } catch {
    return null; // It may be half typed.
  }
}

export class Searcher {
  /** @param {Profile["frames"]} frames */
  constructor(frames) {
    this.frames = frames;
    this.lowerNames = frames.names.map((name) => name.toLowerCase());
    this.program = URL.createObjectURL(
      new Blob([`(${matchPatterns})()`], { type: "text/javascript" }),
    );
    this.worker = this.startWorker();
    /** @type {(() => void) | null} Gives up on the pattern that is running. */
    this.abandon = null;
  }

  startWorker() {
    const worker = new Worker(this.program);

    worker.postMessage(this.frames.names);
    return worker;
  }

  /** @param {(name: string, frame: number) => unknown} isMatch is given names in lower case */
  select(isMatch) {
    const { isFunction } = this.frames;
    const matches = new Uint8Array(isFunction.length);

    this.lowerNames.forEach((name, frame) => {
      if (isFunction[frame] && isMatch(name, frame)) matches[frame] = 1;
    });
    return matches;
  }

  /** @param {RegExp} pattern @returns {Promise<Uint8Array | null>} null if it was given up */
  run(pattern) {
    return new Promise((resolve) => {
      const timer = setTimeout(() => this.abandon?.(), PATTERN_PATIENCE_MS);
      const finish = (/** @type {Uint8Array | null} */ matches) => {
        clearTimeout(timer);
        this.abandon = null;
        resolve(matches);
      };

      this.abandon = () => {
        this.worker.onmessage = null;
        this.worker.terminate();
        this.worker = this.startWorker();
        finish(null);
      };
      this.worker.onmessage = ({ data }) => finish(data);
      this.worker.postMessage(pattern);
    });
  }

  /**
   * A word in brackets is text, and a whole name such as `Foo.bar` is that name. Anything else
   * matches both as text and as a pattern, since Java names hold `$`.
   * @param {string} query @returns {Promise<Found>}
   */
  async find(query) {
    const text = query.toLowerCase();
    const hasSigns = PATTERN_SIGNS.test(query) && !BRACKETED_NAME.test(query);

    this.abandon?.();
    if (hasSigns) {
      const matches = this.select((name) => name === text);
      if (matches.includes(1)) return { matches, remark: "" };
    }

    const pattern = hasSigns && patternOf(query);
    const byPattern = pattern ? await this.run(pattern) : null;
    return {
      matches: this.select((name, frame) => byPattern?.[frame] || name.includes(text)),
      remark: pattern && !byPattern ? "The pattern is too slow, so it was read as text: " : "",
    };
  }
}
