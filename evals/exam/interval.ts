/** A share from 0 to 1, with its 95% interval. */
export interface Share {
  value: number;
  low: number;
  high: number;
}

const Z = 1.96;
/** Student's t at 97.5%, by degrees of freedom. Beyond these, a series in 1/df is right to 0.01. */
const T = [12.706, 4.303, 3.182, 2.776, 2.571];

export function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

/**
 * `counts` has one count out of `size` for each trial. Wilson's interval takes requirements to be independent, and
 * Student's takes a few equal trials for certainty. So each end is the farther of the two.
 */
export function shareOf(counts: readonly number[], size: number): Share {
  const trials = counts.length;
  const total = counts.length * size;
  const value = sum(counts) / total;
  const centre = (value + Z ** 2 / (2 * total)) / (1 + Z ** 2 / total);
  const wilson = (Z * Math.sqrt((value * (1 - value)) / total + Z ** 2 / (4 * total ** 2))) / (1 + Z ** 2 / total);
  const df = trials - 1;
  const spread = Math.sqrt(sum(counts.map((count) => (count / size - value) ** 2)) / df / trials);
  const student = df > 0 ? (T[df - 1] ?? Z + 2.4 / df + 3 / df ** 2) * spread : 0;
  return {
    value,
    low: Math.max(Math.min(centre - wilson, value - student), 0),
    high: Math.min(Math.max(centre + wilson, value + student), 1),
  };
}
