// A bundle of its own, which the CLI loads only for `run report --html`.

import { renderToStaticMarkup } from "react-dom/server";
import { type Call, reportFile } from "./file.tsx";

export function reportHtml(call: Call, runId: string, css: string): Promise<string> {
  return reportFile(call, runId, css, renderToStaticMarkup);
}
