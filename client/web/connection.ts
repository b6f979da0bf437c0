import { Client } from "../rpc/client.ts";

/** An address on the listener that served this page, with the page's token. */
export function guarded(pathname: string): URL {
  return new URL(pathname + location.search, location.href);
}

export function connect(): Promise<Client> {
  const url = guarded("/rpc");
  url.protocol = url.protocol.replace("http", "ws");
  const socket = new WebSocket(url);
  return new Promise((resolve, reject) => {
    socket.onerror = () => reject(new Error("Nothing answers. Is `foreman ui` still running?"));
    socket.onopen = () =>
      resolve(
        new Client({
          send(message) {
            if (socket.readyState !== WebSocket.OPEN) throw new Error("The connection is closed.");
            socket.send(message);
          },
          listen(onMessage, onClose) {
            socket.onmessage = ({ data }) => onMessage(data);
            socket.onclose = onClose;
          },
          close: () => socket.close(),
        }),
      );
  });
}
