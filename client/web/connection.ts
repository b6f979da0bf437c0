import { Client } from "../rpc/client.ts";

/** An address on the listener that served this page, with the page's token. */
function guarded(pathname: string): URL {
  return new URL(pathname + location.search, location.href);
}

export const OLD_TOKEN = "This page's token is no longer accepted.";
const CONNECT_MS = 10_000;

/** A page is not told why a socket was refused, so it asks again over HTTP. */
async function refusal(): Promise<Error> {
  const response = await fetch(guarded("/"), { signal: AbortSignal.timeout(CONNECT_MS) }).catch(() => null);
  return new Error(response?.status === 401 ? OLD_TOKEN : "Nothing answers. Is `foreman ui` still running?");
}

export async function connect(): Promise<Client> {
  const url = guarded("/rpc");
  url.protocol = url.protocol.replace("http", "ws");
  const socket = new WebSocket(url);
  const timer = setTimeout(() => socket.close(), CONNECT_MS);
  await new Promise((resolve) => Object.assign(socket, { onopen: resolve, onerror: resolve }));
  clearTimeout(timer);
  if (socket.readyState !== WebSocket.OPEN) throw await refusal();
  let onEnd = (): void => {};
  return new Client({
    send(message) {
      if (socket.readyState !== WebSocket.OPEN) throw new Error("The connection is closed.");
      socket.send(message);
    },
    listen(onMessage, onClose) {
      socket.onmessage = ({ data }) => onMessage(data);
      socket.onclose = onEnd = onClose;
    },
    // The browser would wait for a peer that hangs to agree.
    close() {
      socket.close();
      onEnd();
    },
  });
}

export async function fetchGuarded(pathname: string): Promise<Response> {
  const response = await fetch(guarded(pathname));
  if (response.status === 401) throw new Error(OLD_TOKEN);
  if (!response.ok) {
    const body = await response.json().catch(() => null);
    throw new Error(body?.error?.message ?? `The download failed with HTTP ${response.status}.`);
  }
  return response;
}

export async function download(pathname: string, name: string): Promise<void> {
  save(await (await fetchGuarded(pathname)).blob(), name);
}

export function save(content: Blob, name: string): void {
  const href = URL.createObjectURL(content);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}
