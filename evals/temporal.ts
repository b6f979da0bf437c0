// A Temporal development server on loopback, for the benchmark and the tests.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";

export interface DevServer {
  address: string;
  stop(): Promise<void>;
}

async function freePort(): Promise<number> {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address() as AddressInfo;
  await new Promise((resolve) => probe.close(resolve));
  return port;
}

/** `temporal` must be on PATH. */
export async function startTemporal(): Promise<DevServer> {
  const ip = "127.0.0.1";
  const port = String(await freePort());
  const args = ["server", "start-dev", "--headless", "--ip", ip, "--port", port, "--log-level", "never"];
  const server = spawn("temporal", args, { stdio: ["ignore", "pipe", "inherit"] });
  const exited = once(server, "exit");
  // It prints its address once it serves.
  await Promise.race([
    once(server.stdout, "data"),
    exited.then(() => Promise.reject(new Error("Temporal did not start."))),
  ]);
  return {
    address: `${ip}:${port}`,
    async stop() {
      server.kill("SIGKILL");
      await exited;
    },
  };
}
