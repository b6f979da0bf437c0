import path from "node:path";
import { pathToFileURL } from "node:url";
import { PACKAGE_ROOT } from "../../shared/package.ts";

/** A large part that only one command needs is a file of its own in `dist`, so that no other command pays for it. */
export function loadBundle<Bundle>(name: string): Promise<Bundle> {
  return import(pathToFileURL(path.join(PACKAGE_ROOT, "dist", name)).href);
}
