// What a worker keeps on its machine: a repository for each exchange, and baselines for each run served lately.

import { existsSync } from "node:fs";
import { cp, mkdir, readdir, rename } from "node:fs/promises";
import path from "node:path";
import type { Env } from "../../../../shared/util/env.ts";
import { digest } from "../../../../shared/util/paths.ts";
import { Repo } from "../../../git/repo.ts";
import { inTempFolder, nullIfMissing, remove } from "../../../host/files.ts";
import type { Host } from "../../../host/host.ts";
import { WorkLog } from "../../../host/work-log.ts";
import { NO_GRANTS } from "../../../sandbox/site.ts";
import { mechanismFor } from "../../../sandbox/support.ts";
import { redactor } from "../../../secrets/mask.ts";
import { recoverSlots } from "../../../workspaces/pool.ts";
import type { Project } from "../../../workspaces/project.ts";
import { LocalWorker } from "../../local/worker.ts";
import { Exchange } from "../exchange.ts";
import { commitsIn, type WorkRequest } from "../protocol.ts";

const IDLE_MS = 10 * 60_000;
/** Without a ref, Git would fetch the whole history every time. */
const LAST_FETCHED = "refs/foreman/fetched";

export interface ServedRun {
  worker: LocalWorker;
  repo: Repo;
  exchange: Exchange;
  folder: string;
  project: Project;
  /** Whether the run has been told what this machine does not confine. */
  isTold?: boolean;
}

export interface ServedRunsParts {
  host: Host;
  env: Env;
  /** Stands in for the user's checkout, as the source of the files that `copy` names. */
  copies: string;
  /** For the sandbox to hide. */
  hidden: string[];
}

export class ServedRuns {
  readonly #open = new Map<string, { run: ServedRun; users: number; cancelIdle(): void }>();
  readonly #root: string;
  readonly #log: WorkLog;

  constructor(private readonly parts: ServedRunsParts) {
    this.#root = path.join(parts.host.home.root, "exchanges");
    this.#log = new WorkLog(path.join(parts.host.home.logs, "workspaces.log"), redactor(parts.env));
  }

  /** Lends what is kept for a request's run, with the request's commits in it. */
  async use<T>(request: WorkRequest, work: (run: ServedRun) => Promise<T>): Promise<T> {
    const { host, env, hidden } = this.parts;
    const entry = this.#open.get(request.stint) ?? { run: this.#create(request), users: 0, cancelIdle: () => {} };
    this.#open.set(request.stint, entry);
    entry.users += 1;
    entry.cancelIdle();
    try {
      await mechanismFor(request.project.sandbox, env);
      await host.mutex.hold(`fetch ${request.exchange}`, undefined, () => this.#supply(entry.run, request));
      const { repo, folder } = entry.run;
      const project = { ...request.project, repo, env, hidden };
      entry.run.worker = new LocalWorker({ host, project, folder, holdout: path.join(folder, "holdout") });
      const run = { ...entry.run, project };
      entry.run.isTold = true;
      return await work(run);
    } finally {
      entry.users -= 1;
      if (entry.users === 0) {
        entry.cancelIdle = host.clock.after(IDLE_MS, () => {
          this.#open.delete(request.stint);
          this.#clear(entry.run).catch((err: unknown) => host.log.warn({ err }, "worktrees were left behind"));
        });
      }
    }
  }

  async close(): Promise<void> {
    for (const { run, cancelIdle } of this.#open.values()) {
      cancelIdle();
      await this.#clear(run);
    }
  }

  /** After a crash: commits what the executors had written, under refs/foreman/ in the exchange's repository here. */
  async salvage(): Promise<void> {
    const { host, env } = this.parts;
    for (const name of (await readdir(this.#root).catch(nullIfMissing)) ?? []) {
      const repo = new Repo(path.join(this.#root, name, "repo"), env);
      const project = {
        repo,
        env,
        setup: null,
        sweep: null,
        checks: [],
        copy: [],
        sandbox: "required" as const,
        grants: NO_GRANTS,
        testPaths: [],
        limitMs: 0,
      };
      for (const id of (await readdir(path.join(this.#root, name, "sites")).catch(nullIfMissing)) ?? []) {
        const folder = path.join(this.#root, name, "sites", id);
        const worker = new LocalWorker({ host, project, folder, holdout: null });
        await worker.salvage(null, this.#log);
        await this.#clear({ worker, folder });
      }
      await repo.git.try(["-c", "gc.auto=6700", "gc", "--auto", "--quiet"]);
    }
    recoverSlots(host.home);
  }

  #create({ exchange: url, run_id, stint: connectionId, project }: WorkRequest): ServedRun {
    const { host, env } = this.parts;
    const repo = new Repo(path.join(this.#root, digest(url), "repo"), env);
    const folder = path.join(this.#root, digest(url), "sites", connectionId);
    const parts = { host, project: { ...project, repo, env }, folder, holdout: path.join(folder, "holdout") };
    return {
      worker: new LocalWorker(parts),
      repo,
      exchange: new Exchange(repo, url, run_id),
      folder,
      project: parts.project,
    };
  }

  async #supply({ repo, exchange, folder }: ServedRun, { work, holdout }: WorkRequest): Promise<void> {
    const { host, copies } = this.parts;
    const commits = commitsIn(work);
    if (!existsSync(folder)) {
      await mkdir(repo.root, { recursive: true });
      await repo.git.run(["init", "--quiet", `--object-format=${commits[0]?.length === 64 ? "sha256" : "sha1"}`]);
      await cp(copies, repo.root, { recursive: true, dereference: true }).catch(nullIfMissing);
      await mkdir(folder, { recursive: true });
    }
    await exchange.take([...commits, ...(holdout ? [holdout] : [])]);
    await repo.setRef(LAST_FETCHED, commits[0] ?? "");
    const target = path.join(folder, "holdout");
    if (!holdout || existsSync(target)) return;
    // It gets its name once it is whole: tests that are missing would pass.
    await inTempFolder(host.home.scratch, async (scratch) => {
      const draft = path.join(scratch, "holdout");
      await mkdir(draft);
      await (await repo.gitOver(draft, path.join(scratch, "index"))).run(["read-tree", "--reset", "-u", holdout]);
      await rename(draft, target);
    });
  }

  async #clear({ worker, folder }: Pick<ServedRun, "worker" | "folder">): Promise<void> {
    await worker.close(this.#log);
    await remove(folder);
  }
}
