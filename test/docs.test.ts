// The manual's links lead somewhere.
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";

const pages = [".", "docs"].flatMap((folder) =>
  fs.readdirSync(folder).flatMap((name) => (name.endsWith(".md") ? path.join(folder, name) : [])),
);
const proseOf = (page: string) => fs.readFileSync(page, "utf8").replace(/^```.*?^```$/gms, "");
const anchorsOf = (page: string) =>
  [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

test("each link in the docs names a file that exists, and a heading in it", () => {
  const broken = pages.flatMap((page) =>
    [...proseOf(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].flatMap(([link, file, anchor]) => {
      const target = file ? path.join(path.dirname(page), file) : page;
      return fs.existsSync(target) && (!anchor || anchorsOf(target).includes(anchor)) ? [] : `${page}: ${link}`;
    }),
  );
  expect([pages.length > 20, broken]).toEqual([true, []]);
});
