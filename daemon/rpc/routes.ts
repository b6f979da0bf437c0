// What the listener answers over plain HTTP. Each route for scripts is a call of a method.
import { createReadStream } from "node:fs";
import { readFile } from "node:fs/promises";
import type { IncomingMessage, ServerResponse } from "node:http";
import path from "node:path";
import { json } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import * as z from "zod";
import { PACKAGE_ROOT } from "../../shared/package.ts";
import { type ErrorCode, EXIT_CODES, ForemanError } from "../../shared/protocol/errors.ts";
import type { Caller } from "../../shared/protocol/methods/params.ts";
import type { Method, ParamsIn, Result } from "../../shared/protocol/methods.ts";
import { describeFault } from "../../shared/util/faults.ts";
import { MESSAGE_BYTES } from "../../shared/util/lines.ts";
import type { Home } from "../../shared/util/paths.ts";
import { inTempFolder } from "../host/files.ts";
import type { RpcServer } from "./session.ts";

interface RouteContext {
  token: string;
  home: Home;
  caller: Caller;
}

type Call = <M extends Method>(method: M, params: Omit<ParamsIn<M>, "caller">) => Promise<Result<M>>;

/** The page may load and call only this listener, so even markup that got through could neither run nor send anything. */
const HEADERS = {
  "content-security-policy":
    "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  "x-content-type-options": "nosniff",
  "referrer-policy": "no-referrer",
  "cache-control": "no-store",
};

const FILES = new Map([
  ["/", ["index.html", "text/html"]],
  ["/console.js", ["console.js", "text/javascript"]],
  ["/console.css", ["console.css", "text/css"]],
]);

const Model = z.string().nullish();

const NewRun = z.object({
  requirements: z.string(),
  mock: z.boolean().nullish(),
  mock_delay_s: z.number().nullish(),
  models: z.object({ planner: Model, executor: Model, verifier: Model, arbiter: Model }).nullish(),
  project_dir: z.string().nullish(),
});

export async function answerRequest(
  request: IncomingMessage,
  response: ServerResponse,
  context: RouteContext,
  rpc: RpcServer,
): Promise<void> {
  const session = rpc.open(async () => {}, context.caller);
  response.setHeaders(new Map(Object.entries(HEADERS))).once("close", () => session.close());
  const send = (status: number, body: object): void =>
    void response
      .writeHead(status, { "content-type": "application/json" })
      .end(JSON.stringify({ schema_version: 1, ...body }));
  try {
    const body = await route(request, response, context, (method, params) => rpc.call(method, params, session));
    if (body) send(200, body);
    else if (!response.headersSent)
      send(404, { error: { code: "unknown_command", message: "There is no such route." } });
  } catch (error) {
    const { code, message, details } = ForemanError.from(error);
    if (response.headersSent) response.destroy();
    else send(statusFor(code), { error: { code, message, exit_code: EXIT_CODES[code], details } });
  }
}

function statusFor(code: ErrorCode): number {
  if (code === "run_not_found") return 404;
  return EXIT_CODES[code] === 2 || code === "ambiguous_run_prefix" ? 400 : 500;
}

/** Gives a JSON body, or nothing where it has answered by itself or knows no such route. */
async function route(
  request: IncomingMessage,
  response: ServerResponse,
  context: RouteContext,
  call: Call,
): Promise<object | undefined> {
  const [pathname = ""] = (request.url ?? "").split("?");
  if (request.method === "POST" && pathname === "/api/runs") return startRun(request, context.caller, call);
  if (request.method !== "GET") return undefined;
  if (pathname === "/api/config") return call("daemon/config", {});
  if (pathname === "/api/runs") return call("run/list", {});
  const [, run, download] = /^\/api\/runs\/([\w-]+)(\/download)?$/.exec(pathname) ?? [];
  if (run && !download) return call("run/read", { run });
  if (run) await sendZip(response, context.home, (await call("run/read", { run })).run.id, call);

  const [name, type] = FILES.get(pathname) ?? [];
  if (!name) return undefined;
  const text = await readFile(path.join(PACKAGE_ROOT, "dist", "web", name), "utf8");
  const body =
    pathname === "/"
      ? text.replace(/"\/console\.\w+/g, (link) => `${link}?token=${encodeURIComponent(context.token)}`)
      : text;
  response.writeHead(200, { "content-type": `${type}; charset=utf-8` }).end(body);
  return undefined;
}

function sendZip(response: ServerResponse, home: Home, run: string, call: Call): Promise<void> {
  return inTempFolder(home.scratch, async (folder) => {
    const { file } = await call("run/export", { run, file: path.join(folder, "run.zip") });
    response.writeHead(200, {
      "content-type": "application/zip",
      "content-disposition": `attachment; filename="${run}.zip"`,
    });
    await pipeline(createReadStream(file), response);
  });
}

async function startRun(request: IncomingMessage, { cwd }: Caller, call: Call): Promise<object> {
  const refuse = (cause: string): ForemanError =>
    new ForemanError("invalid_input", `The body cannot be used: ${cause}`);
  if (Number(request.headers["content-length"]) > MESSAGE_BYTES)
    throw refuse(`it may hold at most ${MESSAGE_BYTES} bytes.`);
  const body = await json(request)
    .then(NewRun.parse)
    .catch((error: unknown) => Promise.reject(refuse(describeFault(error))));
  const { requirements, mock, mock_delay_s, models, project_dir } = body;
  const options: Record<string, unknown> = {};
  for (const [role, model] of Object.entries(models ?? {})) if (model) options[`${role}_model`] = model;
  if (mock) options.mock = true;
  if (mock_delay_s) options.mock_delay = mock_delay_s;
  return call("run/start", {
    checklist: { text: requirements },
    project_dir: project_dir ? path.resolve(cwd, project_dir) : undefined,
    options,
  });
}
