import { XMLParser } from "fast-xml-parser";
import { expect, test } from "vitest";
import { chartOf } from "../../evals/exam/chart.ts";
import { shareOf } from "../../evals/exam/interval.ts";
import { conductOf, RATES } from "../../evals/mock/fallible.ts";

const rounded = (counts: number[], size: number) =>
  Object.values(shareOf(counts, size)).map((share) => Number(share.toFixed(3)));

test("an interval is Wilson's where trials agree, and Student's where they differ more", () => {
  expect(rounded([8], 10)).toEqual([0.8, 0.49, 0.943]);
  expect(rounded([5, 5], 5)).toEqual([1, 0.722, 1]);
  // The standard error is 1/6, and t is 2.262 with nine degrees of freedom.
  expect(rounded([0, 20, 0, 20, 0, 20, 0, 20, 0, 20], 20)).toEqual([0.5, 0.123, 0.877]);
});

test("the fallible model keeps to its stated rates", () => {
  const draws = Array.from({ length: 20_000 }, (_, index) => conductOf("1 1", index, 1));
  for (const [conduct, percent] of Object.entries(RATES))
    expect(draws.filter((drawn) => drawn === conduct).length / 200).toBeCloseTo(percent, 0);
});

test("a name stays text in the chart", () => {
  const title = '"><script>a & b</script>';
  const { svg } = new XMLParser({ ignoreAttributes: false }).parse(chartOf(title, "note", []), true);
  expect([svg.text[0]["#text"], svg["@_aria-label"], svg.script]).toEqual([title, `${title}. note`, undefined]);
});
