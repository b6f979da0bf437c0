// Which of a package's scripts starts a web application. Many a `start` or `dev` only watches files, or runs a CLI.

import path from "node:path";
import { simpleCommands } from "../../host/shell-words.ts";
import type { ProjectFiles } from "../common/files.ts";
import { readManifest, textIn, within } from "../common/files.ts";
import { resolvedIn } from "../common/folders.ts";
import type { AppFinder, Server } from "../ecosystem.ts";
import { scriptsCalled } from "./calls.ts";
import { scriptsIn } from "./package-json.ts";
import { playwrightFolder, playwrightServers } from "./playwright-settings.ts";
import { managedPackages } from "./projects.ts";

/** A development server needs no build, and shows errors with their names. */
const SCRIPTS = ["dev", "start", "serve", "preview"];
const DEEPEST = 6;

const LAUNCHER = /^((npx|bunx|cross-env|dotenv|env)( -\S+( \.\S+)?| \w+=\S*)* )+/;
/** These serve only pages, and only where there is one. */
const FRONT_END =
  /^(vite( dev| serve| preview)?($| -)|(react-scripts|craco) start|(ng|vue-cli-service|webpack) serve|webpack-dev-server|parcel (?!build|watch)|rsbuild (dev|preview)|(http-server|serve|live-server)( |$))/;
const FRAMEWORK =
  /^(next($| dev| start| -)|(nuxt|nuxi|astro|remix(-serve)?|react-router|gatsby|vinxi|nest|wrangler|fastify) (dev|develop|start|preview|vite:dev)\b)/;
const RUNS_A_FILE = /^(node|nodemon|tsx|ts-node(-dev)?|babel-node|bun)( |$)/;
const SERVER_PACKAGE = /^(express|fastify|koa|hono|polka|restify|elysia|h3|@hapi\/hapi|@nestjs\/core|@adonisjs\/core)$/;
const RENDERS_ON_SERVER = /^(@sveltejs\/kit|@tanstack\/(react|solid)-start|@builder\.io\/qwik-city|vike)$/;
const LISTENS = /\.listen\(|\b(Bun|Deno)\.serve\(/;
const MAY_NAME_THE_API =
  /^(vite\.config\.\w+|package\.json|proxy\.conf\.\w+|\.env(\.(development|example))?|src\/setupProxy\.js)$/;

export const NODE_APPS: AppFinder = {
  declared: playwrightServers,
  found: nodeServers,
  walkthroughFolder: playwrightFolder,
};

interface Listener {
  folder: string;
  isFrontEnd: boolean;
}

async function nodeServers(files: ProjectFiles): Promise<Server[]> {
  const servers: Server[] = [];
  const started = new Set<string>();
  for (const { folder, manager } of await managedPackages(files)) {
    const from = resolvedIn(folder, "package.json");
    const scripts = scriptsIn(await files.read(from));
    for (const name of SCRIPTS.filter((one) => scripts[one] && !started.has(folder))) {
      const start = `${manager.program} run ${name}`;
      const listeners = await listenersOf(files, folder, start, 0);
      const [first] = listeners;
      if (!first) continue;
      for (const listener of listeners) started.add(listener.folder);
      const build = name === "preview" && scripts.build ? `${manager.program} run build && ` : "";
      servers.push({
        folder,
        start: build + start,
        from,
        listeners: listeners.length,
        isFrontEnd: first.isFrontEnd,
        apiPort: await apiPortIn(within(files, first.folder)),
      });
      break;
    }
  }
  return servers;
}

async function listenersOf(files: ProjectFiles, from: string, text: string, depth: number): Promise<Listener[]> {
  const listeners: Listener[] = [];
  let folder = from;
  for (const given of depth > DEEPEST ? [] : simpleCommands(text)) {
    if (given[0] === "cd") folder = resolvedIn(folder, given[1] ?? ".");
    const launcher = LAUNCHER.exec(given.join(" "))?.[0].trim().split(" ") ?? [];
    const words = given.slice(launcher.length);
    const scripts = await scriptsCalled({ words, program: words[0] ?? "", folder, files, variables: {} });
    for (const script of scripts ?? [])
      listeners.push(...(await listenersOf(files, script.folder, script.text, depth + 1)));
    const kind = scripts?.length ? null : await kindOfServer(within(files, folder), words);
    if (kind) listeners.push({ folder, isFrontEnd: kind === "front end" });
  }
  return listeners;
}

async function kindOfServer(files: ProjectFiles, words: readonly string[]): Promise<"front end" | "server" | null> {
  const command = words.join(" ");
  const manifest = await readManifest(files, "package.json", (text) => JSON.parse(text));
  const uses = (name: RegExp, ...lists: string[]): boolean =>
    lists.some((list) => Object.keys(manifest?.[list] ?? {}).some((one) => name.test(one)));
  if (FRAMEWORK.test(command)) return /^(nest|wrangler|fastify)/.test(command) ? "server" : "front end";
  if (FRONT_END.test(command)) {
    const hasPage = files.paths.some((file) => /^((public|src|app|web|www)\/)?index\.html$/.test(file));
    return hasPage || uses(RENDERS_ON_SERVER, "dependencies", "devDependencies") ? "front end" : null;
  }
  if (!RUNS_A_FILE.test(command) || /\b(build|test|examples?|demo|worker)\b/.test(command.replace(/\bbuild\//, "")))
    return null;
  const endings = ["", ".js", ".ts", "/index.js", "/index.ts"];
  const named = words.slice(1).flatMap((word) => endings.map((ending) => path.posix.normalize(word + ending)));
  const entry = named.find((file) => files.paths.includes(file));
  if (entry && LISTENS.test(await files.read(entry))) return "server";
  // A plugin for such a framework depends on it too, and offers itself to other packages.
  const isLibrary = manifest?.exports !== undefined || manifest?.bin !== undefined || manifest?.peerDependencies;
  return uses(SERVER_PACKAGE, "dependencies") && !isLibrary ? "server" : null;
}

/** The port on this machine to which a front end sends its requests, as far as its settings say. */
async function apiPortIn(files: ProjectFiles): Promise<number | undefined> {
  for (const file of files.paths.filter((name) => MAY_NAME_THE_API.test(name))) {
    const port = /(?:target|proxy|API\w*|\/api)\W+https?:\/\/(?:localhost|127\.0\.0\.1):(\d+)/.exec(
      await textIn(files, file),
    );
    if (port) return Number(port[1]);
  }
  return undefined;
}
