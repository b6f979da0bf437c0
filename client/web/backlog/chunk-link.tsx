import type { ReactNode } from "react";
import { plain } from "../../../shared/util/text.ts";
import { useLiveState } from "../../rpc/live-hooks.ts";
import { Link } from "../parts/basics.tsx";
import { href } from "../route.ts";

/** The console shows one repository's backlog, and another may use the same ids. */
export function useIsHere(): (repoRoot: string | null) => boolean {
  const here = useLiveState().board.backlog?.repo_root;
  return (repoRoot) => repoRoot !== null && repoRoot === here;
}

export function ChunkLink(props: { task_id: string; chunk_id: string; repo_root: string | null }): ReactNode {
  const { task_id, chunk_id, repo_root } = props;
  const name = `${task_id}/${chunk_id}`;
  const isHere = useIsHere();
  if (isHere(repo_root)) return <Link href={href("chunk", task_id, chunk_id)}>{name}</Link>;
  return (
    <>
      {name} <span className="text-quiet">{plain(`in ${repo_root ?? "an unknown repository"}`)}</span>
    </>
  );
}
