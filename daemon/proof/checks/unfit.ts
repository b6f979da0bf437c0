// What no commit should hold: a secret, the content of a `copy` file, a very large file, or a path into this machine.

import path from "node:path";
import type { Home } from "../../../shared/util/paths.ts";
import type { Change, Repo } from "../../git/repo.ts";
import { SUBMODULE } from "../../git/repo.ts";
import type { Job, Redact } from "../../host/work-log.ts";
import type { Finding } from "../../ledger/records.ts";
import { SHORTEST_SECRET } from "../../secrets/known.ts";
import { secretsIn } from "../../secrets/scan.ts";
import { isProviderKey } from "../../secrets/variables.ts";
import { knownSecrets, privateText } from "../../workspaces/known-secrets.ts";
import type { Project } from "../../workspaces/project.ts";
import { findingAbout } from "../findings.ts";
import type { ProofRunner } from "../proof-runner.ts";
import type { Claim } from "../sides.ts";

const LARGE_BYTES = 5 * 2 ** 20;
const SECRET = { isPrivate: true, isSecret: true };

export interface Unfit {
  change: Change;
  /** In words that never quote it. */
  what: string;
  /** No ref may lead to it, unless it is overturned. */
  isPrivate?: boolean;
  isSecret?: boolean;
}

interface Examined {
  base: string;
  changes: Change[];
  copies: readonly string[];
  home: Home;
  /** The one that holds the changes, if that is not the project's own. */
  repo?: Repo;
}

/** A suspect piece of one of the changed files. */
type Suspect = Unfit & { text: string };

export async function checkUnfit(runner: ProofRunner, claim: Claim, changes: Change[], job: Job): Promise<Finding[]> {
  const copies = await runner.workspaces.filesToCopy();
  const unfit = await findUnfit(
    runner.project,
    { base: claim.base, changes, copies, home: runner.host.home },
    job.log.redact,
  );
  const advice = "Take it out. Read secrets from the environment, make large data in the test, and use relative paths.";
  return Promise.all(
    unfit.map(({ change, what }) =>
      findingAbout(
        runner.repo,
        { code: "unfit_to_commit", message: `${change.path} ${what}.\n${advice}` },
        [],
        [change],
      ),
    ),
  );
}

/** What the base holds already, in any file, is not this change's doing. */
export async function findUnfit(
  project: Project,
  { base, changes, copies, home, repo = project.repo }: Examined,
  redact: Redact,
): Promise<Unfit[]> {
  const old = new Set(changes.map(({ before }) => before?.blob));
  const written = changes.filter(({ after }) => after && after.mode !== SUBMODULE && !old.has(after.blob));
  const blobs = await repo.blobs(
    written.flatMap((change) => change.after?.blob ?? []),
    LARGE_BYTES,
  );
  const unfit = new Map<Change, Unfit>();
  const texts = new Map<Change, string>();
  for (const change of written) {
    const { size = 0, bytes } = blobs.get(change.after?.blob ?? "") ?? {};
    const text = bytes?.toString() ?? "";
    if (!bytes && !change.before)
      unfit.set(change, { change, what: `is ${Math.round(size / 2 ** 20)} MB large`, isPrivate: true });
    else if (change.after?.mode !== "120000") texts.set(change, text);
    else if (leadsOutside(change.path, text))
      unfit.set(change, { change, what: "is a link that leads out of the repository" });
  }
  // A checkout at /app would match every route of that name.
  const places = [home.workspaces, home.root, repo.root].filter((place) => place.split("/").length > 2);
  const known = [
    ...(await privateTexts(project, copies)),
    ...places.map((place) => ({ text: `${place}/`, what: `holds a path into this machine, ${place}` })),
  ];
  const suspects: Suspect[] = [
    ...(await secretsIn([...texts.values()])).map(({ index, text, kind }) => ({
      change: [...texts.keys()][index] as Change,
      what: `holds a secret (${kind})`,
      text,
      ...SECRET,
    })),
    ...[...texts].flatMap(([change, whole]) => [
      ...known.flatMap((one) => (whole.includes(one.text) ? { ...one, change } : [])),
      // The log also knows the keys that only Foreman's own .env file has.
      ...whole
        .split("\n")
        .flatMap((text) =>
          redact(text) === text ? [] : { change, text, what: "holds your provider's key", ...SECRET },
        ),
    ]),
  ];
  for (const { text, ...suspect } of suspects) {
    const longest = text
      .split("\n")
      .reduce((a, b) => (b.length > a.length ? b : a))
      .trim();
    if (!unfit.has(suspect.change) && !(await repo.holds(base, longest))) unfit.set(suspect.change, suspect);
  }
  return [...unfit.values()];
}

function leadsOutside(link: string, target: string): boolean {
  return path.isAbsolute(target) || `${path.join(path.dirname(link), target)}/`.startsWith("../");
}

/** Each `copy` file as a whole, and every secret that is known by its value. */
async function privateTexts(project: Project, copies: readonly string[]): Promise<Omit<Suspect, "change">[]> {
  const ofFile = (file: string): string => `holds content of ${file}, which is never committed`;
  const found = (await knownSecrets(project)).map(({ name, value, file }) => ({
    text: value,
    what: file ? ofFile(file) : isProviderKey(name) ? "holds your provider's key" : `holds the value of ${name}`,
  }));
  for (const file of copies) {
    const text = (await privateText(project.repo, file)).trim();
    if (text.length >= SHORTEST_SECRET) found.push({ text, what: ofFile(file) });
  }
  return found.map((one) => ({ ...one, ...SECRET }));
}
