// The examiner's walkthrough for one attempt, through the examiner's tries at it.

import type { WalkthroughResult } from "../../app/walkthrough.ts";
import { voidWalkthrough } from "../../app/walkthrough.ts";
import type { Job } from "../../host/work-log.ts";
import type { Claim } from "../../proof/sides.ts";
import type { Worker } from "../../workers/worker.ts";

const IMPORTED = /(?:^\s*import\b[^"';]*|\b(?:import|require)\(\s*)["']([^"']+)["']/gm;

export class Walker {
  result: WalkthroughResult | undefined;
  #isSettled = false;

  constructor(
    private readonly worker: Worker,
    private readonly claim: Claim,
    /** Whether the user wants the file on the branch. */
    private readonly keep: boolean,
    private readonly job: Job,
  ) {}

  /** Runs those that the card has failed before, until one fails again. One that counts now makes a new one needless. */
  async retake(failed: readonly string[]): Promise<void> {
    for (const content of failed) {
      const result = await this.#walk(content);
      if (result.outcome !== "void") this.result = result;
      if (result.outcome === "failed") return;
    }
    this.#isSettled = this.result !== undefined;
  }

  /** Gives what the examiner should mend. To send the same text again is to stand by it. */
  async take(content: string): Promise<string[]> {
    if (this.#isSettled || content === this.result?.content) return [];
    // Where the app failed it, to withdraw it would let the work through.
    if (!content.trim()) return [];
    const foreign = [...content.matchAll(IMPORTED)].find(([, name]) => name !== "@playwright/test");
    if (foreign) {
      this.result ??= voidWalkthrough(`It imports ${foreign[1]}.`, content);
      return [`The walkthrough may import only "@playwright/test", and not "${foreign[1]}".`];
    }
    const result = await this.#walk(content);
    // Nor does one that was mended into showing nothing.
    if (result.outcome !== "void" || this.result?.outcome !== "failed") this.result = result;
    return result.advice ? [result.advice] : [];
  }

  #walk(walkthrough: string): Promise<WalkthroughResult> {
    return this.worker.walk({ ...this.claim, walkthrough, keep: this.keep }, this.job);
  }
}
