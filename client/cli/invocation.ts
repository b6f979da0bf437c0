import { readFileSync } from "node:fs";
import path from "node:path";
import { type ErrorCode, ForemanError, hasCode, messageOf } from "../../shared/protocol/errors.ts";
import type { Caller } from "../../shared/protocol/methods/params.ts";
import type { Document, Method, ParamsIn, Result } from "../../shared/protocol/methods.ts";
import { currentEnv } from "../../shared/util/env.ts";
import { type Home, homeAt } from "../../shared/util/paths.ts";
import { plain } from "../../shared/util/text.ts";
import type { Client } from "../rpc/client.ts";
import { reachDaemon } from "../rpc/daemon.ts";

/** What one call of `foreman` has at hand. */
export class Invocation {
  readonly home: Home = homeAt(process.env.FOREMAN_HOME);
  #client: Client | undefined;

  constructor(readonly json: boolean) {}

  get caller(): Caller {
    return { cwd: process.cwd(), env: currentEnv() };
  }

  async client(): Promise<Client> {
    this.#client ??= (await reachDaemon(this.home)).client;
    return this.#client;
  }

  /** Goes on with the connection that a follower made after a restart. */
  adopt(client: Client): void {
    this.#client = client;
  }

  async call<M extends Method>(method: M, params: ParamsIn<M>): Promise<Result<M>> {
    // An order that needs no caller must still tell the daemon that it is an agent's.
    const isAgent = process.env.FOREMAN_CHILD || process.env.FOREMAN_DISPATCH_CHILD;
    return (await this.client()).call(method, isAgent ? { caller: this.caller, ...params } : params);
  }

  /** The command's result: its JSON, or its text. */
  print(result: object, text: () => string): void {
    const output = this.json ? JSON.stringify({ schema_version: 1, ...result }) : text();
    if (output) process.stdout.write(output.endsWith("\n") ? output : `${output}\n`);
  }

  /** Most commands: one call, whose result is the command's. */
  async show<M extends Method>(method: M, params: ParamsIn<M>, text: (result: Result<M>) => string): Promise<void> {
    const result = await this.call(method, params);
    this.print(result, () => text(result));
  }

  /** With `--json`, the result carries the same. */
  warn(message: string): void {
    if (!this.json) console.error(`foreman: ${plain(message)}`);
  }

  close(): void {
    this.#client?.close();
  }
}

/** A file's text, or with `-` standard input's. */
export async function readDocument(file: string, what: string, code: ErrorCode = "invalid_input"): Promise<Document> {
  try {
    const bytes = file === "-" ? Buffer.concat(await process.stdin.toArray()) : readFileSync(file);
    return {
      text: new TextDecoder("utf-8", { fatal: true }).decode(bytes),
      path: file === "-" ? undefined : path.resolve(file),
    };
  } catch (error) {
    const cause = hasCode(error, "ERR_ENCODING_INVALID_ENCODED_DATA")
      ? "it is not UTF-8. Save it as UTF-8 text"
      : hasCode(error, "ENOENT")
        ? "there is no such file"
        : messageOf(error);
    throw new ForemanError(code, `Cannot read the ${what} ${file === "-" ? "on standard input" : file}: ${cause}.`);
  }
}
