// Tells the user that a run has ended, or needs them: by their own command, a webhook, and on the desktop.

import { messageOf } from "../../../shared/protocol/errors.ts";
import type { Card } from "../../../shared/protocol/run.ts";
import { oneLine, plain } from "../../../shared/util/text.ts";
import { describeTally } from "../../../shared/view/describe.ts";
import { isActive } from "../../../shared/view/run-view.ts";
import { needOf, stuckCards } from "../../../shared/view/standing.ts";
import { lines } from "../../agents/prompt-text.ts";
import { type Access, keptAccess } from "../../config/access.ts";
import { runFolder } from "../../host/run-folder.ts";
import type { Parts } from "../../ledger/parts.ts";
import type { RunRecord } from "../../ledger/records.ts";
import { branchOf, runView } from "../../ledger/views.ts";
import { withoutKeys } from "../../secrets/variables.ts";
import { runRedactor } from "../../workspaces/known-secrets.ts";
import { showOnDesktop } from "./desktop.ts";
import { isAddress, type Message, postMessage } from "./webhook.ts";

const COMMAND_LIMIT_MS = 60_000;
const USUAL_CONSOLE = "http://127.0.0.1:8787";
/** ntfy makes an attachment of a message over 4,096 bytes. */
const TEXT_CHARACTERS = 900;

/** It holds no token: a browser that has opened the console before is let in. */
function linkTo({ id, settings }: RunRecord, card?: string): string {
  return `${(settings.console_url ?? USUAL_CONSOLE).replace(/\/+$/, "")}/#/run/${id}${card ? `/${card}` : ""}`;
}

function describeQuestion(run: RunRecord, { id, blocked_reason }: Pick<Card, "id" | "blocked_reason">): string {
  return lines(`${id} asks: ${oneLine(blocked_reason?.message ?? "", 600)}`, `foreman run answer ${run.id} ${id} "…"`);
}

/** From now on, a question goes out at once, while the run's other cards go on. */
export function sendQuestions(parts: Parts): void {
  const { host, ledger } = parts;
  const send = async (runId: string, card: Pick<Card, "id" | "blocked_reason">): Promise<void> => {
    const run = await ledger.transact((tx) => tx.runs.get(runId));
    const access = isActive(run) && (await keptAccess(host.home, runId));
    if (access) await tellUser(parts, run, access, { text: describeQuestion(run, card), link: linkTo(run, card.id) });
  };
  ledger.onEvent((event) => {
    if (event.type !== "card_changed" || event.from === "blocked") return;
    const { status, blocked_reason } = event.state;
    if (status === "blocked" && blocked_reason?.code === "needs_input")
      send(event.run_id, { id: event.card_id, blocked_reason }).catch((error: unknown) =>
        logFailure(parts, event.run_id, error),
      );
  });
}

/** For a run that has come to rest. Whoever stopped it needs no message, but their command may count on being run. */
export async function notifyOfRest(parts: Parts, run: RunRecord, access: Access): Promise<void> {
  try {
    const { notify } = run.settings;
    if (notify && !isAddress(notify)) await runCommand(parts, run, access, notify);
    if (run.reason?.code.endsWith("_by_user")) return;
    const view = await parts.ledger.transact((tx) => runView(tx, run));
    const need = needOf(view);
    const stuck = stuckCards(view);
    const asking = stuck.find(({ blocked_reason }) => blocked_reason?.code === "needs_input");
    const text = lines(
      `${need ? `It needs you: ${need}` : `It is ${run.status}`}. ${describeTally(view)}.`,
      asking ? describeQuestion(run, asking) : oneLine((run.reason ?? stuck[0]?.blocked_reason)?.message ?? "", 400),
    );
    await tellUser(parts, run, access, { text, link: linkTo(run, (asking ?? stuck[0])?.id) });
  } catch (error) {
    logFailure(parts, run.id, error);
  }
}

/** To the webhook and the desktop. A command may well show a notification of its own, and so turns Foreman's off. */
export async function tellUser(
  parts: Parts,
  run: RunRecord,
  access: Access,
  news: Omit<Message, "title">,
): Promise<void> {
  const { notify = "", desktop_notifications = !notify || isAddress(notify) } = run.settings;
  if (!desktop_notifications && !isAddress(notify)) return;
  const redact = await runRedactor(run, access);
  const title = `Foreman: ${oneLine(redact(run.title), 80)}${run.settings.mock ? " (scripted)" : ""}`;
  const message = { title, text: plain(redact(news.text)).slice(0, TEXT_CHARACTERS), link: news.link };
  const [failure] = await Promise.all([
    isAddress(notify) && postMessage(notify, message, access.models),
    desktop_notifications && showOnDesktop(parts.host, message, access.env),
  ]);
  if (failure) await parts.ledger.notice(run.id, `A notification was not sent. ${failure}`);
}

async function runCommand({ host, ledger }: Parts, run: RunRecord, access: Access, command: string): Promise<void> {
  const env = {
    ...withoutKeys(access.env),
    FOREMAN_RUN_ID: run.id,
    FOREMAN_RUN_TITLE: run.title,
    FOREMAN_RUN_STATUS: run.status,
    FOREMAN_RUN_REASON: run.reason?.message ?? "",
    FOREMAN_BRANCH: branchOf(run.id),
  };
  const outputFile = runFolder(host.home, run.id).log(null);
  const { signal } = new AbortController();
  const { code } = await host.children.run({
    command,
    cwd: run.repo_path,
    env,
    outputFile,
    limitMs: COMMAND_LIMIT_MS,
    signal,
  });
  if (code !== 0)
    await ledger.notice(run.id, `The notify command exited with ${code}. Its output is in ${outputFile}.`);
}

function logFailure({ host }: Parts, runId: string, error: unknown): void {
  host.log.warn({ run: runId }, `notifying the user failed: ${messageOf(error)}`);
}
