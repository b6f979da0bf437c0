import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import type { Command } from "commander";
import { PACKAGE_ROOT } from "../../../shared/package.ts";
import { ForemanError, messageOf } from "../../../shared/protocol/errors.ts";
import type { Method } from "../../../shared/protocol/methods.ts";
import { plain } from "../../../shared/util/text.ts";
import { loadBundle } from "../bundle.ts";
import type { Invocation } from "../invocation.ts";
import { onRun } from "./run-orders.ts";

interface ReportBundle {
  reportHtml(call: (method: Method, params: object) => Promise<unknown>, runId: string, css: string): Promise<string>;
}

export function addReport(run: Command, cli: Invocation): void {
  onRun(run, "report", "print the evidence as Markdown, for a pull request")
    .option("--html <file>", "save it as one page instead, with the diffs and the pictures")
    .action((id: string, { html }: { html?: string }) =>
      html === undefined
        ? cli.show("run/report", { run: id, caller: cli.caller }, ({ report }) => plain(report))
        : saveHtml(cli, id, path.resolve(html)),
    );
}

async function saveHtml(cli: Invocation, runId: string, file: string): Promise<void> {
  const bundle: { default: ReportBundle } = await loadBundle("report.cjs");
  const { caller } = cli;
  const page = await bundle.default.reportHtml(
    (method, params) => cli.call(method, { caller, ...params } as never),
    runId,
    readFileSync(path.join(PACKAGE_ROOT, "dist", "web", "console.css"), "utf8"),
  );
  try {
    writeFileSync(file, page);
  } catch (error) {
    throw new ForemanError("invalid_input", `Cannot write the report to ${file}: ${messageOf(error)}`);
  }
  cli.print({ file }, () => plain(`Wrote ${file}.`));
}
