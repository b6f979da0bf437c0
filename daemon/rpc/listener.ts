// The HTTP listener: JSON-RPC over WebSocket at /rpc, the console, and routes for scripts. All but /health are guarded.
import { once } from "node:events";
import { createServer, STATUS_CODES } from "node:http";
import type { AddressInfo } from "node:net";
import { WebSocketServer } from "ws";
import { ForemanError } from "../../shared/protocol/errors.ts";
import type { Caller } from "../../shared/protocol/methods/params.ts";
import { MESSAGE_BYTES } from "../../shared/util/lines.ts";
import type { Home } from "../../shared/util/paths.ts";
import { refusalOf } from "./guard.ts";
import { Inbox } from "./inbox.ts";
import { answerRequest } from "./routes.ts";
import type { RpcServer } from "./session.ts";

export interface Address {
  /** An IPv6 address stands in brackets. */
  host: string;
  port: number;
}

export interface Listening extends Address {
  token: string;
  /** The names, beside `host` and loopback, under which it may be reached. */
  allowed?: readonly string[];
  home: Home;
  /** For requests that bring none, as a page has no folder or environment, and is never given the keys. */
  caller: Caller;
}

export interface Listener extends Address {
  close(): void;
}

const REFUSALS = {
  401: "The token is missing or old. Open the address that the running `foreman ui` printed last, or end this one with ?token=TOKEN.\nTOKEN is FOREMAN_TOKEN if the listener was started with that, and otherwise stands in the file `token` in FOREMAN_HOME (~/.foreman).\n",
  403: "Only the console's own pages may call it, at the address that `foreman ui` printed or under an --allow-host name.\n",
};

export function parseAddress(text: string): Address {
  const [, host, port] = /^(?:(\[[^\]]+\]|[^:]*):)?(\d{1,5})$/.exec(text) ?? [];
  if (!port || Number(port) > 65_535)
    throw new ForemanError("invalid_input", `--listen takes HOST:PORT, such as 127.0.0.1:8787, not "${text}".`);
  return { host: host?.toLowerCase() || "127.0.0.1", port: Number(port) };
}

/** People write a name, or paste a whole address. Only the name counts, as a proxy changes the rest. */
export function parseHosts(lists: readonly string[]): string[] {
  return lists
    .flatMap((list) => list.split(/[\s,]+/).filter(Boolean))
    .map((text) => {
      const name = URL.parse(text.includes("://") ? text : `http://${text}`)?.hostname;
      if (name && !name.includes("*")) return name;
      throw new ForemanError(
        "invalid_input",
        `An allowed host is one name, such as foreman.example.com, not "${text}".`,
      );
    });
}

/** Throws Node's own error if the address cannot be had. */
export async function listen(listening: Listening, rpc: RpcServer): Promise<Listener> {
  const { host, port, caller } = listening;
  const sockets = new WebSocketServer({ noServer: true, maxPayload: MESSAGE_BYTES });
  const server = createServer((request, response) => {
    const status = refusalOf(request, listening);
    // A platform's probe has no token, and calls by any name. So this tells nothing else.
    if (request.url?.split("?")[0] === "/health")
      response.writeHead(200, { "content-type": "application/json" }).end('{"schema_version":1,"status":"ok"}');
    else if (status) response.writeHead(status, { "content-type": "text/plain" }).end(REFUSALS[status]);
    else void answerRequest(request, response, listening, rpc);
  });
  // A proxy reuses idle connections, and fails a request if this side has just closed one.
  server.keepAliveTimeout = 0;

  server.on("upgrade", (request, socket, head) => {
    socket.on("error", () => socket.destroy());
    const status = refusalOf(request, listening) ?? (request.url?.split("?")[0] === "/rpc" ? null : 404);
    if (status) {
      socket.end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nConnection: close\r\nContent-Length: 0\r\n\r\n`);
      return;
    }
    sockets.handleUpgrade(request, socket, head, (client) => {
      const session = rpc.open((message) => new Promise((resolve) => client.send(message, () => resolve())), caller);
      const inbox = new Inbox((message) => session.receive(message), client);
      client.on("message", (data) => inbox.take(data.toString()));
      client.on("error", () => client.terminate()).on("close", () => session.close());
    });
  });
  await once(server.listen(port, host.replace(/^\[|\]$/g, "")), "listening");
  const close = (): void => {
    server.close().closeAllConnections();
    for (const client of sockets.clients) client.close();
  };
  return { host, port: (server.address() as AddressInfo).port, close };
}
