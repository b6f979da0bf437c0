import fs from "node:fs";
import path from "node:path";
import { PACKAGE_ROOT } from "../../shared/package.ts";

/** A copy of the built programs in `folder`, which a test may upgrade under a running daemon. */
export function installIn(folder: string) {
  const dist = path.join(folder, "dist");
  const programs = { foreman: path.join(dist, "foreman.cjs"), foremand: path.join(dist, "foremand.js") };
  const copy = () => {
    fs.rmSync(dist, { recursive: true, force: true });
    fs.cpSync(path.join(PACKAGE_ROOT, "dist"), dist, { recursive: true });
  };
  for (const name of ["package.json", "node_modules"])
    fs.symlinkSync(path.join(PACKAGE_ROOT, name), path.join(folder, name));
  copy();
  const upgrade = () => {
    copy();
    fs.appendFileSync(programs.foremand, "\n// The next version.\n");
  };
  return { ...programs, upgrade };
}
