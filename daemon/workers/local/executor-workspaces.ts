import { existsSync } from "node:fs";
import path from "node:path";
import type { Assignment } from "../../agents/backend.ts";
import { compose } from "../../agents/prompt-text.ts";
import type { MeteredJob, RoleClient } from "../../agents/role-client.ts";
import { appIn } from "../../app/find.ts";
import { lookAtPage } from "../../app/look-at-page.ts";
import type { WorkTree } from "../../git/work-tree.ts";
import { explained } from "../../host/disk.ts";
import { foldersIn, inTempFolder, isInside, readIfPresent, remove, writePrivate } from "../../host/files.ts";
import type { Host } from "../../host/host.ts";
import { Halt } from "../../host/interruption.ts";
import type { WorkLog } from "../../host/work-log.ts";
import type { Submission } from "../../ledger/records.ts";
import { findUnfit } from "../../proof/checks/unfit.ts";
import { formatted } from "../../proof/format.ts";
import type { ProofRunner } from "../../proof/proof-runner.ts";
import { undoing } from "../../proof/sides.ts";
import { appNote, carriedWorkNote, EXECUTOR_INSTRUCTIONS } from "../../roles/executor.ts";
import { packageNote } from "../../roles/package.ts";
import { referenceFor } from "../../roles/reference.ts";
import { allSlots, CHECKOUT_PARENT, giveBack, OCCUPANT } from "../../workspaces/pool.ts";
import type { Project } from "../../workspaces/project.ts";
import { filesAt } from "../../workspaces/tree-files.ts";
import { Workspaces } from "../../workspaces/workspaces.ts";
import type { Contender, ExecuteOrder, Execution } from "../worker.ts";
import { attemptEnv, attemptRef, runExecutor } from "../worker.ts";
import { quickProof } from "./quick-proof.ts";
import { watchCheckout } from "./watch-checkout.ts";

/** Written into a slot while an executor is at work there, so that its work can be found after a crash. */
interface Occupant {
  attempt: Contender;
  base: string;
  provided: string[];
}

/** The workspaces in which executors work. Whatever way an executor ends, what it wrote is committed. */
export class ExecutorWorkspaces {
  readonly #workspaces: Workspaces;

  constructor(
    private readonly host: Host,
    private readonly project: Project,
    /** For the formatter and the executor's check, which run where no agent has been. */
    private readonly runner: ProofRunner,
  ) {
    this.#workspaces = new Workspaces(host, project, "agent");
  }

  async execute(order: ExecuteOrder, roles: RoleClient, job: MeteredJob): Promise<Execution> {
    const execution = await this.#work(order, roles, job);
    const { submission } = execution;
    const { repo, format } = this.project;
    const ref = attemptRef(order.attempt);
    // No ref may lead to work that holds a secret.
    if (!format || submission.ending === "interrupted" || (await repo.resolve(ref)) !== submission.commit)
      return execution;
    try {
      const commit = await formatted(this.runner, order.base, submission.commit, job);
      await repo.setRef(ref, commit);
      return { submission: { ...submission, commit } };
    } catch (cause) {
      return { submission: { ...submission, ending: "interrupted" }, cause };
    }
  }

  async #work(order: ExecuteOrder, roles: RoleClient, job: MeteredJob): Promise<Execution> {
    const { attempt, base, terms, claim } = order;
    const { repo } = this.project;
    const carried = order.carry && (await repo.changes(base, order.carry.commit)).length > 0 ? order.carry : null;
    const files = await filesAt(repo, carried?.commit ?? base);
    const app = await appIn(files, this.project);
    const brief = compose(
      packageNote(this.project.package),
      order.brief,
      app ? appNote(app) : "",
      carried ? carriedWorkNote(carried.conflicts) : "",
    );
    const contents = { head: base, tree: carried?.commit ?? base, mendable: carried !== null };
    const reference = await referenceFor(files, order.files ?? [], this.project.package);

