import { once } from "node:events";
import { createServer, type Server, STATUS_CODES } from "node:http";
import { WebSocketServer } from "ws";
import { ForemanError, messageOf } from "../../shared/errors.ts";
import { MESSAGE_BYTES } from "../../shared/lines.ts";
import { refusalOf } from "./guard.ts";
import type { RpcServer } from "./session.ts";

export interface Address {
  host: string;
  port: number;
}

export function parseAddress(text: string): Address {
  const [, host, port] = /^(?:(\[[^\]]+\]|[^:]*):)?(\d{1,5})$/.exec(text) ?? [];
  if (!port || Number(port) > 65_535)
    throw new ForemanError("invalid_input", `--listen takes HOST:PORT, such as 127.0.0.1:8787, not "${text}".`);
  return { host: host?.toLowerCase() || "127.0.0.1", port: Number(port) };
}

/** Serves JSON-RPC at /rpc, one message a frame. */
export async function listenOnWebSocket({ host, port }: Address, token: string, rpc: RpcServer): Promise<Server> {
  const sockets = new WebSocketServer({ noServer: true, maxPayload: MESSAGE_BYTES });
  const server = createServer((request, response) =>
    response.writeHead(refusalOf(request, { token, host }) ?? 404).end(),
  );

  server.on("upgrade", (request, socket, head) => {
    socket.on("error", () => socket.destroy());
    const status = refusalOf(request, { token, host }) ?? (request.url?.split("?")[0] === "/rpc" ? null : 404);
    if (status) {
      socket.end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nConnection: close\r\nContent-Length: 0\r\n\r\n`);
      return;
    }
    sockets.handleUpgrade(request, socket, head, (client) => {
      const session = rpc.open((message) => new Promise((resolve) => client.send(message, () => resolve())));
      client.on("message", (data) => void session.receive(data.toString()));
      client.on("error", () => client.terminate()).on("close", () => session.close());
    });
  });
  await once(server.listen(port, host.replace(/^\[|\]$/g, "")), "listening").catch((error: unknown) => {
    throw new ForemanError("invalid_input", `Cannot listen on ${host}:${port}: ${messageOf(error)}`);
  });
  return server;
}
