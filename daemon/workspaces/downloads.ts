// Many tools fetch while they run tests. A failure of that says nothing about the work.

import { clip, indent } from "../../shared/util/text.ts";
import { failedDownloadIn } from "../ecosystems/installs.ts";
import { Halt } from "../host/interruption.ts";

/** Halts if `output`, that of a command which failed, shows a failed download. */
export function requireDownloads(command: string, output: string): void {
  const found = failedDownloadIn(output);
  if (!found) return;
  const finding = `\`${command}\` could not download what it needs, which is no fault of the work.`;
  const advice = "Check the network and the registry, or fetch it beforehand with --setup, and try again.";
  throw new Halt("setup_failed", `${finding} ${advice}\n${indent(clip(found, 1200))}`);
}
