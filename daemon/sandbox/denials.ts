// Tells from a failed command's output what confinement kept from it, and gives the line that would grant that.
// Each finding is checked against the machine, so that an ordinary failure is not blamed on the sandbox.

import { isIP } from "node:net";
import path from "node:path";
import { plain } from "../../shared/util/text.ts";
import { isInside } from "../host/files.ts";
import { dockerSocketsOf, hasDocker, isLoopback } from "./network/grants.ts";
import { type Grants, type Site, scratchHomeOf, userHomeOf } from "./site.ts";
import { statIfReadable } from "./tool-settings.ts";

/** What held for one command. */
export interface Restrictions {
  withheld: readonly string[];
  /** Null where no sandbox started. */
  files: { isHidden(file: string): boolean; isWritable(file: string): boolean } | null;
  /** Null where it had the machine's. */
  network: {
    refused: readonly string[];
    /** The names that it looked up, by the address that it was given. */
    names: ReadonlyMap<string, string>;
    listeningPorts(): readonly number[];
  } | null;
}

interface Denial {
  what: string;
  grant: keyof Grants;
  entry: string;
}

const SHOWN = 6;
const NO_CONNECTION =
  /ECONNREFUSED|ENETUNREACH|EPERM|refused|unreachable|(failed|unable|could not|can't) (to )?connect|connect call failed/i;
const CUT_OFF = /ECONNRESET|EPIPE|reset by peer|connection reset|socket hang up|fetch failed|ERR_CONNECTION|\bEOF\b/i;
const NOT_WRITTEN = /EROFS|read-only file system|EPERM|operation not permitted/i;
const NOT_FOUND = /ENOENT|no such file|not found|cannot (find|open)|can't open|does not exist|nonexistent/i;
const NO_DOCKER = /docker\.sock|podman\.sock|Docker (daemon|environment|API)|container runtime/i;

/** As in `127.0.0.1:5432`, `"localhost" (::1), port 5432`, `host='db', port=80` and `('127.0.0.1', 6379)`. */
const ADDRESS = /(\[?::1\]?|[a-z\d][a-z\d.-]*)(?:[:]|["')]*,? (?:on )?port[ =:]+|['"], )(\d{2,5})\b/gi;
const ABSOLUTE_PATH = /(?<![\w.:/~-])\/[\w.@+~-]+(?:\/[\w.@+~-]+)*/g;

/** A sentence for each, with its remedy. `said` is all that the command and its tests have said. */
export function denialsIn(said: string, restrictions: Restrictions, site: Site): string[] {
  const text = plain(said);
  const lines = text.split("\n");
  const found = [
    ...dockerDenials(text, restrictions, site),
    ...networkDenials(lines, restrictions),
    ...fileDenials(lines, restrictions, site),
    ...restrictions.withheld
      .filter((name) => /^\w+$/.test(name) && new RegExp(`\\b${name}\\b`).test(text))
      .map((name): Denial => ({ what: `The variable ${name} was withheld`, grant: "env", entry: name })),
  ];
  const denials = [...new Map(found.map((denial) => [denial.entry, denial])).values()].slice(0, SHOWN);
  return denials.map(({ what, grant }) => {
    const added = denials.filter((one) => one.grant === grant).map(({ entry }) => entry);
    return `${what}. To allow it, put this in .foreman/config.yaml: ${grantLine(grant, added, site.grants)}`;
  });
}

/** With the entries that are there already, so that it can replace the old line. */
export function grantLine(grant: keyof Grants, added: readonly string[], grants: Grants): string {
  const entries = [...new Set([...grants[grant], ...added])];
  return `${grant}: [${entries.map((entry) => (/^\w+$/.test(entry) ? entry : JSON.stringify(entry))).join(", ")}]`;
}

/** For the end of a message about a failure. */
export function describeDenials(denials: readonly string[] = []): string {
  if (denials.length === 0) return "";
  const heading = "Commands are confined, which may be the cause. Only a person can grant more.";
  return `\n${heading}\n${denials.map((denial) => `- ${denial}`).join("\n")}`;
}

function dockerDenials(text: string, { files }: Restrictions, { env, grants }: Site): Denial[] {
  const isThere = (): boolean => dockerSocketsOf(env).some((socket) => statIfReadable(socket)?.isSocket());
  if (!files || hasDocker(grants) || !NO_DOCKER.test(text) || !isThere()) return [];
  return [{ what: "Docker was out of reach", grant: "network", entry: "docker" }];
}

function networkDenials(lines: readonly string[], { network }: Restrictions): Denial[] {
  if (!network) return [];
  const text = lines.join("\n");
  const refused = network.refused.filter((address) => CUT_OFF.test(text) || text.includes(address.split(":")[0] ?? ""));
  // Some drivers put the address on the line before the error.
  const near = lines.filter((line, index) => NO_CONNECTION.test(line) || NO_CONNECTION.test(lines[index + 1] ?? ""));
  const names = [...network.names.values()];
  const listening = near.length > 0 ? network.listeningPorts() : [];
  const tried = [...near.join("\n").matchAll(ADDRESS)].flatMap(([, given = "", port]) => {
    const host = network.names.get(given) ?? given.replace(/[[\]]/g, "").toLowerCase();
    if (isLoopback(host)) return listening.includes(Number(port)) ? `localhost:${port}` : [];
    return names.includes(host) || isIP(host) ? `${host}:${port}` : [];
  });
  return [...refused, ...tried].map((entry) => ({
    what: `A connection to ${entry} was refused`,
    grant: "network",
    entry,
  }));
}

function fileDenials(lines: readonly string[], { files }: Restrictions, site: Site): Denial[] {
  const [scratch, userHome] = [scratchHomeOf(site), userHomeOf(site.env)];
  const asWritten = (file: string): string =>
    isInside(userHome, file) ? path.join("~", path.relative(userHome, file)) : file;
  const folderOf = (file: string): string => {
    const parent = path.dirname(file);
    // Nobody should be told to open up their whole home.
    const isWide = parent === userHome || parent.split("/").length < 3;
    return isWide || statIfReadable(file)?.isDirectory() ? file : parent;
  };
  return lines.flatMap((line) => {
    const isWrite = NOT_WRITTEN.test(line);
    if (!isWrite && !NOT_FOUND.test(line)) return [];
    return (line.match(ABSOLUTE_PATH) ?? []).flatMap((file): Denial[] => {
      const own = isInside(scratch, file) ? path.join(userHome, path.relative(scratch, file)) : file;
      const info = statIfReadable(own);
      if (!isWrite && info?.isSocket() && files?.isHidden(own) && !NO_DOCKER.test(own))
        return [{ what: `The socket ${own} was hidden`, grant: "network", entry: own }];
      const entry = asWritten(folderOf(own));
      if (isWrite && files && !files.isWritable(file) && !isProgram(file))
        return [{ what: `${own} could not be written`, grant: "writable", entry }];
      const isMissing = own === file ? files?.isHidden(file) : !statIfReadable(file);
      const isHidden = !isWrite && info?.isFile() && isMissing && !isInside(site.state, own);
      return isHidden ? [{ what: `${own} was hidden`, grant: "writable", entry }] : [];
    });
  });
}

/** Many errors start with the path of the program that has them. */
function isProgram(file: string): boolean {
  const info = statIfReadable(file);
  return info?.isFile() === true && (info.mode & 0o111) !== 0;
}
