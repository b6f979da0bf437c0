// For an executor who wants to see a page as its own files make it.

import { bullets } from "../../shared/util/faults.ts";
import type { PageReport } from "../agents/backend.ts";
import { lines } from "../agents/prompt-text.ts";
import type { Job } from "../host/work-log.ts";
import type { Apps } from "./apps.ts";
import { limitsOf } from "./compare.ts";
import { appsOf } from "./find.ts";

export async function lookAtPage(
  apps: Apps,
  order: { base: string; commit: string; path: string },
  job: Job,
): Promise<PageReport> {
  const both = await appsOf(apps.parts.project, order);
  const page = both && (await apps.look(both.after, { path: order.path, links: 0 }, { job, keeps: false }));
  if (!page) return { text: "No app is known.", images: [] };
  if (page.failure) return { text: `The app does not start. ${page.failure.message}`, images: [] };
  const { view } = page;
  const faults = [
    ...view.errors,
    ...view.consoleErrors,
    ...view.unreadable.map(({ text, colours }) => `${text} can hardly be seen: it is ${colours}`),
  ];
  return {
    text: lines(
      `At ${view.path} (HTTP ${view.status}):`,
      view.outline,
      faults.length > 0 && `Faults:\n${bullets(faults)}`,
      limitsOf(view),
    ),
    images: Object.entries(view.pictures).map(([width, url]) => ({ name: `${view.path} (${width})`, url })),
  };
}
