// A message to an ntfy topic or a Slack-style webhook. The address is a secret, so no error repeats more than its host.

import type { Env } from "../../../shared/util/env.ts";
import { describeNetworkError, fetchBy } from "../../host/network.ts";
import { routeOf } from "../../host/route.ts";

const SILENCE_MS = 20_000;

export interface Message {
  title: string;
  text: string;
  link: string;
}

export function isAddress(notify: string): boolean {
  return /^https?:\/\/\S+$/i.test(notify);
}

/** An ntfy server has its topics right below its root, where the paths of webhooks are longer. */
function isNtfyTopic({ pathname }: URL): boolean {
  return /^\/[\w-]{1,64}\/?$/.test(pathname) && !/^\/((web)?hooks?|slack)\/?$/i.test(pathname);
}

/** Gives why it did not arrive, or null. */
export async function postMessage(address: string, message: Message, env: Env): Promise<string | null> {
  const url = URL.parse(address);
  if (!url) return "`notify` is not a whole address.";
  const headers: Record<string, string> = { "content-type": "application/json" };
  if (url.username || url.password)
    headers.authorization = `Basic ${Buffer.from(decodeURIComponent(`${url.username}:${url.password}`)).toString("base64")}`;
  const isTopic = isNtfyTopic(url);
  const target = url.origin + (isTopic ? "/" : url.pathname) + url.search;
  const body = JSON.stringify(isTopic ? forNtfy(url, message) : forSlack(message));
  try {
    const response = await fetchBy(routeOf(env), SILENCE_MS)(target, { method: "POST", headers, body });
    await response.body?.cancel();
    return response.ok ? null : `${url.host} answered with HTTP ${response.status}.`;
  } catch (error) {
    return `${url.host} did not answer: ${describeNetworkError(error)}`;
  }
}

function forNtfy({ pathname }: URL, { title, text, link }: Message): object {
  return { topic: pathname.replaceAll("/", ""), title, message: `${text}\n${link}`, click: link };
}

/** Slack reads mentions and links between angle brackets. */
function forSlack({ title, text, link }: Message): object {
  const escaped = `${title}\n${text}`.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  // Its look-alikes also read a bare @channel.
  return { text: `${escaped.replace(/@(?=\w)/g, "@\u200b")}\n${link}` };
}
