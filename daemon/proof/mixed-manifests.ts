// Some manifests hold dependencies, test definitions and product alike, so a mixed tree may need a mix of two.

import type { MixedManifest } from "../ecosystems/ecosystem.ts";
import { mixedManifestAt } from "../ecosystems/test-files.ts";
import type { Change, Entry, Overlay, Repo } from "../git/repo.ts";

/** The new dependencies, with the old scripts. */
export function withOldScripts(repo: Repo, changes: readonly Change[]): Promise<Overlay> {
  return mixed(repo, changes, (manifest, before, after) => manifest.withOldScripts(before, after));
}

/** The new dependencies and whatever defines the gate, with the rest as it was. */
export function withOldProduct(repo: Repo, changes: readonly Change[], gate: string): Promise<Overlay> {
  return mixed(repo, changes, (manifest, before, after) => manifest.withOldProduct(before, after, gate));
}

async function mixed(
  repo: Repo,
  changes: readonly Change[],
  mix: (manifest: MixedManifest, before: string, after: string) => string | null,
): Promise<Overlay> {
  const overlay = new Map<string, Entry>();
  for (const change of changes) {
    const manifest = mixedManifestAt(change.path);
    if (!manifest) continue;
    const text = mix(manifest, (await repo.text(change.before)) ?? "", (await repo.text(change.after)) ?? "");
    if (text !== null) overlay.set(change.path, await repo.store(text));
  }
  return overlay;
}
