import { statfs } from "node:fs/promises";
import { execa } from "execa";
import { hasCode, messageOf } from "../../shared/protocol/errors.ts";
import { Halt } from "./interruption.ts";

const LEAST_FREE_BYTES = 2 ** 20;
const ADVICE =
  "Free some space, as `foreman gc` does, then repeat the command or resume the run. What was recorded is safe.";

/** What to tell a person about a failure, with the remedy where it is a full disk. */
export function explained(error: unknown): string {
  const isFull = hasCode(error, "ENOSPC", "EDQUOT", "SQLITE_FULL") || /No space left on device/.test(messageOf(error));
  return isFull ? `The disk is full (${messageOf(error)}). ${ADVICE}` : messageOf(error);
}

/** On a full disk a command fails whatever the code, so its result would blame a card, or pose as a witness. */
export async function requireSpace(folder: string): Promise<void> {
  const { bavail, bsize, blocks } = await statfs(folder);
  if (blocks > 0 && bavail * bsize < LEAST_FREE_BYTES)
    throw new Halt("fault", `The disk is full, at ${folder}. ${ADVICE}`);
}

/** Zero for what is not there. */
export async function bytesOnDisk(target: string): Promise<number> {
  const { stdout } = await execa("/usr/bin/env", ["du", "-sk", target], { reject: false });
  return 1024 * (Number.parseInt(stdout, 10) || 0);
}
