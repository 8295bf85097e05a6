// Numbers as people read them.

/** @typedef {number[]} Sides One weight; or, in a comparison, the base and the new one. */

/** @type {Record<string, {step: number, names: string[]}>} */
const SCALES = {
  nanoseconds: { step: 1000, names: ["ns", "µs", "ms", "s"] },
  bytes: { step: 1024, names: ["B", "KiB", "MiB", "GiB", "TiB"] },
};
const wholeNumber = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });

/** As tp_append_amount() does. @param {number} amount @param {string} [unit] */
export function formatAmount(amount, unit = "") {
  if (!Object.hasOwn(SCALES, unit)) return `${wholeNumber.format(amount)} ${unit}`.trim();

  const { step, names } = SCALES[unit];
  let power = 0;
  for (; Math.abs(amount) >= step - 0.5 && power < names.length - 1; power++) amount /= step;
  const decimals = power === 0 || Math.abs(amount) >= 99.95 ? 0 : Math.abs(amount) >= 9.995 ? 1 : 2;
  return `${amount.toFixed(decimals)} ${names[power]}`;
}

/** @param {number} part @param {number} whole */
export function formatShare(part, whole) {
  return `${(whole > 0 ? (100 * part) / whole : 0).toFixed(1)}%`;
}

/** The weight, or its change. @param {Sides} sides @param {string} unit */
export function formatWeight(sides, unit) {
  if (sides.length === 1) return formatAmount(sides[0], unit);

  const [base, now] = sides;
  return (now > base ? "+" : "") + formatAmount(now - base, unit);
}

/** The share of the whole, or the relative change. @param {Sides} sides @param {number} whole */
export function formatProportion(sides, whole) {
  if (sides.length === 1) return formatShare(sides[0], whole);

  const [base, now] = sides;
  if (base === 0 && now > 0) return "new";
  if (now === 0 && base > 0) return "gone";
  return (now > base ? "+" : "") + formatShare(now - base, base);
}

/** What to rank by: the weight, or the size of its change. @param {Sides} sides */
export function magnitude(sides) {
  return sides.length === 1 ? sides[0] : Math.abs(sides[1] - sides[0]);
}

/** Exact to the nanosecond, as --time reads it. @param {bigint} nanoseconds */
export function formatSeconds(nanoseconds) {
  const sign = nanoseconds < 0n ? "-" : "";
  const digits = String(sign ? -nanoseconds : nanoseconds).padStart(10, "0");
  const fraction = `.${digits.slice(-9)}`.replace(/\.?0*$/, "");

  return `${sign}${digits.slice(0, -9)}${fraction}s`;
}
