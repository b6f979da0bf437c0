// Poetry's own way to write dependencies, put into pip's, so that set-up needs no Poetry.

import * as z from "zod";

const Dependency = z.object({
  version: z.string().default("*"),
  extras: z.array(z.string()).default([]),
  optional: z.boolean().default(false),
  python: z.string().default("*"),
  platform: z.string().optional(),
  markers: z.string().optional(),
  source: z.string().optional(),
  path: z.string().optional(),
  url: z.string().optional(),
  git: z.string().optional(),
  rev: z.string().optional(),
  tag: z.string().optional(),
  branch: z.string().optional(),
  subdirectory: z.string().optional(),
});
type Dependency = z.infer<typeof Dependency>;

const Entry = z.preprocess((entry) => (typeof entry === "string" ? { version: entry } : entry), Dependency);
const Dependencies = z
  .record(
    z.string(),
    z.preprocess((entries) => [entries].flat(), z.array(Entry)),
  )
  .default({});

export const Poetry = z.object({
  "package-mode": z.boolean().default(true),
  dependencies: Dependencies,
  "dev-dependencies": Dependencies,
  group: z.record(z.string(), z.object({ dependencies: Dependencies })).default({}),
  extras: z.record(z.string(), z.unknown()).default({}),
});

/** As arguments of `pip install`. One from a named source is left out: in pip's index, its name may be a stranger's. */
export function poetryNeeds(dependencies: z.infer<typeof Dependencies>): string[] {
  return Object.entries(dependencies).flatMap(([name, variants]) =>
    variants
      .filter(({ optional, source = "pypi" }) => name !== "python" && !optional && source.toLowerCase() === "pypi")
      .flatMap((variant) => argumentsFor(name, variant)),
  );
}

function argumentsFor(name: string, dependency: Dependency): string[] {
  const { version, path } = dependency;
  const extras = dependency.extras.length > 0 ? `[${dependency.extras.join(",")}]` : "";
  if (path) {
    const local = `${path.startsWith("/") ? "" : "./"}${path}${extras}`;
    return /\.(whl|zip|tar\.\w+)$/.test(path) ? [local] : ["-e", local];
  }
  const address = addressOf(dependency);
  const marker = markerOf(dependency);
  // pip knows no "or" of versions. The last alternative is the newest, as a rule.
  const versions = (alternativesOf(version).at(-1) ?? []).map((bound) => bound.join("")).join(",");
  return [`${name}${extras}${address ? ` @ ${address}` : versions}${marker && ` ; ${marker}`}`];
}

function addressOf({ url, git, rev, tag, branch, subdirectory }: Dependency): string | undefined {
  const ref = rev ?? tag ?? branch;
  const address = git ? `git+${git.replace(/^([\w.-]+@[\w.-]+):/, "ssh://$1/")}${ref ? `@${ref}` : ""}` : url;
  return address && subdirectory ? `${address}#subdirectory=${subdirectory}` : address;
}

function markerOf({ python, platform, markers }: Dependency): string {
  const compare = ([operator, version]: Bound): string =>
    `${version.split(".").length > 2 ? "python_full_version" : "python_version"} ${operator} "${version}"`;
  const pythons = alternativesOf(python).map((bounds) => bounds.map(compare).join(" and "));
  return [pythons.join(" or "), platform && `sys_platform == "${platform}"`, markers]
    .filter(Boolean)
    .map((condition) => `(${condition})`)
    .join(" and ");
}

type Bound = [operator: string, version: string];

function alternativesOf(constraint: string): Bound[][] {
  return constraint
    .split(/\|+/)
    .map((alternative) =>
      [...alternative.matchAll(/([\^~<>=!]*)\s*v?(\d[\w.*+!-]*)/g)].flatMap(([, operator = "", version = ""]) =>
        boundsOf(operator, version),
      ),
    );
}

/** `^` holds the first number that is not 0, and `~` the first two. */
function boundsOf(operator: string, version: string): Bound[] {
  if (operator !== "^" && operator !== "~") return [[/^=?$/.test(operator) ? "==" : operator, version]];
  const numbers = (/^[\d.]*\d/.exec(version)?.[0] ?? "").split(".").map(Number);
  const held = numbers.slice(0, operator === "~" ? 2 : numbers.findIndex(Boolean) + 1 || numbers.length);
  const next = held.map((number, index) => (index === held.length - 1 ? number + 1 : number));
  return [
    [">=", version],
    ["<", next.join(".")],
  ];
}
