// Whoever can call the daemon can run commands as the user, so the listener checks who is asking, and from where.
import { createHash, randomBytes, timingSafeEqual } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { readIfPresent, writePrivate } from "../host/files.ts";

const LOOPBACK = ["127.0.0.1", "localhost", "[::1]"];

/** The token in `file`, which is made on first use. */
export async function tokenIn(file: string): Promise<string> {
  const known = (await readIfPresent(file))?.trim();
  if (known) return known;
  const token = randomBytes(32).toString("base64url");
  await writePrivate(file, `${token}\n`);
  return token;
}

/** The status with which to refuse a request, or null. A page in a browser cannot set headers, so `?token=` works too. */
export function refusalOf(
  request: IncomingMessage,
  guard: { token: string; host: string; allowed?: readonly string[] },
): 401 | 403 | null {
  const { host = "", origin, authorization } = request.headers;
  const url = URL.parse(request.url ?? "", `http://${host}`);
  // A foreign Host is a rebound DNS name; a foreign Origin is another site's page.
  if (!url || ![...LOOPBACK, guard.host, ...(guard.allowed ?? [])].includes(host.replace(/:\d+$/, "").toLowerCase()))
    return 403;
  if (origin !== undefined && URL.parse(origin)?.host !== host.toLowerCase()) return 403;
  const given = /^Bearer (.+)$/i.exec(authorization ?? "")?.[1] ?? url.searchParams.get("token") ?? "";
  const hash = (text: string): Buffer => createHash("sha256").update(text).digest();
  return timingSafeEqual(hash(given), hash(guard.token)) ? null : 401;
}