    return this.#workspaces.use(contents, job, async ({ slot, folder, cwd, provided, sandbox, ...workspace }) => {
      const occupant = { attempt, base, provided };
      const occupantFile = path.join(slot.path, OCCUPANT);
      await writePrivate(occupantFile, JSON.stringify(occupant));
      const env = { ...workspace.env, ...attemptEnv(order) };
      job.log.heading(`executor, attempt ${attempt.number}`);
      const watch = (await sandbox.mechanism()) ? null : await watchCheckout(repo, job.log);
      const tree = this.#workspaces.workTreeIn(slot, job.log);
      const check: Assignment["check"] =
        claim &&
        (async (signal) => {
          job.log.heading("the executor's check");
          const result = await quickProof(this.runner, { ...claim, base }, await tree.preview(base, provided), {
            ...job,
            signal,
          });
          job.log.heading(`executor, attempt ${attempt.number}, after its check`);
          return result;
        });
      const look: Assignment["look"] = async (address, signal) => {
        const { tree: files } = await tree.preview(base, provided);
        const commit = await repo.commit(files, base, "For a look");
        return lookAtPage(this.runner.apps, { base, commit, path: address }, { ...job, signal });
      };
      const assignment = {
        instructions: EXECUTOR_INSTRUCTIONS,
        brief,
        reference: job.log.redact(reference),
        folder: cwd,
        root: folder,
        env,
        sandbox,
        check,
        look: app ? look : undefined,
        images: order.images,
        ...terms,
      };
      const { cause, ...result } = await inTempFolder(slot.path, (scratch) =>
        runExecutor(roles, { ...assignment, scratch }, job),
      );

      if (!existsSync(folder)) job.log.write(`The workspace ${folder} was deleted during the attempt.`);
      const kept = await this.#keep(tree, occupant, occupantFile, job.log);
      const warning = await watch?.();
      if (warning) await job.meter.notice(warning);
      return { submission: { base_commit: base, ...kept, ...result }, cause };
    });
  }

  /** That of one run, wherever its repository was at the time, or of all runs of this repository. */
  async salvage(runId: string | null, log: WorkLog): Promise<void> {
    for (const slot of allSlots(this.host.home)) {
      const file = path.join(slot.path, OCCUPANT);
      const occupant: Occupant | null = JSON.parse((await readIfPresent(file)) ?? "null");
      const isOwn = runId ? occupant?.attempt.run_id === runId : isInside(this.#workspaces.pool.folder, slot.path);
      if (!occupant || !isOwn) continue;
      // The repository may have had another name.
      const [folder] = await foldersIn(path.join(slot.path, CHECKOUT_PARENT));
      await this.#keep(this.#workspaces.workTreeIn(slot, log, folder), occupant, file, log);
      giveBack(slot);
    }
  }

  /**
   * Commits the agent's own change, whatever it did with Git. The attempt's ref leads to that commit or, if it holds a
   * secret, to one without those files: the whole is then kept only by its id, to be appealed or mended.
   */
  async #keep(
    tree: WorkTree,
    { attempt, base, provided }: Occupant,
    occupantFile: string,
    log: WorkLog,
  ): Promise<Pick<Submission, "commit" | "left_out">> {
    const { repo } = this.project;
    const message = `${attempt.card_id}, attempt ${attempt.number}`;
    try {
      const snapshot = existsSync(tree.folder) ? await tree.snapshot(base, provided) : { tree: base, leftOut: [] };
      const commit = await repo.commit(snapshot.tree, base, message);
      const changes = await repo.changes(base, commit);
      const copies = await this.#workspaces.filesToCopy();
      const unfit = await findUnfit(this.project, { base, changes, copies, home: this.host.home }, log.redact);
      const withheld = undoing(unfit.flatMap(({ change, isPrivate }) => (isPrivate ? change : [])));
      const shown = withheld.size > 0 ? await repo.commit(await repo.overlay(commit, withheld), base, message) : commit;
      await repo.setRef(attemptRef(attempt), shown);
      await remove(occupantFile);
      for (const sentence of snapshot.leftOut) log.write(`Left out of the commit. ${sentence}`);
      return { commit, left_out: snapshot.leftOut };
    } catch (error) {
      const kept = `The work on ${attempt.card_id} could not be committed, and stays in ${tree.folder}.`;
      throw new Halt("fault", `${kept} Resuming the run takes it up. ${explained(error)}`);
    }
  }
}
